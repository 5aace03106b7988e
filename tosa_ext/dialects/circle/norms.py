"""Normalizations of floats, and the pool that takes a root mean square."""

from typing import ClassVar

from xdsl.irdl import operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, float_prop, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, Kinds, SingleResultOp, activation_prop
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.windows import PoolOp
from tosa_ext.errors import require
from tosa_ext.shapes import Dim


class NormOp(SingleResultOp):
    input = operand_def(TENSOR)
    gamma = operand_def(TENSOR)
    epsilon = float_prop()

    TYPES: ClassVar[Kinds] = FLOAT

    def verify_types(self) -> None:
        super().verify_types()
        self.require_one_kind(*self.operands)


def _require_per_channel(parameter: TensorInfo, channels: Dim, what: str) -> None:
    (length,) = parameter.dims(1, what)
    require(channels is None or length in (None, 1, channels), f"{what} must have 1 or {channels} values, got {length}")


@CIRCLE.op
class RmsNormOp(NormOp):
    """`gamma * x / sqrt(mean(x^2) + epsilon)`, with the mean along the last axis."""

    name = "circle.rms_norm"
    OPERATOR = Builtin("RMS_NORM", "RmsNormOptions")

    def infer(self, x: TensorInfo, gamma: TensorInfo) -> TensorInfo:
        require(x.rank != 0, "input must have at least rank 1")
        _require_per_channel(gamma, x.shape[-1] if x.shape else None, "gamma")
        return self.like(x, x.shape)


@CIRCLE.op
class InstanceNormOp(NormOp):
    """Standardizes each channel of each `[N, H, W, C]` image or `[N, C, L]` sequence, then scales and shifts it."""

    name = "circle.instance_norm"
    OPERATOR = Builtin("INSTANCE_NORM", "InstanceNormOptions")
    beta = operand_def(TENSOR)
    fused_activation_function = activation_prop()

    @staticmethod
    def layout(rank: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The axes of space, and the shape in which `gamma` and `beta` broadcast."""
        return ((1, 2), (-1,)) if rank == 4 else ((2,), (-1, 1))

    def infer(self, x: TensorInfo, gamma: TensorInfo, beta: TensorInfo) -> TensorInfo:
        require(x.rank in (None, 3, 4), f"input must have rank 3 or 4, got {x.rank}")
        channels = x.shape[3 if x.rank == 4 else 1] if x.shape else None
        _require_per_channel(gamma, channels, "gamma")
        _require_per_channel(beta, channels, "beta")
        return self.like(x, x.shape)


@CIRCLE.op
class LocalResponseNormalizationOp(SingleResultOp):
    """`x / (bias + alpha * s)^beta`, where `s` sums the squares of the channels up to `radius` away."""

    name = "circle.local_response_normalization"
    OPERATOR = Builtin("LOCAL_RESPONSE_NORMALIZATION", "LocalResponseNormalizationOptions")
    input = operand_def(TENSOR)
    radius = int_prop()
    bias = float_prop()
    alpha = float_prop()
    beta = float_prop()

    TYPES: ClassVar[Kinds] = FLOAT

    def infer(self, x: TensorInfo) -> TensorInfo:
        require(self.radius >= 0, f"radius must not be negative, got {self.radius}")
        return self.like(x, x.dims(4))


@CIRCLE.op
class L2Pool2DOp(PoolOp):
    """The root of the mean square of each window, in which padding does not count."""

    name = "circle.l2_pool_2d"
    OPERATOR = Builtin("L2_POOL_2D", "Pool2DOptions")

    TYPES: ClassVar[Kinds] = FLOAT
