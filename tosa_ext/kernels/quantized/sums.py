"""From the sums of a convolution, a matrix product or a reduction to stored results."""

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine, round_half_away
from tosa_ext.kernels.quantized.fixed_point import bit_length
from tosa_ext.kernels.quantized.multiplier import Multiplier


def product_scales(source: Affine, weights: Affine, target: Affine) -> Array:
    """What one unit of a sum is in the result, for each channel, in float64."""
    return float(source.scale) * np.array(weights.scales, np.float32).astype(np.float64) / float(target.scale)


def product_multiplier(source: Affine, weights: Affine, target: Affine) -> Multiplier:
    return Multiplier.of(product_scales(source, weights, target))


def mean_multiplier(source: Affine, target: Affine, count: int) -> Multiplier:
    mantissa, exponent = Multiplier.between(source, target)
    shift = np.minimum(np.minimum(bit_length(np.array(count)) - 1, 32), 31 + exponent)
    return Multiplier((mantissa << shift) // count, exponent - shift)


def dense_rounded(sums: Array, scales: Array) -> Array:
    """A fully connected layer alone scales its sums in float64."""
    return round_half_away(sums * scales)
