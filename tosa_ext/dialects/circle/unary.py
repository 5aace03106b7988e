"""Arithmetic on each element of one tensor."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, INDEX, Kinds, SingleResultOp
from tosa_ext.dialects.circle.operators import Builtin


class UnaryOp(SingleResultOp):
    input = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(self, x: TensorInfo) -> TensorInfo:
        return self.like(x, x.shape)


@CIRCLE.op
class AbsOp(UnaryOp):
    """The absolute value."""

    name = "circle.abs"
    OPERATOR = Builtin("ABS", "AbsOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32", "qi8", "qi16")


@CIRCLE.op
class NegOp(UnaryOp):
    """The negated value."""

    name = "circle.neg"
    OPERATOR = Builtin("NEG", "NegOptions")

    TYPES: ClassVar[Kinds] = FLOAT + INDEX


@CIRCLE.op
class SignOp(UnaryOp):
    """-1, 0 or 1, as the sign is."""

    name = "circle.sign"
    OPERATOR = Builtin("SIGN", "SignOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32")


@CIRCLE.op
class SquareOp(UnaryOp):
    """The square."""

    name = "circle.square"
    OPERATOR = Builtin("SQUARE", "SquareOptions")


@CIRCLE.op
class SqrtOp(UnaryOp):
    """The square root."""

    name = "circle.sqrt"
    OPERATOR = Builtin("SQRT")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class RsqrtOp(UnaryOp):
    """One over the square root."""

    name = "circle.rsqrt"
    OPERATOR = Builtin("RSQRT")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class ExpOp(UnaryOp):
    """e to the power of the input."""

    name = "circle.exp"
    OPERATOR = Builtin("EXP", "ExpOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class LogOp(UnaryOp):
    """The natural logarithm."""

    name = "circle.log"
    OPERATOR = Builtin("LOG")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qi16")


@CIRCLE.op
class SinOp(UnaryOp):
    """The sine."""

    name = "circle.sin"
    OPERATOR = Builtin("SIN")


@CIRCLE.op
class CosOp(UnaryOp):
    """The cosine."""

    name = "circle.cos"
    OPERATOR = Builtin("COS", "CosOptions")


@CIRCLE.op
class FloorOp(UnaryOp):
    """Rounds down."""

    name = "circle.floor"
    OPERATOR = Builtin("FLOOR")


@CIRCLE.op
class CeilOp(UnaryOp):
    """Rounds up."""

    name = "circle.ceil"
    OPERATOR = Builtin("CEIL")


@CIRCLE.op
class RoundOp(UnaryOp):
    """Rounds to the nearest integer, a half to the even one."""

    name = "circle.round"
    OPERATOR = Builtin("ROUND")


@CIRCLE.op
class LogicalNotOp(UnaryOp):
    """True where the input is false."""

    name = "circle.logical_not"
    OPERATOR = Builtin("LOGICAL_NOT", "LogicalNotOptions")

    TYPES: ClassVar[Kinds] = ("i1",)


@CIRCLE.op
class ZerosLikeOp(UnaryOp):
    """Zeros, in the input's shape."""

    name = "circle.zeros_like"
    OPERATOR = Builtin("ZEROS_LIKE", "ZerosLikeOptions")

    TYPES: ClassVar[Kinds] = FLOAT + INDEX
