"""Reductions along one axis, which stays with size 1."""

from typing import ClassVar

from xdsl.dialects.builtin import i32
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import require_axis
from tosa_ext.dialects.tosa.dialect import TOSA, nan_mode_prop
from tosa_ext.dialects.tosa.elementwise import BOOL_ROWS, FLOAT_ROWS, INTEGER_ROWS
from tosa_ext.dialects.tosa.type_rows import FLOATS, ElementKind, TypeRows, element_kind, same_types


class ReduceOp(PureTosaOp):
    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    axis = int_prop()

    def infer(self, x: TensorInfo) -> TensorInfo:
        axis = self.axis
        require_axis(axis, x.rank)
        return self.result_like(x, x.shape and (*x.shape[:axis], 1, *x.shape[axis + 1 :]))

    def is_identity(self) -> bool:
        shape = TensorInfo.of_type(self.input.type).shape
        return shape is not None and shape[self.axis] == 1


class ReduceExtremumOp(ReduceOp):
    nan_mode = nan_mode_prop()

    ROWS: ClassVar[TypeRows] = (*INTEGER_ROWS, *FLOAT_ROWS)
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER


@TOSA.op
class ReduceAllOp(ReduceOp):
    """Whether every element along an axis is true."""

    name = "tosa.reduce_all"
    ROWS: ClassVar[TypeRows] = BOOL_ROWS


@TOSA.op
class ReduceAnyOp(ReduceOp):
    """Whether any element along an axis is true."""

    name = "tosa.reduce_any"
    ROWS: ClassVar[TypeRows] = BOOL_ROWS


@TOSA.op
class ReduceMaxOp(ReduceExtremumOp):
    """The largest element along an axis."""

    name = "tosa.reduce_max"


@TOSA.op
class ReduceMinOp(ReduceExtremumOp):
    """The smallest element along an axis."""

    name = "tosa.reduce_min"


@TOSA.op
class ReduceProductOp(ReduceOp):
    """The product along an axis."""

    name = "tosa.reduce_product"
    ROWS: ClassVar[TypeRows] = FLOAT_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True


@TOSA.op
class ReduceSumOp(ReduceOp):
    """The sum along an axis; integer overflow of any partial sum is an error."""

    name = "tosa.reduce_sum"
    ROWS: ClassVar[TypeRows] = same_types({i32: "pro_int", **FLOATS})
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True

    def is_identity(self) -> bool:
        # A sum starts from 0.0, and 0.0 + -0.0 is 0.0.
        return super().is_identity() and element_kind(self.result_element()) in ElementKind.INTEGER
