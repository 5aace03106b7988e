"""Finding the one legal resize that picks given pixels.

Output `o` samples the line `o*s + t`, with `s = d/n` and `t = offset/n`. Each wanted pixel bounds the line from below
and above at one `o`, and so do the limits on offset and border. The lines that pass form a convex polygon in (s, t);
only the slopes within it are tried, by rising n, so the search is both short and complete.
"""

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.sampling.axis import MAX_SIDE, MAX_UPSCALE, REACH, Axis

_SLACK = 1e-9
"""Widens the range of slopes past float error. Every candidate is then checked in integers."""


def solve(size: int, positions: Array, lowest: Array, highest: Array, max_n: int) -> Axis | None:
    """Legal parameters, with the least n, whose output `positions[k]` picks from `lowest[k]..highest[k]`.

    The three arrays must be sorted. The output ends at the last position; positions left out may pick anything.
    """
    last = int(positions[-1])
    if max(size, last + 1) > MAX_SIDE:
        return None
    # In half pixels. The line must be on or above each floor, and below each ceiling. An edge pixel is also picked
    # from beyond the edge, so it sets no bound on that side.
    rises = np.diff(lowest, prepend=0) > 0
    ends = np.diff(highest, append=size - 1) > 0
    floors = _hull(positions[rises], 2 * lowest[rises] - 1, last, (-2, 2 * (size - 1 - REACH)), side=1)
    ceilings = _hull(positions[ends], 2 * highest[ends] + 1, last, (2 * REACH, 2 * size), side=-1)
    slopes = _slope_range(floors, ceilings)
    if slopes is None:
        return None
    first = 1
    while first <= max_n:
        found = _search(np.arange(first, min(8 * first, max_n + 1)), slopes, floors, ceilings)
        if found:
            return Axis.between(size, last + 1, *found)
        first *= 8
    return None


def _hull(positions: Array, heights: Array, last: int, limits: tuple[int, int], side: int) -> Array:
    """The bounds that can touch a line: the upper hull for `side` 1, the lower one for -1.

    `limits` are two more heights, at positions 0 and `last`.
    """
    inner = (positions > 0) & (positions < last)
    start = (side * heights[positions == 0]).max(initial=side * limits[0])
    end = (side * heights[positions == last]).max(initial=side * limits[1])
    x, y = np.concatenate(([0], positions[inner], [last])), np.concatenate(([start], side * heights[inner], [end]))
    while True:
        dx, dy = x[1:] - x[:-1], y[1:] - y[:-1]
        corner = np.concatenate(([True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1], [True]))
        if corner.all():
            return np.stack((x, side * y))
        x, y = x[corner], y[corner]


def _slope_range(floors: Array, ceilings: Array) -> tuple[float, float] | None:
    run = ceilings[0] - floors[0][:, None]
    rise = (ceilings[1] - floors[1][:, None]) / 2
    if (rise[run == 0] <= 0).any():
        return None
    least = (rise[run < 0] / run[run < 0]).max(initial=1 / MAX_UPSCALE)
    most = (rise[run > 0] / run[run > 0]).min(initial=REACH)
    return (least - _SLACK, most + _SLACK) if least <= most + _SLACK else None


def _search(
    numerators: Array, slopes: tuple[float, float], floors: Array, ceilings: Array
) -> tuple[int, int, int] | None:
    """The first (n, d, offset) with one of these numerators whose line passes."""
    first = np.ceil(slopes[0] * numerators).astype(np.int64)
    counts = np.maximum(np.floor(slopes[1] * numerators).astype(np.int64) - first + 1, 0)
    n = np.repeat(numerators, counts)
    d = np.arange(len(n)) + np.repeat(first - (np.cumsum(counts) - counts), counts)

    def least_offsets(bounds: Array) -> Array:
        """For each candidate and bound, the least offset that reaches the bound."""
        return np.asarray((bounds[1] * n[:, None] + 1) // 2 - bounds[0] * d[:, None])

    low, high = least_offsets(floors).max(axis=1), least_offsets(ceilings).min(axis=1) - 1
    passing = np.flatnonzero((low <= high) & (d < REACH * n) & (n <= MAX_UPSCALE * d))
    if not passing.size:
        return None
    best = passing[0]
    return int(n[best]), int(d[best]), int(np.clip(0, low[best], high[best]))
