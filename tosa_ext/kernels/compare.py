"""Finding where two arrays of one shape and type differ."""

from dataclasses import dataclass

import numpy as np

from tosa_ext.kernels import Array


@dataclass(frozen=True)
class Difference:
    position: tuple[int, ...]
    """The first one, in row-major order."""
    expected: np.generic
    actual: np.generic
    count: int
    total: int

    def __str__(self) -> str:
        at = f"at {list(self.position)}: " if self.position else ""
        others = f" ({self.count} of {self.total} elements differ)" if self.total > 1 else ""
        return f"{at}expected {self.expected!s}, got {self.actual!s}{others}"


def first_difference(expected: Array, actual: Array, allowed: Array | float | None = None) -> Difference | None:
    """Finite values may be `allowed` apart; with None, their bits must agree. Any NaN equals any NaN, and no number."""
    differs = differing_bits(expected, actual)
    if allowed is not None:
        with np.errstate(all="ignore"):
            gap = np.abs(expected.astype(np.float64) - actual.astype(np.float64))
            differs &= ~((expected == actual) | (np.isfinite(gap) & (gap <= allowed)))
    return difference_at(expected, actual, differs)


def difference_at(expected: Array, actual: Array, differs: Array) -> Difference | None:
    if not differs.any():
        return None
    position = tuple(map(int, np.unravel_index(differs.argmax(), differs.shape)))
    return Difference(position, expected[position], actual[position], int(differs.sum()), differs.size)


def differing_bits(expected: Array, actual: Array) -> Array:
    """A mask, in which all NaNs count as one."""
    bits = f"u{expected.itemsize}"
    differs = np.asarray(expected.view(bits) != actual.view(bits))
    if expected.dtype.kind not in "biu" and differs.any():
        with np.errstate(all="ignore"):
            differs &= (expected == expected) | (actual == actual)
    return differs


def same_bits(expected: Array, actual: Array) -> bool:
    """Of any two arrays: their shapes and types must agree too."""
    same_form = expected.shape == actual.shape and expected.dtype == actual.dtype
    return same_form and not differing_bits(expected, actual).any()
