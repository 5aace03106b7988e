"""Float functions of TFLite that numpy lacks, in float32 and in the runtime's order of operations."""

import math
from collections.abc import Callable

import numpy as np

from tosa_ext.kernels import Array, PreparedKernel
from tosa_ext.kernels.blocks import along_line
from tosa_ext.kernels.matmul import is_surely_finite

GELU_CUBIC = 0.044715
GELU_SLOPE = math.sqrt(2 / math.pi)
SMALLEST_NORM = 1e-6
"""`l2_normalization` divides by no less."""


def _well_rounded(function: Callable[[Array], Array], x: Array) -> Array:
    """numpy's float32 functions can be a few bits off C's, which would show in a table of integers."""
    return function(x.astype(np.float64)).astype(x.dtype)


def _erfc(x: Array) -> Array:
    return np.fromiter(map(math.erfc, x.flat), np.float64, x.size).reshape(x.shape)


def exp(x: Array) -> Array:
    return _well_rounded(np.exp, x)


def log(x: Array) -> Array:
    return _well_rounded(np.log, x)


def tanh(x: Array) -> Array:
    return _well_rounded(np.tanh, x)


def logistic(x: Array, exponential: Callable[[Array], Array] = exp) -> Array:
    return np.asarray(1 / (1 + exponential(-x)))


def elu(x: Array) -> Array:
    return np.where(x < 0, _well_rounded(np.expm1, x), x)


def gelu(x: Array, approximate: bool) -> Array:
    if approximate:
        return np.asarray(0.5 * x * (1 + tanh(GELU_SLOPE * (x + GELU_CUBIC * x * x * x))))
    return np.asarray(0.5 * x * _well_rounded(_erfc, x * -math.sqrt(0.5)))


def prelu(shape: tuple[int, ...], alpha: Array) -> PreparedKernel:
    """`where(x >= 0, x, x * alpha)`, which as it stands is slow, since the processor cannot predict its branches."""
    if not (is_surely_finite(alpha) and alpha.all()):
        # The faster ways would make NaN of 0 times an infinity, or lose the sign of a zero.
        return lambda x: np.where(x >= 0, x, x * alpha)
    is_per_channel = alpha.shape[-1:] == (alpha.size,) == shape[-1:] and alpha.ndim <= len(shape)
    zero, infinity = alpha.dtype.type(0), alpha.dtype.type(np.inf)

    def slopes() -> Array:
        return along_line(alpha.ravel(), shape) if is_per_channel else alpha

    def larger_of_two(x: Array) -> Array:
        product = np.asarray(x * slopes())
        np.maximum(product, x, out=product)
        return product

    def sum_of_two(x: Array) -> Array:
        result: Array = x.clip(-infinity, zero) * slopes()
        result += x.clip(zero, infinity)
        return result

    return larger_of_two if alpha.max(initial=1) <= 1 else sum_of_two
