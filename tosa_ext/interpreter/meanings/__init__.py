"""What each built-in op means, in plain numpy that follows the spec's pseudocode, REQUIREs included.

A meaning takes what a kernel takes. It runs on real arrays, which tests the tuned kernels, and on the symbolic arrays
of `prove`. So it never branches on a value, and states a REQUIRE as `require(condition.all(), message)`.
"""

from importlib import import_module

from xdsl.ir import Operation

from tosa_ext.interpreter import builtin_kernels
from tosa_ext.interpreter.kernel_set import Kernel
from tosa_ext.interpreter.meanings.base import MEANINGS

_TOSA = ("elementwise", "layout", "reductions", "resize", "scaling", "windows")
_CIRCLE = ("circle_by_kernel", "circle_elementwise", "circle_sums")
_MODULES = {"tosa": _TOSA, "tosa_ext": _TOSA, "tensor": ("layout",), "check": ("expectations",), "circle": _CIRCLE}


def meaning_of(op: Operation) -> Kernel | None:
    """The meaning of the built-in op that this one is or amends; None if it has none, or none for these types."""
    for ancestor in type(op).__mro__:
        dialect = getattr(ancestor, "name", "").partition(".")[0]
        if ancestor in builtin_kernels(dialect).runners:
            for name in _MODULES.get(dialect, ()):
                import_module(f"{__name__}.{name}")
            return next((function for covers, function in MEANINGS.get(ancestor, ()) if covers(op)), None)
    return None
