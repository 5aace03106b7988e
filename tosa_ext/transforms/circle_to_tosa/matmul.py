"""Matrix products."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i16
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import product_multiplier, product_scales
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.dense_int16 import int16_layer
from tosa_ext.transforms.circle_to_tosa.dense_rounding import exact_rounding
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.products import (
    SUM_TYPES,
    ConvolutionWeights,
    batched,
    float_weights,
    oriented,
    weighted_sums,
)
from tosa_ext.transforms.to_tosa.scaling import int32, stored

PATTERNS = PatternSet()


@PATTERNS.add(circle.FullyConnectedOp)
def _fully_connected(
    op: circle.FullyConnectedOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    _, depth = weights.sizes()

    def product(value: SSAValue, own: ConvolutionWeights) -> SSAValue:
        return own.apply_to_rows(build, value, element_count(build.result.dims[:-1]))

    scales = None if x.quant is None else product_scales(x.affine, weights.affine, build.result.affine)
    if scales is not None and x.element == i16:
        value = int16_layer(build, x, weights, bias, scales, product)
    else:
        value = weighted_sums(build, x, weights, bias, lambda own: product(x.value, own))
        if scales is not None and not op.scales_in_float64():
            value = stored(build, value, Multiplier.of(scales))
        elif scales is not None:
            offset = 0 if bias is None else INT32_MAX if bias.constant is None else magnitude(bias.constant)
            value = _rounded_exactly(build, value, scales, min(255 * 255 * depth + offset, INT32_MAX))
    return activated(build, build.reshape(value, build.result.dims), op.fused_activation_function)


def _rounded_exactly(build: Lowering, sums: SSAValue, scales: Array, largest: int) -> SSAValue:
    multiplier, exceptions, corrections = exact_rounding(scales, build.result.affine, largest)
    value = stored(build, sums, multiplier, round_twice=False)
    for exception, correction in zip(exceptions, build.result.lowered(corrections), strict=True):
        hit = build.elementwise(tosa.EqualOp, sums, int32(build, exception))
        value = build.elementwise(tosa.SelectOp, hit, build.const(correction), value)
    return value


@PATTERNS.add(circle.BatchMatMulOp)
def _batch_matmul(op: circle.BatchMatMulOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    # TOSA multiplies equal types only, so weights are widened to those of the input.
    right = float_weights(build, y) if x.quant is None else build.cast(y.value, x.element)
    are_centered = x.quant is not None and not op.gives_plain_sums()
    zeros = [build.zero_point(side.zero_point if are_centered else 0, x.element) for side in (x, y)]
    left, right = oriented(build, x.value, op.adjoint_lhs), oriented(build, right, op.adjoint_rhs)
    value = batch_product(build, left, right, zeros)
    if are_centered:
        value = stored(build, value, product_multiplier(x.affine, y.affine, build.result.affine))
    return build.reshape(value, build.result.dims)


def batch_product(build: Lowering, left: SSAValue, right: SSAValue, zeros: Sequence[SSAValue]) -> SSAValue:
    """The sums for the op's result, with rank 3."""
    *batch, rows, _ = build.result.dims
    if element_count(dims_of(right)[:-2]) == 1:
        # One matrix serves the whole batch, so the batch is just more rows.
        left = build.reshape(left, (1, element_count((*batch, rows)), dims_of(left)[-1]))
        right = build.reshape(right, (1, *dims_of(right)[-2:]))
    else:
        left, right = batched(build, left, tuple(batch)), batched(build, right, tuple(batch))
    return build.emit(tosa.MatMulOp, left, right, *zeros, element=SUM_TYPES[info_of(left).element])
