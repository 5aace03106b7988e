"""Matrix products."""

from xdsl.dialects.builtin import i8
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import product_multiplier, product_scales
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.dense_rounding import emulation
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.products import SUM_TYPES, ConvolutionWeights, batched, factors, oriented
from tosa_ext.transforms.to_tosa.scaling import int32, stored

PATTERNS = PatternSet()


@PATTERNS.add(circle.FullyConnectedOp)
def _fully_connected(
    op: circle.FullyConnectedOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    (units, depth), own = weights.sizes(), ConvolutionWeights.of(build, x, weights, bias)
    rows = build.reshape(x.value, (element_count(build.result.dims[:-1]), 1, 1, depth))
    own = own._replace(weights=build.reshape(own.weights, (units, 1, 1, depth)))
    value = own.apply(build, tosa.Conv2DOp, rows, pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1))
    if x.quant is not None:
        scales = product_scales(x.affine, weights.affine, build.result.affine)
        if x.element == i8:
            offset = 0 if bias is None else INT32_MAX if bias.constant is None else magnitude(bias.constant)
            value = _rounded_exactly(build, value, scales, min(255 * 255 * depth + offset, INT32_MAX))
        else:
            value = stored(build, value, Multiplier.of(scales))
    return activated(build, build.reshape(value, build.result.dims), op.fused_activation_function)


def _rounded_exactly(build: Lowering, sums: SSAValue, scales: Array, largest: int) -> SSAValue:
    multiplier, exceptions, corrections = emulation(scales, build.result.affine, largest)
    value = stored(build, sums, multiplier, round_twice=False)
    for exception, correction in zip(exceptions, build.result.lowered(corrections), strict=True):
        hit = build.elementwise(tosa.EqualOp, sums, int32(build, exception))
        value = build.elementwise(tosa.SelectOp, hit, build.const(correction), value)
    return value


@PATTERNS.add(circle.BatchMatMulOp)
def _batch_matmul(op: circle.BatchMatMulOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    *batch, rows, _ = build.result.dims
    right, *zeros = factors(build, x, y)
    left, right = oriented(build, x.value, op.adjoint_lhs), oriented(build, right, op.adjoint_rhs)
    if element_count(y.dims[:-2]) == 1:
        # One matrix serves the whole batch, so the batch is just more rows.
        left = build.reshape(left, (1, element_count((*batch, rows)), dims_of(left)[-1]))
        right = build.reshape(right, (1, *dims_of(right)[-2:]))
    else:
        left, right = batched(build, left, tuple(batch)), batched(build, right, tuple(batch))
    value = build.emit(tosa.MatMulOp, left, right, *zeros, element=SUM_TYPES[x.element])
    if x.quant is not None:
        value = stored(build, value, product_multiplier(x.affine, y.affine, build.result.affine))
    return build.reshape(value, build.result.dims)
