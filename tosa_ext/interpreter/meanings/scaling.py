"""RESCALE, `apply_scale` and TABLE."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import (
    INTEGERS,
    Values,
    approximated,
    fitted,
    look_up,
    meaning,
    saturated,
    spec_rows,
    stored_type,
    wide,
)


def _scaled(value: Values, multiplier: Values, shift: Values, double_round: bool) -> Values:
    require((multiplier >= 0).all(), "multiplier must not be negative")
    require(((shift >= 2) & (shift <= 62)).all(), "shift must be from 2 to 62")
    rounding = 1 << (shift - 1)
    if double_round:
        rounding = rounding + np.where(shift > 31, np.where(value >= 0, 1 << 30, -(1 << 30)), 0)
    return (value * multiplier + rounding) >> shift


def apply_scale_32(value: Values, multiplier: Values, shift: Values, double_round: bool = False) -> Values:
    """All are int64, as the result is."""
    result = _scaled(value, multiplier, shift, double_round)
    fitted(value, shift, "the value, for its shift,")
    return result


def apply_scale_16(value: Values, multiplier: Values, shift: Values) -> Values:
    return fitted(_scaled(value, multiplier, shift, False), 32, "the scaled value")


def _inexact(value: Values, multiplier: Values, shift: Values) -> Values:
    """The spec only bounds INEXACT_ROUND. This is what Arm's reference model computes."""
    scale = np.ldexp(multiplier.astype(np.float32), -shift.astype(np.int32))
    return np.rint(value.astype(np.float32) * scale).astype(np.float64).clip(-(2**31), 2**31 - 1)


def _extended(x: Values, unsigned: bool) -> Values:
    return wide(x.astype(f"{'u' if unsigned else 'i'}{x.itemsize}"))


def _rescales(op: tosa.RescaleOp) -> bool:
    return spec_rows(f"{INTEGERS} ui8 ui16 i48")(op) and stored_type(op.output) in f"{INTEGERS} ui8 ui16".split()


@meaning(tosa.RescaleOp, on=_rescales)
def rescale(
    op: tosa.RescaleOp, x: Values, multiplier: Values, shift: Values, input_zp: Values, output_zp: Values
) -> Values:
    value = _extended(x, op.input_unsigned) - _extended(input_zp[0], op.input_unsigned)
    scale = (wide(multiplier), wide(shift)) if op.per_channel else (wide(multiplier[0]), wide(shift[0]))
    if op.scale32:
        result = apply_scale_32(value, *scale, op.rounding_mode == tosa.RoundingMode.DOUBLE_ROUND)
    else:
        result = apply_scale_16(value, *scale)
    if op.rounding_mode == tosa.RoundingMode.INEXACT_ROUND:
        result = wide(approximated("INEXACT_ROUND", _inexact, np.dtype(np.int32), value, *scale))
    if not op.scale32:  # Otherwise the result is within 2**30 of zero.
        fitted(result + _extended(output_zp[0], op.output_unsigned), 32, "the scaled value plus output_zp")
    dtype = dtype_of(op.result_element())
    stored = np.dtype(f"{'u' if op.output_unsigned else 'i'}{dtype.itemsize}")
    return saturated(result + _extended(output_zp[0], op.output_unsigned), stored).astype(dtype)


def _scales_32_bits(op: tosa.ApplyScaleOp) -> bool:
    return stored_type(op.value) in INTEGERS.split() and stored_type(op.multiplier) == "i32"


@meaning(tosa.ApplyScaleOp, on=_scales_32_bits)
def apply_scale(op: tosa.ApplyScaleOp, value: Values, multiplier: Values, shift: Values) -> Values:
    double_round = op.rounding_mode == tosa.RoundingMode.DOUBLE_ROUND
    return apply_scale_32(wide(value), wide(multiplier), wide(shift), double_round).astype(np.int32)


@meaning(tosa.TableOp, on=spec_rows("i8"))
def table(op: tosa.TableOp, x: Values, entries: Values) -> Values:
    return look_up(entries, wide(x) + 128)


@meaning(tosa.TableOp, on=spec_rows("i16"))
def interpolated_table(op: tosa.TableOp, x: Values, entries: Values) -> Values:
    index, fraction = (wide(x) + 32768) >> 7, wide(x) & 0x7F
    base, following = look_up(wide(entries), index), look_up(wide(entries), index + 1)
    slope = fitted(following - base, 16, "the step between two entries of the table")
    return ((base << 7) + slope * fraction).astype(np.int32)
