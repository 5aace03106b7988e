"""The kernel of `tosa_ext.resize`. It rounds by the mode's definition, never by the lowering's shift."""

from tosa_ext.dialects.tosa_ext import ResizeOp
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.interpreter.tosa.resize import resample
from tosa_ext.kernels import Array
from tosa_ext.sampling.modes import TAKES_UPPER

KERNELS = KernelSet()


@KERNELS.kernel(ResizeOp)
def resize(op: ResizeOp, image: Array, scale: Array, offset: Array, border: Array) -> Array:
    return resample(op, image, scale, offset, border, TAKES_UPPER[op.nearest_mode])
