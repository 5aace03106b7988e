"""The four rounding modes of nearest-neighbour sampling.

A sample falls `r/n` of the way from one pixel to the next, with `0 <= r < n`. The formulas are plain arithmetic, so
that the same lines serve integers, numpy arrays and Z3 terms.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any


class NearestMode(StrEnum):
    """Which of two neighbouring pixels a nearest-neighbour resize picks, as in ONNX's `nearest_mode`."""

    ROUND_PREFER_CEIL = "ROUND_PREFER_CEIL"
    ROUND_PREFER_FLOOR = "ROUND_PREFER_FLOOR"
    FLOOR = "FLOOR"
    CEIL = "CEIL"


TAKES_UPPER: Mapping[NearestMode, Callable[[Any, Any], Any]] = {
    NearestMode.ROUND_PREFER_CEIL: lambda r, n: 2 * r >= n,
    NearestMode.ROUND_PREFER_FLOOR: lambda r, n: 2 * r > n,
    NearestMode.FLOOR: lambda r, n: r >= n,  # never
    NearestMode.CEIL: lambda r, n: r > 0,
}
"""What each mode means: whether, given `r` and `n`, it takes the upper neighbour."""

SHIFT: Mapping[NearestMode, Callable[[Any], Any]] = {
    NearestMode.ROUND_PREFER_CEIL: lambda n: 0,
    NearestMode.ROUND_PREFER_FLOOR: lambda n: n % 2 - 1,
    NearestMode.FLOOR: lambda n: -(n // 2),
    NearestMode.CEIL: lambda n: (n - 1) // 2,
}
"""What to add to offset and border, given `n`, so that TOSA's own rounding picks the mode's pixels."""
