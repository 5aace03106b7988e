"""Turning a rounding mode into TOSA's own by moving the sample points, whatever the size of the input."""

import math

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.sampling.axis import MAX_NUMERATOR, REACH, Axis
from tosa_ext.sampling.modes import NearestMode


def legal_shift(axis: Axis, mode: NearestMode, max_n: int = MAX_NUMERATOR) -> Axis | None:
    """Legal parameters that pick what `mode` picks on `axis` for every input size, if there are any."""
    shifted = axis.shifted(mode)
    for candidate in (shifted, axis.reduced().shifted(mode)):
        if candidate.is_legal(max_n):
            return candidate
    # The pixel picked is floor((o*d + phase) / n). In lowest terms only floor(phase / common) matters, so a whole range
    # of offsets picks the same pixels. That range and TOSA's limits all start at multiples of 1/(2n). So if they
    # overlap at all, they do so in lowest terms or in twice those terms.
    common = math.gcd(axis.n, axis.d, axis.border - axis.offset)
    phase = (shifted.offset + axis.n // 2) // common
    for multiple in (1, 2):
        n, d, gap = (value // common * multiple for value in (axis.n, axis.d, axis.border - axis.offset))
        lowest = phase * multiple - n // 2
        offset = max(lowest, -n, -REACH * n - gap)
        candidate = Axis(n, d, offset, offset + gap)
        if offset < lowest + multiple and candidate.is_legal(max_n):
            return candidate
    return None


def index_table(axis: Axis, size: int, mode: NearestMode = NearestMode.ROUND_PREFER_CEIL) -> Array:
    """The source pixel of each output position."""
    length, phase = axis.output_length(size), axis.shifted(mode).offset + axis.n // 2
    fits = max(length * axis.d + abs(phase), axis.n) < 2**62
    picks = (np.arange(length, dtype=np.int64 if fits else object) * axis.d + phase) // axis.n
    return np.asarray(np.minimum(np.maximum(picks, 0), size - 1), np.int64)
