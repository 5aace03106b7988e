"""The builder that every rewrite, lowering and proposal emits ops with."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from xdsl import builder
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType, LocationAttr, i16, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tosa_ext.dialects.base import DenseAttr, TensorOp, info_of, storage_of
from tosa_ext.dialects.tosa import CastOp, ClampOp, ConcatOp, ConstOp, ConstShapeOp, ReshapeOp, SliceOp, TransposeOp
from tosa_ext.errors import Error, InvalidOp
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim

OpT = TypeVar("OpT", bound=Operation)

MAX_CONCAT_INPUTS = 64
"""Level 8K's limit."""


class Builder:
    """Emits ops in order, each with the location of the op that it comes from, and verifies each at once."""

    def __init__(self, builder: builder.Builder, location: LocationAttr) -> None:
        self.builder = builder
        self.location = location

    @classmethod
    def before(cls, op: Operation) -> Self:
        return cls(builder.Builder(InsertPoint.before(op)), op.location)

    @classmethod
    def at_end(cls, block: Block, location: LocationAttr) -> Self:
        return cls(builder.Builder(InsertPoint.at_end(block)), location)

    def insert(self, op: OpT) -> OpT:
        op.location = self.location
        self.builder.insert(op)
        self.verify(op)
        return op

    def verify(self, op: Operation) -> None:
        op.verify_()

    def emit(self, op_type: type[TensorOp], *operands: SSAValue, **arguments: Any) -> SSAValue:
        """Insert `op_type.make(...)`, and return its first result."""
        for key in arguments.keys() - op_type.PROPS - {"element", "result_types", "regions"}:
            raise InvalidOp(f"'{op_type.name}' has no attribute '{key}'")
        for key, prop in op_type.PROPS.items():
            if prop.required and key not in arguments:
                raise InvalidOp(f"'{op_type.name}' needs the attribute '{key}', {prop.expected}")
        try:
            return self.insert(op_type.make(*operands, **arguments)).results[0]
        except Error as error:
            raise InvalidOp(f"'{op_type.name}' op {error.message}") from error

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

    def pick_pixels(self, image: SSAValue, rows: ArrayLike, columns: ArrayLike) -> SSAValue:
        """Legal TOSA for `image[:, rows][:, :, columns]`, as one resize if any can do it. Indices must never fall."""
        # The recipe builds with this class.
        from tosa_ext.transforms.to_tosa.resize import emit_tables

        return emit_tables(self, image, np.asarray(rows), np.asarray(columns))
