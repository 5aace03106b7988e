"""The wrapper around a proposal's kernel, which reports its mistakes at the user's line."""

from functools import wraps

from xdsl.ir import Operation

from tosa_ext.errors import Error
from tosa_ext.interpreter.checks import Verdict
from tosa_ext.interpreter.kernel_set import Kernel
from tosa_ext.kernels import Array
from tosa_ext.mistakes import Origin


def guarded_kernel(function: Kernel, origin: Origin) -> Kernel:
    """The user's own function stays at hand, as `__wrapped__`."""

    @wraps(function)
    def kernel(op: Operation, *operands: Array | None) -> list[Array]:
        what = f"in the kernel of '{op.name}'"
        with origin.guard(what, Error, MemoryError):
            returned = function(op, *map(_read_only, operands))
        with origin.guard(what):
            results = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
            return Verdict(op, operands).checked(results)

    return kernel


def _read_only(array: Array | None) -> Array | None:
    """Other ops may still read an operand, so writing to it is a mistake that must not pass in silence."""
    if array is not None:
        array = array.view()
        array.flags.writeable = False
    return array
