"""Activations, and normalization along the last axis."""

from typing import ClassVar

from tosa_ext.dialects.base import TensorInfo, bool_prop, float_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, QUANTIZED, Kinds, activation_prop, element_type, kind_of
from tosa_ext.dialects.circle.binary import BinaryOp
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.unary import UnaryOp
from tosa_ext.errors import require


class ActivationOp(UnaryOp):
    TYPES: ClassVar[Kinds] = FLOAT + QUANTIZED


@CIRCLE.op
class LogisticOp(ActivationOp):
    """The sigmoid, 1 / (1 + exp(-x))."""

    name = "circle.logistic"
    OPERATOR = Builtin("LOGISTIC")


@CIRCLE.op
class TanhOp(ActivationOp):
    """The hyperbolic tangent."""

    name = "circle.tanh"
    OPERATOR = Builtin("TANH")


@CIRCLE.op
class ReluOp(ActivationOp):
    """Clamps below at 0."""

    name = "circle.relu"
    OPERATOR = Builtin("RELU")


@CIRCLE.op
class Relu6Op(ActivationOp):
    """Clamps to [0, 6]."""

    name = "circle.relu6"
    OPERATOR = Builtin("RELU6")


@CIRCLE.op
class ReluN1To1Op(ActivationOp):
    """Clamps to [-1, 1]."""

    name = "circle.relu_n1_to_1"
    OPERATOR = Builtin("RELU_N1_TO_1")


@CIRCLE.op
class Relu0To1Op(ActivationOp):
    """Clamps to [0, 1]."""

    name = "circle.relu_0_to_1"
    OPERATOR = Builtin("RELU_0_TO_1")


@CIRCLE.op
class LeakyReluOp(ActivationOp):
    """Multiplies negative values by `alpha`."""

    name = "circle.leaky_relu"
    OPERATOR = Builtin("LEAKY_RELU", "LeakyReluOptions")
    alpha = float_prop(default=0.0)


@CIRCLE.op
class EluOp(ActivationOp):
    """exp(x) - 1 for negative values."""

    name = "circle.elu"
    OPERATOR = Builtin("ELU")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8")


@CIRCLE.op
class GeluOp(ActivationOp):
    """x times the normal distribution function of x, or its tanh approximation."""

    name = "circle.gelu"
    OPERATOR = Builtin("GELU", "GeluOptions")
    approximate = bool_prop(default=False)


@CIRCLE.op
class HardSwishOp(ActivationOp):
    """x * relu6(x + 3) / 6."""

    name = "circle.hard_swish"
    OPERATOR = Builtin("HARD_SWISH", "HardSwishOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")


@CIRCLE.op
class PreluOp(BinaryOp):
    """Multiplies negative values by a second tensor, which broadcasts."""

    name = "circle.prelu"
    OPERATOR = Builtin("PRELU")

    TYPES: ClassVar[Kinds] = FLOAT + QUANTIZED

    def verify_rhs(self) -> None:
        # LiteRT has an alpha of 8 bits for an input of 16, and luci one of 16.
        if (kind_of(element_type(self.lhs)), kind_of(element_type(self.rhs))) != ("qi16", "qi8"):
            super().verify_rhs()


class LastAxisOp(ActivationOp):
    def infer(self, x: TensorInfo) -> TensorInfo:
        require(x.rank != 0, "input must have at least rank 1")
        return super().infer(x)


@CIRCLE.op
class SoftmaxOp(LastAxisOp):
    """exp(beta * x), normalized along the last axis."""

    name = "circle.softmax"
    OPERATOR = Builtin("SOFTMAX", "SoftmaxOptions")
    beta = float_prop(default=1.0)

    def infer(self, x: TensorInfo) -> TensorInfo:
        result = super().infer(x)
        widened = kind_of(x.element) in QUANTIZED and kind_of(self.result_element()) == "qi16"
        return TensorInfo(x.shape, self.result_element()) if widened else result


@CIRCLE.op
class LogSoftmaxOp(LastAxisOp):
    """The logarithm of the softmax along the last axis."""

    name = "circle.log_softmax"
    OPERATOR = Builtin("LOG_SOFTMAX", "LogSoftmaxOptions")

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")


@CIRCLE.op
class L2NormalizationOp(LastAxisOp):
    """Divides by the Euclidean norm along the last axis."""

    name = "circle.l2_normalization"
    OPERATOR = Builtin("L2_NORMALIZATION", "L2NormOptions")
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = (*FLOAT, "qi8", "qu8")
