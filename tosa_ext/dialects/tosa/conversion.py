"""Ops that change a tensor's type or scale: CAST, RESCALE, TABLE and `apply_scale`."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import permutations, product
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, Signedness, bf16, f8E4M3FN, f8E5M2, f16, f32, i1, i8, i16, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, EnumAttr, TensorInfo, bool_prop, enum_prop
from tosa_ext.dialects.tosa.base import EVERY_AXIS, PureTosaOp
from tosa_ext.dialects.tosa.checks import require_one_element, require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.spec import DRAFT, ErrorIf, Need, error_unless
from tosa_ext.dialects.tosa.type_rows import (
    INTEGERS,
    ElementKind,
    TypeRow,
    TypeRows,
    element_kind,
    i48,
    integer_width,
    stored_elements,
)
from tosa_ext.errors import Error, require
from tosa_ext.shapes import meet, meet_dims


def _rows(sources: Iterable[Attribute], targets: Iterable[Attribute], *requires: str) -> list[TypeRow]:
    return [TypeRow(pair, requires) for pair in product(sources, targets)]


def _both_ways(some: Collection[Attribute], others: Collection[Attribute], *requires: str) -> list[TypeRow]:
    return _rows(some, others, *requires) + _rows(others, some, *requires)


@TOSA.op
class CastOp(PureTosaOp):
    """Converts each element: floats round to nearest even and saturate as integers, and integers truncate."""

    name = "tosa.cast"

    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    input_unsigned = bool_prop(default=False)  # LLVM 24 writes it on every cast.

    ROWS: ClassVar[TypeRows] = (
        *(TypeRow(pair, "pro_int") for pair in permutations([i1, *INTEGERS], 2)),
        *_both_ways(INTEGERS, [f16, f32], "pro_fp"),
        *_both_ways([f16], [f32], "pro_fp"),
        *_both_ways([bf16], [*INTEGERS, f32], "bf16"),
        *_both_ways([f8E4M3FN], [f16, f32], "fp8e4m3"),
        *_both_ways([f8E5M2], [f16, f32], "fp8e5m2"),
        *_both_ways([f8E4M3FN], [bf16], "bf16", "fp8e4m3"),
        *_both_ways([f8E5M2], [bf16], "bf16", "fp8e5m2"),
    )

    def has_plain_meaning(self) -> bool:
        return ElementKind.OTHER not in map(element_kind, self.row_types())

    def reads_as_unsigned(self) -> bool:
        """Whether `input_unsigned` changes the meaning."""
        return self.input_unsigned and element_kind(self.row_types()[0]) == ElementKind.SIGNED

    def needs(self) -> Iterable[Need]:
        return [Need("input_unsigned", since=DRAFT)] if self.reads_as_unsigned() else ()

    def is_identity(self) -> bool:
        return not self.input_unsigned

    def infer(self, x: TensorInfo) -> TensorInfo:
        if self.input_unsigned:
            error_unless(integer_width(x.element) not in (None, 1), f"input_unsigned is for integers, got {x.element}")
        return TensorInfo(x.shape, self.result_element())


class RoundingMode(StrEnum):
    """How RESCALE rounds the scaled value to an integer."""

    SINGLE_ROUND = "SINGLE_ROUND"
    INEXACT_ROUND = "INEXACT_ROUND"
    DOUBLE_ROUND = "DOUBLE_ROUND"


@TOSA.attribute
class RoundingModeAttr(EnumAttr[RoundingMode]):
    name = "tosa.rounding_mode"
    CASES = RoundingMode


_ROUNDING_NEEDS = {RoundingMode.INEXACT_ROUND: "inexactround", RoundingMode.DOUBLE_ROUND: "doubleround"}
_SIGNLESS: Mapping[Attribute, Attribute] = {IntegerType(each.bitwidth, Signedness.UNSIGNED): each for each in (i8, i16)}


def _check_rescale_zero_point(name: str, zero_point: TensorInfo, bits: int | None, unsigned: bool) -> None:
    require_one_element(name, zero_point)
    if integer_width(zero_point.element) != bits:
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
    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS
    ROWS: ClassVar[TypeRows] = (*_rows(INTEGERS, INTEGERS, "pro_int"), *_rows([i48], INTEGERS, "int16"))

    def row_types(self) -> tuple[Attribute, ...]:
        """`ui8` and `ui16` count as signless: the two flags say how the bits are read."""
        return tuple(_SIGNLESS.get(element, element) for element in super().row_types())

    def mlir_admits_types(self) -> bool:
        return all(element_kind(element) in ElementKind.BITS for element in self.row_types())

    def needs(self) -> Iterable[Need]:
        if self.rounding_mode in _ROUNDING_NEEDS:
            yield Need(f"rounding_mode {self.rounding_mode}", _ROUNDING_NEEDS[self.rounding_mode])

    def infer(
        self, x: TensorInfo, multiplier: TensorInfo, shift: TensorInfo, input_zp: TensorInfo, output_zp: TensorInfo
    ) -> TensorInfo:
        element = self.result_element()
        _check_rescale_zero_point("input_zp", input_zp, integer_width(x.element), self.input_unsigned)
        _check_rescale_zero_point("output_zp", output_zp, integer_width(element), self.output_unsigned)
        if multiplier.element != (wanted := i32 if self.scale32 else i16):
            raise Error(f"multiplier must be {wanted} for this value of scale32, got {multiplier.element}")
        if shift.element != i8:
            raise Error(f"shift must be i8, got {shift.element}")
        lengths = *multiplier.dims(1, "multiplier"), *shift.dims(1, "shift")
        self._check_modes(integer_width(x.element), integer_width(element))
        if not self.per_channel:
            require_one_element("without per_channel, multiplier", multiplier)
            require_one_element("without per_channel, shift", shift)
            return TensorInfo(x.shape, element)
        require(x.rank != 0, "per_channel needs an input of rank 1 or more")
        channels = meet_dims("the channels and the lengths of multiplier and shift", *(x.shape or ())[-1:], *lengths)
        return TensorInfo(x.shape and (*x.shape[:-1], channels), element)

    def _check_modes(self, *widths: int | None) -> None:
        flags = self.input_unsigned, self.output_unsigned
        if any(flags) and not {*widths} <= {8, 16}:
            # MLIR reads either. Converters are known to emit a wide input with output_unsigned by mistake, so that is
            # refused as soon as the file is read.
            error = Error if self.output_unsigned and widths[0] in (32, 48) else ErrorIf
            raise error(f"input_unsigned and output_unsigned are for i8 and i16 alone, got {self.type_row()}")
        error_unless(not all(flags), "input_unsigned and output_unsigned cannot both be set")
        if self.scale32:
            error_unless(widths[0] != 48, "scale32 cannot scale i48")
        else:
            error_unless(self.rounding_mode != RoundingMode.DOUBLE_ROUND, "DOUBLE_ROUND needs scale32")


@TOSA.op
class TableOp(PureTosaOp):
    """Looks i8 up in a table of 256 entries, or interpolates i16 in one of 513."""

    name = "tosa.table"

    input1 = operand_def(TENSOR)
    table = operand_def(TENSOR)
    output = result_def(TENSOR)

    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("table",)
    ROWS: ClassVar[TypeRows] = (TypeRow((i8, i8), "pro_int"), TypeRow((i16, i32), "int16"))

    def infer(self, x: TensorInfo, table: TensorInfo) -> TensorInfo:
        (length,), wanted = table.dims(1, "table"), {8: 256, 16: 513}.get(integer_width(x.element) or 0)
        require_same_element("input and table", x, table, error=ErrorIf)
        error_unless(not wanted or length in (None, wanted), f"table must have {wanted} entries, got {length}")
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

    ROW_FORMAT: ClassVar[str] = "{} x {} >> {} -> {}"

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements((*self.operand_types, self.output.type))

    def mlir_admits_types(self) -> bool:
        types = self.row_types()
        return types[2] == i8 and all(element_kind(element) in ElementKind.BITS for element in types)

    def has_plain_meaning(self) -> bool:
        value, multiplier, _, result = self.row_types()
        return value in (i8, i16, i32, i48, i64) and multiplier in (i16, i32) and result == i32

    def infer(self, value: TensorInfo, multiplier: TensorInfo, shift: TensorInfo) -> TensorInfo:
        what = "the shapes of value, multiplier and shift"
        return TensorInfo(meet(meet(value.shape, multiplier.shape, what), shift.shape, what), self.result_element())
