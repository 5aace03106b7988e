"""Models of convolutions, matrix products, pools and resizes."""

import math
from dataclasses import replace

import numpy as np

from tests.one_ops.draw import family
from tests.oracles.litert import Tensor, constant


def _weighted(draw, shape, weights_shape, axis=0, needs_bias=False):
    """An input, weights, a bias, and a result whose scale suits their sums."""
    x, channels = draw.tensor(shape), weights_shape[axis]
    weights = replace(draw.tensor(weights_shape, 1, draw.kind.replace("16", "8")), constant=draw.integer(0, 4) > 0)
    bias = replace(draw.tensor([channels]), constant=True)
    if draw.quantized:
        if draw.kind != "qu8":
            scale = draw.choice(weights.scale, [draw.scale(weights.scale) for _ in range(channels)])
            weights = replace(weights.holding(weights.array.clip(-127)), scale=scale, zero_point=0, axis=axis)
        values = draw.values([channels], np.int64 if draw.kind == "qi16" else np.int32)
        bias = Tensor(values, np.multiply(weights.scale, x.scale), constant=True)
    result = draw.tensor(spread=8 * math.sqrt(math.prod(weights_shape) / channels))
    return x, weights, bias if needs_bias or draw.integer(0, 3) else None, result


def _window(draw, dilated):
    """An image's batch, height and width, a kernel that fits it, and their options."""
    kernel = [draw.integer(1, 4), draw.integer(1, 4)]
    dilations = [draw.choice(1, 1, 2, 3) if dilated else 1 for _ in kernel]
    options = draw.activation() | {"padding": draw.integer(0, 1)}
    options |= {"strideH": draw.integer(1, 3), "strideW": draw.integer(1, 3)}
    if dilated:
        options |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    image = [
        (size - 1) * step * options["padding"] + draw.integer(1, 8)
        for size, step in zip(kernel, dilations, strict=True)
    ]
    return [draw.integer(1, 2), *image], kernel, options


@family("conv_2d")
def conv_2d(draw):
    image, kernel, options = _window(draw, dilated=True)
    groups, depth, channels = draw.choice(1, 1, 1, 2), draw.integer(1, 5), draw.integer(1, 5)
    weights = [channels * groups, *kernel, depth]
    *operands, result = _weighted(draw, [*image, depth * groups], weights, needs_bias=True)
    return draw.model(operands, result, "Conv2D", **options)


@family("depthwise_conv_2d")
def depthwise_conv_2d(draw):
    image, kernel, options = _window(draw, dilated=True)
    depth, multiplier = draw.integer(1, 5), draw.integer(1, 3)
    *operands, result = _weighted(draw, [*image, depth], [1, *kernel, depth * multiplier], 3, needs_bias=True)
    return draw.model(operands, result, "DepthwiseConv2D", depthMultiplier=multiplier, **options)


@family("transpose_conv")
def transpose_conv(draw):
    (batch, *output), kernel, options = _window(draw, dilated=False)
    axes = zip(output, kernel, (options["strideH"], options["strideW"]), strict=True)
    image = [(length - (size if options["padding"] else 1)) // stride + 1 for length, size, stride in axes]
    depth, channels = draw.integer(1, 4), draw.integer(1, 4)
    x, weights, bias, result = _weighted(draw, [batch, *image, depth], [channels, *kernel, depth])
    operands = [constant([batch, *output, channels]), weights, x, *filter(None, [bias])]
    return draw.model(operands, result, "TransposeConv", **options)


@family("fully_connected")
def fully_connected(draw):
    shape, keep = draw.shape(1, 4), draw.flag()
    depth = shape[-1] if keep else math.prod(shape[draw.integer(0, len(shape) - 1) :])
    *operands, result = _weighted(draw, shape, [draw.integer(1, 9), depth])
    return draw.model(operands, result, "FullyConnected", keepNumDims=keep, **draw.activation())


@family("batch_matmul")
def batch_matmul(draw):
    batch, (rows, depth, columns), adjoints = draw.shape(0, 3, 3), draw.shape(3, 3), (draw.flag(), draw.flag())
    x, y = (
        draw.tensor(draw.broadcasting_to(batch) + (matrix[::-1] if adjoint else matrix))
        for matrix, adjoint in zip(([rows, depth], [depth, columns]), adjoints, strict=True)
    )
    operands = [x, replace(y, constant=draw.flag())]
    return draw.model(operands, draw.tensor(spread=128), "BatchMatMul", adjX=adjoints[0], adjY=adjoints[1])


@family("average_pool_2d max_pool_2d")
def pool(draw):
    image, (height, width), options = _window(draw, dilated=False)
    x = draw.tensor([*image, draw.integer(1, 4)])
    return draw.model([x], x, "Pool2D", filterHeight=height, filterWidth=width, **options)


@family("resize_bilinear resize_nearest_neighbor")
def resize(draw):
    x = draw.tensor([draw.integer(1, 2), *draw.shape(2, 2, draw.choice(5, 40)), draw.integer(1, 6)])
    flags = draw.choice({}, {"alignCorners": True}, {"halfPixelCenters": True})
    size = draw.choice(draw.shape(2, 2, 3), draw.shape(2, 2, 30), [2 * dim for dim in x.array.shape[1:3]])
    return draw.model([x, constant(size)], x, draw.op.title().replace("_", ""), **flags)
