"""Elementwise ops of one tensor, activations included."""

import math
from collections.abc import Container, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, i1, i8, i16, i32
from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, Prop, TensorInfo, storage_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.dialects.base.properties import REQUIRED
from tosa_ext.dialects.tosa.base import EVERY_AXIS
from tosa_ext.dialects.tosa.checks import check_zero_point, require_same_element
from tosa_ext.dialects.tosa.dialect import TOSA, NanMode, nan_mode_prop
from tosa_ext.dialects.tosa.elementwise import BOOL_ROWS, FLOAT_ROWS, INTEGER_ROWS, ElementwiseOp, UnaryOp
from tosa_ext.dialects.tosa.spec import ErrorIf
from tosa_ext.dialects.tosa.type_rows import ALL_TYPES, FLOATS, ElementKind, TypeRows, same_types
from tosa_ext.errors import Error, require


@TOSA.op
class AbsOp(UnaryOp):
    """The absolute value."""

    name = "tosa.abs"
    ROWS: ClassVar[TypeRows] = same_types({i32: "pro_int", **FLOATS})
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
    ARITHMETIC: ClassVar[bool] = True


@TOSA.op
class BitwiseNotOp(UnaryOp):
    """Flips every bit."""

    name = "tosa.bitwise_not"
    ROWS: ClassVar[TypeRows] = INTEGER_ROWS
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.BITS


@TOSA.op
class CeilOp(UnaryOp):
    """Rounds up to a whole number."""

    name = "tosa.ceil"


@TOSA.op
class ClzOp(UnaryOp):
    """Counts leading zero bits."""

    name = "tosa.clz"
    ROWS: ClassVar[TypeRows] = same_types({i32: "pro_int"})
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.INTEGER


@TOSA.op
class CosOp(UnaryOp):
    """The cosine of an angle in radians."""

    name = "tosa.cos"
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT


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
    ROWS: ClassVar[TypeRows] = BOOL_ROWS
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.BOOL
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.BOOL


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
    READABLE_KINDS: ClassVar[ElementKind] = ElementKind.FLOAT


@TOSA.op
class TanhOp(UnaryOp):
    """The hyperbolic tangent."""

    name = "tosa.tanh"


@TOSA.op
class IdentityOp(UnaryOp):
    """The input, unchanged."""

    name = "tosa.identity"
    ROWS: ClassVar[TypeRows] = same_types(ALL_TYPES)
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY
    UNVERIFIED_AXES: ClassVar[Container[int]] = EVERY_AXIS

    def moves_data(self) -> bool:
        return True

    def is_identity(self) -> bool:
        return True

    def infer(self, x: TensorInfo) -> TensorInfo:
        require_same_element("input and result", x, TensorInfo(None, self.result_element()), error=ErrorIf)
        return super().infer(x)


@TOSA.op
class NegateOp(ElementwiseOp):
    """`output_zp - (x - input1_zp)`, saturated."""

    name = "tosa.negate"
    input1 = operand_def(TENSOR)
    input1_zp = operand_def(TENSOR)
    output_zp = operand_def(TENSOR)

    ROWS: ClassVar[TypeRows] = (*INTEGER_ROWS, *FLOAT_ROWS)
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER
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
        lambda attribute: abs(attribute.value.data) if attribute.type == i1 else attribute.value.data,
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

    ROWS: ClassVar[TypeRows] = same_types({i8: "pro_int", i16: "int16", **FLOATS})
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.NUMBER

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

    def is_identity(self) -> bool:
        bounds, stored = (self.min_val, self.max_val), self.row_types()[0]
        if isinstance(stored, IntegerType):
            return bounds == integer_range(stored)
        return bounds == (-math.inf, math.inf) and self.nan_mode == NanMode.PROPAGATE
