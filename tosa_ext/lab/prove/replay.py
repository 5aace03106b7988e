"""Running both programs on the interpreter. A claim is refuted only by such a run, and never by the solver alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.errors import Error
from tosa_ext.interpreter import Executor, Listener
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import first_difference
from tosa_ext.lab.prove.budget import Budget, OutOfTime
from tosa_ext.lab.prove.type_changes import InputSpec, TypeChange
from tosa_ext.lab.prove.verdict import Undecided
from tosa_ext.lab.wording import first_line, located
from tosa_ext.limits import OverLimit
from tosa_ext.mistakes import Mistake
from tosa_ext.shapes import format_shape
from tosa_ext.workbench import Workbench


class Call(NamedTuple):
    first: FuncOp
    second: FuncOp
    inputs: Sequence[InputSpec]


@dataclass(frozen=True)
class Divergence:
    calls: int
    """How many calls it takes to show."""
    text: str


class ReplayOutcome(NamedTuple):
    undefined: str | None = None
    """Why the first program has no result for the first call."""
    divergence: Divergence | None = None
    finished: bool = False
    """Whether both programs ran to their ends."""


class Replayer:
    """Makes a sequence of calls, from the initial state."""

    def __init__(self, workbench: Workbench, modules: Sequence[ModuleOp], calls: Sequence[Call]) -> None:
        self.calls = calls
        self.inputs = [each for call in calls for each in call.inputs]
        self._executors = [workbench.executor(module, self._listen) for module in modules]
        self._listener: Listener | None = None
        self._budget = Budget(0)
        for call in calls:
            for executor, function in zip(self._executors, call[:2], strict=True):
                _require_runnable(executor, function)

    def _listen(self, op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        # Check the time within regions, since a made-up input may set a loop's count.
        if (parent := op.parent_op()) and not isinstance(parent, FuncOp):
            self._budget.check()
        if self._listener:
            self._listener(op, operands, results)

    def replay(
        self, arrays: Sequence[Array], seconds: float, slack: float | None = None, listener: Listener | None = None
    ) -> ReplayOutcome:
        """Make the calls with these inputs, and give up a loop after `seconds`.

        With `slack`, floats count as different only if they are finite and further apart than that relative error.
        """
        self._budget, self._listener, remaining = Budget(seconds), listener, iter(arrays)
        for executor in self._executors:
            executor.state.clear()
        for number, call in enumerate(self.calls, 1):
            given = [next(remaining) for _ in call.inputs]
            try:
                expected = self._executors[0].run(call.first, given)
            except Mistake:
                raise
            except (Error, OutOfTime) as error:
                return ReplayOutcome(first_line(error) if number == 1 else None)
            try:
                lowered = [each.type_change.forward(array) for each, array in zip(call.inputs, given, strict=True)]
                actual = self._executors[1].run(call.second, lowered)
            except Mistake:
                raise
            except (OverLimit, OutOfTime):
                return ReplayOutcome()
            except Error as error:
                text = f"the first program is defined, but the second is not: {first_line(error)}"
                return ReplayOutcome(divergence=Divergence(number, text))
            for index, (a, b) in enumerate(zip(expected, actual, strict=True)):
                if differs := _difference(a, TypeChange(a.dtype, b.dtype).back(b), slack):
                    return ReplayOutcome(divergence=Divergence(number, f"result {index} {differs}"), finished=True)
        return ReplayOutcome(finished=True)


def _require_runnable(executor: Executor, function: FuncOp) -> None:
    try:
        executor.require_runnable(function)
    except Error as error:
        raise Undecided(first_line(error.each()[0])) from None
    for op in executor.module.walk():
        if isinstance(op, ConstantOp) and op.dense().is_elided:
            raise Undecided(f"the data of {located(op)} is elided")


def _difference(a: Array, b: Array, slack: float | None) -> str | None:
    if a.shape != b.shape:
        return f"has shape {format_shape(a.shape)} in the first program, and {format_shape(b.shape)} in the second"
    allowed = None
    if slack is not None and a.dtype.kind not in "biu":
        finite = np.isfinite(a) & np.isfinite(b)
        b = np.where(finite, b, a)
        steps = max(1, 2 ** (24 - 8 * a.itemsize) / 4)  # Narrow floats round more coarsely.
        allowed = slack * steps * max(1.0, float(np.abs(a[finite].astype(np.float64)).max(initial=0)))
    if (found := first_difference(a, b, allowed)) is None:
        return None
    at = f"at {list(found.position)} " if found.position else ""
    return f"{at}is {found.expected!s} in the first program, and {found.actual!s} in the second"
