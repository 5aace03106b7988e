"""Reading elements by their indices. TOSA's gather picks rows of a [batch, rows, columns] tensor."""

from xdsl.dialects.builtin import i1, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.shapes import element_count
from tosa_ext.transforms.builder import Builder, dims_of

_SWAP = (0, 2, 1, 3)


def take(build: Builder, value: SSAValue, indices: SSAValue, axis: int, batch_axes: int = 0) -> SSAValue:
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
