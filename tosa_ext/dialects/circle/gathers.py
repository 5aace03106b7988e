"""Reading elements by their indices."""

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, INDEX, CopyingOp, SingleResultOp, require_kind
from tosa_ext.dialects.circle.layout import LayoutOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.rearranging import gathered
from tosa_ext.kernels.scatter import unsplat
from tosa_ext.shapes import Dim, Dims, meet
from tosa_ext.shapes.axes import resolve_axis


def check_indices(indices: Array | None, size: Dim, what: str = "indices") -> None:
    if indices is not None and indices.size and size is not None:
        for index in (unsplat(indices).min(), unsplat(indices).max()):
            if not 0 <= index < size:
                raise Error(f"{what} must be in [0, {size}), got {index}")


def check_coordinates(coordinates: Array | None, dims: Dims) -> None:
    """The last axis holds an index for each of `dims`."""
    for axis, size in enumerate(dims):
        check_indices(None if coordinates is None else coordinates[..., axis], size)


@CIRCLE.op
class GatherOp(LayoutOp):
    """Picks slices along an axis; the first `batch_dims` axes are shared with the indices."""

    name = "circle.gather"
    OPERATOR = Builtin("GATHER", "GatherOptions")
    input = operand_def(TENSOR)
    indices = operand_def(TENSOR)
    axis = int_prop(default=0)
    batch_dims = int_prop(default=0)

    def axes(self, rank: int, indices_rank: int) -> tuple[int, int]:
        """The number of batch axes, and the axis to pick along."""
        axis = resolve_axis(self.axis, rank)
        batch = self.batch_dims + indices_rank if self.batch_dims < 0 else self.batch_dims
        require(
            0 <= batch <= min(axis, indices_rank),
            f"batch_dims must not exceed the axis, {axis}, or the indices' rank, {indices_rank}, got {self.batch_dims}",
        )
        return batch, axis

    def infer(self, x: TensorInfo, indices: TensorInfo) -> TensorInfo:
        require_kind(indices.element, ("i16", *INDEX), "indices")
        if x.shape is None or indices.shape is None:
            return self.like(x, None)
        batch, axis = self.axes(len(x.shape), len(indices.shape))
        check_indices(indices.value, x.shape[axis])
        shared = meet(x.shape[:batch], indices.shape[:batch], "the batch dimensions") or ()
        return self.like(x, shared + x.shape[batch:axis] + indices.shape[batch:] + x.shape[axis + 1 :])

    def move(self, x: Array, indices: Array) -> Array:
        batch, axis = self.axes(x.ndim, indices.ndim)
        check_indices(indices, x.shape[axis])
        return gathered(x, indices, batch, axis)


@CIRCLE.op
class GatherNdOp(CopyingOp, SingleResultOp):
    """Picks slices by coordinates, which the last axis of the indices holds."""

    name = "circle.gather_nd"
    OPERATOR = Builtin("GATHER_ND", "GatherNdOptions")
    input = operand_def(TENSOR)
    indices = operand_def(TENSOR)

    def infer(self, x: TensorInfo, indices: TensorInfo) -> TensorInfo:
        require_kind(indices.element, ("i16", *INDEX), "indices")
        require(x.rank != 0 and indices.rank != 0, "the input and the indices must have at least rank 1")
        if x.shape is None or indices.shape is None or (depth := indices.shape[-1]) is None:
            return self.like(x, None)
        require(depth <= len(x.shape), f"the indices hold {depth} coordinates, but the input has rank {len(x.shape)}")
        check_coordinates(indices.value, x.shape[:depth])
        return self.like(x, indices.shape[:-1] + x.shape[depth:])
