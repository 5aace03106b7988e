"""Hybrid ops, which multiply floats by quantized weights, as the runtime computes them: on integers.

With the pass's option `dequantize_weights` these patterns are left out, and those for floats take the ops.
"""

import math

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.on_the_fly import blockwise_weight_sums
from tosa_ext.numerics.circle import HybridScaling, unsaturated_bounds, weights_affine
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.convolutions import convolved, transposed_sums
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.matmul import batch_product
from tosa_ext.transforms.circle_to_tosa.windows import fitted
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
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


def _quantized_images(build: Lowering, x: Operand, scaling: HybridScaling) -> LoweredRows:
    """Each image of the batch has one scale and one zero point. All three parts have rank 4."""
    batch, image = x.dims[0], tuple(map(x.size, (1, 2, 3)))
    rows = quantized_rows(build, build.reshape(x.value, (batch, math.prod(image))), scaling.asymmetric)
    zeros = None if rows.zeros is None else build.reshape(rows.zeros, (batch, 1, 1, 1))
    return LoweredRows(build.reshape(rows.stored, (batch, *image)), build.reshape(rows.scales, (batch, 1, 1, 1)), zeros)


def _plain_weights(build: Lowering, weights: Operand) -> ConvolutionWeights:
    zero = build.zero_point(0, i8)
    return ConvolutionWeights(signed_weights(build, weights), build.zero_point(0, i32), zero, zero, i32)


def _scaled_sums(build: Lowering, sums: SSAValue, images: LoweredRows, scaling: HybridScaling) -> SSAValue:
    value, weight_scales = build.cast(sums, f32), build.const(scaling.weight_scales)
    if scaling.scales_in_turn:
        return mul(build, mul(build, value, weight_scales), images.scales)
    return mul(build, value, mul(build, images.scales, weight_scales))


@ON_INTEGERS.add(circle.Conv2DOp, circle.DepthwiseConv2DOp)
def _convolution(
    op: circle.ConvolutionOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue | None:
    if not circle.is_hybrid(op):
        return None
    scaling = HybridScaling.of(op, grouped=x.size(3) != weights.size(3))
    images, own = _quantized_images(build, x, scaling), _plain_weights(build, weights)
    image, pad = fitted(op, build, images.stored, weights.sizes()[1:3])
    if images.zeros is None:
        sums = convolved(op, build, image, own, pad)
    else:
        # TOSA's zero points are constants. So the image is padded with its own, which is then taken out of the sums.
        if any(pad):
            centered = build.pad(sub(build, build.cast(image, i32), images.zeros), [(0, 0), pad[:2], pad[2:], (0, 0)])
            image = build.cast(add(build, centered, images.zeros), i8)
        totals = weight_sums(build, own.weights, tuple(axis for axis in range(4) if axis != op.CHANNEL_AXIS))
        excess = mul(build, images.zeros, build.reshape(totals, (weights.size(op.CHANNEL_AXIS),)))
        sums = sub(build, convolved(op, build, image, own, [0] * 4), excess)
    value = _biased(build, _scaled_sums(build, sums, images, scaling), bias)
    return activated(build, value, op.fused_activation_function)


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
    scaling = HybridScaling.of(op)
    images, own = _quantized_images(build, x, scaling), _plain_weights(build, weights)
    assert images.zeros is not None
    # Each pixel of the result is reached by weights of its own, which an image of ones adds up.
    ones = build.const(np.broadcast_to(np.int8(1), (1, *map(x.size, (1, 2, 3)))))
    excess = mul(build, images.zeros, transposed_sums(op, build, ones, own))
    sums = sub(build, transposed_sums(op, build, images.stored, own), excess)
    value = _biased(build, _scaled_sums(build, sums, images, scaling), bias)
    return activated(build, value, op.fused_activation_function)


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
