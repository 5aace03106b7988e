"""Elementwise ops of two or three tensors, comparisons included."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IntegerType, i1, i8, i32
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, storage_of
from tosa_ext.dialects.tosa.base import (
    EDGE_TYPES,
    FLOATS,
    TOSA,
    TypeTable,
    nan_mode_prop,
    require_one_element,
    require_same_element,
    same_types,
    type_name,
    type_table,
)
from tosa_ext.dialects.tosa.elementwise import BOOL_TYPES, FLOAT_TYPES, INTEGER_TYPES, BinaryOp, ElementwiseOp
from tosa_ext.errors import Error, require

_SUM_TYPES = same_types({"pro_int|pro_fp": "i32", **FLOATS})
_SHIFT_TYPES = same_types({"pro_int|pro_fp": "i8 i16 i32"})


@TOSA.op
class AddOp(BinaryOp):
    """The sum; integer overflow is an error."""

    name = "tosa.add"
    TYPES: ClassVar[TypeTable] = _SUM_TYPES


@TOSA.op
class SubOp(BinaryOp):
    """The difference; integer overflow is an error."""

    name = "tosa.sub"
    TYPES: ClassVar[TypeTable] = _SUM_TYPES


@TOSA.op
class MulOp(ElementwiseOp):
    """The product. For i32 it is rounded and shifted right or, with a shift of 0, cut to its low 32 bits."""

    name = "tosa.mul"
    input1 = operand_def(TENSOR)
    input2 = operand_def(TENSOR)
    shift = operand_def(TENSOR)

    TYPES: ClassVar[TypeTable] = {**type_table("{0} -> i32", {"pro_int": "i8 i16"}), **_SUM_TYPES}
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("shift",)

    def infer(self, a: TensorInfo, b: TensorInfo, shift: TensorInfo) -> TensorInfo:
        require_same_element("inputs", a, b)
        stored = storage_of(a.element)
        if shift.element != i8:
            raise Error(f"shift must be i8, got {shift.element}")
        require_one_element("shift", shift)
        if shift.value is not None and (bits := shift.value.item()):
            require(0 <= bits <= 63, f"shift must be in [0, 63], got {bits}")
            require(stored == i32, f"shift must be 0 unless the inputs are i32, got {bits}")
        widened = TensorInfo(None, i32) if isinstance(stored, IntegerType) else a
        return self.result_like(widened, self.broadcast(a, b))


@TOSA.op
class IntDivOp(BinaryOp):
    """The quotient, rounded toward zero."""

    name = "tosa.intdiv"
    TYPES: ClassVar[TypeTable] = same_types({"pro_int|pro_fp": "i32"})


@TOSA.op
class PowOp(BinaryOp):
    """`input1 ** input2`, for finite inputs and a base that is not negative."""

    name = "tosa.pow"
    TYPES: ClassVar[TypeTable] = FLOAT_TYPES


class ExtremumOp(BinaryOp):
    nan_mode = nan_mode_prop()

    TYPES: ClassVar[TypeTable] = same_types({"pro_int": "i32", **FLOATS})


@TOSA.op
class MaximumOp(ExtremumOp):
    """The larger input."""

    name = "tosa.maximum"


@TOSA.op
class MinimumOp(ExtremumOp):
    """The smaller input."""

    name = "tosa.minimum"


@TOSA.op
class ArithmeticRightShiftOp(BinaryOp):
    """Shifts right and keeps the sign; with `round`, halves round up."""

    name = "tosa.arithmetic_right_shift"
    round = bool_prop()
    TYPES: ClassVar[TypeTable] = INTEGER_TYPES


@TOSA.op
class LogicalLeftShiftOp(BinaryOp):
    """Shifts left, and drops the bits that leave."""

    name = "tosa.logical_left_shift"
    TYPES: ClassVar[TypeTable] = _SHIFT_TYPES


@TOSA.op
class LogicalRightShiftOp(BinaryOp):
    """Shifts right, and fills with zeros."""

    name = "tosa.logical_right_shift"
    TYPES: ClassVar[TypeTable] = _SHIFT_TYPES


@TOSA.op
class BitwiseAndOp(BinaryOp):
    """The bits that are set in both inputs."""

    name = "tosa.bitwise_and"
    TYPES: ClassVar[TypeTable] = INTEGER_TYPES


@TOSA.op
class BitwiseOrOp(BinaryOp):
    """The bits that are set in either input."""

    name = "tosa.bitwise_or"
    TYPES: ClassVar[TypeTable] = INTEGER_TYPES


@TOSA.op
class BitwiseXorOp(BinaryOp):
    """The bits that are set in just one input."""

    name = "tosa.bitwise_xor"
    TYPES: ClassVar[TypeTable] = INTEGER_TYPES


@TOSA.op
class LogicalAndOp(BinaryOp):
    """True where both inputs are."""

    name = "tosa.logical_and"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


@TOSA.op
class LogicalOrOp(BinaryOp):
    """True where either input is."""

    name = "tosa.logical_or"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


@TOSA.op
class LogicalXorOp(BinaryOp):
    """True where just one input is."""

    name = "tosa.logical_xor"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


class ComparisonOp(BinaryOp):
    TYPES: ClassVar[TypeTable] = type_table("{0} -> i1", {"pro_int": "i32", **FLOATS})

    def infer(self, a: TensorInfo, b: TensorInfo) -> TensorInfo:
        return TensorInfo(super().infer(a, b).shape, i1)


@TOSA.op
class EqualOp(ComparisonOp):
    """`input1 == input2`; false for NaN."""

    name = "tosa.equal"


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

    TYPES: ClassVar[TypeTable] = {**BOOL_TYPES, **INTEGER_TYPES, **FLOAT_TYPES, **same_types(EDGE_TYPES)}

    def moves_data(self) -> bool:
        return True

    def type_row(self) -> str:
        return f"{type_name(self.input2.type)} -> {type_name(self.output.type)}"

    def infer(self, condition: TensorInfo, chosen: TensorInfo, otherwise: TensorInfo) -> TensorInfo:
        if condition.element != i1:
            raise Error(f"the condition must be i1, got {condition.element}")
        require_same_element("input2 and input3", chosen, otherwise)
        return self.result_like(chosen, self.broadcast(condition, chosen, otherwise))
