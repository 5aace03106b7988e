"""Element types, the numbers that rewrites treat specially, and what is known of a value's range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

import numpy as np
from xdsl.dialects.builtin import IntegerType, bf16, f8E4M3FN, f8E5M2, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info

i4, i48 = IntegerType(4), IntegerType(48)

INTEGERS: Sequence[Attribute] = (i8, i16, i32)
FLOATS: Sequence[Attribute] = (f32, f16, bf16)
FP8: Sequence[Attribute] = (f8E4M3FN, f8E5M2)
MOVABLE: Sequence[Attribute] = (i1, *INTEGERS, *FLOATS, *FP8)
"""What the ops that only move data take."""

_SMALL_INTEGERS = (2, 2, -2, 3, -3, 4, 6, 7, 8, 16, 100, -100)
_SMALL_FLOATS = (0.5, -0.5, 1.5, 2.0, 2.0, -2.0, 2.5, -2.5, 3.0, 3.5, 6.0, 0.1, 0.75, 127.5, -128.5, 300.0)


@dataclass(frozen=True)
class ValueRange:
    """Bounds on all of a value's elements, whatever the inputs."""

    low: float
    high: float
    may_be_nan: bool = False

    @staticmethod
    @cache
    def of_type(element: Attribute) -> "ValueRange":
        # TOSA's i4 lacks -8.
        bounds = (-7, 7) if element == i4 else range_if_integer(element)
        return ValueRange(*bounds) if bounds else ValueRange(-math.inf, math.inf, may_be_nan=True)

    @staticmethod
    def of_array(array: Array) -> "ValueRange":
        if array.dtype.kind in "biu":
            return ValueRange(int(array.min()), int(array.max()))
        wide = array.astype(np.float64)
        if np.isnan(wide).any():
            return ValueRange.of_type(f32)
        return ValueRange(float(wide.min()), float(wide.max()))

    @staticmethod
    def around(spans: Sequence["ValueRange"]) -> "ValueRange":
        low, high = min(span.low for span in spans), max(span.high for span in spans)
        return ValueRange(low, high, any(span.may_be_nan for span in spans))

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    def is_within(self, other: "ValueRange") -> bool:
        return other.low <= self.low and self.high <= other.high and self.may_be_nan <= other.may_be_nan

    def holds(self, number: float) -> bool:
        return self.may_be_nan if math.isnan(number) else self.low <= number <= self.high


def is_integer(element: Attribute) -> bool:
    return isinstance(element, IntegerType)


def largest_finite(element: Attribute) -> float:
    return float(float_info(dtype_of(element)).max)


def rounded(number: float, element: Attribute) -> float:
    """As the type stores it."""
    with np.errstate(over="ignore"):
        return int(number) if is_integer(element) else float(np.array(number).astype(dtype_of(element)))


def special_number(random: Random, element: Attribute, identities: float) -> float:
    """An identity or an absorbing element with the chance `identities`; else a small number or an end of the type."""
    if random.random() < identities or element == i1:
        return random.choice((0, 0, 0, 1, 1, -1))
    kind = random.random()
    if kind < 0.4:
        return random.choice(_SMALL_INTEGERS if is_integer(element) else _SMALL_FLOATS)
    if kind > 0.78:
        return ordinary_number(random, element)
    if isinstance(element, IntegerType):
        power = 1 << random.randrange(element.width.data)
        whole = ValueRange.of_type(element)
        return random.choice((whole.low, whole.high, whole.low, whole.high, whole.low + 1, power, power - 1, -power))
    large = largest_finite(element)
    return random.choice((-0.0, math.inf, -math.inf, math.nan, large, -large))


def ordinary_number(random: Random, element: Attribute) -> float:
    if isinstance(element, IntegerType):
        reach = 1 << random.randint(min(3, element.width.data - 1), element.width.data - 1)
        return random.randint(-reach, reach)
    return random.randint(-64, 64) / 16 if random.random() < 0.7 else random.uniform(-8, 8)
