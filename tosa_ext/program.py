"""A function that is prepared once, and then called many times."""

import sys
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tosa_ext.dialects.functions import entry_function
from tosa_ext.formats.mlir import excerpts
from tosa_ext.kernels import Array
from tosa_ext.pickling import picklable
from tosa_ext.workbench import Proposals, Workbench


class Program:
    """Call it with an array for each input. Variables keep their values from one call to the next.

    It runs its own copy of the module, so later edits of the module do not reach it.
    """

    @excerpts()
    def __init__(self, module: ModuleOp, entry: str | None = None, proposals: Proposals = ()) -> None:
        workbench = Workbench(proposals)
        self._entry, self._proposals = entry, proposals
        own = picklable(workbench.adopted(module).clone(clone_name_hints=False))
        self._function = entry_function(own, entry)
        # Errors name the inputs. Copying every other name would be a large part of the time that compiling takes.
        for argument, named in zip(self._function.args, entry_function(module, entry).args, strict=True):
            argument.name_hint = named.name_hint
        self._executor = workbench.executor(own)
        self._executor.require_runnable(self._function)

    def __call__(self, *inputs: Any) -> tuple[Array, ...]:
        self._executor.output = sys.stdout
        with excerpts():
            return self._executor.run(self._function, inputs)

    def reset(self) -> None:
        """Go back to the initial state. What is prepared stays."""
        self._executor.state.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps the state, and prepares everything else anew. An op that is a key is saved as its position."""
        module, state = self._executor.module, self._executor.state
        variables = {position: state[op] for position, op in enumerate(module.walk()) if op in state}
        others = {key: value for key, value in state.items() if not isinstance(key, Operation)}
        return Program, (module, self._entry, self._proposals), (variables, others)

    def __setstate__(self, state: tuple[dict[int, Any], dict[Any, Any]]) -> None:
        (variables, others), ops = state, list(self._executor.module.walk())
        self._executor.state = others | {ops[position]: value for position, value in variables.items()}
