"""Resize and Upsample at exact coordinates.

The library's kernels are slow, know only the newest versions, and are a whole pixel off where rounding puts a sample
just past a pixel.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.onnx.resize import attribute, coordinates_of, nearest_mode_of, scaling_of
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.onnx.base import KERNELS, channels_first, channels_last, library_kernel, widened
from tosa_ext.kernels import Array
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode
from tosa_ext.sampling.onnx import FORMULAS


@KERNELS.kernel(onnx.ResizeOp, onnx.UpsampleOp)
def resize(op: onnx.OnnxOp, *operands: Any) -> Any:
    x = operands[0]
    if coordinates_of(op) not in FORMULAS:
        return library_kernel(op, *operands)
    is_filtered = op.mode == "cubic" or attribute(op, "antialias")
    require(not is_filtered or op.mode != "nearest", 'with antialias = 1 must not have mode = "nearest"')
    sample = _filtered if is_filtered else _nearest if op.mode == "nearest" else _linear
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
            result = sample(op, result, axis, scale, *_coordinates(op, scale, x.shape[axis], scaling.lengths[axis]))
    if is_filtered and x.dtype.kind in "iu":
        result = np.rint(result).clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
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


def _filtered(op: onnx.OnnxOp, x: Array, axis: int, scale: Fraction, below: Array, past: Array, unit: int) -> Array:
    """A cubic or antialiased resize, in float64. `antialias` widens the filter as much as the axis shrinks."""
    width = 1 / scale if attribute(op, "antialias") and scale < 1 else Fraction(1)
    reach = math.ceil(width * (2 if op.mode == "cubic" else 1))
    offsets = np.arange(1 - reach, reach + 1)[:, None]
    pixels, distances = below + offsets, np.abs(offsets - (past / unit).astype(np.float64)) / float(width)
    weights = cubic_weights(distances, op.cubic_coeff_a) if op.mode == "cubic" else np.maximum(1 - distances, 0)
    if op.exclude_outside:
        weights *= (pixels >= 0) & (pixels < x.shape[axis])
    weights = (weights / weights.sum(0)).reshape(*pixels.shape, *[1] * (x.ndim - axis - 1))
    return np.asarray(sum(_taken(x, each, axis) * weight for each, weight in zip(pixels, weights, strict=True)))


def cubic_weights(distance: Array, a: float) -> Array:
    """The cubic convolution filter of Keys, whose slope at a distance of 1 is `a`."""
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    return np.where(distance <= 1, near, np.where(distance < 2, a * (distance - 1) * (distance - 2) ** 2, 0))


def _taken(x: Array, pixels: Array, axis: int) -> Array:
    """A convolution leaves the channels last in memory, and the next one wants them there."""
    if axis > 1 and x.strides[1] == x.itemsize:
        return channels_first(channels_last(x).take(pixels, axis - 1, mode="clip"))
    return x.take(pixels, axis, mode="clip")
