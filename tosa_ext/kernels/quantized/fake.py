"""Rounding floats to the levels of a quantized type, as training does."""

import numpy as np


def nudged_levels(low: float, high: float, bits: int, narrow: bool) -> tuple[np.float32, np.float32, np.float32]:
    """The lowest level, the highest, and the step, once the range is shifted so that a level falls on 0."""
    first, last = np.float32(narrow), np.float32(2**bits - 1)
    step = (np.float32(high) - np.float32(low)) / (last - first)
    zero = np.float32(np.floor(float(np.clip(first - np.float32(low) / step, first, last)) + 0.5))
    return (first - zero) * step, (last - zero) * step, step
