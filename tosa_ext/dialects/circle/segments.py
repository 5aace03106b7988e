"""Combining the slices that have the same segment id."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, Kinds, SingleResultOp, require_kind, size_scalar
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require
from tosa_ext.kernels.scatter import sorted_segment_count, unsplat
from tosa_ext.shapes import meet


class SegmentOp(SingleResultOp):
    input = operand_def(TENSOR)
    segment_ids = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32")


@CIRCLE.op
class SegmentSumOp(SegmentOp):
    """The sum of each run of rows. The ids start at 0 and rise by at most 1, so the last one decides the size."""

    name = "circle.segment_sum"
    OPERATOR = Builtin("SEGMENT_SUM", "SegmentSumOptions")

    def infer(self, x: TensorInfo, ids: TensorInfo) -> TensorInfo:
        require_kind(ids.element, ("i32",), "segment_ids")
        require(x.rank != 0, "input must have at least rank 1")
        meet(ids.dims(1, "segment_ids"), x.shape and x.shape[:1], "the numbers of segment ids and of rows")
        count = None if ids.value is None else sorted_segment_count(ids.value)
        return self.like(x, x.shape and (count, *x.shape[1:]))


class UnsortedSegmentOp(SegmentOp):
    num_segments = operand_def(TENSOR)

    def infer(self, x: TensorInfo, ids: TensorInfo, num_segments: TensorInfo) -> TensorInfo:
        require_kind(ids.element, ("i32",), "segment_ids")
        count = size_scalar(num_segments, "num_segments")
        if count is not None and ids.value is not None and ids.value.size:
            highest = unsplat(ids.value).max()
            require(highest < count, f"segment ids must be less than num_segments, {count}, got {highest}")
        if x.shape is None or ids.shape is None:
            return self.like(x, None)
        meet(ids.shape, x.shape[: len(ids.shape)], "the shape of segment_ids and the input's first dimensions")
        return self.like(x, (count, *x.shape[len(ids.shape) :]))


@CIRCLE.op
class UnsortedSegmentSumOp(UnsortedSegmentOp):
    """The sum of the slices with each id. A slice with a negative id is left out."""

    name = "circle.unsorted_segment_sum"
    OPERATOR = Builtin("UNSORTED_SEGMENT_SUM", "UnsortedSegmentSumOptions")


@CIRCLE.op
class UnsortedSegmentProdOp(UnsortedSegmentOp):
    """The product of the slices with each id."""

    name = "circle.unsorted_segment_prod"
    OPERATOR = Builtin("UNSORTED_SEGMENT_PROD", "UnsortedSegmentProdOptions")


@CIRCLE.op
class UnsortedSegmentMaxOp(UnsortedSegmentOp):
    """The largest value among the slices with each id, or the lowest finite number if there is none."""

    name = "circle.unsorted_segment_max"
    OPERATOR = Builtin("UNSORTED_SEGMENT_MAX", "UnsortedSegmentMaxOptions")


@CIRCLE.op
class UnsortedSegmentMinOp(UnsortedSegmentOp):
    """The smallest value among the slices with each id, or the highest finite number if there is none."""

    name = "circle.unsorted_segment_min"
    OPERATOR = Builtin("UNSORTED_SEGMENT_MIN", "UnsortedSegmentMinOptions")
