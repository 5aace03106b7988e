"""Depthwise convolution of NHWC images, on the terms of `convolution`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.convolution import Filter
from tosa_ext.kernels.matmul import centered, sum_types
from tosa_ext.kernels.patches import MOST_SCRATCH, Index, output_shape, padded_shape, padding, steps, taps
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.shapes.windows import Window


def depthwise_convolution(form: ArrayType, filter: Filter, store: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[height, width, channels * multiplier]`; output channel `c` reads channel `c // multiplier`."""
    weights, windows, zero, weight_zero = filter
    if weights.shape[-1] != form.shape[-1]:
        repeated = ArrayType((*form.shape[:-1], weights.shape[-1]), form.dtype)
        limits.TENSOR_BYTES.check(math.prod(repeated.shape) * form.dtype.itemsize)
        stage = depthwise_convolution(repeated, filter, store)
        return lambda image: stage(image.repeat(weights.shape[-1] // image.shape[-1], -1))
    work, dtype = sum_types(form, zero, weights, weight_zero, (0, 1))
    shape, store = output_shape(form, windows, weights.shape[-1]), store or SumWriter.plain(dtype)
    limits.WORK.check(math.prod(shape[:-1]) * weights.size)

    def by_taps(image: Array) -> Array:
        sums, image, factors = np.zeros(shape, work), centered(image, zero, work), centered(weights, weight_zero, work)
        for tap, written, read in taps(windows, image.shape, shape):
            sums[written] += image[read] * factors[tap]
        return store.whole(sums)

    if (pad := padding(form, weights, windows, shape, zero)) is None or weights.size * shape[2] > MOST_SCRATCH:
        return by_taps
    bands, lines = list(_bands(windows, shape)), _lines(form, filter, shape, work)

    def by_lines(image: Array) -> Array:
        padded, result = pad(image), np.empty(shape, store.dtype)
        factors = centered(weights, weight_zero, work)[:, :, None].repeat(shape[2], 2).reshape(*weights.shape[:2], -1)
        for written, read in bands:
            out = result[written]
            store.write(out, np.einsum("nyijx,ijx->nyx", lines(padded[read]), factors).reshape(out.shape))
        return result

    return by_lines


def _bands(windows: Sequence[Window], shape: Sequence[int]) -> Iterator[tuple[Index, Index]]:
    """Runs of whole images, or of the lines of one: their place in the output, and in the padded image."""
    (down, across), (batch, height, width, channels) = windows, shape
    read = width * channels * down.stride * min(across.stride, across.size)
    for block in blocks((batch, height), read // 2, down.extent // down.stride):
        if len(block) < 2:
            yield block, block
        else:
            image, rows = block
            assert isinstance(image, int) and isinstance(rows, slice)
            alone, reach = slice(image, image + 1), (rows.stop - 1) * down.stride + down.extent
            yield (alone, rows), (alone, slice(rows.start * down.stride, reach))


def _lines(form: ArrayType, filter: Filter, shape: Sequence[int], work: np.dtype[Any]) -> PreparedKernel:
    """From a padded band to `[batch, y, *window, x and channel]`.

    What a tap reads for a line of the output is then one run of memory, and numpy's inner loop is that long.
    """
    (down, across), (_, height, width, channels) = filter.windows, shape
    extent, pixel, line = down.extent, channels * work.itemsize, width * channels
    picks = steps(across, channels * form.dtype.itemsize, width)[::-1]
    if across.stride == 1:
        row, tap = padded_shape(form, filter.windows)[2] * pixel, steps(across, pixel, width)[1]
    else:
        row, tap = across.size * width * pixel, width * pixel
    strides = (*steps(down, row, height), tap, work.itemsize)
    whole_pixel = np.dtype(f"V{channels * form.dtype.itemsize}")

    def lines(band: Array) -> Array:
        batch, rows = band.shape[:2]
        if across.stride > 1:
            # Each tap's pixels are gathered into a line. numpy is much faster if it takes a pixel for one element.
            pixels = np.ndarray((batch, rows, across.size, width), whole_pixel, band, 0, (*band.strides[:2], *picks))
            band = pixels.copy().view(band.dtype)
        sizes = (batch, (rows - extent) // down.stride + 1, down.size, across.size, line)
        return np.ndarray(sizes, work, centered(band, filter.zero, work), 0, (rows * row, *strides))

    return lines
