"""What the types and attributes of a Circle op mean in numbers."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import require
from tosa_ext.kernels import Array, activations
from tosa_ext.kernels.bilinear import Neighbours
from tosa_ext.kernels.quantized import binary, tables, unary
from tosa_ext.kernels.quantized.affine import Affine, Bounds
from tosa_ext.kernels.quantized.unary import Pointwise
from tosa_ext.sampling.tflite import FIXED_POINT_UNIT, bilinear_points, fixed_point_line
from tosa_ext.shapes.windows import Window

CLAMPS: Mapping[type[Operation], tuple[float, float]] = {
    circle.ReluOp: (0.0, math.inf),
    circle.Relu6Op: (0.0, 6.0),
    circle.ReluN1To1Op: (-1.0, 1.0),
    circle.Relu0To1Op: (0.0, 1.0),
}
_FUSED_CLAMPS = {
    "NONE": (-math.inf, math.inf),
    "RELU": CLAMPS[circle.ReluOp],
    "RELU6": CLAMPS[circle.Relu6Op],
    "RELU_N1_TO_1": CLAMPS[circle.ReluN1To1Op],
}
LARGEST_FLOAT = float(np.finfo(np.float32).max)


def scales_of(op: circle.BinaryOp) -> binary.Scales:
    return binary.Scales(affine_of(op.lhs), affine_of(op.rhs), affine_of(op.output))


def float_bounds(activation: str) -> tuple[float, float]:
    """The runtime clamps to the finite floats even with no activation, so that infinity saturates."""
    low, high = _FUSED_CLAMPS[activation]
    return max(low, -LARGEST_FLOAT), min(high, LARGEST_FLOAT)


def unsaturated_bounds(activation: str) -> tuple[float, float]:
    """For a hybrid fully connected layer, which alone lets an infinity through."""
    return _FUSED_CLAMPS[activation]


@lru_cache(maxsize=1024)
def stored_bounds(activation: str, target: Affine) -> Bounds:
    require(activation in _FUSED_CLAMPS, f"a fused {activation} needs floats")
    if activation == "NONE":
        return target.range
    low, high = _FUSED_CLAMPS[activation]
    if target.dtype.itemsize > 2:
        return int(low), int(min(high, target.range[1]))
    return target.bounds(low, high)


def windows_of(op: circle.WindowOp, image: tuple[int, ...], kernel: tuple[int, ...]) -> list[Window]:
    """For a shape with its channels last, and a kernel's size on each axis of space."""
    axes = zip(kernel, op.strides(), op.dilations(), op.pads(image[1:-1], kernel), strict=True)
    return [Window(size, stride, dilation, *pads) for size, stride, dilation, pads in axes]


def transposed_windows(
    op: circle.WindowOp, image: tuple[int, ...], kernel: tuple[int, ...], output: tuple[int, ...]
) -> list[Window]:
    """Their padding crops the full result to the output's shape, or extends it."""
    axes = zip(windows_of(op, output, kernel), image[1:-1], output[1:-1], strict=True)
    return [window._replace(after=window.after + window.transposed_length(size) - goal) for window, size, goal in axes]


def bilinear_neighbours(op: circle.ResizeBilinearOp, size: int, length: int) -> Neighbours:
    """The runtime samples signed integers in fixed point, and floats and uint8 in float32."""
    axis, dtype = (size, length, op.align_corners, op.half_pixel_centers), affine_of(op.input).dtype
    if dtype.kind != "i":
        return Neighbours.around(bilinear_points(*axis), size)
    step, start = fixed_point_line(*axis)
    found = Neighbours.around(np.arange(length) * step + start, size, FIXED_POINT_UNIT)
    return found._replace(weight=found.weight.astype(np.int32)) if dtype == np.int8 else found


def sums_are_wide(op: circle.WeightedOp) -> bool:
    """Whether the runtime sums a convolution in 64 bits, and so scales it with a short multiplier."""
    bias = op.bias_value()
    stated = getattr(op, "quantized_bias_type", None)
    narrow = stated == "INT32" if bias is None else affine_of(bias).dtype == np.int32
    return affine_of(op.output).dtype == np.int16 and not narrow


def weights_affine(weights: SSAValue) -> Affine:
    """For weights that meet floats. Early converters declared int8 weights as uint8 with a zero point of 0."""
    affine = affine_of(weights)
    return affine._replace(dtype=np.dtype(np.int8)) if affine.dtype == np.uint8 and not any(affine.zeros) else affine


class HybridScaling(NamedTuple):
    """How a hybrid op quantizes its input, and how it turns its integer sums into floats."""

    asymmetric: bool
    weight_scales: Array
    """One, or one for each channel of the result. It is empty for weights that are quantized in blocks."""
    scales_in_turn: bool = False
    """Whether a sum is multiplied by the weights' scale and then by the input's, rather than by their product."""

    @staticmethod
    def of(op: circle.WeightedOp | circle.BatchMatMulOp, grouped: bool = False) -> "HybridScaling":
        """`grouped` tells whether a conv_2d has several groups, which only its operands' sizes show."""
        affine = affine_of(op.operands[1])
        scales = np.array(() if affine.blocks else affine.scales, np.float32)
        if isinstance(op, circle.FullyConnectedOp | circle.BatchMatMulOp):
            return HybridScaling(op.asymmetric_quantize_inputs or affine.blocks is not None, scales)
        if isinstance(op, circle.Conv2DOp) and not grouped and (scales == scales[0]).all():
            return HybridScaling(False, scales[:1])
        return HybridScaling(True, scales, not isinstance(op, circle.DepthwiseConv2DOp))


_Recipe: TypeAlias = Callable[[Any], tuple[Any, ...]]
POINTWISE: Mapping[type[Operation], _Recipe] = {
    **dict.fromkeys(CLAMPS, lambda op: (unary.clamp, *CLAMPS[op.ORIGINAL])),
    circle.AbsOp: lambda op: (unary.absolute,),
    circle.EluOp: lambda op: (tables.tabulated, activations.elu),
    circle.ExpOp: lambda op: (tables.tabulated, activations.exp),
    circle.GeluOp: lambda op: (unary.gelu, op.approximate),
    circle.HardSwishOp: lambda op: (unary.hard_swish,),
    circle.LeakyReluOp: lambda op: (unary.leaky_relu, op.alpha),
    circle.LogOp: lambda op: (unary.log,),
    circle.LogisticOp: lambda op: (unary.logistic,),
    circle.QuantizeOp: lambda op: (unary.requantized,),
    circle.RsqrtOp: lambda op: (unary.rsqrt,),
    circle.SqrtOp: lambda op: (unary.sqrt,),
    circle.TanhOp: lambda op: (unary.tanh,),
}
"""For each op of one quantized operand, its function and that function's further arguments."""


def pointwise_of(op: circle.UnaryOp | circle.QuantizeOp) -> Pointwise:
    function, *arguments = POINTWISE[op.ORIGINAL](op)
    return Pointwise(function, affine_of(op.input), affine_of(op.output), tuple(arguments))
