"""Functions of one tensor, activations among them."""

from collections.abc import Callable, Mapping
from typing import Any

from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.circle import CLAMPS, pointwise_of
from tosa_ext.transforms.builder import Builder
from tosa_ext.transforms.circle_to_tosa.fused import clamped
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.functions import elu, gelu, hard_swish, negated, rounded, sign, square_root
from tosa_ext.transforms.to_tosa.lookups import looked_up
from tosa_ext.transforms.to_tosa.scaling import rescale

PATTERNS = PatternSet()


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
_RECIPES: Mapping[type[Operation], Callable[[Builder, SSAValue], SSAValue]] = {
    circle.EluOp: elu,
    circle.HardSwishOp: hard_swish,
    circle.NegOp: negated,
    circle.RoundOp: rounded,
    circle.SignOp: sign,
    circle.SqrtOp: square_root,
}

_Formula = Callable[[Any, Lowering, SSAValue], SSAValue]


def _formula(*op_types: type[Operation]) -> Callable[[_Formula], _Formula]:
    """Registers how plain values are lowered. Quantized ones are looked up."""

    def register(formula: _Formula) -> _Formula:
        @PATTERNS.add(*op_types)
        def lower(op: circle.UnaryOp, build: Lowering, x: Operand) -> SSAValue:
            return looked_up(build, x, pointwise_of(op)) if x.quant else formula(op, build, x.value)

        return formula

    return register


@PATTERNS.add(*CLAMPS)
def _clamp(op: circle.UnaryOp, build: Lowering, x: Operand) -> SSAValue:
    result, bounds = build.result, CLAMPS[op.ORIGINAL]
    if x.quant is None:
        return build.clamp(x.value, *bounds)
    value, zeros = x.value, (x.zero_point, result.zero_point)
    if x.quant != result.quant:
        value = rescale(build, value, Multiplier.between(x.affine, result.affine), result.element, zeros)
    return clamped(build, value, result.affine.bounds(*bounds))


@_formula(*_COUNTERPARTS)
def _counterpart(op: circle.UnaryOp, build: Lowering, x: SSAValue) -> SSAValue:
    return build.emit(_COUNTERPARTS[op.ORIGINAL], x)


@_formula(*_RECIPES)
def _recipe(op: circle.UnaryOp, build: Lowering, x: SSAValue) -> SSAValue:
    return _RECIPES[op.ORIGINAL](build, x)


@_formula(circle.GeluOp)
def _gelu(op: circle.GeluOp, build: Lowering, x: SSAValue) -> SSAValue:
    return gelu(build, x, op.approximate)


@_formula(circle.SquareOp)
def _square(op: circle.SquareOp, build: Lowering, x: SSAValue) -> SSAValue:
    return build.elementwise(tosa.MulOp, x, x)


@_formula(circle.LeakyReluOp)
def _leaky_relu(op: circle.LeakyReluOp, build: Lowering, x: SSAValue) -> SSAValue:
    positive = build.elementwise(tosa.GreaterOp, x, 0)
    return build.elementwise(tosa.SelectOp, positive, x, build.elementwise(tosa.MulOp, x, op.alpha))
