"""Which of a function's i64 arguments can become i32."""

from collections.abc import Mapping

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue, Use

from tosa_ext.dialects import circle
from tosa_ext.transforms.to_tosa.types import TosaEdges

_INDEX_OPERAND: Mapping[type[Operation], int] = {
    **dict.fromkeys((circle.EmbeddingLookupOp, circle.OneHotOp, circle.ScatterNdOp, circle.SparseToDenseOp), 0),
    **dict.fromkeys((circle.GatherOp, circle.GatherNdOp, circle.ReverseSequenceOp), 1),
    circle.BcqGatherOp: 2,
}


class CircleEdges(TosaEdges):
    def fits_in_32_bits(self, argument: SSAValue) -> bool:
        return all(map(_reads_32_bits, argument.uses))


def _reads_32_bits(use: Use) -> bool:
    op = use.operation
    if isinstance(op, circle.CastOp):
        return op.result_element() == i32
    return isinstance(op, circle.CircleOp) and _INDEX_OPERAND.get(op.ORIGINAL) == use.index
