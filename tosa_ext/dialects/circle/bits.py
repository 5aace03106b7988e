"""Ops on the bits of elements."""

from typing import ClassVar

from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo, dtype_of
from tosa_ext.dialects.circle.base import CIRCLE, PLAIN, SMALL_INTEGERS, Kinds, SingleResultOp, require_kind
from tosa_ext.dialects.circle.binary import BinaryOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.errors import require


class BitwiseOp(BinaryOp):
    TYPES: ClassVar[Kinds] = (*SMALL_INTEGERS, "ui16", "i32", "ui32")


@CIRCLE.op
class BitwiseXorOp(BitwiseOp):
    """The exclusive or of each pair of bits."""

    name = "circle.bitwise_xor"
    OPERATOR = Builtin("BITWISE_XOR", "BitwiseXorOptions")
    traits = traits_def(Commutative())


@CIRCLE.op
class RightShiftOp(BitwiseOp):
    """Shifts right, keeping the sign of a signed type. The distance is clamped to the bits that there are."""

    name = "circle.right_shift"
    OPERATOR = Builtin("RIGHT_SHIFT", "RightShiftOptions")


@CIRCLE.op
class BitcastOp(SingleResultOp):
    """The same bytes as another type. The parts of the wider type lie along a last axis, the lowest first."""

    name = "circle.bitcast"
    OPERATOR = Builtin("BITCAST", "BitcastOptions")
    input = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = (*(kind for kind in PLAIN if kind != "i1"), "ui64")

    def verify_types(self) -> None:
        super().verify_types()
        require_kind(self.result_element(), self.TYPES, "the result")

    def infer(self, x: TensorInfo) -> TensorInfo:
        shape, element = x.shape, self.result_element()
        old, new = dtype_of(x.element).itemsize, dtype_of(element).itemsize
        if shape is not None and old > new:
            shape = (*shape, old // new)
        elif shape is not None and old < new:
            require(shape and shape[-1] in (None, new // old), f"the input's last dimension must be {new // old}")
            shape = shape[:-1]
        return TensorInfo(shape, element)
