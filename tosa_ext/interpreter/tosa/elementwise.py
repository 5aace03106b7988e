"""Elementwise kernels."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.errors import Error
from tosa_ext.interpreter.tosa.base import KERNELS, as_f32, check_range, elementwise_kernel, in_i32, is_integer
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks


def _erf(x: Array) -> Array:
    return np.fromiter(map(math.erf, x.flat), np.float64, x.size).reshape(x.shape)


_EXACT: Mapping[type[tosa.TosaOp], Callable[..., Any]] = {
    tosa.IdentityOp: np.asarray,
    tosa.CeilOp: np.ceil,
    tosa.FloorOp: np.floor,
    tosa.BitwiseNotOp: np.invert,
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

_APPROXIMATE: Mapping[type[tosa.TosaOp], Callable[[Array], Any]] = {
    tosa.CosOp: np.cos,
    tosa.ErfOp: _erf,
    tosa.ExpOp: np.exp,
    tosa.LogOp: np.log,
    tosa.RsqrtOp: lambda x: 1 / np.sqrt(x),
    tosa.SigmoidOp: lambda x: 1 / (1 + np.exp(-x)),
    tosa.SinOp: np.sin,
    tosa.TanhOp: np.tanh,
}


@KERNELS.kernel(*_EXACT)
def exact(op: tosa.TosaOp, *inputs: Array) -> Array:
    return np.asarray(_EXACT[type(op)](*inputs))


@KERNELS.kernel(*_APPROXIMATE)
def approximate(op: tosa.TosaOp, x: Array) -> Array:
    """In f64, which keeps the result within the spec's bounds whichever routines numpy picks for the processor."""
    result = np.empty(x.shape, x.dtype)
    for block in blocks(x.shape):
        result[block] = _APPROXIMATE[type(op)](np.asarray(x[block], np.float64))
    return result


@elementwise_kernel(tosa.AbsOp)
def abs_(op: tosa.AbsOp, x: Array) -> Array:
    return in_i32(np.abs(x, dtype=np.int64), "the absolute value") if is_integer(x) else np.abs(x)


@elementwise_kernel(tosa.ClzOp)
def clz(op: tosa.ClzOp, x: Array) -> Array:
    _, bit_length = np.frexp(x.view(np.uint32).astype(np.float64))
    return np.asarray(32 - bit_length, np.int32)


@elementwise_kernel(tosa.NegateOp)
def negate(op: tosa.NegateOp, x: Array, input_zp: Array, output_zp: Array) -> Array:
    if not is_integer(x):
        return np.negative(x)
    negated = in_i32(input_zp.item() + output_zp.item() - x.astype(np.int64), "the negation")
    return np.asarray(negated.clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max), x.dtype)


@elementwise_kernel(tosa.ClampOp)
def clamp(op: tosa.ClampOp, x: Array) -> Array:
    values = x if is_integer(x) else as_f32(x)
    low, high = (values.dtype.type(bound) for bound in (op.min_val, op.max_val))
    if op.nan_mode == tosa.NanMode.IGNORE:
        values = np.where(np.isnan(values), low, values)
    return np.asarray(values.clip(low, high), x.dtype)


@elementwise_kernel(tosa.AddOp, inputs=2)
def add(op: tosa.AddOp, a: Array, b: Array) -> Array:
    return in_i32(np.add(a, b, dtype=np.int64), "the sum") if is_integer(a) else np.add(a, b)


@elementwise_kernel(tosa.SubOp, inputs=2)
def sub(op: tosa.SubOp, a: Array, b: Array) -> Array:
    return in_i32(np.subtract(a, b, dtype=np.int64), "the difference") if is_integer(a) else np.subtract(a, b)


@elementwise_kernel(tosa.MulOp, inputs=2)
def mul(op: tosa.MulOp, a: Array, b: Array, shift: Array) -> Array:
    bits = shift.item()
    if not bits:
        return np.asarray(np.multiply(a, b, dtype=np.int32 if is_integer(a) else None))
    # Adding the half after all but one step of the shift gives the same value, and cannot overflow 64 bits.
    return in_i32(((np.multiply(a, b, dtype=np.int64) >> (bits - 1)) + 1) >> 1, "the shifted product")


@elementwise_kernel(tosa.IntDivOp, inputs=2)
def intdiv(op: tosa.IntDivOp, a: Array, b: Array) -> Array:
    if not b.all():
        raise Error("divides by zero")
    wide = a.astype(np.int64)
    return in_i32((wide - np.fmod(wide, b)) // b, "the quotient")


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
    _check_shift(amount)
    shifted = x >> amount
    if op.round:
        shifted = shifted + ((x >> np.maximum(amount - 1, 0)) & (amount > 0))
    return np.asarray(shifted, x.dtype)


@KERNELS.kernel(tosa.LogicalLeftShiftOp)
def logical_left_shift(op: tosa.LogicalLeftShiftOp, x: Array, amount: Array) -> Array:
    return _shift_bits(np.left_shift, x, amount)


@KERNELS.kernel(tosa.LogicalRightShiftOp)
def logical_right_shift(op: tosa.LogicalRightShiftOp, x: Array, amount: Array) -> Array:
    return _shift_bits(np.right_shift, x, amount)


def _shift_bits(shift: np.ufunc, x: Array, amount: Array) -> Array:
    _check_shift(amount)
    unsigned = f"u{x.itemsize}"
    return np.asarray(shift(x.view(unsigned), amount.view(unsigned))).view(x.dtype)


def _check_shift(amount: Array) -> None:
    check_range("the shift", amount, 8 * amount.itemsize)
