"""Pooling of `[batch, *space, channels]` images, with an undilated `Window` for each axis of space.

Padding takes no part: a window holds only what it covers of the image.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import DTypeLike

from tosa_ext import limits
from tosa_ext.kernels import Array
from tosa_ext.kernels.patches import Index, check_steps, packed
from tosa_ext.shapes.windows import Window


def window_max(image: Array, windows: Sequence[Window], ignore_nan: bool = False) -> Array:
    """With `ignore_nan`, only a window of nothing but NaN gives NaN."""
    if image.dtype.kind in "iu":
        return _pool(image, windows, np.maximum, np.iinfo(image.dtype).min, image.dtype)
    return _pool(image, windows, np.fmax if ignore_nan else np.maximum, np.nan if ignore_nan else -np.inf, image.dtype)


def window_sum(image: Array, windows: Sequence[Window], dtype: DTypeLike) -> Array:
    return _pool(image, windows, np.add, 0, dtype)


def window_counts(shape: Sequence[int], windows: Sequence[Window]) -> Array:
    """How many pixels of an image of this shape each window covers, as int64 `[*output space, 1]`."""
    spans = [ends - starts for starts, ends in map(_bounds, windows, shape[1:])]
    return reduce(np.multiply.outer, spans)[..., None]


def _bounds(window: Window, length: int) -> tuple[Array, Array]:
    starts = np.arange(window.output_length(length), dtype=np.int64) * window.stride - window.before
    return starts.clip(0, length), (starts + window.size).clip(0, length)


def _pool(image: Array, windows: Sequence[Window], combine: np.ufunc, initial: float, dtype: DTypeLike) -> Array:
    """One axis after another, and on each by taps or by windows, whichever are fewer."""
    sides = [(axis, window, window.output_length(image.shape[axis])) for axis, window in enumerate(windows, 1)]
    # Axes that shrink go first, so that nothing on the way is larger than both the image and the result.
    for axis, window, outputs in sorted(sides, key=lambda side: side[2] > image.shape[side[0]]):
        length = image.shape[axis]
        shape = (*image.shape[:axis], outputs, *image.shape[axis + 1 :])
        limits.WORK.check(math.prod(shape) * min(window.size, length))
        check_steps(min(window.size, outputs))
        before: Index = (slice(None),) * axis
        taps = list(window.taps(length, outputs)) if window.size <= outputs else []
        pack = _side_by_side if axis == len(windows) and window.stride > 1 else np.asarray
        if combine is np.maximum and len(taps) > 1 and taps[0][1] == taps[1][1] == slice(0, outputs):
            # Two taps that reach every output leave nothing to fill.
            pooled = np.maximum(pack(image[*before, taps.pop(0)[2]]), pack(image[*before, taps.pop(0)[2]]))
        else:
            pooled = np.full(shape, initial, dtype)
        if window.size <= outputs:
            for _, written, read in taps:
                combine(pooled[*before, written], pack(image[*before, read]), out=pooled[*before, written])
        else:
            for output, (start, end) in enumerate(zip(*_bounds(window, length), strict=True)):
                combine.reduce(image[*before, start:end], axis, dtype, pooled[*before, output], initial=initial)
        image = pooled
    return image


def _side_by_side(pixels: Array) -> Array:
    """The same pixels; a copy without gaps between them if they have so few channels that it pays."""
    return packed(pixels) if 1 < pixels.shape[-1] <= 64 and pixels.strides[-1] == pixels.itemsize else pixels
