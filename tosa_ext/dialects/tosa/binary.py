"""Elementwise ops of two or three tensors, comparisons included."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, info_of, storage_of
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.base import TOSA, nan_mode_prop, require_one_element, require_same_element
from tosa_ext.dialects.tosa.elementwise import BOOL_ROWS, FLOAT_ROWS, INTEGER_ROWS, BinaryOp, ElementwiseOp
from tosa_ext.dialects.tosa.spec import error_unless
from tosa_ext.dialects.tosa.type_rows import (
    FLOATS,
    ElementKind,
    TypeRow,
    TypeRows,
    either_profile,
    element_kind,
    integer_width,
    rows_for,
    same_types,
    stored_elements,
)
from tosa_ext.errors import Error, require

_SUM_ROWS = same_types({**either_profile(i32), **FLOATS})


class SumOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = _SUM_ROWS
    RUNS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True


@TOSA.op
class AddOp(SumOp):
    """The sum; integer overflow is an error."""

    name = "tosa.add"
    traits = traits_def(Commutative())

    def unchanged_operand(self) -> SSAValue | None:
        # A float's neutral term is -0.0, since -0.0 + 0.0 is 0.0.
        return self.beside_neutral(-0.0)


@TOSA.op
class SubOp(SumOp):
    """The difference; integer overflow is an error."""

    name = "tosa.sub"

    def is_identity(self) -> bool:
        return is_splat_of(self.input2, 0)


@TOSA.op
class MulOp(ElementwiseOp):
    """The product. For i32 it is rounded and shifted right or, with a shift of 0, cut to its low 32 bits."""

    name = "tosa.mul"
    input1 = operand_def(TENSOR)
    input2 = operand_def(TENSOR)
    shift = operand_def(TENSOR)

    ROWS: ClassVar[TypeRows] = (TypeRow((i8, i32), "pro_int"), TypeRow((i16, i32), "pro_int"), *_SUM_ROWS)
    RUNS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("shift",)

    def infer(self, a: TensorInfo, b: TensorInfo, shift: TensorInfo) -> TensorInfo:
        require_same_element("inputs", a, b)
        stored = storage_of(a.element)
        if shift.element != i8:
            raise Error(f"shift must be i8, got {shift.element}")
        require_one_element("shift", shift)
        if shift.value is not None and (bits := shift.value.item()):
            fault = f"shift must be 0 unless the inputs are i32, got {bits}"
            require(isinstance(stored, IntegerType), fault)
            error_unless(0 <= bits <= 63, f"shift must be in [0, 63], got {bits}")
            error_unless(stored == i32, fault)
        shape, declared = self.broadcast(a, b), self.result_element()
        if not isinstance(stored, IntegerType):
            return self.result_like(a, shape)
        width = integer_width(declared) or 0
        least = max(stored.width.data, 32 if self.is_draft() else 0)
        return TensorInfo(shape, declared if width >= least else i32 if least <= 32 else a.element)

    def has_plain_meaning(self) -> bool:
        return super().has_plain_meaning() and element_kind(self.result_element()) in ElementKind.NUMBER

    def unchanged_operand(self) -> SSAValue | None:
        shift = info_of(self.shift).value
        return self.beside_neutral(1 << shift.item()) if shift is not None and 0 <= shift.item() < 31 else None


@TOSA.op
class IntDivOp(BinaryOp):
    """The quotient, rounded toward zero."""

    name = "tosa.intdiv"
    ROWS: ClassVar[TypeRows] = same_types(either_profile(i32))
    RUNS: ClassVar[ElementKind] = ElementKind.SIGNED

    def mlir_admits_types(self) -> bool:
        return self.row_types()[0] == i64

    def is_identity(self) -> bool:
        return is_splat_of(self.input2, 1)


@TOSA.op
class PowOp(BinaryOp):
    """`input1 ** input2`, for finite inputs and a base that is not negative."""

    name = "tosa.pow"
    ROWS: ClassVar[TypeRows] = FLOAT_ROWS
    RUNS: ClassVar[ElementKind] = ElementKind.FLOAT


class ExtremumOp(BinaryOp):
    """It is not commutative: the order decides between 0.0 and -0.0."""

    nan_mode = nan_mode_prop()

    ROWS: ClassVar[TypeRows] = same_types({i32: "pro_int", **FLOATS})
    RUNS: ClassVar[ElementKind] = ElementKind.NUMBER

    def is_identity(self) -> bool:
        return self.input1 is self.input2


@TOSA.op
class MaximumOp(ExtremumOp):
    """The larger input."""

    name = "tosa.maximum"


@TOSA.op
class MinimumOp(ExtremumOp):
    """The smaller input."""

    name = "tosa.minimum"


class ShiftOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = same_types(either_profile(i8, i16, i32))
    RUNS: ClassVar[ElementKind] = ElementKind.INTEGER

    def is_identity(self) -> bool:
        return is_splat_of(self.input2, 0)


@TOSA.op
class ArithmeticRightShiftOp(ShiftOp):
    """Shifts right and keeps the sign; with `round`, halves round up."""

    name = "tosa.arithmetic_right_shift"
    round = bool_prop()

    ROWS: ClassVar[TypeRows] = INTEGER_ROWS
    RUNS: ClassVar[ElementKind] = ElementKind.SIGNED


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
    RUNS: ClassVar[ElementKind] = ElementKind.BITS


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
    READS: ClassVar[ElementKind] = ElementKind.BOOL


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


class ComparisonOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = rows_for({i32: "pro_int", **FLOATS}, lambda element: (element, i1))
    RUNS: ClassVar[ElementKind] = ElementKind.NUMBER

    def infer(self, a: TensorInfo, b: TensorInfo) -> TensorInfo:
        return TensorInfo(super().infer(a, b).shape, i1)


@TOSA.op
class EqualOp(ComparisonOp):
    """`input1 == input2`; false for NaN."""

    name = "tosa.equal"
    traits = traits_def(Commutative())

    RUNS: ClassVar[ElementKind] = ElementKind.BUILTIN


@TOSA.op
class GreaterOp(ComparisonOp):
    """`input1 > input2`; false for NaN."""

    name = "tosa.greater"


@TOSA.op
class GreaterEqualOp(ComparisonOp):
    """`input1 >= input2`; false for NaN."""

    name = "tosa.greater_equal"


@TOSA.op
class SelectOp(ElementwiseOp):
    """`input2` where `input1` is true, else `input3`."""

    name = "tosa.select"
    input1 = operand_def(TENSOR)
    input2 = operand_def(TENSOR)
    input3 = operand_def(TENSOR)

    ROWS: ClassVar[TypeRows] = (*BOOL_ROWS, *INTEGER_ROWS, *FLOAT_ROWS)
    RUNS: ClassVar[ElementKind] = ElementKind.ANY

    def moves_data(self) -> bool:
        return True

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements((self.input2.type, self.output.type))

    def unchanged_operand(self) -> SSAValue | None:
        if self.input2 is self.input3 or is_splat_of(self.input1, 1):
            return self.input2
        return self.input3 if is_splat_of(self.input1, 0) else None

    def infer(self, condition: TensorInfo, chosen: TensorInfo, otherwise: TensorInfo) -> TensorInfo:
        if condition.element != i1:
            raise Error(f"the condition must be i1, got {condition.element}")
        require_same_element("input2 and input3", chosen, otherwise)
        return self.result_like(chosen, self.broadcast(condition, chosen, otherwise))
