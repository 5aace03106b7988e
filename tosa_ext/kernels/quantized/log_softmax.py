"""The log_softmax of bytes, in the runtime's fixed point. Qk is as in `fixed_point`."""

import math
from typing import NamedTuple

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized import fixed_point
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX, bit_length, high_mul, rounding_shift, saturating_shift
from tosa_ext.kernels.quantized.normalization import SUM_BITS, require_fixed_result, row_sums, scaled_distances

RESULT_SHIFT = 22
"""From Q5 to the result's steps of 1/16."""

_ROOT = 2**0.25
LOG_2, SQRT_HALF, CENTER = (round(value * 2**31) for value in (math.log(2), math.sqrt(0.5), 1 / _ROOT))
CUBIC, QUADRATIC, CONSTANT, LINEAR = (
    round(value * 2**31) for value in (11 / 240 * _ROOT, _ROOT / 20, 2 / _ROOT - _ROOT, _ROOT / 4)
)
"""In Q0, the coefficients of the rational function that gives the logarithm near `CENTER`."""


class LogSoftmaxTables(NamedTuple):
    """For each distance from 0 to 255 below a row's largest value."""

    exponents: Array
    """The negated distance in Q5, but no less than -17, from where on the result is the lowest value anyway."""
    terms: Array
    """Its exponential in Q12."""

    @staticmethod
    def of(source: Affine, target: Affine) -> "LogSoftmaxTables":
        require_fixed_result(target, 16, target.range[1])
        exponents, near = scaled_distances(source, 1.0)
        terms = rounding_shift(fixed_point.exp_of_negative(exponents) * near, SUM_BITS)
        return LogSoftmaxTables(np.where(near, exponents, -INT32_MAX).clip(-17 << 26), terms)


def log_softmax(x: Array, source: Affine, target: Affine) -> Array:
    distances = x.max(-1, keepdims=True, initial=source.range[0]).astype(np.int64) - x
    exponents, terms = LogSoftmaxTables.of(source, target)
    return target.stored(rounding_shift(exponents[distances] - _logarithm(row_sums(terms[distances])), RESULT_SHIFT))


def _logarithm(x: Array) -> Array:
    """From Q12, and at least 1, to Q5. The number is split into a power of sqrt(2) and a rest from sqrt(1/2) to 1."""
    length, lesser_length = bit_length(x), bit_length(high_mul(x, SQRT_HALF))
    rest = np.minimum(
        saturating_shift(high_mul(x << 31 - length, SQRT_HALF), 1), np.minimum(x << 31 - lesser_length, INT32_MAX)
    )
    power = np.maximum(((length - 20) << 25) + (1 << 23), ((lesser_length - 19) << 25) - (1 << 23))
    mean, offset = (rest + CENTER + 1) >> 1, 2 * (rest - CENTER)
    square = high_mul(offset, offset)
    numerator = high_mul(offset, rest) + high_mul(high_mul(offset, square), CUBIC)
    excess = high_mul(mean, CONSTANT + offset + high_mul(square, QUADRATIC)) + high_mul(offset, LINEAR)
    inverse, _ = fixed_point.reciprocal(excess + 2**31)
    return np.asarray(2 * (high_mul(power, LOG_2) + high_mul(rounding_shift(numerator, 6), inverse)))
