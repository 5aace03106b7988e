"""Softmax and L2 normalization along the last axis, from stored integers to stored integers."""

from functools import lru_cache

import numpy as np

from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized import fixed_point, tables
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX, bit_length, high_mul, rounding_shift
from tosa_ext.kernels.quantized.multiplier import Multiplier

SUM_BITS = 12
"""The integer bits in the sum of a row's exponentials."""


def require_fixed_result(target: Affine, steps: int, zero: int) -> None:
    """The runtime writes these whatever the type says, so any other type would give wrong values."""
    if abs(target.scales[0] * steps - 1) > 0.005 or target.zero != zero:
        found = f"{target.scales[0]:g} and {target.zero}"
        raise Error(f"the result must have scale 1/{steps} and zero point {zero}, got {found}")


def row_sums(terms: Array) -> Array:
    sums: Array = terms.sum(-1, keepdims=True)
    require(sums.max(initial=0) <= INT32_MAX, "the sum of a row overflows the runtime's 32 bits")
    return sums


@lru_cache(maxsize=64)
def softmax_exponentials(source: Affine, target: Affine, beta: float) -> Array:
    """For bytes, in Q0, the exponential of each distance from 0 to 255 below the row's largest value."""
    require_fixed_result(target, 1 << 8 * target.dtype.itemsize, target.range[0])
    exponents, near = scaled_distances(source, beta)
    return np.asarray(fixed_point.exp_of_negative(exponents) * near)


def scaled_distances(source: Affine, beta: float) -> tuple[Array, Array]:
    """The same distances times `-beta` in Q5, and which of them the runtime counts. It gives 0 for the others."""
    real = min(beta * float(source.scale) * 2**26, INT32_MAX)
    require(real > 1, f"beta times the input's scale must be more than 2^-26, got {real / 2**26:g}")
    mantissa, exponent = Multiplier.of(real)
    distances = np.arange(256, dtype=np.int64) << exponent
    near = distances <= 31 << 26
    return high_mul(-distances * near, mantissa), near


def softmax(x: Array, source: Affine, target: Affine, beta: float) -> Array:
    distances = x.max(-1, keepdims=True, initial=source.range[0]).astype(np.int64) - x
    if source.dtype.itemsize > 1:
        return _softmax_16(distances, source, target, beta)
    exponentials = softmax_exponentials(source, target, beta)[distances]
    inverse, shift = fixed_point.reciprocal(row_sums(rounding_shift(exponentials, SUM_BITS)))
    return target.stored(rounding_shift(high_mul(exponentials, inverse), shift + SUM_BITS - 8 * target.dtype.itemsize))


@lru_cache(maxsize=64)
def softmax_16_tables(source: Affine, target: Affine, beta: float) -> tuple[Multiplier, Array, Array]:
    """The multiplier that brings distances to a table of exp on [-10, 0], that table, and one of 1/(1+x) on [0, 1]."""
    require_fixed_result(target, 32768, 0)
    step = np.float64(1 / 65535)
    exps = tables.segment_ends(np.exp, np.float64(10 / 65535), 32767, 2 * step)
    inverses = tables.segment_ends(lambda x: 1 / (1 + x), step, -32768, 2 * step)
    return Multiplier.of(float(source.scale) * beta / (10 / 65535)), exps, inverses


def _softmax_16(distances: Array, source: Affine, target: Affine, beta: float) -> Array:
    multiplier, exps, inverses = softmax_16_tables(source, target, beta)
    exponentials = tables.interpolated(exps, np.clip(multiplier.times(-distances) + 32767, -32768, 32767))
    total = row_sums(exponentials)
    length = bit_length(total)
    normalized = high_mul(total << (31 - length), 1, 14) - (3 << 15)
    inverse = tables.interpolated(inverses, np.clip(normalized, -32768, 32767))
    return target.stored(rounding_shift(exponentials * inverse, length - 1))


def l2_normalization(x: Array, source: Affine, target: Affine) -> Array:
    require_fixed_result(target, 128, target.range[0] + 128)
    centered = source.centered(x)
    mantissa, shift = fixed_point.inverse_sqrt(row_sums(centered * centered))
    if source.dtype == np.uint8:
        return target.stored(Multiplier(mantissa, -shift).times(centered << 7))
    return target.stored(Multiplier(mantissa, 7 - shift).times(centered))
