"""Reading elements by their indices. TOSA's gather picks rows of a [batch, rows, columns] tensor."""

import math

import numpy as np
from xdsl.dialects.builtin import i1, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.errors import require
from tosa_ext.shapes import element_count
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, dims_of, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand

_SWAP = (0, 2, 1, 3)


def take(build: Lowering, value: SSAValue, indices: SSAValue, axis: int, batch_axes: int = 0) -> SSAValue:
    """numpy's `take`; the first `batch_axes` are shared with the indices."""
    element, dims, picks = info_of(value).element, dims_of(value), dims_of(indices)[batch_axes:]
    if element == i1:
        return build.cast(take(build, build.cast(value, i8), indices, axis, batch_axes), i1)
    batch, outer, inner = map(element_count, (dims[:batch_axes], dims[batch_axes:axis], dims[axis + 1 :]))
    count = element_count(picks)
    if outer != 1:
        value = build.transpose(build.reshape(value, (batch, outer, dims[axis], inner)), _SWAP)
    rows = build.reshape(value, (batch, dims[axis], element_count((outer, inner))))
    value = build.emit(tosa.GatherOp, rows, build.reshape(build.cast(indices, i32), (batch, count)))
    if outer != 1:
        value = build.transpose(build.reshape(value, (batch, count, outer, inner)), _SWAP)
    return build.reshape(value, dims[:axis] + picks + dims[axis + 1 :])


@pattern(circle.GatherOp)
def _gather(op: circle.GatherOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    batch_axes, axis = op.axes(len(x.dims), len(indices.dims))
    return take(build, x.value, indices.value, axis, batch_axes)


@pattern(circle.EmbeddingLookupOp)
def _embedding_lookup(op: circle.EmbeddingLookupOp, build: Lowering, indices: Operand, x: Operand) -> SSAValue:
    return take(build, x.value, indices.value, 0)


@pattern(circle.GatherNdOp)
def _gather_nd(op: circle.GatherNdOp, build: Lowering, x: Operand, indices: Operand) -> SSAValue:
    depth, last = indices.size(-1), len(indices.dims) - 1
    require((element_count(x.dims[:depth]) or 0) < 2**31, "TOSA's indices have 32 bits, too few for this input")
    strides = np.array([math.prod(map(x.size, range(axis + 1, depth))) for axis in range(depth)], np.int32)
    if indices.constant is not None:
        positions = build.const(np.asarray(indices.constant @ strides, np.int32))
    else:
        terms = build.elementwise(tosa.MulOp, build.cast(indices.value, i32), build.const(strides))
        positions = build.reshape(build.emit(tosa.ReduceSumOp, terms, axis=last), indices.dims[:-1])
    return take(build, build.reshape(x.value, (element_count(x.dims[:depth]), *x.dims[depth:])), positions, 0)
