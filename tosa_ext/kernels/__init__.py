"""Arithmetic on numpy arrays that the dialects share. Nothing here knows of xDSL."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class ArrayType(NamedTuple):
    """An array's shape and type, without its contents."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @staticmethod
    def of(array: Array) -> "ArrayType":
        return ArrayType(array.shape, array.dtype)


PreparedKernel: TypeAlias = Callable[[Array], Array]
"""A computation that is prepared for arrays of one shape and type."""
