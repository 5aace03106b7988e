"""Shorthands for emitting TOSA, whose sizes and constants are operands."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import DenseAttr, OpBuilder, info_of, storage_of
from tosa_ext.dialects.tosa.constants import ConstOp, ConstShapeOp
from tosa_ext.dialects.tosa.layout import ReshapeOp, SliceOp, TransposeOp
from tosa_ext.dialects.tosa.unary import ClampOp
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim


class TosaBuilder(OpBuilder):
    def const(self, array: Array, element: Attribute | None = None) -> SSAValue:
        dense = DenseAttr.of(array, element)
        return self.emit(ConstOp, values=dense, result_types=[dense.type])

    def const_shape(self, values: Sequence[Dim]) -> SSAValue:
        return self.insert(ConstShapeOp.of(values)).output

    def clamp(self, value: SSAValue, low: float, high: float) -> SSAValue:
        stored = storage_of(info_of(value).element)
        low_attr, high_attr = (
            IntegerAttr(int(bound), stored)
            if isinstance(stored, IntegerType)
            else FloatAttr(float(bound), cast(AnyFloat, stored))
            for bound in (low, high)
        )
        return self.emit(ClampOp, value, min_val=low_attr, max_val=high_attr)

    def reshape(self, value: SSAValue, shape: Sequence[Dim]) -> SSAValue:
        return self.emit(ReshapeOp, value, self.const_shape(shape))

    def slice(self, value: SSAValue, start: Sequence[int], size: Sequence[Dim]) -> SSAValue:
        return self.emit(SliceOp, value, self.const_shape(start), self.const_shape(size))

    def transpose(self, value: SSAValue, perms: Sequence[int]) -> SSAValue:
        return value if list(perms) == sorted(perms) else self.emit(TransposeOp, value, perms=perms)
