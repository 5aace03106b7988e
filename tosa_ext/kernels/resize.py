"""Resampling of NHWC images, as the TOSA spec's RESIZE defines it."""

from itertools import product
from typing import Any

import numpy as np

from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import blocks

_FEW_CHANNELS = 4


def sample_points(length: int, n: int, d: int, offset: int) -> tuple[Array, Array]:
    """For each output position, the pixel at or below its sample, and the distance from it in steps of 1/n."""
    fits = max(length * d + abs(offset), 2 * n) < 2**62
    positions = np.arange(length, dtype=np.int64 if fits else object) * d + offset
    return positions // n, positions % n


def clamp_indices(indices: Array, size: int) -> Array:
    return np.asarray(np.minimum(np.maximum(indices, 0), size - 1), np.intp)


def picking(image_type: ArrayType, rows: Array, columns: Array) -> PreparedKernel:
    """Gives `image[:, rows][:, :, columns]`, as a new array."""
    batch, height, width, channels = image_type.shape
    down, across = (0, 0) if 0 in image_type.shape else (_repeats(rows, height), _repeats(columns, width))

    def pick(image: Array) -> Array:
        planes = image.transpose(0, 3, 1, 2)
        if planes.flags.c_contiguous and not image.flags.c_contiguous:
            # NCHW data behind a transpose stays as it lies, so neither that transpose nor the one back copies it.
            picked = pick(planes.reshape(-1, height, width, 1))
            return picked.reshape(batch, channels, len(rows), len(columns)).transpose(0, 2, 3, 1)
        return _repeat_pixels(image, down, across) if down and across else _take_pixels(image, rows, columns)

    return pick


def _take_pixels(image: Array, rows: Array, columns: Array) -> Array:
    """Rows are taken on whichever side keeps the middle result small."""
    if len(rows) <= image.shape[1]:
        return _pick_columns(image.take(rows, axis=1), columns)
    return _pick_columns(image, columns).take(rows, axis=1)


def _pick_columns(image: Array, columns: Array) -> Array:
    batch, height, width, channels = image.shape
    if channels > _FEW_CHANNELS:
        return image.take(columns, axis=2)
    # `take` copies short runs slowly, so index single elements of the flattened row. No index wraps, but
    # that mode has the quickest loop.
    elements = (columns[:, None] * channels + np.arange(channels)).ravel()
    picked: Array = image.reshape(batch, height, width * channels).take(elements, axis=2, mode="wrap")
    return picked.reshape(batch, height, len(columns), channels)


def _repeats(indices: Array, size: int) -> int:
    """How often `indices` repeat each of `size` pixels in turn; 0 if they do anything else."""
    times = len(indices) // size
    return times if np.array_equal(indices, np.arange(size).repeat(times)) else 0


def _repeat_pixels(image: Array, down: int, across: int) -> Array:
    """A few rows at a time are widened, and copied to their places while they are still in the cache."""
    batch, height, width, channels = image.shape
    rows = image.reshape(batch * height, width, channels)
    result = np.empty((batch, height * down, width * across, channels), image.dtype)
    copies = result.reshape(len(rows), down, width * across, channels)
    for block in blocks(rows.shape[:1], width * channels * image.itemsize // 4):
        copies[block] = _widened(rows[block], across)[:, None]
    return result


def _widened(rows: Array, times: int) -> Array:
    """`rows.repeat(times, axis=1)`, which is slow for small pixels."""
    count, width, channels = rows.shape
    size = rows.itemsize
    if channels == 1 and size * times in (2, 4, 8):
        # Times 0x0101, a byte fills both halves of a word, and numpy multiplies many words at once.
        words = rows.view(f"u{size}").astype(f"u{size * times}", order="C")
        words *= sum(1 << 8 * size * copy for copy in range(times))
        return words.view(rows.dtype).reshape(count, -1, 1)
    if max(channels, times) > _FEW_CHANNELS:
        return rows.repeat(times, axis=1)
    wide = np.empty((count, width * times, channels), rows.dtype)
    for copy, channel in product(range(times), range(channels)):
        wide[:, copy::times, channel] = rows[:, :, channel]
    return wide


def blend_pixels(image: Array, rows: Array, dy: Array, unit_y: Any, columns: Array, dx: Array, unit_x: Any) -> Array:
    """The four neighbours of each sample, weighted by `dy` and `dx` out of their units, in the weights' type."""
    batch, height, width, channels = image.shape
    across = [
        (clamp_indices(columns + right, width), weights[:, None].repeat(channels, 1))
        for right, weights in enumerate((unit_x - dx, dx))
    ]
    result = np.empty((batch, len(rows), len(columns), channels), dy.dtype)
    for block in blocks(result.shape[1:2], batch * max(width, len(columns)) * channels):
        lines = [
            image[:, clamp_indices(rows[block] + down, height)].astype(dy.dtype) * weights[:, None, None]
            for down, weights in enumerate((unit_y - dy[block], dy[block]))
        ]
        total, *others = (_pick_columns(line, xs) * weights for line in lines for xs, weights in across)
        for term in others:
            total += term
        result[:, *block] = total
    return result
