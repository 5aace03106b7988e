"""Operators that the library computes wrongly in some version or case."""

import math
from typing import Any

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.dialects.onnx.operators import IS_RANDOM
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, changed_node, library_kernel, widened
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


@KERNELS.kernel(onnx.SoftmaxOp, onnx.LogSoftmaxOp, onnx.HardmaxOp)
def softmax(op: onnx.OnnxOp, x: Array) -> Any:
    """Before version 13 they work on all axes from `axis` on, which the library does not know."""
    if op.version >= 13:
        return library_kernel(op, x)
    rows = x.reshape(math.prod(x.shape[: op.axis]), math.prod(x.shape[op.axis :]))
    return library_kernel(op, rows, node=changed_node(op, axis=1)).reshape(x.shape)


@KERNELS.kernel(onnx.DivOp, onnx.ModOp)
def division(op: onnx.OnnxOp, a: Array, b: Array) -> Any:
    """The library gives 0 for an integer that is divided by 0."""
    require(b.dtype.kind not in "iu" or not a.size or b.all(), "divides an integer by zero")
    return library_kernel(op, a, b)


@KERNELS.kernel(onnx.DropoutOp)
def dropout(op: onnx.OnnxOp, x: Array, ratio: Array | None = None, training: Array | None = None) -> Any:
    require(
        training is None or not training.any() or (ratio is not None and not ratio.any()), f"in training {IS_RANDOM}"
    )
    if len(op.results) == 1:
        return x
    return [x, np.ones(x.shape, x.dtype if op.version < 10 else bool) if is_present(op.results[1]) else None]


@KERNELS.kernel(onnx.ScatterOp)
def scatter(op: onnx.OnnxOp, *operands: Array) -> Any:
    """The library knows it by its new name only."""
    return library_kernel(op, *operands, node=changed_node(op, "ScatterElements"), version=11)


@KERNELS.kernel(onnx.RoiAlignOp)
def roi_align(op: onnx.OnnxOp, *operands: Array) -> Any:
    """The library gives version 10 the coordinates that are the default from 16 on."""
    mode = op.coordinate_transformation_mode or "output_half_pixel"
    return library_kernel(op, *operands, node=changed_node(op, coordinate_transformation_mode=mode))


@KERNELS.kernel(onnx.CumSumOp)
def cumulative_sum(op: onnx.OnnxOp, x: Array, axis: Array) -> Any:
    """Exporters write the axis as a list of one, too."""
    return library_kernel(op, x, axis.squeeze())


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


@KERNELS.kernel(onnx.ErfOp)
def erf(op: onnx.OnnxOp, x: Array) -> Array:
    """The library rounds a float64 to float32 on the way."""
    return np.fromiter(map(math.erf, widened(x).ravel().tolist()), np.float64, x.size).reshape(x.shape).astype(x.dtype)
