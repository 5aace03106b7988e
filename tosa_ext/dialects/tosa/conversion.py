"""Ops that change a tensor's type or scale: CAST, RESCALE, TABLE and `apply_scale`."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import permutations, product
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, i8, i16, i32
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, EnumAttr, TensorInfo, bool_prop, dtype_of, enum_prop, storage_of
from tosa_ext.dialects.tosa.base import (
    BEYOND_SPEC,
    EDGE_TYPES,
    TOSA,
    PureTosaOp,
    TypeTable,
    require_one_element,
    require_same_element,
    type_name,
)
from tosa_ext.errors import Error, require
from tosa_ext.shapes import meet, meet_dims

_INTEGERS = "i8 i16 i32"


def _rows(sources: str, targets: str, need: str) -> dict[str, str]:
    return {f"{source} -> {target}": need for source, target in product(sources.split(), targets.split())}


def _both_ways(some: str, others: str, need: str) -> dict[str, str]:
    return _rows(some, others, need) | _rows(others, some, need)


@TOSA.op
class CastOp(PureTosaOp):
    """Converts each element: floats round to nearest even and saturate as integers, and integers truncate."""

    name = "tosa.cast"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    input_unsigned = bool_prop(default=False)  # LLVM 24 writes it on every cast.

    TYPES: ClassVar[TypeTable] = {
        **{f"{source} -> {target}": "pro_int" for source, target in permutations(["i1", *_INTEGERS.split()], 2)},
        **_both_ways(_INTEGERS, "f16 f32", "pro_fp"),
        **_both_ways("f16", "f32", "pro_fp"),
        **_both_ways("bf16", f"{_INTEGERS} f32", "bf16"),
        **_both_ways("f8E4M3FN", "f16 f32", "fp8e4m3"),
        **_both_ways("f8E5M2", "f16 f32", "fp8e5m2"),
        **_both_ways("f8E4M3FN", "bf16", "bf16&fp8e4m3"),
        **_both_ways("f8E5M2", "bf16", "bf16&fp8e5m2"),
        **_both_ways(EDGE_TYPES[BEYOND_SPEC], f"{_INTEGERS} {EDGE_TYPES[BEYOND_SPEC]} f16 f32", BEYOND_SPEC),
        **_both_ways("i1", "i64", BEYOND_SPEC),
    }

    def infer(self, x: TensorInfo) -> TensorInfo:
        if self.input_unsigned and dtype_of(x.element).kind != "u":
            raise Error(f"input_unsigned on {x.element} is not TOSA 1.0; widen the input with tosa.rescale first")
        return TensorInfo(x.shape, self.result_element())


class RoundingMode(StrEnum):
    SINGLE_ROUND = "SINGLE_ROUND"
    INEXACT_ROUND = "INEXACT_ROUND"
    DOUBLE_ROUND = "DOUBLE_ROUND"


@TOSA.attribute
class RoundingModeAttr(EnumAttr[RoundingMode]):
    name = "tosa.rounding_mode"
    CASES = RoundingMode


_ROUNDING_NEEDS = {RoundingMode.INEXACT_ROUND: "inexactround", RoundingMode.DOUBLE_ROUND: "doubleround"}


def _bits(element: Attribute) -> int | None:
    stored = storage_of(element)
    return stored.width.data if isinstance(stored, IntegerType) else None


def _check_rescale_zero_point(name: str, zero_point: TensorInfo, bits: int | None, unsigned: bool) -> None:
    require_one_element(name, zero_point)
    if _bits(zero_point.element) != bits:
        raise Error(f"{name} must be an integer of {bits} bits, as its tensor is, got {zero_point.element}")
    if zero_point.value is None or bits == 8:
        return
    value = int(zero_point.value[0])
    if bits == 16 and unsigned:
        require(value % 32768 == 0, f"{name} must be 0 or 32768 for unsigned i16, got {value % 65536}")
    else:
        require(value == 0, f"{name} must be 0 for i{bits}, got {value}; only i8 and unsigned i16 have a zero point")


@TOSA.op
class RescaleOp(PureTosaOp):
    """Scales integers by `multiplier / 2**shift` from one zero point to another, and saturates."""

    name = "tosa.rescale"

    input = operand_def(TENSOR)
    multiplier = operand_def(TENSOR)
    shift = operand_def(TENSOR)
    input_zp = operand_def(TENSOR)
    output_zp = operand_def(TENSOR)
    output = result_def(TENSOR)
    scale32 = bool_prop()
    rounding_mode = enum_prop(RoundingModeAttr)
    per_channel = bool_prop()
    input_unsigned = bool_prop()
    output_unsigned = bool_prop()

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("multiplier", "shift", "input_zp", "output_zp")
    TYPES: ClassVar[TypeTable] = {
        **_rows(_INTEGERS, _INTEGERS, "pro_int"),
        **_rows("i48", _INTEGERS, "int16"),
    }

    def type_row(self) -> str:
        """`ui8` and `ui16` count as signless: the two flags say how the bits are read."""
        return super().type_row().replace("ui8", "i8").replace("ui16", "i16")

    def needs(self) -> Iterable[tuple[str, str]]:
        yield from super().needs()
        if self.rounding_mode in _ROUNDING_NEEDS:
            yield f"rounding_mode {self.rounding_mode}", _ROUNDING_NEEDS[self.rounding_mode]

    def infer(
        self, x: TensorInfo, multiplier: TensorInfo, shift: TensorInfo, input_zp: TensorInfo, output_zp: TensorInfo
    ) -> TensorInfo:
        element = self.result_element()
        self._check_modes(_bits(x.element), _bits(element))
        _check_rescale_zero_point("input_zp", input_zp, _bits(x.element), self.input_unsigned)
        _check_rescale_zero_point("output_zp", output_zp, _bits(element), self.output_unsigned)
        if multiplier.element != (wanted := i32 if self.scale32 else i16):
            raise Error(f"multiplier must be {wanted} for this value of scale32, got {multiplier.element}")
        if shift.element != i8:
            raise Error(f"shift must be i8, got {shift.element}")
        lengths = *multiplier.dims(1, "multiplier"), *shift.dims(1, "shift")
        if not self.per_channel:
            require_one_element("without per_channel, multiplier", multiplier)
            require_one_element("without per_channel, shift", shift)
            return TensorInfo(x.shape, element)
        require(x.rank != 0, "per_channel needs an input of rank 1 or more")
        channels = meet_dims("the channels and the lengths of multiplier and shift", *(x.shape or ())[-1:], *lengths)
        return TensorInfo(x.shape and (*x.shape[:-1], channels), element)

    def _check_modes(self, *widths: int | None) -> None:
        if self.scale32:
            require(widths[0] != 48, "scale32 cannot scale i48")
        else:
            require(self.rounding_mode != RoundingMode.DOUBLE_ROUND, "DOUBLE_ROUND needs scale32")
        flags = self.input_unsigned, self.output_unsigned
        require(not all(flags), "input_unsigned and output_unsigned cannot both be set")
        if any(flags) and not {*widths} <= {8, 16}:
            raise Error(f"input_unsigned and output_unsigned are for i8 and i16 alone, got {self.type_row()}")


@TOSA.op
class TableOp(PureTosaOp):
    """Looks i8 up in a table of 256 entries, or interpolates i16 in one of 513."""

    name = "tosa.table"

    input1 = operand_def(TENSOR)
    table = operand_def(TENSOR)
    output = result_def(TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("table",)
    TYPES: ClassVar[TypeTable] = {"i8 -> i8": "pro_int", "i16 -> i32": "int16"}

    def infer(self, x: TensorInfo, table: TensorInfo) -> TensorInfo:
        require_same_element("input and table", x, table)
        (length,), wanted = table.dims(1, "table"), 256 if _bits(x.element) == 8 else 513
        require(length in (None, wanted), f"table must have {wanted} entries, got {length}")
        return TensorInfo(x.shape, self.result_element())


@TOSA.op
class ApplyScaleOp(PureTosaOp):
    """RESCALE's `value * multiplier / 2**shift`, rounded, on scalars or on tensors of one shape."""

    name = "tosa.apply_scale"

    value = operand_def()
    multiplier = operand_def()
    shift = operand_def()
    output = result_def()
    rounding_mode = enum_prop(RoundingModeAttr)

    TYPES: ClassVar[TypeTable] = {
        f"{value} x {multiplier} >> i8 -> i32": BEYOND_SPEC
        for value, multiplier in product(["i8", "i16", "i32", "i48", "i64"], ["i16", "i32"])
    }

    def type_row(self) -> str:
        return "{} x {} >> {} -> {}".format(*map(type_name, (*self.operand_types, self.output.type)))

    def verify_types(self) -> None:
        if (row := self.type_row()) not in self.TYPES:
            raise Error(f"does not support the types {row}; it has (i8 to i64) x (i16 or i32) >> i8 -> i32")

    def infer(self, value: TensorInfo, multiplier: TensorInfo, shift: TensorInfo) -> TensorInfo:
        what = "the shapes of value, multiplier and shift"
        return TensorInfo(meet(meet(value.shape, multiplier.shape, what), shift.shape, what), i32)
