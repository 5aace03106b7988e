"""Functions that the runtime looks up in tables. Each takes stored integers, and gives centered ones."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine, round_half_away
from tosa_ext.kernels.quantized.fixed_point import rounding_shift

Function = Callable[[Array], Array]

_SEGMENTS = 512


def exponent_of(affine: Affine) -> int | None:
    """The scale's binary logarithm, if the runtime takes it for a whole number."""
    exact = math.log2(affine.scales[0])
    return round(exact) if abs(exact - round(exact)) < 1e-3 else None


def tabulated(x: Array, source: Affine, target: Affine, function: Function) -> Array:
    """A float32 function: sampled at each value of a byte, or interpolated for 16 bits."""
    if source.dtype.itemsize == 1:
        return round_half_away(function(source.dequantize(x)) * (1 / target.scale))
    require(source.zero == target.zero == 0, "16-bit types must have a zero point of 0")
    table = segment_ends(function, source.scale, source.zero, target.scale)
    return interpolated(table, x.astype(np.int64))


def segment_ends(function: Function, scale: np.floating[Any], zero: int, target_scale: np.floating[Any]) -> Array:
    """A 16-bit function's table. Each entry is moved by half the error in the middle of its segment."""
    first, last = scale * (-32768 - zero), scale * (32767 - zero)
    step = (last - first) / _SEGMENTS
    gain = 65536 / (target_scale * 32767 - target_scale * -32768)
    points = first + np.arange(_SEGMENTS + 1, dtype=step.dtype) * step
    values = function(points) * gain
    starts, middles = round_half_away(values[:-1]), round_half_away(function(points[:-1] + step / 2) * gain)
    corrected = starts - round_half_away((round_half_away((values[1:] + starts) / 2) - middles) / 2)
    table = np.append(corrected, round_half_away(function(np.array([last])) * gain))
    require(not np.isnan(table).any(), "the function overflows float32 within the input's range")
    return table.clip(-32768, 32767).astype(np.int64)


def interpolated(table: Array, x: Array) -> Array:
    index = (x >> 7) + _SEGMENTS // 2
    slope = (table[index + 1] - table[index]).astype(np.int16)
    value: Array = table[index] + ((slope * (x & 127) + 64) >> 7)
    return value.astype(np.int16).astype(np.int64)


def _sigmoid_table() -> Array:
    """The sigmoid in 65536ths at steps of 1/24, corrected as in `segment_ends`, and ending on the largest value."""
    values = 65536 / (1 + np.exp(-np.arange(511) / 48))
    starts, middles, ends = values[:-1:2], values[1::2], values[2::2]
    return np.append(np.rint(starts - ((starts + ends) / 2 - middles) / 2), 65535).astype(np.int64)


def _sigmoid_of_magnitude(x: Array, source: Affine, bits: int, shifts: range) -> tuple[Array, Array, Array]:
    """Which inputs are negative, which lie past the table, and the sigmoid with `bits` more than the table has."""
    exponent = exponent_of(source)
    if exponent is not None and exponent + 12 in shifts:
        multiplier, shift = 3 << (exponent + 12), 0
    else:
        real = float(source.scale) * 3 * 4096
        shift = next((shift for shift in range(31) if real * 2**shift > 32767 / 2), 31)
        multiplier = int(real * 2**shift)
    require(multiplier < 65536, "the input's scale is too large for the runtime's 32 bits")
    scaled = (source.centered(x) * multiplier + (1 << shift >> 1)) >> shift
    index, fraction = np.divmod(np.abs(scaled), 1 << bits)
    table = _sigmoid_table()
    start, end = table.take(index, mode="clip"), table.take(index + 1, mode="clip")
    return scaled < 0, index >= 255, (start << bits) + fraction * (end - start)


def logistic_16(x: Array, source: Affine, target: Affine) -> Array:
    require(exponent_of(target) == -15, "the result's scale must be 1/32768")
    negative, past, value = _sigmoid_of_magnitude(x, source, 9, range(1))
    value = np.where(past, 0x7FFF << 10, value)
    return rounding_shift(np.where(negative, (1 << 25) - value - 1, value), 10)


def tanh_16(x: Array, source: Affine, target: Affine) -> Array:
    require(exponent_of(target) == -15, "the result's scale must be 1/32768")
    negative, _, value = _sigmoid_of_magnitude(x, source, 8, range(2))
    return rounding_shift(np.where(negative, (1 << 23) - value, value - (1 << 23)), 8)
