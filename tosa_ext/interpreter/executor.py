"""Stepping through a function's ops.

xDSL's interpreter keeps every value to the end of the function and prints the module into each error, and both are
built into its loop; so the loop is ours.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region
from xdsl.traits import Pure

from tosa_ext import limits
from tosa_ext.dialects.base import BranchOp, ConstantOp, LoopOp, TensorInfo, TensorOp, attach, op_error
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.interpreter.checks import Verdict
from tosa_ext.interpreter.inputs import checked_inputs
from tosa_ext.interpreter.kernel_set import KernelSet, Runner
from tosa_ext.interpreter.plan import Plan, Step
from tosa_ext.kernels import Array, Form, Stage
from tosa_ext.shapes import compatible, format_shape

Listener: TypeAlias = Callable[[Operation, Sequence[Any], Sequence[Any]], Sequence[Any] | None]
"""Called with each op, its operands and its results. What it returns, unless None, replaces the results."""

_SHORT_RUN = 1024
"""numpy copies broadcast operands to a buffer if their runs are shorter than this. Its default makes that a loss."""

# glibc hands freed memory back to the system, and pays for each page anew, until it has seen a block this large freed.
# That took a quarter of a model's time. The block is never touched.
np.empty(31 << 20, np.uint8)


class Executor:
    """Runs the functions of one verified module."""

    def __init__(
        self, module: ModuleOp, kernel_sets: Callable[[str], Sequence[KernelSet]], listener: Listener | None = None
    ) -> None:
        """`kernel_sets` gives the sets to search, in order, for a dialect's ops."""
        self.module = module
        self.state: dict[Any, Any] = {}
        """What kernels keep from one op to the next, such as variables."""
        self._functions = functions_of(module)
        self._kernel_sets = kernel_sets
        self._listener = listener
        self._runners: dict[type[Operation], Runner | None] = {}
        self._plans: dict[FuncOp, Plan] = {}
        self._frames: list[tuple[Plan, list[Any]]] = []
        """For each call in progress, its plan and the values in its slots."""
        self._iterations = self._calls = 0

    def run(self, function: FuncOp, inputs: Sequence[Any]) -> tuple[Array, ...]:
        self._make_plans(function)
        arrays = checked_inputs(function, inputs)
        self._iterations = self._calls = 0
        # Overflow to infinity and NaN are results here, not faults.
        with np.errstate(all="ignore"):
            np.setbufsize(_SHORT_RUN)
            results = self._call(function, arrays)
        return _unshared(results, arrays)

    def _make_plans(self, function: FuncOp) -> None:
        """Plan each function that may be reached, and report every op that cannot run before any runs."""
        plans: dict[FuncOp, Plan] = {}
        pending = [function]
        for reached in pending:
            if reached.is_declaration or len(reached.body.blocks) > 1:
                raise op_error(reached, f"{quoted(reached.sym_name.data)} must have a body of one block to be run")
            if reached not in plans:
                plans[reached] = plan = Plan.of(reached, self._runner_of, has_constants=self._listener is None)
                pending += map(self._callee, plan.calls)
        if lacking := [op for plan in plans.values() for op in plan.without_kernel]:
            reasons = [op.why_not_runnable() if isinstance(op, TensorOp) else "cannot be run" for op in lacking]
            raise ErrorList(list(map(op_error, lacking, reasons)))
        self._plans = plans

    def _callee(self, op: CallOp) -> FuncOp:
        return self._functions[op.callee.root_reference.data]

    def _runner_of(self, op_type: type[Operation]) -> Runner | None:
        if op_type not in self._runners:
            self._runners[op_type] = self._find_runner(op_type)
        return self._runners[op_type]

    def _find_runner(self, op_type: type[Operation]) -> Runner | None:
        for kernels in self._kernel_sets(op_type.dialect_name()):
            if op_type in kernels.runners:
                return kernels.runners[op_type]
        return next((runner for family, runner in _FAMILIES.items() if issubclass(op_type, family)), None)

    def _call(self, function: FuncOp, inputs: Sequence[Any]) -> list[Any]:
        limits.NESTING.check(len(self._frames) + 1)
        plan = self._plans[function]
        self._frames.append((plan, [None] * len(plan.slots)))
        try:
            return self._run_region(function.body, inputs)
        finally:
            self._frames.pop()

    def _call_op(self, op: CallOp, *inputs: Array) -> list[Any]:
        self._calls += 1
        limits.CALLS.check(self._calls)
        return self._call(self._callee(op), inputs)

    def _branch(self, op: BranchOp, condition: Array, *inputs: Array) -> list[Any]:
        return self._run_region(op.regions[0 if condition.item() else 1], inputs)

    def _loop(self, op: LoopOp, *inputs: Array) -> list[Any]:
        condition, body = op.regions
        carried = list(inputs)
        while True:
            (test,) = self._run_region(condition, carried)
            if test.size != 1:
                raise Error(f"the condition must be one element, got shape {format_shape(test.shape)}")
            if not test.item():
                return carried
            self._iterations += 1
            limits.LOOP_ITERATIONS.check(self._iterations)
            carried = self._run_region(body, carried)

    def _run_region(self, region: Region, inputs: Sequence[Any]) -> list[Any]:
        (plan, values), block = self._frames[-1], region.block
        schedule = plan.schedules[block]
        for argument, slot, array in zip(block.args, schedule.arguments, inputs, strict=True):
            if array is not None and not compatible(TensorInfo.of_type(argument.type).shape, array.shape):
                raise Error(f"passes shape {format_shape(array.shape)} to an argument of type {argument.type}")
            values[slot] = array
        for step in schedule.steps:
            if step.kept is None:
                self._advance(plan, step, values)
            else:
                for slot, kept in step.kept:
                    values[slot] = kept
            for slot in step.dead:
                values[slot] = None
        results = [values[slot] for slot in schedule.yielded]
        for slot in schedule.dead:
            values[slot] = None
        return results

    def _advance(self, plan: Plan, step: Step, values: list[Any]) -> None:
        """Put the step's results in their slots."""
        operands = [values[slot] for slot in step.operands]
        results = self._compute(step, operands)
        if self._listener:
            replaced = self._listener(step.op, operands, results)
            results = results if replaced is None else replaced
        elif step.constant:
            results = plan.keep(step, results)
        for slot, array in zip(step.results, results, strict=True):
            values[slot] = array

    def _compute(self, step: Step, operands: Sequence[Any]) -> Sequence[Any]:
        """The shape rule checks the operands first, and the results after."""
        op, (kernel, needs_executor, staged), verdict = step.op, step.runner, step.verdict
        try:
            if verdict is None or not (verdict.is_final or verdict.holds_for(operands)):
                verdict = Verdict(op, operands, step.constant_operands)
                step.verdict = verdict if step.pure else None
            if staged:
                stage = step.stage[1] if step.stage and step.stage[0] is verdict else _staged(step, verdict, operands)
                return verdict.checked(stage(operands[0]))
            return verdict.checked(kernel(self, op, *operands) if needs_executor else kernel(op, *operands))
        except Error as error:
            raise attach(error, op) from error.__cause__
        except MemoryError:
            raise op_error(op, "needs more memory than there is") from None


def _staged(step: Step, verdict: Verdict, operands: Sequence[Any]) -> Stage:
    """A stage lasts as long as its verdict, if it is made of constants that are kept anyway, and so are read-only."""
    first, *others = operands
    stage: Stage = step.runner.kernel(step.op, Form.of(first), *others)
    if all(
        position in step.constant_operands and (array is None or not array.flags.writeable)
        for position, array in enumerate(others, 1)
    ):
        step.stage = verdict, stage
    return stage


_FAMILIES: Mapping[type[Operation], Runner] = {
    ConstantOp: Runner(ConstantOp.array),
    BranchOp: Runner(Executor._branch, needs_executor=True),
    LoopOp: Runner(Executor._loop, needs_executor=True),
    CallOp: Runner(Executor._call_op, needs_executor=True),
}


def _unshared(results: Sequence[Any], inputs: Sequence[Array]) -> tuple[Array, ...]:
    """The caller is free to write to a result, so it must not be an input, a constant or another result."""
    taken, outputs = {id(_owner(array)) for array in inputs}, []
    for result in results:
        require(result is not None, "a function that returns an absent value cannot be run")
        owner = _owner(result)
        own = owner.flags.owndata and result.flags.writeable and owner.nbytes == result.nbytes
        outputs.append(np.array(result, order="C", copy=None if own and id(owner) not in taken else True))
        taken.add(id(owner))
    return tuple(outputs)


def _owner(array: Array) -> Array:
    return array.base if isinstance(array.base, np.ndarray) else array


def evaluator(
    kernel_sets: Callable[[str], Sequence[KernelSet]],
) -> Callable[[Operation, Sequence[Array | None]], Sequence[Array] | None]:
    """See `InForce.evaluate`."""

    def evaluate(op: Operation, operands: Sequence[Array | None]) -> Sequence[Array] | None:
        executor = Executor(ModuleOp([]), kernel_sets)
        runner = executor._runner_of(type(op))
        if runner is None or runner.needs_executor or not op.has_trait(Pure):
            return None
        with np.errstate(all="ignore"):
            return executor._compute(Step(op, runner, (), (), (), True, False, ()), operands)

    return evaluate
