"""The kernels of constants, branches, loops and calls, which mean the same in every dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from xdsl.dialects.func import CallOp

from tosa_ext.dialects.base import BranchOp, ConstantOp, LoopOp
from tosa_ext.errors import Error
from tosa_ext.interpreter.kernel_set import Body, KernelSet
from tosa_ext.kernels import Array
from tosa_ext.shapes import format_shape

if TYPE_CHECKING:
    from tosa_ext.interpreter.executor import Executor

KERNELS = KernelSet()


@KERNELS.kernel(ConstantOp)
def constant(op: ConstantOp) -> Array:
    return op.array()


@KERNELS.kernel(BranchOp)
def branch(op: BranchOp, then: Body, otherwise: Body, condition: Array, *inputs: Any) -> Any:
    return as_returned((then if condition.item() else otherwise)(*inputs))


@KERNELS.kernel(LoopOp, needs_executor=True)
def loop(executor: Executor, op: LoopOp, condition: Body, body: Body, *inputs: Any) -> Any:
    carried = list(inputs)
    while True:
        (test,) = condition(*carried)
        if test.size != 1:
            raise Error(f"the condition must be one element, got shape {format_shape(test.shape)}")
        if not test.item():
            return as_returned(carried)
        executor.count_iteration()
        carried = body(*carried)


@KERNELS.kernel(CallOp, needs_executor=True)
def call(executor: Executor, op: CallOp, *inputs: Any) -> Any:
    return as_returned(executor.call(op, inputs))


def as_returned(results: list[Any]) -> Any:
    """An op's results as a kernel returns them: one alone, and any other number in a list."""
    return results[0] if len(results) == 1 else results
