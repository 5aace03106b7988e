"""Recipes for the ops that move data."""

import math
from itertools import accumulate

import numpy as np
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.lab.generate.draft import Draft, element_type, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, MOVABLE, Span, largest_finite
from tosa_ext.lab.generate.recipe import ANY_RANK, WITH_AXES, OpType, recipe

_INDEXABLE = [each for each in MOVABLE if each != i1]


def reshape_to_rank(draft: Draft, x: SSAValue, rank: int) -> SSAValue:
    rest, sizes = math.prod(shape_of(x)), [1] * (rank or (math.prod(shape_of(x)) > 1))
    for factor in range(2, rest + 1):
        while rest % factor == 0:
            rest //= factor
            sizes[draft.random.randrange(len(sizes))] *= factor
    return draft.emit(tosa.ReshapeOp, x, draft.shape_constant(sizes), span=draft.span(x))


@recipe(tosa.ReshapeOp, on=MOVABLE, weight=4)
def reshape(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    shape = shape_of(x)
    if draft.chance(0.4):
        return reshape_to_rank(draft, x, draft.choice(*ANY_RANK))
    earlier = [shape_of(value) for value in draft.values if math.prod(shape_of(value)) == math.prod(shape)]
    axis = draft.random.randint(0, len(shape))
    wider = (*shape[:axis], 1, *shape[axis:]) if len(shape) < 6 else shape
    sizes = draft.choice(draft.choice(shape, *earlier), wider, tuple(size for size in shape if size > 1), shape[::-1])
    return draft.emit(op_type, x, draft.shape_constant(sizes), span=draft.span(x))


@recipe(tosa.TransposeOp, on=MOVABLE, ranks=WITH_AXES[2:], weight=4)
def transpose(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    rank = len(shape_of(x))
    earlier = [op.perms for op in draft.block.ops if isinstance(op, tosa.TransposeOp) and len(op.perms) == rank]
    perms = draft.random.sample(range(rank), rank)
    if earlier and draft.chance(0.7):
        perms = np.argsort(earlier[-1]).tolist() if draft.chance(0.7) else list(earlier[-1])
    return draft.emit(op_type, x, perms=perms, span=draft.span(x))


@recipe(tosa.ReverseOp, on=MOVABLE, ranks=WITH_AXES, weight=1.5)
def reverse(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    return draft.emit(op_type, x, axis=_axis(draft, x), span=draft.span(x))


def _axis(draft: Draft, x: SSAValue) -> int:
    """Often the axis of the op before."""
    axis: int = getattr(x.owner, "axis", -1)
    return axis if axis in range(len(shape_of(x))) and draft.chance(0.6) else draft.random.randrange(len(shape_of(x)))


@recipe(tosa.TileOp, on=MOVABLE, ranks=WITH_AXES, weight=2)
def tile(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    multiples = [1] * len(shape_of(x))
    for _ in range(draft.choice(0, 1, 1, 2)):
        multiples[_axis(draft, x)] = draft.choice(2, 2, 3)
    return draft.emit(op_type, x, draft.shape_constant(multiples), span=draft.span(x))


@recipe(tosa.ConcatOp, on=MOVABLE, ranks=WITH_AXES, weight=3)
def concat(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    shape, axis, parts = shape_of(x), _axis(draft, x), [x]
    for _ in range(draft.choice(0, 1, 1, 1, 2, 2)):
        other = (*shape[:axis], draft.choice(shape[axis], 1, 2, 3), *shape[axis + 1 :])
        part = x if draft.chance(0.2) else draft.operand(element_type(x), other, constant=0.3)
        parts.insert(draft.random.randint(0, len(parts)), part)
    return draft.emit(op_type, *parts, axis=axis, span=Span.around([draft.span(part) for part in parts]))


@recipe(tosa.PadOp, on=[*MOVABLE, *FLOATS], ranks=(*WITH_AXES, 4, 4, 4, 4, 4), weight=5)
def pad(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    rank, element = len(shape_of(x)), element_type(x)
    # What a window could take over: only the axes of space, with a value that it treats as nothing.
    axes = range(1, rank - 1) if rank >= 4 and draft.chance(0.8) else range(rank)
    padded = draft.random.sample(axes, min(len(axes), draft.choice(0, 1, 2, 2, 2, 3)))
    amounts = [draft.choice(0, 1, 1, 2) if axis in padded else 0 for axis in range(rank) for _ in range(2)]
    lowest = Span.of_type(element).low
    if element in FLOATS and draft.chance(0.5):
        lowest = -largest_finite(element)
    value = draft.scalar(draft.choice(0, 0, lowest, draft.number(element)), element)
    span = Span.around([draft.span(x), draft.span(value)])
    return draft.emit(op_type, x, draft.shape_constant(amounts), value, span=span)


@recipe(tosa.SliceOp, on=MOVABLE, ranks=WITH_AXES, weight=4)
def slice_(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    starts, sizes = [], []
    for axis, size in enumerate(shape_of(x)):
        seams = sorted({0, size, *_seams(x, axis)})
        whole = len(seams) == 2 and draft.chance(0.6)
        start, end = sorted(draft.random.sample(seams if whole or draft.chance(0.4) else range(size + 1), 2))
        starts.append(start)
        sizes.append(end - start)
    return draft.emit(op_type, x, draft.shape_constant(starts), draft.shape_constant(sizes), span=draft.span(x))


def _seams(x: SSAValue, axis: int) -> list[int]:
    """Where the parts that `x` was put together from meet."""
    op, size = x.owner, shape_of(x)[axis]
    if isinstance(op, tosa.ConcatOp) and op.axis == axis:
        return list(accumulate(shape_of(part)[axis] for part in op.operands))
    if isinstance(op, tosa.PadOp) and (amounts := info_of(op.padding).ints()):
        return [amounts[2 * axis], size - amounts[2 * axis + 1]]
    return list(range(0, size, shape_of(op.input1)[axis])) if isinstance(op, tosa.TileOp) else []


@recipe(tosa.GatherOp, on=_INDEXABLE, ranks=[3])
def gather(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    batch, rows, _ = shape_of(x)
    if draft.chance(0.25):
        indices = draft.constant(np.tile(np.arange(rows, dtype=np.int32), (batch, 1)), i32)
    else:
        indices = draft.operand(i32, (batch, draft.choice(1, 2, 3, rows)), Span(0, rows - 1))
    return draft.emit(op_type, x, indices, span=draft.span(x))


@recipe(tosa.ScatterOp, on=_INDEXABLE, ranks=[3])
def scatter(draft: Draft, op_type: OpType, x: SSAValue) -> SSAValue:
    batch, rows, channels = shape_of(x)
    count = draft.choice(rows, draft.random.randint(1, rows))
    in_order = draft.chance(0.3)
    chosen = [range(count) if in_order else draft.random.sample(range(rows), count) for _ in range(batch)]
    updates = draft.operand(element_type(x), (batch, count, channels), constant=0.3)
    span = Span.around([draft.span(x), draft.span(updates)])
    return draft.emit(op_type, x, draft.constant(np.array(chosen, np.int32), i32), updates, span=span)
