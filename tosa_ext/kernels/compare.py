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
    with np.errstate(all="ignore"):
        if allowed is None:
            bits = f"u{expected.itemsize}"
            agree = expected.view(bits) == actual.view(bits)
        else:
            gap = np.abs(expected.astype(np.float64) - actual.astype(np.float64))
            agree = (expected == actual) | (np.isfinite(gap) & (gap <= allowed))
        differs = np.asarray(~(agree | ((expected != expected) & (actual != actual))))
    if not differs.any():
        return None
    position = tuple(map(int, np.unravel_index(differs.argmax(), differs.shape)))
    return Difference(position, expected[position], actual[position], int(differs.sum()), differs.size)
