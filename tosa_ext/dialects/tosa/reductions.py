"""Reductions along one axis, which stays with size 1."""

from typing import ClassVar

from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.tosa.base import FLOATS, TOSA, PureTosaOp, TypeTable, nan_mode_prop, require_axis, same_types
from tosa_ext.dialects.tosa.elementwise import BOOL_TYPES, FLOAT_TYPES, INTEGER_TYPES


class ReduceOp(PureTosaOp):
    input = operand_def(TENSOR)
    output = result_def(TENSOR)
    axis = int_prop()

    def infer(self, x: TensorInfo) -> TensorInfo:
        axis = self.axis
        require_axis(axis, x.rank)
        return self.result_like(x, x.shape and (*x.shape[:axis], 1, *x.shape[axis + 1 :]))


class ReduceExtremumOp(ReduceOp):
    nan_mode = nan_mode_prop()

    TYPES: ClassVar[TypeTable] = {**INTEGER_TYPES, **FLOAT_TYPES}


@TOSA.op
class ReduceAllOp(ReduceOp):
    """Whether every element along an axis is true."""

    name = "tosa.reduce_all"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


@TOSA.op
class ReduceAnyOp(ReduceOp):
    """Whether any element along an axis is true."""

    name = "tosa.reduce_any"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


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
    TYPES: ClassVar[TypeTable] = FLOAT_TYPES


@TOSA.op
class ReduceSumOp(ReduceOp):
    """The sum along an axis; integer overflow of any partial sum is an error."""

    name = "tosa.reduce_sum"
    TYPES: ClassVar[TypeTable] = same_types({"pro_int": "i32", **FLOATS})
