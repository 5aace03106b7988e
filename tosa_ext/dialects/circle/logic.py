"""Comparisons, logic and selection."""

from typing import ClassVar

from xdsl.dialects.builtin import i1
from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    QUANTIZED,
    SMALL_INTEGERS,
    CopyingOp,
    Kinds,
    SingleResultOp,
    element_type,
    kind_of,
    require_kind,
    require_single,
)
from tosa_ext.dialects.circle.binary import BinaryOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.shapes import broadcast, meet, meet_dims


class ComparisonOp(BinaryOp):
    TYPES: ClassVar[Kinds] = (*FLOAT, *INDEX, *SMALL_INTEGERS, *QUANTIZED)

    def reads_scales(self) -> bool:
        """Whether the operands are compared as real values. The runtime orders int16 by the stored integers."""
        kind = kind_of(element_type(self.lhs))
        return kind in QUANTIZED and (kind != "qi16" or isinstance(self, EqualOp | NotEqualOp))

    def infer(self, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        return TensorInfo(broadcast(x.shape, y.shape), i1)


@CIRCLE.op
class EqualOp(ComparisonOp):
    """Whether x == y."""

    name = "circle.equal"
    OPERATOR = Builtin("EQUAL", "EqualOptions")
    traits = traits_def(Commutative())

    TYPES: ClassVar[Kinds] = (*ComparisonOp.TYPES, "i1")


@CIRCLE.op
class NotEqualOp(ComparisonOp):
    """Whether x != y."""

    name = "circle.not_equal"
    OPERATOR = Builtin("NOT_EQUAL", "NotEqualOptions")
    traits = traits_def(Commutative())

    TYPES: ClassVar[Kinds] = (*ComparisonOp.TYPES, "i1")


@CIRCLE.op
class LessOp(ComparisonOp):
    """Whether x < y."""

    name = "circle.less"
    OPERATOR = Builtin("LESS", "LessOptions")


@CIRCLE.op
class LessEqualOp(ComparisonOp):
    """Whether x <= y."""

    name = "circle.less_equal"
    OPERATOR = Builtin("LESS_EQUAL", "LessEqualOptions")


@CIRCLE.op
class GreaterOp(ComparisonOp):
    """Whether x > y."""

    name = "circle.greater"
    OPERATOR = Builtin("GREATER", "GreaterOptions")


@CIRCLE.op
class GreaterEqualOp(ComparisonOp):
    """Whether x >= y."""

    name = "circle.greater_equal"
    OPERATOR = Builtin("GREATER_EQUAL", "GreaterEqualOptions")


@CIRCLE.op
class LogicalAndOp(BinaryOp):
    """Whether both are true."""

    name = "circle.logical_and"
    OPERATOR = Builtin("LOGICAL_AND", "LogicalAndOptions")
    traits = traits_def(Commutative())

    TYPES: ClassVar[Kinds] = ("i1",)


@CIRCLE.op
class LogicalOrOp(BinaryOp):
    """Whether either is true."""

    name = "circle.logical_or"
    OPERATOR = Builtin("LOGICAL_OR", "LogicalOrOptions")
    traits = traits_def(Commutative())

    TYPES: ClassVar[Kinds] = ("i1",)


class SelectionOp(CopyingOp, SingleResultOp):
    condition = operand_def(TENSOR)
    on_true = operand_def(TENSOR)
    on_false = operand_def(TENSOR)

    MAIN: ClassVar[int] = 1

    def verify_types(self) -> None:
        super().verify_types()
        require_kind(element_type(self.condition), ("i1",), "the condition")
        self.require_one_kind(self.on_true, self.on_false)


@CIRCLE.op
class SelectOp(SelectionOp):
    """Chooses between two tensors of one shape, by a condition for each element, for each row or for all."""

    name = "circle.select"
    OPERATOR = Builtin("SELECT", "SelectOptions")

    def infer(self, condition: TensorInfo, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        shape = meet(x.shape, y.shape, "the shapes to choose between")
        if condition.rank == 1 and shape:
            shape = (meet_dims("the condition's length and the rows", *condition.dims(1), shape[0]), *shape[1:])
        elif condition.rank not in (None, 0, 1):
            shape = meet(condition.shape, shape, "the shapes of the condition and the values")
        elif shape == ():
            require_single(condition, "the condition")
        return self.like(x, shape)


@CIRCLE.op
class SelectV2Op(SelectionOp):
    """Chooses between two tensors by a condition; all three broadcast."""

    name = "circle.select_v2"
    OPERATOR = Builtin("SELECT_V2", "SelectV2Options")

    def infer(self, condition: TensorInfo, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        return self.like(x, broadcast(condition.shape, broadcast(x.shape, y.shape)))
