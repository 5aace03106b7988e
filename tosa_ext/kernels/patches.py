"""What the windows of a convolution cover of `[batch, *space, channels]` images."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.shapes.windows import Window

Index: TypeAlias = tuple[Any, ...]

MOST_SCRATCH = 1 << 22
"""The elements that a fast way may allocate beyond what the job's own size warrants."""

_STEP_WORK = 1 << 20
"""About as many products as BLAS does in the time of one step in Python."""


def check_steps(count: int) -> None:
    limits.WORK.check(count * _STEP_WORK)


def output_shape(image: ArrayType, windows: Sequence[Window], channels: int) -> tuple[int, ...]:
    return (image.shape[0], *map(Window.output_length, windows, image.shape[1:-1]), channels)


def padded_shape(image: ArrayType, windows: Sequence[Window]) -> tuple[int, ...]:
    space = [window.before + length + window.after for window, length in zip(windows, image.shape[1:-1], strict=True)]
    return (image.shape[0], *space, image.shape[-1])


def taps(windows: Sequence[Window], under: Sequence[int], over: Sequence[int]) -> Iterator[tuple[Index, Index, Index]]:
    """`Window.taps` for all axes at once: `under` is the shape that the windows slide on, `over` that of their grid."""
    each_axis = [list(own) for own in map(Window.taps, windows, under[1:], over[1:])]
    check_steps(math.prod(map(len, each_axis)))
    for axes in product(*each_axis):
        tap, grid, covered = zip(*axes, strict=True)
        yield tap, (slice(None), *grid), (slice(None), *covered)


def padding(
    image: ArrayType, weights: Array, windows: Sequence[Window], shape: Sequence[int], zero: int
) -> PreparedKernel | None:
    """Gives the padded image, in C order. None if sums over that would be wrong, or it is far larger than the job."""
    if 0 in (*shape, *image.shape, weights.size) or any(min(window.before, window.after) < 0 for window in windows):
        return None
    wide = padded_shape(image, windows)
    if wide == image.shape:
        return np.ascontiguousarray
    if math.prod(wide) > 4 * max(math.prod(image.shape), math.prod(shape)) + MOST_SCRATCH:
        return None
    if image.dtype.kind not in "iu" and not np.isfinite(weights).all():
        return None
    spans = zip(windows, image.shape[1:-1], strict=True)
    inside = (slice(None), *(slice(window.before, window.before + length) for window, length in spans))

    def pad(values: Array) -> Array:
        padded = np.full(wide, zero, values.dtype) if zero else np.zeros(wide, values.dtype)
        padded[inside] = values
        return padded

    return pad


def steps(window: Window, pixel: int, count: int) -> tuple[int, int]:
    """The bytes between `count` windows, and between taps. A step never taken may be too long for numpy to hold."""
    return pixel * window.stride if count > 1 else pixel, pixel * window.dilation if window.size > 1 else pixel


def patch_strides(padded: ArrayType, windows: Sequence[Window], shape: Sequence[int]) -> tuple[int, ...]:
    """Of the view `[batch, *output space, *window, channels]` of an array in C order."""
    batch, *space, channel = (
        math.prod(padded.shape[axis + 1 :]) * padded.dtype.itemsize for axis in range(len(padded.shape))
    )
    moves, reaches = zip(*map(steps, windows, space, shape[1:-1]), strict=True)
    return (batch, *moves, *reaches, channel)
