"""Running the first program in step with a recorded run of the second.

After each op, its result is looked for among the second program's values. If one is within the bound, the run goes on
with that one. So a permitted error is neither magnified later, as by an argmax, nor able to hide a fault. A result
without a counterpart passes its uncertainty on to the ops that use it.
"""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.func import CallOp
from xdsl.ir import Operation

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import same_bits
from tosa_ext.lab.check.computed import ComputedValue, is_float, unmatched_sources
from tosa_ext.lab.check.counterparts import Counterpart, Layout, Trace, TracedValue, counterparts
from tosa_ext.lab.check.tolerance import Tolerance
from tosa_ext.transforms.inexact import Inexactness

Pairings: TypeAlias = dict[tuple[Operation, int], tuple[Operation | None, int, Layout]]
"""For each result of the first program, its counterpart on an earlier input, which is tried first."""

_CANDIDATES = 6
_SIMILAR_SUMS = 0.1
_VERY_NEAR = 0.05
_FEW_NUMBERS = 8


class Lockstep:
    """A listener for one run."""

    def __init__(
        self,
        trace: Trace,
        tolerance: Tolerance,
        declared: Mapping[Operation, Sequence[Inexactness]],
        pairings: Pairings,
        fixed: Container[Operation],
        prefers_last: bool = False,
        skipped: Container[Operation] = (),
    ) -> None:
        """Of several values within the bound it takes the nearest, or with `prefers_last` the last.

        The `fixed` ops give the same results for every input.
        """
        self._fixed, self._skipped = fixed, skipped
        self.trace, self.tolerance = trace, tolerance
        self._declared, self._pairings, self._takes_last = declared, pairings, prefers_last
        self.values: list[ComputedValue] = []
        self.claimed: set[TracedValue] = set()
        self.changed = False
        """Whether the run went on with any other value than its own."""
        self.had_choice = False
        """Whether any result had a tolerance, and so could have been paired with another value."""
        self._by_identity: dict[int, ComputedValue] = {}
        self._visits = Counter[Operation]()
        self._position = -1

    def value_of(self, array: Any) -> ComputedValue | None:
        """The record of an array, found by identity: calls, branches, loops and variables pass on the same object."""
        return self._by_identity.get(id(array))

    def __call__(self, op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> Sequence[Any] | None:
        if op.regions or isinstance(op, ConstantOp | CallOp) or op in self._skipped:
            return None
        visit, sources, followed = self._visits[op], list(map(self.value_of, operands)), list(results)
        self._visits[op] += 1
        for index, array in enumerate(results):
            if not isinstance(array, np.ndarray) or not array.size or (not operands and self.value_of(array)):
                continue
            if any(array is operand for operand in operands):
                array = array.view()
            value = ComputedValue(
                op, index, visit, len(self.values), array, operands, sources, self._declared.get(op, ())
            )
            self._pair(value)
            self.values.append(value)
            self._by_identity[id(value.array)] = value
            followed[index] = value.array
        return followed

    def _pair(self, value: ComputedValue) -> None:
        self.had_choice |= value.rounded or value.inexact or value.any_zero
        if not ((known := self._as_before(value)) and self._take(value, known)):
            self._search(value)

    def _as_before(self, value: ComputedValue) -> Counterpart | None:
        if pairing := self._pairings.get((value.op, value.index)):
            op, index, layout = pairing
            traced = self.trace.by_origin.get((op, index, value.visit))
            if traced and traced.array.size == value.array.size and math.prod(layout.shape) in (-1, value.array.size):
                return Counterpart(traced, layout)
        return None

    def _search(self, value: ComputedValue) -> None:
        array = value.array
        named = self.trace.named(value.op, value.index, value.visit, array)[:2]

        def candidates() -> Iterator[TracedValue]:
            yield from named
            nearest = self.trace.nearest(array, self._position, _CANDIDATES, _SIMILAR_SUMS)
            yield from (traced for traced in nearest if traced not in named)

        # A few fixed numbers, such as 2.0 in arithmetic on sizes, are often near an unrelated constant.
        is_near_by_chance = value.op in self._fixed and array.size <= _FEW_NUMBERS
        measured = []
        for traced in candidates():
            for each in counterparts(array, traced):
                gap = each.distance(array)
                if not gap and not self._takes_last and same_bits(array, each.like(array)):
                    self._take(value, each)
                    return
                if traced in named or not is_near_by_chance:
                    measured.append((gap, each))
        measured.sort(key=lambda pair: pair[0])
        # After a fault, trials for every later layer would cost much and show nothing.
        farthest = math.inf if self._takes_last else self.tolerance.plausible_distance(value)
        best = [each for gap, each in measured[: _CANDIDATES if self._takes_last else 2] if gap <= farthest]
        if self._takes_last:
            best.sort(key=lambda each: -each.traced.position)
        if not any(self._take(value, each) for each in best) and measured and measured[0][0] < _VERY_NEAR:
            value.near = measured[0][1]

    def _take(self, value: ComputedValue, counterpart: Counterpart) -> bool:
        theirs, traced = counterpart.like(value.array), counterpart.traced
        if not same_bits(value.array, theirs):
            if not self.tolerance.accepts(value, theirs):
                return False
            value.array, value.trials, self.changed = np.array(theirs, order="C"), [], True
        value.match = counterpart
        if traced.op and not isinstance(traced.op, ConstantOp):
            self._position = traced.position
        is_own = traced not in self.claimed or not value.rounded
        # A value that is already another's counterpart may be equal by chance, so the uncertainty then remains.
        if traced.op and is_own:
            value.settle()
        if is_own and (value.array != value.array.flat[0]).any():
            self._pairings[value.op, value.index] = traced.op, traced.index, counterpart.layout
        self.claimed.add(traced)
        return True

    def claimed_sums(self) -> set[tuple[float, float]]:
        """The sums of the values that are counterparts already. A copy of such a value has the same sums."""
        return {traced.sums for traced in self.claimed}

    def unexplained(self) -> ComputedValue | None:
        """The first value that is very similar, but not equal, to an unclaimed value of the second program."""
        near = [value for value in self.values if value.near]
        if not near:
            return None
        # An inexact op may be computed from other floats than its operands, as a quantized one is. Those floats then
        # have no counterparts, and what resembles them is only another stage of the same tensor.
        agreeing = (value for value in self.values if value.match and value.declared)
        bypassed = {each for value in agreeing for each in unmatched_sources(value) if is_float(each.array)}
        taken = self.claimed_sums()
        unclaimed = (value for value in near if value.near and value.near.traced.sums not in taken)
        return next((value for value in unclaimed if value not in bypassed), None)

    def agrees(self, ours: Array, theirs: Array) -> bool:
        value = self.value_of(ours)
        return self.tolerance.accepts(value.unsettled(), theirs) if value else same_bits(ours, theirs)
