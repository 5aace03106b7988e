"""Quantizing rows of floats while a model runs, to the same bits as `kernels/quantized/on_the_fly.py`.

The runtime divides floats, partly in float64, and TOSA has only an approximate reciprocal. So each row's span is scaled
by a power of two to a whole number, and divided with a remainder. All of that works on one number for each row.
"""

import math
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.on_the_fly import SMALLEST_SPAN, rounding_offsets
from tosa_ext.transforms.builder import Builder, dims_of
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.functions import negated, where_negative
from tosa_ext.transforms.to_tosa.products import ConvolutionWeights
from tosa_ext.transforms.to_tosa.reductions import along_rows
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub


class LoweredRows(NamedTuple):
    """`scales * (stored - zeros)` stands for the floats. `scales` and `zeros` have a last axis of 1."""

    stored: SSAValue
    """Of i8."""
    scales: SSAValue
    zeros: SSAValue | None
    """Of i32; None if the quantization is symmetric."""


class _Span(NamedTuple):
    """A span is `whole` times a power of two, and `whole` is `quotient * steps + remainder`. All are whole floats."""

    whole: SSAValue
    quotient: SSAValue
    remainder: SSAValue
    binade: SSAValue
    """The power of two that is at most `span / steps`, and more than half of it."""
    inverse_binade: SSAValue


def quantized_rows(build: Builder, x: SSAValue, asymmetric: bool) -> LoweredRows:
    """Each row, which is the last axis of `x`, gets a scale of its own."""
    if asymmetric:
        high = build.clamp(along_rows(build, tosa.ReduceMaxOp, x), 0, math.inf)
        depth = build.clamp(negated(build, along_rows(build, tosa.ReduceMinOp, x)), 0, math.inf)
        span = add(build, high, depth)
    else:
        span = along_rows(build, tosa.ReduceMaxOp, build.emit(tosa.AbsOp, x))
    is_large = build.elementwise(tosa.GreaterEqualOp, span, SMALLEST_SPAN)
    usable = build.elementwise(tosa.LogicalAndOp, is_large, greater(build, math.inf, span))
    steps, bits = (255, 16) if asymmetric else (127, 17)
    parts = _divided(build, select(build, usable, span, 1), steps, bits)
    # The fraction is far enough from a tie that its own rounding cannot show in the sum.
    whole_scale = add(build, parts.quotient, mul(build, parts.remainder, 1 / steps))
    scale = mul(build, mul(build, whole_scale, 2.0**-bits), parts.binade)
    if asymmetric:
        inverse = _rounded_quotient(build, 2**48, mul(build, whole_scale, 2**7))
    else:
        inverse = _rounded_quotient(build, 127 * 2**42, parts.whole)
    scaled = select(build, usable, mul(build, x, mul(build, inverse, parts.inverse_binade)), 0)
    rounded, zeros = _rounded(build, scaled), None
    if asymmetric:
        zero = _zero_point(build, select(build, usable, depth, 0), select(build, usable, high, 0), parts)
        zero = select(build, usable, zero, 0)
        rounded, zeros = add(build, rounded, zero), build.cast(zero, i32)
    unusable_scale = add(build, mul(build, span, 0), 1)  # 1 for a small span, and otherwise NaN.
    return LoweredRows(build.cast(rounded, i8), select(build, usable, scale, unusable_scale), zeros)


def _divided(build: Builder, span: SSAValue, steps: int, bits: int) -> _Span:
    """`bits` is the position of the quotient's leading bit."""
    powers = 2.0 ** np.arange(-126, 129 - steps.bit_length())
    reached = build.elementwise(tosa.GreaterEqualOp, span, _floats(build, steps * powers))
    binade = along_rows(build, tosa.ReduceMaxOp, select(build, reached, _floats(build, powers), 0))
    inverse = along_rows(build, tosa.ReduceMinOp, select(build, reached, _floats(build, 1 / powers), math.inf))
    whole = mul(build, mul(build, span, inverse), 2**bits)
    dividend = build.cast(whole, i32)
    quotient = build.elementwise(tosa.IntDivOp, dividend, steps)
    remainder = sub(build, dividend, mul(build, quotient, steps))
    return _Span(whole, build.cast(quotient, f32), build.cast(remainder, f32), binade, inverse)


def _rounded_quotient(build: Builder, dividend: int, divisor: SSAValue) -> SSAValue:
    """`dividend / divisor / 2**25`, correctly rounded, for a multiple of 2^32 and a whole quotient of 25 bits."""
    too_low = build.cast(mul(build, build.emit(tosa.ReciprocalOp, divisor), dividend * (1 - 2**-21)), i32)
    # A product of i32 keeps its low 32 bits. The dividend has none there, and the remainder fits in them.
    remainder = mul(build, too_low, build.cast(negated(build, divisor), i32))
    floor = add(build, too_low, build.elementwise(tosa.IntDivOp, remainder, build.cast(divisor, i32)))
    # No quotient of floats is a tie, so a further bit of 1 makes the cast round the right way.
    return mul(build, build.cast(add(build, add(build, floor, floor), 1), f32), 2.0**-26)


def _zero_point(build: Builder, depth: SSAValue, height: SSAValue, span: _Span) -> SSAValue:
    """For a row that reaches `depth` below 0 and `height` above. The steps are counted from the nearer end."""
    depth, height = (mul(build, mul(build, end, span.inverse_binade), 2**16) for end in (depth, height))
    from_bottom = greater(build, mul(build, span.whole, 127 / 255), depth)
    distance = select(build, from_bottom, depth, height)
    below = build.emit(tosa.FloorOp, mul(build, mul(build, distance, 255), build.emit(tosa.ReciprocalOp, span.whole)))
    middle = add(build, below, 0.5)
    # This is `255 * distance - middle * whole`, in parts that are exact wherever it is near 0.
    rest = sub(build, sub(build, distance, mul(build, below, span.quotient)), mul(build, span.quotient, 0.5))
    excess = sub(build, mul(build, rest, 255), mul(build, middle, span.remainder))
    is_tie = build.elementwise(tosa.EqualOp, excess, 0)
    goes_up = greater(build, select(build, is_tie, _tie_breaker(build, middle, span), excess), 0)
    count = select(build, goes_up, add(build, below, 1), below)
    return select(build, from_bottom, sub(build, count, 128), sub(build, 127, count))


def _tie_breaker(build: Builder, middle: SSAValue, span: _Span) -> SSAValue:
    """Positive where the runtime rounds a count of exactly `middle` steps up, as it may for a row from -1 to 1.

    It rounds the zero point away from 0, which is up for a count of 127.5 alone. But its float64 scale is `error / 255`
    of a last place too small, and that moves the count off the tie if `2048 * middle * error` exceeds `span.whole`.
    """
    shifted = mul(build, span.remainder, 16)
    nearest = build.emit(tosa.FloorOp, add(build, mul(build, shifted, 1 / 255), 0.5))
    error = sub(build, shifted, mul(build, nearest, 255))
    drift = mul(build, mul(build, middle, 2048), error)
    return select(build, greater(build, middle, 127), add(build, drift, span.whole), sub(build, drift, span.whole))


def _rounded(build: Builder, x: SSAValue) -> SSAValue:
    """A half goes away from zero."""
    offsets = rounding_offsets(known_size(dims_of(x), -1))
    if (head := int(np.count_nonzero(offsets == offsets[0]))) == len(offsets):
        offset = _floats(build, offsets[:1])
    else:
        offset = build.pad(_floats(build, offsets[head:]), [(head, 0)], offsets[0])
    size = build.emit(tosa.FloorOp, add(build, build.emit(tosa.AbsOp, x), offset))
    return where_negative(build, x, negated(build, size), size)


def _floats(build: Builder, values: Array) -> SSAValue:
    return build.const(values.astype(np.float32))


def weight_sums(build: Builder, weights: SSAValue, axes: tuple[int, ...]) -> SSAValue:
    """The i32 sums of i8 weights along these axes, which stay with a size of 1."""
    if (constant := info_of(weights).value) is not None:
        return build.const(constant.sum(axes, np.int32, keepdims=True))
    sums = build.cast(weights, i32)
    for axis in axes:
        sums = along_rows(build, tosa.ReduceSumOp, sums, axis)
    return sums


def hybrid_product(build: Builder, rows: LoweredRows, weights: SSAValue, weight_scales: Array) -> SSAValue:
    """The floats for rows [count, depth] times i8 weights [units, depth], with one scale or one for each unit."""
    count, units, zero = dims_of(rows.stored)[0], dims_of(weights)[0], build.zero_point(0, i8)
    layer = ConvolutionWeights(weights, build.zero_point(0, i32), zero, zero, i32)
    sums = build.reshape(layer.apply_to_rows(build, rows.stored, count), (count, units))
    if rows.zeros is not None:
        sums = sub(build, sums, mul(build, rows.zeros, build.reshape(weight_sums(build, weights, (1,)), (1, units))))
    return mul(build, build.cast(sums, f32), mul(build, rows.scales, _floats(build, weight_scales)))
