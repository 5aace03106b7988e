"""From the sums of a convolution, a matrix product or a reduction to stored results."""

from functools import lru_cache

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks, widened
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.affine import Affine, Bounds, round_half_away
from tosa_ext.kernels.quantized.fixed_point import bit_length
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.sum_writer import SumWriter


def product_scales(source: Affine, weights: Affine, target: Affine) -> Array:
    """What one unit of a sum is in the result, for each channel, in float64."""
    return float(source.scale) * np.array(weights.scales, np.float32).astype(np.float64) / float(target.scale)


@lru_cache(maxsize=1024)
def product_multiplier(source: Affine, weights: Affine, target: Affine) -> Multiplier:
    return Multiplier.of(product_scales(source, weights, target))


def mean_multiplier(source: Affine, target: Affine, count: int) -> Multiplier:
    mantissa, exponent = Multiplier.between(source, target)
    shift = np.minimum(np.minimum(bit_length(np.array(count)) - 1, 32), 31 + exponent)
    return Multiplier((mantissa << shift) // count, exponent - shift)


def dense_rounded(sums: Array, scales: Array) -> Array:
    """A fully connected layer alone scales its sums in float64."""
    return round_half_away(sums * scales)


def requantizing(bias: Array, multiplier: Multiplier, target: Affine, bounds: Bounds) -> SumWriter:
    """Stores `multiplier.times(sums + bias)`, clamped, in few passes over the sums."""
    mantissa, exponent = multiplier
    # The two roundings are one shift, with a nudge away from zero if the exponent is negative.
    shift, nudge = 31 - exponent, (exponent < 0).astype(np.int64) << 30
    half, down = ((1 << shift) >> 1) + nudge, (-2 * nudge).astype(np.int32)
    constants = np.broadcast_arrays(bias.astype(np.int32), mantissa, half, down, shift)
    room = int(((2**31 >> np.maximum(exponent, 0)) - np.abs(bias, dtype=np.float64)).min(initial=2**31))
    low, high = (np.int32(bound - target.zero) for bound in bounds)

    def write(out: Array, sums: Array) -> None:
        # Sums come as float32 only if they cannot pass 2**24.
        if (sums.dtype != np.float32 or room <= 2**24) and magnitude(sums) >= room:
            out[...] = np.clip(target.stored(multiplier.times(sums.astype(np.int64) + bias)), *bounds)
            return
        rows, biases, mantissas, halves, downs, shifts = widened(sums, *constants)
        stored = out.reshape(rows.shape)
        for block in blocks(rows.shape[:1], 2 * len(shifts)):
            totals = rows[block].astype(np.int32)
            totals += biases
            scaled = totals.astype(np.int64)
            scaled *= mantissas
            scaled += halves
            if low < 0:
                totals &= downs  # The sign bit of an int32 is worth -2**31.
                scaled += totals
            scaled >>= shifts
            totals[...] = scaled
            stored[block] = totals.clip(low, high, out=totals)
        out += target.zero  # What wrapped around in the narrow type now wraps back.

    return SumWriter(target.dtype, write)
