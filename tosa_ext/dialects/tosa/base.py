"""What all TOSA ops share: the shape type, and what an op tells the verifier, `tosa-validate` and the kernels."""

import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from itertools import zip_longest
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import IndexType, IntAttr, UnrankedTensorType, f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from tosa_ext import limits
from tosa_ext.dialects.base import EnumAttr, OpSet, Prop, TensorInfo, TensorLikeType, TensorOp, enum_prop, storage_of
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.dialects.base.simplify import SimplifiableOp
from tosa_ext.dialects.tosa.legacy import refuse_old_form
from tosa_ext.dialects.tosa.spec import RELEASED, Bound, ErrorIf, LevelCheck, Need
from tosa_ext.dialects.tosa.spelled_rows import SpelledRows, own_spelled_rows, rows_requiring
from tosa_ext.dialects.tosa.syntax import normalized, parse_inline_attributes
from tosa_ext.dialects.tosa.type_rows import ElementKind, TypeRow, TypeRows, element_kind, stored_elements
from tosa_ext.errors import Error
from tosa_ext.shapes import Shape, format_shape

TOSA = OpSet()

EVERY_AXIS = range(sys.maxsize)
_BLOCK_PARTS = f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU
"""Floats that lack a NaN or a zero. The spec rounds to them only within a block-scaled type."""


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


def require_same_element(what: str, first: TensorInfo, *others: TensorInfo, error: type[Error] = Error) -> None:
    for other in others:
        if other.element is not first.element and storage_of(other.element) != storage_of(first.element):
            raise error(f"{what} must have one element type, got {first.element} and {other.element}")


def require_one_element(name: str, operand: TensorInfo) -> None:
    if operand.shape not in (None, (None,), (1,)):
        raise Error(f"{name} must have shape [1], got {format_shape(operand.shape)}")


def require_axis(axis: int, rank: int | None) -> None:
    if axis < 0 or (rank is not None and axis >= rank):
        raise Error(f"axis must be in [0, {'rank' if rank is None else rank}), got {axis}")


class TosaOp(TensorOp):
    """An op of the dialect is read with any types that MLIR admits. A proposal's own op is held to its `ROWS`."""

    ROWS: ClassVar[TypeRows] = ()
    TYPES: ClassVar[Any] = SpelledRows()
    ROW_FORMAT: ClassVar[str] = "{} -> {}"
    """How messages write `row_types()`."""
    READS: ClassVar[ElementKind] = ElementKind.BUILTIN
    """The kinds of input that MLIR's verifier admits."""
    RUNS: ClassVar[ElementKind] = ElementKind(0)
    """The kinds of input on which the op's meaning is plain, though the spec has no row for them."""
    ARITHMETIC: ClassVar[bool] = False
    """Whether the op on a quantized type's stored integers differs from the op on the numbers that they stand for."""
    UNVERIFIED_AXES: ClassVar[Container[int]] = ()
    """The axes of the result whose declared sizes MLIR's verifier does not compare with the inferred ones."""
    EXTENSION: ClassVar[str | None] = None
    SINCE: ClassVar[str] = RELEASED
    """With `EXTENSION`, what a proposal's op needs; for an amended op, what its added attributes and rules need."""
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
        return parse_inline_attributes(parser, cls.PROPS, cls.ATTRIBUTE_HINTS, super().parse_attributes)

    def row_types(self) -> tuple[Attribute, ...]:
        """The stored element types that pick a row; the main input's comes first."""
        return stored_elements(value.type for value in (*self.operands[:1], *self.results[:1]))

    @classmethod
    def spelled(cls, types: Sequence[Attribute]) -> str:
        return cls.ROW_FORMAT.format(*types)

    def type_row(self) -> str:
        return self.spelled(self.row_types())

    def possible_rows(self) -> TypeRows:
        """The rows that an op with these attributes may use."""
        return self.ROWS

    def matching_rows(self) -> TypeRows:
        rows = _rows_with(type(self), self.row_types())
        return rows_requiring(self.row_types(), self.TYPES.get(self.type_row())) if rows is None else rows

    def no_such_row(self) -> str:
        listed = own_spelled_rows(type(self)) or dict.fromkeys(self.spelled(row.types) for row in self.possible_rows())
        owner = "TOSA 1.0" if type(self) in TOSA.ops else "it"
        return f"does not support the types {self.type_row()}; {owner} has {', '.join(listed) or 'no row for it'}"

    def is_in_spec(self) -> bool:
        """Whether TOSA 1.0 has an operator of this name. It may have been amended."""
        return self.ORIGINAL.name == self.name and self.ORIGINAL in TOSA.ops

    def verify_types(self) -> None:
        if not self.matching_rows() and not (self.is_in_spec() and self.mlir_admits_types()):
            raise Error(self.no_such_row())

    def mlir_admits_types(self) -> bool:
        """Whether the op is read, though no row has its types. The shape rule may still refuse how they combine."""
        first, *others = map(element_kind, self.row_types())
        return first in self.READS and ElementKind.OTHER not in others

    def has_plain_meaning(self) -> bool:
        """Whether the op can run, though no row has its types."""
        elements = (TensorInfo.of_type(type).element for type in self.tensor_types())
        if self.ARITHMETIC and any(element != storage_of(element) for element in elements):
            return False
        return element_kind(self.row_types()[0]) in self.RUNS

    def require_meaning(self) -> None:
        """Raise unless the built-in kernel is written for these types. A row that a proposal adds does not count."""
        if _rows_with(self.ORIGINAL, self.row_types()):
            return
        rounds_into_parts = not self.moves_data() and any(
            each in _BLOCK_PARTS for each in stored_elements(self.result_types)
        )
        if rounds_into_parts or not self.has_plain_meaning():
            raise ErrorIf(f"cannot be run: TOSA gives it no meaning for the types {self.type_row()}")

    def verify_(self) -> None:
        with suppress(ErrorIf):
            super().verify_()

    def verify_row(self) -> None:
        """Raise `Error` unless the op's table has its types. It is for code that must emit nothing but legal TOSA."""
        self.verify_types()
        if not self.matching_rows():
            raise Error(self.no_such_row())

    def verify_error_ifs(self) -> None:
        """Raise `Error` for a broken rule that the verifier lets through, as far as the operands are known."""
        self.inferred_shapes([operand_info(operand) for operand in self.operands])

    def needs(self) -> Iterable[Need]:
        """The features that the op uses, apart from its types."""
        return ()

    def level_checks(self) -> Iterable[LevelCheck]:
        """The op's own level limits. `tosa-validate` checks the rank and size of every tensor by itself."""
        return ()

    def tensor_types(self) -> Sequence[Attribute]:
        return [type for type in (*self.operand_types, *self.result_types) if not isinstance(type, ShapeType)]

    def open_sizes(self) -> bool:
        """Whether an operand leaves a size to be worked out, as LLVM's -1 does."""
        return False

    def is_draft(self) -> bool:
        """Whether `make` is still asking the shape rule for the result's type, so that the declared one is a guess."""
        return self.parent is None and isinstance(self.results[0].type, UnrankedTensorType)

    def result_like(self, x: TensorInfo, shape: Shape) -> TensorInfo:
        """A result that stores what `x` stores. Its declared type may quantize those integers in its own way."""
        declared = self.result_element()
        return TensorInfo(shape, declared if storage_of(declared) == storage_of(x.element) else x.element)

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        results = self.inferred_shapes(operands)
        if self.is_in_spec() and not self.matching_rows():
            self.require_meaning()
        return results

    def inferred_shapes(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """As `inferred`, whether or not the op can run with its types."""
        _refuse_empty("input", operands)
        try:
            results = super().inferred(operands)
        except Error as error:
            if self._differs_only_on_unverified_axes(operands):
                raise ErrorIf(error.message) from None
            raise
        _refuse_empty("output", results)
        return results

    def unverified_axes(self) -> Container[int]:
        return self.UNVERIFIED_AXES

    def _differs_only_on_unverified_axes(self, operands: Sequence[TensorInfo | None]) -> bool:
        if not self.UNVERIFIED_AXES or not self.is_in_spec():
            return False
        (found,), declared = self._apply_rule(operands), TensorInfo.of_type(self.results[0].type)
        unverified = self.unverified_axes()
        differing = [
            axis
            for axis, (a, b) in enumerate(zip_longest(found.shape or (), declared.shape or (), fillvalue=-1))
            if a is not None and b is not None and a != b
        ]
        return found.element == declared.element and bool(differing) and all(axis in unverified for axis in differing)


@lru_cache(maxsize=4096)
def _rows_with(op_type: type[TosaOp], types: tuple[Attribute, ...]) -> TypeRows | None:
    """None if the class has its table as text."""
    return [row for row in op_type.ROWS if row.types == types] if own_spelled_rows(op_type) is None else None


def _refuse_empty(what: str, infos: Iterable[TensorInfo | None]) -> None:
    for info in infos:
        if info and info.shape and 0 in info.shape and not isinstance(info.element, IndexType):
            raise Error(f"{what} must not be empty, got shape {format_shape(info.shape)}")


class TensorListOp(TosaOp):
    """An op on lists of tensors of any types."""

    ROWS: ClassVar[TypeRows] = (TypeRow(()),)
    ROW_FORMAT: ClassVar[str] = "any"

    def listed_inputs(self) -> Sequence[SSAValue]:
        return self.operands

    def row_types(self) -> tuple[Attribute, ...]:
        return ()

    def verify_types(self) -> None:
        pass

    def level_checks(self) -> Iterable[LevelCheck]:
        yield LevelCheck("the number of inputs", len(self.listed_inputs()), Bound.MAX_TENSOR_LIST_SIZE)
        yield LevelCheck("the number of outputs", len(self.results), Bound.MAX_TENSOR_LIST_SIZE)


class PureTosaOp(TosaOp, SimplifiableOp):
    """A TOSA op without side effects."""
