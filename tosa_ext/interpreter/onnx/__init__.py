"""The kernels of the `onnx` dialect: those of `onnx.reference`, and our own where that one is slow or wrong."""

from tosa_ext.families import import_families
from tosa_ext.interpreter.onnx.base import KERNELS

__all__ = ["KERNELS"]

import_families(__name__)
