"""What a function's runs have in common: the order of steps, when each value dies, and what earlier runs found."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import Pure

from tosa_ext import limits
from tosa_ext.dialects.base import ConstantOp
from tosa_ext.interpreter.checks import Verdict
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.kernels import Stage

_PLAN_KEY = "_tosa_ext_plan"
_KEPT_BYTES = 4 << 20
"""Of the results that are computed from constants alone, such as widened f16 weights, a function keeps this much."""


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
    """Whether it is pure, and computed from constants alone."""
    constant_operands: Sequence[int]
    """The positions of the operands that are."""
    verdict: Verdict | None = None
    stage: tuple[Verdict, Stage] | None = None
    kept: Sequence[tuple[int, Any]] | None = None
    """The slot and the value of each result."""


class Schedule(NamedTuple):
    arguments: Sequence[int]
    steps: Sequence[Step]
    yielded: Sequence[int]
    dead: Sequence[int]


class Plan:
    def __init__(self, function: FuncOp, find_runner: FindRunner, has_constants: bool) -> None:
        """Without `has_constants`, every op runs every time, and its results may be replaced."""
        self._has_constants = has_constants
        self.schedules: dict[Block, Schedule] = {}
        self.calls: list[CallOp] = []
        self.without_kernel: list[Operation] = []
        self.slots: dict[SSAValue, int] = {}
        self._runners: dict[type[Operation], Runner | None] = {}
        self._constants: set[int] = set()
        self._room = _KEPT_BYTES
        self._schedule(function.body.block, find_runner)
        vars(function)[_PLAN_KEY] = self
        self._fields = list(_fields_of(function))
        self._snapshot, self._limits = list(map(dict, self._fields)), _limits()

    @staticmethod
    def of(function: FuncOp, find_runner: FindRunner, has_constants: bool) -> Plan:
        """The function keeps its plan, which serves for as long as the function, kernels and limits stay the same."""
        plan: Plan | None = vars(function).get(_PLAN_KEY)
        if plan is not None and plan._has_constants == has_constants and plan._fits(find_runner):
            return plan
        return Plan(function, find_runner, has_constants)

    def _fits(self, find_runner: FindRunner) -> bool:
        return (
            self._fields == self._snapshot
            and self._limits == _limits()
            and all(find_runner(op_type) == runner for op_type, runner in self._runners.items())
        )

    def keep(self, step: Step, results: Sequence[Any]) -> Sequence[Any]:
        """Keep a constant step's results for later runs if there is room. They are read-only from here on."""
        size = 0 if isinstance(step.op, ConstantOp) else sum(array.nbytes for array in results if array is not None)
        if size > self._room:
            return results
        self._room -= size
        views = [None if array is None else array.view() for array in results]
        for view in views:
            if view is not None:
                view.flags.writeable = False
        step.kept = list(zip(step.results, views, strict=True))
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
            if constant := pure and self._has_constants and self._constants.issuperset(operands):
                self._constants.update(results)
            if runner is not None:
                fixed = [position for position, slot in enumerate(operands) if slot in self._constants]
                steps.append(Step(op, runner, operands, results, dead, pure, constant, fixed))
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


def _limits() -> tuple[int, ...]:
    return limits.RANK.value, limits.TENSOR_BYTES.value, limits.WORK.value


def _fields_of(function: FuncOp) -> Iterator[dict[str, Any]]:
    """The dictionaries that make up the function. Types and attributes are immutable, so any edit changes one."""
    for op in function.walk():
        yield from (vars(op), op.properties, op.attributes, *map(vars, op.results))
        for region in op.regions:
            yield vars(region)
            for block in region.blocks:
                yield from map(vars, (block, *block.args))
