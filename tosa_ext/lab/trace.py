"""Every value of a run, under its name."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects.functions import entry_function
from tosa_ext.dialects.tensor_names import TensorNames
from tosa_ext.errors import quoted
from tosa_ext.formats.mlir import excerpts
from tosa_ext.interpreter import Executor
from tosa_ext.interpreter.inputs import checked_inputs
from tosa_ext.kernels import Array
from tosa_ext.lab.queries import reached_functions
from tosa_ext.workbench import Workbench


def run_traced(
    executor: Executor, function: FuncOp, inputs: Sequence[Any], record: Callable[[str, Any], None]
) -> tuple[Array, ...]:
    """Run the function, and call `record` with a new key and each value, as it is computed.

    A called function's keys start with `NAME/`. In a loop, or in a second call, a key ends in `@1`, `@2` and so on.
    """
    keys: dict[SSAValue, list[str]] = {}
    own = set[str]()
    for reached in reached_functions(executor.module, function):
        prefix = "" if reached is function else f"{quoted(reached.sym_name.data)[1:-1]}/"
        for key, value in TensorNames(reached).keys.items() if reached.body.blocks else ():
            keys.setdefault(value, []).append(prefix + key)
        own = own or {key for each in keys.values() for key in each}
    seen, taken = Counter[SSAValue](), set[str]()

    def record_all(values: Sequence[SSAValue], arrays: Sequence[Any], is_own: bool) -> None:
        for value, array in zip(values, arrays, strict=True):
            for key in keys.get(value, ()):
                if seen[value] or not is_own:
                    key += f"@{seen[value]}" if seen[value] else ""
                    while key in own or key in taken:
                        key += "'"
                    taken.add(key)
                record(key, array)
            seen[value] += 1

    def listen(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        record_all(op.results, results, function.is_ancestor(op))

    executor.listener = listen
    executor.require_runnable(function)
    record_all(function.args, checked_inputs(function, inputs), True)
    return executor.run(function, inputs)


@excerpts()
def trace(workbench: Workbench, module: ModuleOp, inputs: Sequence[Any], entry: str | None) -> dict[str, Any]:
    """The values by their keys, in the order of the run. Each array is a copy, which the caller may write to."""
    values: dict[str, Any] = {}

    def record(key: str, value: Any) -> None:
        values[key] = value.copy() if isinstance(value, np.ndarray) else value

    executor = workbench.executor(module)
    executor.output = sys.stdout
    run_traced(executor, entry_function(module, entry), inputs, record)
    return values
