"""Arithmetic on shapes."""

from typing import ClassVar

from xdsl.dialects.builtin import i32
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    INDEX,
    CopyingOp,
    Kinds,
    SingleResultOp,
    size_list,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.shapes import Dims, broadcast


@CIRCLE.op
class RankOp(CopyingOp, SingleResultOp):
    """The number of the input's axes, as an i32."""

    name = "circle.rank"
    OPERATOR = Builtin("RANK", "RankOptions")
    input = operand_def(TENSOR)

    def infer(self, x: TensorInfo) -> TensorInfo:
        return TensorInfo((), i32)

    def infer_entries(self, x: TensorInfo) -> Dims:
        return (x.rank,)


@CIRCLE.op
class BroadcastArgsOp(CopyingOp, SingleResultOp):
    """The shape to which two shapes broadcast."""

    name = "circle.broadcast_args"
    OPERATOR = Builtin("BROADCAST_ARGS")
    lhs = operand_def(TENSOR)
    rhs = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = INDEX

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(self.lhs, self.rhs)

    def infer(self, lhs: TensorInfo, rhs: TensorInfo) -> TensorInfo:
        sizes = self.infer_entries(lhs, rhs)
        return self.like(lhs, (None if sizes is None else len(sizes),))

    def infer_entries(self, lhs: TensorInfo, rhs: TensorInfo) -> Dims | None:
        return broadcast(size_list(lhs, "a shape"), size_list(rhs, "a shape"))
