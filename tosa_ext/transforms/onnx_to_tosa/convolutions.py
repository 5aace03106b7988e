"""Convolutions of floats, and the sums of those of bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import f32, i8, i32
from xdsl.ir import SSAValue

from tosa_ext.dialects import onnx, tosa
from tosa_ext.dialects.base import TensorOp, dtype_of, info_of
from tosa_ext.dialects.onnx.windows import transposed_windows
from tosa_ext.errors import require
from tosa_ext.shapes.windows import Window
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.onnx_to_tosa.patterns import OnnxPatterns
from tosa_ext.transforms.onnx_to_tosa.windows import as_image, fitted, from_image, image_windows, windows_over
from tosa_ext.transforms.to_tosa.scatter import spread
from tosa_ext.transforms.to_tosa.volumes import untransposed

PATTERNS = OnnxPatterns()


@PATTERNS.computes("Conv ConvTranspose", keeps_f16=True)
def _conv(op: onnx.OnnxOp, build: Lowering, x: Operand, weights: Operand, bias: Operand | None = None) -> SSAValue:
    return from_image(build, convolved(op, build, x.value, weights.value, bias.value if bias else None), len(x.dims))


def convolved(
    op: onnx.OnnxOp,
    build: Lowering,
    x: SSAValue,
    weights: SSAValue,
    bias: SSAValue | None = None,
    zeros: tuple[int, int] = (0, 0),
) -> SSAValue:
    """The convolution's sums with their channels last, for `from_image`. The operands have ONNX's layout."""
    sizes = [known_size(dims_of(weights), axis) for axis in range(len(dims_of(weights)))]
    image, kernel = as_image(build, x), sizes[2:]
    require(len(kernel) <= 3, "TOSA's convolutions have no more than three axes of space")
    if op.OP_TYPE != "ConvTranspose":
        windows = image_windows(windows_over(op, dims_of(x), kernel))
        return plain_convolution(build, image, as_image(build, weights), bias, zeros, windows, op.group)
    space = [known_size(dims_of(x), axis) for axis in range(2, len(sizes))]
    windows, filters = image_windows(transposed_windows(op, space, kernel)), as_image(build, weights)
    if len(windows) == 3:
        image, filters, pad = untransposed(build, image, build.transpose(filters, [4, 1, 2, 3, 0]), windows, zeros[0])
        props = {"pad": pad, "stride": [1, 1, 1], "dilation": [each.dilation for each in windows]}
        return _joined(build, tosa.Conv3DOp, _input_groups(build, image, filters, op.group), bias, zeros, props)
    for axis, window in enumerate(windows, 1):
        # TOSA's transposed convolution has no dilation.
        filters = spread(build, filters, axis, window.dilation, zeros[1])
    return _transposed(build, image, build.transpose(filters, [3, 1, 2, 0]), bias, zeros, windows, op.group)


def plain_convolution(
    build: Lowering,
    image: SSAValue,
    filters: SSAValue,
    bias: SSAValue | None,
    zeros: tuple[int, int],
    windows: Sequence[Window],
    groups: int,
) -> SSAValue:
    """A convolution that is not transposed. The image and the filters must have their channels last."""
    image, pad = fitted(build, image, windows)
    props = {"pad": pad, "stride": [each.stride for each in windows], "dilation": [each.dilation for each in windows]}
    outputs, *kernel, depth = dims_of(filters)
    if groups > 1 and depth == 1 and len(windows) == 2:
        filters = build.reshape(build.transpose(filters, [1, 2, 0, 3]), (*kernel, groups, (outputs or 0) // groups))
        return _emit(build, tosa.DepthwiseConv2DOp, image, filters, bias, zeros, props)
    op_type = tosa.Conv2DOp if len(windows) == 2 else tosa.Conv3DOp
    parts = zip(*(_shares(build, *pair, groups) for pair in ((image, -1), (filters, 0))), strict=True)
    return _joined(build, op_type, list(parts), bias, zeros, props)


def _transposed(
    build: Lowering,
    image: SSAValue,
    filters: SSAValue,
    bias: SSAValue | None,
    zeros: tuple[int, int],
    windows: Sequence[Window],
    groups: int,
) -> SSAValue:
    """A transposed convolution. TOSA's can crop only by less than the kernel, so a slice crops the rest."""
    crops = [[min(amount, each.extent - 1) for amount in (each.before, each.after)] for each in windows]
    props = {"out_pad": [-amount for pair in crops for amount in pair], "stride": [each.stride for each in windows]}
    sums = _joined(build, tosa.TransposeConv2DOp, _input_groups(build, image, filters, groups), bias, zeros, props)
    for axis, (window, (before, _)) in enumerate(zip(windows, crops, strict=True), 1):
        length = window.transposed_length(known_size(dims_of(image), axis))
        sums = build.slice_axis(sums, axis, window.before - before, length)
    return sums


def _input_groups(build: Lowering, image: SSAValue, filters: SSAValue, count: int) -> list[tuple[SSAValue, SSAValue]]:
    """The groups of a transposed convolution, whose filters are divided by their input channels."""
    return list(zip(_shares(build, image, -1, count), _shares(build, filters, -1, count), strict=True))


def _shares(build: Lowering, value: SSAValue, axis: int, count: int) -> list[SSAValue]:
    if count == 1:
        return [value]
    info = info_of(value)
    if info.value is not None:
        return [build.const(part) for part in np.split(info.value, count, axis)]
    size = known_size(dims_of(value), axis) // count
    return [build.slice_axis(value, axis, at * size, size) for at in range(count)]


def _joined(
    build: Lowering,
    op_type: type[TensorOp],
    groups: Sequence[tuple[SSAValue, ...]],
    bias: SSAValue | None,
    zeros: tuple[int, int],
    props: dict[str, Any],
) -> SSAValue:
    biases: Sequence[SSAValue | None] = [None] * len(groups) if bias is None else _shares(build, bias, 0, len(groups))
    parts = [
        _emit(build, op_type, image, filters, own, zeros, props)
        for (image, filters), own in zip(groups, biases, strict=True)
    ]
    return build.concat(parts, len(dims_of(parts[0])) - 1)


def _emit(
    build: Lowering,
    op_type: type[TensorOp],
    image: SSAValue,
    filters: SSAValue,
    bias: SSAValue | None,
    zeros: tuple[int, int],
    props: dict[str, Any],
) -> SSAValue:
    element = info_of(image).element
    result, sums = (i32, i32) if element == i8 else (element, f32)
    bias = bias or build.const(np.zeros(1, dtype_of(result)))
    zero_points = [build.zero_point(zero, element) for zero in zeros]
    return build.emit(op_type, image, filters, bias, *zero_points, element=result, acc_type=sums, **props)
