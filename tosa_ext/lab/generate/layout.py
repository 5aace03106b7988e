"""Recipes for the ops that move data."""

import math
from itertools import accumulate

import numpy as np
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.lab.generate.block_maker import BlockMaker, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, MOVABLE, ValueRange, largest_finite
from tosa_ext.lab.generate.recipe import ANY_RANK, WITH_AXES, OpType, recipe
from tosa_ext.lab.queries import element_type

_INDEXABLE = [each for each in MOVABLE if each != i1]


def reshape_to_rank(maker: BlockMaker, x: SSAValue, rank: int) -> SSAValue:
    rest, sizes = math.prod(shape_of(x)), [1] * (rank or (math.prod(shape_of(x)) > 1))
    for factor in range(2, rest + 1):
        while rest % factor == 0:
            rest //= factor
            sizes[maker.random.randrange(len(sizes))] *= factor
    return maker.emit(tosa.ReshapeOp, x, maker.shape_constant(sizes), span=maker.span(x))


@recipe(tosa.ReshapeOp, on=MOVABLE, weight=4)
def reshape(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    shape = shape_of(x)
    if maker.chance(0.4):
        return reshape_to_rank(maker, x, maker.choice(*ANY_RANK))
    earlier = [shape_of(value) for value in maker.values if math.prod(shape_of(value)) == math.prod(shape)]
    axis = maker.random.randint(0, len(shape))
    wider = (*shape[:axis], 1, *shape[axis:]) if len(shape) < 6 else shape
    sizes = maker.choice(maker.choice(shape, *earlier), wider, tuple(size for size in shape if size > 1), shape[::-1])
    return maker.emit(op_type, x, maker.shape_constant(sizes), span=maker.span(x))


@recipe(tosa.TransposeOp, on=MOVABLE, ranks=WITH_AXES[2:], weight=4)
def transpose(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    rank = len(shape_of(x))
    earlier = [op.perms for op in maker.block.ops if isinstance(op, tosa.TransposeOp) and len(op.perms) == rank]
    perms = maker.random.sample(range(rank), rank)
    if earlier and maker.chance(0.7):
        perms = np.argsort(earlier[-1]).tolist() if maker.chance(0.7) else list(earlier[-1])
    return maker.emit(op_type, x, perms=perms, span=maker.span(x))


@recipe(tosa.ReverseOp, on=MOVABLE, ranks=WITH_AXES, weight=1.5)
def reverse(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    return maker.emit(op_type, x, axis=_axis(maker, x), span=maker.span(x))


def _axis(maker: BlockMaker, x: SSAValue) -> int:
    """Often the axis of the op before."""
    axis: int = getattr(x.owner, "axis", -1)
    return axis if axis in range(len(shape_of(x))) and maker.chance(0.6) else maker.random.randrange(len(shape_of(x)))


@recipe(tosa.TileOp, on=MOVABLE, ranks=WITH_AXES, weight=2)
def tile(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    multiples = [1] * len(shape_of(x))
    for _ in range(maker.choice(0, 1, 1, 2)):
        multiples[_axis(maker, x)] = maker.choice(2, 2, 3)
    return maker.emit(op_type, x, maker.shape_constant(multiples), span=maker.span(x))


@recipe(tosa.ConcatOp, on=MOVABLE, ranks=WITH_AXES, weight=3)
def concat(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    shape, axis, parts = shape_of(x), _axis(maker, x), [x]
    for _ in range(maker.choice(0, 1, 1, 1, 2, 2)):
        other = (*shape[:axis], maker.choice(shape[axis], 1, 2, 3), *shape[axis + 1 :])
        part = x if maker.chance(0.2) else maker.operand(element_type(x), other, constant=0.3)
        parts.insert(maker.random.randint(0, len(parts)), part)
    return maker.emit(op_type, *parts, axis=axis, span=ValueRange.around([maker.span(part) for part in parts]))


@recipe(tosa.PadOp, on=[*MOVABLE, *FLOATS], ranks=(*WITH_AXES, 4, 4, 4, 4, 4), weight=5)
def pad(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    rank, element = len(shape_of(x)), element_type(x)
    # Favour pads that a convolution or a pool could absorb: on the axes of space, and with a neutral value.
    axes = range(1, rank - 1) if rank >= 4 and maker.chance(0.8) else range(rank)
    padded = maker.random.sample(axes, min(len(axes), maker.choice(0, 1, 2, 2, 2, 3)))
    amounts = [maker.choice(0, 1, 1, 2) if axis in padded else 0 for axis in range(rank) for _ in range(2)]
    lowest = ValueRange.of_type(element).low
    if element in FLOATS and maker.chance(0.5):
        lowest = -largest_finite(element)
    value = maker.scalar(maker.choice(0, 0, lowest, maker.number(element)), element)
    span = ValueRange.around([maker.span(x), maker.span(value)])
    return maker.emit(op_type, x, maker.shape_constant(amounts), value, span=span)


@recipe(tosa.SliceOp, on=MOVABLE, ranks=WITH_AXES, weight=4)
def slice_(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    starts, sizes = [], []
    for axis, size in enumerate(shape_of(x)):
        seams = sorted({0, size, *_seams(x, axis)})
        whole = len(seams) == 2 and maker.chance(0.6)
        start, end = sorted(maker.random.sample(seams if whole or maker.chance(0.4) else range(size + 1), 2))
        starts.append(start)
        sizes.append(end - start)
    return maker.emit(op_type, x, maker.shape_constant(starts), maker.shape_constant(sizes), span=maker.span(x))


def _seams(x: SSAValue, axis: int) -> list[int]:
    """The positions along the axis where the parts meet that `x` was put together from."""
    op, size = x.owner, shape_of(x)[axis]
    if isinstance(op, tosa.ConcatOp) and op.axis == axis:
        return list(accumulate(shape_of(part)[axis] for part in op.operands))
    if isinstance(op, tosa.PadOp) and (amounts := info_of(op.padding).ints()):
        return [amounts[2 * axis], size - amounts[2 * axis + 1]]
    return list(range(0, size, shape_of(op.input1)[axis])) if isinstance(op, tosa.TileOp) else []


@recipe(tosa.GatherOp, on=_INDEXABLE, ranks=[3])
def gather(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    batch, rows, _ = shape_of(x)
    if maker.chance(0.25):
        indices = maker.constant(np.tile(np.arange(rows, dtype=np.int32), (batch, 1)), i32)
    else:
        indices = maker.operand(i32, (batch, maker.choice(1, 2, 3, rows)), ValueRange(0, rows - 1))
    return maker.emit(op_type, x, indices, span=maker.span(x))


@recipe(tosa.ScatterOp, on=_INDEXABLE, ranks=[3])
def scatter(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    batch, rows, channels = shape_of(x)
    count = maker.choice(rows, maker.random.randint(1, rows))
    in_order = maker.chance(0.3)
    chosen = [range(count) if in_order else maker.random.sample(range(rows), count) for _ in range(batch)]
    updates = maker.operand(element_type(x), (batch, count, channels), constant=0.3)
    span = ValueRange.around([maker.span(x), maker.span(updates)])
    return maker.emit(op_type, x, maker.constant(np.array(chosen, np.int32), i32), updates, span=span)
