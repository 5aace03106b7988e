"""The kernels of the `tosa` dialect, written from the spec's pseudocode."""

from tosa_ext.interpreter.tosa import layout, resize
from tosa_ext.interpreter.tosa.base import KERNELS

__all__ = ["KERNELS", "layout", "resize"]
