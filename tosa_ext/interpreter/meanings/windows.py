"""TOSA's convolutions and pools, and MATMUL."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.tosa.convolution import ConvolutionOp
from tosa_ext.interpreter.meanings.base import (
    FLOATS,
    FP8,
    Values,
    accumulated,
    fitted,
    float_sum,
    greatest,
    is_float,
    meaning,
    saturated,
    spec_rows,
    wide,
)
from tosa_ext.interpreter.meanings.scaling import apply_scale_32
from tosa_ext.kernels import Array
from tosa_ext.shapes.windows import Window

_TYPES = f"i8 i16 {FLOATS} {FP8}"


def patches(image: Values, windows: Sequence[Window], transposed: bool = False) -> tuple[Values, Array]:
    """Each output's pixels, as `[N, *output, taps, C]`, and which taps lie on the image. The others read its edge."""
    rank, inside = len(windows), np.ones((), bool)
    positions: list[Array] = []
    for axis, (window, size) in enumerate(zip(windows, image.shape[1:-1], strict=True)):
        taps = np.arange(window.size) * window.dilation
        if transposed:
            at, off = np.divmod(
                np.arange(window.transposed_length(size))[:, None] + window.before - taps, window.stride
            )
            at = np.where(off == 0, at, -1)
        else:
            at = np.arange(window.output_length(size))[:, None] * window.stride + taps - window.before
        at = np.expand_dims(at, [each for each in range(2 * rank) if each % rank != axis])
        inside = inside & (at >= 0) & (at < size)
        positions.append(at.clip(0, size - 1))
    shape = (*inside.shape[:rank], -1)
    flat = [np.broadcast_to(at, inside.shape).reshape(shape) for at in positions]
    return image[:, *flat], inside.reshape(*shape, 1)


def centered(x: Values, zero_point: Values) -> Values:
    """The values minus their zero point, which only integers have."""
    return x if is_float(x) else wide(x) - wide(zero_point[0])


def _skipping(values: Values, weights: Values, inside: Array) -> tuple[Values, Values]:
    """The factors, where the taps that are off the image add nothing: not even the NaN of 0 times an infinity."""
    finite = not is_float(weights) or (isinstance(weights, np.ndarray) and np.isfinite(weights).all())
    if not (finite or inside.all()):
        weights = np.where(inside | np.isfinite(weights), weights, weights.dtype.type(0))
    return np.where(inside, values, values.dtype.type(0)), weights


def factors(x: Values, weights: Values, windows: Sequence[Window], transposed: bool = False) -> tuple[Values, Values]:
    """For `[OC, *kernel, IC]` weights, the two factors of each output's products, along the last axis."""
    pixels, inside = patches(x, windows, transposed)
    values, inside = (each.reshape(*each.shape[:-2], 1, -1) for each in (pixels, inside.repeat(x.shape[-1], -1)))
    return _skipping(values, weights.reshape(len(weights), -1), inside)


def depthwise_factors(x: Values, weights: Values, windows: Sequence[Window]) -> tuple[Values, Values]:
    """The same for `[KH, KW, C, M]` weights."""
    values, inside = (each.swapaxes(-1, -2) for each in patches(x, windows))
    return _skipping(values.repeat(weights.shape[-1], -2), weights.reshape(values.shape[-1], -1).T, inside)


def _products_plus_bias(op: Any, values: Values, weights: Values, bias: Values) -> Values:
    dtype = dtype_of(op.result_element())
    if is_float(values):
        name = f"{op.name} in {getattr(op, 'acc_type', op.result_element())}"
        return float_sum(name, lambda a, b, c: (a * b).sum(-1) + c[..., 0], dtype, values, weights, bias[:, None])
    bits = 32 if dtype == np.int32 else 48
    return fitted(accumulated(values * weights, bits) + wide(bias), bits, "the sum plus the bias").astype(dtype)


@meaning(tosa.Conv2DOp, tosa.Conv3DOp, tosa.TransposeConv2DOp, on=spec_rows(_TYPES))
def convolution(op: ConvolutionOp, x: Values, weights: Values, bias: Values, x_zp: Values, weight_zp: Values) -> Values:
    windows, transposed = op.windows(weights.shape[1:-1]), isinstance(op, tosa.TransposeConv2DOp)
    values, weights = factors(centered(x, x_zp), centered(weights, weight_zp), windows, transposed)
    return _products_plus_bias(op, values, weights, bias)


@meaning(tosa.DepthwiseConv2DOp, on=spec_rows(_TYPES))
def depthwise(op: ConvolutionOp, x: Values, weights: Values, bias: Values, x_zp: Values, weight_zp: Values) -> Values:
    values, weights = depthwise_factors(centered(x, x_zp), centered(weights, weight_zp), op.windows(weights.shape[:2]))
    return _products_plus_bias(op, values, weights, bias)


@meaning(tosa.MatMulOp, on=spec_rows(_TYPES))
def matmul(op: tosa.MatMulOp, a: Values, b: Values, a_zp: Values, b_zp: Values) -> Values:
    rows, columns = centered(a, a_zp)[:, :, None], centered(b, b_zp).swapaxes(1, 2)[:, None]
    return _products_plus_bias(op, rows, columns, np.zeros(1, dtype_of(op.result_element())))


@meaning(tosa.AvgPool2dOp, on=spec_rows(_TYPES))
def avg_pool2d(op: tosa.AvgPool2dOp, x: Values, input_zp: Values, output_zp: Values) -> Values:
    pixels, inside = patches(centered(x, input_zp), op.windows())
    terms, count = np.where(inside, pixels, pixels.dtype.type(0)).swapaxes(-1, -2), inside.sum(-2)
    if is_float(x):
        name = f"{op.name} in {op.acc_type}"
        return float_sum(name, lambda terms, count: terms.sum(-1) / count[..., 0], x.dtype, terms, count[..., None])
    bits = wide(np.frexp(count - 1)[1])  # The spec's reciprocal_scale: 2**bits is the count, rounded up.
    mean = apply_scale_32(accumulated(terms, 32), ((2**30 + 1) << bits) // count, 30 + bits)
    return saturated(mean + wide(output_zp[0]), x.dtype)


@meaning(tosa.MaxPool2dOp, on=spec_rows(_TYPES))
def max_pool2d(op: tosa.MaxPool2dOp, x: Values) -> Values:
    pixels, _ = patches(x, op.windows())  # A repeated edge changes no maximum.
    return greatest(pixels.swapaxes(-1, -2), op.nan_mode == tosa.NanMode.IGNORE)
