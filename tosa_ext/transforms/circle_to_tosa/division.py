"""Quotients, remainders and powers, for which TOSA has no op or one that is defined on fewer values."""

import math

from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.kernels.quantized import binary
from tosa_ext.numerics.circle import scales_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.functions import power, quotient, truncated, was_rounded_up
from tosa_ext.transforms.to_tosa.inexact import is_power_of_two
from tosa_ext.transforms.to_tosa.lookups import pair_looked_up
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

PATTERNS = PatternSet()


def _quotient(build: Lowering, x: Operand, y: Operand) -> SSAValue:
    if x.dtype.kind == "i":
        return build.elementwise(tosa.IntDivOp, x.value, y.value)
    return quotient(build, x.value, y.value)


def _require_divisor(y: Operand) -> None:
    if y.constant is not None and y.dtype.kind == "i":
        require((y.constant != y.affine.zero).all(), "integer division by zero")


@PATTERNS.add(circle.DivOp)
def _div(op: circle.DivOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    _require_divisor(y)
    if x.quant is None:
        ratio = _quotient(build, x, y)
    else:
        scales = scales_of(op)
        ratio = pair_looked_up(build, x, y, lambda a, b: scales.target.stored(binary.div(a, b, scales)))
    return activated(build, ratio, op.fused_activation_function)


@PATTERNS.add(circle.FloorDivOp, circle.FloorModOp)
def _floored(op: circle.BinaryOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    _require_divisor(y)
    wants_quotient = isinstance(op, circle.FloorDivOp)
    if x.dtype.kind == "f":
        return (_float_floor_div if wants_quotient else _float_floor_mod)(build, x.value, _power_of_two(y))
    ratio = _quotient(build, x, y)
    remainder = build.elementwise(tosa.SubOp, x.value, build.elementwise(tosa.MulOp, ratio, y.value))
    rounded_up = was_rounded_up(build, remainder, y.value)
    if wants_quotient:
        return build.elementwise(tosa.SubOp, ratio, build.cast(rounded_up, x.element))
    return build.elementwise(tosa.AddOp, remainder, build.elementwise(tosa.SelectOp, rounded_up, y.value, 0))


def _power_of_two(y: Operand) -> SSAValue:
    require(
        is_power_of_two(y.constant),
        "TOSA cannot divide floats exactly, but by a constant power of two from 2^-126 on, "
        "and rounding down would magnify the error",
    )
    return y.value


def _float_floor_div(build: Lowering, x: SSAValue, y: SSAValue) -> SSAValue:
    """A negative quotient that underflows to -0 must still be rounded down to -1."""
    ratio = build.emit(tosa.FloorOp, quotient(build, x, y))
    return select(build, was_rounded_up(build, x, y), build.elementwise(tosa.MinimumOp, ratio, -1), ratio)


def _float_floor_mod(build: Lowering, x: SSAValue, y: SSAValue) -> SSAValue:
    """A truncated quotient times `y` cannot overflow. Where the quotient itself does, `x` is a multiple or infinite."""
    ratio = truncated(build, quotient(build, x, y))
    is_finite = greater(build, math.inf, build.emit(tosa.AbsOp, ratio))
    remainder = select(build, is_finite, sub(build, x, mul(build, ratio, y)), mul(build, x, 0))
    return select(build, was_rounded_up(build, remainder, y), add(build, remainder, y), remainder)


@PATTERNS.add(circle.PowOp)
def _pow(op: circle.PowOp, build: Lowering, x: Operand, y: Operand) -> SSAValue:
    return power(build, x.value, y.value)
