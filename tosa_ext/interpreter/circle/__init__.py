"""The kernels of the Circle dialect, which compute what TFLite's reference kernels do."""

from tosa_ext.interpreter.circle import binary, conversions, layout, logic, reductions, resize, unary, weighted
from tosa_ext.interpreter.circle.base import KERNELS

__all__ = ["KERNELS", "binary", "conversions", "layout", "logic", "reductions", "resize", "unary", "weighted"]
