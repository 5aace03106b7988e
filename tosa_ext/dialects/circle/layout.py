"""One tensor's elements in another shape or order, or repeated."""

from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import i32
from xdsl.irdl import operand_def, opt_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, ints_prop
from tosa_ext.dialects.base.symbolic import own_axes
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    OPTIONAL_TENSOR,
    SingleResultOp,
    index_list,
    index_scalar,
    require_single,
    size_list,
)
from tosa_ext.dialects.circle.entries import MoveOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import format_shape
from tosa_ext.shapes.axes import inserted, resolve_axis
from tosa_ext.shapes.reshape import reshaped


class LayoutOp(MoveOp, SingleResultOp):
    """A `MoveOp` with one result."""


class ReshapingOp(LayoutOp):
    """The elements keep their order."""

    def move(self, x: Array, *rest: Array | None) -> Array:
        return x.reshape(self.result_shape(x, *rest))


@CIRCLE.op
class ReshapeOp(ReshapingOp):
    """The same elements in another shape; -1 stands for the rest, and 0 for the input's dimension."""

    name = "circle.reshape"
    OPERATOR = Builtin("RESHAPE", "ReshapeOptions", not_stored=("literal_zero",))
    input = operand_def(TENSOR)
    shape = opt_operand_def(OPTIONAL_TENSOR)
    new_shape = ints_prop(i32, default=None)
    literal_zero = bool_prop(default=False)

    def infer(self, x: TensorInfo, shape: TensorInfo | None = None) -> TensorInfo:
        require(shape is not None or self.new_shape is not None, "needs a shape operand or the attribute 'new_shape'")
        sizes = self.new_shape if shape is None else index_list(shape, "shape")
        if sizes is None:
            return self.like(x, None)
        kept = own_axes(x, shape) if shape and None in sizes and -1 in sizes else ()
        return self.like(x, reshaped(x.shape, sizes, self.literal_zero, kept))


@CIRCLE.op
class SqueezeOp(ReshapingOp):
    """Removes the listed axes of size 1, or all of them."""

    name = "circle.squeeze"
    OPERATOR = Builtin("SQUEEZE", "SqueezeOptions")
    input = operand_def(TENSOR)
    squeeze_dims = ints_prop(i32, default=())

    def infer(self, x: TensorInfo) -> TensorInfo:
        if x.shape is None or (not self.squeeze_dims and None in x.shape):
            return self.like(x, None)
        axes = {resolve_axis(axis, len(x.shape)) for axis in self.squeeze_dims}
        for axis in axes:
            require(x.shape[axis] in (None, 1), f"axis {axis} must have size 1, got {x.shape[axis]}")
        axes = axes or {axis for axis, dim in enumerate(x.shape) if dim == 1}
        return self.like(x, tuple(dim for axis, dim in enumerate(x.shape) if axis not in axes))


@CIRCLE.op
class ExpandDimsOp(ReshapingOp):
    """Adds an axis of size 1."""

    name = "circle.expand_dims"
    OPERATOR = Builtin("EXPAND_DIMS", "ExpandDimsOptions")
    input = operand_def(TENSOR)
    axis = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)

    def infer(self, x: TensorInfo, axis: TensorInfo) -> TensorInfo:
        position = index_scalar(axis, "axis")
        if x.shape is None:
            return self.like(x, None)
        rank = len(x.shape) + 1
        return self.like(x, (None,) * rank if position is None else inserted(x.shape, resolve_axis(position, rank), 1))


@CIRCLE.op
class TransposeOp(LayoutOp):
    """Permutes the axes."""

    name = "circle.transpose"
    OPERATOR = Builtin("TRANSPOSE", "TransposeOptions")
    input = operand_def(TENSOR)
    perm = operand_def(TENSOR)

    def infer(self, x: TensorInfo, perm: TensorInfo) -> TensorInfo:
        listed = index_list(perm, "perm", x.rank)
        if listed is None:
            return self.like(x, None)
        dims = x.dims(len(listed))
        axes = [None if axis is None else resolve_axis(axis, len(dims), "each of perm") for axis in listed]
        if any(axis is not None and axes.count(axis) > 1 for axis in axes):
            raise Error(f"perm must be a permutation, got {format_shape(listed)}")
        return self.like(x, tuple(None if axis is None else dims[axis] for axis in axes))

    def move(self, x: Array, perm: Array) -> Array:
        return x.transpose(perm.tolist())


@CIRCLE.op
class ReverseV2Op(LayoutOp):
    """Reverses the order along some axes."""

    name = "circle.reverse_v2"
    OPERATOR = Builtin("REVERSE_V2", "ReverseV2Options")
    input = operand_def(TENSOR)
    axes = operand_def(TENSOR)

    def infer(self, x: TensorInfo, axes: TensorInfo) -> TensorInfo:
        listed = index_list(axes, "axes") or ()
        if x.rank is not None:
            known = [resolve_axis(axis, x.rank) for axis in listed if axis is not None]
            require(len(set(known)) == len(known), f"axes must differ, got {known}")
        return self.like(x, x.shape)

    def move(self, x: Array, axes: Array) -> Array:
        return np.flip(x, tuple(axes.tolist()))


@CIRCLE.op
class TileOp(LayoutOp):
    """Repeats the whole tensor along each axis."""

    name = "circle.tile"
    OPERATOR = Builtin("TILE", "TileOptions")
    input = operand_def(TENSOR)
    multiples = operand_def(TENSOR)

    def infer(self, x: TensorInfo, multiples: TensorInfo) -> TensorInfo:
        counts = size_list(multiples, "multiples", x.rank)
        if counts is None:
            return self.like(x, None)
        pairs = zip(x.dims(len(counts)), counts, strict=True)
        return self.like(x, tuple(None if dim is None or count is None else dim * count for dim, count in pairs))

    def move(self, x: Array, multiples: Array) -> Array:
        return np.tile(x, multiples.tolist())


@CIRCLE.op
class BroadcastToOp(LayoutOp):
    """Repeats along new axes and those of size 1, to reach a shape."""

    name = "circle.broadcast_to"
    OPERATOR = Builtin("BROADCAST_TO", "BroadcastToOptions")
    input = operand_def(TENSOR)
    shape = operand_def(TENSOR)

    def infer(self, x: TensorInfo, shape: TensorInfo) -> TensorInfo:
        sizes = size_list(shape, "shape")
        if sizes is not None and x.shape is not None:
            pairs = zip(reversed(x.shape), reversed(sizes), strict=False)
            if len(x.shape) > len(sizes) or any(size is not None and dim not in (None, 1, size) for dim, size in pairs):
                raise Error(f"cannot broadcast {format_shape(x.shape)} to {format_shape(sizes)}")
        return self.like(x, sizes)

    def move(self, x: Array, shape: Array) -> Array:
        return np.broadcast_to(x, shape.tolist())


@CIRCLE.op
class FillOp(LayoutOp):
    """A tensor of a given shape, with one value throughout."""

    name = "circle.fill"
    OPERATOR = Builtin("FILL", "FillOptions")
    shape = operand_def(TENSOR)
    input = operand_def(TENSOR)

    MAIN: ClassVar[int] = 1
    DATA: ClassVar[slice] = slice(1, 2)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_scale(self.input, self.output)

    def infer(self, shape: TensorInfo, x: TensorInfo) -> TensorInfo:
        require_single(x, "the value")
        return self.like(x, size_list(shape, "shape"))

    def move(self, shape: Array, x: Array) -> Array:
        return np.broadcast_to(x.reshape(()), shape.tolist())
