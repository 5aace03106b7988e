"""Between stored integers and the floats that they stand for."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tosa_ext.errors import require
from tosa_ext.kernels import Array

Bounds: TypeAlias = tuple[int, int]


def round_half_away(x: Array) -> Array:
    """C's `round`."""
    whole = np.trunc(x)
    rounded: Array = whole + np.copysign(np.abs(x - whole) >= 0.5, x)
    return rounded


class Blocks(NamedTuple):
    """How a tensor is cut into blocks, each with a scale of its own."""

    counts: tuple[int, ...]
    """The number of blocks along each axis."""
    sizes: tuple[tuple[int, int], ...]
    """Pairs of an axis and a block's length along it. A block spans the whole of any other axis."""

    def spread(self, values: Array) -> Array:
        """From a value for each block to an array that broadcasts against the tensor."""
        values = values.reshape(self.counts)
        for axis, size in self.sizes:
            values = values.repeat(size, axis) if self.counts[axis] > 1 else values
        return values


class Affine(NamedTuple):
    """A stored `q` stands for `scale * (q - zero)`, with one pair in all, or one for each index or block."""

    dtype: np.dtype[Any]
    scales: tuple[float, ...] = (1.0,)
    zeros: tuple[int, ...] = (0,)
    axis: int | None = None
    blocks: Blocks | None = None

    @property
    def scale(self) -> np.float32:
        """As a model's file holds it."""
        return np.float32(self.scales[0])

    @property
    def zero(self) -> int:
        return self.zeros[0]

    @property
    def range(self) -> Bounds:
        info = np.iinfo(self.dtype)
        return info.min, info.max

    def centered(self, stored: Array) -> Array:
        return stored.astype(np.int64) - self.zero

    def stored(self, centered: Array) -> Array:
        """Adds the zero point, and saturates."""
        return np.asarray(np.clip(centered + self.zero, *self.range)).astype(self.dtype)

    def bounds(self, low: float, high: float) -> Bounds:
        """The stored range that a clamp to these floats leaves."""
        with np.errstate(all="ignore"):
            first, last = self.quantize(np.array([low, high], np.float32)).tolist()
        return first, last

    def quantize(self, x: Array) -> Array:
        require(not np.isnan(x).any(), "cannot quantize NaN")
        scales, zeros = self.along_axis(x.ndim)
        return np.asarray(np.clip(round_half_away(x / scales) + zeros, *self.range)).astype(self.dtype)

    def dequantize(self, stored: Array) -> Array:
        scales, zeros = self.along_axis(stored.ndim)
        return np.asarray(np.subtract(stored, zeros, dtype=np.float32) * scales)

    def along_axis(self, rank: int) -> tuple[Array, Array]:
        """The scales and the zero points, shaped to broadcast against a tensor."""
        scales, zeros = np.array(self.scales, np.float32), np.array(self.zeros)
        if self.blocks:
            return self.blocks.spread(scales), self.blocks.spread(zeros) if zeros.any() else np.zeros((1,) * rank, int)
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return scales.reshape(shape), zeros.reshape(shape)

    def by_rows(self, rows: int) -> tuple[Array, Array]:
        """The scales and the zero points as [rows, blocks in a row]. `axis` must be 0 or None."""
        counts = self.blocks.counts if self.blocks else (len(self.scales), 1)
        scales, zeros = np.array(self.scales, np.float32).reshape(counts), np.array(self.zeros).reshape(counts)
        return scales.repeat(rows // counts[0], 0), zeros.repeat(rows // counts[0], 0)
