"""SVDF. Its state holds, for each filter, the last few results of the feature weights, with the newest last."""

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.kernels.quantized.fixed_point import INT32_MAX
from tosa_ext.numerics.recurrent import IntegerSvdf
from tosa_ext.transforms.circle_to_tosa import recurrent_parts as parts
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.fixed_point import shifted
from tosa_ext.transforms.to_tosa.reductions import along_rows
from tosa_ext.transforms.to_tosa.scaling import rescale, stored
from tosa_ext.transforms.to_tosa.shorthand import add, mul, sub

PATTERNS = PatternSet()


@PATTERNS.add(circle.SvdfOp)
def _svdf(
    op: circle.SvdfOp,
    build: Lowering,
    x: Operand,
    feature: Operand,
    time: Operand,
    bias: Operand | None,
    state: Operand,
) -> list[SSAValue]:
    batch, (filters, length) = state.size(0), time.sizes()
    rows, units = build.reshape(x.value, (batch, feature.size(1))), filters // op.rank

    def remembered(newest: SSAValue) -> SSAValue:
        newest = build.reshape(newest, (batch, filters, 1))
        if length == 1:
            return newest
        older = build.slice_axis(build.reshape(state.value, (batch, filters, length)), 2, 1, length - 1)
        return build.concat([older, newest], 2)

    def summed(products: SSAValue, offsets: SSAValue | None) -> SSAValue:
        sums = along_rows(build, tosa.ReduceSumOp, build.reshape(products, (batch, units, op.rank * length)))
        sums = build.reshape(sums, (batch, units))
        return sums if offsets is None else add(build, sums, offsets)

    def halves(value: SSAValue) -> list[SSAValue]:
        return [shifted(build, value, 16), build.elementwise(tosa.BitwiseAndOp, value, 0xFFFF)]

    offsets = bias.value if bias else None
    if x.quant is None:
        memory = remembered(parts.float_product(build, [feature], op.asymmetric_quantize_inputs)(build, rows))
        sums = summed(mul(build, memory, parts.float_weights(build, time)), offsets)
        return [parts.activation(build, sums, op.fused_activation_function), build.reshape(memory, state.sizes())]
    scaling = IntegerSvdf.of(op.operands, op.results[0])
    sums = parts.weighted_sums(build, rows, feature.value, zeros=(x.zero_point, 0))
    newest = rescale(build, sums, scaling.to_state, state.element)
    if scaling.state_zero:
        newest = build.cast(add(build, build.cast(newest, i32), scaling.state_zero), state.element)
    memory = remembered(newest)
    centered = (
        sub(build, build.cast(memory, i32), scaling.state_zero) if scaling.state_zero else build.cast(memory, i32)
    )
    products = mul(build, centered, build.cast(time.value, i32))
    if _fits_in_32_bits(time, bias, units):
        sums = summed(products, offsets)
    else:
        # The runtime's sum wraps around, and TOSA's must not overflow. So the halves are added up on their own.
        high, low = map(summed, halves(products), halves(offsets) if offsets else (None, None))
        carry, low = halves(low)
        sums = add(build, build.elementwise(tosa.LogicalLeftShiftOp, add(build, high, carry), 16), low)
    return [stored(build, sums, scaling.to_output), build.reshape(memory, state.sizes())]


def _fits_in_32_bits(time: Operand, bias: Operand | None, units: int) -> bool:
    offsets = np.zeros(1) if bias is None else bias.constant
    if time.constant is None or offsets is None:
        return False
    largest_state = 32768 if time.dtype.itemsize == 2 else 255
    weights = np.abs(time.constant.astype(np.int64)).reshape(units, -1).sum(1)
    return bool((largest_state * weights + np.abs(offsets.astype(np.int64)) <= INT32_MAX).all())
