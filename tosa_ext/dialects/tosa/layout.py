"""Ops that move data without changing it."""

import math
from typing import ClassVar

from xdsl.dialects.builtin import i32
from xdsl.irdl import operand_def, result_def, var_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop, ints_prop
from tosa_ext.dialects.tosa.base import TOSA, PureTosaOp, ShapeType, TypeTable, same_types
from tosa_ext.errors import require
from tosa_ext.shapes import Dim, element_count, format_shape, meet_dims

_FLOATS = {"pro_fp": "f16 f32", "bf16": "bf16", "fp8e4m3": "f8E4M3FN", "fp8e5m2": "f8E5M2"}


class LayoutOp(PureTosaOp):
    output = result_def(TENSOR)

    TYPES: ClassVar[TypeTable] = same_types({"pro_int|pro_fp": "i1", "pro_int": "i8 i16 i32", **_FLOATS})


@TOSA.op
class ConcatOp(LayoutOp):
    """Joins tensors along an axis."""

    name = "tosa.concat"
    input1 = var_operand_def(TENSOR)
    axis = int_prop()

    TYPES: ClassVar[TypeTable] = {**LayoutOp.TYPES, "i16 -> i16": "int16"}

    def verify_types(self) -> None:
        require(self.input1, "needs at least one input")
        super().verify_types()

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        require(all(x.element == inputs[0].element for x in inputs), "inputs must have one element type")
        rank = meet_dims("the inputs' ranks", *(x.rank for x in inputs))
        if rank is None:
            return inputs[0]
        require(0 <= self.axis < rank, f"axis must be in [0, {rank}), got {self.axis}")
        dims: list[Dim] = []
        for axis, sizes in enumerate(zip(*(x.dims(rank) for x in inputs), strict=True)):
            if axis == self.axis:
                dims.append(None if None in sizes else sum(sizes))
            else:
                dims.append(meet_dims(f"the inputs' sizes along axis {axis}", *sizes))
        return inputs[0].with_shape(tuple(dims))


@TOSA.op
class ReshapeOp(LayoutOp):
    """The same elements in another shape; one size may be -1."""

    name = "tosa.reshape"
    input1 = operand_def(TENSOR)
    shape = operand_def(ShapeType)

    def infer(self, x: TensorInfo, shape: TensorInfo) -> TensorInfo:
        sizes = shape.ints()
        if sizes is None:
            return x.with_shape((None,) * (element_count(shape.shape) or 0))
        require(all(size > 0 or size == -1 for size in sizes), f"sizes must be positive or -1, got {list(sizes)}")
        require(sizes.count(-1) <= 1, f"at most one size may be -1, got {list(sizes)}")
        count, given = element_count(x.shape), abs(math.prod(sizes))
        require(
            count is None or (count % given == 0 if -1 in sizes else count == given),
            f"cannot reshape {format_shape(x.shape)}, of {count} elements, to {list(sizes)}",
        )
        rest = None if count is None else count // given
        return x.with_shape(tuple(rest if size == -1 else size for size in sizes))


@TOSA.op
class SliceOp(LayoutOp):
    """A block of a tensor; a size of -1 reaches to the end."""

    name = "tosa.slice"
    input1 = operand_def(TENSOR)
    start = operand_def(ShapeType)
    size = operand_def(ShapeType)

    def infer(self, x: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        lengths = element_count(start.shape), element_count(size.shape)
        rank = meet_dims("the input's rank and the lengths of start and size", x.rank, *lengths) or 0
        require(rank >= 1, "input must have at least rank 1")
        starts, sizes = start.ints(), size.ints()
        if starts is None or sizes is None:
            return x.with_shape((None,) * rank)
        dims: list[Dim] = []
        for axis, (dim, first, count) in enumerate(zip(x.dims(rank), starts, sizes, strict=True)):
            require(first >= 0, f"start must not be negative, got {first} on axis {axis}")
            require(count > 0 or count == -1, f"size must be positive, got {count} on axis {axis}")
            require(
                dim is None or first + abs(count) <= dim,
                f"start + size must be within the input, got {first} + {count} > {dim} on axis {axis}",
            )
            dims.append(count if count > 0 else None if dim is None else dim - first)
        return x.with_shape(tuple(dims))


@TOSA.op
class TransposeOp(LayoutOp):
    """Permutes the axes."""

    name = "tosa.transpose"
    input1 = operand_def(TENSOR)
    perms = ints_prop(i32)

    def infer(self, x: TensorInfo) -> TensorInfo:
        perms = self.perms
        require(perms and sorted(perms) == list(range(len(perms))), f"perms must be a permutation, got {list(perms)}")
        dims = x.dims(len(perms))
        return x.with_shape(tuple(dims[axis] for axis in perms))
