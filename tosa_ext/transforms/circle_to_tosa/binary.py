"""Sums, products and extremes of two tensors."""

from collections.abc import Mapping

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.kernels.quantized.binary import SQUARING_HEADROOM, common_scale
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.circle import scales_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.functions import where_negative
from tosa_ext.transforms.to_tosa.scaling import centered, halves_away, rescale, stored

PATTERNS = PatternSet()

_COUNTERPARTS: Mapping[type[Operation], type[TensorOp]] = {
    circle.AddOp: tosa.AddOp,
    circle.SubOp: tosa.SubOp,
    circle.MaximumOp: tosa.MaximumOp,
    circle.MinimumOp: tosa.MinimumOp,
}


@PATTERNS.add(circle.AddOp, circle.SubOp)
def _add(op: circle.AddOp | circle.SubOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    combine = _COUNTERPARTS[op.ORIGINAL]
    if x.quant is None:
        total = build.elementwise(combine, x.value, y.value)
    elif op.pot_scale_int16 and (exponents := scales_of(op).exponents()):
        shifts = zip((x, y), exponents, strict=True)
        terms = [rescale(build, term.value, halves_away(min(-power, 17)), round_twice=False) for term, power in shifts]
        total = stored(build, build.elementwise(combine, *terms))
    else:
        headroom = scales_of(op).headroom
        left, right, last = common_scale(scales_of(op), headroom)
        terms = [centered(build, x, headroom, left), centered(build, y, headroom, right)]
        total = stored(build, build.elementwise(combine, *terms), last)
    return activated(build, total, op.fused_activation_function)


@PATTERNS.add(circle.SquaredDifferenceOp)
def _squared_difference(op: circle.SquaredDifferenceOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    def squared(a: SSAValue, b: SSAValue) -> SSAValue:
        difference = build.elementwise(tosa.SubOp, a, b)
        return build.elementwise(tosa.MulOp, difference, difference)

    if x.quant is None:
        return squared(x.value, y.value)
    left, right, last = common_scale(scales_of(op), SQUARING_HEADROOM, 2)
    terms = centered(build, x, SQUARING_HEADROOM, left), centered(build, y, SQUARING_HEADROOM, right)
    return stored(build, squared(*terms), last)


def _product(op: circle.BinaryOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    if x.quant is None:
        return build.elementwise(tosa.MulOp, x.value, y.value)
    product = build.elementwise(tosa.MulOp, centered(build, x), centered(build, y))
    return stored(build, product, scales_of(op).product_multiplier())


@PATTERNS.add(circle.MulOp)
def _mul(op: circle.MulOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    if op.narrows():
        fraction = build.elementwise(tosa.MulOp, build.cast(x.value, i32), build.cast(y.value, i32), shift=15)
        product = stored(build, fraction, halves_away(8), round_twice=False)
    else:
        product = _product(op, build, x, y)
    return activated(build, product, op.fused_activation_function)


@PATTERNS.add(circle.PreluOp)
def _prelu(op: circle.PreluOp, build: Lowering, x: Operand, alpha: Operand) -> SSAValue:
    if x.quant is None:
        return where_negative(build, x.value, _product(op, build, x, alpha), x.value)
    value = centered(build, x)
    positive = stored(build, value, Multiplier.between(x.affine, build.result.affine))
    return where_negative(build, value, _product(op, build, x, alpha), positive)


@PATTERNS.add(circle.MaximumOp, circle.MinimumOp)
def _extreme(op: circle.BinaryOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    values = [side.value if x.dtype.kind == "f" else build.cast(side.value, i32) for side in (x, y)]
    return build.cast(build.elementwise(_COUNTERPARTS[op.ORIGINAL], *values), build.result.element)
