"""Resize and Upsample at exact coordinates. The library's kernels are slow, and know only the newest versions."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.onnx.resize import attribute, coordinates_of, nearest_mode_of, scaling_of
from tosa_ext.errors import Error
from tosa_ext.interpreter.onnx.base import KERNELS, channels_first, channels_last, library_kernel, widened
from tosa_ext.kernels import Array
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode
from tosa_ext.sampling.onnx import FORMULAS


@KERNELS.kernel(onnx.ResizeOp, onnx.UpsampleOp)
def resize(op: onnx.OnnxOp, *operands: Any) -> Any:
    x = operands[0]
    if op.mode == "cubic" or attribute(op, "antialias") or coordinates_of(op) not in FORMULAS:
        return library_kernel(op, *operands)
    infos = [
        None if array is None else TensorInfo(array.shape, TensorInfo.of_type(value.type).element, array)
        for array, value in zip(operands, op.operands, strict=True)
    ]
    scaling: Any = scaling_of(op, infos)
    if 0 in scaling.lengths:
        return np.zeros(scaling.lengths, x.dtype)
    result = x if op.mode == "nearest" else x.astype(np.float64) if x.dtype.kind in "iub" else widened(x)
    # Axes that shrink go first, so that nothing on the way is larger than both the input and the result.
    for axis in sorted(range(x.ndim), key=lambda axis: scaling.scales[axis] > 1):
        if (scale := scaling.scales[axis]) != 1:
            sample = _nearest if op.mode == "nearest" else _linear
            result = sample(op, result, axis, scale, *_coordinates(op, scale, x.shape[axis], scaling.lengths[axis]))
    return result.astype(x.dtype, copy=False)


def _coordinates(op: onnx.OnnxOp, scale: Fraction, size: int, length: int) -> tuple[Array, Array, int]:
    """For each output position the pixel below it, and how far past that it is, over a common denominator."""
    limits.RESIZE_SIDE.check(length)
    start, second = (FORMULAS[coordinates_of(op)](position, scale, size, length) for position in (0, 1))
    unit = math.lcm(start.denominator, second.denominator)
    first, step = int(start * unit), int((second - start) * unit)
    is_huge = 2 * (abs(first) + abs(step) * length + unit) >= 2**63
    numerators = first + step * np.arange(length).astype(object if is_huge else np.int64)
    return (numerators // unit).astype(np.int64), numerators % unit, unit


def _nearest(op: onnx.OnnxOp, x: Array, axis: int, scale: Fraction, below: Array, past: Array, unit: int) -> Array:
    mode = nearest_mode_of(op) or (NearestMode.CEIL if scale < 1 else NearestMode.FLOOR)
    pixels = below + np.asarray(TAKES_UPPER[mode](past, unit), np.int64)
    if attribute(op, "exclude_outside") and not 0 <= pixels[0] <= pixels[-1] < x.shape[axis]:
        raise Error(
            f"exclude_outside = 1 leaves no value where the nearest pixel is outside the input, as on axis {axis}"
        )
    return _taken(x, pixels, axis)


def _linear(op: onnx.OnnxOp, x: Array, axis: int, scale: Fraction, below: Array, past: Array, unit: int) -> Array:
    weights = (past / unit).astype(x.dtype).reshape(-1, *[1] * (x.ndim - axis - 1))
    result: Array = _taken(x, below, axis) * (1 - weights) + _taken(x, below + 1, axis) * weights
    return result


def _taken(x: Array, pixels: Array, axis: int) -> Array:
    """A convolution leaves the channels last in memory, and the next one wants them there."""
    if axis > 1 and x.strides[1] == x.itemsize:
        return channels_first(channels_last(x).take(pixels, axis - 1, mode="clip"))
    return x.take(pixels, axis, mode="clip")
