"""Reductions along one axis. Floats accumulate in f64, and are rounded once."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import storage_of
from tosa_ext.dialects.base.elements import integer_range
from tosa_ext.errors import require
from tosa_ext.interpreter.tosa.base import (
    check_scratch,
    comparable,
    fitted,
    holds_negative_zero,
    is_integer,
    require_fits,
    typed_kernel,
    widened_for,
)
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import magnitude

_EXTREMA: Mapping[type[Any], Mapping[tosa.NanMode, np.ufunc]] = {
    tosa.ReduceMaxOp: {tosa.NanMode.PROPAGATE: np.maximum, tosa.NanMode.IGNORE: np.fmax},
    tosa.ReduceMinOp: {tosa.NanMode.PROPAGATE: np.minimum, tosa.NanMode.IGNORE: np.fmin},
}


@typed_kernel(tosa.ReduceAllOp)
def reduce_all(op: tosa.ReduceAllOp, x: Array) -> Array:
    return np.asarray(x.all(op.axis, keepdims=True))


@typed_kernel(tosa.ReduceAnyOp)
def reduce_any(op: tosa.ReduceAnyOp, x: Array) -> Array:
    return np.asarray(x.any(op.axis, keepdims=True))


@typed_kernel(*_EXTREMA)
def reduce_extremum(op: tosa.ReduceMaxOp | tosa.ReduceMinOp, x: Array) -> Array:
    values = comparable(x, op.nan_mode)
    extreme = _EXTREMA[op.ORIGINAL][op.nan_mode].reduce(values, op.axis, keepdims=True)
    if not is_integer(values) and not extreme.all() and holds_negative_zero(values):
        # Of equal values, the spec's maximum keeps the first, and its minimum the last.
        ordered = values if isinstance(op, tosa.ReduceMaxOp) else np.flip(values, op.axis)
        zero = np.take_along_axis(ordered, (ordered == 0).argmax(op.axis, keepdims=True), op.axis)
        extreme = np.where(extreme == 0, zero, extreme)
    return np.asarray(extreme, x.dtype)


@typed_kernel(tosa.ReduceProductOp)
def reduce_product(op: tosa.ReduceProductOp, x: Array) -> Array:
    if not is_integer(x):
        return np.asarray(x.prod(op.axis, np.float64, keepdims=True), x.dtype)
    # An estimate comes first, so that no product grows without bound on its way to an error or to a zero.
    factors, element = x * x.all(op.axis, keepdims=True), op.result_element()
    estimate = np.abs(factors.prod(op.axis, np.float64)).max()
    require(estimate < 2.0**65, f"the product overflows {storage_of(element)}")
    return fitted("the product", widened_for(factors, 2 * int(estimate)).prod(op.axis, keepdims=True), element)


@typed_kernel(tosa.ReduceSumOp)
def reduce_sum(op: tosa.ReduceSumOp, x: Array) -> Array:
    if not is_integer(x):
        return np.asarray(x.sum(op.axis, np.float64, keepdims=True, initial=0), x.dtype)
    if (bound := magnitude(x) * x.shape[op.axis]) > integer_range(op.result_element())[1]:
        check_scratch(x.size, np.int64)
        require_fits("a partial sum", widened_for(x, bound).cumsum(op.axis), op.result_element())
    return np.asarray(x.sum(op.axis, x.dtype, keepdims=True))
