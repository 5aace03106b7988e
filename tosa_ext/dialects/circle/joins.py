"""Joining tensors along an axis, and taking them apart."""

from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, var_operand_def, var_result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, INDEX, SingleResultOp, activation_prop, index_scalar, require_kind
from tosa_ext.dialects.circle.entries import MoveOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import Dim, Dims, format_shape, meet, meet_dims
from tosa_ext.shapes.axes import inserted, replaced, resolve_axis


class JoinOp(MoveOp, SingleResultOp):
    inputs = var_operand_def(TENSOR)
    axis = int_prop(default=0)

    DATA: ClassVar[slice] = slice(None)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(*self.inputs, self.output)


@CIRCLE.op
class ConcatenationOp(JoinOp):
    """Joins tensors along an axis that they have."""

    name = "circle.concatenation"
    OPERATOR = Builtin("CONCATENATION", "ConcatenationOptions")
    fused_activation_function = activation_prop()

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        rank = meet_dims("the inputs' ranks", *(x.rank for x in inputs))
        if rank is None:
            return self.like(inputs[0], None)
        joined = resolve_axis(self.axis, rank)
        dims = [
            _total(sizes) if axis == joined else meet_dims(f"the inputs' sizes along axis {axis}", *sizes)
            for axis, sizes in enumerate(zip(*(x.dims(rank) for x in inputs), strict=True))
        ]
        return self.like(inputs[0], tuple(dims))

    def moves_data(self) -> bool:
        return self.fused_activation_function == "NONE"

    def move(self, *inputs: Array) -> Array:
        return np.concatenate(inputs, self.axis)


def _total(sizes: Sequence[Dim]) -> Dim:
    return None if None in sizes else sum(filter(None, sizes))


@CIRCLE.op
class PackOp(JoinOp):
    """Stacks tensors of one shape along a new axis."""

    name = "circle.pack"
    OPERATOR = Builtin("PACK", "PackOptions")
    values_count = int_prop(default=None)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(*self.inputs, self.output)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        meet_dims("values_count and the number of inputs", self.values_count, len(inputs))
        shape = reduce(lambda a, b: meet(a, b, "the inputs' shapes"), (x.shape for x in inputs))
        if shape is not None:
            shape = inserted(shape, resolve_axis(self.axis, len(shape) + 1), len(inputs))
        return self.like(inputs[0], shape)

    def move(self, *inputs: Array) -> Array:
        return np.stack(inputs, self.axis)


class PartingOp(MoveOp):
    outputs = var_result_def(TENSOR)

    def part_count(self, stated: Dim) -> int:
        require(self.outputs, "needs at least one result")
        meet_dims("the stated number of parts and the number of results", stated, len(self.outputs))
        return len(self.outputs)


@CIRCLE.op
class UnpackOp(PartingOp):
    """One result for each index along an axis, which is removed."""

    name = "circle.unpack"
    OPERATOR = Builtin("UNPACK", "UnpackOptions")
    input = operand_def(TENSOR)
    axis = int_prop(default=0)
    num = int_prop(default=None)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, *self.outputs)

    def infer(self, x: TensorInfo) -> list[TensorInfo]:
        count, shape = self.part_count(self.num), x.shape
        if shape is not None:
            axis = resolve_axis(self.axis, len(shape))
            meet_dims(f"the size of axis {axis} and the number of results", shape[axis], count)
            shape = replaced(shape, axis)
        return [self.like(x, shape, index) for index in range(count)]

    def move(self, x: Array) -> list[Array]:
        parts = np.moveaxis(x, self.axis, 0)
        return [parts[index, ...] for index in range(len(parts))]


class SplittingOp(PartingOp):
    num_splits = int_prop(default=None)

    def parts(self, x: TensorInfo, axis: TensorInfo, sizes: Dims | None) -> list[TensorInfo]:
        """Without `sizes`, the parts are equal."""
        count, position = self.part_count(self.num_splits), index_scalar(axis, "axis")
        if x.shape is None or position is None:
            return [self.like(x, x.shape and (None,) * len(x.shape), index) for index in range(count)]
        position = resolve_axis(position, len(x.shape))
        lengths = _equal_parts(x.shape[position], count) if sizes is None else _given_parts(x.shape[position], sizes)
        return [self.like(x, replaced(x.shape, position, size), index) for index, size in enumerate(lengths)]


def _equal_parts(dim: Dim, count: int) -> Dims:
    require(dim is None or dim % count == 0, f"a size of {dim} does not split into {count} equal parts")
    return (dim and dim // count,) * count


def _given_parts(dim: Dim, sizes: Dims) -> Dims:
    if sizes.count(-1) > 1 or any(size is not None and size < -1 for size in sizes):
        raise Error(f"sizes must not be negative, but for one -1, got {format_shape(sizes)}")
    given = _total([size for size in sizes if size != -1])
    rest = None if dim is None or given is None else dim - given
    if rest is not None and (rest < 0 if -1 in sizes else rest != 0):
        raise Error(f"sizes {format_shape(sizes)} must add up to {dim}")
    return tuple(rest if size == -1 else size for size in sizes)


@CIRCLE.op
class SplitOp(SplittingOp):
    """Cuts a tensor into equal parts along an axis."""

    name = "circle.split"
    OPERATOR = Builtin("SPLIT", "SplitOptions")
    axis = operand_def(TENSOR)
    input = operand_def(TENSOR)

    MAIN: ClassVar[int] = 1
    DATA: ClassVar[slice] = slice(1, 2)

    def infer(self, axis: TensorInfo, x: TensorInfo) -> list[TensorInfo]:
        return self.parts(x, axis, None)

    def move(self, axis: Array, x: Array) -> list[Array]:
        return np.split(x, len(self.outputs), axis.item())


@CIRCLE.op
class SplitVOp(SplittingOp):
    """Cuts a tensor into parts of given sizes along an axis; -1 stands for the rest."""

    name = "circle.split_v"
    OPERATOR = Builtin("SPLIT_V", "SplitVOptions")
    input = operand_def(TENSOR)
    sizes = operand_def(TENSOR)
    axis = operand_def(TENSOR)

    def infer(self, x: TensorInfo, sizes: TensorInfo, axis: TensorInfo) -> list[TensorInfo]:
        require_kind(sizes.element, INDEX, "sizes")
        meet_dims("the numbers of sizes and of results", *sizes.dims(1, "sizes"), len(self.outputs))
        return self.parts(x, axis, sizes.partial_ints() or (None,) * len(self.outputs))

    def move(self, x: Array, sizes: Array, axis: Array) -> list[Array]:
        lengths = _given_parts(x.shape[axis.item()], tuple(sizes.tolist()))
        return np.split(x, np.cumsum(np.array(lengths))[:-1], axis.item())
