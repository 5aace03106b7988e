"""Convolutions."""

from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import f32, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.base import TensorOp, dtype_of
from tosa_ext.dialects.circle.numerics import sums_are_wide, transposed_windows
from tosa_ext.errors import require
from tosa_ext.kernels.matmul import magnitude
from tosa_ext.kernels.quantized.sums import product_multiplier
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.lowering import Lowering, pattern
from tosa_ext.transforms.circle_to_tosa.operands import Operand
from tosa_ext.transforms.circle_to_tosa.quantization import dequantized_value
from tosa_ext.transforms.circle_to_tosa.scaling import I48, ONE, rescale, stored, zero_point
from tosa_ext.transforms.circle_to_tosa.windows import fitted

SUM_TYPES: dict[Attribute, Attribute] = {f32: f32, i8: i32, i16: I48}
"""For each type of input, the type in which TOSA adds up its products."""


class Filter(NamedTuple):
    """The operands of a TOSA convolution, but for the image."""

    weights: SSAValue
    bias: SSAValue
    zero: SSAValue
    weight_zero: SSAValue
    sums: Attribute

    @staticmethod
    def of(build: Lowering, x: Operand, weights: Operand, bias: Operand | None) -> "Filter":
        sums = SUM_TYPES[x.element]
        if bias is None or sums == I48:
            values = np.zeros(1, dtype_of(sums)) if bias is None else bias.known("the bias of 16-bit inputs").ravel()
            require(bias is None or magnitude(values) < 2**47, "the bias does not fit in TOSA's i48")
            offsets = build.const(values, sums)
        else:
            offsets = build.reshape(bias.value, (build.result.dims[-1],))
        value, *zeros = factors(build, x, weights)
        return Filter(value, offsets, zeros[0], zeros[1], sums)

    def apply(self, build: Lowering, op_type: type[TensorOp], image: SSAValue, **props: Any) -> SSAValue:
        return build.emit(op_type, image, *self[:4], element=self.sums, acc_type=self.sums, **props)


def factors(build: Lowering, x: Operand, weights: Operand) -> tuple[SSAValue, SSAValue, SSAValue]:
    """The weights, dequantized if the input is of floats, and the zero points of both."""
    zero = zero_point(build, x.zero_point, x.element)
    if x.quant is None:
        return dequantized_value(build, weights), zero, zero
    return weights.value, zero, zero_point(build, weights.zero_point, weights.element)


def _finished(op: circle.WeightedOp, build: Lowering, sums: SSAValue, x: Operand, weights: Operand) -> SSAValue:
    if x.quant is not None:
        if x.element == i16 and not sums_are_wide(op):
            sums = rescale(build, sums, ONE)
        sums = stored(build, sums, product_multiplier(x.affine, weights.affine, build.result.affine))
    return activated(build, sums, op.fused_activation_function)


@pattern(circle.Conv2DOp)
def _conv_2d(
    op: circle.Conv2DOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    channels, *kernel, depth = weights.sizes()
    (image, pad), whole = fitted(op, build, x, kernel), Filter.of(build, x, weights, bias)
    groups = x.size(3) // depth
    require(groups == 1 or x.element != i16, "TOSA cannot join the i48 sums of groups")
    share, parts = channels // groups, []
    for group in range(groups):
        own = whole._replace(weights=build.slice_axis(whole.weights, 0, group * share, share))
        if bias is not None:
            own = own._replace(bias=build.slice_axis(whole.bias, 0, group * share, share))
        part = build.slice_axis(image, 3, group * depth, depth)
        parts.append(own.apply(build, tosa.Conv2DOp, part, pad=pad, stride=op.strides(), dilation=op.dilations()))
    return _finished(op, build, build.concat(parts, 3), x, weights)


@pattern(circle.DepthwiseConv2DOp)
def _depthwise_conv_2d(
    op: circle.DepthwiseConv2DOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    _, *kernel, channels = weights.sizes()
    (image, pad), own = fitted(op, build, x, kernel), Filter.of(build, x, weights, bias)
    own = own._replace(weights=build.reshape(own.weights, (*kernel, x.size(3), channels // x.size(3))))
    sums = own.apply(build, tosa.DepthwiseConv2DOp, image, pad=pad, stride=op.strides(), dilation=op.dilations())
    return _finished(op, build, sums, x, weights)


@pattern(circle.TransposeConvOp)
def _transpose_conv(
    op: circle.TransposeConvOp,
    build: Lowering,
    shape: Operand,
    weights: Operand,
    x: Operand,
    bias: Operand | None = None,
) -> SSAValue:
    image, output = ((1, tensor.size(1), tensor.size(2)) for tensor in (x, build.result))
    windows = transposed_windows(op, image, weights.sizes()[1:3], output)
    out_pad = [-crop for window in windows for crop in (window.before, window.after)]
    own = Filter.of(build, x, weights, bias)
    sums = own.apply(build, tosa.TransposeConv2DOp, x.value, out_pad=out_pad, stride=op.strides())
    return _finished(op, build, sums, x, weights)
