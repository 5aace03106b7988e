"""Arithmetic on numpy arrays that the dialects share. Nothing here knows of xDSL."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
