"""Finding by trial which values a function accepts, when it uses an input as an index, a divisor or a shift.

Starting from an accepted input, one argument at a time is filled with one value. This finds the whole range and its
ends without any knowledge of the ops.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.check.values import ArgumentValues

_FLOAT_STEPS = [0, *(2.0**power for power in (-20, -10, -3, 0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30))]
_FLOAT_LADDER = sorted({sign * size for size in _FLOAT_STEPS for sign in (-1, 1)})
_SHIFTS = (1, 8, 16, 24)


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    holes: Sequence[float] = ()
    distinct: bool = False
    """Whether no value may come twice along the last axis."""


class AcceptedValues:
    def __init__(
        self,
        arguments: Sequence[ArgumentValues],
        taken: Sequence[Array],
        takes: Callable[[Sequence[Array]], bool],
        generator: np.random.Generator,
    ) -> None:
        self._arguments, self._accepted, self._takes, self._generator = arguments, taken, takes, generator

    def repairs(self, case: Case) -> Iterator[Case]:
        """Variants of a refused case that the function may accept. Each keeps less of the case than the one before."""
        fitted = self._fitted(case.inputs)
        kind = f"{case.kind} (as far as the function takes them)"
        if not all(a is b for a, b in zip(fitted, case.inputs, strict=True)):
            yield replace(case, kind=kind, inputs=fitted)
        # Values that are each in range may still overflow together.
        wide = [x.dtype.kind in "iu" and x.itemsize >= 4 for x in fitted]
        for shift in _SHIFTS if any(wide) else ():
            smaller = [x >> shift if shifts else x for x, shifts in zip(case.inputs, wide, strict=True)]
            yield replace(case, kind=kind, inputs=self._fitted(smaller))
        for kept in self._generator.permutation(len(fitted))[:2] if len(fitted) > 1 else ():
            inputs = [np.broadcast_to(base, x.shape).copy() for x, base in zip(fitted, self._accepted, strict=True)]
            yield replace(case, kind=kind, inputs=[*inputs[:kept], fitted[kept], *inputs[kept + 1 :]])

    def _fitted(self, inputs: Sequence[Array]) -> list[Array]:
        with np.errstate(all="ignore"):
            return [self._fit(index, x) for index, x in enumerate(inputs)]

    def _fit(self, index: int, x: Array) -> Array:
        values, limits, generator = self._arguments[index], self._ranges[index], self._generator
        base = np.broadcast_to(self._accepted[index], x.shape)
        if limits is None:
            return base.copy()
        if limits.distinct:
            keys = generator.random((*x.shape[:-1], min(int(limits.high - limits.low) + 1, 4 * x.shape[-1])))
            return values.stored(limits.low + keys.argsort()[..., : x.shape[-1]])
        if not limits.holes and (limits.low, limits.high) == (values.bounds or (-np.inf, np.inf)):
            return x
        numbers = x.astype(np.float64)
        outside = (numbers < limits.low) | (numbers > limits.high)
        if outside.any():
            if values.bounds:
                # The margin makes about a tenth of the values land on each end of the range.
                margin = (limits.high - limits.low) / 8 + 0.5
                inside = generator.uniform(limits.low - margin, limits.high + margin, x.shape)
            else:
                inside = np.where((-numbers >= limits.low) & (-numbers <= limits.high), -numbers, numbers)
            x = np.where(outside, values.stored(inside.clip(limits.low, limits.high)), x)
        for hole in limits.holes:
            if (found := x != x if np.isnan(hole) else x == hole).any():
                x = np.where(found, base, x)
        return x

    @cached_property
    def _ranges(self) -> list[_Range | None]:
        return [self._range(index) for index in range(len(self._arguments))]

    def _range(self, index: int) -> _Range | None:
        values, base = self._arguments[index], self._accepted[index]

        def takes_array(array: Array) -> bool:
            return self._takes([*self._accepted[:index], array, *self._accepted[index + 1 :]])

        def takes(number: float) -> bool:
            with np.errstate(all="ignore"):
                return takes_array(np.full(base.shape, number).astype(base.dtype))

        if not base.size:
            return None
        start = base.max().item()
        if not takes(start):
            if not values.bounds or not base.ndim or not takes_array(np.flip(base, -1)):
                return None
            high = _last_holding(lambda top: takes_array(values.stored(base + (top - start))), start, values.bounds[1])
            return _Range(base.min().item(), high, distinct=True)
        holes = [hole for hole in ([0] if values.bounds else [0, np.nan]) if not takes(hole)]
        if values.bounds:
            return _Range(
                _last_holding(takes, start, values.bounds[0]), _last_holding(takes, start, values.bounds[1]), holes
            )
        holes += [hole for hole in (-np.inf, np.inf) if not takes(hole)]
        rungs = sorted({start, *_FLOAT_LADDER} - set(holes))
        low, high = (
            _last_holding(lambda step: takes(rungs[step]), rungs.index(start), end) for end in (0, len(rungs) - 1)
        )
        return _Range(rungs[low] if low else -np.inf, rungs[high] if high < len(rungs) - 1 else np.inf, holes)


def _last_holding(holds: Callable[[int], bool], start: int, end: int) -> int:
    """The number nearest to `end` for which `holds` is still true, given that it is true for `start`."""
    if start == end or holds(end):
        return end
    good, bad, stride = int(start), end, 1 if end > start else -1
    while abs(stride) < abs(bad - good) and holds(good + stride):
        good, stride = good + stride, stride * 16
    bad = good + stride if abs(stride) < abs(bad - good) else bad
    while abs(bad - good) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good
