"""The kernels of the `tosa` dialect, written from the spec's pseudocode."""

from tosa_ext.interpreter.tosa import conversion, convolution, fft, layout, pooling, resize, scaling
from tosa_ext.interpreter.tosa.base import KERNELS

__all__ = ["KERNELS", "conversion", "convolution", "fft", "layout", "pooling", "resize", "scaling"]
