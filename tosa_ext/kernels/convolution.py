"""Convolutions of `[batch, *space, channels]` images, with a `Window` for each axis of space.

Each returns a new array of the sums of `(image - zero) * (weights - weight_zero)`, typed as in `matmul`, with no bias.
Padding adds no term to a sum, so an infinite weight that lies on it gives no NaN.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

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
    padded = _padded(image, weights, windows, shape, zero)
    if padded is None:
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] @ weights[:, *tap].T
        return sums.astype(result, copy=False)
    depth = math.prod(weights.shape[1:])
    matrix = weights.reshape(len(weights), depth).T
    patches = _patches(padded, windows, shape)
    if windows[-1].dilation == 1:
        patches = patches.reshape(*patches.shape[:-2], -1)  # Neighbouring taps are one run of memory.
    sums = np.empty(shape, result)
    for block in blocks(shape[:-1], max(depth, len(weights)), min(_BLAS_ROWS, _MOST_SCRATCH // depth + 1)):
        target = sums[block].reshape(-1, len(weights))
        rows = centered(_packed(patches[block]).reshape(-1, depth), zero, work)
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
    padded = _padded(image, weights, windows, shape, zero)
    if padded is None or weights.size * shape[2] > _MOST_SCRATCH:
        sums, image = np.zeros(shape, work), centered(image, zero, work)
        for tap, written, read in _taps(windows, image.shape, shape):
            sums[written] += image[read] * weights[tap]
        return sums.astype(result, copy=False)
    # Taps that are a stride apart read every stride-th column, which is a convolution of stride 1 on those columns.
    down, across = windows
    for phase in range(min(across.stride, across.size)):
        columns = centered(_packed(padded[:, :, phase * across.dilation :: across.stride]), zero, work)
        own = weights[:, phase :: across.stride]
        part = _depthwise_by_lines(columns, own, [down, Window(own.shape[1], 1, across.dilation)], shape)
        sums = np.add(sums, part, out=part) if phase else part
    return sums.astype(result, copy=False)


def _depthwise_by_lines(padded: Array, weights: Array, windows: Sequence[Window], shape: Sequence[int]) -> Array:
    """At stride 1, what a tap reads for a line of the output is one run of memory: numpy's inner loop is that long."""
    taps = weights.shape[:2]
    lines = _patches(padded, windows, shape).transpose(0, 1, 3, 4, 2, 5).reshape(*shape[:2], *taps, -1)
    sums: Array = np.einsum("nyijx,ijx->nyx", lines, weights[:, :, None].repeat(shape[2], 2).reshape(*taps, -1))
    return sums.reshape(shape)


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
    moves, taps, sizes = [], [], []
    for step, window, count in zip(space, windows, shape[1:-1], strict=True):
        # A step that is never taken may be too long for numpy to hold.
        moves.append(step * window.stride if count > 1 else step)
        taps.append(step * window.dilation if window.size > 1 else step)
        sizes.append(window.size)
    return np.ndarray((*shape[:-1], *sizes, padded.shape[-1]), padded.dtype, padded, 0, (batch, *moves, *taps, channel))


def _packed(runs: Array) -> Array:
    """In C order. numpy copies short runs much faster if it takes each, the last axis, for one element."""
    if runs.flags.c_contiguous:
        return runs
    return runs.view(f"V{runs.shape[-1] * runs.itemsize}").copy().view(runs.dtype)
