"""Quantizing floats to int8 while a model runs, as the runtime does for a hybrid op (floats times quantized weights).

Each row, which is the last axis, gets a scale of its own. `transforms/to_tosa/on_the_fly.py` gives the same bits.
"""

from typing import NamedTuple

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized.affine import round_half_away

SMALLEST_SPAN = 2.0**-118
"""A row that spans less counts as all zeros: its scale could be a denormal, whose inverse overflows in the runtime."""

_VECTOR_LENGTH = 8
_BELOW_HALF = np.nextafter(np.float32(0.5), np.float32(0))


class QuantizedRows(NamedTuple):
    """`scales * (stored - zeros)` stands for the floats. `scales` and `zeros` have a last axis of 1."""

    stored: Array
    scales: Array
    zeros: Array

    def centered(self) -> Array:
        return np.subtract(self.stored, self.zeros, dtype=np.int16)


def quantized_rows(x: Array, asymmetric: bool) -> QuantizedRows:
    """A row of zeros has the scale 1. A row with an infinity or a NaN is stored as zeros, with a scale of NaN."""
    with np.errstate(all="ignore"):
        low, high = x.min(-1, keepdims=True, initial=0), x.max(-1, keepdims=True, initial=0)
        span = high - low if asymmetric else np.maximum(high, -low)
        usable = (span >= SMALLEST_SPAN) & (span < np.inf)
        scales = span / np.float32(255 if asymmetric else 127)
        inverses = 1 / scales if asymmetric else 127 / span
        zeros = np.where(usable, _zero_points(low, high, span) if asymmetric else 0, 0).astype(np.int32)
        steps = x * inverses if usable.all() else np.where(usable, x * inverses, np.float32(0))
        steps += np.copysign(rounding_offsets(x.shape[-1]), steps)
        stored = (steps.astype(np.int32) + zeros).clip(-128, 127).astype(np.int8)
        return QuantizedRows(stored, np.where(usable, scales, span * 0 + 1), zeros)


def _zero_points(low: Array, high: Array, span: Array) -> Array:
    """Counted in float64, from the end of the range that is nearer to 0."""
    scales = span.astype(np.float64) / 255
    below, above = -low / scales, high / scales
    return round_half_away(np.where(128 + below < 127 + above, below - 128, 127 - above))


def rounding_offsets(length: int) -> Array:
    """What is added to the size of each element of a row before it is truncated.

    On x86 the runtime adds 0.5 to whole groups of eight, which sends 0.49999997 to 1, and rounds the rest correctly.
    """
    offsets = np.full(length, 0.5, np.float32)
    offsets[length - length % _VECTOR_LENGTH :] = _BELOW_HALF
    return offsets


def hybrid_product(rows: QuantizedRows, weights: Array, weight_scales: Array) -> Array:
    """The floats for rows times int8 weights of shape [units, depth], with one float32 scale or one for each unit."""
    sums = matmul(rows.centered(), weights.T)
    return np.asarray(sums.astype(np.float32) * (rows.scales * weight_scales))


def blockwise_product(rows: QuantizedRows, weights: Array, scales: Array) -> Array:
    """The same for scales of shape [units, blocks]. The blocks' floats are added from first to last."""
    total = np.zeros((len(rows.stored), len(weights)), np.float32)
    blocks = (np.split(each, scales.shape[1], 1) for each in (rows.stored, weights))
    for stored, block, scale in zip(*blocks, scales.T, strict=True):
        total += matmul(stored, block.T).astype(np.float32) * scale
    return np.asarray((total - rows.zeros.astype(np.float32) * blockwise_weight_sums(weights, scales)) * rows.scales)


def blockwise_weight_sums(weights: Array, scales: Array) -> Array:
    """What each unit's weights add up to, as floats and in the runtime's order."""
    sums = weights.reshape(*scales.shape, -1).sum(-1, np.int32).astype(np.float32)
    return np.asarray(np.cumsum(sums * scales, 1)[:, -1])
