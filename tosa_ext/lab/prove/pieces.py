"""Proving two functions without state piece by piece.

The ops of the first function and then of the second are taken in order. An op that repeats an earlier one needs no
proof. A value that equalled an earlier one on the samples is proved equal to it, starting from their common ancestors.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.tosa import TosaOp
from tosa_ext.lab.prove.attempt import ProofAttempt, ProofProblem
from tosa_ext.lab.prove.bounds import Range, range_of
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.executor import Frame
from tosa_ext.lab.prove.kernels import Undefined
from tosa_ext.lab.prove.matching import SampledValues, structure
from tosa_ext.lab.prove.replay import Call
from tosa_ext.lab.prove.solver.claims import Assignment
from tosa_ext.lab.prove.symbolic import Symbolic
from tosa_ext.lab.prove.type_changes import InputSpec, TypeChange
from tosa_ext.lab.prove.verdict import Undecided
from tosa_ext.lab.queries import element_type, outer_operands
from tosa_ext.lab.wording import located

_MOST_CANDIDATES = 2
_SHARE, _SHARE_OF_A_RESULT, _SHARE_WITHIN_THE_FIRST = 0.4, 0.75, 0.05
"""The shares of the remaining time that one piece may take."""
_LEADS_TO_A, _LEADS_TO_B, _LEADS_TO_BOTH = 1, 2, 3


class _Alias(NamedTuple):
    """The earliest value that another is equal to, and the change of type between them if there is one."""

    value: SSAValue
    type_change: TypeChange | None = None


class PiecewiseProof:
    def __init__(
        self,
        problem: ProofProblem,
        call: Call,
        seen: SampledValues,
        budget: Budget,
        try_to_refute: Callable[[ProofAttempt, Assignment, bool], object],
    ) -> None:
        self._problem, self._call, self._seen, self._budget = problem, call, seen, budget
        self._try_to_refute = try_to_refute
        self.open: list[tuple[str, str]] = []
        """Each piece that is not proved, and why."""
        self.proved = 0
        self.unknown_functions: set[str] = set()
        self._ops = [op for function in call[:2] for op in function.body.block.ops if op.next_op]
        self._order = {op: position for position, op in enumerate(self._ops)}
        self._aliases: dict[SSAValue, _Alias] = {}
        self._ranges: dict[SSAValue, Range | None] = {}
        self._by_checksum: dict[Hashable, list[SSAValue]] = defaultdict(list)
        self._unproved: set[Operation] = set()
        """The second function's ops that are not yet known to be defined."""
        self._last_match = -1
        """The position of the first function's op that a value of the second was last proved equal to."""
        self._joins_floats = not any(_reads_float_bits(op) for module in problem.modules for op in module.walk())
        """Floats are proved equal with all NaNs as one value, or as reals. That says too little of their bits."""

    def prove(self) -> None:
        first, second, inputs = self._call
        for a, b, input in zip(first.args, second.args, inputs, strict=True):
            self._join(b, a, input.type_change)
            self._ranges[a] = input.bounds
            self._index_by_checksum(a)
        same: dict[Hashable, Operation] = {}
        results = [list(function.body.block.ops)[-1].operands for function in (first, second)]
        for op in self._ops:
            shapes = tuple(self._seen.shapes.get(each, each.type) for each in op.results)
            key = structure(op, self._problem.modules[self._is_second(op)], self._alias), shapes
            if (earlier := same.setdefault(key, op)) is not op:
                self._aliases.update(zip(op.results, map(self._alias, earlier.results), strict=True))
            elif not self._seen.constants.issuperset(outer_operands(op)):
                self._unproved |= {op} if self._is_second(op) else set()
                for value in op.results:
                    self._match(value, is_result=value in results[1])
        for a, b in zip(*results, strict=True):
            self._match_results(a, b)
        for op in sorted(self._unproved, key=self._order.__getitem__) if not self.open else ():
            self.open.append((located(op), "its results are not used, and it may be undefined"))

    def _is_second(self, op: Operation) -> bool:
        return op.parent_op() is self._call.second

    def _position(self, value: SSAValue) -> int:
        return self._order[value.op] if isinstance(value, OpResult) else -1

    def _alias(self, value: SSAValue) -> _Alias:
        return self._aliases.get(value) or _Alias(value)

    def _join(self, value: SSAValue, earlier: SSAValue, type_change: TypeChange) -> None:
        self._aliases[value] = _Alias(earlier, None if type_change.source == type_change.target else type_change)
        if type_change.target.itemsize < type_change.source.itemsize:
            self._ranges[earlier] = range_of(type_change.target)

    def _index_by_checksum(self, value: SSAValue) -> None:
        type_change, checksum = next(iter(self._seen.checksums[value].items()))
        self._by_checksum[self._seen.shapes[value], type_change.source, checksum].append(value)

    def _match(self, value: SSAValue, is_result: bool) -> None:
        """Make the value an alias of an earlier one, if they can be proved equal."""
        assert isinstance(value, OpResult)
        if not self._joins_floats and _holds_floats(value):
            return
        is_second = self._is_second(value.op)
        candidates = [
            (earlier, type_change)
            for type_change, checksum in self._seen.checksums[value].items()
            for earlier in self._by_checksum.get((self._seen.shapes[value], type_change.source, checksum), ())
            if is_second or type_change.source == type_change.target
        ]
        if len(candidates) > _MOST_CANDIDATES:
            # Saturated values all look alike. A rewrite keeps the order of the ops, so try those after the last match.
            candidates.sort(key=lambda pair: self._position(pair[0]) <= self._last_match)
            candidates = candidates if is_second else []
        for earlier, type_change in () if is_result else candidates[:_MOST_CANDIDATES]:
            try:
                if not self._proves(earlier, value, type_change, _SHARE if is_second else _SHARE_WITHIN_THE_FIRST):
                    continue
            except Undecided as cause:
                if not is_second:
                    continue
                # Record the piece as open, and assume it, so that the later pieces can still be tried.
                self.open.append((self._title(earlier, value), str(cause)))
            self._join(value, earlier, type_change)
            self._last_match = self._position(earlier) if is_second else -1
            return
        if not is_second:
            self._index_by_checksum(value)

    def _match_results(self, a: SSAValue, b: SSAValue) -> None:
        type_change = TypeChange(dtype_of(element_type(a)), dtype_of(element_type(b)))
        if self._alias(a) != self._alias(b):
            try:
                if not self._proves(a, b, type_change, _SHARE_OF_A_RESULT, are_results=True):
                    raise Undecided("they were not found equal for all values of their operands")
            except Undecided as cause:
                self.open.append((self._title(a, b), str(cause)))

    def _title(self, *values: SSAValue) -> str:
        return " and ".join(located(each.op) if isinstance(each, OpResult) else "an input" for each in values)

    def _differing_ops(self, a: SSAValue, b: SSAValue) -> tuple[list[Operation], list[SSAValue]]:
        """The ops that lead to just one of the two values, in order, and the values that those start from."""
        sides: dict[Operation, int] = {}
        pending: list[int] = []
        ops, needed = [], dict[SSAValue, None]()

        def reach(value: SSAValue, side: int) -> None:
            needed[value := self._alias(value).value] = None
            if isinstance(value, OpResult):
                if value.op not in sides:
                    heapq.heappush(pending, -self._order[value.op])
                sides[value.op] = sides.get(value.op, 0) | side

        reach(a, _LEADS_TO_A)
        reach(b, _LEADS_TO_B)
        while pending:
            op = self._ops[-heapq.heappop(pending)]
            if sides[op] != _LEADS_TO_BOTH or op in self._unproved or self._seen.constants.issuperset(op.results):
                ops.append(op)
                for value in outer_operands(op):
                    reach(value, sides[op])
        computed = {value for op in ops for value in op.results}
        return ops[::-1], [value for value in needed if value not in computed]

    def _unknown(self, attempt: ProofAttempt, value: SSAValue) -> Symbolic:
        element, bounds = element_type(value), None
        # TOSA's own ops keep an i48 within its range, but a proposal's need not.
        if isinstance(value.owner, TosaOp) and self._problem.kernels.is_built_in(value.owner):
            bounds = range_if_integer(element)
        unchanged = TypeChange(dtype_of(element), dtype_of(element))
        position = value.index if isinstance(value, BlockArgument) else None
        return attempt.unknown(
            InputSpec(self._seen.shapes[value], unchanged, self._ranges.get(value, bounds)), position
        )

    def _proves(
        self, a: SSAValue, b: SSAValue, type_change: TypeChange, share: float, are_results: bool = False
    ) -> bool:
        left = self._budget.left()
        attempt, (ops, starts) = ProofAttempt(self._problem, self._budget.part(share)), self._differing_ops(a, b)
        frame: Frame = {value: self._unknown(attempt, value) for value in starts}

        def fetch(values: Sequence[SSAValue]) -> None:
            for value in values:
                earlier, change = self._alias(value)
                frame[value] = change.forward(frame[earlier]) if change else frame[earlier]

        try:
            for op in ops:
                fetch(outer_operands(op))
                (attempt.second if self._is_second(op) else attempt.first).run([op], frame)
        except Undefined as cause:
            raise Undecided(str(cause)) from None
        fetch([a, b])
        from_inputs = all(isinstance(value, BlockArgument) for value in starts)
        if not attempt.proves(
            [(frame[a], type_change.back(frame[b]))],
            lambda values, is_sure: from_inputs and self._try_to_refute(attempt, values, is_sure and are_results),
        ):
            return False
        if attempt.first.cut_short:
            raise Undecided("it has a loop whose count depends on the inputs")
        self._unproved -= set(ops)
        self.proved += 1
        # Only failed proofs use up the time, so that a long model needs no larger timeout.
        self._budget.refill(left)
        self.unknown_functions |= attempt.graph.unknown_functions
        return True


def _holds_floats(value: SSAValue) -> bool:
    return range_if_integer(element_type(value)) is None


def _reads_float_bits(op: Operation) -> bool:
    return op.name == "circle.bitcast" and _holds_floats(op.operands[0])
