"""Convolutions."""

from xdsl.dialects.builtin import i16
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.circle.numerics import sums_are_wide
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.sums import product_multiplier
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.windows import fitted, overhangs
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.to_tosa.products import ConvolutionWeights
from tosa_ext.transforms.to_tosa.scaling import ONE, rescale, stored

PATTERNS = PatternSet()


def _finished(op: circle.WeightedOp, build: Lowering, sums: SSAValue, x: Operand, weights: Operand) -> SSAValue:
    if x.quant is not None:
        if x.element == i16 and not sums_are_wide(op):
            sums = rescale(build, sums, ONE)
        sums = stored(build, sums, product_multiplier(x.affine, weights.affine, build.result.affine))
    return activated(build, sums, op.fused_activation_function)


@PATTERNS.add(circle.Conv2DOp)
def _conv_2d(
    op: circle.Conv2DOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    channels, *kernel, depth = weights.sizes()
    (image, pad), whole = fitted(op, build, x, kernel), ConvolutionWeights.of(build, x, weights, bias)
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


@PATTERNS.add(circle.DepthwiseConv2DOp)
def _depthwise_conv_2d(
    op: circle.DepthwiseConv2DOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    _, *kernel, channels = weights.sizes()
    (image, pad), own = fitted(op, build, x, kernel), ConvolutionWeights.of(build, x, weights, bias)
    own = own._replace(weights=build.reshape(own.weights, (*kernel, x.size(3), channels // x.size(3))))
    sums = own.apply(build, tosa.DepthwiseConv2DOp, image, pad=pad, stride=op.strides(), dilation=op.dilations())
    return _finished(op, build, sums, x, weights)


@PATTERNS.add(circle.TransposeConvOp)
def _transpose_conv(
    op: circle.TransposeConvOp,
    build: Lowering,
    shape: Operand,
    weights: Operand,
    x: Operand,
    bias: Operand | None = None,
) -> SSAValue:
    image, output = ((tensor.size(1), tensor.size(2)) for tensor in (x, build.result))
    kernel, out_pad = weights.sizes()[1:3], []
    for axis, (before, _) in enumerate(overhangs(op, output, kernel)):
        full = (image[axis] - 1) * op.strides()[axis] + kernel[axis]
        out_pad += [-before, output[axis] + before - full]
    own = ConvolutionWeights.of(build, x, weights, bias)
    sums = own.apply(build, tosa.TransposeConv2DOp, x.value, out_pad=out_pad, stride=op.strides())
    return _finished(op, build, sums, x, weights)
