"""Reading and writing a block of a tensor. TOSA's slice has no strides, and needs its start at compile time."""

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.shapes import Dim, Dims
from tosa_ext.shapes.axes import replaced
from tosa_ext.shapes.strided import AxisSlice
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.layout import stepped
from tosa_ext.transforms.to_tosa.shorthand import add, bounded, greater, select, sub

PATTERNS = PatternSet()


def _entries(operand: Operand) -> Dims:
    """A list of positions, None where one is only known at run time."""
    if operand.constant is not None:
        return tuple(operand.constant.tolist())
    return operand.info.entries or (None,) * operand.size(0)


def _entry(build: Lowering, operand: Operand, position: int) -> SSAValue:
    return build.slice_axis(operand.value, 0, position, 1)


def _first_integers(build: Lowering, count: int) -> SSAValue:
    return build.const(np.arange(count, dtype=np.int32))


@PATTERNS.add(circle.SliceOp)
def _slice(op: circle.SliceOp, build: Lowering, x: Operand, begin: Operand, size: Operand) -> SSAValue:
    value, starts, sizes = x.value, _entries(begin), list(build.result.dims)
    for axis, (start, count) in enumerate(zip(starts, _entries(size), strict=True)):
        if count is None:
            size.known("the size")
        if start is None:
            if count == -1:
                begin.known("begin, for a size of -1,")
            indices = add(build, _entry(build, begin, axis), _first_integers(build, count or 0))
            value = take(build, value, indices, axis)
    return build.slice(value, [start or 0 for start in starts], sizes)


@PATTERNS.add(circle.StridedSliceOp)
def _strided_slice(
    op: circle.StridedSliceOp, build: Lowering, x: Operand, begin: Operand, end: Operand, strides: Operand
) -> SSAValue:
    cuts = op.cuts(x.dims, _entries(begin), _entries(end), tuple(strides.ints("the strides")))
    cuts, value = [cut for cut in cuts if cut.axis is not None], x.value
    for axis, cut in enumerate(cuts):
        if cut.picks is None and not cut.whole:
            size = x.size(axis)
            if cut.dropped_by is None:
                begin.known("begin")
                end.known("end")
            else:
                index = _entry(build, begin, cut.dropped_by)
                index = select(build, greater(build, 0, index), add(build, index, size), index)
                value = take(build, value, index, axis)
    spans = [_span(cut, dim) for cut, dim in zip(cuts, dims_of(value), strict=True)]
    value = build.slice(value, [start for start, _ in spans], [size for _, size in spans])
    for axis, cut in enumerate(cuts):
        if cut.picks is not None and len(cut.picks) > 1:
            value = stepped(build, value, axis, cut.picks)
    same_axes = all(cut.dropped_by is None for cut in cuts) and len(cuts) == len(build.result.dims)
    return value if same_axes else build.reshape(value, build.result.dims)


def _span(cut: AxisSlice, dim: Dim) -> tuple[int, Dim]:
    """The start and the size of the block that holds all the picks."""
    if cut.picks is None:
        return 0, dim
    first, last = (cut.picks[0], cut.picks[-1]) if cut.picks else (0, -1)
    return min(first, last), abs(last - first) + 1


@PATTERNS.add(circle.DynamicUpdateSliceOp)
def _update(op: circle.DynamicUpdateSliceOp, build: Lowering, x: Operand, update: Operand, start: Operand) -> SSAValue:
    """The update is stretched to the input's shape, and chosen where each coordinate lies in the block."""
    if 0 in update.dims:
        return x.value
    value, inside = update.value, None
    for axis, (dim, size) in enumerate(zip(x.sizes(), update.sizes(), strict=True)):
        if dim != size:
            positions = _first_integers(build, dim)
            offsets = sub(build, positions, bounded(build, _entry(build, start, axis), 0, dim - size))
            indices = bounded(build, offsets, 0, size - 1)
            value = take(build, value, indices, axis)
            hits = build.elementwise(tosa.EqualOp, offsets, indices)
            hits = build.reshape(hits, replaced([1] * len(x.dims), axis, dim))
            inside = hits if inside is None else build.elementwise(tosa.LogicalAndOp, inside, hits)
    return value if inside is None else build.elementwise(tosa.SelectOp, inside, value, x.value)
