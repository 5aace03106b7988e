"""Convolutions and pools, on NHWC images."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.irdl import operand_def, opt_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, choice_prop, int_prop
from tosa_ext.dialects.circle.base import (
    CIRCLE,
    FLOAT,
    OPTIONAL_TENSOR,
    QUANTIZED,
    Kinds,
    SingleResultOp,
    activation_prop,
    size_list,
)
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.weighted import BIAS_TYPE_ENUM, WeightedOp, bias_type_prop
from tosa_ext.errors import require
from tosa_ext.shapes import Dim, Dims, meet_dims
from tosa_ext.shapes.same_padding import window_count, window_pads


class WindowOp(SingleResultOp):
    padding = choice_prop("SAME", "VALID", default="SAME")
    stride_h = int_prop(default=1)
    stride_w = int_prop(default=1)

    def strides(self) -> tuple[int, ...]:
        return self.stride_h, self.stride_w

    def dilations(self) -> tuple[int, ...]:
        return 1, 1

    def windows(self, image: Sequence[Dim], kernel: Sequence[Dim]) -> Dims:
        """How many windows fit an image's height and width."""
        axes = zip(image, kernel, self.strides(), self.dilations(), strict=True)
        return tuple(window_count(*axis, self.padding) for axis in axes)

    def pads(self, image: Sequence[int], kernel: Sequence[int]) -> tuple[tuple[int, int], ...]:
        """((top, bottom), (left, right)). For a transposed convolution, the image is the output."""
        axes = zip(image, kernel, self.strides(), self.dilations(), strict=True)
        return tuple(window_pads(*axis, self.padding) for axis in axes)


class ConvolutionOp(WeightedOp, WindowOp):
    input = operand_def(TENSOR)
    weights = operand_def(TENSOR)
    bias = opt_operand_def(OPTIONAL_TENSOR)
    dilation_h_factor = int_prop(default=1)
    dilation_w_factor = int_prop(default=1)

    def dilations(self) -> tuple[int, int]:
        return self.dilation_h_factor, self.dilation_w_factor

    def infer(self, x: TensorInfo, weights: TensorInfo, bias: TensorInfo | None = None) -> TensorInfo:
        batch, *image, depth = x.dims(4)
        filters = weights.dims(4, "weights")
        channels = self.channels(filters[self.CHANNEL_AXIS], bias)
        _quotient("the output's channels", channels, "the groups", self.groups(depth, filters))
        return self.like(x, (batch, *self.windows(image, filters[1:3]), channels))

    def groups(self, depth: Dim, filters: Dims) -> Dim:
        raise NotImplementedError


def _quotient(what: str, dividend: Dim, by: str, divisor: Dim) -> Dim:
    if dividend is None or divisor is None:
        return None
    require(divisor and dividend % divisor == 0, f"{what} must be a multiple of {by}, got {dividend} and {divisor}")
    return dividend // divisor


@CIRCLE.op
class Conv2DOp(ConvolutionOp):
    """Convolves with weights [out, height, width, in]; an input with more channels than `in` is cut into groups."""

    name = "circle.conv_2d"
    OPERATOR = Builtin("CONV_2D", "Conv2DOptions", enums=BIAS_TYPE_ENUM)
    quantized_bias_type = bias_type_prop()

    def groups(self, depth: Dim, filters: Dims) -> Dim:
        return _quotient("the input's channels", depth, "the weights'", filters[3])


@CIRCLE.op
class DepthwiseConv2DOp(ConvolutionOp):
    """Convolves each channel alone, with weights [1, height, width, out]; their shape decides the multiplier."""

    name = "circle.depthwise_conv_2d"
    OPERATOR = Builtin("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions")
    depth_multiplier = int_prop(default=1)

    CHANNEL_AXIS: ClassVar[int] = 3

    def groups(self, depth: Dim, filters: Dims) -> Dim:
        require(filters[0] in (None, 1), f"the weights' first dimension must be 1, got {filters[0]}")
        return depth


@CIRCLE.op
class TransposeConvOp(WeightedOp, WindowOp):
    """The gradient of a convolution with weights [out, height, width, in], for an output of a given shape."""

    name = "circle.transpose_conv"
    OPERATOR = Builtin("TRANSPOSE_CONV", "TransposeConvOptions", enums=BIAS_TYPE_ENUM)
    output_shape = operand_def(TENSOR)
    weights = operand_def(TENSOR)
    input = operand_def(TENSOR)
    bias = opt_operand_def(OPTIONAL_TENSOR)
    quantized_bias_type = bias_type_prop()

    MAIN: ClassVar[int] = 2
    PER_AXIS: ClassVar[tuple[int, ...]] = (1, 3)

    def infer(
        self, shape: TensorInfo, weights: TensorInfo, x: TensorInfo, bias: TensorInfo | None = None
    ) -> TensorInfo:
        batch, height, width, channels = size_list(shape, "output_shape", 4) or ()
        filters, dims = weights.dims(4, "weights"), x.dims(4)
        meet_dims("the input's and the weights' channels", dims[3], filters[3])
        self.windows((height, width), filters[1:3])
        batch = meet_dims("the batches of output_shape and the input", batch, dims[0])
        channels = meet_dims("the channels of output_shape and the weights", channels, filters[0])
        return self.like(x, (batch, height, width, self.channels(channels, bias)))


class PoolOp(WindowOp):
    input = operand_def(TENSOR)
    filter_height = int_prop(default=1)
    filter_width = int_prop(default=1)
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = FLOAT + QUANTIZED

    def kernel(self) -> tuple[int, int]:
        return self.filter_height, self.filter_width

    def infer(self, x: TensorInfo) -> TensorInfo:
        batch, *image, channels = x.dims(4)
        return self.like(x, (batch, *self.windows(image, self.kernel()), channels))


@CIRCLE.op
class AveragePool2DOp(PoolOp):
    """The mean of each window, in which padding does not count."""

    name = "circle.average_pool_2d"
    OPERATOR = Builtin("AVERAGE_POOL_2D", "Pool2DOptions")


@CIRCLE.op
class MaxPool2DOp(PoolOp):
    """The largest value of each window."""

    name = "circle.max_pool_2d"
    OPERATOR = Builtin("MAX_POOL_2D", "Pool2DOptions")
