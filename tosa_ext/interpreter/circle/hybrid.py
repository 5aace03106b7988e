"""Hybrid ops, which multiply floats by quantized weights. As in the runtime, the floats are first quantized too."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.interpreter.circle.base import activated
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.convolution import Filter
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.quantized.on_the_fly import blockwise_product, hybrid_product, quantized_rows
from tosa_ext.numerics.circle import HybridScaling, unsaturated_bounds, weights_affine
from tosa_ext.shapes.windows import Window


def _biased(values: Array, bias: Array | None) -> Array:
    values += np.float32(0) if bias is None else bias.ravel()
    return values


def hybrid_convolution(
    op: circle.WeightedOp,
    convolution: Callable[[ArrayType, Filter], PreparedKernel],
    x: Array,
    weights: Array,
    windows: Sequence[Window],
    bias: Array | None,
) -> Array:
    """Each image of the batch has one scale and one zero point."""
    scaling = HybridScaling.of(op, grouped=x.shape[-1] != weights.shape[-1])
    rows = quantized_rows(x.reshape(len(x), math.prod(x.shape[1:])), scaling.asymmetric)
    images, zeros = rows.stored.reshape(x.shape), rows.zeros.ravel().tolist()
    parts = zip(images[:, None], zeros, strict=True) if len(set(zeros)) > 1 else [(images, max(zeros, default=0))]
    sums = [convolution(ArrayType.of(part), Filter(weights.view(np.int8), windows, zero))(part) for part, zero in parts]
    values, scales = np.concatenate(sums, dtype=np.float32), rows.scales.reshape(-1, 1, 1, 1)
    if scaling.scales_in_turn:
        values = values * scaling.weight_scales * scales
    else:
        values *= scales * scaling.weight_scales
    return activated(_biased(values, bias), op)


def hybrid_fully_connected(op: circle.FullyConnectedOp, x: Array, weights: Array, bias: Array | None) -> Array:
    """`x` is a matrix."""
    scaling, affine = HybridScaling.of(op), weights_affine(op.weights)
    rows, weights = quantized_rows(x, scaling.asymmetric), weights.view(np.int8)
    if affine.blocks:
        values = blockwise_product(rows, weights, affine.by_rows(len(weights))[0])
    else:
        values = hybrid_product(rows, weights, scaling.weight_scales)
    values, activation = _biased(values, bias), op.fused_activation_function
    return np.asarray(np.tanh(values) if activation == "TANH" else values.clip(*unsaturated_bounds(activation)))


def hybrid_batch_matmul(op: circle.BatchMatMulOp, x: Array, y: Array) -> Array:
    """The adjoints have been applied. The runtime takes the zero points out of the sums in floats."""
    scaling = HybridScaling.of(op)
    rows = quantized_rows(x, scaling.asymmetric)
    sums = matmul(rows.stored, y).astype(np.float32)
    if scaling.asymmetric:
        sums -= rows.zeros.astype(np.float32) * y.sum(-2, np.int32, keepdims=True).astype(np.float32)
    return _biased(sums * (rows.scales * scaling.weight_scales), None)
