"""Writing elements to chosen places of a new tensor. Slices are combined in the runtime's order, so sums are exact."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.errors import require
from tosa_ext.kernels.scatter import neutral_element
from tosa_ext.shapes.axes import inserted
from tosa_ext.transforms.circle_to_tosa.integers import from_i32, sum_overflows, to_i32
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.indices import one_hot, row_positions
from tosa_ext.transforms.to_tosa.inexact import ZERO_SIGN, Rule
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.scatter import Combine, combined_rows
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select

PATTERNS = PatternSet()

_COMBINERS: Mapping[type[Operation], tuple[np.ufunc, Combine]] = {
    circle.SegmentSumOp: (np.add, add),
    circle.UnsortedSegmentSumOp: (np.add, add),
    circle.UnsortedSegmentProdOp: (np.multiply, mul),
    circle.UnsortedSegmentMaxOp: (np.fmax, lambda build, old, new: select(build, greater(build, new, old), new, old)),
    circle.UnsortedSegmentMinOp: (np.fmin, lambda build, old, new: select(build, greater(build, old, new), new, old)),
}


def _scattered(
    build: Lowering, slices: SSAValue, places: SSAValue, depth: int, initial: SSAValue, combine: Combine
) -> SSAValue:
    """The places number the result's first `depth` axes, taken as one."""
    sizes = build.result.sizes()
    rows, places = build.reshape(slices, (None, math.prod(sizes[depth:]))), build.reshape(places, (None,))
    return build.reshape(combined_rows(build, rows, places, math.prod(sizes[:depth]), initial, combine), sizes)


@PATTERNS.add(circle.ScatterNdOp)
def _scatter_nd(
    op: circle.ScatterNdOp, build: Lowering, indices: Operand, updates: Operand, shape: Operand
) -> SSAValue:
    depth = indices.size(-1)
    places = row_positions(build, indices.value, tuple(shape.ints("the shape")[:depth]))
    slices = updates.value if updates.element == f32 else to_i32(build, updates)
    sums = _scattered(build, slices, places, depth, build.scalar(0, slices), add)
    return sums if updates.element == f32 else from_i32(build, sums)


@PATTERNS.add(*_COMBINERS)
def _segments(op: circle.SegmentOp, build: Lowering, x: Operand, ids: Operand, *_: Operand) -> SSAValue:
    require(build.result.dims[0] is not None, "the number of segments depends on the data, and TOSA must know it ahead")
    function, combine = _COMBINERS[op.ORIGINAL]
    return _scattered(build, x.value, ids.value, 1, build.scalar(neutral_element(function, x.dtype), x.value), combine)


@PATTERNS.add(circle.SparseToDenseOp)
def _sparse_to_dense(
    op: circle.SparseToDenseOp, build: Lowering, indices: Operand, shape: Operand, values: Operand, default: Operand
) -> SSAValue:
    sizes, count = tuple(shape.ints("the shape")), indices.size(0) if indices.dims else 1
    places = row_positions(build, build.reshape(indices.value, (count, len(sizes))), sizes)
    each = values.value if values.dims else tiled(build, build.reshape(values.value, (1,)), (count,))
    return _scattered(build, each, places, len(sizes), default.value, lambda build, old, new: new)


@PATTERNS.add(circle.OneHotOp)
def _one_hot(op: circle.OneHotOp, build: Lowering, indices: Operand, depth: Operand, *values: Operand) -> SSAValue:
    hits = one_hot(build, indices.value, depth.ints("the depth")[0], op.axis % len(build.result.dims))
    return select(build, hits, *(build.reshape(each.value, ()) for each in values))


@PATTERNS.add(circle.MatrixDiagOp, circle.MatrixSetDiagOp)
def _with_diagonal(op: circle.CopyingOp, build: Lowering, *operands: Operand) -> SSAValue:
    (*given, diagonal), rows, columns = operands, build.result.size(-2), build.result.size(-1)
    along_shorter_side = build.reshape(
        diagonal.value, inserted(diagonal.dims, len(diagonal.dims) - (rows > columns), 1)
    )
    rest = given[0].value if given else build.scalar(-build.result.offset, diagonal.value)
    return select(build, build.const(np.eye(rows, columns, dtype=bool)), along_shorter_side, rest)


def _extreme(op: circle.SegmentOp) -> Iterator[Inexactness]:
    if op.result_element() != i32:
        yield ZERO_SIGN


INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.ScatterNdOp, circle.SegmentSumOp, circle.UnsortedSegmentSumOp): sum_overflows,
    (circle.UnsortedSegmentMaxOp, circle.UnsortedSegmentMinOp): _extreme,
}
