"""Reductions along one axis. Floats accumulate in f64, and are rounded once."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.interpreter.tosa.base import KERNELS, check_scratch, comparable, is_integer, require_fits
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude

_EXTREMA = {
    tosa.ReduceMaxOp: {tosa.NanMode.PROPAGATE: np.maximum, tosa.NanMode.IGNORE: np.fmax},
    tosa.ReduceMinOp: {tosa.NanMode.PROPAGATE: np.minimum, tosa.NanMode.IGNORE: np.fmin},
}


@KERNELS.kernel(tosa.ReduceAllOp)
def reduce_all(op: tosa.ReduceAllOp, x: Array) -> Array:
    return np.asarray(x.all(op.axis, keepdims=True))


@KERNELS.kernel(tosa.ReduceAnyOp)
def reduce_any(op: tosa.ReduceAnyOp, x: Array) -> Array:
    return np.asarray(x.any(op.axis, keepdims=True))


@KERNELS.kernel(*_EXTREMA)
def reduce_extremum(op: tosa.ReduceMaxOp | tosa.ReduceMinOp, x: Array) -> Array:
    values = comparable(x, op.nan_mode)
    return np.asarray(_EXTREMA[type(op)][op.nan_mode].reduce(values, op.axis, keepdims=True), x.dtype)


@KERNELS.kernel(tosa.ReduceProductOp)
def reduce_product(op: tosa.ReduceProductOp, x: Array) -> Array:
    return np.asarray(x.prod(op.axis, np.float64, keepdims=True), x.dtype)


@KERNELS.kernel(tosa.ReduceSumOp)
def reduce_sum(op: tosa.ReduceSumOp, x: Array) -> Array:
    if is_integer(x):
        if magnitude(x) * x.shape[op.axis] >= 2**31:
            check_scratch(x.size, np.int64)
            require_fits("a partial sum", x.cumsum(op.axis, np.int64), 32)
        return np.asarray(x.sum(op.axis, np.int32, keepdims=True))
    return np.asarray(x.sum(op.axis, np.float64, keepdims=True, initial=0), x.dtype)
