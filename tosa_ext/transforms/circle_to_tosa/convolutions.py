"""Convolutions."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i16
from xdsl.ir import SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.errors import require
from tosa_ext.kernels.quantized.sums import product_multiplier
from tosa_ext.numerics.circle import sums_are_wide
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.circle_to_tosa.fused import activated
from tosa_ext.transforms.circle_to_tosa.windows import fitted, overhangs
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.products import ConvolutionWeights, weighted_sums
from tosa_ext.transforms.to_tosa.scaling import I48, ONE, rescale, stored

PATTERNS = PatternSet()


def _finished(op: circle.WeightedOp, build: Lowering, sums: SSAValue, x: Operand, weights: Operand) -> SSAValue:
    if x.quant is not None:
        if x.element == i16 and not sums_are_wide(op):
            sums = rescale(build, sums, ONE)
        sums = stored(build, sums, product_multiplier(x.affine, weights.affine, build.result.affine))
    return activated(build, sums, op.fused_activation_function)


def _sizes(value: SSAValue, *axes: int) -> list[int]:
    return [known_size(dims_of(value), axis) for axis in axes]


def convolved(
    op: circle.ConvolutionOp, build: Lowering, image: SSAValue, whole: ConvolutionWeights, pad: Sequence[int]
) -> SSAValue:
    """The sums of a plain, grouped or depthwise convolution, for weights in Circle's layout."""
    window = {"pad": pad, "stride": op.strides(), "dilation": op.dilations()}
    (channels,), (first, *kernel, last) = _sizes(image, 3), _sizes(whole.weights, 0, 1, 2, 3)
    if isinstance(op, circle.DepthwiseConv2DOp):
        own = whole._replace(weights=build.reshape(whole.weights, (*kernel, channels, last // channels)))
        return own.apply(build, tosa.DepthwiseConv2DOp, image, **window)
    groups = channels // last
    require(groups == 1 or whole.sums != I48, "TOSA cannot join the i48 sums of groups")
    share, parts = first // groups, []
    for group in range(groups):
        own = whole._replace(weights=build.slice_axis(whole.weights, 0, group * share, share))
        if dims_of(whole.bias) != (1,):
            own = own._replace(bias=build.slice_axis(whole.bias, 0, group * share, share))
        parts.append(own.apply(build, tosa.Conv2DOp, build.slice_axis(image, 3, group * last, last), **window))
    return build.concat(parts, 3)


def transposed_sums(op: circle.TransposeConvOp, build: Lowering, image: SSAValue, own: ConvolutionWeights) -> SSAValue:
    sizes, kernel, output = _sizes(image, 1, 2), _sizes(own.weights, 1, 2), [build.result.size(axis) for axis in (1, 2)]
    out_pad = []
    for axis, (before, _) in enumerate(overhangs(op, output, kernel)):
        full = (sizes[axis] - 1) * op.strides()[axis] + kernel[axis]
        out_pad += [-before, output[axis] + before - full]
    return own.apply(build, tosa.TransposeConv2DOp, image, out_pad=out_pad, stride=op.strides())


@PATTERNS.add(circle.Conv2DOp, circle.DepthwiseConv2DOp)
def _convolution(
    op: circle.ConvolutionOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None
) -> SSAValue:
    image, pad = fitted(op, build, x.value, weights.sizes()[1:3])
    sums = weighted_sums(build, x, weights, bias, lambda own: convolved(op, build, image, own, pad))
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
    sums = weighted_sums(build, x, weights, bias, lambda own: transposed_sums(op, build, x.value, own))
    return _finished(op, build, sums, x, weights)
