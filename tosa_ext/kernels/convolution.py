"""Convolutions of `[batch, *space, channels]` images, with a `Window` for each axis of space.

Each returns a new array of the sums of `(image - zero) * (weights - weight_zero)`, typed as in `matmul`, or of what
`store` makes of them. Padding adds no term to a sum, so an infinite weight that lies on it gives no NaN.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import centered, sum_types
from tosa_ext.kernels.store import Store
from tosa_ext.shapes.windows import Window

Index = tuple[Any, ...]

_BLAS_ROWS = 256
"""BLAS repacks the weights at each call, which a matrix of fewer rows does not repay."""

_FEW_CHANNELS = 4

_MOST_SCRATCH = 1 << 22
"""The elements that a fast way may allocate beyond what the job's own size warrants."""


def convolve(
    image: Array,
    weights: Array,
    windows: Sequence[Window],
    zero: int = 0,
    weight_zero: int = 0,
    store: Store | None = None,
) -> Array:
    """Weights are `[outputs, *window, inputs]`. With fewer inputs than the image has channels, it is grouped."""
    if weights.shape[-1] != image.shape[-1]:
        groups = image.shape[-1] // weights.shape[-1]
        pairs = zip(np.split(image, groups, -1), np.split(weights, groups), strict=True)
        sums = np.concatenate([convolve(part, own, windows, zero, weight_zero) for part, own in pairs], -1)
        return store.whole(sums) if store else sums
    work, dtype = sum_types(image, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    weights, store = centered(weights, weight_zero, work), store or Store.plain(dtype)
    shape = _output_shape(image, windows, len(weights))
    padded = _padded(image, weights, windows, shape, zero)
    if padded is None:
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] @ weights[:, *tap].T
        return store.whole(sums)
    matrix = weights.reshape(len(weights), -1).T
    depth, patches = len(matrix), _patches(padded, windows, shape)
    result = np.empty(shape, store.dtype)
    for block in blocks(shape[:-1], max(depth, len(weights)) // 2, min(_BLAS_ROWS, _MOST_SCRATCH // depth + 1)):
        out = result[block]
        store.write(out, (centered(_matrix(patches[block], depth), zero, work) @ matrix).reshape(out.shape))
    return result


def _matrix(patches: Array, depth: int) -> Array:
    """A row for each patch. numpy copies short runs slowly, so with few channels it is filled column by column."""
    if patches.flags.c_contiguous or patches.shape[-1] > _FEW_CHANNELS:
        return patches.reshape(-1, depth)
    pixels = next(rank for rank in range(patches.ndim + 1) if math.prod(patches.shape[rank:]) == depth)
    return patches.transpose(*range(pixels, patches.ndim), *range(pixels)).reshape(depth, -1).T


def convolve_depthwise(
    image: Array,
    weights: Array,
    windows: Sequence[Window],
    zero: int = 0,
    weight_zero: int = 0,
    store: Store | None = None,
) -> Array:
    """Weights are `[height, width, channels * multiplier]`; output channel `c` reads channel `c // multiplier`."""
    work, dtype = sum_types(image, zero, weights, weight_zero, (0, 1))
    weights, store = centered(weights, weight_zero, work), store or Store.plain(dtype)
    if weights.shape[-1] != image.shape[-1]:
        image = image.repeat(weights.shape[-1] // image.shape[-1], -1)
    shape = _output_shape(image, windows, weights.shape[-1])
    padded = _padded(image, weights, windows, shape, zero)
    if padded is None or weights.size * shape[2] > _MOST_SCRATCH:
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] * weights[tap]
        return store.whole(sums)
    (down, across), (_, height, width, channels) = windows, shape
    repeated = weights[:, :, None].repeat(width, 2).reshape(down.size, across.size, -1)
    result = np.empty(shape, store.dtype)
    for block in blocks(shape[:2], width * channels // 2, down.extent // down.stride):
        images, rows = (slice(block[0], block[0] + 1), block[1]) if len(block) == 2 else (block, slice(0, height))
        out = result[images][:, rows]
        top = rows.start * down.stride
        band = padded[images][:, top : top + (out.shape[1] - 1) * down.stride + down.extent]
        lines = _lines(np.ascontiguousarray(band), windows, out.shape, zero, work)
        store.write(out, np.einsum("nyijx,ijx->nyx", lines, repeated).reshape(out.shape))
    return result


def _lines(band: Array, windows: Sequence[Window], shape: Sequence[int], zero: int, work: np.dtype[Any]) -> Array:
    """`[batch, y, *window, x and channel]`: what a tap reads for a line of the output, as one run for numpy's loop."""
    (down, across), (batch, height, width, channels) = windows, shape
    if across.stride == 1:
        band = centered(band, zero, work)
        _, tap = _steps(across, band.strides[2], width)
    else:
        columns = _patches(band, [Window(1), across], (*band.shape[:2], width, channels))
        band = centered(_packed(columns.swapaxes(2, 4)), zero, work)
        tap = width * channels * band.itemsize
    row = band[0, 0].nbytes
    strides = (band[0].nbytes, *_steps(down, row, height), tap, band.itemsize)
    return np.ndarray((batch, height, down.size, across.size, width * channels), work, band, 0, strides)


def convolve_transposed(
    image: Array,
    weights: Array,
    windows: Sequence[Window],
    zero: int = 0,
    weight_zero: int = 0,
    store: Store | None = None,
) -> Array:
    """Weights are `[outputs, *window, inputs]`. The windows slide over the output, so padding crops it."""
    work, dtype = sum_types(image, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    image, weights = centered(image, zero, work), centered(weights, weight_zero, work)
    space = [window.transposed_length(length) for window, length in zip(windows, image.shape[1:-1], strict=True)]
    sums = np.zeros((len(image), *space, len(weights)), work)
    for tap, read, written in _taps(windows, sums.shape, image.shape):
        sums[written] += np.tensordot(image[read], weights[:, *tap], (-1, -1))
    return (store or Store.plain(dtype)).whole(sums)


def _output_shape(image: Array, windows: Sequence[Window], channels: int) -> tuple[int, ...]:
    space = [window.output_length(length) for window, length in zip(windows, image.shape[1:-1], strict=True)]
    return (len(image), *space, channels)


def _taps(windows: Sequence[Window], under: Sequence[int], over: Sequence[int]) -> Iterator[tuple[Index, Index, Index]]:
    """`Window.taps` for all axes at once: `under` is the shape that the windows slide on, `over` that of their grid."""
    for axes in product(*map(Window.taps, windows, under[1:], over[1:])):
        tap, grid, covered = zip(*axes, strict=True)
        yield tap, (slice(None), *grid), (slice(None), *covered)


def _padded(image: Array, weights: Array, windows: Sequence[Window], shape: Sequence[int], zero: int) -> Array | None:
    """The padded image, in C order; None if sums over it would be wrong, or it is far larger than the job."""
    space, inside = [], []
    for window, length in zip(windows, image.shape[1:-1], strict=True):
        if window.before < 0 or window.after < 0:
            return None
        space.append(window.before + length + window.after)
        inside.append(slice(window.before, window.before + length))
    padded_shape = (len(image), *space, image.shape[-1])
    if 0 in (*shape, image.size, weights.size):
        return None
    if padded_shape == image.shape:
        return np.ascontiguousarray(image)
    if math.prod(padded_shape) > 4 * max(image.size, math.prod(shape)) + _MOST_SCRATCH:
        return None
    if image.dtype.kind not in "iu" and not np.isfinite(weights).all():
        return None
    padded = np.full(padded_shape, zero, image.dtype)
    padded[:, *inside] = image
    return padded


def _patches(padded: Array, windows: Sequence[Window], shape: Sequence[int]) -> Array:
    """A view `[batch, *output space, *window, channels]` of an array in C order."""
    batch, *space, channel = padded.strides
    moves, taps = zip(*map(_steps, windows, space, shape[1:-1]), strict=True)
    sizes = (*shape[:-1], *[window.size for window in windows], padded.shape[-1])
    return np.ndarray(sizes, padded.dtype, padded, 0, (batch, *moves, *taps, channel))


def _steps(window: Window, pixel: int, count: int) -> tuple[int, int]:
    """The bytes between `count` windows, and between taps. A step never taken may be too long for numpy to hold."""
    return pixel * window.stride if count > 1 else pixel, pixel * window.dilation if window.size > 1 else pixel


def _packed(runs: Array) -> Array:
    """In C order. numpy copies short runs much faster if it takes each, the last axis, for one element."""
    if runs.flags.c_contiguous:
        return runs
    return runs.view(f"V{runs.shape[-1] * runs.itemsize}").copy().view(runs.dtype)
