"""Functions of one quantized value. Each takes stored integers, and gives centered ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_ext.errors import require
from tosa_ext.kernels import Array, activations
from tosa_ext.kernels.quantized import tables
from tosa_ext.kernels.quantized.affine import Affine, round_half_away
from tosa_ext.kernels.quantized.fixed_point import high_mul, inverse_sqrt, rounding_shift, saturating_shift
from tosa_ext.kernels.quantized.multiplier import Multiplier


@dataclass(frozen=True)
class Pointwise:
    """A function of one quantized value, with its types and its further arguments."""

    function: Callable[..., Array]
    source: Affine
    target: Affine
    arguments: tuple[Any, ...] = ()

    def __call__(self, stored: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.target.stored(self.function(stored, self.source, self.target, *self.arguments))


def requantized(x: Array, source: Affine, target: Affine) -> Array:
    return Multiplier.between(source, target).times(source.centered(x))


def concatenated(x: Array, source: Affine, target: Affine) -> Array:
    """A concatenation of uint8 brings its inputs to one scale in float32."""
    factor = source.scale * (1 / target.scale)
    return round_half_away(x * factor + -source.zero * factor)


def clamp(x: Array, source: Affine, target: Affine, low: float, high: float) -> Array:
    first, last = target.bounds(low, high)
    return np.clip(requantized(x, source, target), first - target.zero, last - target.zero)


def absolute(x: Array, source: Affine, target: Affine) -> Array:
    return Multiplier.between(source, target).times(np.abs(source.centered(x)))


def leaky_relu(x: Array, source: Affine, target: Affine, alpha: float) -> Array:
    centered = source.centered(x)
    below = Multiplier.between(source, target, abs(alpha)).times(centered)
    return np.where(centered >= 0, requantized(x, source, target), -below if alpha < 0 else below)


def logistic(x: Array, source: Affine, target: Affine) -> Array:
    if source.dtype.itemsize == 1:
        return tables.tabulated(x, source, target, activations.logistic)
    return tables.logistic_16(x, source, target)


def tanh(x: Array, source: Affine, target: Affine) -> Array:
    if source.dtype.itemsize == 1:
        return tables.tabulated(x, source, target, activations.tanh)
    return tables.tanh_16(x, source, target)


def gelu(x: Array, source: Affine, target: Affine, approximate: bool) -> Array:
    return tables.tabulated(x, source, target, lambda real: activations.gelu(real, approximate))


def log(x: Array, source: Affine, target: Affine) -> Array:
    """The lowest value where the input is not positive."""
    lowest = (target.range[0] - target.zero) * target.scale
    return tables.tabulated(x, source, target, lambda real: np.where(real > 0, activations.log(real), lowest))


def sqrt(x: Array, source: Affine, target: Affine) -> Array:
    """The runtime truncates this one. It is 0 for a negative input, which the caller refuses."""
    return np.trunc(np.sqrt(np.maximum(source.dequantize(x), 0)) / target.scale)


def rsqrt(x: Array, source: Affine, target: Affine) -> Array:
    """The largest value where the input is not positive; the caller refuses negative ones."""
    if source.dtype.itemsize > 1:
        return tables.tabulated(x, source, target, lambda v: np.where(v > 0, 1 / np.sqrt(v), 32767 * target.scale))
    centered = source.centered(x)
    mantissa, shift = inverse_sqrt(np.maximum(centered, 0))
    root = Multiplier(mantissa, 20 - shift).times(np.ones_like(centered))
    scaled = Multiplier.of(1 / (math.sqrt(source.scale) * float(target.scale))).shifted(-20).times(root)
    return np.where(centered > 0, scaled, target.range[1] - target.zero)


def hard_swish(x: Array, source: Affine, target: Affine) -> Array:
    """In 16-bit fixed point: the input, times a gate that rises from 0 to 1 between -3 and 3."""
    fine, fine_scale = source.centered(x) << 7, source.scale / 128
    to_result, to_gate = Multiplier.of(fine_scale / target.scale), Multiplier.of(fine_scale / np.float32(3 / 32768))
    require(to_result.exponent <= 0, "the input's scale must be less than 128 times the result's")
    exponent = int(to_gate.exponent)
    gate = high_mul(saturating_shift(fine, max(exponent - 1, 0), 15), to_gate.short_mantissa(), 15)
    gate = saturating_shift(gate, 1, 15) if exponent > 0 else rounding_shift(gate, -exponent)
    product = ((gate + (1 << 15)) >> 1) * high_mul(fine, to_result.short_mantissa(), 15)
    return rounding_shift(np.sign(product) * (np.abs(product) >> 15), -to_result.exponent)
