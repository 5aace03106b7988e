"""Constants that are stored without their zeros."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, TensorType, i32
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext import limits
from tosa_ext.dialects.base import TENSOR, ConstantOp, DenseAttr, TensorInfo, attr_prop, ints_prop
from tosa_ext.dialects.circle.base import CIRCLE, CircleOp
from tosa_ext.dialects.circle.layout import ReshapingOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.shapes import extent, format_shape, static


class CompressedLevel(NamedTuple):
    """As the rows of a CSR matrix: entry `i` of the level before holds `indices[segments[i] : segments[i + 1]]`."""

    segments: Array
    indices: Array


@CIRCLE.op
class PseudoSparseConstOp(ConstantOp, CircleOp):
    """A constant whose `value` lists only some elements; the others are stored zeros.

    The axes, and then those of a block, are walked in `traversal_order`. `block_map` names the axis that each axis of a
    block divides. `levels` has an entry for each step of the walk: a size if it is dense, or else its segments and
    indices.
    """

    name = "circle.pseudo_sparse_const"
    value = attr_prop(DenseAttr, "a dense tensor")
    traversal_order = ints_prop(i32)
    block_map = ints_prop(i32, default=())
    levels = attr_prop(ArrayAttr, "a list of sizes and of [segments, indices]")
    output = result_def(TENSOR)

    def dense(self) -> DenseAttr:
        shape, stored = static(TensorInfo.of_type(self.output.type).shape), self.value.type.element_type
        if shape is None:
            raise Error("a sparse constant must have a static shape")
        for part in self._parts():
            if isinstance(part, DenseAttr) and part.is_elided:
                return DenseAttr(TensorType(stored, shape), part.data)
        values = self.value.array()
        limits.TENSOR_BYTES.check(extent(shape) * values.itemsize)
        flat = np.zeros(math.prod(shape), values.dtype)
        flat[self._positions(shape, values.size)] = values.reshape(-1)
        return DenseAttr.of(flat.reshape(shape), stored)

    def _parts(self) -> list[Attribute]:
        return [self.value, *(part for level in self.levels.data if isinstance(level, ArrayAttr) for part in level)]

    def _positions(self, shape: Sequence[int], count: int) -> Array:
        """Where each of the stored values stands among all the elements."""
        levels, order = list(map(sparse_level, self.levels.data)), self.traversal_order
        axes = _walked_axes(shape, order, self.block_map, levels)
        positions = np.zeros(1, np.int64)
        for step, (level, axis) in enumerate(zip(levels, order, strict=True)):
            size, stride = axes[axis]
            if isinstance(level, int):
                require(level == size, f"level {step} of the sparse tensor has size {level}, but its axis has {size}")
                positions = np.add.outer(positions, stride * np.arange(size)).reshape(-1)
            else:
                lengths = _segment_lengths(level, positions.size, size, f"level {step} of the sparse tensor")
                positions = np.repeat(positions, lengths) + stride * level.indices.astype(np.int64)
                is_unique = (np.diff(positions) > 0).all() or np.diff(np.sort(positions)).all()
                require(is_unique, f"level {step} of the sparse tensor lists an index twice")
        require(positions.size == count, f"the sparse tensor has {positions.size} positions, but {count} values")
        return positions


def sparse_level(entry: Attribute) -> int | CompressedLevel:
    if isinstance(entry, IntegerAttr):
        return entry.value.data
    parts = entry.data if isinstance(entry, ArrayAttr) else ()
    vectors = [part.array() for part in parts if isinstance(part, DenseAttr)]
    if len(vectors) != len(parts) or [(each.ndim, each.dtype.kind in "iu") for each in vectors] != [(1, True)] * 2:
        raise Error("each of 'levels' must be a size, or two dense vectors of integers: [segments, indices]")
    return CompressedLevel(*vectors)


def _walked_axes(
    shape: Sequence[int], order: Sequence[int], block_map: Sequence[int], levels: Sequence[int | CompressedLevel]
) -> list[tuple[int, int]]:
    """The size and the stride of each axis, counted in blocks, and then of each axis of a block."""
    rank, count = len(shape), len(shape) + len(block_map)
    if sorted(order[:rank]) + sorted(order[rank:]) != list(range(count)):
        blocks = f", and then the {len(block_map)} of a block" * bool(block_map)
        raise Error(f"the traversal order {format_shape(tuple(order[:64]))} must list the {rank} axes{blocks}")
    require(len(levels) == count, f"the sparse tensor has {len(levels)} levels, but needs {count}")
    if list(block_map) != sorted(set(block_map) & set(range(rank))):
        raise Error(f"the block map {format_shape(tuple(block_map[:64]))} must list axes of the tensor in rising order")
    axes = [(size, math.prod(shape[axis + 1 :])) for axis, size in enumerate(shape)]
    for block_axis, axis in enumerate(block_map, rank):
        side, (size, stride) = levels[order.index(block_axis)], axes[axis]
        if not isinstance(side, int) or side < 1 or size % side:
            raise Error(f"the blocks must be dense, and divide axis {axis} of {format_shape(tuple(shape))} evenly")
        axes[axis] = size // side, stride * side
        axes.append((side, stride))
    return axes


def _segment_lengths(level: CompressedLevel, parents: int, size: int, what: str) -> Array:
    segments, indices = level
    require(segments.size == parents + 1, f"{what} has {segments.size} segment bounds, but needs {parents + 1}")
    lengths = np.diff(segments.astype(np.int64))
    if segments[0] != 0 or segments[-1] != indices.size or not ((lengths >= 0) & (lengths <= size)).all():
        raise Error(f"the segments of {what} must rise from 0 to its {indices.size} indices, by at most {size} each")
    outside = indices[(indices < 0) | (indices >= size)]
    if outside.size:
        raise Error(f"{what} has the index {outside[0]}, but its axis has size {size}")
    return lengths


@CIRCLE.op
class DensifyOp(ReshapingOp):
    """A sparse constant with its zeros filled in, which is the value that the constant has here already."""

    name = "circle.densify"
    OPERATOR = Builtin("DENSIFY", "DensifyOptions")
    input = operand_def(TENSOR)

    PER_AXIS: ClassVar[tuple[int, ...]] = (0,)

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.like(x, x.shape)
