"""Comparing two programs on one case: first what a caller can see, and then the inner values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from xdsl.ir import Operation

from tosa_ext.dialects.base import ConstantOp, TensorInfo, dtype_of, place_of
from tosa_ext.errors import Error
from tosa_ext.interpreter import Listener
from tosa_ext.kernels.compare import first_difference, same_bits
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.blame import FaultLocator
from tosa_ext.lab.check.counterparts import Trace
from tosa_ext.lab.check.lockstep import Lockstep, Pairings
from tosa_ext.lab.check.report import Case, Fault, OpReference, Settings
from tosa_ext.lab.check.sides import InputRefused, Side, VisibleValue, has_dtype
from tosa_ext.lab.check.tolerance import Tolerance
from tosa_ext.lab.wording import first_line
from tosa_ext.limits import OverLimit
from tosa_ext.mistakes import Mistake
from tosa_ext.transforms.inexact import Inexactness


class ProgramsDiffer(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass(frozen=True)
class RunRequest:
    case: Case
    calls: int
    most: int | None
    """The most times that one op may run; None for no limit."""
    looks_inside: bool
    thorough: bool
    """Whether a hidden fault is looked for even in layers that are far from their counterparts."""
    locates_op: bool
    measures_drift: bool
    """Whether the first program also runs on its own, to measure how far the results drift apart."""


class ProgramPair:
    """A program, and what some passes make of it."""

    def __init__(
        self,
        source: Side,
        target: Side,
        declared: Mapping[Operation, Sequence[Inexactness]],
        settings: Settings,
        same_text: bool,
    ) -> None:
        self.source, self.target, self.declared, self.same_text = source, target, declared, same_text
        self.settings, self.tolerance = settings, Tolerance(source, settings)
        self.unexplained: Operation | None = None
        """An op whose result seems to differ, although no caller has seen that."""
        self._pairings: Pairings = {}
        types = {type for op in source.ops if not isinstance(op, ConstantOp) for type in op.result_types}
        self._dtypes = set(map(dtype_of, filter(has_dtype, {TensorInfo.of_type(type).element for type in types})))

    @cached_property
    def _weight_makers(self) -> set[Operation]:
        """The ops that only unpack constant weights. They are skipped, since their users show any fault in them."""
        return {
            op
            for op in self.source.ops
            if all(isinstance(operand.owner, ConstantOp) for operand in op.operands)
            and all(use.operation.name in op_kinds.WEIGHTED for result in op.results for use in result.uses)
            and op.results
            and op.operands
        }

    def compare(
        self, request: RunRequest, expected: list[VisibleValue] | None
    ) -> tuple[list[VisibleValue], list[VisibleValue]]:
        """What a caller sees of each program. It raises `ProgramsDiffer` or `InputRefused`."""
        # A run in lockstep can stand in for a plain run. But with a loop the first program must run first, since only
        # it has a limit on iterations.
        if expected is None and (not request.looks_inside or self.source.has_regions):
            expected = self.run_source(request)
        trace = Trace(request.case.inputs, self._dtypes, self.same_text)
        actual = self._run_target(request, trace)
        if expected is not None and not request.looks_inside and _are_same(expected, actual):
            return expected, actual
        skipped = () if request.locates_op else self._weight_makers
        lockstep = Lockstep(
            trace, self.tolerance, self.declared, self._pairings, self.source.fixed_ops, skipped=skipped
        )
        followed = self.run_source(request, lockstep)
        if expected is None:
            expected = self.run_source(request) if lockstep.changed and request.measures_drift else followed
        if not _are_same(expected, actual):
            lockstep = self._agreeing(request, lockstep, followed, actual)
        if request.case.special:
            # Infinities and NaN make unrelated values look alike.
            return expected, actual
        if fault := FaultLocator(self.source, lockstep, {}).hidden_fault(request.thorough):
            raise ProgramsDiffer(fault)
        if not self.unexplained and (value := lockstep.unexplained()):
            self.unexplained = value.op
        return expected, actual

    def _agreeing(
        self, request: RunRequest, first: Lockstep, followed: list[VisibleValue], actual: list[VisibleValue]
    ) -> Lockstep:
        """Find a run in lockstep in which all visible values are within bounds, or raise `ProgramsDiffer`."""
        if not (wrong := _differing(first, followed, actual)):
            return first
        if first.had_choice:
            # Several values may have been within a bound, and the wrong one may have been taken. That matters only if a
            # later value must be exact, as an integer must. So try again with other pairings.
            # A wrong result that has a counterpart was paired with an inner value of the second program.
            results = {first.value_of(ours.array) for ours, _ in wrong}
            has_steps = any(not value.rounded for value in first.values if not value.match or value in results)
            for prefers_last in (False, True) if has_steps else ():
                self._pairings = {}
                again = Lockstep(
                    first.trace, self.tolerance, self.declared, self._pairings, self.source.fixed_ops, prefers_last
                )
                if not (still := _differing(again, self.run_source(request, again), actual)):
                    return again
                if not prefers_last:
                    first, wrong = again, still
        raise ProgramsDiffer(self._fault(first, wrong, request.locates_op))

    def _fault(self, lockstep: Lockstep, wrong: Sequence[tuple[VisibleValue, VisibleValue]], locates_op: bool) -> Fault:
        ours, theirs = wrong[0]
        value, op = lockstep.value_of(ours.array), OpReference.of(ours.op) if ours.op else None
        if (ours.array.shape, ours.array.dtype) != (theirs.array.shape, theirs.array.dtype):
            found, wanted = (f"{each.array.dtype} of shape {list(each.array.shape)}" for each in (theirs, ours))
            fault = Fault(f"{ours.what} is {found}, not {wanted}", op)
        else:
            measured = self.tolerance.difference(value, theirs.array) if value else None
            difference, rule = measured or (first_difference(ours.array, theirs.array), "it must be exact")
            fault = Fault(f"{ours.what} {difference}; {rule}", op, difference=difference)
        if not locates_op or not value or (op and value.match):
            return fault
        values = {each: b.array for a, b in wrong if (each := lockstep.value_of(a.array))}
        return FaultLocator(self.source, lockstep, values).narrowed(fault, value)

    def run_source(self, request: RunRequest, listener: Listener | None = None) -> list[VisibleValue]:
        def listen(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> Sequence[Any] | None:
            for each in self.declared.get(op, ()):
                if each.undefined and each.applies(results[0], operands).any():
                    raise InputRefused(f"'{op.name}' op is outside what the pass declares: {each.reason}")
            return listener(op, operands, results) if listener else None

        try:
            return self.source.run(request.case, listen if self.declared else listener, request.most, request.calls)
        except Mistake:
            raise
        except Error as error:
            raise InputRefused(first_line(error)) from None

    def _run_target(self, request: RunRequest, trace: Trace) -> list[VisibleValue]:
        case = request.case
        earlier = [(self.target.name if name == self.source.name else name, inputs) for name, inputs in case.earlier]
        try:
            return self.target.run(replace(case, earlier=earlier), trace.record, None, request.calls)
        except Mistake:
            raise
        except Error as error:
            self.run_source(request)
            if isinstance(error, OverLimit) and not self.target.has_regions:
                raise InputRefused(first_line(error)) from None
            named = error.place and (error.place.name or self.same_text)
            ops = (op for op in self.source.ops if not isinstance(op, ConstantOp) and not op.regions)
            op = next((op for op in ops if named and place_of(op.location) == error.place), None)
            which = "transformed function" if self.same_text else "second program"
            message = f"the {which} fails: {error.each()[0].message}"
            raise ProgramsDiffer(Fault(message, OpReference.of(op) if op else None, refusal=True)) from None


def pairs(
    expected: Sequence[VisibleValue], actual: Sequence[VisibleValue]
) -> Iterator[tuple[VisibleValue, VisibleValue]]:
    """Pair up what both programs show. A variable that one lacks, or holds in another form, is left out."""
    others = {each.what: each for each in actual}
    for ours in expected:
        if theirs := others.pop(ours.what, None):
            theirs = theirs.in_form_of(ours)
            if not ours.is_state or (ours.array.shape, ours.array.dtype) == (theirs.array.shape, theirs.array.dtype):
                yield ours, theirs
        elif not ours.is_state:
            raise ProgramsDiffer(Fault(f"{ours.what} is missing", OpReference.of(ours.op) if ours.op else None))
    if extra := next((each for each in others.values() if not each.is_state), None):
        raise ProgramsDiffer(Fault(f"{extra.what} is one too many"))


def _are_same(expected: Sequence[VisibleValue], actual: Sequence[VisibleValue]) -> bool:
    counts = (sum(not each.is_state for each in observed) for observed in (expected, actual))
    return len(set(counts)) == 1 and all(same_bits(a.array, b.array) for a, b in pairs(expected, actual))


def _differing(
    lockstep: Lockstep, expected: Sequence[VisibleValue], actual: Sequence[VisibleValue]
) -> list[tuple[VisibleValue, VisibleValue]]:
    return [
        (ours, theirs)
        for ours, theirs in pairs(expected, actual)
        if (ours.array.shape, ours.array.dtype) != (theirs.array.shape, theirs.array.dtype)
        or not lockstep.agrees(ours.array, theirs.array)
    ]
