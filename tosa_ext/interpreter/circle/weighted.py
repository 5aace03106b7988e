"""Convolutions and matrix products."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.circle.numerics import stored_bounds, sums_are_wide, transposed_windows, windows_of
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import Error
from tosa_ext.interpreter.circle.base import FLOAT_ACTIVATIONS, KERNELS, activated
from tosa_ext.interpreter.circle.hybrid import hybrid_batch_matmul, hybrid_convolution, hybrid_fully_connected
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized import sums as scaling
from tosa_ext.kernels.sum_writer import SumWriter


class _Factors(NamedTuple):
    weights: Array
    zero: int = 0
    weight_zero: int = 0


def _factors(source: SSAValue, of_weights: SSAValue, x: Array | ArrayType, weights: Array) -> _Factors:
    if x.dtype.kind == "f":
        return _Factors(weights if weights.dtype.kind == "f" else affine_of(of_weights).dequantize(weights))
    zeros = affine_of(of_weights).zeros
    if min(zeros) != max(zeros):
        centered = np.subtract(weights, affine_of(of_weights).along_axis(weights.ndim)[1], dtype=np.int16)
        return _Factors(centered, affine_of(source).zero)
    return _Factors(weights, affine_of(source).zero, zeros[0])


def _float_store(op: circle.WeightedOp, dtype: np.dtype[Any], bias: Array | None) -> SumWriter:
    _, add = SumWriter.plain(dtype) if bias is None else SumWriter.biased(bias.ravel(), dtype)
    activate = FLOAT_ACTIVATIONS[op.fused_activation_function]

    def write(out: Array, sums: Array) -> None:
        add(out, sums)
        activate(out)

    return SumWriter(dtype, write)


def _integer_bias(bias: Array | None) -> Array:
    return np.zeros(1, np.int64) if bias is None else bias.ravel().astype(np.int64)


def _store(op: circle.ConvolutionOp | circle.TransposeConvOp, x: ArrayType, bias: Array | None) -> SumWriter:
    if x.dtype.kind == "f":
        return _float_store(op, x.dtype, bias)
    target, bias = affine_of(op.output), _integer_bias(bias)
    multiplier = scaling.product_multiplier(affine_of(op.input), affine_of(op.weights), target)
    bounds = stored_bounds(op.fused_activation_function, target)
    if not sums_are_wide(op):
        return scaling.requantizing(bias, multiplier, target, bounds)

    def write(out: Array, sums: Array) -> None:
        out[...] = target.stored(multiplier.times_wide(sums.astype(np.int64) + bias)).clip(*bounds)

    return SumWriter(target.dtype, write)


def _staged(
    op: circle.ConvolutionOp, x: ArrayType, weights: Array, prepare: Callable[[Filter], PreparedKernel]
) -> PreparedKernel:
    windows = windows_of(op, x.shape, weights.shape[1:3])

    def stage() -> PreparedKernel:
        factors, *zeros = _factors(op.input, op.weights, x, weights)
        return prepare(Filter(factors, windows, *zeros))

    # Dequantized weights are too large for a stage to hold.
    return stage() if (x.dtype.kind == "f") == (weights.dtype.kind == "f") else lambda image: stage()(image)


@KERNELS.kernel(circle.Conv2DOp, staged=True)
def conv_2d(op: circle.Conv2DOp, x: ArrayType, weights: Array, bias: Array | None = None) -> PreparedKernel:
    if circle.is_hybrid(op):
        windows = windows_of(op, x.shape, weights.shape[1:3])
        return lambda image: hybrid_convolution(op, convolution, image, weights, windows, bias)
    return _staged(op, x, weights, lambda filter: convolution(x, filter, _store(op, x, bias)))


@KERNELS.kernel(circle.DepthwiseConv2DOp, staged=True)
def depthwise_conv_2d(
    op: circle.DepthwiseConv2DOp, x: ArrayType, weights: Array, bias: Array | None = None
) -> PreparedKernel:
    if circle.is_hybrid(op):
        windows = windows_of(op, x.shape, weights.shape[1:3])
        return lambda image: hybrid_convolution(op, depthwise_convolution, image, weights[0], windows, bias)

    def prepare(filter: Filter) -> PreparedKernel:
        return depthwise_convolution(x, filter._replace(weights=filter.weights[0]), _store(op, x, bias))

    return _staged(op, x, weights, prepare)


@KERNELS.kernel(circle.TransposeConvOp)
def transpose_conv(
    op: circle.TransposeConvOp, shape: Array, weights: Array, x: Array, bias: Array | None = None
) -> Array:
    windows = transposed_windows(op, x.shape, weights.shape[1:3], tuple(shape.tolist()))
    if circle.is_hybrid(op):
        return hybrid_convolution(op, transposed_convolution, x, weights, windows, bias)
    form, (weights, *zeros) = ArrayType.of(x), _factors(op.input, op.weights, x, weights)
    return transposed_convolution(form, Filter(weights, windows, *zeros), _store(op, form, bias))(x)


@KERNELS.kernel(circle.FullyConnectedOp)
def fully_connected(op: circle.FullyConnectedOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    declared = TensorInfo.of_type(op.input.type).shape
    if declared and declared[-1] is None and x.shape[-1] != weights.shape[1]:
        raise Error(f"an unknown last dimension must be the weights' depth, {weights.shape[1]}, got {x.shape[-1]}")
    layer = hybrid_fully_connected if circle.is_hybrid(op) else _dense_layer
    result = layer(op, x.reshape(-1, weights.shape[1]), weights, bias)
    return result.reshape(*x.shape[:-1], len(weights)) if op.keep_num_dims else result


def _dense_layer(op: circle.FullyConnectedOp, rows: Array, weights: Array, bias: Array | None) -> Array:
    factors, *zeros = _factors(op.input, op.weights, rows, weights)
    sums = matmul(rows, factors.T, *zeros)
    if sums.dtype.kind == "f":
        if sums.size:
            _float_store(op, rows.dtype, bias).write(sums, sums)
        return sums
    types, sums = (affine_of(op.input), affine_of(op.weights), affine_of(op.output)), sums + _integer_bias(bias)
    if weights.dtype == np.int16:
        scaled = scaling.product_multiplier(*types).times_wide(sums)
    else:
        scaled = scaling.dense_rounded(sums, scaling.product_scales(*types))
    return activated(affine_of(op.output).stored(scaled), op)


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
