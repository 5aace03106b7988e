"""Arithmetic on two tensors, which broadcast."""

from typing import ClassVar

import numpy as np
from xdsl.irdl import operand_def, traits_def
from xdsl.traits import Commutative

from tosa_ext.dialects.base import TENSOR, TensorInfo, bool_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    INDEX,
    QUANTIZED,
    SMALL_INTEGERS,
    Kinds,
    SingleResultOp,
    activation_prop,
    element_type,
    kind_of,
)
from tosa_ext.dialects.circle.entries import entries_of, flattened, is_followed
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.shapes import Dim, Dims, broadcast


class BinaryOp(SingleResultOp):
    lhs = operand_def(TENSOR)
    rhs = operand_def(TENSOR)

    TYPES: ClassVar[Kinds] = FLOAT + INDEX + QUANTIZED

    def verify_types(self) -> None:
        super().verify_types()
        self.verify_rhs()

    def verify_rhs(self) -> None:
        self.require_one_kind(self.lhs, self.rhs)

    def infer(self, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        return self.like(x, broadcast(x.shape, y.shape))

    def on_sizes(self, x: int, y: int) -> Dim:
        """The op on two integers, for shape arithmetic."""
        return None

    def infer_entries(self, x: TensorInfo, y: TensorInfo) -> Dims | None:
        left, right, result = entries_of(x), entries_of(y), self.infer(x, y)
        if left is None or right is None or not is_followed(result):
            return None
        each = np.frompyfunc(lambda a, b: None if a is None or b is None else self.on_sizes(a, b), 2, 1)
        return flattened(each(left, right), result)


class FusedBinaryOp(BinaryOp):
    fused_activation_function = activation_prop()

    def infer_entries(self, x: TensorInfo, y: TensorInfo) -> Dims | None:
        return super().infer_entries(x, y) if self.fused_activation_function == "NONE" else None


@CIRCLE.op
class AddOp(FusedBinaryOp):
    """The sum."""

    name = "circle.add"
    OPERATOR = Builtin("ADD", "AddOptions")
    traits = traits_def(Commutative())
    pot_scale_int16 = bool_prop(default=True)

    def on_sizes(self, x: int, y: int) -> Dim:
        return x + y


@CIRCLE.op
class SubOp(FusedBinaryOp):
    """The difference."""

    name = "circle.sub"
    OPERATOR = Builtin("SUB", "SubOptions")
    pot_scale_int16 = bool_prop(default=True)

    def on_sizes(self, x: int, y: int) -> Dim:
        return x - y


@CIRCLE.op
class MulOp(FusedBinaryOp):
    """The product. Two int16 may give 8 bits, and all three then count as fractions of 1, whatever their scales."""

    name = "circle.mul"
    OPERATOR = Builtin("MUL", "MulOptions")
    traits = traits_def(Commutative())

    def narrows(self) -> bool:
        """Whether it multiplies two int16 to a result of 8 bits."""
        has_bytes = bool(self.results) and kind_of(self.result_element()) in ("qi8", "qu8")
        return has_bytes and kind_of(element_type(self.lhs)) == "qi16"

    def infer(self, x: TensorInfo, y: TensorInfo) -> TensorInfo:
        product = super().infer(x, y)
        return TensorInfo(product.shape, self.result_element()) if self.narrows() else product

    def on_sizes(self, x: int, y: int) -> Dim:
        return x * y


@CIRCLE.op
class DivOp(FusedBinaryOp):
    """The quotient; for integers, rounded towards zero."""

    name = "circle.div"
    OPERATOR = Builtin("DIV", "DivOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32", *QUANTIZED)

    def on_sizes(self, x: int, y: int) -> Dim:
        return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) if y else None


@CIRCLE.op
class FloorDivOp(BinaryOp):
    """The quotient, rounded down."""

    name = "circle.floor_div"
    OPERATOR = Builtin("FLOOR_DIV", "FloorDivOptions")

    TYPES: ClassVar[Kinds] = FLOAT + INDEX

    def on_sizes(self, x: int, y: int) -> Dim:
        return x // y if y else None


@CIRCLE.op
class FloorModOp(BinaryOp):
    """The remainder, with the divisor's sign."""

    name = "circle.floor_mod"
    OPERATOR = Builtin("FLOOR_MOD", "FloorModOptions")

    TYPES: ClassVar[Kinds] = FLOAT + INDEX

    def on_sizes(self, x: int, y: int) -> Dim:
        return x % y if y else None


@CIRCLE.op
class MaximumOp(BinaryOp):
    """The larger value."""

    name = "circle.maximum"
    OPERATOR = Builtin("MAXIMUM", "MaximumMinimumOptions")

    TYPES: ClassVar[Kinds] = BinaryOp.TYPES + SMALL_INTEGERS

    def on_sizes(self, x: int, y: int) -> Dim:
        return max(x, y)


@CIRCLE.op
class MinimumOp(BinaryOp):
    """The smaller value."""

    name = "circle.minimum"
    OPERATOR = Builtin("MINIMUM", "MaximumMinimumOptions")

    TYPES: ClassVar[Kinds] = BinaryOp.TYPES + SMALL_INTEGERS

    def on_sizes(self, x: int, y: int) -> Dim:
        return min(x, y)


@CIRCLE.op
class PowOp(BinaryOp):
    """The first to the power of the second."""

    name = "circle.pow"
    OPERATOR = Builtin("POW", "PowOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32")


@CIRCLE.op
class SquaredDifferenceOp(BinaryOp):
    """The square of the difference."""

    name = "circle.squared_difference"
    OPERATOR = Builtin("SQUARED_DIFFERENCE", "SquaredDifferenceOptions")
    traits = traits_def(Commutative())

    TYPES: ClassVar[Kinds] = (*FLOAT, "i32", "qi8")
