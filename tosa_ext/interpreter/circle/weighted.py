"""Convolutions and matrix products."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import Error
from tosa_ext.interpreter.circle.base import FLOAT_ACTIVATIONS, KERNELS
from tosa_ext.interpreter.circle.hybrid import hybrid_batch_matmul, hybrid_convolution, hybrid_fully_connected
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized import sums as scaling
from tosa_ext.kernels.quantized.binary import Scales
from tosa_ext.kernels.quantized.requantizing import requantizing
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.numerics.circle import stored_bounds, sums_are_wide, transposed_windows, windows_of
from tosa_ext.shapes.windows import Window

_Convolve: TypeAlias = Callable[[ArrayType, Filter, SumWriter | None], PreparedKernel]


def _layer(
    op: circle.WeightedOp,
    convolve: _Convolve,
    x: ArrayType,
    weights: Array,
    windows: Sequence[Window],
    bias: Array | None,
) -> PreparedKernel:
    """Any op with weights that is not hybrid."""
    if x.dtype.kind != "f":
        scales = Scales(affine_of(op.operands[op.MAIN]), affine_of(op.operands[1]), affine_of(op.results[0]))
        weight_zero = scales.rhs.zero
        if len(set(scales.rhs.zeros)) > 1:
            weights, weight_zero = np.subtract(weights, scales.rhs.along_axis(weights.ndim)[1], dtype=np.int16), 0
        return convolve(x, Filter(weights, windows, scales.lhs.zero, weight_zero), _quantized_writer(op, scales, bias))
    writer = _float_writer(op, x.dtype, bias)
    if weights.dtype.kind == "f":
        return convolve(x, Filter(weights, windows), writer)
    # Dequantized weights are too large for a prepared kernel to keep.
    return lambda values: convolve(x, Filter(affine_of(op.operands[1]).dequantize(weights), windows), writer)(values)


def _float_writer(op: circle.WeightedOp, dtype: np.dtype[Any], bias: Array | None) -> SumWriter:
    _, add = SumWriter.plain(dtype) if bias is None else SumWriter.biased(bias.ravel(), dtype)
    activate = FLOAT_ACTIVATIONS[op.fused_activation_function]

    def write(out: Array, sums: Array) -> None:
        add(out, sums)
        activate(out)

    return SumWriter(dtype, write)


def _quantized_writer(op: circle.WeightedOp, scales: Scales, bias: Array | None) -> SumWriter:
    offsets = np.zeros(1, np.int64) if bias is None else bias.ravel().astype(np.int64)
    target = scales.target
    bounds = stored_bounds(op.fused_activation_function, target)
    scaled: Callable[[Array], Array]
    if isinstance(op, circle.FullyConnectedOp) and op.scales_in_float64():
        scaled = partial(scaling.dense_rounded, scales=scaling.product_scales(*scales))
    elif target.dtype == np.int16 and (isinstance(op, circle.FullyConnectedOp) or sums_are_wide(op)):
        scaled = scaling.product_multiplier(*scales).times_wide
    else:
        return requantizing(offsets, scaling.product_multiplier(*scales), target, bounds)

    def write(out: Array, sums: Array) -> None:
        out[...] = target.stored(scaled(sums.astype(np.int64) + offsets)).clip(*bounds)

    return SumWriter(target.dtype, write)


def _is_hybrid(op: circle.WeightedOp, x: ArrayType | Array, weights: Array) -> bool:
    """The arrays' types rule out most ops at once."""
    return x.dtype.kind == "f" and weights.dtype.kind != "f" and circle.is_hybrid(op)


def _depthwise(x: ArrayType, filter: Filter, writer: SumWriter | None = None) -> PreparedKernel:
    """For weights of shape `[1, height, width, channels]`."""
    return depthwise_convolution(x, Filter(filter.weights[0], *filter[1:]), writer)


def _dense(rows: ArrayType, filter: Filter, writer: SumWriter | None) -> PreparedKernel:
    """A convolution of images of one pixel, for weights of shape `[units, depth]`."""
    return convolution(rows, Filter(filter.weights[:, None], *filter[1:]), writer)


@KERNELS.kernel(circle.Conv2DOp, circle.DepthwiseConv2DOp, staged=True)
def conv_2d(op: circle.ConvolutionOp, x: ArrayType, weights: Array, bias: Array | None = None) -> PreparedKernel:
    convolve = convolution if isinstance(op, circle.Conv2DOp) else _depthwise
    windows = windows_of(op, x.shape, weights.shape[1:3])
    if _is_hybrid(op, x, weights):
        return lambda image: hybrid_convolution(op, convolve, image, weights, windows, bias)
    return _layer(op, convolve, x, weights, windows, bias)


@KERNELS.kernel(circle.TransposeConvOp)
def transpose_conv(
    op: circle.TransposeConvOp, shape: Array, weights: Array, x: Array, bias: Array | None = None
) -> Array:
    windows = transposed_windows(op, x.shape, weights.shape[1:3], tuple(shape.tolist()))
    if _is_hybrid(op, x, weights):
        return hybrid_convolution(op, transposed_convolution, x, weights, windows, bias)
    return _layer(op, transposed_convolution, ArrayType.of(x), weights, windows, bias)(x)


@KERNELS.kernel(circle.FullyConnectedOp, staged=True)
def fully_connected(
    op: circle.FullyConnectedOp, x: ArrayType, weights: Array, bias: Array | None = None
) -> PreparedKernel:
    (units, depth), declared = weights.shape, TensorInfo.of_type(op.input.type).shape
    if declared and declared[-1] is None and x.shape[-1] != depth:
        raise Error(f"an unknown last dimension must be the weights' depth, {depth}, got {x.shape[-1]}")
    rows = math.prod(x.shape) // depth
    shape = (*x.shape[:-1], units) if op.keep_num_dims else (rows, units)
    if _is_hybrid(op, x, weights):
        return lambda values: hybrid_fully_connected(op, values.reshape(rows, depth), weights, bias).reshape(shape)
    layer = _layer(op, _dense, ArrayType((rows, 1, depth), x.dtype), weights, [Window(1)], bias)
    return lambda values: layer(values.reshape(rows, 1, depth)).reshape(shape)


@KERNELS.kernel(circle.BatchMatMulOp)
def batch_matmul(op: circle.BatchMatMulOp, x: Array, y: Array) -> Array:
    x, y = x.swapaxes(-1, -2) if op.adjoint_lhs else x, y.swapaxes(-1, -2) if op.adjoint_rhs else y
    if x.dtype.kind == "f":
        return matmul(x, y) if y.dtype.kind == "f" else hybrid_batch_matmul(op, x, y)
    if op.gives_plain_sums():
        return matmul(x, y).astype(np.int32)
    lhs, rhs, target = affine_of(op.lhs), affine_of(op.rhs), affine_of(op.output)
    sums, multiplier = matmul(x, y, lhs.zero, rhs.zero), scaling.product_multiplier(lhs, rhs, target)
    return target.stored(multiplier.times(sums) if x.itemsize == 1 else multiplier.times_wide(sums))
