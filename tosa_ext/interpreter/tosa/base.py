"""What the TOSA kernels share."""

from tosa_ext.interpreter.executor import KernelSet

KERNELS = KernelSet()
