"""Elementwise arithmetic on two tensors."""

from collections.abc import Container, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, i8, i16, i32, i64
from xdsl.ir import SSAValue
from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo, info_of, storage_of
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.base import EVERY_AXIS
from tosa_ext.dialects.tosa.checks import require_one_element, require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA, nan_mode_prop
from tosa_ext.dialects.tosa.elementwise import FLOAT_ROWS, BinaryOp, ElementwiseOp
from tosa_ext.dialects.tosa.spec import error_unless
from tosa_ext.dialects.tosa.type_rows import (
    FLOATS,
    ElementKind,
    TypeRow,
    TypeRows,
    either_profile,
    element_kind,
    integer_width,
    same_types,
)
from tosa_ext.errors import Error, require

_SUM_ROWS = same_types({**either_profile(i32), **FLOATS})


class SumOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = _SUM_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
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
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("shift",)
    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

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
        least = max(stored.width.data, 32 if self.has_provisional_type() else 0)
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
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.SIGNED

    def mlir_admits_types(self) -> bool:
        return self.row_types()[0] == i64

    def is_identity(self) -> bool:
        return is_splat_of(self.input2, 1)


@TOSA.op
class PowOp(BinaryOp):
    """`input1 ** input2`, for finite inputs and a base that is not negative."""

    name = "tosa.pow"
    ROWS: ClassVar[TypeRows] = FLOAT_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT


class ExtremumOp(BinaryOp):
    """MAXIMUM and MINIMUM are not commutative, since the order of the operands decides between 0.0 and -0.0."""

    nan_mode = nan_mode_prop()

    ROWS: ClassVar[TypeRows] = same_types({i32: "pro_int", **FLOATS})
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER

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
