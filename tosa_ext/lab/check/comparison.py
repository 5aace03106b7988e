"""Comparing one function with its counterpart, on one case at a time."""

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
from tosa_ext.lab.check.batch import ROW_WORK, BatchedSide, can_batch
from tosa_ext.lab.check.drift import Drift
from tosa_ext.lab.check.program_pair import ProgramPair, ProgramsDiffer, RunRequest, pairs
from tosa_ext.lab.check.report import Case, Fault, OpReference
from tosa_ext.lab.check.sides import FEW_ITERATIONS, InputRefused, Side
from tosa_ext.lab.wording import first_line
from tosa_ext.shapes import extent

LARGE_INPUT = 512
FIRST_CANNOT_RUN = "the first program cannot be run"
_REPEATED_CALLS = 3


class FunctionComparison:
    """It has several steps if a pass declares inexactness, since that must not excuse the other passes."""

    def __init__(self, steps: Sequence[ProgramPair]) -> None:
        self.steps, self.sides = steps, [steps[0].source, *(step.target for step in steps)]
        self.source, self.target = self.sides[0], self.sides[-1]
        self.layers = sum(op.name in op_kinds.WEIGHTED for op in self.source.ops)
        size = sum(extent(TensorInfo.of_type(argument.type).shape) for argument in self.source.function.args)
        self.is_model = self.layers > (1 if size >= LARGE_INPUT else 2)
        """Whether it is a model: few inputs can be afforded, and later layers may hide a fault in an earlier one."""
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
        """The same comparison for cases with rows; None if the programs cannot run in batches."""
        if not all(map(can_batch, self.sides)) or not self.source.function.args:
            return None
        # What a pass declares for other ops may depend on their axes.
        if not all(op.name in op_kinds.ELEMENTWISE for step in self.steps for op in step.declared):
            return None
        sides = list(map(BatchedSide, self.sides))
        steps = zip(self.steps, sides, sides[1:], strict=False)
        return BatchComparison(
            [ProgramPair(a, b, step.declared, step.settings, step.same_text) for step, a, b in steps]
        )

    def confirm_batch(self, taken: Case) -> None:
        """Turn batches off unless they agree on a case on which plain runs agree. A kernel may mishandle them."""
        if self.batch and not (self.layers > 1 and self.batch.work_per_row):
            with suppress(InputRefused):
                if not self.batch.fault(replace(taken, inputs=[np.stack([x, x]) for x in taken.inputs])):
                    return
        self.batch = None

    def obstacle(self) -> tuple[str, str] | None:
        """A heading and a message if either program has an op that cannot be run."""
        for side in self.sides:
            try:
                side.executor.require_runnable(side.function)
            except Error as error:
                return FIRST_CANNOT_RUN if side is self.source else "the second program cannot be run", first_line(
                    error
                )
        return None

    def needs_few_inputs(self) -> bool:
        """Whether a few inputs are enough, since the function is unchanged or both only rearrange data."""
        ops = [op for side in self.sides for op in side.ops]
        if any(op.regions or isinstance(op, CallOp) for op in ops) or any(side.variables for side in self.sides):
            return False
        chooses = (not isinstance(x.owner, ConstantOp) for op in ops if op.results for x in op.operands[1:])
        if all(map(op_kinds.moves_data, ops)) and not any(chooses):
            return True
        ours, theirs = self.source, self.target
        return not self.is_model and len(ours.ops) == len(theirs.ops) and same_program(ours.function, theirs.function)

    def is_suspicious(self) -> bool:
        """Whether there are signs of a difference that only rare inputs would show."""
        ours, theirs = map(_scalings, (self.source, self.target))
        return any(step.unexplained for step in self.steps) or bool(ours - theirs and theirs - ours)

    def fault(self, case: Case, inside: bool = False, locates_op: bool = False) -> Fault | None:
        """How the programs differ on the case, if they do. It raises `InputRefused` if the first does not accept it.

        With `inside`, inner values are compared even if the results agree. `locates_op` asks for the first wrong op.
        """
        # Once a model is known to drift, one more run for each extreme input would tell little.
        measures_drift = not (self.drift and case.extreme)
        inside |= locates_op or self.is_model
        request = RunRequest(case, 1, self.most_iterations, inside, self.is_model, locates_op, measures_drift)
        try:
            with np.errstate(all="ignore"):
                if self.calls == 1:
                    self._compare(request)
                    if any(side.executor.state for side in self.sides):
                        self.calls = _REPEATED_CALLS
                if self.calls > 1:
                    self._compare_repeatedly(replace(request, calls=self.calls))
        except ProgramsDiffer as found:
            return found.fault
        return None

    def _compare_repeatedly(self, request: RunRequest) -> None:
        try:
            self._compare(request)
        except InputRefused:
            # A sum in a variable may overflow in a later call.
            self._compare(replace(request, calls=1))

    def _compare(self, request: RunRequest) -> None:
        first, last = self.steps[0].compare(request, None)
        for step in self.steps[1:]:
            try:
                _, last = step.compare(replace(request, looks_inside=False, thorough=False), last)
            except ProgramsDiffer as found:
                raise ProgramsDiffer(self._in_the_source(found.fault)) from None
        for ours, theirs in pairs(first, last):
            self.saw_values |= ours.array.size > 0
            self.drift.add(ours.array, theirs.array, request.case.special)

    def _in_the_source(self, fault: Fault) -> Fault:
        """Restate a later step's fault for the first program, by finding the op with the same location there."""
        ops = (op for op in self.source.ops if not isinstance(op, ConstantOp))
        op = next((op for op in ops if fault.op and op.location == fault.op.location), None)
        return replace(fault, op=OpReference.of(op) if op else None, operands=None, suspects=())


class BatchComparison(FunctionComparison):
    def __init__(self, steps: Sequence[ProgramPair]) -> None:
        super().__init__(steps)
        self.is_model = False
        batches = [side for side in self.sides if isinstance(side, BatchedSide)]
        self.work_per_row = ROW_WORK * sum(batch.row_by_row for batch in batches)
        self.is_elementwise = all(batch.is_elementwise for batch in batches)
        self.treats_positions_alike = all(batch.treats_positions_alike for batch in batches)


def _scalings(side: Side) -> set[object]:
    """The parameters of the rescales in a function with sums.

    A slightly wrong one may change only one sum in a million, and inputs cannot be aimed at a sum.
    """
    if not any(op.name in op_kinds.ACCUMULATING for op in side.ops):
        return set()
    return {
        (op.properties.get("rounding_mode"), *(np.asarray(info_of(x).value).tobytes() for x in op.operands[1:3]))
        for op in side.ops
        if op.name == "tosa.rescale"
    }
