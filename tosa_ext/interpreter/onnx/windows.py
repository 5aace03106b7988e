"""Convolutions and pools, whose kernels in the library are hundreds of times slower.

The shared kernels want the channels last. Results keep that order in memory, so the next convolution copies nothing.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from tosa_ext import limits
from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.op import is_present
from tosa_ext.dialects.onnx.windows import averaged_spans, transposed_windows, windows_of
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, channels_first, channels_last, widened
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.patches import output_shape, taps
from tosa_ext.kernels.pooling import window_max, window_sum
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.shapes.windows import Window


def _convolving(op: onnx.OnnxOp, image: ArrayType, weights: Array, writer: SumWriter | None = None) -> PreparedKernel:
    """Chooses the shared kernel, for images with the channels last."""
    windows, groups = windows_of(op, image.shape[1:-1], weights.shape[2:]), image.shape[-1] // max(weights.shape[1], 1)
    if 0 in image.shape or 0 in weights.shape:
        sums = np.zeros(output_shape(image, windows, len(weights)), image.dtype)
        return lambda _: sums.copy() if writer is None else writer.whole(sums)
    if groups > 1 and weights.shape[1] == 1 and weights.ndim == 4:
        return depthwise_convolution(image, Filter(weights[:, 0].transpose(1, 2, 0), windows), writer)
    return convolution(image, Filter(channels_last(weights), windows), writer)


@KERNELS.kernel(onnx.ConvOp, staged=True, allocates=True)
def conv(op: onnx.OnnxOp, x: ArrayType, weights: Array, bias: Array | None = None) -> PreparedKernel:
    if x.dtype.itemsize < 4:
        wide = ArrayType(x.shape, np.dtype(np.float32))
        return lambda array: conv(op, wide, widened(weights), bias)(widened(array)).astype(x.dtype)
    writer = None if bias is None else SumWriter.biased(widened(bias), x.dtype)
    convolve = _convolving(op, ArrayType((x.shape[0], *x.shape[2:], x.shape[1]), x.dtype), weights, writer)
    return lambda array: channels_first(convolve(channels_last(array)))


def _centered(values: Array, zero: Array | None, per_channel: bool = False) -> Array:
    if zero is None:
        return values.astype(np.int16)
    require(zero.size == 1 or (per_channel and zero.shape == values.shape[:1]), "has a zero point of the wrong shape")
    return values.astype(np.int16) - zero.astype(np.int16).reshape(-1, *[1] * (values.ndim - 1))


@KERNELS.kernel(onnx.ConvIntegerOp)
def conv_integer(
    op: onnx.OnnxOp, x: Array, weights: Array, zero: Array | None = None, weight_zero: Array | None = None
) -> Array:
    image = channels_last(_centered(x, zero))
    return channels_first(
        _convolving(op, ArrayType.of(image), _centered(weights, weight_zero, True))(image).astype(np.int32)
    )


@KERNELS.kernel(onnx.QLinearConvOp)
def quantized_conv(op: onnx.OnnxOp, *operands: Array) -> Array:
    x, scale, zero, weights, weight_scale, weight_zero, result_scale, result_zero, *bias = operands
    fits = scale.size == result_scale.size == result_zero.size == 1 and weight_scale.size in (1, len(weights))
    require(fits, "has a scale or a zero point of the wrong shape")
    sums = channels_last(conv_integer(op, x, weights, zero, weight_zero))
    if bias and bias[0] is not None:
        sums = sums + bias[0]
    scaled = np.rint(sums.astype(np.float32) * (scale.ravel() * weight_scale.ravel() / result_scale.ravel()))
    bounds = np.iinfo(result_zero.dtype)
    return channels_first((scaled + result_zero.item()).clip(bounds.min, bounds.max).astype(result_zero.dtype))


@KERNELS.kernel(onnx.ConvTransposeOp)
def conv_transpose(op: onnx.OnnxOp, x: Array, weights: Array, bias: Array | None = None) -> Array:
    windows = transposed_windows(op, x.shape[2:], weights.shape[2:])
    groups = zip(np.split(channels_last(widened(x)), op.group, -1), np.split(widened(weights), op.group), strict=True)
    sums = [
        transposed_convolution(ArrayType.of(image), Filter(np.moveaxis(own, 0, -1), windows))(image)
        for image, own in groups
    ]
    return channels_first(
        (np.concatenate(sums, -1) + (0 if bias is None else widened(bias))).astype(x.dtype, copy=False)
    )


def _by_taps(image: Array, windows: Sequence[Window], combine: np.ufunc, initial: Any) -> Array:
    """For dilated windows, which the shared pools do not take."""
    pooled = np.full(output_shape(ArrayType.of(image), windows, image.shape[-1]), initial, image.dtype)
    limits.WORK.check(pooled.size * math.prod(window.size for window in windows))
    for _, written, read in taps(windows, image.shape, pooled.shape):
        combine(pooled[written], image[read], out=pooled[written])
    return pooled


def _is_dilated(windows: Sequence[Window]) -> bool:
    return any(window.dilation > 1 for window in windows)


def _summed(image: Array, windows: Sequence[Window]) -> Array:
    return _by_taps(image, windows, np.add, 0) if _is_dilated(windows) else window_sum(image, windows, image.dtype)


@KERNELS.kernel(onnx.MaxPoolOp)
def max_pool(op: onnx.OnnxOp, x: Array) -> Any:
    image, windows = channels_last(widened(x)), windows_of(op, x.shape[2:], op.kernel_shape)
    lowest = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
    pooled = _by_taps(image, windows, np.maximum, lowest) if _is_dilated(windows) else window_max(image, windows)
    result = channels_first(pooled.astype(x.dtype, copy=False))
    if len(op.results) == 1:
        return result
    return [result, channels_first(_indices(op, image, pooled, windows)) if is_present(op.results[1]) else None]


def _indices(op: onnx.OnnxOp, image: Array, pooled: Array, windows: Sequence[Window]) -> Array:
    """Where in the flattened input each maximum first occurs."""
    batch, *space, channels = image.shape
    within = np.arange(math.prod(space)).reshape(space, order="F" if op.storage_order else "C")
    planes = np.arange(batch * channels).reshape(batch, *[1] * len(space), channels) * within.size
    positions, indices = planes + within[..., None], np.full(pooled.shape, -1)
    for _, written, read in reversed(list(taps(windows, image.shape, pooled.shape))):
        found = (image[read] == pooled[written]) | (image[read] != image[read])
        np.copyto(indices[written], positions[read], where=found)
    return indices


@KERNELS.kernel(onnx.AveragePoolOp)
def average_pool(op: onnx.OnnxOp, x: Array) -> Array:
    image, windows = channels_last(widened(x)), windows_of(op, x.shape[2:], op.kernel_shape)
    counts = []
    for window, length, (low, high) in zip(windows, x.shape[2:], averaged_spans(op, x.shape[2:]), strict=True):
        starts = np.arange(window.output_length(length)) * window.stride - window.before
        first, end = (np.clip(-((starts - edge) // window.dilation), 0, window.size) for edge in (low, high))
        counts.append(end - first)
    divisors = reduce(np.multiply.outer, counts)[..., None].astype(image.dtype)
    return channels_first((_summed(image, windows) / divisors).astype(x.dtype, copy=False))


@KERNELS.kernel(onnx.LpPoolOp)
def lp_pool(op: onnx.OnnxOp, x: Array) -> Array:
    require(op.p > 0, f"p must be positive, got {op.p}")
    sums = _summed(np.abs(channels_last(widened(x))) ** op.p, windows_of(op, x.shape[2:], op.kernel_shape))
    return channels_first((sums ** (1 / op.p)).astype(x.dtype))
