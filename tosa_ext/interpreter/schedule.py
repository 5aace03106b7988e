"""A function's ops as steps in order, with the step after which each value can be freed.

The frame of a call holds each value under its `id`, since xDSL hashes a value in Python, which is slower.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import NoneType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation
from xdsl.traits import IsTerminator, Pure

from tosa_ext.dialects.base import attach, op_error
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter.kernel_set import Runner
from tosa_ext.interpreter.shape_checks import is_immutable
from tosa_ext.interpreter.step import PreparedBody, Step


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
        self.body = function.body
        self.prepared: PreparedBody | None = None
        """It is made in the first call."""
        self._find_runner = find_runner
        self._constants: set[int] = set()
        if len(function.body.blocks) == 1:
            self._schedule(function.body.block)
        else:
            message = f"{quoted(function.sym_name.data)} must have a body of one block to be run"
            self.obstacles.append(op_error(function, message))

    def _schedule(self, block: Block) -> list[int]:
        """Returns the values that the block reads from outside itself."""
        body = list(block.ops)
        is_terminated = body and body[-1].has_trait(IsTerminator, value_if_unregistered=False)
        yielded = list(map(id, body.pop().operands)) if is_terminated else []
        arguments = list(map(id, block.args))
        local, steps = list(arguments), list[Step]()
        last_use: dict[int, list[int]] = {}  # For each value, the `dead` of the last step that touches it.
        for op in body:
            step, captured = self._step(op), []
            for region in op.regions:
                for nested in region.blocks:
                    captured += self._schedule(nested)
            if step is not None:
                for value in (*step.operands, *step.results, *captured):
                    last_use[value] = step.dead
                if step.runner.in_place is not None and steps:
                    step.owns_operand = _hands_over(steps[-1], step)
                local += step.results
                steps.append(step)
        dead: list[int] = []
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
        if runner.needs_executor and isinstance(op, CallOp):
            self.calls.append(op)
        operands, results = tuple(map(id, op.operands)), tuple(map(id, op.results))
        if is_constant := self._constants.issuperset(operands) and is_plain_function(op, runner):
            self._constants.update(results)
        return Step(op, runner, operands, results, is_constant)


def _hands_over(previous: Step, step: Step) -> bool:
    """Whether `step` is the only reader of a new array that `previous` makes."""
    is_new = previous.runner.allocates and not previous.is_constant
    return is_new and step.operands == previous.results and step.op.operands[0].has_one_use()


def is_plain_function(op: Operation, runner: Runner) -> bool:
    """Whether the op's results depend on its operands alone, and are values that no later op can change."""
    if runner.needs_executor or op.regions or not _is_pure(type(op)):
        return False
    for result in op.results:  # noqa: SIM110 (twice as fast as `all`)
        if not (is_immutable(result.type) or isinstance(result.type, NoneType)):
            return False
    return True


@lru_cache(maxsize=1024)
def _is_pure(op_type: type[Operation]) -> bool:
    return op_type.has_trait(Pure)
