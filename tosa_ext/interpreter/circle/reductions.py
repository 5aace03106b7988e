"""Reductions, along axes and over windows."""

import math
from collections.abc import Mapping

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.quantized_values import affine_of, is_quantized
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS, activated
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.floats import quieted
from tosa_ext.kernels.pooling import window_counts, window_max, window_sum
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.sums import mean_multiplier
from tosa_ext.numerics.circle import windows_of

_COMBINERS: Mapping[type[Operation], np.ufunc] = {
    circle.ReduceAllOp: np.logical_and,
    circle.ReduceAnyOp: np.logical_or,
    circle.ReduceProdOp: np.multiply,
    circle.ReduceMaxOp: np.maximum,
    circle.ReduceMinOp: np.minimum,
}


def _axes(op: circle.ReductionOp, x: Array, axes: Array) -> tuple[int, ...]:
    return op.reduced_axes(axes.ravel().tolist(), x.ndim)


def _truncated_quotient(x: Array, y: Array | int) -> Array:
    quotient: Array = np.sign(x) * (np.abs(x) // y)
    return quotient


@KERNELS.kernel(circle.ReduceAllOp, circle.ReduceAnyOp, circle.ReduceProdOp)
def reduce(op: circle.ReductionOp, x: Array, axes: Array) -> Array:
    return np.asarray(_COMBINERS[op.ORIGINAL].reduce(x, _axes(op, x, axes), x.dtype, keepdims=op.keep_dims))


@KERNELS.kernel(circle.ReduceMaxOp, circle.ReduceMinOp)
def extreme(op: circle.ReductionOp, x: Array, axes: Array) -> Array:
    limits = np.finfo(x.dtype) if x.dtype.kind == "f" else np.iinfo(x.dtype)
    initial = limits.min if isinstance(op, circle.ReduceMaxOp) else limits.max
    return np.asarray(_COMBINERS[op.ORIGINAL].reduce(x, _axes(op, x, axes), keepdims=op.keep_dims, initial=initial))


@KERNELS.kernel(circle.SumOp, circle.MeanOp)
def total(op: circle.ReductionOp, x: Array, axes: Array) -> Array:
    reduced, is_mean = _axes(op, x, axes), isinstance(op, circle.MeanOp)
    count = math.prod(x.shape[axis] for axis in reduced)
    dtype = x.dtype if x.dtype.kind == "f" else np.dtype(np.int64)
    sums = np.asarray(x.sum(reduced, dtype, keepdims=op.keep_dims))
    if x.dtype.kind == "f":
        return sums / count if is_mean else sums
    require(count or not is_mean, "integer division by zero: the mean is of no elements")
    if not is_quantized(op.input):
        return (_truncated_quotient(sums, count) if is_mean else sums).astype(x.dtype)
    source, target = affine_of(op.input), affine_of(op.output)
    multiplier = mean_multiplier(source, target, count) if is_mean else Multiplier.between(source, target)
    return target.stored(multiplier.times(sums - source.zero * count))


@KERNELS.kernel(circle.ArgMaxOp, circle.ArgMinOp)
def arg_extreme(op: circle.ArgExtremeOp, x: Array, axis: Array) -> Array:
    """A NaN is passed over; among nothing but NaN the index is 0."""
    find, bound = (np.argmax, np.fmax) if isinstance(op, circle.ArgMaxOp) else (np.argmin, np.fmin)
    if x.dtype.kind == "f" and np.isnan(x).any():
        x, find = x == bound.reduce(quieted(x), axis.item(), keepdims=True), np.argmax
    return np.asarray(find(x, axis.item()), dtype_of(op.result_element()))


@KERNELS.kernel(circle.MaxPool2DOp, staged=True)
def max_pool_2d(op: circle.MaxPool2DOp, image: ArrayType) -> PreparedKernel:
    windows = windows_of(op, image.shape, op.kernel())
    return lambda x: activated(window_max(x, windows), op)


@KERNELS.kernel(circle.AveragePool2DOp)
def average_pool_2d(op: circle.AveragePool2DOp, x: Array) -> Array:
    windows = windows_of(op, x.shape, op.kernel())
    counts = window_counts(x.shape, windows)
    if x.dtype.kind == "f":
        means = window_sum(x, windows, x.dtype) / counts.astype(x.dtype)
    else:
        sums = window_sum(x, windows, np.int64)
        means = _truncated_quotient(sums + np.sign(sums) * (counts // 2), counts).astype(x.dtype)
    return activated(means, op)
