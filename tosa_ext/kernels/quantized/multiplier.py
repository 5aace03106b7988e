"""Multiplying integers by a real number."""

from __future__ import annotations

from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX, high_mul, rounding_shift


class Multiplier(NamedTuple):
    """`mantissa * 2**(exponent - 31)`: one number, or one for each index along the last axis."""

    mantissa: Array
    exponent: Array

    @staticmethod
    def of(real: ArrayLike) -> Multiplier:
        real = np.asarray(real, np.float64)
        require(np.abs(real).max(initial=0) < 2**31, "the scales give a multiplier of 2^31 or more")
        fraction, exponent = np.frexp(real)
        mantissa = (fraction * 2**31 + np.copysign(0.5, fraction)).astype(np.int64)  # A half goes away from zero.
        carry = (mantissa > INT32_MAX).astype(np.int64)
        kept = exponent + carry >= -31
        return Multiplier((mantissa >> carry) * kept, (exponent + carry) * kept)

    @staticmethod
    def between(source: Affine, target: Affine, factor: SupportsFloat = 1.0) -> Multiplier:
        """From steps of `source`, times a factor, to steps of `target`. The runtime works this out in float64."""
        return Multiplier.of(float(source.scale) * float(factor) / float(target.scale))

    def shifted(self, amount: Array | int) -> Multiplier:
        return Multiplier(self.mantissa, self.exponent + amount)

    def short_mantissa(self) -> Array:
        """Rounded to 15 bits."""
        return np.minimum(high_mul(self.mantissa, 1, 16), 0x7FFF)

    def times(self, x: Array) -> Array:
        """For 32-bit values. It rounds twice: after the mantissa, and again after a negative exponent."""
        raised, left = _within(x, 31), np.maximum(self.exponent, 0)
        if left.any():
            raised = _within(raised << left, 31)
        return rounding_shift(high_mul(raised, self.mantissa), np.minimum(left - self.exponent, 62))

    def times_wide(self, x: Array) -> Array:
        """For 48-bit values, with a short mantissa and one rounding."""
        require((self.exponent < 15).all(), "the scales give a multiplier of 2^14 or more")
        return _within(
            (_within(x, 47) * self.short_mantissa() + (1 << (14 - self.exponent))) >> (15 - self.exponent), 31
        )


def _within(x: Array, bits: int) -> Array:
    for extreme in (x.min(initial=0), x.max(initial=0)):
        if not -(1 << bits) <= extreme < 1 << bits:
            raise Error(f"an intermediate value, {extreme}, overflows the runtime's {bits + 1} bits")
    return x.astype(np.int64, copy=False)
