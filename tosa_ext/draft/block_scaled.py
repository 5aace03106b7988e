"""The block-scaled (MX) types. At run time, a tensor of one is the f32 array of the numbers that it stands for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import BytesAttr, f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E4M3FN, f8E5M2, f8E8M0FNU, f32, i8
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext import proposal as api
from tosa_ext.draft.base import proposal

BLOCK = 32
_BIAS, _NAN_SCALE = 127, 255
_F64_NAN = 0x7FF8000000000000
_MXINT8_STEP = 1 / 64


@proposal.attribute
class MxInt8Type(ParametrizedAttribute, TypeAttribute, api.HasDtype):
    """`!tosa.mxint8`: a signed byte that counts steps of 1/64. Arrays hold the bytes."""

    name = "tosa.mxint8"

    def dtype(self) -> type[np.int8]:
        return np.int8

    def literal_type(self) -> Attribute:
        return i8


mxint8 = MxInt8Type()

VALUE_TYPES: dict[Attribute, str] = {
    f8E4M3FN: "mx_fp8e4m3",
    f8E5M2: "mx_fp8e5m2",
    f6E3M2FN: "mx_fp6e3m2",
    f6E2M3FN: "mx_fp6e2m3",
    f4E2M1FN: "mx_fp4e2m1",
    mxint8: "mx_int8",
}
"""What a block may hold, each with its extension."""

_HALFWAY_PAST_GREATEST: dict[Attribute, float] = {
    f8E4M3FN: 448 + 16,
    f8E5M2: 57344 + 4096,
    f6E3M2FN: 28 + 2,
    f6E2M3FN: 7.5 + 0.25,
    f4E2M1FN: 6 + 1,
    mxint8: 127.5 * _MXINT8_STEP,
}
"""Each type's greatest value, plus half of its last step. Whatever is smaller rounds without overflow."""


@proposal.attribute
class BlockScaledType(ParametrizedAttribute, TypeAttribute, api.HasDtype):
    """Along the last axis, each 32 values share a scale, which is a power of two or NaN."""

    name = "tosa.block_scaled"

    value: Attribute
    scales: BytesAttr
    """The bits of each block's scale. Only a constant's attribute has any, and its elements are then unscaled."""

    @classmethod
    def of(cls, value: Attribute, scales: bytes = b"") -> "BlockScaledType":
        api.require(value in VALUE_TYPES, f"a block holds one of {', '.join(map(str, VALUE_TYPES))}, got {value}")
        return cls(value, BytesAttr(scales))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            parser.parse_keyword(f"BLOCK_SHAPE_{BLOCK}")
            parser.parse_punctuation(":")
            parser.parse_keyword(f8E8M0FNU.name)
            parser.parse_punctuation(":")
            start = parser.pos
            value = mxint8 if parser.parse_optional_keyword("mxi8") else parser.parse_type()
            if value not in VALUE_TYPES:
                parser.raise_error(f"a block holds one of {', '.join(map(str, VALUE_TYPES))}, got {value}", start)
            scales = []
            if parser.parse_optional_punctuation(","):
                scales = parser.parse_comma_separated_list(parser.Delimiter.BRACES, lambda: _parse_scale(parser))
        return [value, BytesAttr(bytes(scales))]

    def print_parameters(self, printer: Printer) -> None:
        scales = (
            f"0x{_F64_NAN:X}" if bits == _NAN_SCALE else f"{2.0 ** (bits - _BIAS):e}" for bits in self.scales.data
        )
        listed = f", {{{', '.join(scales)}}}" if self.scales.data else ""
        value = "mxi8" if self.value == mxint8 else self.value
        printer.print_string(f"<BLOCK_SHAPE_{BLOCK}:{f8E8M0FNU}:{value}{listed}>")

    def dtype(self) -> np.dtype[Any]:
        return api.dtype_of(self.value if self.scales.data else f32)

    def literal_type(self) -> Attribute:
        return i8 if self.value == mxint8 else self.value

    def numbers(self, values: api.Array) -> api.Array:
        """What a constant's unscaled values stand for."""
        bits = np.frombuffer(self.scales.data, np.uint8)[:, None]
        scales = np.where(bits == _NAN_SCALE, np.nan, 2.0 ** (bits.astype(np.int32) - _BIAS))
        unscaled = values.astype(np.float32) * (_MXINT8_STEP if self.value == mxint8 else 1)
        with np.errstate(all="ignore"):
            return np.asarray(unscaled.reshape(-1, BLOCK) * scales, np.float32).reshape(values.shape)

    def cast(self, numbers: api.Array) -> api.Array:
        """CAST to this type. A block that holds an infinity or a NaN gets a scale of NaN."""
        with np.errstate(all="ignore"):
            blocks = numbers.astype(np.float64).reshape(-1, BLOCK)
            rounded = np.where(np.isfinite(blocks).all(1, keepdims=True), self._rounded(blocks), np.nan)
            return rounded.astype(np.float32).reshape(numbers.shape)

    def nearest(self, array: api.Array) -> api.Array:
        if not array.ndim or array.shape[-1] % BLOCK:
            return array
        with np.errstate(all="ignore"):
            blocks = array.astype(np.float64).reshape(-1, BLOCK)
            finite = np.where(np.isfinite(blocks), blocks, 0)
            # mxint8 holds -2 but not 2, so CAST may choose twice the scale that a block needs. Try both.
            held = [(self._rounded(finite, less) == finite).all(1) for less in (0, 1)]
        # An infinity is kept, since a value times its scale may overflow f32.
        may_hold_nan = self.value in (f8E4M3FN, f8E5M2)
        kept = (held[0] | held[1]) & (may_hold_nan | ~np.isnan(blocks).any(1))
        return np.where(kept.repeat(BLOCK).reshape(array.shape), array, self.cast(array))

    def _rounded(self, blocks: api.Array, less: int = 0) -> api.Array:
        """The blocks rounded to this type, each at the least scale that avoids overflow, as in `calc_block_scale`.

        `less` lowers the scale's exponent.
        """
        fraction, exponent = np.frexp(np.abs(blocks).max(1, keepdims=True) / _HALFWAY_PAST_GREATEST[self.value])
        if self.value == f8E4M3FN:
            exponent -= fraction == 0.5  # Only in this type does the tie round down.
        scales = 2.0 ** np.clip(exponent - less, -_BIAS, _BIAS)
        if self.value == mxint8:
            scales *= _MXINT8_STEP
            return np.asarray(np.rint(blocks / scales).clip(-128, 127) * scales + 0.0)
        return np.asarray((blocks / scales).astype(api.dtype_of(self.value)).astype(np.float64) * scales)


def _parse_scale(parser: AttrParser) -> int:
    start, number = parser.pos, parser.parse_number()
    if parser.parse_optional_punctuation(":"):
        parser.parse_keyword(f8E8M0FNU.name)
    if isinstance(number, int) and number in (_NAN_SCALE, _F64_NAN):
        return _NAN_SCALE
    exponent = round(math.log2(number)) if isinstance(number, float) and 0 < number < math.inf else None
    if exponent is None or abs(exponent) > _BIAS or not math.isclose(number, 2.0**exponent, rel_tol=1e-5):
        parser.raise_error("a scale is a power of two from 2**-127 to 2**127, written as 2.0, or 0xFF for NaN", start)
    return exponent + _BIAS


BLOCK_SCALED = [BlockScaledType.of(value) for value in VALUE_TYPES]


def require_whole_blocks(*tensors: api.TensorInfo) -> None:
    for tensor in tensors:
        if isinstance(tensor.element, BlockScaledType):
            api.require(not tensor.element.scales.data, "only a constant's attribute may list scales in its type")
            api.require(tensor.rank != 0, "a block-scaled tensor must have rank 1 or more")
            last = tensor.shape[-1] if tensor.shape else None
            whole = last is None or last % BLOCK == 0
            api.require(whole, f"the last size of a block-scaled tensor must be a multiple of {BLOCK}, got {last}")


def as_arithmetic_operand(tensor: api.TensorInfo) -> api.TensorInfo:
    """The tensor as a product reads it: a block-scaled one counts as f32, and so does its zero point."""
    require_whole_blocks(tensor)
    return api.TensorInfo(tensor.shape, f32) if isinstance(tensor.element, BlockScaledType) else tensor
