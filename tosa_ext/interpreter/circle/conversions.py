"""Changing the element type."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.interpreter.circle.base import KERNELS, mapped
from tosa_ext.kernels import Array
from tosa_ext.numerics.circle import pointwise_of


@KERNELS.kernel(circle.CastOp)
def cast(op: circle.CastOp, x: Array) -> Array:
    """Integers wrap. Floats are truncated and saturate, and NaN counts as too large."""
    x, dtype = x.real, dtype_of(op.result_element())
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    limits, wide = np.iinfo(dtype), x.astype(np.float64)
    return np.where(wide < limits.max, np.maximum(wide, limits.min).astype(dtype), dtype.type(limits.max))


@KERNELS.kernel(circle.QuantizeOp)
def quantize(op: circle.QuantizeOp, x: Array) -> Array:
    return mapped(pointwise_of(op), x) if is_quantized(op.input) else affine_of(op.output).quantize(x)


@KERNELS.kernel(circle.DequantizeOp)
def dequantize(op: circle.DequantizeOp, x: Array) -> Array:
    return affine_of(op.input).dequantize(x) if is_quantized(op.input) else x.astype(np.float32)
