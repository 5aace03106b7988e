"""Arithmetic on two quantized tensors. Each function takes stored integers, and gives centered ones."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.fixed_point import bit_length, high_mul, reciprocal, rounding_shift
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.tables import exponent_of

SQUARING_HEADROOM = 7


class Scales(NamedTuple):
    """The types of an op's two operands and of its result."""

    lhs: Affine
    rhs: Affine
    target: Affine

    @property
    def headroom(self) -> int:
        """The bits by which the terms of a sum are raised."""
        return 20 if self.target.dtype.itemsize == 1 else 15

    def exponents(self) -> tuple[int, int] | None:
        """If all three are 16 bits wide with powers of two as scales, the operands' relative to the result's."""
        lhs, rhs, target = map(exponent_of, self)
        if self.target.dtype.itemsize == 1 or lhs is None or rhs is None or target is None:
            return None
        require(not any(affine.zero for affine in self), "16-bit types must have a zero point of 0")
        require(max(lhs, rhs) == target, "with pot_scale_int16, the result must have the larger operand's scale")
        return lhs - target, rhs - target

    def product_multiplier(self) -> Multiplier:
        return Multiplier.between(self.lhs, self.target, self.rhs.scale)


@lru_cache(maxsize=1024)
def common_scale(scales: Scales, headroom: int, power: int = 1) -> tuple[Multiplier, Multiplier, Multiplier]:
    """Two multipliers that bring the raised operands to one scale, and one from a power of that to the result's."""
    lhs, rhs, target = (float(affine.scale) for affine in scales)
    common = 2 * max(lhs, rhs)
    last = common**power / (2 ** (headroom * power) * target)
    return Multiplier.of(lhs / common), Multiplier.of(rhs / common), Multiplier.of(last)


def _combined(x: Array, y: Array, scales: Scales, sign: int, headroom: int, power: int) -> Array:
    left, right, last = common_scale(scales, headroom, power)
    total = left.times(scales.lhs.centered(x) << headroom) + sign * right.times(scales.rhs.centered(y) << headroom)
    return last.times(total**power)


def add(x: Array, y: Array, scales: Scales, sign: int = 1) -> Array:
    return _combined(x, y, scales, sign, scales.headroom, 1)


def add_shifted(x: Array, y: Array, exponents: tuple[int, int], sign: int) -> Array:
    """The sum for scales that are powers of two."""
    left, right = (rounding_shift(term.astype(np.int64), -power) for term, power in zip((x, y), exponents, strict=True))
    return np.asarray(left + sign * right)


def squared_difference(x: Array, y: Array, scales: Scales) -> Array:
    return _combined(x, y, scales, -1, SQUARING_HEADROOM, 2)


def mul(x: Array, y: Array, scales: Scales) -> Array:
    if x.itemsize > scales.target.dtype.itemsize:
        # The runtime takes the int16 as fractions of 15 bits and the result as one of 7, and reads no scale.
        return rounding_shift(high_mul(x.astype(np.int64), y, 15), 8)
    return scales.product_multiplier().times(scales.lhs.centered(x) * scales.rhs.centered(y))


def div(x: Array, y: Array, scales: Scales) -> Array:
    """A divisor of 0 gives 0; the caller refuses it."""
    divisor = scales.rhs.centered(y)
    dividend = scales.lhs.centered(x) * np.sign(divisor)
    inverse, shift = reciprocal(np.maximum(np.abs(divisor), 1))
    headroom = 31 - bit_length(np.where(dividend < 0, ~dividend, dividend))
    lhs, rhs, target = (float(affine.scale) for affine in scales)
    return Multiplier.of(lhs / (rhs * target)).shifted(-shift - headroom).times(high_mul(dividend << headroom, inverse))


def prelu(x: Array, alpha: Array, scales: Scales) -> Array:
    centered = scales.lhs.centered(x)
    positive = Multiplier.between(scales.lhs, scales.target).times(centered)
    return np.where(centered >= 0, positive, mul(x, alpha, scales))


def comparable(stored: Array, affine: Affine) -> Array:
    """What a comparison compares: the real value, in 256ths."""
    return Multiplier.of(affine.scale).times(affine.centered(stored) << 8)
