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
    Values,
    apply_max,
    apply_min,
    approximated,
    fitted,
    is_float,
    meaning,
    saturated,
    stored_type,
    wide,
)

_NUMPY_FUNCTIONS: Mapping[type[tosa.TosaOp], tuple[Callable[..., Any], str]] = {
    tosa.AbsOp: (np.abs, FLOATS),
    tosa.AddOp: (np.add, FLOATS),
    tosa.SubOp: (np.subtract, FLOATS),
    tosa.CeilOp: (np.ceil, FLOATS),
    tosa.FloorOp: (np.floor, FLOATS),
    tosa.ReciprocalOp: (np.reciprocal, FLOATS),
    tosa.BitwiseNotOp: (np.invert, INTEGERS),
    tosa.BitwiseAndOp: (np.bitwise_and, INTEGERS),
    tosa.BitwiseOrOp: (np.bitwise_or, INTEGERS),
    tosa.BitwiseXorOp: (np.bitwise_xor, INTEGERS),
    tosa.LogicalNotOp: (np.logical_not, "i1"),
    tosa.LogicalAndOp: (np.logical_and, "i1"),
    tosa.LogicalOrOp: (np.logical_or, "i1"),
    tosa.LogicalXorOp: (np.logical_xor, "i1"),
    tosa.EqualOp: (np.equal, f"i32 {FLOATS}"),
    tosa.GreaterOp: (np.greater, f"i32 {FLOATS}"),
    tosa.GreaterEqualOp: (np.greater_equal, f"i32 {FLOATS}"),
    tosa.SelectOp: (np.where, "i1"),
}

_TRANSCENDENTAL: Mapping[type[tosa.TosaOp], Callable[[Values], Values]] = {
    tosa.CosOp: np.cos,
    tosa.ErfOp: np.vectorize(math.erf),
    tosa.ExpOp: np.exp,
    tosa.LogOp: np.log,
    tosa.RsqrtOp: lambda x: 1 / np.sqrt(x),
    tosa.SigmoidOp: lambda x: 1 / (1 + np.exp(-x)),
    tosa.SinOp: np.sin,
    tosa.TanhOp: np.tanh,
}


def _as_numpy(op_type: type[tosa.TosaOp], function: Callable[..., Any], types: str) -> None:
    meaning(op_type, on=types)(lambda op, *inputs: function(*inputs))


def _transcendental(op_type: type[tosa.TosaOp], function: Callable[..., Any]) -> None:
    meaning(op_type, on=FLOATS)(lambda op, x: approximated(op_type.name, function, x.dtype, x))


for _op_type, _entry in _NUMPY_FUNCTIONS.items():
    _as_numpy(_op_type, *_entry)
for _op_type, _function in _TRANSCENDENTAL.items():
    _transcendental(_op_type, _function)


def _in_i32(x: Values, what: str) -> Values:
    return fitted(x, 32, what).astype(np.int32)


@meaning(tosa.AbsOp, on="i32")
def absolute(op: tosa.AbsOp, x: Values) -> Values:
    return _in_i32(np.abs(wide(x)), "the absolute value")


@meaning(tosa.AddOp, on="i32")
def add(op: tosa.AddOp, a: Values, b: Values) -> Values:
    return _in_i32(wide(a) + wide(b), "the sum")


@meaning(tosa.SubOp, on="i32")
def sub(op: tosa.SubOp, a: Values, b: Values) -> Values:
    return _in_i32(wide(a) - wide(b), "the difference")


@meaning(tosa.MulOp, on=f"{INTEGERS} {FLOATS}")
def mul(op: tosa.MulOp, a: Values, b: Values, shift: Values) -> Values:
    if is_float(a):
        return a * b
    product, bits = wide(a) * wide(b), int(shift.item())
    if bits == 0:
        return product.astype(np.int32)
    if bits == 63:  # The greatest product plus the rounding term is past 64 bits.
        return (((product >> 62) + 1) >> 1).astype(np.int32)
    return _in_i32((product + (1 << (bits - 1))) >> bits, "the shifted product")


@meaning(tosa.IntDivOp, on="i32")
def intdiv(op: tosa.IntDivOp, a: Values, b: Values) -> Values:
    require((b != 0).all(), "divides by zero")
    quotient = np.abs(wide(a)) // np.abs(wide(b))
    return _in_i32(np.where((a < 0) == (b < 0), quotient, -quotient), "the quotient")


@meaning(tosa.PowOp, on=FLOATS)
def power(op: tosa.PowOp, a: Values, b: Values) -> Values:
    require((np.isfinite(a) & np.isfinite(b)).all(), "the inputs must be finite")
    require(((a > 0) | ((a == 0) & (b > 0))).all(), "the base must be positive, or 0 with a positive exponent")
    return approximated(tosa.PowOp.name, np.power, a.dtype, a, b)


@meaning(tosa.MaximumOp, on=f"i32 {FLOATS}")
def maximum(op: tosa.MaximumOp, a: Values, b: Values) -> Values:
    return apply_max(a, b, op.nan_mode == tosa.NanMode.IGNORE)


@meaning(tosa.MinimumOp, on=f"i32 {FLOATS}")
def minimum(op: tosa.MinimumOp, a: Values, b: Values) -> Values:
    return apply_min(a, b, op.nan_mode == tosa.NanMode.IGNORE)


@meaning(tosa.ClampOp, on=f"i8 i16 ui8 ui16 {FLOATS}")
def clamp(op: tosa.ClampOp, x: Values) -> Values:
    low, high, ignore_nan = x.dtype.type(op.min_val), x.dtype.type(op.max_val), op.nan_mode == tosa.NanMode.IGNORE
    return apply_min(apply_max(x, low, ignore_nan), high, ignore_nan)


@meaning(tosa.NegateOp, on=f"{INTEGERS} {FLOATS}")
def negate(op: tosa.NegateOp, x: Values, input_zp: Values, output_zp: Values) -> Values:
    if is_float(x):
        return -x
    return saturated(fitted(wide(input_zp[0]) - wide(x) + wide(output_zp[0]), 32, "the negation"), x.dtype)


@meaning(tosa.ClzOp, on="i32")
def clz(op: tosa.ClzOp, x: Values) -> Values:
    return (x.astype(np.uint32)[..., None] < 2 ** np.arange(32, dtype=np.int64)).sum(-1).astype(np.int32)


def _shift(amount: Values) -> Values:
    require(((amount >= 0) & (amount < 8 * amount.itemsize)).all(), "the shift is out of range")
    return wide(amount)


@meaning(tosa.ArithmeticRightShiftOp, on=INTEGERS)
def arithmetic_right_shift(op: tosa.ArithmeticRightShiftOp, x: Values, amount: Values) -> Values:
    amount = _shift(amount)
    half = (1 << amount) >> 1 if op.round else 0
    return ((wide(x) + half) >> amount).astype(x.dtype)


@meaning(tosa.LogicalLeftShiftOp, on=INTEGERS)
def logical_left_shift(op: tosa.LogicalLeftShiftOp, x: Values, amount: Values) -> Values:
    return (wide(x) << _shift(amount)).astype(x.dtype)


@meaning(tosa.LogicalRightShiftOp, on=INTEGERS)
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
    if x.dtype == np.int32 and dtype.name == "bfloat16":
        # numpy goes by way of f32, and so would round twice. Folding the low bits into one makes that step exact.
        x = np.where(np.abs(wide(x)) < 2**24, x, (x & ~0xFF) | np.where(x & 0xFF, np.int32(0x100), np.int32(0)))
    return x.astype(dtype)
