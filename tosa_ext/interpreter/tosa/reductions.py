"""Reductions along one axis. Floats accumulate in f64, and are rounded once."""

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.interpreter.tosa.base import KERNELS, in_i32, is_integer
from tosa_ext.kernels import Array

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
    # The product quiets signalling NaNs, which `np.fmax` would not pass over.
    as_is = is_integer(x) or (x.dtype == np.float32 and op.nan_mode == tosa.NanMode.PROPAGATE)
    values = x if as_is else np.multiply(x, 1, dtype=np.float32)
    return np.asarray(_EXTREMA[type(op)][op.nan_mode].reduce(values, op.axis, keepdims=True), x.dtype)


@KERNELS.kernel(tosa.ReduceProductOp)
def reduce_product(op: tosa.ReduceProductOp, x: Array) -> Array:
    return np.asarray(x.prod(op.axis, np.float64, keepdims=True), x.dtype)


@KERNELS.kernel(tosa.ReduceSumOp)
def reduce_sum(op: tosa.ReduceSumOp, x: Array) -> Array:
    if is_integer(x):
        return in_i32(x.cumsum(op.axis, np.int64), "a partial sum").take([-1], op.axis)
    return np.asarray(x.sum(op.axis, np.float64, keepdims=True, initial=0), x.dtype)
