"""Arithmetic on each element of one tensor."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, INDEX, Kinds, SingleResultOp


class UnaryOp(SingleResultOp):
    input = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.like(x, x.shape)


@CIRCLE.op
class AbsOp(UnaryOp):
    """The absolute value."""

    name = "circle.abs"

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32", "qi8", "qi16")


@CIRCLE.op
class NegOp(UnaryOp):
    """The negated value."""

    name = "circle.neg"

    TYPES: ClassVar[Kinds] = FLOAT + INDEX


@CIRCLE.op
class SignOp(UnaryOp):
    """-1, 0 or 1, as the sign is."""

    name = "circle.sign"

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32")


@CIRCLE.op
class SquareOp(UnaryOp):
    """The square."""

    name = "circle.square"


@CIRCLE.op
class SqrtOp(UnaryOp):
    """The square root."""

    name = "circle.sqrt"


@CIRCLE.op
class RsqrtOp(UnaryOp):
    """One over the square root."""

    name = "circle.rsqrt"

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class ExpOp(UnaryOp):
    """e to the power of the input."""

    name = "circle.exp"

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class LogOp(UnaryOp):
    """The natural logarithm."""

    name = "circle.log"


@CIRCLE.op
class SinOp(UnaryOp):
    """The sine."""

    name = "circle.sin"


@CIRCLE.op
class CosOp(UnaryOp):
    """The cosine."""

    name = "circle.cos"


@CIRCLE.op
class FloorOp(UnaryOp):
    """Rounds down."""

    name = "circle.floor"


@CIRCLE.op
class CeilOp(UnaryOp):
    """Rounds up."""

    name = "circle.ceil"


@CIRCLE.op
class RoundOp(UnaryOp):
    """Rounds to the nearest integer, a half to the even one."""

    name = "circle.round"


@CIRCLE.op
class LogicalNotOp(UnaryOp):
    """True where the input is false."""

    name = "circle.logical_not"

    TYPES: ClassVar[Kinds] = ("i1",)


@CIRCLE.op
class ZerosLikeOp(UnaryOp):
    """Zeros, in the input's shape."""

    name = "circle.zeros_like"

    TYPES: ClassVar[Kinds] = FLOAT + INDEX
