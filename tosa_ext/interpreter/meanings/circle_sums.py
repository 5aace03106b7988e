"""Circle's integer convolutions, pools and reductions, as TFLite's reference kernels compute them."""

import math
from typing import Any

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.meanings.base import Values, fitted, meaning, truncated_quotient, wide
from tosa_ext.interpreter.meanings.circle_elementwise import activated, kinds, stored, times
from tosa_ext.interpreter.meanings.windows import depthwise_factors, factors, patches
from tosa_ext.kernels import Array
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import mean_multiplier, product_multiplier
from tosa_ext.numerics.circle import sums_are_wide, transposed_windows, windows_of

_QUANTIZED = "qi8 qu8 qi16"
_INTEGERS = f"{_QUANTIZED} i8 ui8 i16 i32 i64"


def _centered(x: Values, value: Any) -> Values:
    affine = affine_of(value)
    return wide(x) - (affine.zero if min(affine.zeros) == max(affine.zeros) else affine.along_axis(x.ndim)[1])


def _times_wide(x: Values, multiplier: Multiplier) -> Values:
    """A 48-bit value times a real number, with a short mantissa and one rounding."""
    require((multiplier.exponent < 15).all(), "the scales give a multiplier of 2^14 or more")
    product = fitted(x, 48, "a sum") * multiplier.short_mantissa()
    return fitted((product + (1 << (14 - multiplier.exponent))) >> (15 - multiplier.exponent), 32, "a scaled sum")


def _summed(values: Values, weights: Values) -> Values:
    return (values * weights).sum(-1)


def _requantized(op: Any, products: Values, bias: Values) -> Values:
    sums, target = products + (0 if bias is None else wide(bias).ravel()), affine_of(op.output)
    multiplier = product_multiplier(affine_of(op.input), affine_of(op.weights), target)
    return activated(stored((_times_wide if sums_are_wide(op) else times)(sums, multiplier), target), op)


@meaning(circle.Conv2DOp, on=kinds(_QUANTIZED))
def conv_2d(op: circle.Conv2DOp, x: Values, weights: Values, bias: Values = None) -> Values:
    windows, groups = windows_of(op, x.shape, weights.shape[1:3]), x.shape[-1] // weights.shape[-1]
    parts = np.split(_centered(x, op.input), groups, -1), np.split(_centered(weights, op.weights), groups)
    sums = [_summed(*factors(*group, windows)) for group in zip(*parts, strict=True)]
    return _requantized(op, np.concatenate(sums, -1), bias)


@meaning(circle.DepthwiseConv2DOp, on=kinds(_QUANTIZED))
def depthwise_conv_2d(op: circle.DepthwiseConv2DOp, x: Values, weights: Values, bias: Values = None) -> Values:
    windows = windows_of(op, x.shape, weights.shape[1:3])
    filters = _centered(weights, op.weights).reshape(*weights.shape[1:3], x.shape[-1], -1)
    return _requantized(op, _summed(*depthwise_factors(_centered(x, op.input), filters, windows)), bias)


@meaning(circle.TransposeConvOp, on=kinds(_QUANTIZED))
def transpose_conv(op: circle.TransposeConvOp, shape: Array, weights: Values, x: Values, bias: Values = None) -> Values:
    windows = transposed_windows(op, x.shape, weights.shape[1:3], tuple(shape.tolist()))
    sums = _summed(*factors(_centered(x, op.input), _centered(weights, op.weights), windows, transposed=True))
    return _requantized(op, sums, bias)


@meaning(circle.BatchMatMulOp, on=kinds("qi8 qi16"))
def batch_matmul(op: circle.BatchMatMulOp, x: Values, y: Values) -> Values:
    if op.gives_plain_sums():
        raise NotImplementedError("has a result of 32 bits")
    a, b, target = _centered(x, op.lhs), _centered(y, op.rhs), affine_of(op.output)
    sums = (a.swapaxes(-1, -2) if op.adjoint_lhs else a) @ (b.swapaxes(-1, -2) if op.adjoint_rhs else b)
    multiplier = product_multiplier(affine_of(op.lhs), affine_of(op.rhs), target)
    return stored((times if x.itemsize == 1 else _times_wide)(sums, multiplier), target)


@meaning(circle.MaxPool2DOp, on=kinds(_QUANTIZED))
def max_pool_2d(op: circle.MaxPool2DOp, x: Values) -> Values:
    pixels, _ = patches(x, windows_of(op, x.shape, op.kernel()))  # A repeated edge changes no maximum.
    return activated(pixels.max(-2), op)


@meaning(circle.AveragePool2DOp, on=kinds(_QUANTIZED))
def average_pool_2d(op: circle.AveragePool2DOp, x: Values) -> Values:
    pixels, inside = patches(wide(x), windows_of(op, x.shape, op.kernel()))
    sums, count = np.where(inside, pixels, 0).sum(-2), inside.sum(-2)
    means = np.where(sums < 0, -((count // 2 - sums) // count), (sums + count // 2) // count)
    return activated(means.astype(x.dtype), op)


def _axes(op: circle.ReductionOp, x: Values, axes: Array) -> tuple[int, ...]:
    reduced = op.reduced_axes(axes.ravel().tolist(), x.ndim)
    if 0 in x.shape:
        raise NotImplementedError("has an empty input")
    return reduced


@meaning(circle.ReduceMaxOp, circle.ReduceAnyOp, on=kinds(f"{_INTEGERS} i1"))
def reduce_max(op: circle.ReductionOp, x: Values, axes: Array) -> Values:
    return x.max(_axes(op, x, axes), keepdims=op.keep_dims)


@meaning(circle.ReduceMinOp, circle.ReduceAllOp, on=kinds(f"{_INTEGERS} i1"))
def reduce_min(op: circle.ReductionOp, x: Values, axes: Array) -> Values:
    return x.min(_axes(op, x, axes), keepdims=op.keep_dims)


@meaning(circle.ReduceProdOp, on=kinds("i32"))
def reduce_prod(op: circle.ReductionOp, x: Values, axes: Array) -> Values:
    return x.prod(_axes(op, x, axes), x.dtype, keepdims=op.keep_dims)


@meaning(circle.SumOp, circle.MeanOp, on=kinds(f"{_QUANTIZED} i32"))
def total(op: circle.ReductionOp, x: Values, axes: Array) -> Values:
    reduced, is_mean = _axes(op, x, axes), isinstance(op, circle.MeanOp)
    sums, count = _centered(x, op.input).sum(reduced, keepdims=op.keep_dims), math.prod(x.shape[a] for a in reduced)
    if not is_quantized(op.input):
        return (truncated_quotient(sums, np.int64(count)) if is_mean else sums).astype(x.dtype)
    source, target = affine_of(op.input), affine_of(op.output)
    multiplier = mean_multiplier(source, target, count) if is_mean else Multiplier.between(source, target)
    return stored(times(sums, multiplier), target)


@meaning(circle.ArgMaxOp, circle.ArgMinOp, on=kinds(f"{_INTEGERS} i1"))
def arg_extreme(op: circle.ArgExtremeOp, x: Values, axis: Array) -> Values:
    index = x.argmax(axis.item()) if isinstance(op, circle.ArgMaxOp) else x.argmin(axis.item())
    return index.astype(dtype_of(op.result_element()))
