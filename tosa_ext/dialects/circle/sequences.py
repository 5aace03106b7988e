"""Ops on the sequences that run along one axis."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, INDEX, Kinds, SingleResultOp, index_scalar, require_kind
from tosa_ext.dialects.circle.gathers import check_indices
from tosa_ext.dialects.circle.layout import LayoutOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels.rearranging import with_reversed_starts
from tosa_ext.shapes import meet_dims
from tosa_ext.shapes.axes import resolve_axis


@CIRCLE.op
class CumsumOp(SingleResultOp):
    """Running sums along an axis: from the end if `reverse`, and without the element itself if `exclusive`."""

    name = "circle.cumsum"
    OPERATOR = Builtin("CUMSUM", "CumsumOptions")
    input = operand_def(TENSOR)
    axis = operand_def(TENSOR)
    exclusive = bool_prop(default=False)
    reverse = bool_prop(default=False)

    TYPES: ClassVar[Kinds] = FLOAT + INDEX

    def infer(self, x: TensorInfo, axis: TensorInfo) -> TensorInfo:
        require(x.rank != 0, "input must have at least rank 1")
        if (position := index_scalar(axis, "axis")) is not None and x.rank is not None:
            resolve_axis(position, x.rank)
        return self.like(x, x.shape)


@CIRCLE.op
class ReverseSequenceOp(LayoutOp):
    """Reverses the start of each sequence along `seq_dim`, with a length for each entry of `batch_dim`."""

    name = "circle.reverse_sequence"
    OPERATOR = Builtin("REVERSE_SEQUENCE", "ReverseSequenceOptions")
    input = operand_def(TENSOR)
    seq_lengths = operand_def(TENSOR)
    seq_dim = int_prop()
    batch_dim = int_prop(default=0)

    def infer(self, x: TensorInfo, lengths: TensorInfo) -> TensorInfo:
        require_kind(lengths.element, INDEX, "seq_lengths")
        (count,), axes = lengths.dims(1, "seq_lengths"), (self.seq_dim, self.batch_dim)
        are_axes = min(axes) >= 0 and len(set(axes)) == 2 and (x.rank is None or max(axes) < x.rank)
        require(are_axes, f"seq_dim and batch_dim must be two axes of the input, got {axes[0]} and {axes[1]}")
        if x.shape:
            meet_dims("the batch and the number of seq_lengths", x.shape[self.batch_dim], count)
            size = x.shape[self.seq_dim]
            check_indices(lengths.value, None if size is None else size + 1, "seq_lengths")
        return self.like(x, x.shape)

    def move(self, x: Array, lengths: Array) -> Array:
        return with_reversed_starts(x, lengths, self.batch_dim, self.seq_dim)
