"""Recipes for convolutions, pools, MATMUL, RESIZE and the Fourier transforms."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import TensorType, bf16, f16, f32, i8, i16, i32
from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.lab.generate.block_maker import BlockMaker, Sizes, shape_of
from tosa_ext.lab.generate.numbers import FLOATS, FP8, ValueRange, i4, i48, is_integer, largest_finite
from tosa_ext.lab.generate.recipe import OpType, recipe
from tosa_ext.lab.queries import element_type
from tosa_ext.sampling.axis import Axis, join_axes

_SUMMED = [i8, i8, i16, f32, *FLOATS, *FP8]
_CONVOLUTION_TYPES: Mapping[Attribute, Sequence[tuple[Attribute, Attribute, Attribute]]] = {
    i8: [(i8, i32, i32), (i8, i32, i32), (i8, i32, i32), (i4, i32, i32)],
    i16: [(i8, i48, i48)],
    f32: [(f32, f32, f32)],
    f16: [(f16, f16, f32), (f16, f16, f16)],
    bf16: [(bf16, bf16, f32)],
    **{each: [(each, f16, f16)] for each in FP8},
}
"""For an input's type, those of the weights, the result and the accumulator."""
_SMALL_BIAS = ValueRange(-(2**24), 2**24)


def _window(maker: BlockMaker, space: Sizes, pooling: bool) -> tuple[list[int], dict[str, Any]]:
    """A kernel that fits these sizes exactly, and its attributes."""
    kernel, pads, strides, dilations = [], [], [], []
    pointwise, padded = maker.chance(0.25), maker.chance(0.5)
    for size in space:
        travel = -1
        while travel < 0:
            length = 1 if pointwise else maker.choice(1, 2, 2, 3, 3, min(size, 4))
            dilation = 1 if pooling else maker.choice(1, 1, 1, 2)
            pad = [maker.random.randrange(min(length, 3) if pooling else 3) if padded else 0 for _ in range(2)]
            travel = size + sum(pad) - (length - 1) * dilation - 1
        kernel.append(length)
        pads += pad
        dilations.append(dilation)
        strides.append(maker.choice(1, *(stride for stride in (1, 2, 3) if travel % stride == 0)))
    return kernel, {"pad": pads, "stride": strides} | ({"kernel": kernel} if pooling else {"dilation": dilations})


def _perhaps_padded(maker: BlockMaker, x: SSAValue, *neutral: float) -> SSAValue:
    """`x`, or at times a pad of it. The window op could absorb that pad if its value is one of `neutral`."""
    if isinstance(x.owner, tosa.PadOp) or maker.chance(0.65):
        return x
    amounts = [0, 0, *(maker.choice(0, 1) for _ in range(2 * len(shape_of(x)) - 4)), 0, 0]
    value = maker.scalar(maker.choice(*neutral, *neutral, maker.number(element_type(x))), element_type(x))
    span = ValueRange.around([maker.span(x), maker.span(value)])
    return maker.emit(tosa.PadOp, x, maker.shape_constant(amounts), value, span=span)


def _input_zero_point(maker: BlockMaker, x: SSAValue) -> SSAValue:
    """After a pad it is often the padding's value, which lets the window take the padding over."""
    if isinstance(x.owner, tosa.PadOp) and element_type(x) == i8 and maker.chance(0.5):
        return x.owner.pad_const
    return maker.zero_point(element_type(x))


@recipe(tosa.Conv2DOp, tosa.DepthwiseConv2DOp, tosa.TransposeConv2DOp, on=_SUMMED, ranks=[4], weight=2)
@recipe(tosa.Conv3DOp, on=_SUMMED, ranks=[5], weight=0.7)
def convolution(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    x = _perhaps_padded(maker, x, 0)
    _, *space, channels = shape_of(x)
    weight_type, result_type, accumulator = maker.choice(*_CONVOLUTION_TYPES[element_type(x)])
    kernel, props = _window(maker, tuple(space), pooling=False)
    outputs = maker.choice(1, 2, 3)
    weight_shape = (outputs, *kernel, channels)
    if op_type is tosa.DepthwiseConv2DOp:
        multiplier = maker.choice(1, 1, 2)
        weight_shape, outputs = (*kernel, channels, multiplier), channels * multiplier
    elif op_type is tosa.TransposeConv2DOp:
        props = _transposed_window(maker, space, kernel)
    if weight_type == i4 or maker.chance(0.8):
        weights = maker.constant(maker.array(weight_type, weight_shape, splat=0.2), weight_type)
    else:
        weights = maker.operand(weight_type, weight_shape)
    bias_shape, bias_span = (maker.choice(outputs, outputs, 1),), _SMALL_BIAS if is_integer(result_type) else None
    bias = maker.constant(maker.array(result_type, bias_shape, bias_span, splat=0.4), result_type)
    zero_points = _input_zero_point(maker, x), maker.zero_point(weight_type)
    span = None
    if is_integer(result_type):
        terms = channels * math.prod(kernel)
        most = maker.span(bias).magnitude + terms * 255 * (255 if element_type(x) == i8 else 2**15)
        span = ValueRange(-most, most)
    return maker.emit(op_type, x, weights, bias, *zero_points, acc_type=accumulator, span=span, **props)


def _transposed_window(maker: BlockMaker, space: Sequence[int], kernel: Sequence[int]) -> dict[str, Any]:
    strides, out_pad = [maker.choice(1, 1, 2, 2, 3) for _ in space], []
    for size, length, stride in zip(space, kernel, strides, strict=True):
        pad = [maker.choice(0, maker.random.randint(1 - length, 2)) for _ in range(2)]
        out_pad += pad if (size - 1) * stride + length + sum(pad) > 0 else [0, 0]
    return {"stride": strides, "out_pad": out_pad}


@recipe(tosa.MaxPool2dOp, on=_SUMMED, ranks=[4], weight=2)
def max_pool(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element = element_type(x)
    x = _perhaps_padded(
        maker, x, ValueRange.of_type(element).low, *([-largest_finite(element)] if element in FLOATS else [])
    )
    _, props = _window(maker, shape_of(x)[1:3], pooling=True)
    return maker.emit(op_type, x, span=maker.span(x), **props, **maker.nan_mode(x))


@recipe(tosa.AvgPool2dOp, on=_SUMMED, ranks=[4], weight=2)
def avg_pool(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    x = _perhaps_padded(maker, x, 0)
    element, (_, props) = element_type(x), _window(maker, shape_of(x)[1:3], pooling=True)
    accumulator = i32 if is_integer(element) else maker.choice(*_CONVOLUTION_TYPES[element])[2]
    return maker.emit(op_type, x, _input_zero_point(maker, x), maker.zero_point(element), acc_type=accumulator, **props)


@recipe(tosa.MatMulOp, on=_SUMMED, ranks=[3], weight=2)
def matmul(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element, (batch, rows, columns), size = element_type(x), shape_of(x), maker.choice(1, 2, 3)
    if maker.chance(0.15):
        operands = x, maker.constant(np.tile(np.eye(columns, dtype=dtype_of(element)), (batch, 1, 1)), element)
    elif maker.chance(0.7):
        operands = x, maker.operand(element, (batch, columns, size))
    else:
        operands = maker.operand(element, (batch, size, rows)), x
    result = f32 if element == bf16 else maker.choice(*_CONVOLUTION_TYPES[element])[2]
    return maker.emit(op_type, *operands, maker.zero_point(element), maker.zero_point(element), element=result)


@recipe(tosa.ResizeOp, on=[i8, i16, *FLOATS], ranks=[4], weight=2)
def resize(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    element, mode, keeps_size = element_type(x), maker.choice(*tosa.ResizeMode), maker.chance(0.35)
    y_axis, x_axis = (_resize_axis(maker, size, keeps_size) for size in shape_of(x)[1:3])
    if mode == tosa.ResizeMode.BILINEAR and is_integer(element):
        element = i32 if element == i8 else i48
    return maker.emit(op_type, x, *map(maker.shape_constant, join_axes(y_axis, x_axis)), mode=mode, element=element)


def _resize_axis(maker: BlockMaker, size: int, keeps_size: bool) -> Axis:
    while True:
        n = maker.choice(1, 1, 2, 2, 3, 4)
        d, offset = n if keeps_size else maker.choice(1, 1, 2, 3), maker.choice(0, 0, maker.random.randint(-n, n))
        length = size if keeps_size else max(1, maker.choice(size * n // d, ((size - 1) * n - offset) // d + 1))
        if length <= 2 * size + 2 and (axis := Axis.between(size, length, n, d, offset)).is_legal():
            return axis


@recipe(tosa.FFT2dOp, tosa.RFFT2dOp, on=[f32], ranks=[3], weight=0.5)
def fourier(maker: BlockMaker, op_type: OpType, x: SSAValue) -> SSAValue:
    batch, *sides = shape_of(x)
    shape: Sizes = (batch, *(1 << (side.bit_length() - 1) for side in sides))
    if shape != shape_of(x):
        x = maker.emit(tosa.SliceOp, x, maker.shape_constant([0, 0, 0]), maker.shape_constant(shape))
    if op_type is tosa.RFFT2dOp:
        return maker.emit(op_type, x, result_types=[TensorType(f32, (*shape[:2], shape[2] // 2 + 1))] * 2)
    imaginary = x.owner.results[1] if isinstance(x.owner, tosa.FFT2dOp) else maker.operand(f32, shape)
    return maker.emit(op_type, x, imaginary, inverse=maker.chance(0.5), result_types=[x.type] * 2)
