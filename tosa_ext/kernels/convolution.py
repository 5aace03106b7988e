"""Convolutions of `[batch, *space, channels]` images, with a `Window` for each axis of space.

Each returns a new array of the sums of `(image - zero) * (weights - weight_zero)`, typed as in `matmul`, with no bias.
Padding adds no term to a sum, so an infinite weight that lies on it gives no NaN.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import centered, sum_types
from tosa_ext.shapes.windows import Window

Index = tuple[Any, ...]

_BLAS_ROWS = 256
"""BLAS repacks the weights at each call, which a matrix of fewer rows does not repay."""

_MOST_SCRATCH = 1 << 22
"""The elements that a fast way may allocate beyond what the job's own size warrants."""


def convolve(image: Array, weights: Array, windows: Sequence[Window], zero: int = 0, weight_zero: int = 0) -> Array:
    """Weights are `[outputs, *window, inputs]`. With fewer inputs than the image has channels, it is grouped."""
    if weights.shape[-1] != image.shape[-1]:
        groups = image.shape[-1] // weights.shape[-1]
        pairs = zip(np.split(image, groups, -1), np.split(weights, groups), strict=True)
        return np.concatenate([convolve(part, own, windows, zero, weight_zero) for part, own in pairs], -1)
    work, result = sum_types(image, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    weights = centered(weights, weight_zero, work)
    shape = _output_shape(image, windows, len(weights))
    if not _can_pad(image, weights, windows, shape):
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] @ weights[:, *tap].T
        return sums.astype(result, copy=False)
    depth = math.prod(weights.shape[1:])
    matrix = weights.reshape(len(weights), depth).T
    patches = _patches(_padded(image, windows, zero), windows, shape)
    sums = np.empty(shape, result)
    for block in blocks(shape[:-1], max(depth, len(weights)), min(_BLAS_ROWS, _MOST_SCRATCH // depth + 1)):
        target = sums[block].reshape(-1, len(weights))
        rows = centered(patches[block].reshape(-1, depth), zero, work)
        if work == result:
            np.matmul(rows, matrix, out=target)
        else:
            target[...] = rows @ matrix
    return sums


def convolve_depthwise(
    image: Array, weights: Array, windows: Sequence[Window], zero: int = 0, weight_zero: int = 0
) -> Array:
    """Weights are `[height, width, channels * multiplier]`; output channel `c` reads channel `c // multiplier`."""
    work, result = sum_types(image, zero, weights, weight_zero, (0, 1))
    weights = centered(weights, weight_zero, work)
    if weights.shape[-1] != image.shape[-1]:
        image = image.repeat(weights.shape[-1] // image.shape[-1], -1)
    shape = _output_shape(image, windows, weights.shape[-1])
    if not _can_pad(image, weights, windows, shape):
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] * weights[tap]
        return sums.astype(result, copy=False)
    patches = _patches(centered(_padded(image, windows, zero), zero, work), windows, shape)
    if windows[1].stride == 1 and weights.size * shape[2] <= _MOST_SCRATCH:
        # A row of the image is then one run of memory, and numpy's inner loop is as long as the row.
        patches = np.moveaxis(patches, 2, 4).reshape(*shape[:2], 1, *weights.shape[:2], -1)
        weights = np.tile(weights, shape[2])
    rows: Array = np.einsum("nyxijc,ijc->nyxc", patches, weights)
    return rows.reshape(shape).astype(result, copy=False)


def convolve_transposed(
    image: Array, weights: Array, windows: Sequence[Window], zero: int = 0, weight_zero: int = 0
) -> Array:
    """Weights are `[outputs, *window, inputs]`. The windows slide over the output, so padding crops it."""
    work, result = sum_types(image, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    image, weights = centered(image, zero, work), centered(weights, weight_zero, work)
    space = [window.transposed_length(length) for window, length in zip(windows, image.shape[1:-1], strict=True)]
    sums = np.zeros((len(image), *space, len(weights)), work)
    for tap, read, written in _taps(windows, sums.shape, image.shape):
        sums[written] += np.tensordot(image[read], weights[:, *tap], (-1, -1))
    return sums.astype(result, copy=False)


def _output_shape(image: Array, windows: Sequence[Window], channels: int) -> tuple[int, ...]:
    space = [window.output_length(length) for window, length in zip(windows, image.shape[1:-1], strict=True)]
    return (len(image), *space, channels)


def _taps(windows: Sequence[Window], under: Sequence[int], over: Sequence[int]) -> Iterator[tuple[Index, Index, Index]]:
    """`Window.taps` for all axes at once: `under` is the shape that the windows slide on, `over` that of their grid."""
    for axes in product(*map(Window.taps, windows, under[1:], over[1:])):
        tap, grid, covered = zip(*axes, strict=True)
        yield tap, (slice(None), *grid), (slice(None), *covered)


def _padded_shape(image: Array, windows: Sequence[Window]) -> tuple[int, ...]:
    space = [length + window.before + window.after for window, length in zip(windows, image.shape[1:-1], strict=True)]
    return (len(image), *space, image.shape[-1])


def _can_pad(image: Array, weights: Array, windows: Sequence[Window], shape: Sequence[int]) -> bool:
    """Whether the fast way, over a padded copy, is right and of a size with the job."""
    if 0 in (*shape, image.size, weights.size) or any(min(window.before, window.after) < 0 for window in windows):
        return False
    size = math.prod(_padded_shape(image, windows))
    modest = size <= 4 * max(image.size, math.prod(shape)) + _MOST_SCRATCH
    return size == image.size or (modest and bool(np.isfinite(weights).all()))


def _padded(image: Array, windows: Sequence[Window], zero: int) -> Array:
    shape = _padded_shape(image, windows)
    if shape == image.shape:
        return image
    padded = np.full(shape, zero, image.dtype)
    inside = [
        slice(window.before, window.before + length) for window, length in zip(windows, image.shape[1:-1], strict=True)
    ]
    padded[:, *inside] = image
    return padded


def _patches(padded: Array, windows: Sequence[Window], shape: Sequence[int]) -> Array:
    """A view `[batch, *output space, *window, channels]`."""
    batch, *space, channel = padded.strides
    # A step that is never taken may be too long for numpy to hold.
    moves = [
        step * window.stride * (count > 1) for step, window, count in zip(space, windows, shape[1:-1], strict=True)
    ]
    taps = [step * window.dilation * (window.size > 1) for step, window in zip(space, windows, strict=True)]
    sizes = (*shape[:-1], *(window.size for window in windows), padded.shape[-1])
    return as_strided(padded, sizes, (batch, *moves, *taps, channel), writeable=False)
