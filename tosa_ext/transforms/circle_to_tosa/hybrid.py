"""Hybrid ops, which multiply floats by quantized weights, as the runtime computes them: on integers.

With the pass's option `dequantize_weights` these patterns are left out, and those for floats take the ops.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.circle.numerics import HybridScaling, unsaturated_bounds, weights_affine
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.on_the_fly import SMALLEST_SPAN, blockwise_weight_sums
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.convolutions import convolved, transposed_sums
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.matmul import batch_product
from tosa_ext.transforms.circle_to_tosa.windows import fitted
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.inexact import EPS, wide
from tosa_ext.transforms.to_tosa.on_the_fly import LoweredRows, hybrid_product, quantized_rows, weight_sums
from tosa_ext.transforms.to_tosa.products import ConvolutionWeights, oriented
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub
from tosa_ext.transforms.to_tosa.types import without_offset

ON_INTEGERS = PatternSet()


def signed_weights(build: Lowering, weights: Operand) -> SSAValue:
    """The weights' own bits as i8, even if their type is unsigned."""
    if weights.offset and weights.constant is not None:
        return build.const(weights.constant.view(np.int8))
    return without_offset(build, weights, weights.value)


def _biased(build: Lowering, value: SSAValue, bias: Operand | None) -> SSAValue:
    """Adding 0 matters too: it makes 0 of the -0 that a scale of 0 can give."""
    return add(build, value, 0 if bias is None else build.reshape(bias.value, (dims_of(value)[-1],)))


def _quantized_images(op: circle.WeightedOp, build: Lowering, x: Operand) -> LoweredRows:
    """Each image of the batch has one scale and one zero point. All three parts have rank 4."""
    batch, image = x.dims[0], tuple(map(x.size, (1, 2, 3)))
    rows = quantized_rows(build, build.reshape(x.value, (batch, math.prod(image))), HybridScaling.of(op).asymmetric)
    zeros = None if rows.zeros is None else build.reshape(rows.zeros, (batch, 1, 1, 1))
    return LoweredRows(build.reshape(rows.stored, (batch, *image)), build.reshape(rows.scales, (batch, 1, 1, 1)), zeros)


def _plain_weights(build: Lowering, weights: Operand) -> ConvolutionWeights:
    zero = build.zero_point(0, i8)
    return ConvolutionWeights(signed_weights(build, weights), build.zero_point(0, i32), zero, zero, i32)


def _finished(
    op: circle.WeightedOp, build: Lowering, sums: SSAValue, scales: SSAValue, bias: Operand | None
) -> SSAValue:
    scaling = HybridScaling.of(op)
    value, weight_scales = build.cast(sums, f32), build.const(scaling.weight_scales)
    if scaling.scales_in_turn:
        value = mul(build, mul(build, value, weight_scales), scales)
    else:
        value = mul(build, value, mul(build, scales, weight_scales))
    return activated(build, _biased(build, value, bias), op.fused_activation_function)


@ON_INTEGERS.add(circle.Conv2DOp, circle.DepthwiseConv2DOp)
def _convolution(
    op: circle.ConvolutionOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue | None:
    if not circle.is_hybrid(op):
        return None
    images, own = _quantized_images(op, build, x), _plain_weights(build, weights)
    image, pad = fitted(op, build, images.stored, weights.sizes()[1:3])
    if images.zeros is None:
        return _finished(op, build, convolved(op, build, image, own, pad), images.scales, bias)
    # TOSA's zero points are constants. So the image is padded with its own, which is then taken out of the sums.
    if any(pad):
        centered = build.pad(sub(build, build.cast(image, i32), images.zeros), [(0, 0), pad[:2], pad[2:], (0, 0)])
        image = build.cast(add(build, centered, images.zeros), i8)
    totals = weight_sums(build, own.weights, tuple(axis for axis in range(4) if axis != op.CHANNEL_AXIS))
    excess = mul(build, images.zeros, build.reshape(totals, (weights.size(op.CHANNEL_AXIS),)))
    return _finished(op, build, sub(build, convolved(op, build, image, own, [0] * 4), excess), images.scales, bias)


@ON_INTEGERS.add(circle.TransposeConvOp)
def _transpose_conv(
    op: circle.TransposeConvOp,
    build: Lowering,
    shape: Operand,
    weights: Operand,
    x: Operand,
    bias: Operand | None = None,
) -> SSAValue | None:
    if not circle.is_hybrid(op):
        return None
    images, own = _quantized_images(op, build, x), _plain_weights(build, weights)
    assert images.zeros is not None
    # Each pixel of the result is reached by weights of its own, which an image of ones adds up.
    ones = build.const(np.broadcast_to(np.int8(1), (1, *map(x.size, (1, 2, 3)))))
    excess = mul(build, images.zeros, transposed_sums(op, build, ones, own))
    return _finished(op, build, sub(build, transposed_sums(op, build, images.stored, own), excess), images.scales, bias)


@ON_INTEGERS.add(circle.FullyConnectedOp)
def _fully_connected(
    op: circle.FullyConnectedOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue | None:
    if not circle.is_hybrid(op):
        return None
    (units, depth), scaling, affine = weights.sizes(), HybridScaling.of(op), weights_affine(op.weights)
    matrix = build.reshape(x.value, (element_count(build.result.dims[:-1]), depth))
    rows = quantized_rows(build, matrix, scaling.asymmetric)
    if affine.blocks:
        stored = weights.known("weights that are quantized in blocks").view(np.int8)
        value = _blockwise_product(build, rows, stored, affine.by_rows(units)[0])
    else:
        value = hybrid_product(build, rows, signed_weights(build, weights), scaling.weight_scales)
    value, activation = build.reshape(_biased(build, value, bias), build.result.dims), op.fused_activation_function
    if activation == "TANH":
        return build.emit(tosa.TanhOp, value)
    return value if activation == "NONE" else build.clamp(value, *unsaturated_bounds(activation))


def _blockwise_product(build: Lowering, rows: LoweredRows, weights: Array, scales: Array) -> SSAValue:
    """The blocks are the batch of one matmul. A reduce_sum could add them in any order, so each has an add."""
    assert rows.zeros is not None
    (count, depth), (units, blocks), zero = dims_of(rows.stored), scales.shape, build.zero_point(0, i8)
    left = build.transpose(build.reshape(rows.stored, (count, blocks, (depth or 0) // blocks)), (1, 0, 2))
    right = build.const(weights.reshape(units, blocks, -1).transpose(1, 2, 0))
    sums = build.cast(build.emit(tosa.MatMulOp, left, right, zero, zero, element=i32), f32)
    terms = mul(build, sums, build.const(scales.T[:, None]))
    total = add(build, build.slice_axis(terms, 0, 0, 1), 0)
    for block in range(1, blocks):
        total = add(build, total, build.slice_axis(terms, 0, block, 1))
    excess = mul(build, build.cast(rows.zeros, f32), build.const(blockwise_weight_sums(weights, scales)))
    return mul(build, sub(build, build.reshape(total, (count, units)), excess), rows.scales)


@ON_INTEGERS.add(circle.BatchMatMulOp)
def _batch_matmul(op: circle.BatchMatMulOp, build: Lowering, x: Operand, y: Operand) -> SSAValue | None:
    if not circle.is_hybrid(op):
        return None
    scaling, zero, right = HybridScaling.of(op), build.zero_point(0, i8), oriented(build, y.value, op.adjoint_rhs)
    rows = quantized_rows(build, oriented(build, x.value, op.adjoint_lhs), scaling.asymmetric)
    sums = build.cast(build.reshape(batch_product(build, rows.stored, right, (zero, zero)), build.result.dims), f32)
    if rows.zeros is not None:
        totals = weight_sums(build, right, (len(y.dims) - 2,))
        sums = sub(build, sums, mul(build, build.cast(rows.zeros, f32), build.cast(totals, f32)))
    return _biased(build, mul(build, sums, mul(build, rows.scales, build.const(scaling.weight_scales))), None)


def with_dequantized_weights(op: circle.WeightedOp | circle.BatchMatMulOp) -> Iterator[Inexactness]:
    """The runtime's input is up to half a step off, which is 1/254 of the largest value that shares its scale."""

    def error(result: Array, *operands: Array) -> Array:
        largest, weights = _largest_inputs(op, operands), np.abs(wide(_real_weights(op, operands[1])))
        if isinstance(op, circle.BatchMatMulOp):
            weights = weights.swapaxes(-1, -2) if op.adjoint_rhs else weights
            total, count = weights.sum(-2, keepdims=True), weights.shape[-2]
        else:
            by_channel = np.moveaxis(weights, op.CHANNEL_AXIS, 0).reshape(result.shape[-1], -1)
            total, count = by_channel.sum(1), by_channel.shape[1]
        return _in_shape(op, (largest * (1 / 254 + (count + 8) * EPS) + SMALLEST_SPAN) * total, result)

    def leaves_the_range(result: Array, *operands: Array) -> Array:
        return np.asarray(_in_shape(op, ~(_largest_inputs(op, operands) < 2.0**127), result) | ~np.isfinite(result))

    yield Inexactness("dequantizes the weights, where the runtime quantizes the input", ulps=2, absolute=error)
    yield Inexactness("an infinity or a NaN spoils other results", any_value=True, where=leaves_the_range)


def _real_weights(op: circle.CircleOp, stored: Array) -> Array:
    affine = weights_affine(op.operands[1])
    return affine.dequantize(stored.view(affine.dtype))


def _largest_inputs(op: circle.CircleOp, operands: Sequence[Array]) -> Array:
    """For each row or image, the largest size of a value in it."""
    sizes = np.abs(wide(operands[op.MAIN]))
    if isinstance(op, circle.FullyConnectedOp):
        return np.asarray(sizes.reshape(-1, operands[1].shape[1]).max(1, keepdims=True))
    if isinstance(op, circle.BatchMatMulOp):
        return np.asarray((sizes.swapaxes(-1, -2) if op.adjoint_lhs else sizes).max(-1, keepdims=True))
    return np.asarray(sizes.max((1, 2, 3), keepdims=True))


def _in_shape(op: circle.CircleOp, values: Array, result: Array) -> Array:
    """A fully connected layer's rows may lie along several axes of its result."""
    return values.reshape(*result.shape[:-1], -1) if isinstance(op, circle.FullyConnectedOp) else values
