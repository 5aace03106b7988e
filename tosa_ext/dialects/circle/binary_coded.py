"""Weights in binary coding (BCQ): each row of a matrix is a sum of rows of signs, each with a scale.

The matrix is three operands: the scales, the signs packed 32 to an i32, and the clusters, each of which is a number of
terms and the number of the matrix's rows that have so many.
"""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    OPTIONAL_TENSOR,
    Kinds,
    SingleResultOp,
    activation_prop,
    require_kind,
)
from tosa_ext.dialects.circle.gathers import check_indices
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.weighted import WeightedOp
from tosa_ext.errors import require
from tosa_ext.shapes import Dim, meet, meet_dims
from tosa_ext.shapes.axes import replaced, resolve_axis


def _matrix_rows(scales: TensorInfo, signs: TensorInfo, clusters: TensorInfo, columns: int) -> Dim:
    require_kind(scales.element, FLOAT, "the scales")
    require_kind(signs.element, ("i32",), "the signs")
    require_kind(clusters.element, ("i32",), "the clusters")
    require(columns > 0, f"the hidden size must be positive, got {columns}")
    meet(clusters.shape, (None, 2), "the shape of the clusters and a list of pairs")
    terms = rows = None
    if (entries := clusters.ints()) is not None:
        require(min(entries, default=1) > 0, "a cluster's numbers of terms and of rows must be positive")
        terms, rows = sum(a * b for a, b in zip(entries[::2], entries[1::2], strict=True)), sum(entries[1::2])
    terms = meet_dims("the numbers of scales and of the clusters' terms", *scales.dims(1, "the scales"), terms)
    meet(signs.shape, (terms, -(-columns // 32)), "the shape of the signs and a packed row for each scale")
    return rows


@CIRCLE.op
class BcqFullyConnectedOp(SingleResultOp):
    """A binary-coded matrix times an input of shape [hidden size, batch], plus a bias for each row."""

    name = "circle.bcq_fully_connected"
    OPERATOR = Builtin("BCQ_FULLY_CONNECTED", "BCQFullyConnectedOptions")
    input = operand_def(TENSOR)
    weights_scales = operand_def(TENSOR)
    weights_binary = operand_def(TENSOR)
    bias = operand_def(OPTIONAL_TENSOR)
    weights_clusters = operand_def(TENSOR)
    weights_hidden_size = int_prop()
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(
        self, x: TensorInfo, scales: TensorInfo, signs: TensorInfo, bias: TensorInfo | None, clusters: TensorInfo
    ) -> TensorInfo:
        depth, batch = x.dims(2)
        meet_dims("the input's first dimension and weights_hidden_size", depth, self.weights_hidden_size)
        require_kind((bias or x).element, FLOAT, "the bias")
        rows = _matrix_rows(scales, signs, clusters, self.weights_hidden_size)
        return self.like(x, (WeightedOp.channels(rows, bias), batch))


@CIRCLE.op
class BcqGatherOp(SingleResultOp):
    """Picks rows or columns of a binary-coded matrix."""

    name = "circle.bcq_gather"
    OPERATOR = Builtin("BCQ_GATHER", "BCQGatherOptions")
    input_scales = operand_def(TENSOR)
    input_binary = operand_def(TENSOR)
    indices = operand_def(TENSOR)
    input_clusters = operand_def(TENSOR)
    input_hidden_size = int_prop()
    axis = int_prop(default=0)

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(self, scales: TensorInfo, signs: TensorInfo, indices: TensorInfo, clusters: TensorInfo) -> TensorInfo:
        require_kind(indices.element, INDEX, "indices")
        matrix = _matrix_rows(scales, signs, clusters, self.input_hidden_size), self.input_hidden_size
        axis = resolve_axis(self.axis, 2)
        check_indices(indices.value, matrix[axis])
        return self.like(scales, None if indices.shape is None else replaced(matrix, axis, *indices.shape))
