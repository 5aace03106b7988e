"""TOSA's reductions along one axis, ARGMAX among them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import dtype_of
from tosa_ext.errors import require
from tosa_ext.interpreter.kernel_set import Kernel
from tosa_ext.interpreter.meanings.base import (
    FLOATS,
    FP8,
    ORDERED,
    Values,
    accumulated,
    float_sum,
    greatest,
    keeping,
    least,
    meaning,
    stored_type,
    wide,
)


def _reduction(op_type: type[tosa.TosaOp], types: str) -> Callable[[Kernel], Kernel]:
    """The function reduces the last axis."""

    def register(function: Kernel) -> Kernel:
        @wraps(function)
        def along_axis(op: Any, x: Values) -> Values:
            return np.expand_dims(function(op, np.moveaxis(x, op.axis, -1)), op.axis)

        return meaning(op_type, on=keeping(types))(along_axis)

    return register


@_reduction(tosa.ReduceAllOp, "i1")
def reduce_all(op: tosa.ReduceAllOp, x: Values) -> Values:
    return x.all(-1)


@_reduction(tosa.ReduceAnyOp, "i1")
def reduce_any(op: tosa.ReduceAnyOp, x: Values) -> Values:
    return x.any(-1)


@_reduction(tosa.ReduceMaxOp, ORDERED)
def reduce_max(op: tosa.ReduceMaxOp, x: Values) -> Values:
    return greatest(x, op.nan_mode == tosa.NanMode.IGNORE)


@_reduction(tosa.ReduceMinOp, ORDERED)
def reduce_min(op: tosa.ReduceMinOp, x: Values) -> Values:
    return least(x, op.nan_mode == tosa.NanMode.IGNORE)


@_reduction(tosa.ReduceProductOp, FLOATS)
def reduce_product(op: tosa.ReduceProductOp, x: Values) -> Values:
    return x[..., 0] if x.shape[-1] == 1 else float_sum(tosa.ReduceProductOp.name, lambda x: x.prod(-1), x.dtype, x)


@_reduction(tosa.ReduceSumOp, FLOATS)
def reduce_float_sum(op: tosa.ReduceSumOp, x: Values) -> Values:
    x = x.dtype.type(0) + x  # The sum starts from 0, so that a term of -0 counts as 0.
    return x[..., 0] if x.shape[-1] == 1 else float_sum(tosa.ReduceSumOp.name, lambda x: x.sum(-1), x.dtype, x)


@_reduction(tosa.ReduceSumOp, "i32")
def reduce_sum(op: tosa.ReduceSumOp, x: Values) -> Values:
    return accumulated(wide(x), 32).astype(np.int32)


def _finds_index(op: tosa.ArgMaxOp) -> bool:
    return stored_type(op.input) in f"{ORDERED} {FP8}".split() and stored_type(op.output) in ("i32", "i64")


@meaning(tosa.ArgMaxOp, on=_finds_index)
def argmax(op: tosa.ArgMaxOp, x: Values) -> Values:
    dtype = dtype_of(op.result_element())
    require(x.shape[op.axis] - 1 <= np.iinfo(dtype).max, "an index along the axis can overflow the result")
    best, *others = np.moveaxis(x, op.axis, 0)
    index = np.zeros(best.shape, dtype)
    for position, value in enumerate(others, 1):
        winner, loser = (best, value) if op.nan_mode == tosa.NanMode.IGNORE else (value, best)
        better = (value > best) | (np.isnan(winner) & ~np.isnan(loser))
        best, index = np.where(better, value, best), np.where(better, dtype.type(position), index)
    return index
