"""Elementwise kernels."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.tosa.type_rows import integer_width
from tosa_ext.errors import Error
from tosa_ext.interpreter.tosa.base import (
    as_working_float,
    check_range,
    elementwise_kernel,
    fitted,
    is_integer,
    typed_kernel,
    unsigned_bits,
    widened_for,
    wrapped,
)
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import magnitude


def _erf(x: Array) -> Array:
    return np.fromiter(map(math.erf, x.flat), np.float64, x.size).reshape(x.shape)


_EXACT: Mapping[type[Any], Callable[..., Any]] = {
    tosa.IdentityOp: np.asarray,
    tosa.CeilOp: np.ceil,
    tosa.FloorOp: np.floor,
    tosa.BitwiseAndOp: np.bitwise_and,
    tosa.BitwiseOrOp: np.bitwise_or,
    tosa.BitwiseXorOp: np.bitwise_xor,
    tosa.LogicalNotOp: np.logical_not,
    tosa.LogicalAndOp: np.logical_and,
    tosa.LogicalOrOp: np.logical_or,
    tosa.LogicalXorOp: np.logical_xor,
    tosa.EqualOp: np.equal,
    tosa.GreaterOp: np.greater,
    tosa.GreaterEqualOp: np.greater_equal,
    tosa.SelectOp: np.where,
    tosa.ReciprocalOp: np.reciprocal,
}

_APPROXIMATE: Mapping[type[Any], Callable[[Array], Any]] = {
    tosa.CosOp: np.cos,
    tosa.ErfOp: _erf,
    tosa.ExpOp: np.exp,
    tosa.LogOp: np.log,
    tosa.RsqrtOp: lambda x: 1 / np.sqrt(x),
    tosa.SigmoidOp: lambda x: 1 / (1 + np.exp(-x)),
    tosa.SinOp: np.sin,
    tosa.TanhOp: np.tanh,
}


@typed_kernel(*_EXACT)
def exact(op: tosa.TosaOp, *inputs: Array) -> Array:
    return np.asarray(_EXACT[op.ORIGINAL](*inputs))


@typed_kernel(*_APPROXIMATE)
def approximate(op: tosa.TosaOp, x: Array) -> Array:
    """In f64, which keeps the result within the spec's bounds whichever routines numpy picks for the processor."""
    result = np.empty(x.shape, x.dtype)
    for block in blocks(x.shape):
        result[block] = _APPROXIMATE[op.ORIGINAL](np.asarray(x[block], np.float64))
    return result


def _for_sums(x: Array, other: Array) -> Array:
    """Integers, in a type that holds their sum and their difference with `other`."""
    return widened_for(x, 0 if x.itemsize < 8 else magnitude(x) + magnitude(other))


def _combined(combine: np.ufunc, a: Array, b: Array) -> Array:
    if a.itemsize < 8:
        return np.asarray(combine(a, b, dtype=np.int64))
    return np.asarray(combine(_for_sums(a, b), _for_sums(b, a)))


@typed_kernel(tosa.BitwiseNotOp)
def bitwise_not(op: tosa.BitwiseNotOp, x: Array) -> Array:
    return wrapped(np.invert(x), op.result_element())


@elementwise_kernel(tosa.AbsOp)
def abs_(op: tosa.AbsOp, x: Array) -> Array:
    if not is_integer(x):
        return np.abs(x)
    return fitted("the absolute value", np.abs(_for_sums(x, x)), op.result_element())


@elementwise_kernel(tosa.ClzOp)
def clz(op: tosa.ClzOp, x: Array) -> Array:
    element = op.result_element()
    bits = unsigned_bits(x, element).astype(np.uint64)
    # Each half is exact in f64, whose exponent is then its length in bits.
    high, low = (np.frexp(half.astype(np.float64))[1] for half in (bits >> 32, bits & 0xFFFFFFFF))
    return fitted("the count", (integer_width(element) or 0) - np.where(high, high + 32, low), element)


@elementwise_kernel(tosa.NegateOp)
def negate(op: tosa.NegateOp, x: Array, input_zp: Array, output_zp: Array) -> Array:
    if not is_integer(x):
        return np.negative(x)
    element, negated = op.result_element(), input_zp.item() + output_zp.item() - _for_sums(x, x)
    # The spec negates in i32, which must not overflow, and then saturates.
    saturates = (integer_width(element) or 0) < 32
    return fitted("the negation", np.clip(negated, *integer_range(element)) if saturates else negated, element)


@elementwise_kernel(tosa.ClampOp)
def clamp(op: tosa.ClampOp, x: Array) -> Array:
    if is_integer(x):
        return np.asarray(x.clip(x.dtype.type(op.min_val), x.dtype.type(op.max_val)))
    values = as_working_float(x)
    low, high = (values.dtype.type(bound) for bound in (op.min_val, op.max_val))
    if op.nan_mode == tosa.NanMode.IGNORE:
        values = np.where(np.isnan(values), low, values)
    clipped = np.asarray(values.clip(low, high))
    # Where two zeros meet, numpy keeps the input's. So does the spec at the lower bound, but not at the upper.
    if high == 0:
        clipped[clipped == 0] = high
    return clipped.astype(x.dtype, copy=False)


@elementwise_kernel(tosa.AddOp, inputs=2)
def add(op: tosa.AddOp, a: Array, b: Array) -> Array:
    return fitted("the sum", _combined(np.add, a, b), op.result_element()) if is_integer(a) else np.add(a, b)


@elementwise_kernel(tosa.SubOp, inputs=2)
def sub(op: tosa.SubOp, a: Array, b: Array) -> Array:
    if not is_integer(a):
        return np.subtract(a, b)
    return fitted("the difference", _combined(np.subtract, a, b), op.result_element())


@elementwise_kernel(tosa.MulOp, inputs=2)
def mul(op: tosa.MulOp, a: Array, b: Array, shift: Array) -> Array:
    if not is_integer(a):
        return np.asarray(np.multiply(a, b))
    bits, element = shift.item(), op.result_element()
    if not bits:
        return wrapped(np.multiply(a, b, dtype=dtype_of(element), casting="unsafe"), element)
    # Adding the half after all but one step of the shift gives the same value, and cannot overflow 64 bits.
    return fitted("the shifted product", ((np.multiply(a, b, dtype=np.int64) >> (bits - 1)) + 1) >> 1, element)


@elementwise_kernel(tosa.IntDivOp, inputs=2)
def intdiv(op: tosa.IntDivOp, a: Array, b: Array) -> Array:
    if not b.all():
        raise Error("divides by zero")
    dividend, divisor = _for_sums(a, b), _for_sums(b, a)
    quotient = abs(dividend) // abs(divisor) * (np.sign(a) * np.sign(b)).astype(dividend.dtype)
    return fitted("the quotient", quotient, op.result_element())


@elementwise_kernel(tosa.PowOp, inputs=2)
def pow_(op: tosa.PowOp, a: Array, b: Array) -> Array:
    base, exponent = np.broadcast_arrays(a.astype(np.float64), b.astype(np.float64))
    for rule, holds in (
        ("the inputs must be finite", np.isfinite(base) & np.isfinite(exponent)),
        ("the base must not be negative", base >= 0),
        ("a base of 0 needs a positive exponent", (base > 0) | (exponent > 0)),
    ):
        if not holds.all():
            raise Error(f"{rule}, got {base[~holds][0]:g} ** {exponent[~holds][0]:g}")
    return np.asarray(np.power(base, exponent), a.dtype)


@elementwise_kernel(tosa.MaximumOp, inputs=2)
def maximum(op: tosa.MaximumOp, a: Array, b: Array) -> Array:
    return _pick(a >= b, a, b, op.nan_mode)


@elementwise_kernel(tosa.MinimumOp, inputs=2)
def minimum(op: tosa.MinimumOp, a: Array, b: Array) -> Array:
    return _pick(a < b, a, b, op.nan_mode)


def _pick(first_wins: Array, a: Array, b: Array, nan_mode: tosa.NanMode) -> Array:
    """`np.maximum` leaves the choice between 0 and -0 to the processor; the spec does not."""
    return np.where(first_wins | np.isnan(a if nan_mode == tosa.NanMode.PROPAGATE else b), a, b)


@elementwise_kernel(tosa.ArithmeticRightShiftOp, inputs=2)
def arithmetic_right_shift(op: tosa.ArithmeticRightShiftOp, x: Array, amount: Array) -> Array:
    _check_shift(op, amount)
    shifted = x >> amount
    if op.round:
        shifted = shifted + ((x >> np.maximum(amount - 1, 0)) & (amount > 0))
    return np.asarray(shifted, x.dtype)


@typed_kernel(tosa.LogicalLeftShiftOp)
def logical_left_shift(op: tosa.LogicalLeftShiftOp, x: Array, amount: Array) -> Array:
    return _shift_bits(op, np.left_shift, x, amount)


@typed_kernel(tosa.LogicalRightShiftOp)
def logical_right_shift(op: tosa.LogicalRightShiftOp, x: Array, amount: Array) -> Array:
    return _shift_bits(op, np.right_shift, x, amount)


def _shift_bits(op: tosa.TosaOp, shift: np.ufunc, x: Array, amount: Array) -> Array:
    _check_shift(op, amount)
    element = op.result_element()
    return wrapped(np.asarray(shift(unsigned_bits(x, element), unsigned_bits(amount, element))).view(x.dtype), element)


def _check_shift(op: tosa.TosaOp, amount: Array) -> None:
    check_range("the shift", amount, integer_width(op.result_element()) or 0)
