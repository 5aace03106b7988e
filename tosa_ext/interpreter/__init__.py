"""Running a function on numpy arrays. Every op has a kernel of its own; none is run by lowering it."""

from importlib import import_module

from tosa_ext.interpreter.executor import Executor, Listener, evaluator
from tosa_ext.interpreter.kernel_set import KernelSet

__all__ = ["Executor", "KernelSet", "Listener", "builtin_kernels", "evaluator"]

_DIALECTS_WITH_KERNELS = (
    "tosa",
    "tosa_ext",
    "circle",
    "onnx",
    "check",
    "arith",
    "bufferization",
    "func",
    "memref",
    "tensor",
    "vector",
)


def builtin_kernels(dialect: str) -> KernelSet:
    """The kernels of one dialect, imported on first use."""
    if dialect not in _DIALECTS_WITH_KERNELS:
        return KernelSet()
    kernels: KernelSet = import_module(f"{__name__}.{dialect}").KERNELS
    return kernels
