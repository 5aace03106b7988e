"""GATHER."""

from typing import ClassVar

from xdsl.dialects.builtin import i32
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.tosa.base import TOSA, PureTosaOp, TypeTable
from tosa_ext.dialects.tosa.layout import LayoutOp
from tosa_ext.errors import require
from tosa_ext.shapes import meet_dims


@TOSA.op
class GatherOp(PureTosaOp):
    """`output[n, w] = values[n, indices[n, w]]`."""

    name = "tosa.gather"
    values = operand_def(TENSOR)
    indices = operand_def(TENSOR)
    output = result_def(TENSOR)

    TYPES: ClassVar[TypeTable] = {row: need for row, need in LayoutOp.TYPES.items() if row != "i1 -> i1"}

    def infer(self, values: TensorInfo, indices: TensorInfo) -> TensorInfo:
        require(indices.element == i32, f"indices must be i32, got {indices.element}")
        batch, _, channels = values.dims(3, "values")
        index_batch, count = indices.dims(2, "indices")
        return values.with_shape((meet_dims("the batch of values and of indices", batch, index_batch), count, channels))
