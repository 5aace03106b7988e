"""What all TOSA ops share: the shape type, tables of types, and what an op tells `tosa-validate`."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum, auto
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from tosa_ext import limits
from tosa_ext.dialects.base import EnumAttr, OpSet, Prop, TensorInfo, TensorLikeType, TensorOp, enum_prop, storage_of
from tosa_ext.dialects.base.simplify import SimplifiableOp
from tosa_ext.dialects.tosa.legacy import refuse_old_form
from tosa_ext.dialects.tosa.syntax import normalized, parse_inline_attributes
from tosa_ext.errors import Error
from tosa_ext.shapes import Shape, format_shape

TOSA = OpSet()

TypeTable: TypeAlias = Mapping[str, str]
"""From a row of element types, such as "i8 -> i32", to the profile or extension that has it.

"a|b" needs either, and "a&b" both. A quantized type counts as the integer type that stores it.
"""

BEYOND_SPEC = "beyond_spec"
"""Marks a row that TOSA 1.0 lacks but that converters emit. It verifies and runs; `tosa-validate` refuses it."""

FLOATS = {"pro_fp": "f16 f32", "bf16": "bf16"}
FP8 = {"fp8e4m3": "f8E4M3FN", "fp8e5m2": "f8E5M2"}
EDGE_TYPES = {BEYOND_SPEC: "ui8 ui16 ui32 i64"}
"""What converters leave at a function's edge. Ops that only move data take these too."""
ALL_TYPES = {"pro_int|pro_fp": "i1 i8 i16 i32", "int4": "i4", "int16": "i48", **FLOATS, **FP8, **EDGE_TYPES}


class Bound(StrEnum):
    """The quantities that a level limits."""

    MAX_RANK = auto()
    MAX_KERNEL = auto()
    MAX_STRIDE = auto()
    MAX_SCALE = auto()
    MAX_LOG2_SIZE = auto()
    MAX_NESTING = auto()
    MAX_TENSOR_LIST_SIZE = auto()


class LevelCheck(NamedTuple):
    """`value`, which messages call `what`, must not exceed the level's `bound`. An unknown value is None."""

    what: str
    value: int | None
    bound: Bound


class NanMode(StrEnum):
    PROPAGATE = "PROPAGATE"
    IGNORE = "IGNORE"


@TOSA.attribute
class NanModeAttr(EnumAttr[NanMode]):
    name = "tosa.nan_mode"
    CASES = NanMode


def nan_mode_prop() -> Prop[NanMode]:
    return enum_prop(NanModeAttr, default=NanMode.PROPAGATE)


@TOSA.attribute
class ShapeType(ParametrizedAttribute, TypeAttribute, TensorLikeType):
    """`!tosa.shape<N>`: N integers that are known at compile time."""

    name = "tosa.shape"

    length: IntAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            length = parser.parse_integer(allow_boolean=False, allow_negative=False)
        limits.RANK.check(length // 2)  # PAD's has two entries for each axis.
        return [IntAttr(length)]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(f"<{self.length.data}>")

    def info(self) -> TensorInfo:
        return TensorInfo((self.length.data,), IndexType())


def type_table(row: str, needs: Mapping[str, str]) -> TypeTable:
    """A row for each type of `{profile: "type type ..."}`, which takes the place of `{0}` in `row`."""
    return {row.format(name): need for need, names in needs.items() for name in names.split()}


def same_types(needs: Mapping[str, str]) -> TypeTable:
    """The table of an op whose result has its input's type."""
    return type_table("{0} -> {0}", needs)


def type_name(type: Attribute) -> str:
    """How the tables spell a value's element type."""
    return _stored_name(TensorInfo.of_type(type).element)


@lru_cache(maxsize=256)
def _stored_name(element: Attribute) -> str:
    return str(storage_of(element))


def type_needs(types: Iterable[Attribute]) -> Iterable[tuple[str, str]]:
    """What it takes to have tensors of these types at all, in the form of `TosaOp.needs`."""
    known = type_table("{0}", ALL_TYPES)
    return [(f"the type {name}", known.get(name, BEYOND_SPEC)) for name in map(type_name, types)]


def require_same_element(what: str, first: TensorInfo, *others: TensorInfo) -> None:
    for other in others:
        if storage_of(other.element) != storage_of(first.element):
            raise Error(f"{what} must have one element type, got {first.element} and {other.element}")


def require_one_element(name: str, operand: TensorInfo) -> None:
    if operand.shape not in (None, (None,), (1,)):
        raise Error(f"{name} must have shape [1], got {format_shape(operand.shape)}")


def require_axis(axis: int, rank: int | None) -> None:
    if axis < 0 or (rank is not None and axis >= rank):
        raise Error(f"axis must be in [0, {'rank' if rank is None else rank}), got {axis}")


class TosaOp(TensorOp):
    TYPES: ClassVar[TypeTable]
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ()
    """The tensor operands that must be compile-time constants; every `!tosa.shape` operand must be one as well."""

    @classmethod
    def create(cls, *, properties: Mapping[str, Attribute] = {}, **parts: Any) -> Self:
        """Every form of text ends here."""
        if cls.dialect_name() == "tosa":
            refuse_old_form(cls.name, len(parts.get("operands", ())), {*properties, *parts.get("attributes", ())})
            properties = normalized(properties, cls.PROPS)
        return super().create(properties=properties, **parts)

    @classmethod
    def parse_attributes(cls, parser: Parser) -> dict[str, Attribute]:
        return parse_inline_attributes(parser, cls.PROPS, cls.FOREIGN, super().parse_attributes)

    def type_row(self) -> str:
        """The row of `TYPES` that this op uses."""
        return f"{type_name(self.operands[0].type)} -> {type_name(self.results[0].type)}"

    def verify_types(self) -> None:
        if (row := self.type_row()) not in self.TYPES:
            rows = (row for row, need in self.TYPES.items() if need != BEYOND_SPEC)
            raise Error(f"does not support the types {row}; TOSA 1.0 has {', '.join(rows)}")

    def needs(self) -> Iterable[tuple[str, str]]:
        """Each feature that the op uses, with the profile or extension that has it, written as in `TYPES`."""
        row = self.type_row()
        yield f"the types {row}", self.TYPES[row]

    def level_checks(self) -> Iterable[LevelCheck]:
        """The op's own level limits. `tosa-validate` checks the rank and size of every tensor by itself."""
        return ()

    def tensor_types(self) -> Sequence[Attribute]:
        return [type for type in (*self.operand_types, *self.result_types) if not isinstance(type, ShapeType)]

    def open_sizes(self) -> bool:
        """Whether an operand leaves a size to be worked out, as LLVM's -1 does."""
        return False

    def result_like(self, x: TensorInfo, shape: Shape) -> TensorInfo:
        """A result that stores what `x` stores. Its declared type may quantize those integers in its own way."""
        declared = self.result_element()
        return TensorInfo(shape, declared if storage_of(declared) == storage_of(x.element) else x.element)

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        _refuse_empty("input", operands)
        results = super().inferred(operands)
        _refuse_empty("output", results)
        return results


def _refuse_empty(what: str, infos: Iterable[TensorInfo | None]) -> None:
    for info in infos:
        if info and info.shape and 0 in info.shape and not isinstance(info.element, IndexType):
            raise Error(f"{what} must not be empty, got shape {format_shape(info.shape)}")


class TensorListOp(TosaOp):
    """An op on lists of tensors of any types."""

    def listed_inputs(self) -> Sequence[SSAValue]:
        return self.operands

    def verify_types(self) -> None:
        pass

    def needs(self) -> Iterable[tuple[str, str]]:
        return type_needs(self.tensor_types())

    def level_checks(self) -> Iterable[LevelCheck]:
        yield LevelCheck("the number of inputs", len(self.listed_inputs()), Bound.MAX_TENSOR_LIST_SIZE)
        yield LevelCheck("the number of outputs", len(self.results), Bound.MAX_TENSOR_LIST_SIZE)


class PureTosaOp(TosaOp, SimplifiableOp):
    """A TOSA op without side effects."""
