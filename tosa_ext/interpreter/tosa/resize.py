"""RESIZE."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.tosa.resize import ResizeLikeOp
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import KERNELS, working_float
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.resize import blend_pixels, clamp_indices, picking, sample_points
from tosa_ext.sampling.axis import split_axes

Rule: TypeAlias = Callable[[Array, int], Array]


@KERNELS.kernel(tosa.ResizeOp, staged=True)
def resize(op: tosa.ResizeOp, image: ArrayType, scale: Array, offset: Array, border: Array) -> PreparedKernel:
    def takes_upper(r: Array, n: int) -> Array:
        if image.dtype.kind in "biu" or image.dtype.itemsize == 1:
            return np.asarray(2 * r >= n)
        # The spec divides in the element type. From n = 257 on, bf16 rounds some samples onto the tie.
        return np.asarray(r.astype(image.dtype) / image.dtype.type(n) >= 0.5)

    return resampling(op, image, scale, offset, border, takes_upper)


def resample(op: ResizeLikeOp, image: Array, scale: Array, offset: Array, border: Array, takes_upper: Rule) -> Array:
    """RESIZE with a rounding rule: `takes_upper(r, n)` is true where the sample `r/n` takes its upper neighbour."""
    if not isinstance(image, np.ndarray):
        # `prove` follows a proposal's kernel on symbolic arrays.
        from tosa_ext.interpreter.meanings.resize import resampled

        return resampled(op, image, scale, offset, border, takes_upper)
    return resampling(op, ArrayType.of(image), scale, offset, border, takes_upper)(image)


def resampling(
    op: ResizeLikeOp, image: ArrayType, scale: Array, offset: Array, border: Array, takes_upper: Rule
) -> PreparedKernel:
    op.require_meaning()
    _, height, width, _ = image.shape
    y, x = split_axes(scale.tolist(), offset.tolist(), border.tolist())
    rows, ry = sample_points(y.output_length(height), y.n, y.d, y.offset)
    columns, rx = sample_points(x.output_length(width), x.n, x.d, x.offset)
    if op.mode == tosa.ResizeMode.NEAREST_NEIGHBOR:
        rows, columns = rows + takes_upper(ry, y.n), columns + takes_upper(rx, x.n)
        return picking(image, clamp_indices(rows, height), clamp_indices(columns, width))
    dtype = dtype_of(op.result_element())
    if image.dtype.kind in "iu":
        # The result is left multiplied by both numerators; within the spec's limits it always fits.
        (low, high), (least, greatest) = map(integer_range, op.row_types())
        most = min(greatest // high, least // min(low, -1))
        require(y.n * x.n <= most, f"scale_y_n * scale_x_n = {y.n * x.n} can overflow {op.result_element()}")
        return lambda pixels: blend_pixels(pixels, rows, ry.astype(dtype), y.n, columns, rx.astype(dtype), x.n)
    dy, dx = (ry / y.n).astype(working_float(dtype)), (rx / x.n).astype(working_float(dtype))
    return lambda pixels: blend_pixels(pixels, rows, dy, 1, columns, dx, 1).astype(dtype, copy=False)
