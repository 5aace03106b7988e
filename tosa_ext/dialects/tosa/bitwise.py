"""Shifts, and the bitwise and logical ops of two tensors."""

from typing import ClassVar

from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import SSAValue
from xdsl.irdl import traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import bool_prop
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.elementwise import BOOL_ROWS, INTEGER_ROWS, BinaryOp
from tosa_ext.dialects.tosa.type_rows import ElementKind, TypeRows, either_profile, same_types


class ShiftOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = same_types(either_profile(i8, i16, i32))
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.INTEGER

    def is_identity(self) -> bool:
        return is_splat_of(self.input2, 0)


@TOSA.op
class ArithmeticRightShiftOp(ShiftOp):
    """Shifts right and keeps the sign; with `round`, halves round up."""

    name = "tosa.arithmetic_right_shift"
    round = bool_prop()

    ROWS: ClassVar[TypeRows] = INTEGER_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.SIGNED


@TOSA.op
class LogicalLeftShiftOp(ShiftOp):
    """Shifts left, and drops the bits that leave."""

    name = "tosa.logical_left_shift"


@TOSA.op
class LogicalRightShiftOp(ShiftOp):
    """Shifts right, and fills with zeros."""

    name = "tosa.logical_right_shift"


class BitwiseOp(BinaryOp):
    traits = traits_def(Commutative())

    ROWS: ClassVar[TypeRows] = INTEGER_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.BITS


@TOSA.op
class BitwiseAndOp(BitwiseOp):
    """The bits that are set in both inputs."""

    name = "tosa.bitwise_and"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(-1)


@TOSA.op
class BitwiseOrOp(BitwiseOp):
    """The bits that are set in either input."""

    name = "tosa.bitwise_or"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(0)


@TOSA.op
class BitwiseXorOp(BitwiseOp):
    """The bits that are set in just one input."""

    name = "tosa.bitwise_xor"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(0)


class LogicalOp(BinaryOp):
    traits = traits_def(Commutative())

    ROWS: ClassVar[TypeRows] = BOOL_ROWS
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.BOOL


@TOSA.op
class LogicalAndOp(LogicalOp):
    """True where both inputs are."""

    name = "tosa.logical_and"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(1)


@TOSA.op
class LogicalOrOp(LogicalOp):
    """True where either input is."""

    name = "tosa.logical_or"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(0)


@TOSA.op
class LogicalXorOp(LogicalOp):
    """True where just one input is."""

    name = "tosa.logical_xor"

    def unchanged_operand(self) -> SSAValue | None:
        return self.beside_neutral(0)
