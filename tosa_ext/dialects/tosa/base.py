"""What all TOSA ops share: the shape type, and the check against an op's table of types."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import traits_def
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import Pure

from tosa_ext.dialects.base import OpSet, TensorInfo, TensorLikeType, TensorOp, storage_of
from tosa_ext.errors import Error

TOSA = OpSet()

TypeTable: TypeAlias = Mapping[str, str]
"""From a row of element types, such as "i8 -> i32", to the profile or extension that has it ("|" joins choices)."""


@TOSA.attribute
class ShapeType(ParametrizedAttribute, TypeAttribute, TensorLikeType):
    """`!tosa.shape<N>`: N integers that are known at compile time."""

    name = "tosa.shape"

    length: IntAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return [IntAttr(parser.parse_integer(allow_boolean=False, allow_negative=False))]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(f"<{self.length.data}>")

    def info(self) -> TensorInfo:
        return TensorInfo((self.length.data,), IndexType())


def same_types(needs: Mapping[str, str]) -> TypeTable:
    """The table of an op whose result has its input's type, from `{profile: "type type ..."}`."""
    return {f"{name} -> {name}": need for need, names in needs.items() for name in names.split()}


def type_name(type: Attribute) -> str:
    """How the tables spell a value's element type."""
    return str(storage_of(TensorInfo.of_type(type).element))


class TosaOp(TensorOp):
    TYPES: ClassVar[TypeTable]

    def type_row(self) -> str:
        """The row of `TYPES` that this op uses."""
        return f"{type_name(self.operands[0].type)} -> {type_name(self.results[0].type)}"

    def verify_types(self) -> None:
        if (row := self.type_row()) not in self.TYPES:
            raise Error(f"does not support the types {row}; TOSA 1.0 has {', '.join(self.TYPES)}")


class PureTosaOp(TosaOp):
    traits = traits_def(Pure())
