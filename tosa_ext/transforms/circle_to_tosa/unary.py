"""Functions of one tensor, activations among them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp, info_of
from tosa_ext.dialects.circle.numerics import CLAMPS, pointwise_of
from tosa_ext.kernels.activations import GELU_CUBIC, GELU_SLOPE
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.transforms.circle_to_tosa.fused import clamped
from tosa_ext.transforms.circle_to_tosa.lookups import looked_up
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand
from tosa_ext.transforms.circle_to_tosa.scaling import rescale, zero_point

_ALL_WHOLE = 2.0**23
"""Every float32 from here on is a whole number."""

_COUNTERPARTS: Mapping[type[Operation], type[TensorOp]] = {
    circle.AbsOp: tosa.AbsOp,
    circle.CeilOp: tosa.CeilOp,
    circle.CosOp: tosa.CosOp,
    circle.ExpOp: tosa.ExpOp,
    circle.FloorOp: tosa.FloorOp,
    circle.LogOp: tosa.LogOp,
    circle.LogisticOp: tosa.SigmoidOp,
    circle.RsqrtOp: tosa.RsqrtOp,
    circle.SinOp: tosa.SinOp,
    circle.TanhOp: tosa.TanhOp,
}

_Formula = Callable[[Any, Lowering, SSAValue], SSAValue]


def _formula(*op_types: type[Operation]) -> Callable[[_Formula], _Formula]:
    """Registers how plain values are lowered. Quantized ones are looked up."""

    def register(formula: _Formula) -> _Formula:
        @pattern(*op_types)
        def lower(op: circle.UnaryOp, build: Lowering, x: Operand) -> SSAValue:
            return looked_up(build, x, pointwise_of(op)) if x.quant else formula(op, build, x.value)

        return formula

    return register


def negated(build: Lowering, x: SSAValue) -> SSAValue:
    zero = zero_point(build, 0, info_of(x).element)
    return build.emit(tosa.NegateOp, x, zero, zero)


def square_root(build: Lowering, x: SSAValue) -> SSAValue:
    """Unlike `tosa.pow`, this is defined for negative numbers and infinity."""
    return build.emit(tosa.ReciprocalOp, build.emit(tosa.RsqrtOp, x))


def where_negative(build: Lowering, x: SSAValue, below: SSAValue | float, otherwise: SSAValue) -> SSAValue:
    return build.elementwise(tosa.SelectOp, build.elementwise(tosa.GreaterOp, 0, x), below, otherwise)


@pattern(*CLAMPS)
def _clamp(op: circle.UnaryOp, build: Lowering, x: Operand) -> SSAValue:
    result, bounds = build.result, CLAMPS[type(op)]
    if x.quant is None:
        return build.clamp(x.value, *bounds)
    value, zeros = x.value, (x.zero_point, result.zero_point)
    if x.quant != result.quant:
        value = rescale(build, value, Multiplier.between(x.affine, result.affine), result.element, zeros)
    return clamped(build, value, result.affine.bounds(*bounds))


@_formula(*_COUNTERPARTS)
def _counterpart(op: circle.UnaryOp, build: Lowering, x: SSAValue) -> SSAValue:
    return build.emit(_COUNTERPARTS[type(op)], x)


@_formula(circle.NegOp)
def _neg(op: circle.NegOp, build: Lowering, x: SSAValue) -> SSAValue:
    return negated(build, x)


@_formula(circle.SqrtOp)
def _sqrt(op: circle.SqrtOp, build: Lowering, x: SSAValue) -> SSAValue:
    return square_root(build, x)


@_formula(circle.SquareOp)
def _square(op: circle.SquareOp, build: Lowering, x: SSAValue) -> SSAValue:
    return build.elementwise(tosa.MulOp, x, x)


@_formula(circle.SignOp)
def _sign(op: circle.SignOp, build: Lowering, x: SSAValue) -> SSAValue:
    return where_negative(build, x, -1, build.elementwise(tosa.SelectOp, build.elementwise(tosa.GreaterOp, x, 0), 1, x))


@_formula(circle.RoundOp)
def _round(op: circle.RoundOp, build: Lowering, x: SSAValue) -> SSAValue:
    small = build.elementwise(tosa.GreaterOp, _ALL_WHOLE, build.emit(tosa.AbsOp, x))
    whole = build.cast(build.elementwise(tosa.SelectOp, small, x, 0), i32)
    return build.elementwise(tosa.SelectOp, small, build.cast(whole, build.result.element), x)


@_formula(circle.LeakyReluOp)
def _leaky_relu(op: circle.LeakyReluOp, build: Lowering, x: SSAValue) -> SSAValue:
    return where_negative(build, x, build.elementwise(tosa.MulOp, x, op.alpha), x)


@_formula(circle.EluOp)
def _elu(op: circle.EluOp, build: Lowering, x: SSAValue) -> SSAValue:
    # exp(x) - 1 would cancel near 0; with t = tanh(x / 2) it is 2t / (1 - t).
    half = build.emit(tosa.TanhOp, build.elementwise(tosa.MulOp, x, 0.5))
    inverse = build.emit(tosa.ReciprocalOp, build.elementwise(tosa.SubOp, 1, half))
    return where_negative(
        build, x, build.elementwise(tosa.MulOp, build.elementwise(tosa.AddOp, half, half), inverse), x
    )


@_formula(circle.HardSwishOp)
def _hard_swish(op: circle.HardSwishOp, build: Lowering, x: SSAValue) -> SSAValue:
    gate = build.clamp(build.elementwise(tosa.AddOp, x, 3), 0, 6)
    return build.elementwise(tosa.MulOp, build.elementwise(tosa.MulOp, x, gate), 1 / 6)


@_formula(circle.GeluOp)
def _gelu(op: circle.GeluOp, build: Lowering, x: SSAValue) -> SSAValue:
    def times(a: SSAValue, b: SSAValue | float) -> SSAValue:
        return build.elementwise(tosa.MulOp, a, b)

    if op.approximate:
        cubic = build.elementwise(tosa.AddOp, x, times(times(times(x, GELU_CUBIC), x), x))
        gate = build.emit(tosa.TanhOp, times(cubic, GELU_SLOPE))
    else:
        gate = build.emit(tosa.ErfOp, times(x, math.sqrt(0.5)))
    return times(times(x, 0.5), build.elementwise(tosa.AddOp, gate, 1))
