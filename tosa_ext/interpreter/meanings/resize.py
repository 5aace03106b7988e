"""RESIZE, and `tosa_ext.resize`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa, tosa_ext
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.tosa.resize import ResizeLikeOp
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import FLOATS, Values, float_sum, is_float, meaning, spec_rows, wide
from tosa_ext.kernels import Array
from tosa_ext.kernels.resize import clamp_indices, sample_points
from tosa_ext.sampling.axis import split_axes
from tosa_ext.sampling.modes import TAKES_UPPER


def resampled(
    op: ResizeLikeOp, image: Values, scale: Array, offset: Array, border: Array, takes_upper: Callable[..., Any]
) -> Values:
    """`takes_upper(r, n)` is true where a nearest sample at `r/n` takes its upper neighbour."""
    _, height, width, _ = image.shape
    y, x = split_axes(scale.tolist(), offset.tolist(), border.tolist())
    iy, ry = sample_points(y.output_length(height), y.n, y.d, y.offset)
    ix, rx = sample_points(x.output_length(width), x.n, x.d, x.offset)

    def pixels(rows: Array, columns: Array) -> Values:
        return image[:, clamp_indices(rows, height)[:, None], clamp_indices(columns, width)]

    if op.mode == tosa.ResizeMode.NEAREST_NEIGHBOR:
        return pixels(iy + takes_upper(ry, y.n), ix + takes_upper(rx, x.n))
    corners, dtype = [(0, 0), (0, 1), (1, 0), (1, 1)], dtype_of(op.result_element())
    values = np.stack([pixels(iy + down, ix + right) for down, right in corners], -1)
    weights = np.stack([np.outer([y.n - ry, ry][down], [x.n - rx, rx][right]) for down, right in corners], -1)
    weights, unit = wide(weights[:, :, None]), np.array([y.n * x.n], np.int64)
    if is_float(image):
        return float_sum("BILINEAR", lambda v, w, u: (v * w).sum(-1) / u[..., 0], dtype, values, weights, unit)
    require(unit[0] <= 1 << (24 if image.itemsize == 1 else 32), "scale_y_n * scale_x_n can overflow the result")
    return (wide(values) * weights).sum(-1).astype(dtype)


def _resizes(op: ResizeLikeOp) -> bool:
    return op.mode == tosa.ResizeMode.NEAREST_NEIGHBOR or spec_rows(f"i8 i16 {FLOATS}")(op)


@meaning(tosa.ResizeOp, on=_resizes)
def resize(op: tosa.ResizeOp, image: Values, scale: Array, offset: Array, border: Array) -> Values:
    def takes_upper(r: Array, n: int) -> Any:
        divides = is_float(image) and image.itemsize > 1  # Nothing is computed in fp8.
        return r.astype(image.dtype) / image.dtype.type(n) >= 0.5 if divides else 2 * r >= n

    return resampled(op, image, scale, offset, border, takes_upper)


@meaning(tosa_ext.ResizeOp, on=_resizes)
def resize_with_mode(op: tosa_ext.ResizeOp, image: Values, scale: Array, offset: Array, border: Array) -> Values:
    return resampled(op, image, scale, offset, border, TAKES_UPPER[op.nearest_mode])
