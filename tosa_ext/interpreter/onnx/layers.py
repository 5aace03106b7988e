"""Normalizations and other common layers that the library computes slowly, wrongly or not at all."""

from typing import Any

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.memo import remembered
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.onnx.base import KERNELS, channels_first, channels_last, library_kernel, widened
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import along_line


@KERNELS.kernel(onnx.ReluOp, in_place=lambda op, x: x.clip(0, np.inf, out=x))
def relu(op: onnx.OnnxOp, x: Array) -> Array:
    """numpy's `clip` is three times as fast as its `maximum`."""
    result: Array = x.clip(0, np.inf) if x.dtype == np.float32 else np.maximum(x, x.dtype.type(0))
    return result


@KERNELS.kernel(onnx.ConstantOfShapeOp)
def filled(op: onnx.OnnxOp, shape: Array) -> Array:
    """A model saved without weights makes each with this op, and the library's kernel is slow to set up."""
    value = remembered(op, "value", lambda: np.float32(0) if op.value is None else op.value.array().reshape(()))
    return np.full(shape.tolist(), value)


@KERNELS.kernel(onnx.BatchNormalizationOp)
def batch_normalization(op: onnx.OnnxOp, x: Array, *parameters: Array) -> Any:
    """Before version 14 the library wrongly assumes training whenever the node states a `momentum`."""
    is_training, is_spatial, epsilon = remembered(op, "modes", lambda: (op.training_mode, op.spatial != 0, op.epsilon))
    if is_training:
        return library_kernel(op, *map(widened, (x, *parameters)))
    require(len(op.results) == 1, "has the outputs of training, which before version 14 are not supported")
    expected = (x.shape[1:2] or (1,)) if is_spatial else x.shape[1:]
    if any(each.shape != expected for each in parameters):
        raise Error(f"its parameters must have shape {list(expected)}")
    scale, bias, mean, variance = map(widened, parameters)
    factor = scale / np.sqrt(variance + epsilon)
    shift, values = bias - mean * factor, widened(x)
    if is_turned := is_spatial and x.ndim > 2:
        values = channels_last(values)
        if values.flags.c_contiguous:
            factor, shift = along_line(factor, values.shape), along_line(shift, values.shape)
    result = values * factor
    result += shift
    return (channels_first(result) if is_turned else result).astype(x.dtype, copy=False)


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
