"""A function's ops as steps in order, with a slot for each value and the step after which it can be freed."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import NoneType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import IsTerminator, Pure

from tosa_ext.dialects.base import attach, op_error
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.shape_checks import is_immutable
from tosa_ext.interpreter.step import Step


class BlockSchedule(NamedTuple):
    arguments: Sequence[int]
    steps: Sequence[Step]
    yielded: Sequence[int]
    dead: Sequence[int]


class FunctionSchedule:
    def __init__(self, function: FuncOp, find_runner: Callable[[Operation], Runner]) -> None:
        """`find_runner` raises `Error` for an op that cannot run."""
        self.blocks: dict[Block, BlockSchedule] = {}
        self.calls: list[CallOp] = []
        self.obstacles: list[Error] = []
        """Why the function cannot run: an error for each op that has no kernel."""
        self.slots: dict[SSAValue, int] = {}
        self._find_runner = find_runner
        self._constants: set[int] = set()
        if len(function.body.blocks) == 1:
            self._schedule(function.body.block)
        else:
            message = f"{quoted(function.sym_name.data)} must have a body of one block to be run"
            self.obstacles.append(op_error(function, message))

    def _slots_of(self, values: Sequence[SSAValue]) -> list[int]:
        slots = self.slots
        return [slots.setdefault(value, len(slots)) for value in values]

    def _schedule(self, block: Block) -> list[int]:
        """Returns the values that the block reads from outside itself."""
        body = list(block.ops)
        is_terminated = body and body[-1].has_trait(IsTerminator, value_if_unregistered=False)
        returned = body.pop().operands if is_terminated else ()
        arguments = self._slots_of(block.args)
        local, steps = set(arguments), []
        last_use: dict[int, list[int]] = {}  # For each value, the `dead` of the last step that touches it.
        for op in body:
            step = self._step(op)
            inner = [self._schedule(nested) for region in op.regions for nested in region.blocks]
            if step is not None:
                for values in step.operands, step.results, *inner:
                    last_use.update(dict.fromkeys(values, step.dead))
                local.update(step.results)
                steps.append(step)
        dead: list[int] = []
        yielded = self._slots_of(returned)
        last_use.update(dict.fromkeys(yielded, dead))
        for value in local:
            last_use.pop(value, dead).append(value)
        self.blocks[block] = BlockSchedule(arguments, steps, yielded, dead)
        return list(last_use)

    def _step(self, op: Operation) -> Step | None:
        try:
            runner = self._find_runner(op)
            if op.regions and any(len(region.blocks) > 1 for region in op.regions):
                raise Error("has a region of several blocks, so it cannot be run")
        except Error as error:
            self.obstacles.append(attach(error, op))
            return None
        if isinstance(op, CallOp):
            self.calls.append(op)
        operands, results = self._slots_of(op.operands), self._slots_of(op.results)
        fixed = [position for position, slot in enumerate(operands) if slot in self._constants]
        if is_constant := len(fixed) == len(operands) and is_plain_function(op, runner):
            self._constants.update(results)
        return Step(op, runner, operands, results, fixed, is_constant)


def is_plain_function(op: Operation, runner: Runner) -> bool:
    """Whether the op's results depend on its operands alone, and are values that no later op can change."""
    if runner.needs_executor or op.regions or not _is_pure(type(op)):
        return False
    return all(is_immutable(result.type) or isinstance(result.type, NoneType) for result in op.results)


@lru_cache(maxsize=1024)
def _is_pure(op_type: type[Operation]) -> bool:
    return op_type.has_trait(Pure)
