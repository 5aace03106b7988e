"""The rows of the spec's tables of types, and the kinds of element that an op takes beyond them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import TypeAlias

from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness, bf16, f8E4M3FN, f8E5M2, f16, f32, i1, i8, i16, i32
from xdsl.ir import Attribute

from tosa_ext.dialects.base import TensorInfo, storage_of
from tosa_ext.dialects.tosa.spec import RELEASED, VERSIONS, as_names
from tosa_ext.errors import require

i4 = IntegerType(4)
i48 = IntegerType(48)


@dataclass(frozen=True)
class TypeRow:
    """Element types that an op supports together, in the order of its `row_types()`.

    A row that either of two extensions gives is listed twice. A quantized type counts as the integer that stores it.
    """

    types: Sequence[Attribute]
    requires: str | Sequence[str] = ()
    """A profile or an extension, or several that are all needed. With none, either profile has the row."""
    since: str = RELEASED

    def __post_init__(self) -> None:
        listed = isinstance(self.types, list | tuple) and all(isinstance(each, Attribute) for each in self.types)
        require(listed, f"a TypeRow takes a tuple of xDSL types, such as (i8, i32), got {self.types!r}")
        require(self.since in VERSIONS, f"a TypeRow's `since` is one of {', '.join(VERSIONS)}, got {self.since!r}")
        object.__setattr__(self, "types", tuple(self.types))
        object.__setattr__(self, "requires", as_names(self.requires))


TypeRows: TypeAlias = Sequence[TypeRow]
Requirements: TypeAlias = Mapping[Attribute, str | Sequence[str]]
"""Element types, each with what its row requires."""


def either_profile(*elements: Attribute) -> dict[Attribute, str | Sequence[str]]:
    return dict.fromkeys(elements, ())


INTEGERS: Requirements = {i8: "pro_int", i16: "pro_int", i32: "pro_int"}
FLOATS: Requirements = {f16: "pro_fp", f32: "pro_fp", bf16: "bf16"}
FP8: Requirements = {f8E4M3FN: "fp8e4m3", f8E5M2: "fp8e5m2"}
ALL_TYPES: Requirements = {**either_profile(i1, i8, i16, i32), i4: "int4", i48: "int16", **FLOATS, **FP8}


def rows_for(elements: Requirements, types: Callable[[Attribute], Sequence[Attribute]]) -> tuple[TypeRow, ...]:
    return tuple(TypeRow(types(element), requires) for element, requires in elements.items())


def same_types(elements: Requirements) -> tuple[TypeRow, ...]:
    """The rows of an op whose result has its input's type."""
    return rows_for(elements, lambda element: (element, element))


def stored_element(type: Attribute) -> Attribute:
    """What a row holds for a value of this type."""
    return storage_of(TensorInfo.of_type(type).element)


def stored_elements(types: Iterable[Attribute]) -> tuple[Attribute, ...]:
    """The element type of each of these tensor types, with a quantized one replaced by its stored integer."""
    return tuple(map(stored_element, types))


class ElementKind(Flag):
    BOOL = auto()
    SIGNED = auto()
    """Signless integers, which TOSA reads as signed."""
    UNSIGNED = auto()
    FLOAT = auto()
    OTHER = auto()
    """Such as `index`, `si8` and a proposal's types."""

    INTEGER = SIGNED | UNSIGNED
    BITS = BOOL | INTEGER
    NUMBER = INTEGER | FLOAT
    BUILTIN = BOOL | NUMBER
    ANY = BUILTIN | OTHER


def element_kind(element: Attribute) -> ElementKind:
    stored = storage_of(element)
    if not isinstance(stored, IntegerType):
        return ElementKind.FLOAT if isinstance(stored, AnyFloat) else ElementKind.OTHER
    if stored.signedness.data == Signedness.SIGNLESS:
        return ElementKind.BOOL if stored == i1 else ElementKind.SIGNED
    return ElementKind.UNSIGNED if stored.signedness.data == Signedness.UNSIGNED else ElementKind.OTHER


def integer_width(element: Attribute) -> int | None:
    stored = storage_of(element)
    return stored.width.data if isinstance(stored, IntegerType) else None
