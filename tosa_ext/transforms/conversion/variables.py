"""Making a function read each variable at most once and write it at most once, outside all branches and loops.

Arm's reference model and NPU compilers order ops by their data alone, and take only one writer of a variable.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import IndexType, StringAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import DenseAttr, TensorInfo, dtype_of
from tosa_ext.shapes import static
from tosa_ext.transforms.builder import Builder, known_dims

_Values: TypeAlias = dict[str, SSAValue]
"""What each variable holds at a point of the function, by its name."""


def declaration(name: str, held: TensorInfo) -> tosa.VariableOp:
    shape = DenseAttr.of(np.array([-1 if size is None else size for size in known_dims(held)], np.int64), IndexType())
    return tosa.VariableOp.make(sym_name=name, var_shape=shape, type=held.element, result_types=[])


def read_of(variable: tosa.VariableOp) -> tosa.VariableReadOp:
    name = StringAttr(variable.sym_name)
    return tosa.VariableReadOp.create(result_types=variable.tensor_types(), properties={"name": name})


def write_of(variable: tosa.VariableOp, value: SSAValue) -> tosa.VariableWriteOp:
    return tosa.VariableWriteOp.create(operands=[value], properties={"name": StringAttr(variable.sym_name)})


def access_variables_once(function: FuncOp, variables: Mapping[str, tosa.VariableOp]) -> None:
    """It leaves a function as it is if values cannot carry its state. Regions may use outer values afterwards."""
    accesses = [op for op in function.walk() if isinstance(op, tosa.VariableAccessOp)]
    is_known = all(_has_fixed_shape(variables.get(op.variable_name.data)) for op in accesses)
    if accesses and is_known and not any(map(_hides_state, function.body.walk())):
        _Forwarder(function.body.block, variables).run()


def _has_fixed_shape(variable: tosa.VariableOp | None) -> bool:
    return variable is not None and static(variable.info().shape) is not None


def _hides_state(op: Operation) -> bool:
    if isinstance(op, tosa.WhileOp):
        return any(isinstance(inner, tosa.VariableWriteOp) for inner in op.cond_graph.walk())
    return isinstance(op, CallOp) or (bool(op.regions) and not isinstance(op, tosa.IfOp))


class _Forwarder:
    def __init__(self, body: Block, variables: Mapping[str, tosa.VariableOp]) -> None:
        self._body, self._variables = body, variables
        self._at_entry: _Values = {}
        self._last_writes: dict[str, tosa.VariableWriteOp] = {}

    def run(self) -> None:
        end = list(self._body.ops)[-1]
        for name, value in self._visit(self._body, {}).items():
            write = write_of(self._variables[name], value)
            write.location = self._last_writes[name].location
            self._body.insert_op_before(write, end)

    def _visit(self, block: Block, outer: _Values) -> _Values:
        """From the values that were written before the block to those after it."""
        written = dict(outer)
        for op in list(block.ops):
            if isinstance(op, tosa.VariableWriteOp):
                written[op.variable_name.data], self._last_writes[op.variable_name.data] = op.input1, op
                Rewriter.erase_op(op)
            elif isinstance(op, tosa.VariableReadOp):
                name = op.variable_name.data
                if block is self._body and name not in written and name not in self._at_entry:
                    self._at_entry[name] = op.output1
                else:
                    Rewriter.replace_op(op, [], [self._copy(name, written, op)])
            elif op.regions:
                written |= self._carry_through(op, written)
        return written

    def _copy(self, name: str, written: _Values, user: Operation) -> SSAValue:
        """The variable's present value. It is a copy, since each result of a region must have an op of its own."""
        value = written.get(name) or self._at_entry.get(name) or self._read_at_entry(name, user)
        return Builder.before(user).emit(tosa.IdentityOp, value, result_types=self._variables[name].tensor_types())

    def _read_at_entry(self, name: str, user: Operation) -> SSAValue:
        """The source may never have come to this read, so it must not fail for want of an initial value."""
        variable = self._variables[name]
        if variable.initial_value is None:
            zeros = np.zeros(static(variable.info().shape) or (), dtype_of(variable.type))
            variable.properties["initial_value"] = DenseAttr.of(zeros)
        read = read_of(variable)
        read.location, self._at_entry[name] = user.location, read.output1
        self._body.insert_op_before(read, next(iter(self._body.ops)))
        return read.output1

    def _carry_through(self, op: Operation, written: _Values) -> _Values:
        """Give a branch or a loop a further result for each variable that it writes."""
        writes = (inner for inner in op.walk() if isinstance(inner, tosa.VariableWriteOp))
        types = {name: self._variables[name].tensor_types()[0] for name in (each.variable_name.data for each in writes)}
        is_loop, operands = isinstance(op, tosa.WhileOp), list(op.operands)
        operands += [self._copy(name, written, op) for name in types if is_loop]
        for region in op.regions:
            block = region.block
            carried = {name: block.insert_arg(type, len(block.args)) for name, type in types.items() if is_loop}
            after, end = self._visit(block, written | carried), list(block.ops)[-1]
            if not (is_loop and region is op.regions[0]):
                end.operands = [*end.operands, *(self._copy(name, after, end) for name in types)]
        regions = [op.detach_region(region) for region in op.regions]
        wider = op.create(operands=operands, result_types=[*op.result_types, *types.values()], regions=regions)
        wider.location, count = op.location, len(op.results)
        Rewriter.replace_op(op, wider, wider.results[:count])
        return dict(zip(types, wider.results[count:], strict=True))
