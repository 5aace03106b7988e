"""`TosaOp`, the base of all TOSA ops: what an op tells the verifier, `tosa-validate` and the interpreter.

Each op is held to three standards. The verifier reads whatever MLIR's reads. The interpreter runs an op if its meaning
is beyond doubt, even without a row in the spec. `tosa-validate` admits only the spec's rows.
"""

import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import IndexType, UnrankedTensorType, f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser

from tosa_ext.dialects.base import TensorInfo, TensorOp, storage_of
from tosa_ext.dialects.base.op import operand_info
from tosa_ext.dialects.base.simplify import SimplifiableOp
from tosa_ext.dialects.tosa.dialect import TOSA, ShapeType
from tosa_ext.dialects.tosa.legacy import refuse_old_form
from tosa_ext.dialects.tosa.spec import RELEASED, Bound, ErrorIf, LevelCheck, Need
from tosa_ext.dialects.tosa.spelled_rows import SpelledRows, own_spelled_rows, rows_requiring
from tosa_ext.dialects.tosa.syntax import normalized, parse_inline_attributes
from tosa_ext.dialects.tosa.type_rows import ElementKind, TypeRow, TypeRows, element_kind, stored_elements
from tosa_ext.errors import Error
from tosa_ext.shapes import Shape, format_shape

EVERY_AXIS = range(sys.maxsize)
_BLOCK_PARTS = f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU
"""The floats that lack a NaN or a zero. The spec defines rounding to them only within a block-scaled type."""


class TosaOp(TensorOp):
    """A built-in op is read with any types that MLIR admits, while a proposal's op must match one of its `ROWS`."""

    ROWS: ClassVar[TypeRows] = ()
    TYPES: ClassVar[Any] = SpelledRows()
    ROW_FORMAT: ClassVar[str] = "{} -> {}"
    """How messages write `row_types()`."""
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.BUILTIN
    """The kinds of input element that MLIR's verifier admits."""
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind(0)
    """The kinds of input element on which the op can run, although the spec has no row for them."""
    ARITHMETIC: ClassVar[bool] = False
    """Whether the op would give wrong numbers if it ran on the stored integers of a quantized type."""
    UNVERIFIED_AXES: ClassVar[Container[int]] = ()
    """The axes of the result whose declared sizes MLIR's verifier does not compare with the inferred ones."""
    EXTENSION: ClassVar[str | None] = None
    SINCE: ClassVar[str] = RELEASED
    """The version that a proposal's op needs, beside its `EXTENSION`. For an amended op, both cover only the change."""
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ()
    """The tensor operands that must be compile-time constants; every `!tosa.shape` operand must be one as well."""

    @classmethod
    def create(cls, *, properties: Mapping[str, Attribute] = {}, **parts: Any) -> Self:
        """Refuse TOSA 0.80 and normalize the attributes. Both the generic and the custom form are built here."""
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
        """Whether MLIR reads the op although no row has its types. The shape rule may still refuse them."""
        first, *others = map(element_kind, self.row_types())
        return first in self.READABLE_KINDS and ElementKind.OTHER not in others

    def has_plain_meaning(self) -> bool:
        """Whether the op can run although no row has its types."""
        elements = (TensorInfo.of_type(type).element for type in self.tensor_types())
        if self.ARITHMETIC and any(element != storage_of(element) for element in elements):
            return False
        return element_kind(self.row_types()[0]) in self.RUNNABLE_KINDS

    def require_meaning(self) -> None:
        """Raise unless the built-in kernel handles these types. It knows nothing of rows that a proposal adds."""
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
        """Raise `Error` unless the op's table has its types. A pass that must emit legal TOSA calls this."""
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

    def has_provisional_type(self) -> bool:
        """Whether the declared result type is only a guess, because `make` is still inferring it."""
        return self.parent is None and isinstance(self.results[0].type, UnrankedTensorType)

    def result_like(self, x: TensorInfo, shape: Shape) -> TensorInfo:
        """A result with the storage type of `x`. It keeps the declared quantization, which may differ from `x`'s."""
        declared = self.result_element()
        return TensorInfo(shape, declared if storage_of(declared) == storage_of(x.element) else x.element)

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        results = self.inferred_shapes(operands)
        if self.is_in_spec() and not self.matching_rows():
            self.require_meaning()
        return results

    def inferred_shapes(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """The same as `inferred`, but without the check that the op can run with its types."""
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
    """The class's rows that have these types; None if it states its table as text, in `TYPES`."""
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
