"""Matching a fully connected layer's float64 scaling with TOSA's 31-bit multiplier.

The two can only differ on a sum that lands almost halfway between two results. There are few such sums, so all are
tried; nearly always none differs, and any that does is listed with its right result.
"""

from typing import NamedTuple

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import dense_rounded

_NEARBY = np.arange(-4, 5)
"""A mantissa is off by under 2^-29 of itself, which moves a step by less than this among 32-bit sums."""


class ExactRounding(NamedTuple):
    multiplier: Multiplier
    exceptions: Array
    """Rows of sums, with one for each channel, that the multiplier may round wrongly."""
    corrections: Array
    """The right stored results for those."""


def exact_rounding(scales: Array, target: Affine, largest: int) -> ExactRounding:
    """For sums of at most `largest` in size."""
    mantissas, exponents = Multiplier.of(scales)
    misses = []
    for channel, scale in enumerate(scales):
        shift = 31 - int(exponents[channel])
        missed = _wrongly_rounded(scale, mantissas[channel], shift, target, largest)
        # A mantissa that is a little too large sends exact halves away from zero, as the runtime does.
        if missed.size and (larger := mantissas[channel] + 1) <= INT32_MAX:
            others = _wrongly_rounded(scale, larger, shift, target, largest)
            if others.size < missed.size:
                missed, mantissas[channel] = others, larger
        misses.append(missed)
    exceptions = np.zeros((max(map(len, misses)), len(scales)), np.int64)
    for channel, missed in enumerate(misses):
        exceptions[: len(missed), channel] = missed
    return ExactRounding(Multiplier(mantissas, exponents), exceptions, target.stored(dense_rounded(exceptions, scales)))


def _wrongly_rounded(scale: Array, mantissa: int, shift: int, target: Affine, largest: int) -> Array:
    halves = np.arange(*target.range) - target.zero + 0.5
    sums = np.clip(np.rint(halves / scale)[:, None] + _NEARBY, -largest, largest).astype(np.int64)
    scaled = (sums * mantissa + (1 << shift >> 1)) >> shift
    wrong = sums[target.stored(scaled) != target.stored(dense_rounded(sums, scale))]
    return np.array(sorted(set(wrong.tolist())), np.int64)
