"""Activations, and normalization along the last axis."""

from typing import ClassVar

from tosa_ext.dialects.base import TensorInfo, bool_prop, float_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, QUANTIZED, Kinds, activation_prop, kind_of
from tosa_ext.dialects.circle.binary import BinaryOp
from tosa_ext.dialects.circle.unary import UnaryOp
from tosa_ext.errors import require


class ActivationOp(UnaryOp):
    TYPES: ClassVar[Kinds] = FLOAT + QUANTIZED


@CIRCLE.op
class LogisticOp(ActivationOp):
    """The sigmoid, 1 / (1 + exp(-x))."""

    name = "circle.logistic"


@CIRCLE.op
class TanhOp(ActivationOp):
    """The hyperbolic tangent."""

    name = "circle.tanh"


@CIRCLE.op
class ReluOp(ActivationOp):
    """Clamps below at 0."""

    name = "circle.relu"


@CIRCLE.op
class Relu6Op(ActivationOp):
    """Clamps to [0, 6]."""

    name = "circle.relu6"


@CIRCLE.op
class ReluN1To1Op(ActivationOp):
    """Clamps to [-1, 1]."""

    name = "circle.relu_n1_to_1"


@CIRCLE.op
class Relu0To1Op(ActivationOp):
    """Clamps to [0, 1]."""

    name = "circle.relu_0_to_1"


@CIRCLE.op
class LeakyReluOp(ActivationOp):
    """Multiplies negative values by `alpha`."""

    name = "circle.leaky_relu"
    alpha = float_prop(default=0.0)


@CIRCLE.op
class EluOp(ActivationOp):
    """exp(x) - 1 for negative values."""

    name = "circle.elu"

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8")


@CIRCLE.op
class GeluOp(ActivationOp):
    """x times the normal distribution function of x, or its tanh approximation."""

    name = "circle.gelu"
    approximate = bool_prop(default=False)

    # The runtime's table for 16 bits depends on the last bits of the C library's erfc and tanh.
    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")


@CIRCLE.op
class HardSwishOp(ActivationOp):
    """x * relu6(x + 3) / 6."""

    name = "circle.hard_swish"

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")


@CIRCLE.op
class PreluOp(BinaryOp):
    """Multiplies negative values by a second tensor, which broadcasts."""

    name = "circle.prelu"

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")


class LastAxisOp(ActivationOp):
    def infer(self, x: TensorInfo) -> TensorInfo:
        require(x.rank != 0, "input must have at least rank 1")
        return super().infer(x)


@CIRCLE.op
class SoftmaxOp(LastAxisOp):
    """exp(beta * x), normalized along the last axis."""

    name = "circle.softmax"
    beta = float_prop(default=1.0)

    def infer(self, x: TensorInfo) -> TensorInfo:
        result = super().infer(x)
        widened = kind_of(x.element) in QUANTIZED and kind_of(self.result_element()) == "qi16"
        return TensorInfo(x.shape, self.result_element()) if widened else result


@CIRCLE.op
class LogSoftmaxOp(LastAxisOp):
    """The logarithm of the softmax along the last axis."""

    name = "circle.log_softmax"

    TYPES: ClassVar[Kinds] = FLOAT


@CIRCLE.op
class L2NormalizationOp(LastAxisOp):
    """Divides by the Euclidean norm along the last axis."""

    name = "circle.l2_normalization"
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")
