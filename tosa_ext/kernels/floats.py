"""The limits of each floating-point type."""

from functools import cache
from typing import Any

import numpy as np

from tosa_ext.kernels import Array


@cache
def float_info(dtype: np.dtype[Any]) -> Any:
    """`np.finfo`, also for the types of `ml_dtypes`, which is slow to import and so is left alone for numpy's own."""
    if issubclass(dtype.type, np.floating):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def widened(array: Array) -> Array:
    """As f64, or as a pair of them if it is complex."""
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def quieted(x: Array) -> Array:
    """With quiet NaNs for signalling ones, which `np.fmax` and `np.fmin` would not pass over."""
    return np.asarray(x * x.dtype.type(1))
