"""What the Circle kernels share."""

import math
from functools import lru_cache

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects.circle.numerics import Pointwise, affine_of, float_bounds, stored_bounds
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array

KERNELS = KernelSet()


def activated(fresh: Array, activation: str, result: SSAValue) -> Array:
    """Applies a fused activation in place."""
    fresh = np.asarray(fresh)
    if fresh.dtype.kind != "f":
        return fresh if activation == "NONE" else fresh.clip(*stored_bounds(activation, affine_of(result)), out=fresh)
    if activation == "TANH":
        return np.tanh(fresh, out=fresh)
    if activation == "NONE" and _is_finite(fresh):
        return fresh
    return fresh.clip(*float_bounds(activation), out=fresh)


def _is_finite(x: Array) -> bool:
    """False for very large values too. The sum of squares is the quickest way to look at every element."""
    flat = x.ravel("K")
    return math.isfinite(flat.dot(flat))


def all_bytes(dtype: np.dtype[np.generic]) -> Array:
    """Each value of a one-byte type, in the order of its bits."""
    return np.arange(256, dtype=np.uint8).view(dtype)


@lru_cache(maxsize=1024)
def _byte_table(function: Pointwise) -> Array:
    return function(all_bytes(function.source.dtype))


def mapped(function: Pointwise, x: Array) -> Array:
    return _byte_table(function).take(x.view(np.uint8)) if x.itemsize == 1 else function(x)
