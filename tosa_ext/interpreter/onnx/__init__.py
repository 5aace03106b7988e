"""The kernels of the `onnx` dialect: those of `onnx.reference`, and our own where that one is slow or wrong."""

from tosa_ext.interpreter.onnx import control_flow, corrections, layers, one_call, recurrent, resize, windows  # noqa: F401
from tosa_ext.interpreter.onnx.base import KERNELS

__all__ = ["KERNELS"]
