"""GridSample. The library's kernel loops over the pixels, and moves a cubic sample that lies past the border."""

import itertools
import math

import numpy as np

from tosa_ext.dialects import onnx
from tosa_ext.errors import require
from tosa_ext.interpreter.onnx.base import KERNELS, channels_first, channels_last, widened
from tosa_ext.interpreter.onnx.resize import cubic_weights
from tosa_ext.kernels import Array

_FARTHEST = 2**31
"""Positions are limited to this, so that even an infinite one has a pixel's index."""


@KERNELS.kernel(onnx.GridSampleOp)
def grid_sample(op: onnx.OnnxOp, x: Array, grid: Array) -> Array:
    require(not np.isnan(grid).any(), "has NaN in its grid")
    require(0 not in x.shape[2:], "has no pixels to sample")
    image, batch = channels_last(widened(x)), np.arange(len(x)).reshape(-1, *[1] * (x.ndim - 2))

    def read(pixels: tuple[Array, ...]) -> Array:
        sources = [_source(op, *pair) for pair in zip(pixels, x.shape[2:], strict=True)]
        values: Array = image[(batch, *sources)]
        if op.padding_mode == "zeros":
            values[np.not_equal(pixels, sources).any(0)] = 0
        return values

    # A point lists its coordinates from the last axis to the first.
    positions = [_position(op, widened(grid[..., -1 - axis]), size) for axis, size in enumerate(x.shape[2:])]
    if op.mode == "nearest":
        result = read(tuple(np.rint(position).astype(np.int64) for position in positions))
    else:
        taps = (zip(*each, strict=True) for each in itertools.product(*(_taps(op, each) for each in positions)))
        result = np.asarray(sum(read(pixels) * np.expand_dims(math.prod(weights), -1) for pixels, weights in taps))
    return channels_first(result.astype(x.dtype))


def _position(op: onnx.OnnxOp, coordinate: Array, size: int) -> Array:
    """In pixels. The coordinates -1 and 1 are the centers of the end pixels, or else their outer edges."""
    coordinate = coordinate.clip(-_FARTHEST, _FARTHEST)
    position = (coordinate + 1) / 2 * (size - 1) if op.align_corners else ((coordinate + 1) * size - 1) / 2
    return np.asarray(position.clip(-_FARTHEST, _FARTHEST))


def _taps(op: onnx.OnnxOp, position: Array) -> list[tuple[Array, Array]]:
    """The pixels that are blended along one axis, each with its weight."""
    below, past = np.floor(position).astype(np.int64), position - np.floor(position)
    if op.mode.endswith("linear"):
        return [(below, 1 - past), (below + 1, past)]
    return [(below + offset, cubic_weights(np.abs(offset - past), -0.75)) for offset in range(-1, 3)]


def _source(op: onnx.OnnxOp, pixel: Array, size: int) -> Array:
    """The pixel inside the image that stands for one that may be outside."""
    if op.padding_mode != "reflection" or size == 1:
        return pixel.clip(0, size - 1)
    period, mirror = (2 * size - 2, 2 * size - 2) if op.align_corners else (2 * size, 2 * size - 1)
    return np.asarray(np.minimum(pixel % period, mirror - pixel % period))
