"""What a function's runs have in common: the order of steps, when each value dies, and what earlier runs found."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import Pure

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.interpreter.checks import Verdict
from tosa_ext.interpreter.kernel_set import Kernel

_PLAN_KEY = "_tosa_ext_plan"
_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, a function keeps this much."""


class Runner(NamedTuple):
    kernel: Kernel
    needs_executor: bool


FindRunner: TypeAlias = Callable[[type[Operation]], Runner | None]


@dataclass(slots=True)
class Step:
    """An op. Values are given as their slots in the frame of a call."""

    op: Operation
    runner: Runner
    operands: Sequence[int]
    results: Sequence[int]
    dead: Sequence[int]
    """The values that nothing reads after this op."""
    pure: bool
    """Whether the op's rule and its results depend on nothing but the op and its operands."""
    constant: bool
    verdict: Verdict | None = None
    kept: Sequence[Any] | None = None


class Schedule(NamedTuple):
    arguments: Sequence[int]
    steps: Sequence[Step]
    yielded: Sequence[int]
    dead: Sequence[int]


class Plan:
    def __init__(self, function: FuncOp, find_runner: FindRunner) -> None:
        self.schedules: dict[Block, Schedule] = {}
        self.calls: list[CallOp] = []
        self.without_kernel: list[Operation] = []
        self.slots: dict[SSAValue, int] = {}
        self._runners: dict[type[Operation], Runner | None] = {}
        self._constants: set[int] = set()
        self._room = _KEPT_BYTES
        self._parts, self._limits = _parts_of(function, []), _limits()
        self._schedule(function.body.block, find_runner)

    @staticmethod
    def of(function: FuncOp, find_runner: FindRunner) -> Plan:
        """The function keeps its plan, which serves for as long as the function, kernels and limits stay the same."""
        plan: Plan | None = vars(function).get(_PLAN_KEY)
        if plan is None or not plan._fits(function, find_runner):
            plan = vars(function)[_PLAN_KEY] = Plan(function, find_runner)
        return plan

    def _fits(self, function: FuncOp, find_runner: FindRunner) -> bool:
        parts = _parts_of(function, [])
        return (
            len(parts) == len(self._parts)
            and all(map(operator.is_, parts, self._parts))
            and self._limits == _limits()
            and all(find_runner(op_type) == runner for op_type, runner in self._runners.items())
        )

    def keep(self, step: Step, results: Sequence[Any]) -> Sequence[Any]:
        """Keep a constant step's results for later runs if there is room. They are read-only from here on."""
        size = 0 if isinstance(step.op, ConstantOp) else sum(array.nbytes for array in results if array is not None)
        if size > self._room:
            return results
        self._room -= size
        step.kept = views = [None if array is None else array.view() for array in results]
        for view in views:
            if view is not None:
                view.flags.writeable = False
        return views

    def _slots_of(self, values: Sequence[SSAValue]) -> list[int]:
        slots = self.slots
        return [slots.setdefault(value, len(slots)) for value in values]

    def _schedule(self, block: Block, find_runner: FindRunner) -> list[int]:
        """Returns the values that the block reads from outside itself."""
        *body, terminator = block.ops
        arguments = self._slots_of(block.args)
        local, steps = set(arguments), []
        last_use: dict[int, list[int]] = {}  # For each value, the `dead` of the last step that touches it.
        for op in body:
            if (runner := self._runner_of(op, find_runner)) is None:
                self.without_kernel.append(op)
            if isinstance(op, CallOp):
                self.calls.append(op)
            operands, results = self._slots_of(op.operands), self._slots_of(op.results)
            inner = [self._schedule(nested, find_runner) for region in op.regions for nested in region.blocks]
            dead: list[int] = []
            for values in operands, results, *inner:
                last_use.update(dict.fromkeys(values, dead))
            local.update(results)
            pure = not inner and _is_pure(type(op))
            if constant := pure and self._constants.issuperset(operands):
                self._constants.update(results)
            if runner is not None:
                steps.append(Step(op, runner, operands, results, dead, pure, constant))
        yielded, dead = self._slots_of(terminator.operands), []
        last_use.update(dict.fromkeys(yielded, dead))
        for value in local:
            last_use.pop(value, dead).append(value)
        self.schedules[block] = Schedule(arguments, steps, yielded, dead)
        return list(last_use)

    def _runner_of(self, op: Operation, find_runner: FindRunner) -> Runner | None:
        if type(op) not in self._runners:
            self._runners[type(op)] = find_runner(type(op))
        return self._runners[type(op)]


@lru_cache(maxsize=1024)
def _is_pure(op_type: type[Operation]) -> bool:
    return op_type.has_trait(Pure)


def _limits() -> tuple[int, int]:
    return limits.RANK.value, limits.TENSOR_BYTES.value


def _parts_of(op: Operation, parts: list[object]) -> list[object]:
    """Add every object that makes up the op. Types and attributes are immutable, so any edit changes the list."""
    parts += (op, *op.operands, *op.properties, *op.properties.values(), *op.attributes, *op.attributes.values())
    for result in op.results:
        parts += (result, result.type)
    for region in op.regions:
        for block in region.blocks:
            parts += (region, block, *block.args, *block.arg_types)
            for inner in block.ops:
                _parts_of(inner, parts)
            parts.append(block)
    return parts
