"""The sigmoid and tanh of an integer LSTM, as tables with a Q0 result for every int16 from -32768 on.

LiteRT computes them in 16-bit fixed point, where Qk has k integer bits, and so 15 - k after the point.
"""

import math
from functools import cache

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized import tables
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import high_mul, rounding_shift, saturating_shift

GATE_INTEGER_BITS = 3
FIRST_ENTRY = -32768

_ONE = 32767
"""The nearest that Q0 has."""


def _inputs() -> Array:
    return np.arange(FIRST_ENTRY, -FIRST_ENTRY, dtype=np.int64)


def _mul(a: Array, b: Array | int) -> Array:
    return high_mul(a, b, 15)


def _exp_of_negative(a: Array, integer_bits: int) -> Array:
    """A Taylor series around -1/8, times a constant for each bit of the whole quarters."""
    quarter = 1 << (13 - integer_bits)
    fraction = (a & (quarter - 1)) - quarter
    x = (fraction << integer_bits) + (1 << 12)
    square = _mul(x, x)
    higher = rounding_shift(_mul(square, square), 2) + _mul(square, x)
    series = x + rounding_shift(_mul(higher, round(2**15 / 3)) + square, 1)
    centre = round(math.exp(-1 / 8) * 2**15)
    result = np.minimum(centre + _mul(series, centre), _ONE)
    for bit in range(integer_bits + 2):
        factor = round(math.exp(-(2**bit) / 4) * 2**15)
        result = np.where((fraction - a) & (quarter << bit), _mul(result, factor), result)
    return np.where(a == 0, _ONE, result)


def _two_over_one_plus(a: Array) -> Array:
    """From Q0 to Q2, by three steps of Newton's method."""
    half = (a + _ONE + 1) >> 1
    estimate = round(48 / 17 * 2**13) + _mul(half, round(-32 / 17 * 2**13))
    for _ in range(3):
        estimate = estimate + saturating_shift(_mul(estimate, (1 << 13) - _mul(half, estimate)), 2, 15)
    return np.asarray(estimate)


@cache
def sigmoid_table() -> Array:
    """Of Q3."""
    x = _inputs()
    positive = saturating_shift(_two_over_one_plus(_exp_of_negative(-np.abs(x), GATE_INTEGER_BITS)), 1, 15)
    return np.select([x > 0, x < 0], [positive, _ONE - positive], 1 << 14).astype(np.int16)


@cache
def tanh_table(integer_bits: int) -> Array:
    x = _inputs()
    doubled = _exp_of_negative(-np.abs(x), integer_bits + 1)
    return np.asarray(np.sign(x) * saturating_shift(_two_over_one_plus(doubled) - (1 << 13), 2, 15), np.int16)


def _fixed_point(integer_bits: int) -> Affine:
    return Affine(np.dtype(np.int16), (2.0 ** (integer_bits - 15),))


@cache
def micro_sigmoid_table() -> Array:
    """TensorFlow Lite Micro uses the 16-bit `logistic` and `tanh` operators instead."""
    return tables.logistic_16(_inputs(), _fixed_point(GATE_INTEGER_BITS), _fixed_point(0)).astype(np.int16)


@cache
def micro_tanh_table(integer_bits: int) -> Array:
    return tables.tanh_16(_inputs(), _fixed_point(integer_bits), _fixed_point(0)).astype(np.int16)


def looked_up(table: Array, x: Array) -> Array:
    return table.take(x - FIRST_ENTRY).astype(np.int64)
