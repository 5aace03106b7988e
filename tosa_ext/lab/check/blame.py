"""Naming the first op that differs, after a run in lockstep.

The values that a wrong result was computed from are examined in order. A value of the second program is taken as the
counterpart of one of them if the first program, when continued from it, agrees with the second again. Failing that, it
must have the same name or be very similar. Earlier ops without a counterpart are taken to be fused with that op.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import same_bits
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.computed import ComputedValue, unmatched_sources
from tosa_ext.lab.check.counterparts import Counterpart, counterparts, distance
from tosa_ext.lab.check.lockstep import Lockstep
from tosa_ext.lab.check.report import Fault, OpReference
from tosa_ext.lab.check.sides import Side

_ALIKE = 0.3
_CANDIDATES = 4
_MOST_VALUES = 48
_MOST_FOLLOWED = 8
_MOST_FUSED = 3
_MOST_SUSPECTS = 100


class _Candidate(NamedTuple):
    distance: float
    counterpart: Counterpart
    named: bool


class FaultLocator:
    def __init__(self, side: Side, lockstep: Lockstep, wrong: Mapping[ComputedValue, Array]) -> None:
        """`wrong` maps each differing value that a caller can see to the second program's array for it."""
        self._side, self._lockstep, self._trace, self._differing = side, lockstep, lockstep.trace, wrong
        self._users: dict[ComputedValue, list[ComputedValue]] = defaultdict(list)
        for value in lockstep.values:
            for source in dict.fromkeys(filter(None, value.sources)):
                self._users[source].append(value)

    def narrowed(self, fault: Fault, seen: ComputedValue) -> Fault:
        """Trace a fault in the visible value `seen` back to the op where it starts."""
        for value in _leading_to(self._differing)[:_MOST_VALUES]:
            if value in self._differing:
                seen = value
                break
            if narrow := self._fault_at(value):
                return narrow
        suspects = _fused_with(seen)
        if len(suspects) > _MOST_FUSED:
            return replace(fault, op=None, suspects=_references([*suspects, seen]))
        if (theirs := self._differing[seen]).shape == seen.array.shape and theirs.dtype == seen.array.dtype:
            found = (each for each in self._candidates(seen) if same_bits(each.counterpart.like(theirs), theirs))
            if (candidate := next(found, None)) and (narrow := self._fault(seen, candidate.counterpart)):
                return narrow
        return replace(
            fault, op=OpReference.of(seen.op, seen.index), operands=seen.operands, suspects=_references(suspects)
        )

    def hidden_fault(self, thorough: bool) -> Fault | None:
        """A fault in a layer that does not reach the results, because later layers saturate, damp or drop it.

        A right rewrite may change an inner value, as when it moves a clamp past a pool. So only two things count as a
        fault: other values are fed to the same weights or activation, or a few integer sums are rounded the other way.
        """
        fault = self._find_hidden_fault(thorough)
        hiding = "\n  On this input, later layers hide that from the function's results."
        return fault and replace(fault, description=fault.description + hiding)

    def _find_hidden_fault(self, thorough: bool) -> Fault | None:
        value = self._lockstep.unexplained()
        if value and value.near and _is_rounded_otherwise(value, value.near):
            return self._fault(value, value.near)
        unmatched = (each for each in self._lockstep.values if not each.match and op_kinds.is_layer(each.op))
        roots = [each for each in unmatched if any(source and not source.match for source in each.sources)]
        before = _leading_to(roots)[:_MOST_VALUES]
        for value in (each for each in before if not each.match):
            alike = (each.counterpart for each in self._candidates(value) if each.distance < _ALIKE) if thorough else ()
            for counterpart in filter(None, [value.near, *alike]):
                if self._confirms(value, counterpart, through_a_layer=True):
                    faults = map(self._fault_at, _leading_to([value]))
                    return next(filter(None, faults), None) or self._fault(value, counterpart)
        return None

    def _fault(self, value: ComputedValue, counterpart: Counterpart) -> Fault | None:
        if not (found := self._lockstep.tolerance.difference(value, counterpart.like(value.array))):
            return None
        what = f"its result {value.index}" if len(value.op.results) > 1 else "its result"
        return Fault(
            f"{what} {found[0]}; {found[1]}",
            OpReference.of(value.op, value.index),
            value.operands,
            found[0],
            counterpart=OpReference.of(op, counterpart.traced.index) if (op := counterpart.traced.op) else None,
            suspects=_references(_fused_with(value)),
        )

    def _fault_at(self, value: ComputedValue) -> Fault | None:
        """The fault in this value, if it has a counterpart that differs from it."""
        candidates = self._candidates(value)
        if value.match and not (value.match.layout.permutes or op_kinds.moves_data(value.op)):
            # The value has an equal match already, so only one that was computed after that match can be its
            # counterpart.
            taken, after = self._lockstep.claimed_sums(), value.match.traced.position
            later = (each for each in candidates if each.counterpart.traced.position > after)
            made = (each for each in later if not isinstance(each.counterpart.traced.op, ConstantOp))
            candidates = [each for each in made if each.counterpart.traced.sums not in taken]
        for candidate in candidates:
            if self._confirms(value, candidate.counterpart):
                return self._fault(self._last_fused(value, candidate.counterpart, True), candidate.counterpart)
        for gap, counterpart, named in candidates if not value.match else ():
            if counterpart.traced not in self._lockstep.claimed and (named or gap < _ALIKE):
                return self._fault(self._last_fused(value, counterpart, False), counterpart)
        return None

    def _candidates(self, value: ComputedValue) -> list[_Candidate]:
        """Possible counterparts that differ from the value, found by name, by similarity and by position."""
        array, trace = value.array, self._trace
        start = max((each.match.traced.position for each in _leading_to([value]) if each.match), default=0)
        named = trace.named(value.op, value.index, value.visit, array)[:1]
        following = [traced for traced in trace.of_size(array) if traced.position >= start][: 2 * _CANDIDATES]
        others = [*trace.nearest(array, start, 2 * _CANDIDATES, 2), *following, *trace.of_size(array)[:1]]
        later_names = {name for user in self._users[value] for name in trace.names(user.op, user.index)}
        later_names.difference_update(trace.names(value.op, value.index))
        found = []
        for traced in dict.fromkeys([*named, *others]):
            if value.match and traced.op and later_names.intersection(trace.names(traced.op, traced.index)):
                continue
            layouts = counterparts(array, traced)
            best = min(layouts, key=lambda each: each.distance(array))
            for each in dict.fromkeys([best, layouts[0]]):
                if self._lockstep.tolerance.difference(value, theirs := each.like(array)):
                    found.append(_Candidate(distance(array, theirs), each, traced in named and each is best))
        return sorted(found, key=lambda each: (not each.named, each.distance, -each.counterpart.traced.position))

    def _confirms(self, value: ComputedValue, counterpart: Counterpart, through_a_layer: bool = False) -> bool:
        """Whether the first program agrees with the second again when it is continued from the counterpart."""
        replaced, after = {value: counterpart.like(value.array)}, counterpart.traced.position
        pending = list(self._users[value])
        for _ in range(_MOST_FOLLOWED):
            if not pending:
                break
            user = min(pending, key=lambda each: each.number)
            pending = [each for each in pending if each is not user]
            operands = [replaced.get(x, old) if x else old for x, old in zip(user.sources, user.operands, strict=True)]
            results = self._side.evaluate(user.op, operands)
            if not results or same_bits(result := results[user.index], user.array):
                continue
            unchanged = same_bits(result, replaced[value])
            if unchanged and value.match and not op_kinds.moves_data(user.op):
                continue
            if user in self._differing and _explains(result, user.array, self._differing[user]):
                return True
            telling = op_kinds.is_layer(user.op) if through_a_layer else not op_kinds.moves_data(user.op)
            if telling and not (unchanged or user.match) and self._has_later(result, user.array, after):
                return True
            replaced[user] = result
            pending += self._users[user]
        return False

    def _has_later(self, new: Array, old: Array, after: int) -> bool:
        """Whether the second program, after this position, has a value that equals `new` rather than `old`."""
        nearest = (each for each in self._trace.nearest(new, after, _CANDIDATES, 0.01) if each.position > after)
        found = (each for traced in nearest for each in counterparts(new, traced) if each.distance(new) < 0.01)
        return any(_explains(new, old, each.like(new)) for each in found)

    def _last_fused(self, value: ComputedValue, counterpart: Counterpart, confirmed: bool) -> ComputedValue:
        """The value that the counterpart really stands for: if later ops were fused with this one, the last of them."""
        theirs = counterpart.like(value.array)
        best, least = value, distance(value.array, theirs)
        while len(users := self._users[value]) == 1 and not value.match and not (user := users[0]).match:
            if (user.array.shape, user.array.dtype) != (theirs.shape, theirs.dtype):
                break
            operands = [theirs if x is value else old for x, old in zip(user.sources, user.operands, strict=True)]
            results = self._side.evaluate(user.op, operands)
            leaves_it = results and same_bits(results[user.index], theirs)
            gap = distance(user.array, theirs)
            if not 0 < gap < (least if leaves_it else 0 if confirmed else least / 2):
                break
            best, least, value = user, gap, user
        return best


def _is_rounded_otherwise(value: ComputedValue, counterpart: Counterpart) -> bool:
    """Whether a few of a layer's integer results are off by one, and the rest are equal."""
    if value.op.name not in op_kinds.WEIGHTED or value.array.dtype.kind not in "iu":
        return False
    gaps = np.abs(value.array.astype(np.int64) - counterpart.like(value.array))
    return bool(gaps.max() == 1 and gaps.mean() < 0.25)


def _explains(new: Array, old: Array, theirs: Array) -> bool:
    """Whether `new` is equal to the second program's array, or far nearer to it than `old` is."""
    if new.shape != theirs.shape or old.shape != theirs.shape:
        return False
    return same_bits(new, theirs) or distance(new, theirs) < min(0.02 * distance(old, theirs), 0.01)


def _leading_to(roots: Iterable[ComputedValue]) -> list[ComputedValue]:
    """The values that the roots were computed from, back to those that surely agree, in the order of the run."""
    found = set(pending := list(roots))
    for value in pending:
        # A match in another layout is not certain, since a wrong transpose looks the same. Nor is that of an
        # elementwise op after it.
        by_layout = value.match and value.match.layout.permutes and value.op.name in op_kinds.ELEMENTWISE
        if not value.match or by_layout or op_kinds.moves_data(value.op):
            pending += (new := {source for source in value.sources if source} - found)
            found |= new
    return sorted(found, key=lambda value: value.number)


def _fused_with(value: ComputedValue) -> list[ComputedValue]:
    return [] if value.match else unmatched_sources(value)


def _references(values: Sequence[ComputedValue]) -> list[OpReference]:
    return [
        OpReference.of(op, index) for op, index in list(dict.fromkeys((x.op, x.index) for x in values))[:_MOST_SUSPECTS]
    ]
