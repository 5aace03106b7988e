"""Operators that the library computes wrongly in some version or case, or far too slowly."""

from typing import Any

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, library_kernel, widened
from tosa_ext.kernels import Array


@KERNELS.kernel(onnx.BatchNormalizationOp)
def batch_normalization(op: onnx.OnnxOp, x: Array, *parameters: Array) -> Any:
    """Before version 14 the library takes a `momentum` for a sign of training."""
    if op.training_mode:
        return library_kernel(op, x, *parameters)
    require(len(op.results) == 1, "has the outputs of training, which before version 14 are not supported")
    expected = x.shape[1:] if op.spatial == 0 else x.shape[1:2] or (1,)
    require(all(each.shape == expected for each in parameters), f"its parameters must have shape {list(expected)}")
    scale, bias, mean, variance = (
        widened(p).reshape(expected + (1,) * (x.ndim - 1 - len(expected))) for p in parameters
    )
    result = widened(x) - mean
    result *= scale / np.sqrt(variance + op.epsilon)
    result += bias
    return result.astype(x.dtype, copy=False)
