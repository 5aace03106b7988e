"""AVG_POOL2D, MAX_POOL2D and ARGMAX."""

import numpy as np
from xdsl.dialects.builtin import i32

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import (
    as_working_float,
    check_scratch,
    comparable,
    holds_negative_zero,
    is_integer,
    require_fits,
    typed_kernel,
)
from tosa_ext.interpreter.tosa.scaling import Scale
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.pooling import window_counts, window_max, window_sum
from tosa_ext.shapes.windows import Window


@typed_kernel(tosa.AvgPool2dOp)
def avg_pool2d(op: tosa.AvgPool2dOp, image: Array, input_zp: Array, output_zp: Array) -> Array:
    (batch, height, width, channels), (down, across) = image.shape, op.windows()
    check_scratch(batch * down.output_length(height) * across.output_length(width) * channels, np.int64)
    counts, zero = window_counts(image.shape, [down, across]), input_zp.item()
    if not is_integer(image):
        values = as_working_float(image)
        means: Array = window_sum(values, [down, across], values.dtype) / counts.astype(values.dtype)
        return means.astype(image.dtype, copy=False)
    if int(counts.max()) * magnitude(image, zero) >= 2**31:
        check_scratch(batch * height * max(width, across.output_length(width)) * channels, np.int64)
        _check_partial_sums(np.subtract(image, zero, dtype=np.int64), down, across)
    sums, bounds = window_sum(image, [down, across], np.int64), integer_range(op.result_element())
    result = np.empty(sums.shape, image.dtype)
    for block in blocks(counts.shape[:2], batch * channels):
        scaled = _divided(sums[:, *block] - counts[block] * zero, counts[block]) + np.int64(output_zp.item())
        result[:, *block] = scaled.clip(*bounds)
    return result


def _divided(sums: Array, counts: Array) -> Array:
    """The spec's `reciprocal_scale`: 2**bits is the least power of two that is no less than the count."""
    bits = np.frexp(counts - 1)[1].astype(np.int64)
    return Scale(((2**30 + 1) << bits) // counts, 30 + bits).apply_32(sums.astype(np.int32))


def _check_partial_sums(values: Array, down: Window, across: Window) -> None:
    """The spec adds a window up row by row, and no partial sum may overflow. Negated values give the least sums."""
    rows = window_sum(values, [Window(1), across], np.int64)
    for sign in 1, -1:
        within_rows = _highest_sums(sign * values, sign * values, across, axis=2)
        require_fits("a partial sum of a window", sign * _highest_sums(sign * rows, within_rows, down, axis=1), i32)


def _highest_sums(terms: Array, rises: Array, window: Window, axis: int) -> Array:
    """How high each window's running sum gets, if it climbs by up to `rises` in the course of adding each term."""
    before = terms.cumsum(axis) - terms
    highest = window_max(before + rises, [*[Window(1)] * (axis - 1), window])
    starts = np.arange(highest.shape[axis]) * window.stride - window.before
    return np.asarray(highest - before.take(starts, axis, mode="clip"))


@typed_kernel(tosa.MaxPool2dOp)
def max_pool2d(op: tosa.MaxPool2dOp, image: Array) -> Array:
    values = comparable(image, op.nan_mode)
    greatest = window_max(values, op.windows(), op.nan_mode == tosa.NanMode.IGNORE)
    if not is_integer(values) and holds_negative_zero(values):
        # Of equal values, the spec keeps the first. Earlier zeros get higher ranks, and -0.0 an odd one.
        check_scratch(values.size, np.int64)
        ranks = 2 * np.arange(values.size, 0, -1).reshape(values.shape) + np.signbit(values)
        first = window_max(ranks * (values == 0), op.windows())
        greatest = np.where(greatest == 0, np.where(first & 1, -0.0, 0.0), greatest)
    return greatest.astype(image.dtype, copy=False)


@typed_kernel(tosa.ArgMaxOp)
def argmax(op: tosa.ArgMaxOp, x: Array) -> Array:
    x, dtype = comparable(x, op.nan_mode), dtype_of(op.result_element())
    require(
        x.shape[op.axis] - 1 <= integer_range(op.result_element())[1], "an index along the axis can overflow the result"
    )
    if op.nan_mode == tosa.NanMode.IGNORE:
        x = x == np.fmax.reduce(x, op.axis, keepdims=True)
    return np.asarray(x.argmax(op.axis), dtype)
