"""TOSA's elementwise ops, CAST among them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import (
    FLOATS,
    FP8,
    INTEGERS,
    ORDERED,
    Covers,
    Values,
    apply_max,
    apply_min,
    approximated,
    fitted,
    is_float,
    keeping,
    meaning,
    saturated,
    stored_type,
    truncated_quotient,
    wide,
)

_ANY_FLOAT = f"{FLOATS} f64"
_BITS = f"{INTEGERS} i64 ui8 ui16 ui32"


def _compares(op: tosa.TosaOp) -> bool:
    return stored_type(op.operands[0]) in ORDERED.split()


_NUMPY_FUNCTIONS: Mapping[type[tosa.TosaOp], tuple[Callable[..., Any], Covers]] = {
    tosa.AbsOp: (np.abs, keeping(_ANY_FLOAT)),
    tosa.AddOp: (np.add, keeping(_ANY_FLOAT)),
    tosa.SubOp: (np.subtract, keeping(_ANY_FLOAT)),
    tosa.CeilOp: (np.ceil, keeping(_ANY_FLOAT)),
    tosa.FloorOp: (np.floor, keeping(_ANY_FLOAT)),
    tosa.ReciprocalOp: (np.reciprocal, keeping(_ANY_FLOAT)),
    tosa.BitwiseNotOp: (np.invert, keeping(_BITS)),
    tosa.BitwiseAndOp: (np.bitwise_and, keeping(_BITS)),
    tosa.BitwiseOrOp: (np.bitwise_or, keeping(_BITS)),
    tosa.BitwiseXorOp: (np.bitwise_xor, keeping(_BITS)),
    tosa.LogicalNotOp: (np.logical_not, keeping("i1")),
    tosa.LogicalAndOp: (np.logical_and, keeping("i1")),
    tosa.LogicalOrOp: (np.logical_or, keeping("i1")),
    tosa.LogicalXorOp: (np.logical_xor, keeping("i1")),
    tosa.EqualOp: (np.equal, _compares),
    tosa.GreaterOp: (np.greater, _compares),
    tosa.GreaterEqualOp: (np.greater_equal, _compares),
    tosa.SelectOp: (np.where, lambda op: True),
}

_TRANSCENDENTAL: Mapping[type[Any], Callable[[Values], Values]] = {
    tosa.CosOp: np.cos,
    tosa.ErfOp: np.vectorize(math.erf),
    tosa.ExpOp: np.exp,
    tosa.LogOp: np.log,
    tosa.RsqrtOp: lambda x: 1 / np.sqrt(x),
    tosa.SigmoidOp: lambda x: 1 / (1 + np.exp(-x)),
    tosa.SinOp: np.sin,
    tosa.TanhOp: np.tanh,
}


for _op_type, (_function, _covers) in _NUMPY_FUNCTIONS.items():
    meaning(_op_type, on=_covers)(lambda op, *inputs, function=_function: function(*inputs))


@meaning(*_TRANSCENDENTAL, on=keeping(_ANY_FLOAT))
def transcendental(op: tosa.TosaOp, x: Values) -> Values:
    return approximated(op.ORIGINAL.name, _TRANSCENDENTAL[op.ORIGINAL], x.dtype, x)


def _like(x: Values, result: Values, what: str) -> Values:
    """The result in the type of `x`, which is required to hold it."""
    return fitted(result, 8 * x.itemsize, what).astype(x.dtype)


@meaning(tosa.AbsOp, on=keeping(INTEGERS))
def absolute(op: tosa.AbsOp, x: Values) -> Values:
    return _like(x, np.abs(wide(x)), "the absolute value")


@meaning(tosa.AddOp, on=keeping(INTEGERS))
def add(op: tosa.AddOp, a: Values, b: Values) -> Values:
    return _like(a, wide(a) + wide(b), "the sum")


@meaning(tosa.SubOp, on=keeping(INTEGERS))
def sub(op: tosa.SubOp, a: Values, b: Values) -> Values:
    return _like(a, wide(a) - wide(b), "the difference")


@meaning(tosa.MulOp, on=keeping(_ANY_FLOAT))
def float_mul(op: tosa.MulOp, a: Values, b: Values, shift: Values) -> Values:
    return a * b


@meaning(tosa.MulOp, on=lambda op: {stored_type(op.input1), stored_type(op.output)} <= set(INTEGERS.split()))
def mul(op: tosa.MulOp, a: Values, b: Values, shift: Values) -> Values:
    product, bits, dtype = wide(a) * wide(b), int(shift.item()), dtype_of(op.result_element())
    if bits == 63:  # The greatest product plus the rounding term is past 64 bits.
        product = ((product >> 62) + 1) >> 1
    elif bits > 0:
        product = fitted((product + (1 << (bits - 1))) >> bits, 8 * dtype.itemsize, "the shifted product")
    return product.astype(dtype)


@meaning(tosa.IntDivOp, on=keeping(INTEGERS))
def intdiv(op: tosa.IntDivOp, a: Values, b: Values) -> Values:
    require((b != 0).all(), "divides by zero")
    return _like(a, truncated_quotient(wide(a), wide(b)), "the quotient")


@meaning(tosa.PowOp, on=keeping(FLOATS))
def power(op: tosa.PowOp, a: Values, b: Values) -> Values:
    require((np.isfinite(a) & np.isfinite(b)).all(), "the inputs must be finite")
    require(((a > 0) | ((a == 0) & (b > 0))).all(), "the base must be positive, or 0 with a positive exponent")
    return approximated(tosa.PowOp.name, np.power, a.dtype, a, b)


@meaning(tosa.MaximumOp, on=keeping(ORDERED))
def maximum(op: tosa.MaximumOp, a: Values, b: Values) -> Values:
    return apply_max(a, b, op.nan_mode == tosa.NanMode.IGNORE)


@meaning(tosa.MinimumOp, on=keeping(ORDERED))
def minimum(op: tosa.MinimumOp, a: Values, b: Values) -> Values:
    return apply_min(a, b, op.nan_mode == tosa.NanMode.IGNORE)


@meaning(tosa.ClampOp, on=keeping(ORDERED))
def clamp(op: tosa.ClampOp, x: Values) -> Values:
    low, high, ignore_nan = x.dtype.type(op.min_val), x.dtype.type(op.max_val), op.nan_mode == tosa.NanMode.IGNORE
    return apply_min(apply_max(x, low, ignore_nan), high, ignore_nan)


@meaning(tosa.NegateOp, on=keeping(f"{INTEGERS} {_ANY_FLOAT}"))
def negate(op: tosa.NegateOp, x: Values, input_zp: Values, output_zp: Values) -> Values:
    if is_float(x):
        return -x
    return saturated(fitted(wide(input_zp[0]) - wide(x) + wide(output_zp[0]), 32, "the negation"), x.dtype)


@meaning(tosa.ClzOp, on=keeping("i32"))
def clz(op: tosa.ClzOp, x: Values) -> Values:
    return (x.astype(np.uint32)[..., None] < 2 ** np.arange(32, dtype=np.int64)).sum(-1).astype(np.int32)


def _shift(amount: Values) -> Values:
    require(((amount >= 0) & (amount < 8 * amount.itemsize)).all(), "the shift is out of range")
    return wide(amount)


@meaning(tosa.ArithmeticRightShiftOp, on=keeping(INTEGERS))
def arithmetic_right_shift(op: tosa.ArithmeticRightShiftOp, x: Values, amount: Values) -> Values:
    amount = _shift(amount)
    half = (1 << amount) >> 1 if op.round else 0
    return ((wide(x) + half) >> amount).astype(x.dtype)


@meaning(tosa.LogicalLeftShiftOp, on=keeping(INTEGERS))
def logical_left_shift(op: tosa.LogicalLeftShiftOp, x: Values, amount: Values) -> Values:
    return (wide(x) << _shift(amount)).astype(x.dtype)


@meaning(tosa.LogicalRightShiftOp, on=keeping(INTEGERS))
def logical_right_shift(op: tosa.LogicalRightShiftOp, x: Values, amount: Values) -> Values:
    return (wide(x.astype(f"u{x.itemsize}")) >> _shift(amount)).astype(x.dtype)


def _casts(op: tosa.CastOp) -> bool:
    types = {stored_type(op.input), stored_type(op.output)}
    usual, edges = f"i1 {INTEGERS} {FLOATS} {FP8}".split(), f"i1 {INTEGERS} ui8 ui16 ui32 i64 f16 f32".split()
    return types <= set(usual) or types <= set(edges)


@meaning(tosa.CastOp, on=_casts)
def cast(op: tosa.CastOp, x: Values) -> Values:
    dtype = dtype_of(op.result_element())
    if is_float(x) and dtype.kind in "iu":
        require((~np.isnan(x)).all(), "a NaN has no integer value")
        whole, bounds = np.rint(x.astype(np.float32)), np.iinfo(dtype)
        # The greatest integer may be no f32, but the power of two after it is.
        below = np.where(whole < float(bounds.max + 1), whole.astype(dtype), dtype.type(bounds.max))
        return np.where(whole < float(bounds.min), dtype.type(bounds.min), below)
    if op.reads_as_unsigned():
        x = x.astype(f"u{x.itemsize}")
    if x.dtype in (np.int32, np.uint32) and dtype.name == "bfloat16":
        # numpy goes by way of f32, and so would round twice. Folding the low bits into one makes that step exact.
        x = np.where(np.abs(wide(x)) < 2**24, x, (x >> 8 | ((x & 0xFF) != 0)) << 8)
    return x.astype(dtype)
