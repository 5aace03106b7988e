"""Values for one argument. Each shape here starts with an axis of rows, and each row is an input by itself."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import Attribute

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import require
from tosa_ext.interpreter.inputs import random_array
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info
from tosa_ext.lab.check.tolerance import HUGE

Rows: TypeAlias = tuple[int, ...]

LARGE_FLOAT = 1024.0
_MOST_BY_POSITION = 4
_NEIGHBOURS = np.array([0, 0, 0, 0, -1, 1, -1, 1, -2, 2])
_WORKING_POINTS = np.array([0.5, 1, 2, 3, 6, math.pi / 2, math.pi, 9, 17, 20, 87.3, 88.7, 104])
"""Where activations bend or saturate, and where `exp` leaves the range of f32."""


class ArgumentValues:
    def __init__(
        self,
        element: Attribute,
        landmarks: Sequence[Array],
        generator: np.random.Generator,
        arithmetic: bool,
        largest: float = math.inf,
    ) -> None:
        """`arithmetic` says that the function rounds floats, which are then kept far from overflow."""
        self.element, self.dtype, self.bounds = element, dtype_of(element), range_if_integer(element)
        require(self.dtype.kind != "c", "complex inputs cannot be generated")
        self._groups, self._generator, self._arithmetic = landmarks, generator, arithmetic
        quantization = quantization_of(element)
        self.zero = quantization.zero_points[0] if quantization else 0
        if self.bounds:
            self.ends = np.array(self.bounds, self.dtype)
        else:
            most = float(float_info(self.dtype).max)
            self._largest = min(largest, most)
            self.ends = self.stored(np.array([-1, 1]) * (min(LARGE_FLOAT, most**0.25) if arithmetic else most))

    def stored(self, numbers: Any) -> Array:
        """The nearest finite values of the type. With `arithmetic`, a huge float is replaced by 1."""
        if self.bounds:
            low, high = self.bounds
            inside = np.clip(np.rint(np.nan_to_num(numbers)), low, min(high, 2**63 - 1024))
            return np.asarray(inside).astype(self.dtype)
        numbers = np.where(np.abs(numbers) < (HUGE if self._arithmetic else math.inf), numbers, 1)
        return np.asarray(np.clip(numbers, -self._largest, self._largest) + 0.0).astype(self.dtype)

    def random(self, shape: Rows) -> Array:
        return random_array(self._generator, shape, self.element)

    def small(self, shape: Rows) -> Array:
        steps = self._generator.integers(-8, 9, shape)
        return self.stored(self.zero + steps if self.bounds else steps / 2)

    def scaled(self, shape: Rows) -> Array:
        """Each row has a range of its own: wide or narrow, around 0 or beside it."""
        generator, rows = self._generator, _per_row(shape)
        if self.bounds:
            low, high = self.bounds
            width = (high - low) ** generator.uniform(0.1, 1, rows) / 2
        else:
            width = float(self.ends[1] if self._arithmetic else LARGE_FLOAT) ** generator.uniform(-1, 1, rows)
        centre = self.zero + width * generator.choice([0, 0, 0, -1, 1, -4, 4], rows)
        if self.bounds:
            centre = np.where(generator.random(rows) < 0.2, generator.uniform(low, high, rows), centre)
            centre = centre.clip(low + width, high - width)
        return self.stored(centre + width * generator.uniform(-1, 1, shape))

    def landmarks(self, shape: Rows) -> Array:
        """Values from the program, and their neighbours."""
        generator = self._generator
        by_position = [group for group in self._groups if group.ndim > 1 and _fits(group.shape[1:], shape[1:])]
        pool = self._pool
        numbers = pool[generator.integers(len(pool), size=shape)]
        for index in generator.permutation(len(by_position))[:_MOST_BY_POSITION]:
            group = by_position[index]
            group = group.reshape(len(group), *[1] * (len(shape) - group.ndim), *group.shape[1:])
            picked = np.take_along_axis(group, generator.integers(len(group), size=shape), 0)
            share = 0.5 / min(len(by_position), _MOST_BY_POSITION)
            numbers = np.where(generator.random(shape) < share, picked, numbers)
        return self.neighbours(self.stored(numbers))

    @cached_property
    def _pool(self) -> Array:
        """The landmarks to draw from. Each group gets the same share, so that a lone threshold is not crowded out."""
        common = [self.zero, 0, 1, -1] if self.bounds else [0, *_WORKING_POINTS, *-_WORKING_POINTS]
        groups = [group[np.isfinite(group)] for group in self._groups]
        if self.bounds:
            groups = [group[(group >= self.bounds[0] - 2) & (group <= self.bounds[1] + 2)] for group in groups]
        groups = [np.array(common, np.float64), *(group for group in groups if group.size)]
        return np.concatenate([np.resize(self._generator.permutation(group), 256) for group in groups])

    def neighbours(self, values: Array) -> Array:
        """The values, with most of them moved by a step or two to either side."""
        steps = _NEIGHBOURS[self._generator.integers(len(_NEIGHBOURS), size=values.shape)]
        if self.bounds:
            return self.stored(values + steps.astype(np.float64)) if self.dtype.kind != "b" else values
        numbers, info = values.astype(np.float64), float_info(self.dtype)
        least = max(float(info.smallest_subnormal), 2.0**-40 * self._arithmetic * (self.dtype.itemsize > 2))
        spacing = np.where(numbers == 0, least, np.ldexp(float(info.eps), np.frexp(numbers)[1] - 1))
        # Below a power of two the steps are half as wide. Some neighbours lie past what rounding could hide.
        stride = self._generator.choice([1, 1, 1, 0.5, 2**-10 / float(info.eps) + 1], values.shape)
        return self.stored(numbers + steps * stride * spacing)

    def extreme(self, shape: Rows) -> Array:
        """The ends of the range and powers of two, among values of every magnitude."""
        generator = self._generator
        if self.bounds:
            low, high = self.bounds
            least, most = 0.0, math.log2(high + 1)
            anywhere = generator.integers(low, high, shape, self.dtype, endpoint=True)
        else:
            info = float_info(self.dtype)
            least, most = math.log2(float(info.smallest_subnormal)), math.log2(float(info.max))
            least, most = (max(least, -20), min(most / 2, 20)) if self._arithmetic else (least, most)
            anywhere = self.random(shape)
        exponents, kind = generator.uniform(least, most, shape), generator.integers(8, size=shape)
        numbers = 2 ** np.where(kind < 2, np.rint(exponents), exponents) * generator.choice([-1, 1], shape)
        values = np.where(kind == 2, anywhere, self.neighbours(self.stored(numbers)))
        notable = np.concatenate([self.ends, self.ends, self.stored(np.array([self.zero, 0, 1, -1]))])
        return np.where(kind > 5, notable[generator.integers(len(notable), size=shape)], values)

    @property
    def overflows_early(self) -> bool:
        """Whether it is a float such as f16, whose largest value real data reach."""
        return not self.bounds and float(float_info(self.dtype).max) < 2**20

    def near_overflow(self, shape: Rows) -> Array:
        if not self.overflows_early:
            return self.extreme(shape)
        sizes = self._largest * 2 ** -self._generator.exponential(
            self._generator.choice([1, 6], _per_row(shape)), shape
        )
        return self.stored(sizes * self._generator.choice([-1, 1], shape))

    def least(self, shape: Rows) -> Array:
        return np.full(shape, self.ends[0])

    def greatest(self, shape: Rows) -> Array:
        return np.full(shape, self.ends[1])

    def both_ends(self, shape: Rows) -> Array:
        is_least = self._generator.random(shape) < self._generator.random(_per_row(shape))
        return np.where(is_least, self.least(shape), self.greatest(shape))

    def notable(self, shape: Rows) -> Array:
        return np.where(self._generator.random(shape) < 0.5, self.landmarks(shape), self.extreme(shape))

    def uniform(self, shape: Rows) -> Array:
        """One value throughout each row."""
        return np.broadcast_to(self.notable(_per_row(shape)), shape).copy()

    def sparse(self, shape: Rows) -> Array:
        share = self._generator.uniform(0.5, 3, _per_row(shape)) / max(2, math.prod(shape[1:]))
        return np.where(self._generator.random(shape) < share, self.notable(shape), self.stored(self.zero))

    def late_peaks(self, shape: Rows) -> Array:
        """The least and the greatest value stand near the end, where a position needs the most bits."""
        values = self.small(shape).reshape(shape[0], -1)
        if size := values.shape[1]:
            for end in self.ends:
                values[np.arange(shape[0]), size - 1 - self._generator.integers(min(size, 8), size=shape[0])] = end
        return values.reshape(shape)

    def mixed(self, shape: Rows) -> Array:
        """Each row is of another kind, so that one argument is often 0 or 1 while another has notable values."""
        kinds = [self.stored(self.zero), self.stored(1), self.landmarks(shape), self.extreme(shape), self.small(shape)]
        chosen, values = self._generator.choice([0, 0, 1, 2, 2, 2, 3, 4, 5], _per_row(shape)), self.random(shape)
        for index, kind in enumerate(kinds):
            values = np.where(chosen == index, kind, values)
        return values

    def special(self, shape: Rows, with_nan: bool) -> Array:
        """Infinities, both zeros and perhaps NaN: few in some rows, and many in others."""
        generator, rows, size = self._generator, _per_row(shape), math.prod(shape[1:])
        values = np.where(generator.random(rows) < 0.5, self.random(shape), self.small(shape))
        if self.bounds:
            return values
        pool = np.array([-0.0, 0.0, np.inf, -np.inf, *[np.nan] * 2 * with_nan]).astype(self.dtype)
        if not with_nan:
            pool = np.where(np.isnan(pool), pool[0], pool)  # Some types have no infinity.
        picks = generator.integers(len(pool), size=shape)
        picks = np.where(generator.random(rows) < 0.3 * (size < 1024), generator.integers(len(pool), size=rows), picks)
        few = (1 if size < 1024 else 16) / max(size, 2)
        share = generator.choice([few, 3 * few, 0.5, 1] if size < 1024 else [few], rows)
        return np.where(generator.random(shape) < share, pool[picks], values)

    def every_value(self) -> Array:
        """All values of the type, which must have at most 16 bits."""
        if self.bounds:
            return np.arange(self.bounds[0], self.bounds[1] + 1).astype(self.dtype)
        return np.arange(self.count).astype(f"u{self.dtype.itemsize}").view(self.dtype)

    @property
    def count(self) -> int:
        return self.bounds[1] - self.bounds[0] + 1 if self.bounds else 1 << 8 * self.dtype.itemsize


def _per_row(shape: Rows) -> Rows:
    return (shape[0], *[1] * (len(shape) - 1))


def _fits(small: Sequence[int], large: Sequence[int]) -> bool:
    return len(small) <= len(large) and all(a in (1, b) for a, b in zip(small[::-1], large[::-1], strict=False))
