"""The comparisons, and SELECT."""

from typing import ClassVar

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.base.simplify import is_splat_of
from tosa_ext.dialects.tosa.checks import require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.elementwise import BOOL_ROWS, FLOAT_ROWS, INTEGER_ROWS, BinaryOp, ElementwiseOp
from tosa_ext.dialects.tosa.type_rows import FLOATS, ElementKind, TypeRows, rows_for, stored_elements
from tosa_ext.errors import Error


class ComparisonOp(BinaryOp):
    ROWS: ClassVar[TypeRows] = rows_for({i32: "pro_int", **FLOATS}, lambda element: (element, i1))
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER

    def infer(self, a: TensorInfo, b: TensorInfo) -> TensorInfo:
        return TensorInfo(super().infer(a, b).shape, i1)


@TOSA.op
class EqualOp(ComparisonOp):
    """`input1 == input2`; false for NaN."""

    name = "tosa.equal"
    traits = traits_def(Commutative())

    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.BUILTIN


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
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY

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
