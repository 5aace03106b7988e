"""The dialect's registry of ops, and the attribute and the type that several op families use."""

from collections.abc import Sequence
from enum import StrEnum

from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from tosa_ext import limits
from tosa_ext.dialects.base import EnumAttr, OpSet, Prop, TensorInfo, TensorLikeType, enum_prop

TOSA = OpSet()


class NanMode(StrEnum):
    """Whether an op that compares floats passes a NaN on, or ignores it."""

    PROPAGATE = "PROPAGATE"
    IGNORE = "IGNORE"


@TOSA.attribute
class NanModeAttr(EnumAttr[NanMode]):
    name = "tosa.nan_mode"
    CASES = NanMode


def nan_mode_prop() -> Prop[NanMode]:
    """Declare an op's `nan_mode` attribute, which is PROPAGATE by default."""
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
