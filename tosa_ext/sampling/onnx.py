"""ONNX's coordinate formulas along one axis, in exact fractions, as TOSA's scale, offset and border."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

import numpy as np

from tosa_ext.sampling.axis import Axis

HALF = Fraction(1, 2)

Formula = Callable[[int, Fraction, int, int], Fraction]
"""Where an output position samples, given the scale and the input and output lengths. Each is linear in position."""


def _half_pixel(position: int, scale: Fraction, size: int, length: int) -> Fraction:
    return (position + HALF) / scale - HALF


FORMULAS: Mapping[str, Formula] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": lambda o, scale, size, length: (
        _half_pixel(o, scale, size, length) + (size - length / scale) / 2
    ),
    "pytorch_half_pixel": lambda o, scale, size, length: (
        _half_pixel(o, scale, size, length) if length > 1 else Fraction(0)
    ),
    "align_corners": lambda o, scale, size, length: Fraction(o * (size - 1), max(length - 1, 1)),
    "asymmetric": lambda o, scale, size, length: o / scale,
    "tf_half_pixel_for_nn": lambda o, scale, size, length: (o + HALF) / scale,
}


def static_axis(coordinates: str, scale: Fraction, size: int, length: int) -> Axis:
    """The axis that takes `size` pixels to `length`."""
    if size == 1:
        # Every sample reads the one pixel; these parameters say so within TOSA's ranges.
        return Axis.between(1, length, length, 1, 0)
    return _sampling(FORMULAS[coordinates], scale, size, length)


def dynamic_axis(coordinates: str, scale: Fraction, nearest: bool) -> Axis | None:
    """The one axis that is right for every input size, if there is one.

    TOSA's output length must divide exactly, which it does for every size only at a whole scale.
    """
    if coordinates == "align_corners":
        # Its step depends on the size. Yet at scale 2 each sample lies in the same half of a pixel as half_pixel's.
        return dynamic_axis("half_pixel", scale, nearest) if nearest and scale == 2 else None
    return _sampling(FORMULAS[coordinates], scale, 1, scale.numerator) if scale.denominator == 1 else None


def _sampling(formula: Formula, scale: Fraction, size: int, length: int) -> Axis:
    start = formula(0, scale, size, length)
    step = formula(1, scale, size, length) - start if length > 1 else Fraction(1)
    n = math.lcm(start.denominator, step.denominator)
    return Axis.between(size, length, n, int(step * n), int(start * n))


def simplest_fraction(scale: float) -> Fraction:
    """The fraction with the smallest denominator that rounds to a positive float32: 1.6 is 8/5."""
    exact = Fraction(scale)
    if exact.denominator == 1:
        return exact
    below, above = (Fraction(float(np.nextafter(np.float32(scale), np.float32(end)))) for end in (0, np.inf))
    return _simplest_between((below + exact) / 2, (exact + above) / 2)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """By continued fractions: share the whole part, and go on with the reciprocals of what is left."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))
