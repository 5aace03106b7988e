"""Op attributes that read as plain Python values: with `axis = int_prop()`, `op.axis` is an `int`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast, overload

from xdsl.dialects.builtin import DenseArrayBase, FloatAttr, IntegerAttr, IntegerType, StringAttr, f32, i1, i32, i64
from xdsl.ir import Attribute, Data, Operation
from xdsl.irdl import AnyAttr, AttrConstraint, base, eq
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext.dialects.base.dense import DenseAttr
from tosa_ext.dialects.base.xdsl_dense import DENSE_KINDS, own_dense
from tosa_ext.errors import Error

T = TypeVar("T")
EnumT = TypeVar("EnumT", bound=StrEnum)
AttributeT = TypeVar("AttributeT", bound=Attribute)

REQUIRED: Any = object()

# At run time a Prop is a `property`, the one kind of class member that xDSL's op definition passes over.
if TYPE_CHECKING:
    _Member = object
else:
    _Member = property


class Prop(_Member, Generic[T]):
    """One attribute of an op. If it is left out, it reads as its default and is not printed."""

    def __init__(
        self,
        expected: str,
        accepts: Callable[[Any], bool],
        unwrap: Callable[[Any], T],
        wrap: Callable[[Any], Attribute],
        default: Any,
        enum: type[EnumAttr[Any]] | None = None,
        constraint: AttrConstraint | None = None,
    ) -> None:
        self.expected, self.accepts, self.unwrap, self.wrap = expected, accepts, unwrap, wrap
        self.default, self.enum = default, enum
        self.constraint = constraint or (base(enum) if enum else AnyAttr())
        """For an `assembly_format`, which leaves out of the text what this fixes."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name

    @overload
    def __get__(self, op: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, op: Operation, owner: type | None = None) -> T: ...
    def __get__(self, op: Operation | None, owner: type | None = None) -> Any:
        if op is None:
            return self
        attribute = op.properties.get(self.key)
        return self.default if attribute is None else self.unwrap(attribute)

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    def verify(self, op: Operation) -> None:
        attribute = op.properties.get(self.key)
        if attribute is None:
            if self.required:
                raise Error(f"requires attribute '{self.key}', {self.expected}")
        elif not self.accepts(attribute):
            raise Error(f"attribute '{self.key}' must be {self.expected}, got {str(attribute)[:80]}")


class EnumAttr(Data[EnumT]):
    """An enumeration: `#dialect.name<CASE>` in the generic form, and a bare `CASE` in an op's custom form."""

    CASES: ClassVar[type[StrEnum]]

    @classmethod
    def parse_case(cls, parser: AttrParser) -> Any:
        start = parser.pos
        case = parser.parse_optional_identifier()
        if case not in list(cls.CASES):
            parser.raise_error(f"expected one of {', '.join(cls.CASES)} for #{cls.name}", start)
        return cls.CASES(case)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        with parser.in_angle_brackets():
            return cls.parse_case(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data.value}>")


def int_prop(type: IntegerType = i32, *, default: int | None = REQUIRED) -> Prop[int]:
    """An attribute that reads as an `int`, and is written in IR as `axis = 1 : i32`."""
    return Prop(
        f"an {type} integer",
        lambda attribute: isinstance(attribute, IntegerAttr) and attribute.type == type,
        lambda attribute: attribute.value.data,
        lambda value: IntegerAttr(int(value), type),
        default,
        constraint=IntegerAttr.constr(type=eq(type)),
    )


def bool_prop(*, default: bool = REQUIRED) -> Prop[bool]:
    """An attribute that reads as a `bool`, and is written in IR as `keep_dims = true`."""
    return Prop(
        "true or false",
        lambda attribute: isinstance(attribute, IntegerAttr) and attribute.type == i1,
        lambda attribute: bool(attribute.value.data),
        lambda value: IntegerAttr(int(value), i1),
        default,
    )


def float_prop(*, default: float = REQUIRED) -> Prop[float]:
    """An attribute that reads as a `float`, and is written in IR as `alpha = 0.5 : f32`."""
    return Prop(
        "an f32 number",
        lambda attribute: isinstance(attribute, FloatAttr) and attribute.type == f32,
        lambda attribute: attribute.value.data,
        lambda value: FloatAttr(float(value), f32),
        default,
    )


@overload
def ints_prop(type: IntegerType = ..., *, length: int | None = ..., default: None) -> Prop[tuple[int, ...] | None]: ...
@overload
def ints_prop(
    type: IntegerType = ..., *, length: int | None = ..., default: Sequence[int] = ...
) -> Prop[tuple[int, ...]]: ...
def ints_prop(
    type: IntegerType = i64, *, length: int | None = None, default: Sequence[int] | None = REQUIRED
) -> Prop[Any]:
    """An attribute that reads as a tuple of `int`, and is written in IR as `stride = array<i64: 2, 2>`."""
    return Prop(
        f"an array<{type}: ...>" + ("" if length is None else f" of {length} values"),
        lambda attribute: (
            isinstance(attribute, DenseArrayBase) and attribute.elt_type == type and length in (None, len(attribute))
        ),
        lambda attribute: attribute.get_values(),
        lambda values: DenseArrayBase.from_list(type, [int(value) for value in values]),
        default,
    )


def str_prop(*, default: str = REQUIRED) -> Prop[str]:
    """An attribute that reads as a `str`, and is written in IR as `label = "text"`."""
    return Prop(
        "a string", lambda attribute: isinstance(attribute, StringAttr), lambda text: text.data, StringAttr, default
    )


def choice_prop(*choices: str, default: str = REQUIRED) -> Prop[str]:
    """An attribute that reads as one of these strings, and is written in IR as `padding = "SAME"`."""
    return Prop(
        "one of " + ", ".join(f'"{choice}"' for choice in choices),
        lambda attribute: isinstance(attribute, StringAttr) and attribute.data in choices,
        lambda attribute: attribute.data,
        lambda choice: StringAttr(str(choice)),
        default,
    )


def enum_prop(enum: type[EnumAttr[EnumT]], *, default: EnumT = REQUIRED) -> Prop[EnumT]:
    """An attribute that reads as a case of the enumeration, and is written in an op's custom form as `mode = CASE`."""
    return Prop(
        f"one of {', '.join(enum.CASES)}",
        lambda attribute: isinstance(attribute, enum),
        lambda attribute: attribute.data,
        lambda case: enum.new(enum.CASES(case)),
        default,
        enum,
    )


def attr_prop(kind: type[AttributeT], expected: str, *, default: AttributeT | None = REQUIRED) -> Prop[AttributeT]:
    """An attribute that reads as itself, such as a type or a dense tensor."""
    if kind is DenseAttr:
        # xDSL's own parser gives our ops its own dense attributes.
        return Prop(
            expected, lambda given: isinstance(given, DENSE_KINDS), cast(Any, own_dense), lambda same: same, default
        )
    return Prop(expected, lambda attribute: isinstance(attribute, kind), lambda same: same, lambda same: same, default)
