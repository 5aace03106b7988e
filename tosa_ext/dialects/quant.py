"""`!quant.uniform`, per tensor, per axis and per block, in MLIR's syntax."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness, f32
from xdsl.ir import Attribute, Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext import limits
from tosa_ext.dialects.base import OpSet, WrapsStorage
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.affine import Blocks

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
    blocks: Blocks | None = None
    """With one pair for each block instead, in row-major order. `axis` is then the first axis that has blocks."""

    @staticmethod
    def blockwise(
        bits: int, signed: bool, scales: Array, zero_points: Array | int, sizes: Sequence[int]
    ) -> Quantization:
        """`scales` has the tensor's rank, and `sizes` gives a block's length along each axis."""
        flat, zeros = (tuple(each.ravel().tolist()) for each in np.broadcast_arrays(scales, zero_points))
        return Quantization(bits, signed, flat, zeros, axis=0, blocks=Blocks(scales.shape, tuple(enumerate(sizes))))

    def __post_init__(self) -> None:
        require(0 < self.bits <= 64, f"a quantized type stores 1 to 64 bits, got {self.bits}")
        for scale in self.scales:
            # Converters give a dead channel the scale 0, and may keep the sign of a block in its scale.
            if not (0 < scale < math.inf or (scale == 0 and self.axis is not None) or self._may_be_negative(scale)):
                raise Error(f"a quantization scale must be positive and finite, got {scale}")
        counts = len(self.scales), len(self.zero_points)
        require(counts[0] == counts[1] > 0, f"a quantized type has {counts[0]} scales and {counts[1]} zero points")
        (low, high), (first, last) = self.full_range, self.narrowed or self.full_range
        require(low <= first < last <= high, f"the stored range {first}:{last} must lie within {low}:{high}")
        if self.blocks:
            _verify_blocks(self.blocks, len(self.scales))

    def _may_be_negative(self, scale: float) -> bool:
        return self.blocks is not None and math.isfinite(scale)

    @property
    def full_range(self) -> tuple[int, int]:
        low = -(1 << (self.bits - 1)) if self.signed else 0
        return low, low + (1 << self.bits) - 1

    @property
    def storage(self) -> IntegerType:
        return _storage(self.bits, self.signed)


def _verify_blocks(blocks: Blocks, scales: int) -> None:
    require(math.prod(blocks.counts) == scales, f"{math.prod(blocks.counts)} blocks cannot have {scales} scales")
    axes, rank = [axis for axis, _ in blocks.sizes], len(blocks.counts)
    require(len(set(axes)) == len(axes), f"each axis can have one block size, got the axes {axes}")
    for axis, size in blocks.sizes:
        require(axis < rank and size > 0, f"blocks of {size} along axis {axis} do not fit scales of rank {rank}")
    for axis, count in enumerate(blocks.counts):
        require(count == 1 or axis in axes, f"axis {axis} has {count} scales, but no block size")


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
            axis, sizes = _parse_axes(parser) if parser.parse_optional_punctuation(":") else (None, ())
            parser.parse_punctuation(",")
            counts, pairs = _parse_pairs(parser, limits.RANK.value)
        if not sizes and len(counts) != (axis is not None):
            parser.raise_error("expected one scale, or an axis and a list of scales in braces", start)
        scales, zero_points = tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)
        bits, signed, blocks = int(storage[2]), "u" not in storage[1], Blocks(counts, sizes) if sizes else None
        try:
            return Quantization(bits, signed, scales, zero_points, axis, narrowed, expressed, blocks)
        except Error as error:
            parser.raise_error(error.message, start)

    def print_parameter(self, printer: Printer) -> None:
        quant = self.data
        storage = f"{'i' if quant.signed else 'u'}{quant.bits}"
        if quant.narrowed:
            storage += "<{}:{}>".format(*quant.narrowed)
        items = list(map(_format_pair, quant.scales, quant.zero_points))
        if quant.blocks:
            for count in reversed(quant.blocks.counts):
                items = ["{" + ", ".join(items[first : first + count]) + "}" for first in range(0, len(items), count)]
            sizes = ", ".join(f"{axis}:{size}" for axis, size in quant.blocks.sizes)
            parameters = f":{{{sizes}}}, {items[0]}"
        else:
            parameters = f", {items[0]}" if quant.axis is None else f":{quant.axis}, {{{','.join(items)}}}"
        printer.print_string(f"<{storage}:{quant.expressed}{parameters}>")


def _parse_range(parser: AttrParser) -> tuple[int, int]:
    low = parser.parse_integer(allow_boolean=False)
    parser.parse_punctuation(":")
    high = parser.parse_integer(allow_boolean=False)
    parser.parse_punctuation(">")
    return low, high


def _parse_axes(parser: AttrParser) -> tuple[int, tuple[tuple[int, int], ...]]:
    """The axis, or the first of those that have blocks together with all their block sizes."""

    def block_size() -> tuple[int, int]:
        axis = parser.parse_integer(False, False)
        parser.parse_punctuation(":")
        return axis, parser.parse_integer(False, False)

    sizes = parser.parse_optional_comma_separated_list(parser.Delimiter.BRACES, block_size)
    return (sizes[0][0], tuple(sizes)) if sizes else (parser.parse_integer(False, False), ())


def _parse_pairs(parser: AttrParser, depth: int) -> tuple[tuple[int, ...], list[tuple[float, int]]]:
    """A pair, or lists of them nested up to `depth` deep: the shape, and all pairs in order."""
    start, braces = parser.pos, parser.Delimiter.BRACES
    parts = (
        parser.parse_optional_comma_separated_list(braces, lambda: _parse_pairs(parser, depth - 1)) if depth else None
    )
    if parts is None:
        return (), [_parse_pair(parser)]
    if len({shape for shape, _ in parts}) > 1:
        parser.raise_error("the lists of scales must be equally long", start)
    return (len(parts), *(parts[0][0] if parts else ())), [pair for _, pairs in parts for pair in pairs]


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
