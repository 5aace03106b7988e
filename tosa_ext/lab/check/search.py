"""Looking for an input on which a function and its counterpart differ, within a budget of work."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from xdsl.ir import Operation

from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.lab.check import cases
from tosa_ext.lab.check.accepted_values import AcceptedValues
from tosa_ext.lab.check.cases import CaseMaker, InputKind, Shapes, rows_of
from tosa_ext.lab.check.comparison import LARGE_INPUT, FunctionComparison
from tosa_ext.lab.check.overflow import largest_cases
from tosa_ext.lab.check.report import Case, Fault
from tosa_ext.lab.check.sides import InputRefused, LongLoop
from tosa_ext.lab.check.tally import Tally
from tosa_ext.mistakes import Mistake

WORK = 8_000_000
"""The budget for one function, in elements computed: about a tenth of a second.

A model's essential inputs may cost more.
"""
VALUES = 2**17
"""How many input values to try for one function, which is about as many as a large tensor has."""
_LEAST_ROWS = 4
_FEW_ROWS = 16
_MOST_AT_ONCE = 2**22
_MOST_HALVINGS = 64
_SUSPICIOUS = 12
"""The budget grows by this factor if something inside the programs differs."""


class MismatchFound(Exception):
    def __init__(self, case: Case, fault: Fault) -> None:
        self.case, self.fault = case, fault


class _PastRefusingOp(Exception):
    """Ends a trial run early, once it is past the op that refused other inputs."""


class InputSearch:
    """Tries inputs of one shape for each argument. Its methods raise `MismatchFound` at the first fault."""

    def __init__(
        self, comparison: FunctionComparison, maker: CaseMaker, shapes: Shapes, kinds: Sequence[InputKind], tally: Tally
    ) -> None:
        self._comparison, self._maker, self._tally = comparison, maker, tally
        self.shapes, self._kinds = shapes, kinds
        self._size = max(1, sum(map(math.prod, shapes)))
        self._accepted: Case | None = None
        self._accepted_values: AcceptedValues | None = None
        self._refused_at = 0
        self.elements = self._work = 0
        """What one case costs, in elements and in total work."""

    def start(self, tries_all_kinds: bool) -> bool:
        """Look for an input that the function accepts, and tell whether there is one.

        It must precede the other methods.
        """
        drawn = (rows_of(self._maker.drawn(kind, self.shapes, 1), 0) for kind in self._kinds if tries_all_kinds)
        distinct = self._maker.distinct(self.shapes)
        for case in chain([next(distinct)], drawn):
            if any(map(self._compare, chain([case], self._maker.narrowed(case)))):
                break
        else:
            return False
        assert self._accepted is not None
        if not self._tally.outcome.shapes and (self.elements < WORK / 64 or not self._comparison.layers):
            self._comparison.confirm_batch(self._accepted)
        # A model gets no further distinct values, since its sums mix the positions anyway.
        for case in () if self._comparison.is_model else distinct:
            self._try(replace(case, inputs=[x[None] for x in case.inputs]))
        return True

    def run(self, effort: float, others: Iterable[Sequence[tuple[str, Sequence[Array]]]] = ()) -> None:
        """`effort` scales the budget. `others` are calls of other functions that leave state for this one."""
        comparison, budget = self._comparison, WORK * effort
        end = comparison.work + budget
        self._run_round(budget, VALUES * effort, end)
        if comparison.calls > 1 or comparison.source.variables:
            self._with_earlier_calls(others, budget)
        tries_overflow = (
            self._maker.arithmetic and cases.WITH_NAN in self._kinds and not comparison.steps[0].settings.atol
        )
        if effort >= 1 and tries_overflow and not comparison.is_model:
            assert self._accepted is not None
            for case in largest_cases(comparison.source, self._maker, self._accepted):
                self._compare(case)
        if effort >= 1 and comparison.is_suspicious():
            end = comparison.work + max(budget * _SUSPICIOUS, self._work * _SUSPICIOUS)
            while (before := comparison.work) < end:
                self._run_round(budget, VALUES, end, [kind for kind in cases.ALL_KINDS[:4] if kind.rows])
                if comparison.work == before:
                    break

    def run_once(self) -> None:
        for kind in self._kinds:
            self._try(self._maker.drawn(kind, self.shapes, 1))

    def _run_round(self, budget: float, values: float, end: float, kinds: Sequence[InputKind] = ()) -> None:
        comparison, batch = self._comparison, self._comparison.batch
        kinds = kinds or self._kinds
        if batch and (self.elements < WORK / 64 or not comparison.layers):
            row_work = 2 * self.elements + batch.work_per_row
            rows = min(values / self._size, budget / max(row_work, 1)) / sum(kind.rows for kind in kinds)
            if rows >= _LEAST_ROWS:
                for kind in kinds:
                    self._try(self._maker.drawn(kind, self.shapes, max(1, int(rows * kind.rows))))
                return
        is_costly = self._work * len(kinds) > 2 * budget or (comparison.is_model and self._size >= LARGE_INPUT)
        if is_costly and kinds is self._kinds:
            kinds = [
                *cases.ESSENTIAL,
                *([cases.WITH_NAN] if cases.WITH_NAN in kinds else [cases.GREATEST, cases.LEAST]),
            ]
            kinds = kinds if budget >= WORK else kinds[:1]
        if comparison.layers > 1:
            # Each input gives the later layers many values.
            budget = values = 0
        each_round = max(1, min(8, int(budget / (self._work * len(kinds) + 1) / 2)))
        tried = 0
        while not tried or (tried < values and comparison.work < end):
            for kind in (kind for kind in kinds if kind.rows or not tried):
                drawn = self._maker.drawn(kind, self.shapes, count := each_round if kind.rows else 1)
                for row in range(count):
                    self._try(rows_of(drawn, slice(row, row + 1)))
            tried += self._size * each_round * len(kinds)

    def _with_earlier_calls(self, others: Iterable[Sequence[tuple[str, Sequence[Array]]]], budget: float) -> None:
        """State may show a fault only if the calls have different inputs."""
        name, count = self._comparison.source.name, max(1, min(16, int(budget / (self._work + 1) / 8)))
        histories = list(islice(others, count))
        for number in range(count):
            first, second, last = (
                rows_of(self._maker.drawn(cases.ALL_KINDS[number % 4], self.shapes, 1), 0) for _ in range(3)
            )
            histories.append([(name, first.inputs), (name, second.inputs)])
            self._compare(replace(last, earlier=histories[-1]))
        for earlier in histories[:-count]:
            self._compare(replace(rows_of(self._maker.drawn(cases.RANDOM, self.shapes, 1), 0), earlier=earlier))

    def exhaust(self, non_finite: bool, most: int) -> bool:
        """Try every combination of values if there are few. Tell whether each was tried at each position."""
        batch, count = self._comparison.batch, self._maker.combinations()
        if not batch or not self.shapes or count > cases.SMALL_DOMAIN or 0 in map(math.prod, self.shapes):
            return False
        alike = batch.is_elementwise and batch.treats_positions_alike and len(set(self.shapes)) == 1
        packed = alike or not batch.is_elementwise or count * self.elements > 8 * most
        rows = count / min(map(math.prod, self.shapes)) if packed else count
        if not alike and max(rows, 1) * (self.elements + batch.work_per_row) > (most if packed else 8 * most):
            return False
        case = self._maker.exhaustive(self.shapes, packed, non_finite)
        step = max(1, _MOST_AT_ONCE // max(self.elements, 1))
        parts = [rows_of(case, slice(start, start + step)) for start in range(0, len(case.inputs[0]), step)]
        as_drawn = [self._try(part) for part in parts]
        return all(as_drawn) and (alike or not packed)

    def _try(self, case: Case) -> bool:
        """Compare on a case with rows or, if it is refused, on repaired variants.

        Tell whether it was accepted as it is.
        """
        if self._compare_rows(case):
            return True
        assert self._accepted is not None
        if self._accepted_values is None:
            self._accepted_values = AcceptedValues(
                self._maker.arguments, self._accepted.inputs, self._takes, self._maker.generator
            )
        if not any(map(self._compare_rows, self._accepted_values.repairs(case))):
            # Some rows may be fine by themselves.
            rows = len(case.inputs[0])
            for row in range(min(rows, _FEW_ROWS) if rows > 1 else 0):
                self._compare(rows_of(case, row))
        return False

    def _compare_rows(self, case: Case) -> bool:
        batch, rows = self._comparison.batch, len(case.inputs[0])
        if rows == 1 or not batch:
            return all([self._compare(rows_of(case, row)) for row in range(rows)])  # noqa: C419
        self._tally.show(case)
        try:
            fault = batch.fault(case)
        except InputRefused as refusal:
            self._note(refusal, batch.source.steps)
            return False
        if not fault:
            self._tally.count(case, rows)
            return True
        for row in (*(fault.difference.position[:1] if fault.difference else ()), *range(min(rows, _FEW_ROWS))):
            self._compare(rows_of(case, row), inside=True)
        pending = [case]
        for _ in range(_MOST_HALVINGS):
            if not pending:
                break
            part = pending.pop()
            if (rows := len(part.inputs[0])) == 1:
                self._compare(rows_of(part, 0))
                continue
            with suppress(InputRefused):
                halves = (rows_of(part, half) for half in (slice(rows // 2, rows), slice(rows // 2)))
                pending += [half for half in halves if batch.fault(half)] or [rows_of(part, slice(1))]
        return False

    def _compare(self, case: Case, inside: bool = False) -> bool:
        """Compare on a plain case, and tell whether the function accepted it."""
        comparison = self._comparison
        work, elements = comparison.work, comparison.elements
        self._tally.show(case)
        try:
            fault = comparison.fault(case, inside)
        except InputRefused as refusal:
            self._note(refusal, comparison.source.steps)
            self._tally.looped = case if isinstance(refusal, LongLoop) else self._tally.looped
            return False
        self._tally.count(case, 1)
        if fault:
            raise MismatchFound(case, fault)
        if self._accepted is None:
            self._accepted, self._work, self.elements = case, comparison.work - work, comparison.elements - elements
        return True

    def _note(self, refusal: InputRefused, steps: int) -> None:
        self._tally.note(refusal)
        if steps >= self._refused_at:
            self._refused_at, self._accepted_values = steps + 1, None

    def _takes(self, inputs: Sequence[Array]) -> bool:
        source = self._comparison.source

        def stop(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
            if source.steps >= self._refused_at and self._work > WORK / 64 and not source.has_regions:
                raise _PastRefusingOp

        # Probing has a budget of its own, since finding the greatest count of a long loop would take too long.
        if self._tally.probing_work > 4 * WORK:
            return False
        before = source.work
        try:
            source.run(Case("", inputs), stop, self._comparison.most_iterations)
        except Mistake:
            raise
        except (Error, InputRefused):
            return False
        except _PastRefusingOp:
            pass
        finally:
            self._tally.probing_work += source.work - before
        return True
