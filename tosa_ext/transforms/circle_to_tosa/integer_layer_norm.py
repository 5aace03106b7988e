"""The layer norm of an integer LSTM, to the bit. The variance needs 64 bits, so it is added up in three parts."""

import math

from xdsl.dialects.builtin import i16, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.numerics.recurrent import LayerNormScaling
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.to_tosa.fixed_point import high_mul, rounding_shift, shifted
from tosa_ext.transforms.to_tosa.reductions import along_rows
from tosa_ext.transforms.to_tosa.scaling import rescale
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

_BITS = 10
"""The mean has this many bits after the point, and each part of the variance this many more than the one below."""


def _split(build: Lowering, x: SSAValue) -> tuple[SSAValue, SSAValue]:
    """All but the lowest bits, and those."""
    return shifted(build, x, _BITS), build.elementwise(tosa.BitwiseAndOp, x, (1 << _BITS) - 1)


def _mean(build: Lowering, x: SSAValue, count: int) -> SSAValue:
    total = along_rows(build, tosa.ReduceSumOp, x)
    whole = build.elementwise(tosa.IntDivOp, total, count)
    rest = mul(build, sub(build, total, mul(build, whole, count)), 1 << _BITS)
    return add(build, mul(build, whole, 1 << _BITS), build.elementwise(tosa.IntDivOp, rest, count))


def _variance(build: Lowering, x: SSAValue, mean: SSAValue, count: int) -> SSAValue:
    def part(of_squares: SSAValue, of_mean_squared: SSAValue) -> SSAValue:
        total = along_rows(build, tosa.ReduceSumOp, of_squares)
        return sub(build, mul(build, total, (1 << 2 * _BITS) // count), of_mean_squared)

    upper, low_squares = _split(build, mul(build, x, x))
    high_squares, middle_squares = _split(build, upper)
    high, low = _split(build, mean)
    carry = shifted(build, part(low_squares, mul(build, low, low)), _BITS)
    carry = shifted(build, add(build, part(middle_squares, mul(build, mul(build, high, low), 2)), carry), _BITS)
    return add(build, part(high_squares, mul(build, high, high)), carry)


def _inverse_sqrt(build: Lowering, x: SSAValue) -> tuple[SSAValue, SSAValue]:
    """`fixed_point.inverse_sqrt` for positive numbers, with which none of its shifts saturates."""

    def at_least_zero(value: SSAValue) -> SSAValue:
        return build.elementwise(tosa.MaximumOp, value, 0)

    pairs = shifted(build, sub(build, build.emit(tosa.ClzOp, x), 3), 1)
    raised = build.elementwise(tosa.LogicalLeftShiftOp, x, mul(build, at_least_zero(pairs), 2))
    normalized = select(build, greater(build, 0, pairs), shifted(build, x, 2), raised)
    half = shifted(build, shifted(build, normalized, 1), 1, round=True)
    estimate = build.scalar(1 << 28, x)
    for _ in range(5):
        cube = mul(build, high_mul(build, high_mul(build, estimate, estimate), estimate), 1 << 6)
        estimate = mul(build, sub(build, high_mul(build, estimate, 3 << 27), high_mul(build, half, cube)), 1 << 3)
    root = high_mul(build, estimate, round(math.sqrt(0.5) * 2**31))
    mantissa = build.elementwise(tosa.LogicalLeftShiftOp, root, at_least_zero(sub(build, pairs, 11)))
    return select(build, greater(build, x, 1), mantissa, INT32_MAX), at_least_zero(sub(build, 11, pairs))


def layer_norm(build: Lowering, x: SSAValue, weights: Operand, bias: Operand, scaling: LayerNormScaling) -> SSAValue:
    """From rows of 16-bit values to the same, both held as i32."""
    mean = _mean(build, x, weights.size(0))
    variance = _variance(build, x, mean, weights.size(0))
    mantissa, shift = _inverse_sqrt(build, select(build, greater(build, variance, 0), variance, scaling.least_variance))
    centered = sub(build, mul(build, x, 1 << _BITS), mean)
    scaled = high_mul(build, centered, mantissa)
    normalized = select(build, greater(build, shift, 0), rounding_shift(build, scaled, shift), scaled)
    weighted = add(build, mul(build, normalized, build.cast(weights.value, i32)), bias.value)
    return build.cast(rescale(build, rounding_shift(build, weighted, _BITS), scaling.multiplier, i16), i32)
