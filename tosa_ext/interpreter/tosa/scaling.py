"""The spec's integer scaling, with its REQUIREs, and the ops that are made of it: RESCALE and `apply_scale`."""

import numpy as np
from xdsl.dialects.builtin import i32

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import Error, require
from tosa_ext.interpreter.tosa.base import require_fits, typed_kernel
from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import as_lines, blocks
from tosa_ext.kernels.matmul import magnitude


class Scale:
    """`(value * multiplier + round) >> shift`. The multipliers and shifts broadcast against the values."""

    def __init__(self, multiplier: Array, shift: Array, double_round: bool = False) -> None:
        require((smallest := int(multiplier.min())) >= 0, f"multiplier must not be negative, got {smallest}")
        least, most = int(shift.min()), int(shift.max())
        require(least >= 2 and most <= 62, f"shift must be from 2 to 62, got {least if least < 2 else most}")
        self._multiplier, self._shift = multiplier.astype(np.int64), shift.astype(np.int64)
        self._half, self._least_half = 1 << (self._shift - 1), 1 << (least - 1)
        self._round = self._half
        self._negative_round: Array | None = None
        if double_round and most > 31:
            # Past shift 31 the rounding term moves 2**30 away from zero: up for all, then down for negative values.
            doubled = (shift > 31).astype(np.int32)
            self._round, self._negative_round = self._half + (doubled << 30), doubled << 31

    def apply_32(self, values: Array) -> Array:
        """The spec's `apply_scale_32`, of int32 values. The result lies within 2**30 of zero."""
        if not -self._least_half <= int(values.min()) <= int(values.max()) < self._least_half:
            outside = (values < -self._half) | (values >= self._half)
            if outside.any():
                value, shift = values[outside][0], np.broadcast_to(self._shift, outside.shape)[outside][0]
                raise Error(f"value {value} is too large for shift {shift}: it must fit in {shift} bits")
        return self._scaled(values, values).astype(np.int32)

    def apply_16(self, values: Array) -> Array:
        """The spec's `apply_scale_16`, of int32 or int64 values; the result is int64, and fits in i32."""
        scaled = self._scaled(values, np.sign(values).astype(np.int32))
        require_fits("the scaled value", scaled, i32)
        return scaled

    def _scaled(self, values: Array, signs: Array) -> Array:
        scaled = values.astype(np.int64)
        scaled *= self._multiplier
        scaled += self._round
        if self._negative_round is not None:
            scaled += signs & self._negative_round  # The sign bit of an int32 is worth -2**31.
        scaled >>= self._shift
        return scaled


def _scaled_in_f32(values: Array, multiplier: Array, shift: Array) -> Array:
    """INEXACT_ROUND, which the spec only bounds, as Arm's reference model computes it. It checks no REQUIRE."""
    rounded = np.rint(values.astype(np.float32) * np.ldexp(multiplier.astype(np.float32), -shift))
    return np.asarray(rounded.astype(np.int64).clip(-(2**31), 2**31 - 1))


def _read_as(values: Array, unsigned: bool) -> Array:
    return values.view(f"{'u' if unsigned else 'i'}{values.itemsize}")


@typed_kernel(tosa.RescaleOp)
def rescale(op: tosa.RescaleOp, x: Array, multiplier: Array, shift: Array, input_zp: Array, output_zp: Array) -> Array:
    source, multiplier, shift = as_lines(_read_as(x, op.input_unsigned), multiplier, shift)
    scale = Scale(multiplier, shift, op.rounding_mode == tosa.RoundingMode.DOUBLE_ROUND)
    result = np.empty(x.shape, dtype_of(op.result_element()))
    target = _read_as(result, op.output_unsigned).reshape(source.shape)
    input_zero = _read_as(input_zp, op.input_unsigned).item()
    output_zero = _read_as(output_zp, op.output_unsigned).item()
    bounds, scale32, inexact = np.iinfo(target.dtype), op.scale32, op.rounding_mode == tosa.RoundingMode.INEXACT_ROUND
    low, high = np.int32(bounds.min), np.int32(bounds.max)
    for block in blocks(source.shape[:1], 2 * len(shift)):
        values = source[block] if x.itemsize >= 4 else np.subtract(source[block], input_zero, dtype=np.int32)
        scaled = scale.apply_32(values) if scale32 else scale.apply_16(values)
        if inexact:
            scaled = _scaled_in_f32(values, multiplier, shift)
        if output_zero:
            scaled += output_zero
            if not scale32:
                require_fits("the scaled value plus output_zp", scaled, i32)
        target[block] = scaled if result.itemsize == 4 else scaled.clip(low, high, out=scaled)
    return result


@typed_kernel(tosa.ApplyScaleOp)
def apply_scale(op: tosa.ApplyScaleOp, value: Array, multiplier: Array, shift: Array) -> Array:
    scale = Scale(multiplier.ravel(), shift.ravel(), op.rounding_mode == tosa.RoundingMode.DOUBLE_ROUND)
    if value.itemsize <= 4 and multiplier.itemsize == 4:
        return scale.apply_32(value.astype(np.int32).ravel()).reshape(value.shape)
    if magnitude(value) * magnitude(multiplier) > 2**62:
        require(np.abs(value * multiplier.astype(np.float64)).max() <= 2**62, "value * multiplier overflows")
    return scale.apply_16(value.astype(np.int64).ravel()).astype(np.int32).reshape(value.shape)
