"""Shorthands for emitting TOSA, whose sizes and constants are operands."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import DenseAttr, OpBuilder, info_of, storage_of
from tosa_ext.dialects.tosa.constants import ConstOp, ConstShapeOp
from tosa_ext.dialects.tosa.conversion import CastOp
from tosa_ext.dialects.tosa.layout import ConcatOp, ReshapeOp, SliceOp, TransposeOp
from tosa_ext.dialects.tosa.unary import ClampOp
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim

MAX_CONCAT_INPUTS = 64
"""Level 8K's limit."""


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

    def cast(self, value: SSAValue, element: Attribute) -> SSAValue:
        return value if info_of(value).element == element else self.emit(CastOp, value, element=element)

    def concat(self, values: Sequence[SSAValue], axis: int) -> SSAValue:
        if len(values) == 1:
            return values[0]
        if len(values) > MAX_CONCAT_INPUTS:
            starts = range(0, len(values), MAX_CONCAT_INPUTS)
            return self.concat([self.concat(values[i : i + MAX_CONCAT_INPUTS], axis) for i in starts], axis)
        if storage_of(element := info_of(values[0]).element) == i16:
            # The spec has this row in 1.0, but Arm's validator takes it for one of 1.1.
            return self.cast(self.concat([self.cast(value, i32) for value in values], axis), element)
        return self.emit(ConcatOp, *values, axis=axis)
