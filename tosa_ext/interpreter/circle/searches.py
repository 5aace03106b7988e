"""Kernels that find elements by their values."""

import numpy as np

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import dtype_of
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array


@KERNELS.kernel(circle.TopKV2Op)
def top_k(op: circle.TopKV2Op, x: Array, k: Array) -> list[Array]:
    order = np.argsort(-x if x.dtype.kind == "f" else ~x, kind="stable")[..., : k.item()]
    return [np.take_along_axis(x, order, -1), order.astype(dtype_of(op.result_element(1)))]


@KERNELS.kernel(circle.UniqueOp)
def unique(op: circle.UniqueOp, x: Array) -> list[Array]:
    _, firsts, groups = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    ranks = np.argsort(np.argsort(firsts))
    return [x[np.sort(firsts)], ranks[groups].astype(dtype_of(op.result_element(1)))]


@KERNELS.kernel(circle.WhereOp)
def where(op: circle.WhereOp, condition: Array) -> Array:
    return np.argwhere(condition).astype(np.int64)


@KERNELS.kernel(circle.BucketizeOp)
def bucketize(op: circle.BucketizeOp, x: Array) -> Array:
    """The runtime rounds an integer to f32 before it compares."""
    floats = x if x.dtype.kind == "f" else x.astype(np.float32)
    return np.asarray(np.searchsorted(np.array(op.boundaries, floats.dtype), floats, "right"), np.int32)
