"""Raising to a power."""

import numpy as np

from tosa_ext.kernels import Array


def powers(x: Array, y: Array) -> Array:
    """As C's `pow`. numpy may take a square root for an exponent of 0.5, which differs for -0 and -infinity."""
    if (y == 0.5).any():
        x = np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), x)
    return np.asarray(np.power(x, y))
