"""GATHER and SCATTER."""

from typing import ClassVar

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import operand_def, result_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.tosa.base import PureTosaOp
from tosa_ext.dialects.tosa.checks import require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.type_rows import FLOATS, FP8, INTEGERS, ElementKind, TypeRows, rows_for, stored_elements
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dims, meet_dims


class IndexingOp(PureTosaOp):
    output = result_def(TENSOR)

    ROWS: ClassVar[TypeRows] = rows_for({**INTEGERS, **FLOATS, **FP8}, lambda element: (element, i32, element))
    ROW_FORMAT: ClassVar[str] = "{}[{}] -> {}"
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements((*self.operand_types[:2], self.output.type))

    def moves_data(self) -> bool:
        return True


def _sizes(values: TensorInfo, indices: TensorInfo) -> Dims:
    """N, K, W and C, from values of [N, K, C] and indices of [N, W]."""
    if indices.element not in (i32, i64):
        raise Error(f"indices must be i32, got {indices.element}")
    batch, rows, channels = values.dims(3, "values")
    index_batch, count = indices.dims(2, "indices")
    return meet_dims("the batch of values and of indices", batch, index_batch), rows, count, channels


@TOSA.op
class GatherOp(IndexingOp):
    """`output[n, w] = values[n, indices[n, w]]`."""

    name = "tosa.gather"
    values = operand_def(TENSOR)
    indices = operand_def(TENSOR)

    def infer(self, values: TensorInfo, indices: TensorInfo) -> TensorInfo:
        batch, _, count, channels = _sizes(values, indices)
        return self.result_like(values, (batch, count, channels))


@TOSA.op
class ScatterOp(IndexingOp):
    """`values` with `output[n, indices[n, w]] = input[n, w]`; no index may repeat."""

    name = "tosa.scatter"
    values = operand_def(TENSOR)
    indices = operand_def(TENSOR)
    input = operand_def(TENSOR)

    def infer(self, values: TensorInfo, indices: TensorInfo, updates: TensorInfo) -> TensorInfo:
        require_same_element("values and input", values, updates)
        batch, rows, count, channels = _sizes(values, indices)
        update_batch, update_count, update_channels = updates.dims(3)
        batch = meet_dims("the batch of values and of input", batch, update_batch)
        count = meet_dims("the number of indices and of input rows", count, update_count)
        channels = meet_dims("the channels of values and of input", channels, update_channels)
        if rows is not None and count is not None:
            require(count <= rows, f"indices must not repeat, but there are {count} for {rows} rows")
        return self.result_like(values, (batch, rows, channels))
