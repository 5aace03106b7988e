"""Variables. The executor's state holds those that were written; the others have their initial values."""

from tosa_ext.dialects import tosa
from tosa_ext.errors import Error, quoted
from tosa_ext.interpreter.executor import Executor
from tosa_ext.interpreter.tosa.base import KERNELS
from tosa_ext.kernels import Array


@KERNELS.kernel(tosa.VariableWriteOp, needs_executor=True)
def variable_write(executor: Executor, op: tosa.VariableWriteOp, value: Array) -> None:
    executor.state[op.variable()] = value


@KERNELS.kernel(tosa.VariableReadOp, needs_executor=True)
def variable_read(executor: Executor, op: tosa.VariableReadOp) -> Array:
    variable = op.variable()
    if variable in executor.state:
        written: Array = executor.state[variable]
        return written
    if variable.initial_value is None:
        raise Error(f"reads variable {quoted(variable.sym_name)}, which has no initial value, before any write")
    return variable.initial_value.array()
