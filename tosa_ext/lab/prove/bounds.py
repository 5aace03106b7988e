"""The range of an integer operation's result, from those of its operands. Nothing wraps around here."""

from collections.abc import Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

Range: TypeAlias = tuple[int, int]
"""The least and the greatest value."""

BOOLEAN: Range = (0, 1)


def range_of(dtype: np.dtype[Any]) -> Range:
    return BOOLEAN if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def hull(ranges: Sequence[Range]) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def signed_bits(bounds: Range) -> int:
    """The width of the narrowest signed integer that holds the range."""
    return 1 + max((~value if value < 0 else value).bit_length() for value in bounds)


def result_range(op: str, operands: Sequence[Range]) -> Range:
    """Ops are named after numpy's. A shift's amount is from 0 to 63, and a division by zero gives 0."""
    lows, highs = zip(*operands, strict=True)
    match op:
        case "add":
            return sum(lows), sum(highs)
        case "maximum":
            return max(lows), max(highs)
        case "minimum":
            return min(lows), min(highs)
        case "where":
            return hull(operands[1:])
    a, b = operands
    match op:
        case "subtract":
            return a[0] - b[1], a[1] - b[0]
        case "less":
            return int(a[1] < b[0]), int(a[0] < b[1])
        case "equal":
            return int(a[0] == a[1] == b[0] == b[1]), int(a[0] <= b[1] and b[0] <= a[1])
        case "remainder":
            return min(0, b[0] + 1), max(0, b[1] - 1)
        case "bitwise_and" if max(lows) >= 0:
            return 0, min(high for low, high in operands if low >= 0)
        case "bitwise_and" | "bitwise_or" | "bitwise_xor":
            half = 1 << (signed_bits(hull(operands)) - 1)
            return 0 if min(lows) >= 0 else -half, half - 1
        case "multiply":
            corners = [x * y for x, y in product(a, b)]
        case "floor_divide":
            divisors = [y for y in (*b, -1, 0, 1) if b[0] <= y <= b[1]]
            corners = [x // y if y else 0 for x, y in product(a, divisors)]
        case "left_shift" | "right_shift":
            amounts = [min(max(y, 0), 63) for y in b]
            corners = [x << y if op == "left_shift" else x >> y for x, y in product(a, amounts)]
        case _:
            raise ValueError(op)
    return min(corners), max(corners)
