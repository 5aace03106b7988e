"""The kernels of the `tosa` dialect, written from the spec's pseudocode."""

from tosa_ext.interpreter.tosa import (
    conversion,
    convolution,
    elementwise,
    fft,
    layout,
    pooling,
    reductions,
    resize,
    scaling,
    variables,
)
from tosa_ext.interpreter.tosa.base import KERNELS

__all__ = [
    "KERNELS",
    "conversion",
    "convolution",
    "elementwise",
    "fft",
    "layout",
    "pooling",
    "reductions",
    "resize",
    "scaling",
    "variables",
]
