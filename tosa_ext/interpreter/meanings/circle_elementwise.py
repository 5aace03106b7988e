"""Circle's elementwise ops on types with too many values for a table, as TFLite's reference kernels compute them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import (
    Values,
    apply_max,
    apply_min,
    fitted,
    is_float,
    meaning,
    saturated,
    truncated_quotient,
    wide,
)
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.binary import common_scale
from tosa_ext.kernels.quantized.fixed_point import high_mul, rounding_shift
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.numerics.circle import CLAMPS, float_bounds, scales_of, stored_bounds


def kinds(names: str) -> Callable[[Any], bool]:
    """Tests that the main operand is of one of these kinds, and that a fused activation is a clamp."""

    def covers(op: Any) -> bool:
        kind = circle.kind_of(circle.element_type(op.operands[op.MAIN]))
        return kind in names.split() and getattr(op, "fused_activation_function", None) != "TANH"

    return covers


def times(x: Values, multiplier: Multiplier) -> Values:
    """A 32-bit value times a real number. It rounds after the mantissa, and again after a negative exponent."""
    raised = np.maximum(multiplier.exponent, 0).astype(np.int64)
    product = high_mul(fitted(x, 32 - raised, "an intermediate value"), multiplier.mantissa << raised)
    return rounding_shift(product, np.clip(-multiplier.exponent, 0, 62))


def stored(centered: Values, target: Affine) -> Values:
    return saturated(centered + target.zero, target.dtype)


def activated(x: Values, op: Any) -> Values:
    activation = op.fused_activation_function
    if not is_float(x):
        return x if activation == "NONE" else np.clip(x, *stored_bounds(activation, affine_of(op.output)))
    return _clamped(x, *float_bounds(activation))


def _clamped(x: Values, low: float, high: float) -> Values:
    if low == 0:  # The runtime leaves the sign of a zero open, as np.clip does.
        return np.clip(x, low, high)
    return apply_min(apply_max(x, x.dtype.type(low), False), x.dtype.type(high), False)


_PLAIN = "f32 i8 ui8 i16 i32 i64"
_NUMPY_FUNCTIONS: Mapping[type[circle.CircleOp], tuple[Callable[..., Any], str]] = {
    circle.AbsOp: (np.abs, _PLAIN),
    circle.NegOp: (np.negative, _PLAIN),
    circle.SignOp: (np.sign, "i32"),
    circle.SquareOp: (np.square, _PLAIN),
    circle.SquaredDifferenceOp: (lambda x, y: np.square(x - y), _PLAIN),
    circle.SqrtOp: (np.sqrt, "f32"),
    circle.CeilOp: (np.ceil, "f32"),
    circle.FloorOp: (np.floor, "f32"),
    circle.RoundOp: (np.rint, "f32"),
    circle.ZerosLikeOp: (np.zeros_like, _PLAIN),
    circle.MaximumOp: (np.maximum, f"{_PLAIN} qi16"),
    circle.MinimumOp: (np.minimum, f"{_PLAIN} qi16"),
    circle.LogicalNotOp: (np.logical_not, "i1"),
    circle.LogicalAndOp: (np.logical_and, "i1"),
    circle.LogicalOrOp: (np.logical_or, "i1"),
    circle.EqualOp: (np.equal, f"{_PLAIN} i1"),
    circle.NotEqualOp: (np.not_equal, f"{_PLAIN} i1"),
    circle.LessOp: (np.less, _PLAIN),
    circle.LessEqualOp: (np.less_equal, _PLAIN),
    circle.GreaterOp: (np.greater, _PLAIN),
    circle.GreaterEqualOp: (np.greater_equal, _PLAIN),
}

for _op_type, (_function, _kinds) in _NUMPY_FUNCTIONS.items():
    meaning(_op_type, on=kinds(_kinds))(lambda op, *inputs, function=_function: function(*inputs))


@meaning(circle.AddOp, circle.SubOp, circle.MulOp, on=kinds(_PLAIN))
def arithmetic(op: circle.BinaryOp, x: Values, y: Values) -> Values:
    """Integers wrap around."""
    return activated(x + y if isinstance(op, circle.AddOp) else x - y if isinstance(op, circle.SubOp) else x * y, op)


@meaning(circle.AddOp, circle.SubOp, on=kinds("qi16"))
def quantized_sum(op: circle.AddOp | circle.SubOp, x: Values, y: Values) -> Values:
    scales, sign = scales_of(op), 1 if isinstance(op, circle.AddOp) else -1
    if op.pot_scale_int16 and (exponents := scales.exponents()):
        total = rounding_shift(wide(x), -exponents[0]) + sign * rounding_shift(wide(y), -exponents[1])
    else:
        left, right, last = common_scale(scales, scales.headroom)
        a, b = (wide(x) - scales.lhs.zero) << scales.headroom, (wide(y) - scales.rhs.zero) << scales.headroom
        total = times(times(a, left) + sign * times(b, right), last)
    return activated(stored(total, scales.target), op)


@meaning(circle.MulOp, on=kinds("qi16"))
def quantized_product(op: circle.MulOp, x: Values, y: Values) -> Values:
    scales = scales_of(op)
    if op.narrows():
        return activated(stored(rounding_shift((wide(x) * wide(y) + 2**14) >> 15, 8), scales.target), op)
    product = (wide(x) - scales.lhs.zero) * (wide(y) - scales.rhs.zero)
    return activated(stored(times(product, scales.product_multiplier()), scales.target), op)


@meaning(circle.DivOp, on=kinds("f32"))
def float_div(op: circle.DivOp, x: Values, y: Values) -> Values:
    return activated(x / y, op)


@meaning(circle.DivOp, circle.FloorDivOp, circle.FloorModOp, on=kinds("i16 i32"))
def integer_div(op: circle.BinaryOp, x: Values, y: Values) -> Values:
    require((y != 0).all(), "integer division by zero")
    if isinstance(op, circle.DivOp):
        return activated(truncated_quotient(wide(x), wide(y)).astype(x.dtype), op)
    return x // y if isinstance(op, circle.FloorDivOp) else x % y


@meaning(*CLAMPS, on=kinds("f32"))
def clamp(op: circle.UnaryOp, x: Values) -> Values:
    return _clamped(x, *CLAMPS[op.ORIGINAL])


def _casts_as_numpy(op: circle.CastOp) -> bool:
    return affine_of(op.input).dtype.kind != "f" or affine_of(op.output).dtype.kind == "f"


@meaning(circle.CastOp, on=_casts_as_numpy)
def cast(op: circle.CastOp, x: Values) -> Values:
    return x.astype(dtype_of(op.result_element()))


@meaning(circle.QuantizeOp, on=kinds("qi32"))
def requantize(op: circle.QuantizeOp, x: Values) -> Values:
    source, target = affine_of(op.input), affine_of(op.output)
    return stored(times(wide(x) - source.zero, Multiplier.between(source, target)), target)


@meaning(circle.DequantizeOp, on=kinds("qi8 qu8 qi16 f16"))
def dequantize(op: circle.DequantizeOp, x: Values) -> Values:
    if not is_quantized(op.input):
        return x.astype(np.float32)
    scales, zeros = affine_of(op.input).along_axis(x.ndim)
    return (wide(x) - zeros).astype(np.float32) * scales


@meaning(circle.SelectOp)
def select(op: circle.SelectOp, condition: Values, x: Values, y: Values) -> Values:
    leading = condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim))
    return np.reshape(np.where(leading, x, y), x.shape)


@meaning(circle.SelectV2Op)
def select_v2(op: circle.SelectV2Op, condition: Values, x: Values, y: Values) -> Values:
    return np.where(condition, x, y)


@meaning(circle.ShapeOp)
def shape(op: circle.ShapeOp, x: Values) -> Array:
    return np.array(x.shape, dtype_of(op.result_element()))
