"""Storing a quantized convolution's sums: `multiplier.times(sums + bias)`, plus the zero point, and clamped.

`write_plainly` is the definition. The classes give the same integers in a few passes over the sums.
"""

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import along_line, blocks
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.affine import Affine, Bounds
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.sum_writer import SumWriter

_ROUNDS_TO_INTEGER = 1.5 * 2**52
"""Added to a small float64, it rounds that to an integer and leaves the integer in the low bits."""
_PAST_A_TIE = 1 + 2**-45
"""A factor that moves a half away from zero, and is too small to change how anything else is rounded."""


def write_plainly(bias: Array, multiplier: Multiplier, target: Affine, bounds: Bounds, out: Array, sums: Array) -> None:
    out[...] = np.clip(target.stored(multiplier.times(sums.astype(np.int64) + bias)), *bounds)


def requantizing(bias: Array, multiplier: Multiplier, target: Affine, bounds: Bounds) -> SumWriter:
    """`bias` is int64. It and the multiplier have an entry for each channel, or one for all."""
    exponents, largest_bias = multiplier.exponent.tolist(), int(np.abs(bias, dtype=np.float64).max(initial=0))
    overflowing_sum = (2**31 >> max([0, *exponents])) - largest_bias
    fast: _InIntegers | _InFloatsOnce | _InFloatsTwice
    if not _floats_are_exact(largest_bias, min([0, *exponents]), target):
        fast = _InIntegers(bias, multiplier, target.zero, bounds)
    else:
        fast = (_InFloatsOnce if bounds[0] >= target.zero else _InFloatsTwice)(bias, multiplier, target.zero, bounds)

    def write(out: Array, sums: Array) -> None:
        # Only the definition reports an overflow. Sums come as float32 only if they cannot pass 2**24.
        if (sums.dtype != np.float32 or overflowing_sum <= 2**24) and magnitude(sums) >= overflowing_sum:
            write_plainly(bias, multiplier, target, bounds, out, sums)
        else:
            for block in blocks(sums.shape[:-1], sums.shape[-1]):
                fast.write(out[block], sums[block])

    return SumWriter(target.dtype, write)


def _floats_are_exact(largest_bias: int, least_exponent: int, target: Affine) -> bool:
    """Whether float64 rounds nothing on the way to a result in the target's range. All others then reach their bound.

    Counted in its last bit, a mantissa is below 2**31, so terms of up to 2**22 times that are exact. They are made of
    the bias, and of the result and the zero point, each of which is at most the range divided by `2**exponent`.
    """
    span = (1 << 8 * target.dtype.itemsize) + 2
    return largest_bias + (2 * span << -least_exponent) < 2**22


class _InIntegers:
    """The two roundings are one shift, after a nudge away from zero if the exponent is negative."""

    def __init__(self, bias: Array, multiplier: Multiplier, zero: int, bounds: Bounds) -> None:
        self._mantissa, self._shift = multiplier.mantissa, 31 - multiplier.exponent
        nudge = (multiplier.exponent < 0).astype(np.int64) << 30
        self._half = ((1 << self._shift) >> 1) + nudge
        self._sign_mask = (-2 * nudge).astype(np.int32)
        self._bias, self._zero = bias.astype(np.int32), zero
        self._low, self._high = np.int32(bounds[0] - zero), np.int32(bounds[1] - zero)

    def write(self, out: Array, sums: Array) -> None:
        totals = sums.astype(np.int32)
        totals += along_line(self._bias, sums.shape)
        scaled = totals.astype(np.int64)
        scaled *= along_line(self._mantissa, sums.shape)
        scaled += along_line(self._half, sums.shape)
        if self._low < 0:
            # The sign bit of an int32 is worth -2**31, which turns the nudge around for negative totals.
            totals &= along_line(self._sign_mask, sums.shape)
            scaled += totals
        scaled >>= along_line(self._shift, sums.shape)
        totals[...] = scaled
        out[...] = totals.clip(self._low, self._high, out=totals)
        out += self._zero  # What wrapped around in the narrow type now wraps back.


class _InFloatsOnce:
    """For a clamp that no negative total passes, as RELU: one addend serves both roundings, and the cast rounds down.

    numpy's loops for float64 are about twice as fast as those for int64.
    """

    def __init__(self, bias: Array, multiplier: Multiplier, zero: int, bounds: Bounds) -> None:
        mantissa, exponent = multiplier
        self._low, self._span = bounds[0], float(bounds[1] - bounds[0])
        self._factor = np.ldexp(mantissa, exponent - 31)
        nudge = np.ldexp(0.5, exponent) * (exponent < 0)
        self._addend = bias * self._factor + (nudge + (0.5 + zero - self._low))

    def write(self, out: Array, sums: Array) -> None:
        above_low = sums.astype(np.float64)
        above_low *= along_line(self._factor, sums.shape)
        above_low += along_line(self._addend, sums.shape)
        out.view(f"u{out.itemsize}")[...] = above_low.clip(0.0, self._span, out=above_low)
        if self._low:
            out += self._low


class _InFloatsTwice:
    """Rounds as the definition does: a half goes up after the mantissa, and away from zero after the exponent."""

    def __init__(self, bias: Array, multiplier: Multiplier, zero: int, bounds: Bounds) -> None:
        mantissa, exponent = multiplier
        self._zero, self._low, self._high = zero, float(bounds[0] - zero), float(bounds[1] - zero)
        self._factor = np.ldexp(mantissa, np.maximum(exponent, 0) - 31)
        self._addend = bias * self._factor + 0.5
        self._power = np.ldexp(_PAST_A_TIE, np.minimum(exponent, 0))

    def write(self, out: Array, sums: Array) -> None:
        scaled = sums.astype(np.float64)
        scaled *= along_line(self._factor, sums.shape)
        scaled += along_line(self._addend, sums.shape)
        np.floor(scaled, out=scaled)
        scaled *= along_line(self._power, sums.shape)
        scaled.clip(self._low, self._high, out=scaled)
        scaled += _ROUNDS_TO_INTEGER + self._zero
        out[...] = scaled.view(np.int64)
