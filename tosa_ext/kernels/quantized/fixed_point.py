"""32-bit fixed-point numbers, held in int64 arrays. Qk has k integer bits, and so 31 - k after the point."""

import math

import numpy as np

from tosa_ext.kernels import Array

INT32_MAX = 2**31 - 1
RECIPROCAL_GUESS = round(48 / 17 * 2**29), round(-32 / 17 * 2**29)
"""In Q2, the line that is nearest to 1/d on [1/2, 1]; Newton's method starts from it."""
RECIPROCAL_STEPS = 3


def high_mul(a: Array, b: Array | int, bits: int = 31) -> Array:
    """The product of two fixed-point numbers; a half goes up."""
    product: Array = a * b
    rounded: Array = (product + (1 << (bits - 1))) >> bits
    return rounded


def rounding_shift(x: Array, amount: Array | int) -> Array:
    """Divides by a power of two; a half goes away from zero."""
    half = np.left_shift(1, amount, dtype=np.int64) >> 1
    shifted: Array = (x + half - ((x < 0) & (half > 0))) >> amount
    return shifted


def saturating_shift(x: Array, amount: int, bits: int = 31) -> Array:
    return np.asarray(np.clip(x << amount, -(1 << bits), (1 << bits) - 1))


def bit_length(x: Array) -> Array:
    return np.asarray(np.frexp(x)[1], np.int64)


def _exp_q0(power: float) -> int:
    return round(math.exp(power) * 2**31)


def exp_of_negative(a: Array) -> Array:
    """From Q5 to Q0: a Taylor series around -1/8, times a constant for each bit of the whole quarters."""
    quarter = 1 << 24
    fraction = (a & (quarter - 1)) - quarter
    x = (fraction << 5) + (1 << 28)
    square = high_mul(x, x)
    higher = rounding_shift(high_mul(square, square), 2) + high_mul(square, x)
    series = x + rounding_shift(high_mul(higher, round(2**31 / 3)) + square, 1)
    result = _exp_q0(-1 / 8) + high_mul(series, _exp_q0(-1 / 8))
    for bit in range(7):
        result = np.where((fraction - a) & (quarter << bit), high_mul(result, _exp_q0(-(2**bit) / 4)), result)
    return np.where(a == 0, INT32_MAX, result)


def reciprocal(x: Array) -> tuple[Array, Array]:
    """For positive integers, a Q0 number and a shift to the right that together make 1/x."""
    length = bit_length(x)
    half = (x << (32 - length)) >> 1
    estimate = RECIPROCAL_GUESS[0] + high_mul(half, RECIPROCAL_GUESS[1])
    for _ in range(RECIPROCAL_STEPS):
        estimate = estimate + saturating_shift(high_mul(estimate, (1 << 29) - high_mul(half, estimate)), 2)
    return saturating_shift(estimate, 1), length - 1


def inverse_sqrt(x: Array) -> tuple[Array, Array]:
    """For 32-bit integers, a Q0 number and a shift to the right that together make 1/sqrt(x); 0 counts as 1."""
    pairs = (29 - bit_length(x)) // 2
    normalized = np.where(pairs < 0, x >> 2, x << 2 * np.maximum(pairs, 0))
    half = rounding_shift(normalized >> 1, 1)
    estimate = np.full_like(x, 1 << 28)
    for _ in range(5):
        cube = saturating_shift(high_mul(high_mul(estimate, estimate), estimate), 6)
        estimate = saturating_shift(high_mul(estimate, 3 << 27) - high_mul(half, cube), 3)
    mantissa = high_mul(estimate, round(math.sqrt(0.5) * 2**31)) << np.maximum(pairs - 11, 0)
    return np.where(x <= 1, INT32_MAX, mantissa), np.where(x <= 1, 0, np.maximum(11 - pairs, 0))
