"""A proposal's kernels: the wrapper that reports their mistakes at the user's line, and the built-in meaning."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from xdsl.ir import Operation, Region

from tosa_ext.dialects.draft import loaded_draft
from tosa_ext.errors import Error
from tosa_ext.interpreter import builtin_kernels
from tosa_ext.interpreter.control_flow import as_returned
from tosa_ext.interpreter.executor import RUNNING
from tosa_ext.interpreter.kernel_set import Body, Kernel
from tosa_ext.interpreter.lookup import KernelLookup
from tosa_ext.interpreter.shape_checks import ExpectedResults, is_immutable
from tosa_ext.mistakes import Origin

_BUILT_IN = KernelLookup(lambda dialect: [builtin_kernels(dialect)])


def builtin_kernel(op: Operation, *arrays: Any) -> Any:
    """What the built-in op that `op` amends or derives from computes, as a kernel returns it.

    It ignores what the proposal adds to that op. If the op has regions, their callables come before the arrays.
    """
    if draft := loaded_draft():
        drafted = next((each for each in type(op).__mro__ if each in draft.kernels.runners), None)
        if drafted:
            return draft.kernels.runners[drafted].kernel.__wrapped__(op, *arrays)
    for array in arrays:
        if hasattr(array, "run_builtin"):  # `prove` follows a kernel on symbolic arrays.
            return array.run_builtin(op, arrays)
    found = _BUILT_IN.nearest(type(op))
    if found is None:
        raise TypeError(f"'{op.name}' derives from no op that has a built-in kernel")
    runner = found[1]
    return runner.run(RUNNING.get(), op, *arrays) if runner.needs_executor else runner.run(op, *arrays)


class _RaisedInRegion(BaseException):
    """Carries an exception from a region past the guard, which would blame it on the kernel that ran the region."""


def guarded_kernel(function: Kernel, origin: Origin, stateful: bool = False) -> Kernel:
    """Wrap a user's kernel, which stays available as `__wrapped__`.

    A `stateful` kernel takes the program's state first, and must be registered with `needs_executor`. Its operands and
    results are copied, so that it may keep them in the state and change them later.
    """

    def run(state: list[Any], op: Operation, *arguments: Any) -> Any:
        what, finished = f"in the kernel of '{op.name}'", False
        bodies, operands = arguments[: len(op.regions)], arguments[len(op.regions) :]
        protect = np.copy if stateful else _read_only
        try:
            with origin.guard(what, Error, MemoryError):
                returned = function(
                    *state,
                    op,
                    *(_guarded_body(*each, lambda: finished) for each in zip(bodies, op.regions, strict=True)),
                    *(protect(x) if is_immutable(t) else x for x, t in zip(operands, op.operand_types, strict=True)),
                )
        except _RaisedInRegion as carrier:
            raise carrier.args[0] from carrier.args[0].__cause__
        finished = True
        with origin.guard(what):
            results = ExpectedResults(op, operands).checked(returned)
        typed = zip(results, op.result_types, strict=True)
        return as_returned([result.copy() if stateful and is_immutable(type) else result for result, type in typed])

    if stateful:
        return wraps(function)(lambda executor, *arguments: run([executor.state], *arguments))
    return wraps(function)(lambda *arguments: run([], *arguments))


def _guarded_body(body: Body, region: Region, is_finished: Callable[[], bool]) -> Body:
    def guarded(*values: Any) -> list[Any]:
        if is_finished():
            raise RuntimeError("a region can be run only until the kernel of its op returns")
        try:
            results = body(*values)
        except Error:
            raise
        except Exception as error:
            raise _RaisedInRegion(error) from None
        types = last.operand_types if results and (last := region.block.last_op) else ()
        return [_read_only(x) if is_immutable(type) else x for x, type in zip(results, types, strict=True)]

    return guarded


def _read_only(array: Any) -> Any:
    """A view that cannot be written to. Other ops may still read an operand, so a kernel must not change it."""
    view = array.view()
    view.flags.writeable = False
    return view
