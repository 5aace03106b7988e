"""Convolutions of floats, on NDHWC volumes."""

from typing import ClassVar

from xdsl.dialects.builtin import NoneType
from xdsl.irdl import operand_def, opt_operand_def

from tosa_ext.dialects.base import TENSOR, TensorInfo, int_prop
from tosa_ext.dialects.circle.base import CIRCLE, FLOAT, OPTIONAL_TENSOR, Kinds, activation_prop, size_list
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.circle.weighted import WeightedOp
from tosa_ext.dialects.circle.windows import WindowOp
from tosa_ext.shapes import meet, meet_dims


class VolumeOp(WindowOp):
    stride_d = int_prop(default=1)
    dilation_d_factor = int_prop(default=1)
    dilation_h_factor = int_prop(default=1)
    dilation_w_factor = int_prop(default=1)
    fused_activation_function = activation_prop()

    TYPES: ClassVar[Kinds] = FLOAT

    def strides(self) -> tuple[int, ...]:
        return self.stride_d, self.stride_h, self.stride_w

    def dilations(self) -> tuple[int, ...]:
        return self.dilation_d_factor, self.dilation_h_factor, self.dilation_w_factor

    def verify_types(self) -> None:
        super().verify_types()
        floats = self.operands[1:] if self.MAIN else self.operands  # All but an output_shape.
        self.require_one_kind(*(value for value in floats if not isinstance(value.type, NoneType)))


@CIRCLE.op
class Conv3DOp(VolumeOp):
    """Convolves with weights [depth, height, width, in, out]."""

    name = "circle.conv_3d"
    OPERATOR = Builtin("CONV_3D", "Conv3DOptions")
    input = operand_def(TENSOR)
    weights = operand_def(TENSOR)
    bias = opt_operand_def(OPTIONAL_TENSOR)

    def infer(self, x: TensorInfo, weights: TensorInfo, bias: TensorInfo | None = None) -> TensorInfo:
        (batch, *space, depth), (*kernel, inputs, outputs) = x.dims(5), weights.dims(5, "weights")
        meet_dims("the input's and the weights' channels", depth, inputs)
        return self.like(x, (batch, *self.windows(space, kernel), WeightedOp.channels(outputs, bias)))


@CIRCLE.op
class Conv3DTransposeOp(VolumeOp):
    """The gradient of a convolution with weights [depth, height, width, out, in], for an output of a given shape."""

    name = "circle.conv_3d_transpose"
    OPERATOR = Builtin("CONV_3D_TRANSPOSE", "Conv3DOptions")
    output_shape = operand_def(TENSOR)
    weights = operand_def(TENSOR)
    input = operand_def(TENSOR)
    bias = opt_operand_def(OPTIONAL_TENSOR)

    MAIN: ClassVar[int] = 2

    def infer(
        self, shape: TensorInfo, weights: TensorInfo, x: TensorInfo, bias: TensorInfo | None = None
    ) -> TensorInfo:
        batch, *space, channels = size_list(shape, "output_shape", 5) or ()
        *kernel, outputs, inputs = weights.dims(5, "weights")
        convolved = (batch, *self.windows(space, kernel), inputs)
        dims = meet(x.dims(5), convolved, "the input's shape and that of a convolution of the output") or ()
        channels = meet_dims("the channels of output_shape and the weights", channels, outputs)
        return self.like(x, (dims[0], *space, WeightedOp.channels(channels, bias)))
