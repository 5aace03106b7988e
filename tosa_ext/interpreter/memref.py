"""The kernels of the `memref` ops that lead a result to a print."""

from xdsl.dialects import memref

from tosa_ext.interpreter import tensor
from tosa_ext.interpreter.kernel_set import KernelSet

KERNELS = KernelSet()

KERNELS.kernel(memref.CastOp)(tensor.cast)
KERNELS.kernel(memref.DimOp)(tensor.dim)
KERNELS.kernel(memref.LoadOp)(tensor.extract)
KERNELS.kernel(memref.RankOp)(tensor.rank)
