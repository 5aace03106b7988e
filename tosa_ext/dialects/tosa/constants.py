"""CONST and CONST_SHAPE."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Operation
from xdsl.irdl import result_def

from tosa_ext.dialects.base import TENSOR, ConstantOp, DenseAttr, attr_prop
from tosa_ext.dialects.tosa.base import ALL_TYPES, TOSA, ShapeType, TosaOp, TypeTable, type_name, type_table
from tosa_ext.shapes import Dim


class _TosaConstant(ConstantOp, TosaOp):
    values = attr_prop(DenseAttr, "a dense tensor")

    def dense(self) -> DenseAttr:
        return self.values

    def type_row(self) -> str:
        return type_name(self.results[0].type)


@TOSA.op
class ConstOp(_TosaConstant):
    """A constant tensor."""

    name = "tosa.const"
    output = result_def(TENSOR)

    TYPES: ClassVar[TypeTable] = type_table("{0}", ALL_TYPES)

    # LLVM 22 has only the generic form for this op.
    print = Operation.print


@TOSA.op
class ConstShapeOp(_TosaConstant):
    """A constant list of integers."""

    name = "tosa.const_shape"
    output = result_def(ShapeType)

    TYPES: ClassVar[TypeTable] = {"index": "pro_int|pro_fp"}

    @classmethod
    def of(cls, values: Sequence[Dim]) -> Self:
        """An unknown size is written as -1."""
        dense = DenseAttr.of(np.array([-1 if value is None else value for value in values], np.int64), IndexType())
        return cls.make(values=dense, result_types=[ShapeType(IntAttr(len(values)))])
