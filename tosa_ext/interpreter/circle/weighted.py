"""Convolutions and matrix products. With a float input, quantized weights are dequantized first."""

from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.circle.numerics import affine_of, stored_bounds, sums_are_wide, transposed_windows, windows_of
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS, activated
from tosa_ext.kernels import Array
from tosa_ext.kernels.convolution import convolve, convolve_depthwise, convolve_transposed
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized import sums as scaling
from tosa_ext.kernels.store import Store


class _Factors(NamedTuple):
    weights: Array
    zero: int = 0
    weight_zero: int = 0


def _factors(source: SSAValue, of_weights: SSAValue, x: Array, weights: Array) -> _Factors:
    if x.dtype.kind == "f":
        return _Factors(weights if weights.dtype.kind == "f" else affine_of(of_weights).dequantize(weights))
    zeros = affine_of(of_weights).zeros
    require(min(zeros) == max(zeros), "the weights must have one zero point for all channels")
    return _Factors(weights, affine_of(source).zero, zeros[0])


def _float_store(op: circle.WeightedOp, x: Array, bias: Array | None) -> Store:
    adding = Store.plain(x.dtype) if bias is None else Store.biased(bias.ravel(), x.dtype)

    def write(out: Array, sums: Array) -> None:
        adding.write(out, sums)
        activated(out, op.fused_activation_function, op.output)

    return Store(x.dtype, write)


def _integer_bias(bias: Array | None) -> Array:
    return np.zeros(1, np.int64) if bias is None else bias.ravel().astype(np.int64)


def _store(op: circle.ConvolutionOp | circle.TransposeConvOp, x: Array, bias: Array | None) -> Store:
    if x.dtype.kind == "f":
        return _float_store(op, x, bias)
    target, bias = affine_of(op.output), _integer_bias(bias)
    multiplier = scaling.convolution_multiplier(affine_of(op.input), affine_of(op.weights), target)
    bounds = stored_bounds(op.fused_activation_function, target)
    if not sums_are_wide(op):
        return scaling.requantizing(bias, multiplier, target, bounds)

    def write(out: Array, sums: Array) -> None:
        out[...] = target.stored(multiplier.times_wide(sums.astype(np.int64) + bias)).clip(*bounds)

    return Store(target.dtype, write)


@KERNELS.kernel(circle.Conv2DOp)
def conv_2d(op: circle.Conv2DOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    weights, zero, weight_zero = _factors(op.input, op.weights, x, weights)
    windows = windows_of(op, x.shape, weights.shape[1:3])
    return convolve(x, weights, windows, zero, weight_zero, _store(op, x, bias))


@KERNELS.kernel(circle.DepthwiseConv2DOp)
def depthwise_conv_2d(op: circle.DepthwiseConv2DOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    weights, zero, weight_zero = _factors(op.input, op.weights, x, weights)
    windows = windows_of(op, x.shape, weights.shape[1:3])
    return convolve_depthwise(x, weights[0], windows, zero, weight_zero, _store(op, x, bias))


@KERNELS.kernel(circle.TransposeConvOp)
def transpose_conv(
    op: circle.TransposeConvOp, shape: Array, weights: Array, x: Array, bias: Array | None = None
) -> Array:
    weights, zero, weight_zero = _factors(op.input, op.weights, x, weights)
    windows = transposed_windows(op, x.shape, weights.shape[1:3], tuple(shape.tolist()))
    return convolve_transposed(x, weights, windows, zero, weight_zero, _store(op, x, bias))


@KERNELS.kernel(circle.FullyConnectedOp)
def fully_connected(op: circle.FullyConnectedOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    weights, *zeros = _factors(op.input, op.weights, x, weights)
    sums = matmul(x.reshape(-1, weights.shape[1]), weights.T, *zeros)
    if op.keep_num_dims:
        sums = sums.reshape(*x.shape[:-1], len(weights))
    if sums.dtype.kind == "f":
        if sums.size:
            _float_store(op, x, bias).write(sums, sums)
        return sums
    target = affine_of(op.output)
    scales = scaling.product_scales(affine_of(op.input), affine_of(op.weights), target)
    stored = target.stored(scaling.dense_rounded(sums + _integer_bias(bias), scales))
    return activated(stored, op.fused_activation_function, op.output)


@KERNELS.kernel(circle.BatchMatMulOp)
def batch_matmul(op: circle.BatchMatMulOp, x: Array, y: Array) -> Array:
    y, *zeros = _factors(op.lhs, op.rhs, x, y)
    sums = matmul(x.swapaxes(-1, -2) if op.adjoint_lhs else x, y.swapaxes(-1, -2) if op.adjoint_rhs else y, *zeros)
    if sums.dtype.kind == "f":
        return sums
    target = affine_of(op.output)
    multiplier = scaling.matmul_multiplier(affine_of(op.lhs), affine_of(op.rhs), target)
    return target.stored(multiplier.times(sums) if x.itemsize == 1 else multiplier.times_wide(sums))
