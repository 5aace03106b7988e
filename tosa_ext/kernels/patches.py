"""What the windows of a convolution cover of `[batch, *space, channels]` images."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType
from tosa_ext.shapes.windows import Window

Index: TypeAlias = tuple[Any, ...]

MOST_SCRATCH = 1 << 22
"""The elements that a fast way may allocate beyond what the job's own size warrants."""

_STEP_WORK = 1 << 20
"""About as many products as BLAS does in the time of one step in Python."""
_FEW_CHANNELS = 4


def check_steps(count: int) -> None:
    """A loop in Python counts towards the limit on work."""
    limits.WORK.check(count * _STEP_WORK)


def output_shape(image: ArrayType, windows: Sequence[Window], channels: int) -> tuple[int, ...]:
    return (image.shape[0], *map(Window.output_length, windows, image.shape[1:-1]), channels)


def taps(windows: Sequence[Window], under: Sequence[int], over: Sequence[int]) -> Iterator[tuple[Index, Index, Index]]:
    """`Window.taps` for all axes at once: `under` is the shape that the windows slide on, `over` that of their grid."""
    each_axis = [list(own) for own in map(Window.taps, windows, under[1:], over[1:])]
    check_steps(math.prod(map(len, each_axis)))
    for axes in product(*each_axis):
        tap, grid, covered = zip(*axes, strict=True)
        yield tap, (slice(None), *grid), (slice(None), *covered)


class Padding:
    """Surrounds images of one shape with their zero point, so that every window lies wholly on them."""

    def __init__(self, image: ArrayType, windows: Sequence[Window], zero: int) -> None:
        shape, inside = list(image.shape), [slice(None)]
        self.crops = False
        """Whether some of the padding is negative, which this class cannot do."""
        for axis, (_, _, _, before, after) in enumerate(windows, 1):
            inside.append(slice(before, before + shape[axis]))
            shape[axis] += before + after
            self.crops |= before < 0 or after < 0
        self.shape = tuple(shape)
        self.adds_nothing = self.shape == image.shape
        self._inside, self._zero = tuple(inside), zero

    def __call__(self, image: Array) -> Array:
        """The padded image, in C order."""
        if self.adds_nothing:
            return np.ascontiguousarray(image)
        padded = np.full(self.shape, self._zero, image.dtype) if self._zero else np.zeros(self.shape, image.dtype)
        inside = padded[self._inside]
        if image.shape[-1] <= _FEW_CHANNELS and image.strides[-1] > image.itemsize:
            # The image lies in memory as planes, and numpy would copy it in runs of one pixel.
            for channel in range(image.shape[-1]):
                inside[..., channel] = image[..., channel]
        else:
            inside[...] = image
        return padded

    def lines(self, image: Array, lines: slice) -> Array:
        """Just these lines of the padded image, in C order. Unlike the whole, they fit in the cache."""
        before, stop = self._inside[1].start, min(lines.stop, self.shape[1])
        covered = image[:, max(lines.start - before, 0) : max(stop - before, 0)]
        if self.adds_nothing:
            return np.ascontiguousarray(covered)
        padded = np.full((len(image), stop - lines.start, *self.shape[2:]), self._zero, image.dtype)
        first = max(before - lines.start, 0)
        padded[:, first : first + covered.shape[1], *self._inside[2:]] = covered
        return padded


def window_view(padded: Array, windows: Sequence[Window], counts: Sequence[int]) -> Array:
    """A view `[batch, *counts, *window, channels]` of an array in C order, with `counts` windows along its axes.

    It is numpy's `sliding_window_view` with strides and dilations, and takes a tenth of the time to make.
    """
    batch_step, *pixel_steps, channel_step = padded.strides
    sizes, window_steps, tap_steps = [], [], []
    for (size, stride, dilation, _, _), count, step in zip(windows, counts, pixel_steps, strict=True):
        sizes.append(size)
        # A step that is never taken may be too long for numpy to hold.
        window_steps.append(step * stride if count > 1 else step)
        tap_steps.append(step * dilation if size > 1 else step)
    shape = (len(padded), *counts, *sizes, padded.shape[-1])
    return np.ndarray(shape, padded.dtype, padded, 0, (batch_step, *window_steps, *tap_steps, channel_step))


def packed(view: Array) -> Array:
    """A copy in C order of a view whose last axis is one run of memory.

    numpy is slow to copy short runs of numbers, and several times as fast if it takes each run for one element.
    """
    return view.view(f"V{view.shape[-1] * view.itemsize}").copy().view(view.dtype)
