"""Resampling of NHWC images, as the TOSA spec's RESIZE defines it."""

from typing import Any

import numpy as np

from tosa_ext.kernels import Array

_FEW_CHANNELS = 4


def sample_points(length: int, n: int, d: int, offset: int) -> tuple[Array, Array]:
    """For each output position, the pixel at or below its sample, and the distance from it in steps of 1/n."""
    fits = max(length * d + abs(offset), 2 * n) < 2**62
    positions = np.arange(length, dtype=np.int64 if fits else object) * d + offset
    return positions // n, positions % n


def clamp_indices(indices: Array, size: int) -> Array:
    return np.asarray(np.minimum(np.maximum(indices, 0), size - 1), np.intp)


def pick_pixels(image: Array, rows: Array, columns: Array) -> Array:
    """`image[:, rows][:, :, columns]`, taking rows on whichever side keeps the middle result small."""
    if len(rows) <= image.shape[1]:
        return _pick_columns(image.take(rows, axis=1), columns)
    return _pick_columns(image, columns).take(rows, axis=1)


def _pick_columns(image: Array, columns: Array) -> Array:
    batch, height, width, channels = image.shape
    if channels > _FEW_CHANNELS:
        return image.take(columns, axis=2)
    # `take` copies short runs slowly, so index single elements of the flattened row.
    elements = (columns[:, None] * channels + np.arange(channels)).ravel()
    picked: Array = image.reshape(batch, height, width * channels).take(elements, axis=2)
    return picked.reshape(batch, height, len(columns), channels)


def blend_pixels(image: Array, rows: Array, dy: Array, unit_y: Any, columns: Array, dx: Array, unit_x: Any) -> Array:
    """The four neighbours of each sample, weighted by `dy` and `dx` out of their units, in the weights' type."""
    _, height, width, _ = image.shape
    dy, dx = dy[:, None, None], dx[:, None]

    def corner(down: int, right: int, weight_y: Array, weight_x: Array) -> Array:
        pixels = pick_pixels(image, clamp_indices(rows + down, height), clamp_indices(columns + right, width))
        weighted: Array = pixels.astype(dy.dtype, copy=False)
        weighted *= weight_y
        weighted *= weight_x
        return weighted

    total = corner(0, 0, unit_y - dy, unit_x - dx)
    total += corner(0, 1, unit_y - dy, dx)
    total += corner(1, 0, dy, unit_x - dx)
    total += corner(1, 1, dy, dx)
    return total
