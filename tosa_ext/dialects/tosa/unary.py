"""Elementwise ops of one tensor, activations included."""

import math
from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, Prop, TensorInfo, storage_of
from tosa_ext.dialects.base.properties import REQUIRED
from tosa_ext.dialects.tosa.base import (
    ALL_TYPES,
    BEYOND_SPEC,
    FLOATS,
    TOSA,
    TypeTable,
    nan_mode_prop,
    same_types,
)
from tosa_ext.dialects.tosa.elementwise import BOOL_TYPES, FLOAT_TYPES, INTEGER_TYPES, ElementwiseOp, UnaryOp
from tosa_ext.dialects.tosa.windowed import check_zero_point
from tosa_ext.errors import Error, require


@TOSA.op
class AbsOp(UnaryOp):
    """The absolute value."""

    name = "tosa.abs"
    TYPES: ClassVar[TypeTable] = same_types({"pro_int": "i32", **FLOATS})


@TOSA.op
class BitwiseNotOp(UnaryOp):
    """Flips every bit."""

    name = "tosa.bitwise_not"
    TYPES: ClassVar[TypeTable] = INTEGER_TYPES


@TOSA.op
class CeilOp(UnaryOp):
    """Rounds up to a whole number."""

    name = "tosa.ceil"


@TOSA.op
class ClzOp(UnaryOp):
    """Counts leading zero bits."""

    name = "tosa.clz"
    TYPES: ClassVar[TypeTable] = same_types({"pro_int": "i32"})


@TOSA.op
class CosOp(UnaryOp):
    """The cosine of an angle in radians."""

    name = "tosa.cos"


@TOSA.op
class ErfOp(UnaryOp):
    """The Gauss error function."""

    name = "tosa.erf"


@TOSA.op
class ExpOp(UnaryOp):
    """`e ** x`."""

    name = "tosa.exp"


@TOSA.op
class FloorOp(UnaryOp):
    """Rounds down to a whole number."""

    name = "tosa.floor"


@TOSA.op
class LogOp(UnaryOp):
    """The natural logarithm."""

    name = "tosa.log"


@TOSA.op
class LogicalNotOp(UnaryOp):
    """True where the input is false."""

    name = "tosa.logical_not"
    TYPES: ClassVar[TypeTable] = BOOL_TYPES


@TOSA.op
class ReciprocalOp(UnaryOp):
    """`1 / x`."""

    name = "tosa.reciprocal"


@TOSA.op
class RsqrtOp(UnaryOp):
    """`1 / sqrt(x)`."""

    name = "tosa.rsqrt"


@TOSA.op
class SigmoidOp(UnaryOp):
    """`1 / (1 + exp(-x))`."""

    name = "tosa.sigmoid"


@TOSA.op
class SinOp(UnaryOp):
    """The sine of an angle in radians."""

    name = "tosa.sin"


@TOSA.op
class TanhOp(UnaryOp):
    """The hyperbolic tangent."""

    name = "tosa.tanh"


@TOSA.op
class IdentityOp(UnaryOp):
    """The input, unchanged."""

    name = "tosa.identity"
    TYPES: ClassVar[TypeTable] = same_types(ALL_TYPES)

    def moves_data(self) -> bool:
        return True


@TOSA.op
class NegateOp(ElementwiseOp):
    """`output_zp - (x - input1_zp)`, saturated."""

    name = "tosa.negate"
    input1 = operand_def(TENSOR)
    input1_zp = operand_def(TENSOR)
    output_zp = operand_def(TENSOR)

    TYPES: ClassVar[TypeTable] = {**INTEGER_TYPES, **FLOAT_TYPES}
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("input1_zp", "output_zp")

    def infer(self, x: TensorInfo, input1_zp: TensorInfo, output_zp: TensorInfo) -> TensorInfo:
        check_zero_point("input1_zp", input1_zp, x)
        check_zero_point("output_zp", output_zp, x)
        return self.result_like(x, x.shape)


def _bound_prop() -> Prop[float]:
    """Built from an `IntegerAttr` or a `FloatAttr`, since a number alone does not tell its type."""
    return Prop(
        "a number of the input's element type",
        lambda attribute: isinstance(attribute, IntegerAttr | FloatAttr),
        lambda attribute: attribute.value.data,
        lambda attribute: attribute,
        REQUIRED,
    )


@TOSA.op
class ClampOp(UnaryOp):
    """Limits each element to `[min_val, max_val]`."""

    name = "tosa.clamp"
    min_val = _bound_prop()
    max_val = _bound_prop()
    nan_mode = nan_mode_prop()

    TYPES: ClassVar[TypeTable] = same_types({"pro_int": "i8", "int16": "i16", **FLOATS, BEYOND_SPEC: "ui8 ui16"})

    def verify_types(self) -> None:
        super().verify_types()
        stored = storage_of(self.result_element())
        for key in ("min_val", "max_val"):
            bound = self.properties[key]
            if isinstance(bound, IntegerAttr | FloatAttr) and bound.type != stored:
                raise Error(f"{key} must have the input's element type {stored}, got {bound}")

    def infer(self, x: TensorInfo) -> TensorInfo:
        low, high = self.min_val, self.max_val
        require(not math.isnan(low) and not math.isnan(high), "min_val and max_val must not be NaN")
        require(low <= high, f"min_val must not exceed max_val, got {low} > {high}")
        return super().infer(x)
