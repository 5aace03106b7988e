"""Stepping through a function's ops.

xDSL's interpreter keeps every value to the end of the function and prints the module into each error, and both are
built into its loop; so the loop is ours.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp, NoneType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects.base import BranchOp, ConstantOp, LoopOp, TensorInfo, TensorOp, attach, dtype_of, op_error
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import Error, ErrorList, quoted, require
from tosa_ext.interpreter.inputs import checked_inputs
from tosa_ext.kernels import Array
from tosa_ext.shapes import compatible, element_count, format_shape

Kernel: TypeAlias = Callable[..., Any]
KernelT = TypeVar("KernelT", bound=Kernel)

Listener: TypeAlias = Callable[[Operation, Sequence[Any], Sequence[Any]], Sequence[Any] | None]
"""Called with each op, its operands and its results. What it returns, unless None, replaces the results."""


class KernelSet:
    """The kernels of a dialect or a proposal.

    A kernel takes the op and an array for each operand (None for an absent one). It returns an array, or a sequence
    of them if the op has any other number of results, and never writes to its operands.
    """

    def __init__(self) -> None:
        self.plain: dict[type[Operation], Kernel] = {}
        self.with_executor: dict[type[Operation], Kernel] = {}

    def kernel(self, *op_types: type[Operation], needs_executor: bool = False) -> Callable[[KernelT], KernelT]:
        """A decorator. With `needs_executor`, the kernel takes the `Executor` first, for the state of the run."""

        def register(function: KernelT) -> KernelT:
            (self.with_executor if needs_executor else self.plain).update(dict.fromkeys(op_types, function))
            return function

        return register


@dataclass(frozen=True, slots=True)
class _Step:
    op: Operation
    operands: tuple[SSAValue, ...]
    dead: tuple[SSAValue, ...]
    """The values that nothing reads after this op."""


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
        self._kernels: dict[type[Operation], Kernel | None] = {}
        self._schedules: dict[Block, list[_Step]] = {}
        self._values: dict[SSAValue, Any] = {}
        self._call_depth = 0
        self._iterations = 0

    def run(self, function: FuncOp, inputs: Sequence[Any]) -> tuple[Array, ...]:
        self._require_kernels(function)
        arrays = checked_inputs(function, inputs)
        self._iterations = 0
        # Overflow to infinity and NaN are results here, not faults.
        with np.errstate(all="ignore"):
            results = self._call(function, arrays)
        # The caller is free to write to a result, so it must not be an input, a constant or another result.
        outputs: list[Array] = []
        for result in results:
            require(result is not None, "a function that returns an absent value cannot be run")
            shared = not (result.flags.owndata and result.flags.writeable) or any(
                result is other for other in (*arrays, *outputs)
            )
            outputs.append(np.array(result, order="C", copy=True if shared else None))
        return tuple(outputs)

    def _require_kernels(self, function: FuncOp) -> None:
        """Report every op that cannot run before any runs."""
        errors, reached = [], [function]
        for caller in reached:
            if caller.is_declaration or len(caller.body.blocks) > 1:
                raise op_error(caller, f"{quoted(caller.sym_name.data)} must have a body of one block to be run")
            for op in caller.body.walk():
                if isinstance(op, CallOp) and (callee := self._callee(op)) not in reached:
                    reached.append(callee)
                if self._kernel_of(op) is None and op.next_op is not None:
                    errors.append(op_error(op, op.why_not_runnable() if isinstance(op, TensorOp) else "cannot be run"))
        if errors:
            raise ErrorList(errors)

    def _callee(self, op: CallOp) -> FuncOp:
        return self._functions[op.callee.root_reference.data]

    def _kernel_of(self, op: Operation) -> Kernel | None:
        if type(op) not in self._kernels:
            self._kernels[type(op)] = self._find_kernel(type(op))
        return self._kernels[type(op)]

    def _find_kernel(self, op_type: type[Operation]) -> Kernel | None:
        for kernels in self._kernel_sets(op_type.dialect_name()):
            if op_type in kernels.plain:
                return kernels.plain[op_type]
            if op_type in kernels.with_executor:
                return partial(kernels.with_executor[op_type], self)
        families: dict[type[Operation], Kernel] = {
            ConstantOp: ConstantOp.array,
            BranchOp: self._branch,
            LoopOp: self._loop,
            CallOp: lambda op, *inputs: self._call(self._callee(op), inputs),
        }
        return next((kernel for family, kernel in families.items() if issubclass(op_type, family)), None)

    def _call(self, function: FuncOp, inputs: Sequence[Any]) -> list[Any]:
        limits.NESTING.check(self._call_depth + 1)
        caller_values, self._values = self._values, {}
        self._call_depth += 1
        try:
            return self._run_region(function.body, inputs)
        finally:
            self._call_depth -= 1
            self._values = caller_values

    def _branch(self, op: BranchOp, condition: Array, *inputs: Array) -> list[Any]:
        return self._run_region(op.regions[0 if condition.item() else 1], inputs)

    def _loop(self, op: LoopOp, *inputs: Array) -> list[Any]:
        condition, body = op.regions
        carried = list(inputs)
        while True:
            (test,) = self._run_region(condition, carried)
            require(test.size == 1, f"the condition must be one element, got shape {format_shape(test.shape)}")
            if not test.item():
                return carried
            self._iterations += 1
            limits.LOOP_ITERATIONS.check(self._iterations)
            carried = self._run_region(body, carried)

    def _run_region(self, region: Region, inputs: Sequence[Any]) -> list[Any]:
        block, values = region.block, self._values
        for argument, array in zip(block.args, inputs, strict=True):
            if array is not None and not compatible(TensorInfo.of_type(argument.type).shape, array.shape):
                raise Error(f"passes shape {format_shape(array.shape)} to an argument of type {argument.type}")
            values[argument] = array
        if block not in self._schedules:
            self._schedules[block] = _schedule(block)
        *steps, terminator = self._schedules[block]
        for step in steps:
            values.update(zip(step.op.results, self.run_op(step.op, [values[v] for v in step.operands]), strict=True))
            for value in step.dead:
                del values[value]
        results = [values[value] for value in terminator.operands]
        for value in terminator.dead:
            del values[value]
        return results

    def run_op(self, op: Operation, operands: Sequence[Any]) -> Sequence[Any]:
        """One op's results. The shape rule checks the operands first, and the results after."""
        try:
            expected = expected_results(op, operands)
            kernel = self._kernel_of(op)
            assert kernel is not None
            returned = kernel(op, *operands)
            several = isinstance(returned, list | tuple)
            results = checked_results(op, expected, returned if several else [returned] if op.results else [])
        except Error as error:
            raise attach(error, op) from error.__cause__
        except MemoryError:
            raise op_error(op, "needs more memory than there is") from None
        replaced = self._listener and self._listener(op, operands, results)
        return results if replaced is None else replaced


def _schedule(block: Block) -> list[_Step]:
    seen: set[SSAValue] = set()
    steps = []
    for op in reversed(block.ops):
        touched = {*op.results, *(operand for inner in op.walk() for operand in inner.operands)}
        local = {value for value in touched if value.owner is block or value.owner.parent is block}
        steps.append(_Step(op, tuple(op.operands), tuple(local - seen)))
        seen |= local
    return steps[::-1]


def expected_results(op: Operation, operands: Sequence[Any]) -> Sequence[TensorInfo]:
    if not isinstance(op, TensorOp):
        return [TensorInfo.of_type(type) for type in op.result_types]
    expected = op.inferred(
        [
            None if array is None else TensorInfo(array.shape, TensorInfo.of_type(value.type).element, array)
            for value, array in zip(op.operands, operands, strict=True)
        ]
    )
    for info in expected:
        if not isinstance(info.element, NoneType):
            limits.RANK.check(info.rank or 0)
            limits.TENSOR_BYTES.check((element_count(info.shape) or 0) * dtype_of(info.element).itemsize)
    return expected


def checked_results(op: Operation, expected: Sequence[TensorInfo], returned: Sequence[Any]) -> list[Any]:
    require(len(returned) == len(expected), f"kernel returned {len(returned)} results, not {len(expected)}")
    results: list[Any] = []
    for result, info, value in zip(op.results, expected, returned, strict=True):
        if isinstance(info.element, NoneType):
            results.append(None)
            continue
        array, dtype = np.asarray(value), dtype_of(info.element)
        if array.dtype != dtype or not compatible(array.shape, info.shape):
            raise Error(
                f"kernel returned {array.dtype} of shape {format_shape(array.shape)}, "
                f"but the shape rule gives {dtype} of shape {format_shape(info.shape)}"
            )
        if not compatible(array.shape, TensorInfo.of_type(result.type).shape):
            raise Error(f"computed shape {format_shape(array.shape)}, but its result type is {result.type}")
        results.append(array)
    return results
