"""Recording a run of the second program, and finding the values in it that may stand for a value of the first."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.value_names import name_of
from tosa_ext.kernels import Array

_SAMPLES = 96
_MOST_ORDERS = 24
_LARGE = 1e12
"""Magnitudes are capped at this, so that one huge value does not swamp a sum."""


class Layout(NamedTuple):
    """How to reshape and transpose an array of the second program so that it lines up with one of the first."""

    shape: tuple[int, ...] = (-1,)
    order: tuple[int, ...] = (0,)
    centred: bool = False
    """Whether unsigned integers are held as signed ones, offset by half their range."""

    def view(self, array: Array) -> Array:
        return array.reshape(self.shape).transpose(self.order)

    def typed(self, array: Array, dtype: np.dtype[Any]) -> Array:
        if self.centred:
            array = array ^ array.dtype.type(np.iinfo(array.dtype).min)
        return array.astype(dtype, copy=False)

    @property
    def permutes(self) -> bool:
        return len(self.order) > 1


@dataclass(frozen=True, eq=False)
class TracedValue:
    """A value of the second program. An argument has no op."""

    op: Operation | None
    index: int
    visit: int
    """How often the op had run before."""
    position: int
    array: Array

    @cached_property
    def sums(self) -> tuple[float, float]:
        return _sums(self.array)


class Counterpart(NamedTuple):
    traced: TracedValue
    layout: Layout

    def like(self, array: Array) -> Array:
        """The second program's value, in the shape and the type of this array."""
        return self.layout.typed(self.layout.view(self.traced.array), array.dtype).reshape(array.shape)

    def distance(self, array: Array) -> float:
        """The same measure as the function `distance`, estimated from a sample of positions."""
        at = _sample_positions(array.size)
        return distance(array.flat[at], self.layout.typed(self.layout.view(self.traced.array).flat[at], array.dtype))


class Trace:
    def __init__(self, inputs: Sequence[Array], dtypes: Collection[np.dtype[Any]], same_text: bool) -> None:
        """Only values that could stand for one of `dtypes` are kept. With `same_text`, a line number is a name."""
        self._wanted, self._same_text = set(map(_family, dtypes)), same_text
        self._visits = Counter[Operation]()
        self._groups: dict[Hashable, list[TracedValue]] = defaultdict(list)
        self._sums: dict[Hashable, Array] = {}
        self.by_origin: dict[tuple[Operation | None, int, int], TracedValue] = {}
        for index, array in enumerate(inputs):
            self._add(None, index, 0, array)

    def record(self, op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        for index, array in enumerate(results):
            self._add(op, index, self._visits[op], array)
        self._visits[op] += 1

    def _add(self, op: Operation | None, index: int, visit: int, array: Any) -> None:
        if isinstance(array, np.ndarray) and array.size and (family := _family(array.dtype)) in self._wanted:
            traced = self.by_origin[op, index, visit] = TracedValue(op, index, visit, len(self.by_origin), array)
            self._groups[array.size, family].append(traced)

    def of_size(self, array: Array) -> Sequence[TracedValue]:
        """The values with as many elements as this array, and of a type that could hold them."""
        return self._groups.get((array.size, _family(array.dtype)), ())

    def named(self, op: Operation, index: int, visit: int, array: Array) -> list[TracedValue]:
        """The values of that size that have the same name as this result, the last one first."""
        found = (traced for name in self.names(op, index) for traced in self._by_name.get((name, visit), ()))
        fitting = (x for x in found if x.array.size == array.size and _family(x.array.dtype) == _family(array.dtype))
        return sorted(set(fitting), key=lambda traced: -traced.position)

    @cached_property
    def _by_name(self) -> dict[Hashable, list[TracedValue]]:
        found: dict[Hashable, list[TracedValue]] = defaultdict(list)
        for traced in self.by_origin.values():
            for name in self.names(traced.op, traced.index) if traced.op else ():
                found[name, traced.visit].append(traced)
        return found

    def names(self, op: Operation, index: int) -> list[Hashable]:
        place = place_of(op.location)
        if place.name or (self._same_text and place.line):
            return [place.name or place]
        name = name_of(op.results[index])
        return [name] if name and not name.isdecimal() else []

    def nearest(self, array: Array, after: int, count: int, within: float) -> list[TracedValue]:
        """The `count` values whose sums are nearest to the array's, since no change of layout alters a sum.

        Among equals, those just after the position `after` come first.
        """
        group = self.of_size(array)
        if not group:
            return []
        key = array.size, _family(array.dtype)
        if key not in self._sums:
            self._sums[key] = np.array([(*traced.sums, traced.position) for traced in group]).T
        totals, sizes, positions = self._sums[key]
        gaps = np.minimum.reduce(
            [
                (np.abs(totals - total) + np.abs(sizes - size)) / (sizes + size + 1e-300)
                for total, size in map(_sums, _encodings(array))
            ]
        )
        # Tiny gaps count as equal, so that rounding does not decide the order of values that are really the same.
        order = np.lexsort((np.abs(positions - after), positions <= after, np.maximum(gaps, 1e-7)))[:count]
        return [group[index] for index in order if gaps[index] <= within]


def _family(dtype: np.dtype[Any]) -> Hashable:
    return min(dtype.itemsize, 4) if dtype.kind in "iu" else dtype


def _encodings(array: Array) -> Iterator[Array]:
    yield array
    if array.dtype.kind == "u":
        signed = array.view(f"i{array.itemsize}")
        yield from (signed, Layout(centred=True).typed(signed, signed.dtype))


def _numbers(array: Array) -> Array:
    wide = (array.real + array.imag if array.dtype.kind == "c" else array).astype(np.float64)
    return wide if array.dtype.kind in "biu" else np.fmax(np.fmin(wide, _LARGE), -_LARGE)


def _sums(array: Array) -> tuple[float, float]:
    if array.dtype == np.float32 and (size := float(np.abs(array).sum(dtype=np.float64))) < _LARGE:
        return float(array.sum(dtype=np.float64)), size
    numbers = _numbers(array)
    return float(numbers.sum()), float(np.abs(numbers).sum())


def distance(ours: Array, theirs: Array) -> float:
    """0 for equal arrays, and about 0.7 for unrelated ones."""
    a, b = _numbers(ours), _numbers(theirs)
    if not (gap := np.abs(a - b).sum()):
        return 0.0
    middle = a.sum() / a.size
    spread = np.abs(a - middle).sum() + np.abs(b - middle).sum()
    return float(gap / (spread + 0.01 * abs(middle) * a.size))


@lru_cache(maxsize=256)
def _sample_positions(size: int) -> Array:
    return np.arange(size) if size <= _SAMPLES else np.random.default_rng(size).integers(size, size=_SAMPLES)


def counterparts(array: Array, traced: TracedValue) -> list[Counterpart]:
    """The value in each layout in which it might stand for the array, the plain one first."""
    encodings = (False, True) if array.dtype.kind == "u" and traced.array.dtype.kind == "i" else (False,)
    layouts = _layouts(array.shape, traced.array.shape)
    return [Counterpart(traced, layout._replace(centred=centred)) for layout in layouts for centred in encodings]


@lru_cache(maxsize=1024)
def _layouts(our_shape: tuple[int, ...], their_shape: tuple[int, ...]) -> list[Layout]:
    ours, theirs = (tuple(size for size in shape if size != 1) for shape in (our_shape, their_shape))
    layouts = [Layout(theirs, order) for order in _orders(theirs) if tuple(theirs[axis] for axis in order) == ours]
    if not layouts and ours != theirs:
        # Axes were merged or split as well, on one side or the other.
        layouts = [Layout(theirs, order) for order in islice(_orders(theirs), _MOST_ORDERS)]
        for order in islice(_orders(ours), _MOST_ORDERS):
            layouts.append(Layout(tuple(ours[axis] for axis in order), tuple(np.argsort(order).tolist())))
    return [Layout(), *layouts[: 2 * _MOST_ORDERS]]


def _orders(shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The orders of the axes, but for the present one."""
    return islice(permutations(range(len(shape))), 1, math.factorial(6))
