"""The kernel of `tosa_ext.resize`. It rounds by the mode's definition, never by the lowering's shift."""

from tosa_ext.dialects.tosa_ext import ResizeOp
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.interpreter.tosa.resize import resampling
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.sampling.modes import TAKES_UPPER

KERNELS = KernelSet()


@KERNELS.kernel(ResizeOp, staged=True)
def resize(op: ResizeOp, image: ArrayType, scale: Array, offset: Array, border: Array) -> PreparedKernel:
    return resampling(op, image, scale, offset, border, TAKES_UPPER[op.nearest_mode])
