"""One function against its counterpart, through one or more steps."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from xdsl.dialects.func import CallOp

from tosa_ext.dialects.base import ConstantOp, TensorInfo, info_of
from tosa_ext.dialects.equivalence import same_program
from tosa_ext.errors import Error
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.batch import ROW_WORK, Batch, can_batch
from tosa_ext.lab.check.drift import Drift
from tosa_ext.lab.check.report import Case, Fault, Layer
from tosa_ext.lab.check.sides import FEW_ITERATIONS, Refused, Side
from tosa_ext.lab.check.step import Differs, ProgramPair, Request, first_line, pairs
from tosa_ext.shapes import extent

LARGE_INPUT = 512
_REPEATED_CALLS = 3


class Comparison:
    def __init__(self, steps: Sequence[ProgramPair]) -> None:
        self.steps, self.sides = steps, [steps[0].source, *(step.target for step in steps)]
        self.source, self.target = self.sides[0], self.sides[-1]
        self.layers = sum(op.name in op_kinds.WEIGHTED for op in self.source.ops)
        size = sum(extent(TensorInfo.of_type(argument.type).shape) for argument in self.source.function.args)
        self.is_model = self.layers > (1 if size >= LARGE_INPUT else 2)
        """Whether only a few inputs can be tried, on which later layers may well hide a fault in an earlier one."""
        self.most_iterations: int | None = FEW_ITERATIONS
        self.drift = Drift()
        self.calls = 1
        """How often each case is given to the function."""
        self.saw_values = any(op.dialect_name() == "check" for op in self.source.ops)
        """Whether any run so far had something to compare."""

    @property
    def work(self) -> int:
        batch = vars(self).get("batch")
        return sum(side.work for side in (*self.sides, *(batch.sides if batch else ())))

    @property
    def elements(self) -> int:
        return sum(side.elements for side in self.sides)

    @cached_property
    def batch(self) -> BatchComparison | None:
        """The same comparison for cases with rows, if the programs allow one."""
        if not all(map(can_batch, self.sides)) or not self.source.function.args:
            return None
        # What a pass declares for other ops may depend on their axes.
        if not all(op.name in op_kinds.ELEMENTWISE for step in self.steps for op in step.declared):
            return None
        sides = list(map(Batch, self.sides))
        steps = zip(self.steps, sides, sides[1:], strict=False)
        return BatchComparison(
            [ProgramPair(a, b, step.declared, step.settings, step.same_text) for step, a, b in steps]
        )

    def confirm_batch(self, taken: Case) -> None:
        """Do without batches if a kernel cannot cope with them, on an input on which the programs agree."""
        if self.batch and not (self.layers > 1 and self.batch.work_per_row):
            with suppress(Refused):
                if not self.batch.fault(replace(taken, inputs=[np.stack([x, x]) for x in taken.inputs])):
                    return
        self.batch = None

    def obstacle(self) -> tuple[str, str] | None:
        """Which program has an op that cannot be run, and why."""
        for side in self.sides:
            try:
                side.executor.require_runnable(side.function)
            except Error as error:
                return f"the {'first' if side is self.source else 'second'} program cannot be run", first_line(error)
        return None

    def is_easy(self) -> bool:
        """Whether few inputs say all: the function is the same, or either program only rearranges its inputs."""
        ops = [op for side in self.sides for op in side.ops]
        if any(op.regions or isinstance(op, CallOp) for op in ops) or any(side.variables for side in self.sides):
            return False
        chooses = (not isinstance(x.owner, ConstantOp) for op in ops if op.results for x in op.operands[1:])
        if all(map(op_kinds.moves_data, ops)) and not any(chooses):
            return True
        ours, theirs = self.source, self.target
        return not self.is_model and len(ours.ops) == len(theirs.ops) and same_program(ours.function, theirs.function)

    def is_suspicious(self) -> bool:
        """Whether there are signs of a difference that few inputs would show."""
        ours, theirs = map(_scalings, (self.source, self.target))
        return any(step.unexplained for step in self.steps) or bool(ours - theirs and theirs - ours)

    def fault(self, case: Case, inside: bool = False, blames: bool = False) -> Fault | None:
        """It raises `Refused` if the first program does not take the case.

        With `inside`, layers are compared even if the results agree to the bit. `blames` asks for the first op.
        """
        # Once a model is known to drift, one more run for each extreme input would tell little.
        measures_drift = not (self.drift and case.extreme)
        inside |= blames or self.is_model
        request = Request(case, 1, self.most_iterations, inside, self.is_model, blames, measures_drift)
        try:
            with np.errstate(all="ignore"):
                if self.calls == 1:
                    self._compare(request)
                    if any(side.executor.state for side in self.sides):
                        self.calls = _REPEATED_CALLS
                if self.calls > 1:
                    self._compare_repeatedly(replace(request, calls=self.calls))
        except Differs as found:
            return found.fault
        return None

    def _compare_repeatedly(self, request: Request) -> None:
        try:
            self._compare(request)
        except Refused:
            # A sum in a variable may overflow in a later call.
            self._compare(replace(request, calls=1))

    def _compare(self, request: Request) -> None:
        first, last = self.steps[0].compare(request, None)
        for step in self.steps[1:]:
            try:
                _, last = step.compare(replace(request, looks_inside=False, thorough=False), last)
            except Differs as found:
                raise Differs(self._in_the_source(found.fault)) from None
        for ours, theirs in pairs(first, last):
            self.saw_values |= ours.array.size > 0
            self.drift.add(ours.array, theirs.array, request.case.special)

    def _in_the_source(self, fault: Fault) -> Fault:
        """A later step names an op that earlier passes made, and that has the location of the one it came from."""
        ops = (op for op in self.source.ops if not isinstance(op, ConstantOp))
        op = next((op for op in ops if fault.op and op.location == fault.op.location), None)
        return replace(fault, op=Layer.of(op) if op else None, operands=None, suspects=())


class BatchComparison(Comparison):
    def __init__(self, steps: Sequence[ProgramPair]) -> None:
        super().__init__(steps)
        self.is_model = False
        batches = [side for side in self.sides if isinstance(side, Batch)]
        self.work_per_row = ROW_WORK * sum(batch.row_by_row for batch in batches)
        self.is_elementwise = all(batch.is_elementwise for batch in batches)
        self.treats_positions_alike = all(batch.treats_positions_alike for batch in batches)


def _scalings(side: Side) -> set[object]:
    """A slip in one of these changes as few as one sum in a million, and inputs cannot be aimed at it."""
    if not any(op.name in op_kinds.ACCUMULATING for op in side.ops):
        return set()
    return {
        (op.properties.get("rounding_mode"), *(np.asarray(info_of(x).value).tobytes() for x in op.operands[1:3]))
        for op in side.ops
        if op.name == "tosa.rescale"
    }
