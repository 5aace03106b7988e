"""State that lasts from call to call: resource variables, variable tensors, and the code that initializes them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import ClassVar, NamedTuple

import numpy as np
from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import BlockArgument, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import operand_def, region_def, result_def, traits_def
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from tosa_ext.dialects.base import TENSOR, BranchOp, LoopOp, TensorInfo, WrapsStorage, dtype_of, str_prop
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.circle.base import CIRCLE, CircleOp, SingleResultOp, element_type, kind_of, require_single
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import format_shape, static


@CIRCLE.attribute
class ResourceType(ParametrizedAttribute, TypeAttribute, WrapsStorage):
    """The element type of a resource variable's handle. The runtime stores a handle as an i32."""

    name = "circle.resource"

    def storage_type(self) -> IntegerType:
        return i32


class ModelVariable(NamedTuple):
    """What identifies a variable across all of a model's functions."""

    container: str | None
    """None for a variable tensor."""
    name: str

    @property
    def sym_name(self) -> str:
        """Its name in reports, and after lowering."""
        return f"{self.container}/{self.name}" if self.container else self.name


@CIRCLE.op
class VarHandleOp(SingleResultOp):
    """The handle of a resource variable. All handles with the same container and name stand for one variable."""

    name = "circle.var_handle"
    OPERATOR = Builtin("VAR_HANDLE", "VarHandleOptions")
    container = str_prop(default="")
    shared_name = str_prop(default="")

    def verify_types(self) -> None:
        _require_handle(self.output)

    def infer(self) -> TensorInfo:
        handle = TensorInfo.of_type(self.output.type)
        require_single(handle, "a handle")
        return handle.with_shape(() if handle.shape is None else (1,) * len(handle.shape))

    def moves_data(self) -> bool:
        return True


class CircleVariableOp(CircleOp):
    """An op that reads or writes a variable."""

    def variable(self) -> ModelVariable:
        raise NotImplementedError

    def moves_data(self) -> bool:
        return True


class ReadsVariableOp(CircleVariableOp):
    output = result_def(TENSOR)
    traits = traits_def(MemoryReadEffect())

    def infer(self, *handle: TensorInfo) -> TensorInfo:
        return TensorInfo.of_type(self.output.type)


class WritesVariableOp(CircleVariableOp):
    """Its last operand is the variable's new value."""

    traits = traits_def(MemoryWriteEffect())

    def infer(self, *operands: TensorInfo) -> Sequence[TensorInfo]:
        return ()


class _ResourceAccessOp(CircleVariableOp):
    handle = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        _require_handle(self.handle)

    def variable(self) -> ModelVariable:
        return _variable_behind(self.handle)


@CIRCLE.op
class ReadVariableOp(_ResourceAccessOp, ReadsVariableOp):
    """The value that a resource variable holds now. It is an error if none has been assigned."""

    name = "circle.read_variable"
    OPERATOR = Builtin("READ_VARIABLE", "ReadVariableOptions")


@CIRCLE.op
class AssignVariableOp(_ResourceAccessOp, WritesVariableOp):
    """Gives a resource variable a new value."""

    name = "circle.assign_variable"
    OPERATOR = Builtin("ASSIGN_VARIABLE", "AssignVariableOptions")
    value = operand_def(TENSOR)


class VariableTensorOp(CircleVariableOp):
    """An access to a tensor that a model marks as `is_variable`. No operator of the model stands for it."""

    tensor_name = str_prop()

    def variable(self) -> ModelVariable:
        return ModelVariable(None, self.tensor_name)

    def verify_types(self) -> None:
        super().verify_types()
        for type in self.result_types:
            if static(shape := TensorInfo.of_type(type).shape) is None:
                raise Error(f"a variable tensor must have a fixed shape, got {format_shape(shape)}")


@CIRCLE.op
class ReadVariableTensorOp(VariableTensorOp, ReadsVariableOp):
    """The value that a variable tensor holds now. It starts with zeros, or with its zero point if it is int8."""

    name = "circle.read_variable_tensor"

    def is_always_initial(self) -> bool:
        """The runtime resets a subgraph's variable tensors whenever an op enters the subgraph."""
        parent = self.parent_op()
        if isinstance(parent, LoopOp):
            raise Error("a variable tensor in a loop is not supported, since the runtime may reset it in any round")
        if not isinstance(parent, CircleOp):
            return False
        earlier = takewhile(lambda op: op is not self, self.parent.ops if self.parent else ())
        return not any(isinstance(op, WriteVariableTensorOp) and op.tensor_name == self.tensor_name for op in earlier)

    def initial_value(self) -> Array:
        info = TensorInfo.of_type(self.output.type)
        quant = quantization_of(info.element)
        fill = quant.zero_points[0] if quant and quant.axis is None and kind_of(info.element) == "qi8" else 0
        return np.broadcast_to(np.array(fill, dtype_of(info.element)), static(info.shape) or ())


@CIRCLE.op
class WriteVariableTensorOp(VariableTensorOp, WritesVariableOp):
    """Gives a variable tensor a new value, which in a model the operator that computes the value does."""

    name = "circle.write_variable_tensor"
    value = operand_def(TENSOR)


@CIRCLE.op
class CallOnceOp(CircleOp):
    """Runs its region, unless a `call_once` with the same `subgraph` has run since the initial state."""

    name = "circle.call_once"
    OPERATOR = Builtin("CALL_ONCE", "CallOnceOptions", subgraphs=("init_subgraph_index",), not_stored=("subgraph",))
    subgraph = str_prop(default="init")
    body = region_def()
    traits = traits_def(MemoryWriteEffect())

    ATTRIBUTE_HINTS: ClassVar = {"session_init_function": "holds the code that it runs as a region, and not by name"}

    def infer(self) -> Sequence[TensorInfo]:
        require(not yielded(self.body) and not self.body.block.args, "its region must take and yield nothing")
        return ()

    def moves_data(self) -> bool:
        return True


def _require_handle(value: SSAValue) -> None:
    if not isinstance(element := element_type(value), ResourceType):
        raise Error(f"a handle must have elements of !circle.resource, got {kind_of(element)}")


def _variable_behind(handle: SSAValue) -> ModelVariable:
    """Follows the handle through branches and loops, back to the `var_handle` ops that can have made it."""
    found, seen, pending = set(), {handle}, [handle]
    for value in pending:
        if isinstance(value.owner, VarHandleOp):
            found.add(ModelVariable(value.owner.container, value.owner.shared_name))
        else:
            pending += (sources := set(_sources(value)) - seen)
            seen |= sources
    require(len(found) == 1, "its handle may stand for several variables, and a choice at run time is not supported")
    return found.pop()


def _sources(value: SSAValue) -> list[SSAValue]:
    """The values of which an argument or a result of a branch or a loop may be a copy."""
    is_argument, index = isinstance(value, BlockArgument), getattr(value, "index", 0)
    op = value.owner.parent_op() if is_argument else value.owner
    if isinstance(op, BranchOp):
        return [op.operands[index + 1]] if is_argument else [yielded(region)[index] for region in op.regions]
    if isinstance(op, LoopOp):
        return [op.operands[index], yielded(op.regions[1])[index]]
    raise Error("its handle must come from a circle.var_handle of the same function; `inline` may help")
