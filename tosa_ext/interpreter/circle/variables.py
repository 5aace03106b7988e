"""Resource variables, variable tensors and `call_once`. All that they keep is in the executor's state."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.interpreter.executor import Executor
from tosa_ext.interpreter.kernel_set import Body
from tosa_ext.kernels import Array
from tosa_ext.shapes import compatible, format_shape


@KERNELS.kernel(circle.VarHandleOp)
def var_handle(op: circle.VarHandleOp) -> Array:
    """A placeholder: the ops that take a handle find their variable from the IR."""
    return np.zeros((1,) * len(op.infer().shape or ()), np.int32)


@KERNELS.kernel(circle.WritesVariableOp, needs_executor=True)
def write_variable(executor: Executor, op: circle.WritesVariableOp, *operands: Array) -> None:
    executor.state[op.variable()] = operands[-1]


@KERNELS.kernel(circle.ReadsVariableOp, needs_executor=True)
def read_variable(executor: Executor, op: circle.ReadsVariableOp, *handle: Array) -> Array:
    variable = op.variable()
    held: Array | None = executor.state.get(variable)
    if isinstance(op, circle.ReadVariableTensorOp) and (op.is_always_initial() or held is None):
        return op.initial_value()
    if held is None:
        raise Error(f"reads variable {quoted(variable.sym_name)} before any value is assigned to it")
    declared = TensorInfo.of_type(op.output.type)
    if held.dtype != dtype_of(declared.element) or not compatible(held.shape, declared.shape):
        found = f"{held.dtype} of shape {format_shape(held.shape)}"
        raise Error(f"reads a {op.output.type}, but variable {quoted(variable.sym_name)} holds {found}")
    return held


@KERNELS.kernel(circle.CallOnceOp, needs_executor=True)
def call_once(executor: Executor, op: circle.CallOnceOp, body: Body) -> None:
    if (key := (op.name, "has run", op.subgraph)) not in executor.state:
        body()
        executor.state[key] = True
