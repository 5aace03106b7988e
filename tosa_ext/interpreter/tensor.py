"""The kernel of `tensor.cast`; the executor checks the shape."""

from tosa_ext.dialects.tensor import CastOp
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


@KERNELS.kernel(CastOp)
def cast(op: CastOp, x: Array) -> Array:
    return x
