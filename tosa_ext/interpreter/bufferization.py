"""The kernels between tensors and memrefs."""

from xdsl.dialects.bufferization import ToBufferOp, ToTensorOp
from xdsl.ir import Operation

from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


@KERNELS.kernel(ToBufferOp, ToTensorOp)
def copy(op: Operation, x: Array) -> Array:
    """A memref may be written to, and a tensor never changes."""
    return x.copy()
