"""TFLite's bilinear resize of NHWC images."""

from typing import NamedTuple

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks


class Neighbours(NamedTuple):
    """Along one axis, the two pixels around each sample, and the weight of the upper one out of `unit`."""

    lower: Array
    upper: Array
    weight: Array
    unit: int

    @staticmethod
    def around(points: Array, size: int, unit: int = 1) -> "Neighbours":
        """For float coordinates, or integer ones with `unit` steps to a pixel."""
        lower, upper = (np.clip(index, 0, size - 1) for index in (points // unit, -(-points // unit)))
        return Neighbours(lower.astype(np.intp), upper.astype(np.intp), points - lower * unit, unit)

    def sides(self) -> tuple[tuple[Array, Array], ...]:
        return (self.lower, self.unit - self.weight), (self.upper, self.weight)

    def rounds_no_byte(self) -> bool:
        """Whether the weights are integers, or so short that a byte times two of them is exact in float32."""
        if self.weight.dtype.kind != "f":
            return True
        return bool((((self.weight * 64) % 1 == 0) & (abs(self.weight) <= 1)).all())


def interpolate(image: Array, rows: Neighbours, columns: Neighbours) -> Array:
    """Computes in the type of the weights. The order of the terms is the runtime's, since it decides uint8 ties."""
    batch, _, _, channels = image.shape
    result = np.empty((batch, len(rows.lower), len(columns.lower), channels), image.dtype)
    across = [(indices, weights.repeat(channels).reshape(len(indices), -1)) for indices, weights in columns.sides()]
    is_exact = image.dtype.kind != "f" and rows.rounds_no_byte() and columns.rounds_no_byte()
    for block in blocks(result.shape[:2], 2 * len(columns.lower) * channels):
        images, lines = (*block, slice(None), slice(None))[:2]
        weighted = [image[images].take(ys[lines], -3) * weights[lines, None, None] for ys, weights in rows.sides()]
        if is_exact:
            weighted = [weighted[0] + weighted[1]]  # The order is free, and this halves the work on wide lines.
        terms = (line.take(xs, -2) * weights for xs, weights in across for line in weighted)
        total = next(terms)
        for term in terms:
            total += term
        result[block] = total if image.dtype.kind == "f" else _rounded(total, rows.unit * columns.unit)
    return result


def _rounded(total: Array, unit: int) -> Array:
    """A float total is not negative, and its cast truncates. An integer's half goes away from zero."""
    if total.dtype.kind == "f":
        return total + 0.5
    rounded: Array = (total + unit // 2 - (total < 0)) >> (unit.bit_length() - 1)
    return rounded
