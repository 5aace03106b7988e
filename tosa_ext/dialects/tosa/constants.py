"""CONST and CONST_SHAPE."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from xdsl.dialects.builtin import IndexType, IntAttr
from xdsl.ir import Attribute, Operation
from xdsl.irdl import result_def

from tosa_ext.dialects.base import TENSOR, ConstantOp, DenseAttr, attr_prop
from tosa_ext.dialects.tosa.base import TosaOp
from tosa_ext.dialects.tosa.dialect import TOSA, ShapeType
from tosa_ext.dialects.tosa.type_rows import ALL_TYPES, ElementKind, TypeRow, TypeRows, rows_for, stored_elements
from tosa_ext.shapes import Dim


class _TosaConstant(ConstantOp, TosaOp):
    values = attr_prop(DenseAttr, "a dense tensor")

    ROW_FORMAT: ClassVar[str] = "{}"
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY

    def dense(self) -> DenseAttr:
        return self.values

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements(self.result_types)


@TOSA.op
class ConstOp(_TosaConstant):
    """A constant tensor."""

    name = "tosa.const"
    output = result_def(TENSOR)

    ROWS: ClassVar[TypeRows] = rows_for(ALL_TYPES, lambda element: (element,))

    # LLVM 22 has only the generic form for this op.
    print = Operation.print


@TOSA.op
class ConstShapeOp(_TosaConstant):
    """A constant list of integers."""

    name = "tosa.const_shape"
    output = result_def(ShapeType)

    ROWS: ClassVar[TypeRows] = (TypeRow((IndexType(),)),)

    @classmethod
    def of(cls, values: Sequence[Dim]) -> Self:
        """An unknown size is written as -1."""
        dense = DenseAttr.of(np.array([-1 if value is None else value for value in values], np.int64), IndexType())
        return cls.make(values=dense, result_types=[ShapeType(IntAttr(len(values)))])
