"""`!quant.uniform`, per tensor and per axis, in MLIR's syntax."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness, f32
from xdsl.ir import Attribute, Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext.dialects.base import OpSet, WrapsStorage
from tosa_ext.errors import Error, require

QUANT = OpSet()


@dataclass(frozen=True)
class Quantization:
    """A stored integer `q` stands for `scale * (q - zero_point)`, with one pair for each index along `axis`."""

    bits: int
    signed: bool
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None = None
    narrowed: tuple[int, int] | None = None
    """The stored range, where it is less than all that the bits hold."""
    expressed: Attribute = f32

    def __post_init__(self) -> None:
        require(0 < self.bits <= 64, f"a quantized type stores 1 to 64 bits, got {self.bits}")
        for scale in self.scales:
            if not 0 < scale < math.inf:
                raise Error(f"a quantization scale must be positive and finite, got {scale}")
        counts = len(self.scales), len(self.zero_points)
        require(counts[0] == counts[1] > 0, f"a quantized type has {counts[0]} scales and {counts[1]} zero points")
        (low, high), (first, last) = self.full_range, self.narrowed or self.full_range
        require(low <= first < last <= high, f"the stored range {first}:{last} must lie within {low}:{high}")

    @property
    def full_range(self) -> tuple[int, int]:
        low = -(1 << (self.bits - 1)) if self.signed else 0
        return low, low + (1 << self.bits) - 1

    @property
    def storage(self) -> IntegerType:
        return _storage(self.bits, self.signed)


@lru_cache
def _storage(bits: int, signed: bool) -> IntegerType:
    return IntegerType(bits, Signedness.SIGNLESS if signed else Signedness.UNSIGNED)


@QUANT.attribute
class UniformType(Data[Quantization], TypeAttribute, WrapsStorage):
    name = "quant.uniform"

    def storage_type(self) -> IntegerType:
        return self.data.storage

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Quantization:
        start = parser.pos
        with parser.in_angle_brackets():
            storage = re.fullmatch(r"(i|si|u|ui)([0-9]{1,2})", parser.parse_identifier())
            if storage is None:
                parser.raise_error("expected a storage type such as i8 or u8", start)
            narrowed = _parse_range(parser) if parser.parse_optional_punctuation("<") else None
            parser.parse_punctuation(":")
            expressed = parser.parse_type()
            if not isinstance(expressed, AnyFloat):
                parser.raise_error(f"the expressed type must be a float, got {expressed}", start)
            axis = parser.parse_integer(False, False) if parser.parse_optional_punctuation(":") else None
            parser.parse_punctuation(",")
            delimiter = parser.Delimiter.BRACES
            pairs = (
                [_parse_pair(parser)]
                if axis is None
                else parser.parse_comma_separated_list(delimiter, lambda: _parse_pair(parser))
            )
        scales, zero_points = tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
        try:
            return Quantization(int(storage[2]), "u" not in storage[1], scales, zero_points, axis, narrowed, expressed)
        except Error as error:
            parser.raise_error(error.message, start)

    def print_parameter(self, printer: Printer) -> None:
        quant = self.data
        storage = f"{'i' if quant.signed else 'u'}{quant.bits}"
        if quant.narrowed:
            storage += "<{}:{}>".format(*quant.narrowed)
        pairs = ",".join(map(_format_pair, quant.scales, quant.zero_points))
        parameters = f", {pairs}" if quant.axis is None else f":{quant.axis}, {{{pairs}}}"
        printer.print_string(f"<{storage}:{quant.expressed}{parameters}>")


def _parse_range(parser: AttrParser) -> tuple[int, int]:
    low = parser.parse_integer(allow_boolean=False)
    parser.parse_punctuation(":")
    high = parser.parse_integer(allow_boolean=False)
    parser.parse_punctuation(">")
    return low, high


def _parse_pair(parser: AttrParser) -> tuple[float, int]:
    scale = parser.parse_float()
    return scale, parser.parse_integer(allow_boolean=False) if parser.parse_optional_punctuation(":") else 0


def _format_pair(scale: float, zero_point: int) -> str:
    text = f"{scale:.6e}"
    if float(text) != scale:
        text = f"{scale:.17g}" if "." in f"{scale:.17g}" else f"{scale:.16e}"
    return f"{text}:{zero_point}" if zero_point else text


def quantization_of(element: Attribute) -> Quantization | None:
    return element.data if isinstance(element, UniformType) else None
