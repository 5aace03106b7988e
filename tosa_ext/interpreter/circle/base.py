"""What the Circle kernels share."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.interpreter.kernel_set import KernelSet
from tosa_ext.kernels import Array
from tosa_ext.kernels.matmul import is_surely_finite
from tosa_ext.kernels.quantized.unary import Pointwise
from tosa_ext.numerics.circle import float_bounds, stored_bounds

KERNELS = KernelSet()


def activated(fresh: Array, op: Any) -> Array:
    """Applies the op's fused activation in place."""
    fresh, activation = np.asarray(fresh), op.fused_activation_function
    if fresh.dtype.kind == "f":
        FLOAT_ACTIVATIONS[activation](fresh)
    elif activation != "NONE":
        fresh.clip(*stored_bounds(activation, affine_of(op.output)), out=fresh)
    return fresh


def _clamping(activation: str) -> Callable[[Array], Array]:
    low, high = map(np.float32, float_bounds(activation))
    return lambda x: x.clip(low, high, out=x)


def _saturate(x: Array) -> None:
    if not is_surely_finite(x):
        _clamping("NONE")(x)


FLOAT_ACTIVATIONS: Mapping[str, Callable[[Array], object]] = {
    "NONE": _saturate,
    "TANH": lambda x: np.tanh(x, out=x),
    **{name: _clamping(name) for name in ("RELU", "RELU6", "RELU_N1_TO_1")},
}
"""Each works in place."""


def all_bytes(dtype: np.dtype[np.generic]) -> Array:
    """Each value of a one-byte type, in the order of its bits."""
    return np.arange(256, dtype=np.uint8).view(dtype)


@lru_cache(maxsize=1024)
def _byte_table(function: Pointwise) -> Array:
    return function(all_bytes(function.source.dtype))


def mapped(function: Pointwise, x: Array) -> Array:
    return _byte_table(function).take(x.view(np.uint8)) if x.itemsize == 1 else function(x)
