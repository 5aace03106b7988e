"""From the sums of a convolution, a matrix product or a reduction to stored results."""

from functools import lru_cache

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.affine import Affine, Bounds, round_half_away
from tosa_ext.kernels.quantized.fixed_point import bit_length
from tosa_ext.kernels.quantized.multiplier import Multiplier

_RUN = 512
"""numpy is slow on short rows, so rows of channels are joined into runs of about this many elements."""


def product_scales(source: Affine, weights: Affine, target: Affine) -> Array:
    """What one unit of a sum is in the result, for each channel, in float64."""
    return float(source.scale) * np.array(weights.scales, np.float32).astype(np.float64) / float(target.scale)


def matmul_multiplier(lhs: Affine, rhs: Affine, target: Affine) -> Multiplier:
    return Multiplier.of(float(lhs.scale * rhs.scale) / float(target.scale))


@lru_cache(maxsize=1024)
def convolution_multiplier(source: Affine, weights: Affine, target: Affine) -> Multiplier:
    if source.dtype == np.uint8 and weights.axis is None:
        return matmul_multiplier(source, weights, target)
    return Multiplier.of(product_scales(source, weights, target))


def mean_multiplier(source: Affine, target: Affine, count: int) -> Multiplier:
    mantissa, exponent = Multiplier.between(source, target)
    shift = np.minimum(np.minimum(bit_length(np.array(count)) - 1, 32), 31 + exponent)
    return Multiplier((mantissa << shift) // count, exponent - shift)


def dense_rounded(sums: Array, scales: Array) -> Array:
    """A fully connected layer alone scales its sums in float64."""
    return round_half_away(sums * scales)


def requantize(sums: Array, bias: Array, multiplier: Multiplier, target: Affine, bounds: Bounds) -> Array:
    """`multiplier.times(sums + bias)`, stored and clamped, in few passes over the sums."""
    mantissa, exponent = multiplier
    if exponent.max() >= 0 or not sums.size or magnitude(sums) + magnitude(bias) >= 2**31:
        return np.clip(target.stored(multiplier.times(sums + bias)), *bounds)
    # The two roundings are one shift, with a nudge away from zero.
    shift, channels = 31 - exponent, sums.shape[-1]
    pixels = sums.size // channels
    joined = next(count for count in range(max(_RUN // channels, 1), 0, -1) if pixels % count == 0)
    constants = np.empty((4, joined, channels), np.int64)
    constants[0], constants[1], constants[2], constants[3] = bias, mantissa, (1 << (shift - 1)) + (1 << 30), shift
    bias, mantissa, half, shift = constants.reshape(4, -1)
    rows = sums.reshape(-1, joined * channels)
    result = np.empty(rows.shape, target.dtype)
    low, high = (np.int32(bound - target.zero) for bound in bounds)
    for block in blocks(rows.shape[:1], 4 * joined * channels):
        total = rows[block].astype(np.int64)
        total += bias
        total *= mantissa
        if low < 0:
            total += (total >> 63) << 31
        total += half
        total >>= shift
        narrow = total.astype(np.int32)
        narrow.clip(low, high, out=narrow)
        narrow += target.zero
        result[block] = narrow
    return result.reshape(sums.shape)
