"""Sums of products on BLAS, exact for integers.

Floats give float32 (float64 if given that). Integers give int32 if no sum, whole or partial, can leave it, else int64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tosa_ext import limits
from tosa_ext.errors import require
from tosa_ext.kernels import Array, ArrayType


class SumTypes(NamedTuple):
    work: np.dtype[Any]
    result: np.dtype[Any]


_FLOAT32_SUMS = SumTypes(np.dtype(np.float32), np.dtype(np.float32))
_FLOAT64_SUMS = SumTypes(np.dtype(np.float64), np.dtype(np.float64))


def is_surely_finite(values: Array) -> bool:
    """The quickest test is the sum of the squares, so it may also say no to finite numbers that are huge."""
    if values.dtype.kind in "iu":
        return True
    if values.itemsize < 4:
        return bool(np.isfinite(values).all())
    flat = values.ravel("K")
    return math.isfinite(np.vdot(flat, flat))


def magnitude(values: Array | ArrayType, zero: int = 0) -> int:
    """A bound on `abs(values - zero)` for integers. Bytes are not worth a scan."""
    if isinstance(values, ArrayType) or values.itemsize == 1:
        count = 1 << 8 * values.dtype.itemsize
        low, high = (-count // 2, count // 2 - 1) if values.dtype.kind == "i" else (0, count - 1)
    else:
        low, high = int(values.min(initial=0)), int(values.max(initial=0))
    return max(high - zero, zero - low)


def sum_types(
    values: Array | ArrayType, zero: int, weights: Array, weight_zero: int, axes: tuple[int, ...]
) -> SumTypes:
    """The fastest type that is exact for sums of `values` times `weights`, over these axes of the weights."""
    if values.dtype.kind not in "iu":
        return _FLOAT64_SUMS if values.dtype.itemsize == 8 else _FLOAT32_SUMS
    largest = magnitude(values, zero)
    bound = largest * magnitude(weights, weight_zero)
    for axis in axes:
        bound *= weights.shape[axis]
    if bound > 2**24 and weights.itemsize <= 2:
        # The weights as they are may well give smaller sums than their type allows.
        spans = centered(weights, weight_zero, np.dtype(np.float32 if bound <= largest * 2**24 else np.float64))
        bound = largest * int(np.abs(spans, out=spans).sum(axes).max(initial=0))
    require(bound < 2**63, "the sum of products can overflow 64 bits")
    work = np.float32 if bound <= 2**24 else np.float64 if bound <= 2**53 else np.int64
    return SumTypes(np.dtype(work), np.dtype(np.int32 if bound < 2**31 else np.int64))


def centered(values: Array, zero: int, dtype: np.dtype[Any]) -> Array:
    """`values - zero` in the working type; the same array where that changes nothing."""
    converted = values.astype(dtype, copy=bool(zero))
    if zero:
        converted -= dtype.type(zero)
    return converted


def matmul(a: Array, b: Array, a_zero: int = 0, b_zero: int = 0) -> Array:
    """`(a - a_zero) @ (b - b_zero)` for ranks of 2 and more, with numpy's broadcast of the batch."""
    batch = a.shape[:-2] if a.shape[:-2] == b.shape[:-2] else np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    limits.WORK.check(math.prod((*batch, *a.shape[-2:], b.shape[-1])))
    work, result = sum_types(a, a_zero, b, b_zero, (-2,))
    product: Array = centered(a, a_zero, work) @ centered(b, b_zero, work)
    return product.astype(result, copy=False)
