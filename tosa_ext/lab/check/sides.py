"""Running one side of a comparison: a function of the first or of the second program."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import Pure

from tosa_ext.dialects.base import ConstantOp, DenseAttr, TensorOp, dtype_of, info_of
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter import Listener
from tosa_ext.kernels import Array
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.queries import element_type, reached_functions
from tosa_ext.lab.signatures import may_lower_to
from tosa_ext.shapes import static
from tosa_ext.workbench import Workbench

FEW_ITERATIONS = 300
"""The limit on a loop for made-up inputs. It is enough to overflow an 8-bit counter."""
OP_WORK = 2000
"""Running an op at all costs about as much as this many elements."""
_OPS_FOR_A_CALL = 8


class InputRefused(Exception):
    """The first program does not accept an input, so there is nothing to compare."""


class LongLoop(InputRefused):
    """The input was given up because a loop ran too long."""


@dataclass(frozen=True, eq=False)
class VisibleValue:
    """Something that a caller can see: a result, a variable after a call, or a printed value."""

    what: str
    array: Array
    op: Operation | None = None
    """The op that stores or prints it."""
    is_state: bool = False

    def in_form_of(self, source: "VisibleValue") -> "VisibleValue":
        """Undo what a lowering may change: the type, or keeping a variable's wide integers as rows of bytes."""
        array, wanted = self.array, source.array
        as_bytes = array.dtype == np.int8 and array.shape in ((wanted.size, 2), (wanted.size, 4))
        if self.is_state and as_bytes and wanted.dtype.kind == "i" and wanted.itemsize >= array.shape[1]:
            array = np.ascontiguousarray(array).view(f"<i{array.shape[1]}").reshape(wanted.shape)
        return replace(self, array=as_source(array, wanted.dtype))


class Side:
    """Runs one function of a module, records what a caller can see, and counts the work."""

    def __init__(self, workbench: Workbench, module: ModuleOp, name: str) -> None:
        self.workbench, self.module, self.name = workbench, module, name
        self.function = self._function(name)
        self.executor = workbench.executor(module)
        self.ops_run = self.elements = 0
        self.steps = 0
        """How many ops the last run finished."""
        self.reached: set[Operation] = set()

    @property
    def work(self) -> int:
        """The cost of all runs so far, in elements. Budgets count this and not time, so that results are repeatable."""
        return OP_WORK * self.ops_run + self.elements

    def count_work(self, op: Operation, results: Sequence[Any]) -> None:
        self.steps += 1
        if not isinstance(op, ConstantOp):
            self.ops_run += 1
            self.elements += sum(getattr(array, "size", 0) for array in results)

    def _function(self, name: str) -> FuncOp:
        function = find_symbol(self.module, name)
        if not isinstance(function, FuncOp):
            raise Error(f"the function {quoted(name)} is gone")
        return function

    @cached_property
    def ops(self) -> list[Operation]:
        """The function's ops at any depth, and those of the functions that it calls."""
        return [op for function in reached_functions(self.module, self.function) for op in function.body.walk()]

    @cached_property
    def fixed_ops(self) -> set[Operation]:
        """The ops whose results are the same for every input, since they follow from constants and static shapes."""
        fixed: set[Operation] = set()
        for op in self.ops:
            if isinstance(op, TensorOp) and op.has_trait(Pure) and not op.regions:
                reads_static_shape = op.name in op_kinds.MEASURING and static(info_of(op.operands[0]).shape) is not None
                if reads_static_shape or all(operand.owner in fixed for operand in op.operands):
                    fixed.add(op)
        return fixed

    @cached_property
    def has_regions(self) -> bool:
        return any(op.regions for op in self.ops)

    def callee(self, op: Operation) -> FuncOp | None:
        """The function that the op calls, if that has a body."""
        found = find_symbol(self.module, op.callee.root_reference.data) if isinstance(op, CallOp) else None
        return found if isinstance(found, FuncOp) and not found.is_declaration else None

    def evaluate(self, op: Operation, operands: Sequence[Any]) -> Sequence[Array] | None:
        """One op's results for other operands; None if it refuses them, or cannot be run alone."""
        try:
            return self.workbench.in_force.evaluate(op, operands)
        except Error:
            return None

    def run(self, case: Case, listener: Listener | None, most: int | None, calls: int = 1) -> list[VisibleValue]:
        """Run the case from the initial state.

        `most` limits how often one op may run, since an input may set a loop's count.
        """
        self.executor.state.clear()
        self.steps = 0
        observed: list[VisibleValue] = []
        writers: dict[Any, tuple[Any, Operation | None]] = {}
        sequence = [*case.earlier, *[(self.name, case.inputs)] * calls]
        for number, (name, inputs) in enumerate(sequence):
            suffix = f" in call {number + 1}" if number else ""
            observed += self._call(self._function(name), inputs, listener, most, writers, suffix)
            observed += self._state(writers, f" after call {number + 1}")
        return observed

    def _call(
        self,
        function: FuncOp,
        inputs: Sequence[Array],
        listener: Listener | None,
        most: int | None,
        writers: dict[Any, tuple[Any, Operation | None]],
        suffix: str,
    ) -> list[VisibleValue]:
        self.ops_run += _OPS_FOR_A_CALL
        runs, state, printed = Counter[Operation](), self.executor.state, list[VisibleValue]()
        *_, end = function.body.block.ops
        # The executor returns copies, but a listener recognises a value by identity. So keep the arrays that it saw.
        returned: dict[SSAValue, Any] = dict.fromkeys(end.operands)

        def listen(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> Sequence[Any] | None:
            runs[op] += 1
            if most and runs[op] > most:
                raise LongLoop(f"a loop takes more than {most} iterations")
            self.count_work(op, results)
            replaced = listener(op, operands, results) if listener else None
            for value, array in zip(op.results, replaced or results, strict=True):
                if value in returned:
                    returned[value] = array
            if not results:
                writers.update({key: (held, op) for key, held in state.items() if any(held is x for x in operands)})
                if self._prints(op):
                    for array in operands:
                        printed.append(VisibleValue(f"printed value {len(printed) + 1}{suffix}", np.asarray(array), op))
            return replaced

        if len(inputs) == len(function.args):
            dtypes = [dtype_of(element_type(argument)) for argument in function.args]
            inputs = list(map(as_lowered, inputs, dtypes))
        self.executor.listener = listen
        try:
            outputs = self.executor.run(function, inputs)
        finally:
            self.executor.listener = None
            self.reached.update(runs)
        arrays = [out if returned[at] is None else returned[at] for at, out in zip(end.operands, outputs, strict=True)]
        named = [(f"the function's result {index}{suffix}", array) for index, array in enumerate(arrays)]
        return [*printed, *(VisibleValue(what, array) for what, array in named if isinstance(array, np.ndarray))]

    def _prints(self, op: Operation) -> bool:
        return op.name == "vector.print" or (isinstance(op, CallOp) and self.callee(op) is None)

    def _state(self, writers: dict[Any, tuple[Any, Operation | None]], suffix: str) -> Iterator[VisibleValue]:
        """Variables are paired by name, so those that share a name are seen only through the results."""
        state = self._initial_state | self.executor.state
        bearers = Counter(getattr(key, "sym_name", key) for key in {*state, *self.variables})
        for key, held in state.items():
            name = getattr(key, "sym_name", key)
            if isinstance(name, str) and isinstance(held, np.ndarray) and bearers[name] == 1:
                written, op = writers.get(key, (held, None))
                same = written.shape == held.shape and written.tobytes() == held.tobytes()
                yield VisibleValue(f"the variable {quoted(name)}{suffix}", written if same else held, op, is_state=True)

    @cached_property
    def _initial_state(self) -> dict[Any, Array]:
        values = {each: getattr(each, "initial_value", None) for each in self.variables}
        return {each: value.array() for each, value in values.items() if isinstance(value, DenseAttr)}

    @cached_property
    def variables(self) -> list[Hashable]:
        """The variables that the function reads or writes."""
        return list(dict.fromkeys(op.variable() for op in self.ops if hasattr(op, "variable")))


def has_dtype(element: Attribute) -> bool:
    try:
        dtype_of(element)
    except Error:
        return False
    return True


def as_lowered(array: Array, dtype: np.dtype[Any]) -> Array:
    """An input in the second program's type, if the change of type is a permitted one."""
    if not may_lower_to(array.dtype, dtype):
        return array
    lowered = array.astype(dtype)
    if (lowered.astype(array.dtype) != array).any():
        raise InputRefused(f"an input does not fit {dtype}, its type in the second program")
    return lowered


def as_source(array: Array, dtype: np.dtype[Any]) -> Array:
    """The second program's value in the first's type, if the change of type is a permitted one."""
    return array.astype(dtype) if may_lower_to(dtype, array.dtype) else array
