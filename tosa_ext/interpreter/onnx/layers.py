"""Normalizations and other common layers that the library computes slowly, wrongly or not at all."""

from typing import Any

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, library_kernel, widened
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import along_line


@KERNELS.kernel(onnx.ReluOp)
def relu(op: onnx.OnnxOp, x: Array) -> Array:
    """numpy's `clip` is three times as fast as its `maximum`."""
    result: Array = x.clip(0, np.inf) if x.dtype == np.float32 else np.maximum(x, x.dtype.type(0))
    return result


@KERNELS.kernel(onnx.BatchNormalizationOp)
def batch_normalization(op: onnx.OnnxOp, x: Array, *parameters: Array) -> Any:
    """Before version 14 the library takes a `momentum` for a sign of training."""
    if op.training_mode:
        return library_kernel(op, x, *parameters)
    require(len(op.results) == 1, "has the outputs of training, which before version 14 are not supported")
    expected = x.shape[1:] if op.spatial == 0 else x.shape[1:2] or (1,)
    require(all(each.shape == expected for each in parameters), f"its parameters must have shape {list(expected)}")
    scale, bias, mean, variance = map(widened, parameters)
    factor = scale / np.sqrt(variance + op.epsilon)
    terms, values = (mean, factor, bias), widened(x)
    if is_turned := len(expected) == 1 and x.ndim > 2:
        values = values.transpose(0, *range(2, x.ndim), 1)
    mean, factor, bias = (
        along_line(each, values.shape) if is_turned and values.flags.c_contiguous else each for each in terms
    )
    result = values - mean
    result *= factor
    result += bias
    return (result.transpose(0, -1, *range(1, x.ndim - 1)) if is_turned else result).astype(x.dtype, copy=False)


@KERNELS.kernel(onnx.GroupNormalizationOp)
def group_normalization(op: onnx.OnnxOp, x: Array, scale: Array, bias: Array) -> Array:
    """The scale and the bias are for each group in version 18, and for each channel after it."""
    groups = op.num_groups
    require(x.ndim > 1 and groups > 0 and x.shape[1] % groups == 0, f"cannot divide the channels into {groups} groups")
    count = groups if op.version == 18 else x.shape[1]
    require(scale.shape == bias.shape == (count,), f"the scale and the bias must have shape [{count}]")
    if not x.size:
        return x
    rows = widened(x).reshape(len(x), groups, -1)
    normal = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + op.epsilon)
    result: Array = normal.reshape(len(x), count, -1) * widened(scale)[:, None] + widened(bias)[:, None]
    return result.reshape(x.shape).astype(x.dtype)
