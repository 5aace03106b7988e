"""Combining rows at the places that indices name."""

import numpy as np

from tosa_ext.errors import require
from tosa_ext.kernels import Array


def unsplat(indices: Array) -> Array:
    """A splat is one element, however large its shape."""
    return indices if any(indices.strides) else indices.flat[:1]


def sorted_segment_count(ids: Array) -> int:
    steps = np.diff(unsplat(ids))
    require(not ids[:1].any() and np.isin(steps, (0, 1)).all(), "segment ids must start at 0, and rise by 0 or 1")
    return int(ids[-1]) + 1 if ids.size else 0


def neutral_element(combine: np.ufunc, dtype: np.dtype[np.generic]) -> float:
    """What the runtime starts from. Its search for an extreme starts from a finite number."""
    if combine not in (np.fmax, np.fmin):
        return int(combine.identity)
    bounds = np.finfo(dtype.name) if dtype.kind == "f" else np.iinfo(dtype.name)
    return float(bounds.min if combine is np.fmax else bounds.max)


def combined(combine: np.ufunc, shape: tuple[int, ...], coordinates: tuple[Array, ...], slices: Array) -> Array:
    """The slices are taken in order, which decides how a sum of floats is rounded."""
    result = np.full(shape, neutral_element(combine, slices.dtype), slices.dtype)
    combine.at(result, coordinates, slices)
    return result
