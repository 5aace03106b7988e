"""Reading and writing a block of a tensor."""

import numpy as np
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, CopyingOp, SingleResultOp, index_list, size_list
from tosa_ext.dialects.circle.layout import LayoutOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array, PreparedKernel
from tosa_ext.shapes import Dim, Dims, meet_dims
from tosa_ext.shapes.strided import AxisSlice, Masks, as_slice, strided_cuts, strided_shape


@CIRCLE.op
class SliceOp(LayoutOp):
    """A block of a tensor; a size of -1 reaches to the end."""

    name = "circle.slice"
    OPERATOR = Builtin("SLICE", "SliceOptions")
    input = operand_def(TENSOR)
    begin = operand_def(TENSOR)
    size = operand_def(TENSOR)

    def infer(self, x: TensorInfo, begin: TensorInfo, size: TensorInfo) -> TensorInfo:
        rank = meet_dims("the input's rank and the lengths of begin and size", x.rank, *_lengths(begin, size))
        starts, sizes = size_list(begin, "begin", rank), index_list(size, "size", rank)
        if starts is None or sizes is None:
            return self.like(x, None)
        return self.like(x, tuple(map(_block_size, range(len(sizes)), x.dims(len(sizes)), starts, sizes)))

    def move(self, x: Array, begin: Array, size: Array) -> Array:
        pairs = zip(begin.tolist(), size.tolist(), strict=True)
        return np.asarray(x[tuple(slice(start, None if count == -1 else start + count) for start, count in pairs)])


def _lengths(*operands: TensorInfo) -> list[Dim]:
    return [operand.dims(1, "each list of positions")[0] for operand in operands]


def _block_size(axis: int, dim: Dim, start: Dim, size: Dim) -> Dim:
    require(size is None or size >= -1, f"size must be at least -1, got {size} on axis {axis}")
    if dim is not None and (start or 0) + max(size or 0, 0) > dim:
        raise Error(f"begin {start} and size {size} reach past axis {axis}, of size {dim}")
    if size != -1:
        return size
    return None if dim is None or start is None else dim - start


@CIRCLE.op
class StridedSliceOp(LayoutOp):
    """Slices as numpy does, with masks for open ends, an ellipsis, new axes and single indices."""

    name = "circle.strided_slice"
    OPERATOR = Builtin("STRIDED_SLICE", "StridedSliceOptions")
    input = operand_def(TENSOR)
    begin = operand_def(TENSOR)
    end = operand_def(TENSOR)
    strides = operand_def(TENSOR)
    begin_mask = int_prop(default=0)
    end_mask = int_prop(default=0)
    ellipsis_mask = int_prop(default=0)
    new_axis_mask = int_prop(default=0)
    shrink_axis_mask = int_prop(default=0)
    offset = bool_prop(default=False)

    def cuts(self, dims: Dims, begin: Dims, end: Dims, strides: Dims) -> list[AxisSlice]:
        masks = Masks(
            self.begin_mask, self.end_mask, self.ellipsis_mask, self.new_axis_mask, self.shrink_axis_mask, self.offset
        )
        return strided_cuts(dims, begin, end, strides, masks)

    def infer(self, x: TensorInfo, *bounds: TensorInfo) -> TensorInfo:
        length = meet_dims("the lengths of begin, end and strides", *_lengths(*bounds))
        begin, end, strides = map(index_list, bounds, ("begin", "end", "strides"), [length] * 3)
        if x.shape is None or begin is None or end is None or strides is None:
            return self.like(x, None)
        return self.like(x, strided_shape(self.cuts(x.shape, begin, end, strides)))

    def move(self, x: Array, *bounds: Array) -> Array:
        return self.cutting(x.shape, *bounds)(x)

    def cutting(self, shape: tuple[int, ...], *bounds: Array) -> PreparedKernel:
        cuts = self.cuts(shape, *(tuple(bound.tolist()) for bound in bounds))
        index = tuple(as_slice(cut.picks) for cut in cuts if cut.axis is not None and cut.picks is not None)
        result = [dim or 0 for dim in strided_shape(cuts)]
        return lambda x: np.reshape(x[index], result)


@CIRCLE.op
class DynamicUpdateSliceOp(CopyingOp, SingleResultOp):
    """Replaces a block of a tensor; a start is moved as far as needed for the block to fit."""

    name = "circle.dynamic_update_slice"
    OPERATOR = Builtin("DYNAMIC_UPDATE_SLICE", "DynamicUpdateSliceOptions")
    input = operand_def(TENSOR)
    update = operand_def(TENSOR)
    start = operand_def(TENSOR)

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.input, self.update)

    def infer(self, x: TensorInfo, update: TensorInfo, start: TensorInfo) -> TensorInfo:
        index_list(start, "start", meet_dims("the ranks of the input and the update", x.rank, update.rank))
        for axis, (dim, size) in enumerate(zip(x.shape or (), update.shape or (), strict=False)):
            require(dim is None or (size or 0) <= dim, f"the update must fit, got {size} > {dim} on axis {axis}")
        return self.like(x, x.shape)
