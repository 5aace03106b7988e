"""The limits of each floating-point type."""

from functools import cache
from typing import Any

import numpy as np


@cache
def float_info(dtype: np.dtype[Any]) -> Any:
    """`np.finfo`, also for the types of `ml_dtypes`, which is slow to import and so is left alone for numpy's own."""
    if issubclass(dtype.type, np.floating):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
