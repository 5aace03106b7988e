"""Inputs made to expose faults. Drawn inputs have a first axis of rows, and each row is a case by itself."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects.base.elements import nearest_held
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.check.values import ArgumentValues, Rows

Shapes: TypeAlias = Sequence[tuple[int, ...]]


class InputKind(NamedTuple):
    """One way to draw inputs."""

    name: str
    draw: Callable[[ArgumentValues, Rows], Array] | None
    """None stands for ties, which are drawn for all arguments together."""
    rows: float = 1
    """Its relative share of the rows. It is 0 for a kind that gives the same row each time."""
    extreme: bool = True
    special: bool = False


RANDOM = InputKind("random values", ArgumentValues.random, extreme=False)
SCALED = InputKind("values of another range", ArgumentValues.scaled, 2, extreme=False)
NOTABLE = InputKind("extreme values and values from the program", ArgumentValues.notable)
LEAST = InputKind("the least values", ArgumentValues.least, 0)
GREATEST = InputKind("the greatest values", ArgumentValues.greatest, 0)
WITH_NAN = InputKind("infinities, NaN and -0", partial(ArgumentValues.special, with_nan=True), 0.5, special=True)
NEAR_OVERFLOW = InputKind("values near overflow", ArgumentValues.near_overflow, 0.5, special=True)
LATE_PEAKS = InputKind("extremes near the end", ArgumentValues.late_peaks, 0.25)

ESSENTIAL = (RANDOM, SCALED, NOTABLE)
"""The kinds that are tried even on the largest model."""
ON_LONG_AXES = (RANDOM, LEAST, GREATEST, LATE_PEAKS, NOTABLE)
ALL_KINDS = (
    RANDOM,
    InputKind("values from the program", ArgumentValues.landmarks, 2),
    InputKind("extreme values", ArgumentValues.extreme),
    SCALED,
    GREATEST,
    LEAST,
    InputKind("ties", None),
    InputKind("small values", ArgumentValues.small, 0.5, extreme=False),
    InputKind("mixed values", ArgumentValues.mixed),
    InputKind("one value throughout", ArgumentValues.uniform, 0.5),
    InputKind("sparse values", ArgumentValues.sparse, 0.5),
    InputKind("the least and the greatest values", ArgumentValues.both_ends, 0.5),
    InputKind("infinities and -0", partial(ArgumentValues.special, with_nan=False), 0.5, special=True),
    WITH_NAN,
)

SMALL_DOMAIN = 2**16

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
    arguments: Sequence[ArgumentValues]
    generator: np.random.Generator
    arithmetic: bool
    """Whether the function rounds floats."""

    def drawn(self, kind: InputKind, shapes: Shapes, rows: int) -> Case:
        shaped = [(rows, *shape) for shape in shapes]
        with np.errstate(all="ignore"):
            inputs = list(map(kind.draw, self.arguments, shaped)) if kind.draw else self._ties(shaped)
        inputs = [nearest_held(array, values.element) for array, values in zip(inputs, self.arguments, strict=True)]
        return Case(kind.name, inputs, kind.extreme, kind.special)

    def _ties(self, shapes: Sequence[Rows]) -> list[Array]:
        """In each row, all arguments of one type draw from the same three values, of which two are often neighbours."""
        pools: dict[object, Array] = {}
        inputs = []
        for values, (rows, *shape) in zip(self.arguments, shapes, strict=True):
            if values.element not in pools:
                pair = values.mixed((2 * rows,)).reshape(rows, 2)
                pools[values.element] = np.concatenate([pair, values.neighbours(pair[:, :1])], 1)
            picks = self.generator.integers(3, size=(rows, math.prod(shape)))
            inputs.append(np.take_along_axis(pools[values.element], picks, 1).reshape(rows, *shape))
        return inputs

    def combinations(self) -> int:
        """The number of ways to give each argument one value."""
        return math.prod(values.count for values in self.arguments)

    def exhaustive(self, shapes: Shapes, packed: bool, non_finite: bool) -> Case:
        """A case with every combination of values. They share rows if `packed`, and otherwise each fills a row."""
        grids = np.meshgrid(*(np.arange(values.count) for values in self.arguments), indexing="ij")
        rows = -(-grids[0].size // max(1, min(map(math.prod, shapes)))) if packed else grids[0].size
        inputs = []
        for values, grid, shape in zip(self.arguments, grids, shapes, strict=True):
            column = values.every_value()[grid.ravel()]
            if not (values.bounds or non_finite):
                with np.errstate(all="ignore"):
                    column = values.stored(column.astype(np.float64))
            filled = np.resize(column, rows * math.prod(shape)) if packed else column.repeat(math.prod(shape))
            inputs.append(filled.reshape(rows, *shape))
        return Case("one of all possible values", inputs, extreme=True)

    def narrowed(self, case: Case) -> Iterator[Case]:
        """The case with ever smaller integers, for a function that takes them as indices, counts or divisors."""
        plain = [i for i, each in enumerate(self.arguments) if each.bounds and not quantization_of(each.element)]
        wide = [index for index in plain if case.inputs[index].itemsize >= 4]
        for chosen in filter(None, [wide, plain if plain != wide else []]):
            for description, narrow in _NARROWINGS.items():
                inputs = list(case.inputs)
                for index in chosen:
                    inputs[index] = self.arguments[index].stored(narrow(inputs[index].astype(np.int64)))
                yield replace(case, kind=f"{case.kind} (integers {description})", inputs=inputs)

    def distinct(self, shapes: Shapes) -> Iterator[Case]:
        """Cases that give each position a number of its own.

        If a type has too few values for that, each case holds one digit of the numbers.
        """
        for shape, values in zip(shapes, self.arguments, strict=True):
            limits.TENSOR_BYTES.check(math.prod(shape) * values.dtype.itemsize)
        ends = np.cumsum([0, *map(math.prod, shapes)]).tolist()
        # The numbers are shuffled, since a float within the tolerance of its neighbour could hide a wrong index.
        order = self.generator.permutation(ends[-1]) if self.arithmetic else np.arange(ends[-1])
        numbers = [order[ends[index] : ends[index + 1]].reshape(shape) for index, shape in enumerate(shapes)]
        bases = [min(_consecutive(values), 1 << ends[-1].bit_length()) for values in self.arguments]
        place = 0
        while place == 0 or min(bases, default=2) ** place < ends[-1]:
            digits = [each // min(base**place, 2**62) % base for each, base in zip(numbers, bases, strict=True)]
            yield Case("distinct values", list(map(self._as_values, digits, bases, self.arguments)))
            place += 1

    def _as_values(self, digits: Array, base: int, values: ArgumentValues) -> Array:
        if values.bounds:
            numbers = np.where(digits > min(values.bounds[1], base), digits - base, digits)
        else:
            numbers = (digits + 1) / base if self.arithmetic else digits + 1
        return np.asarray(numbers).astype(values.dtype)


def rows_of(case: Case, rows: int | slice) -> Case:
    """One row as a plain case, or a slice of the rows as a case with rows."""
    return replace(case, inputs=[array[rows, ...] for array in case.inputs])


def _consecutive(values: ArgumentValues) -> int:
    """How many consecutive integers the type holds."""
    return values.count if values.bounds else 2 << int(float_info(values.dtype).nmant)
