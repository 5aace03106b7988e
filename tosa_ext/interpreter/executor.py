"""Stepping through a function's ops.

xDSL's interpreter keeps every value to the end of the function and prints the module into each error, and both are
built into its loop; so the loop is ours.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, TextIO, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp, NoneType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region

from tosa_ext import limits
from tosa_ext.dialects.base import attach, op_error
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.errors import Error, ErrorList
from tosa_ext.interpreter.constants import Constants
from tosa_ext.interpreter.inputs import checked_inputs
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.lookup import KernelLookup, KernelSets
from tosa_ext.interpreter.schedule import FunctionSchedule, is_plain_function
from tosa_ext.interpreter.shape_checks import ExpectedResults, checked_argument
from tosa_ext.interpreter.step import prepare_ahead
from tosa_ext.kernels import Array

Listener: TypeAlias = Callable[[Operation, Sequence[Any], Sequence[Any]], Sequence[Any] | None]
"""Called with each op, its operands and its results. What it returns, unless None, replaces the results."""

RUNNING: ContextVar[Executor] = ContextVar("executor")
"""The executor of the run in progress."""

_SHORT_RUN = 1024
"""numpy copies broadcast operands to a buffer if their runs are shorter than this. With its default it is slower."""


class Executor:
    """Runs the functions of one verified module, and holds all that is prepared for them.

    The module must not be edited while the executor is in use.
    """

    def __init__(
        self, module: ModuleOp, kernel_sets: KernelSets, listener: Listener | None = None, output: TextIO | None = None
    ) -> None:
        self.module = module
        self.state: dict[Any, Any] = {}
        """What kernels keep from op to op and from run to run, such as variables. It starts empty."""
        self.listener = listener
        self.output = output
        """Where the program prints; nowhere if None."""
        self._lookup = KernelLookup(kernel_sets)
        self._schedules: dict[FuncOp, FunctionSchedule] = {}
        self._callees: dict[CallOp, FuncOp] = {}
        self._runnable: set[FuncOp] = set()
        self._constants = Constants()
        self._depth = self._iterations = self._calls = 0

    def run(self, function: FuncOp, inputs: Sequence[Any]) -> tuple[Array, ...]:
        self.require_runnable(function)
        if any(type.__class__ is NoneType for type in function.function_type.outputs.data):
            raise Error("a function that returns an absent value cannot be run")
        arrays = checked_inputs(function, inputs)
        self._iterations = self._calls = 0
        token = RUNNING.set(self)
        outputs: tuple[Any, ...] = ()
        try:
            # Overflow to infinity and NaN are results here, not faults. Leaving the block restores the buffer's size.
            with np.errstate(all="ignore"), limits.read_once():
                np.setbufsize(_SHORT_RUN)
                outputs = _unshared(self._run_function(function, arrays), arrays)
        finally:
            RUNNING.reset(token)
            self._detach_state([*arrays, *outputs])
        return outputs

    def require_runnable(self, function: FuncOp) -> None:
        """Schedule each function that may be reached, and report every op that cannot run, before any runs."""
        if function in self._runnable:
            return
        reached, seen = [function], {function}
        for caller in reached:
            if caller not in self._schedules:
                self._schedules[caller] = FunctionSchedule(caller, self._runner_of)
            for callee in map(self._callees.get, self._schedules[caller].calls):
                if callee is not None and callee not in seen and callee not in self._runnable:
                    reached.append(callee)
                    seen.add(callee)
        if obstacles := [error for each in reached for error in self._schedules[each].obstacles]:
            raise ErrorList(obstacles)
        self._runnable |= seen

    def print(self, text: str) -> None:
        """For kernels: write the text, as it is, to the program's output."""
        if self.output is not None:
            self.output.write(text)

    def count_iteration(self) -> None:
        """For kernels: raise `Error` once the loops of this run have gone on too long."""
        self._iterations += 1
        limits.LOOP_ITERATIONS.check(self._iterations)

    def call(self, op: CallOp, inputs: Sequence[Any]) -> list[Any]:
        """For kernels: the results of the function that the op calls."""
        self._calls += 1
        limits.CALLS.check(self._calls)
        return self._run_function(self._callees[op], inputs)

    def _runner_of(self, op: Operation) -> Runner:
        if op.name == CallOp.name and isinstance(op, CallOp):  # The name is much quicker to test.
            name = op.callee.root_reference.data
            callee = find_symbol(self.module, name)
            if not isinstance(callee, FuncOp) or callee.is_declaration:
                return self._lookup.for_function(name)
            self._callees[op] = callee
        return self._lookup.for_op(op)

    def _run_function(self, function: FuncOp, inputs: Sequence[Any]) -> list[Any]:
        limits.NESTING.check(self._depth + 1)
        schedule = self._schedules[function]
        self._depth += 1
        try:
            return self._run_region(schedule, {}, function.body, *inputs)
        finally:
            self._depth -= 1

    def _run_region(self, function: FunctionSchedule, frame: dict[int, Any], region: Region, *inputs: Any) -> list[Any]:
        """`frame` holds the values of the call in progress."""
        if (block := region.first_block) is None:
            return []
        arguments, steps, yielded, dead = function.blocks[block]
        if len(inputs) != len(arguments):
            raise Error(f"passes {len(inputs)} values to a region that takes {len(arguments)}")
        for argument, key, value in zip(block.args, arguments, inputs, strict=True):
            frame[key] = checked_argument(argument.type, value)
        if region is function.body:
            function.prepared = function.prepared or prepare_ahead(steps, frame, self._constants)
            if self.listener is None:
                frame |= function.prepared.constants
                steps = function.prepared.steps
        for step in steps:
            op = step.op
            operands = list(map(frame.__getitem__, step.operands))
            leading: tuple[Any, ...] = (self, op) if step.runner.needs_executor else (op,)
            for inner in op.regions:
                leading += (partial(self._run_region, function, frame, inner),)
            try:
                # A listener may keep the values that it is shown.
                if step.owns_operand and self.listener is None:
                    results = step.run_in_place(operands[0], self._constants)
                else:
                    results = step.run(operands, leading, self._constants)
            except (Error, MemoryError) as error:
                raise _raised_by(op, error) from error.__cause__
            if self.listener is not None and (replaced := self.listener(op, operands, results)) is not None:
                results = replaced
            if len(results) == 1:
                frame[step.results[0]] = results[0]
            else:
                for key, value in zip(step.results, results, strict=True):
                    frame[key] = value
            results, value = (), None  # Or they would keep the arrays alive through the next op.
            for key in step.dead:
                frame[key] = None
        outputs = [frame[key] for key in yielded]
        for key in dead:
            frame[key] = None
        return outputs

    def _detach_state(self, callers: Sequence[Any]) -> None:
        """The caller is free to write to its inputs and results, and that must not change a variable."""
        for key, held in self.state.items():
            arrays = (each for each in callers if isinstance(each, np.ndarray))
            if isinstance(held, np.ndarray) and any(np.may_share_memory(held, each) for each in arrays):
                self.state[key] = held.copy()


def _raised_by(op: Operation, error: Error | MemoryError) -> Error:
    if isinstance(error, MemoryError):
        return op_error(op, "needs more memory than there is")
    # The class stays, since callers tell a limit from an undefined result by it.
    located = attach(error, op)
    error.message, error.place, error.args = located.message, located.place, located.args
    return error


def _unshared(results: Sequence[Any], inputs: Sequence[Any]) -> tuple[Any, ...]:
    """The caller is free to write to a result, so it must not be an input, a constant or another result."""
    taken, outputs = {id(_owner(array)) for array in inputs if isinstance(array, np.ndarray)}, list(results)
    for index, result in enumerate(results):
        if isinstance(result, np.ndarray):
            owner = _owner(result)
            own = owner.flags.owndata and result.flags.writeable and owner.nbytes == result.nbytes
            outputs[index] = np.array(result, order="C", copy=None if own and id(owner) not in taken else True)
            taken.add(id(owner))
    return tuple(outputs)


def _owner(array: Array) -> Array:
    return array.base if isinstance(array.base, np.ndarray) else array


def evaluator(kernel_sets: KernelSets) -> Callable[[Operation, Sequence[Array | None]], Sequence[Array] | None]:
    """See `InForce.evaluate`."""
    lookup = KernelLookup(kernel_sets)

    def evaluate(op: Operation, operands: Sequence[Array | None]) -> Sequence[Array] | None:
        try:
            runner = lookup.for_op(op)
        except Error:
            return None
        if not is_plain_function(op, runner):
            return None
        try:
            with np.errstate(all="ignore"):
                np.setbufsize(_SHORT_RUN)
                return ExpectedResults(op, operands).checked(runner.run(op, *operands))
        except (Error, MemoryError) as error:
            raise _raised_by(op, error) from error.__cause__

    return evaluate
