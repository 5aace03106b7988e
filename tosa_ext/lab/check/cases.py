"""Inputs made to expose faults."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.interpreter.inputs import integer_range, random_array
from tosa_ext.kernels import Array
from tosa_ext.lab.check.precision import float_info
from tosa_ext.lab.check.report import Case

_ENOUGH_ELEMENTS = 1024
_MOST_DRAWS = 8
_LARGE_FLOAT = 1024.0
_NARROWINGS: Mapping[str, Callable[[Array], Array]] = {
    "in 0..63": lambda x: x % 64,
    "in 1..7": lambda x: x % 7 + 1,
    "in 0..3": lambda x: x % 4,
    "without repeats": lambda x: np.argsort(x).reshape(x.shape),
    "in 0..1": lambda x: x % 2,
    "all 1": np.ones_like,
    "all 0": np.zeros_like,
}


@dataclass(frozen=True)
class CaseMaker:
    elements: Sequence[Attribute]
    """Each argument's element type."""
    generator: np.random.Generator
    arithmetic: bool
    """Whether floats are computed with, and so must stay far from overflow."""
    non_finite: bool

    def cases(self, shapes: Sequence[tuple[int, ...]]) -> Iterator[Case]:
        arguments = list(zip(shapes, self.elements, strict=True))
        for shape, element in arguments:
            limits.TENSOR_BYTES.check(math.prod(shape) * dtype_of(element).itemsize)
        yield from self._distinct(shapes)
        if not arguments:
            return
        # Small tensors are cheap, and one draw shows little of them.
        draws = min(_MOST_DRAWS, 1 + _ENOUGH_ELEMENTS // max(1, sum(map(math.prod, shapes))))
        for _ in range(draws):
            yield Case("random values", [random_array(self.generator, *argument) for argument in arguments])
            yield Case("extreme values", [self._mixed_extremes(*argument) for argument in arguments], extreme=True)
        for kind, index in (("the least values", 0), ("the greatest values", 1)):
            yield Case(kind, [np.full(shape, self._extremes(each)[index]) for shape, each in arguments], extreme=True)

    def narrowed(self, case: Case) -> Iterator[Case]:
        """The case with ever smaller integers, for a function that takes them as indices, counts or divisors."""
        plain = [index for index, each in enumerate(self.elements) if integer_range(each) and not quantization_of(each)]
        chosen = [index for index in plain if case.inputs[index].itemsize >= 4] or plain
        for description, narrow in _NARROWINGS.items() if chosen else ():
            inputs = list(case.inputs)
            for index in chosen:
                small, greatest = narrow(inputs[index].astype(np.int64)), int(self._extremes(self.elements[index])[1])
                inputs[index] = np.asarray(np.minimum(small, min(greatest, 2**62))).astype(inputs[index].dtype)
            yield replace(case, kind=f"{case.kind} (integers {description})", inputs=inputs)

    def _distinct(self, shapes: Sequence[tuple[int, ...]]) -> Iterator[Case]:
        """Number all positions. A type with too few values gets one digit of each number in each of several cases."""
        ends = np.cumsum([0, *map(math.prod, shapes)]).tolist()
        # A smooth ramp would hide a neighbour's value within the tolerance.
        order = self.generator.permutation(ends[-1]) if self.arithmetic else np.arange(ends[-1])
        numbers = [order[ends[index] : ends[index + 1]].reshape(shape) for index, shape in enumerate(shapes)]
        bases = [min(_value_count(element), 1 << ends[-1].bit_length()) for element in self.elements]
        place = 0
        while place == 0 or min(bases, default=2) ** place < ends[-1]:
            digits = [each // min(base**place, 2**62) % base for each, base in zip(numbers, bases, strict=True)]
            yield Case("distinct values", list(map(self._as_values, digits, bases, self.elements)))
            place += 1

    def _as_values(self, digits: Array, base: int, element: Attribute) -> Array:
        if bounds := integer_range(element):
            values = np.where(digits > min(bounds[1], base), digits - base, digits)
        else:
            values = (digits + 1) / base if self.arithmetic else digits + 1
        return np.asarray(values).astype(dtype_of(element))

    def _extremes(self, element: Attribute) -> Array:
        """The least and the greatest value, and then other remarkable ones."""
        dtype = dtype_of(element)
        if bounds := integer_range(element):
            (low, high), quantization = bounds, quantization_of(element)
            near = [low, high, low + 1, high - 1, -1, 0, 1, *(quantization.zero_points[:1] if quantization else ())]
            return np.array([value for value in near if low <= value <= high], dtype)
        info = float_info(element)
        large = min(_LARGE_FLOAT, float(info.max) ** 0.25) if self.arithmetic else float(info.max)
        tiny = [] if self.arithmetic else [float(info.smallest_subnormal)]
        special = [np.inf, -np.inf, np.nan] if self.non_finite or not self.arithmetic else []
        return np.array([-large, large, 0.0, -0.0, 1.0, -1.0, 0.5, *tiny, *special]).astype(dtype)

    def _mixed_extremes(self, shape: tuple[int, ...], element: Attribute) -> Array:
        """Remarkable values, among others of every magnitude."""
        extremes, generator = self._extremes(element), self.generator
        if bounds := integer_range(element):
            spread = generator.integers(*bounds, shape, extremes.dtype, endpoint=True)
        else:
            magnitudes = min(_LARGE_FLOAT, float(extremes[1])) ** generator.uniform(-1, 1, shape)
            spread = np.asarray(generator.choice([-1, 1], shape) * magnitudes).astype(extremes.dtype)
        return np.where(generator.random(shape) < 0.5, extremes[generator.integers(len(extremes), size=shape)], spread)


def _value_count(element: Attribute) -> int:
    """How many consecutive integers the type holds."""
    if bounds := integer_range(element):
        return bounds[1] - bounds[0] + 1
    return 2 << int(float_info(element).nmant)
