"""The types that go together in an op with weights and a bias."""

from collections.abc import Mapping
from typing import ClassVar

from xdsl.dialects.builtin import NoneType
from xdsl.ir import SSAValue

from tosa_ext.dialects.base import Prop, TensorInfo, choice_prop
from tosa_ext.dialects.circle.base import (
    FLOAT,
    QUANTIZED,
    CircleOp,
    Kinds,
    SingleResultOp,
    activation_prop,
    element_type,
    kind_of,
    require_kind,
)
from tosa_ext.dialects.quant import quantization_of
from tosa_ext.errors import Error, require
from tosa_ext.shapes import Dim, element_count, meet_dims

NARROW_WEIGHTS: Kinds = ("qi4", "qi2")
"""Weights of fewer than 8 bits, which are multiplied as int8."""
_WEIGHTS: Mapping[str, Kinds] = {
    "f32": ("f32", "qi8", "qu8", *NARROW_WEIGHTS),
    "qi8": ("qi8", *NARROW_WEIGHTS),
    "qu8": ("qu8",),
    "qi16": ("qi8", *NARROW_WEIGHTS),
}
_BIASES: Mapping[str, Kinds] = {
    "f32": FLOAT,
    "qi8": ("qi32", "i32"),
    "qu8": ("qi32", "i32"),
    "qi16": ("qi32", "i32", "qi64", "i64"),
}
BIAS_TYPE_ENUM = {"quantized_bias_type": "TensorType"}


def bias_type_prop() -> Prop[str]:
    """The type in which products of int16 are summed if there is no bias to tell. "FLOAT32" means unset."""
    return choice_prop("FLOAT32", "INT32", "INT64", default="FLOAT32")


def is_hybrid(op: CircleOp) -> bool:
    """Whether an op multiplies floats by quantized weights, its operand 1, and so quantizes the floats as it runs.

    The runtime has no such arithmetic for weights with a zero point. Those are dequantized.
    """
    quant = quantization_of(element_type(op.operands[1]))
    return quant is not None and kind_of(element_type(op.operands[op.MAIN])) in FLOAT and not any(quant.zero_points)


class WeightedOp(SingleResultOp):
    """Operand 1 holds the weights; the one after the input and the weights, if there is one, holds the bias."""

    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = FLOAT + QUANTIZED
    PER_AXIS: ClassVar[tuple[int, ...]] = (1, 2)
    CHANNEL_AXIS: ClassVar[int] = 0
    """The axis of the weights that runs over the output's channels."""

    def bias_value(self) -> SSAValue | None:
        """The bias, unless it is left out or `none`."""
        rest = self.operands[max(self.MAIN, 1) + 1 :]
        return rest[0] if rest and not isinstance(rest[0].type, NoneType) else None

    def verify_types(self) -> None:
        super().verify_types()
        kind, weights = kind_of(element_type(self.operands[self.MAIN])), element_type(self.operands[1])
        require_kind(weights, self.weight_kinds(kind), f"for an input of {kind}, the weights")
        if (bias := self.bias_value()) is not None:
            require_kind(element_type(bias), _BIASES[kind], f"for an input of {kind}, the bias")
        if kind in QUANTIZED:
            require_kind(self.result_element(), (kind,), f"for an input of {kind}, the result")
        quant = quantization_of(weights)
        if quant and quant.blocks:
            require(kind in FLOAT, "weights that are quantized in blocks need an input of floats")
        elif quant and quant.axis not in (None, self.CHANNEL_AXIS):
            raise Error(f"weights can be quantized along axis {self.CHANNEL_AXIS} only, got {quant.axis}")
        if quant and quant.signed and any(quant.zero_points) and not self.subtracts_weight_zero_point():
            raise Error("signed weights must have a zero point of 0")

    def weight_kinds(self, input_kind: str) -> Kinds:
        return _WEIGHTS[input_kind]

    def subtracts_weight_zero_point(self) -> bool:
        return False

    @staticmethod
    def channels(of_weights: Dim, bias: TensorInfo | None) -> Dim:
        length = None if bias is None else element_count(bias.shape)
        return meet_dims("the weights' output channels and the bias's length", of_weights, length)
