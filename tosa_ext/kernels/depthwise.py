"""Depthwise convolution of NHWC images, on the terms of `convolution`."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.convolution import Filter, Output, centered_factors, usable_padding
from tosa_ext.kernels.matmul import centered
from tosa_ext.kernels.patches import MOST_SCRATCH, Index, Padding, output_shape, packed, taps, window_view
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.shapes.windows import Window

_RUN_ELEMENTS = 1536


def depthwise_convolution(image: ArrayType, filter: Filter, writer: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[height, width, channels * multiplier]`; output channel `c` reads channel `c // multiplier`."""
    weights, channels = filter.weights, filter.weights.shape[-1]
    if channels != image.shape[-1]:
        repeated = ArrayType((*image.shape[:-1], channels), image.dtype)
        limits.TENSOR_BYTES.check(math.prod(repeated.shape) * image.dtype.itemsize)
        convolve = depthwise_convolution(repeated, filter, writer)
        return lambda values: convolve(values.repeat(channels // image.shape[-1], -1))
    shape = output_shape(image, filter.windows, channels)
    output = Output.of(shape, image, filter, (0, 1), writer)
    limits.WORK.check(math.prod(shape[:-1]) * weights.size)
    if (padding := usable_padding(image, filter, output)) is None or weights.size * shape[2] > MOST_SCRATCH:
        return partial(_by_taps, filter, output)
    return partial(_by_lines, filter, output, _bands(filter.windows, shape), padding)


def _by_taps(filter: Filter, output: Output, image: Array) -> Array:
    sums = np.zeros(output.shape, output.work)
    values, weights = centered_factors(image, filter, output)
    for tap, written, read in taps(filter.windows, image.shape, output.shape):
        sums[written] += values[read] * weights[tap]
    return output.writer.whole(sums)


def _bands(windows: Sequence[Window], shape: Sequence[int]) -> list[tuple[Index, slice]]:
    """Runs of whole images, or of the lines of one: their place in the output, and the padded lines that they read."""
    (down, across), (batch, height, width, channels) = windows, shape
    read_for_a_line = width * channels * down.stride * min(across.stride, across.size)
    bands: list[tuple[Index, slice]] = []
    for block in blocks((batch, height), read_for_a_line // 2, down.extent // down.stride):
        if len(block) < 2:
            bands.append((block, slice(0, (height - 1) * down.stride + down.extent)))
        else:
            image, lines = slice(block[0], block[0] + 1), block[1]
            read = slice(lines.start * down.stride, (lines.stop - 1) * down.stride + down.extent)
            bands.append(((image, lines), read))
    return bands


def _by_lines(
    filter: Filter, output: Output, bands: Sequence[tuple[Index, slice]], padding: Padding, image: Array
) -> Array:
    """numpy is fast only on long runs of memory, so a run of a line's pixels, with their channels, is one axis.

    `einsum` adds the taps row by row, as LiteRT does. Keep that order: a hybrid layer quantizes the sums, so
    their last bit can change its results.
    """
    result = np.empty(output.shape, output.writer.dtype)
    weights = centered(filter.weights, filter.weight_zero, output.work)
    pixels = _pixels_in_a_run(*output.shape[2:])
    run_weights = weights[:, :, None].repeat(pixels, 2).reshape(*weights.shape[:2], -1)
    runs = output.shape[2] // pixels, run_weights.shape[2]
    for written, read in bands:
        out = result[written]
        sums = output.room_for_sums(out)
        padded = padding.lines(image[written[:1]], read)
        lines = _tap_lines(padded, filter, output, out.shape[1:3])
        np.einsum(
            "nyijrx,ijx->nyrx",
            lines.reshape(*lines.shape[:4], *runs),
            run_weights,
            out=sums.reshape(*out.shape[:2], *runs),
        )
        output.writer.write(out, sums)
    return result


def _pixels_in_a_run(width: int, channels: int) -> int:
    """A long line is cut into equal runs, so that the weights for a run stay in the first cache."""
    fewest = -(-width * channels // _RUN_ELEMENTS)
    return next((width // count for count in range(fewest, 2 * fewest) if width % count == 0), width)


def _tap_lines(band: Array, filter: Filter, output: Output, counts: Sequence[int]) -> Array:
    """What each tap reads of a padded band for each line of the output: `[batch, y, *window, x and channel]`."""
    (down, across), (height, width) = filter.windows, counts
    if across.stride == 1:
        patches = window_view(centered(band, filter.zero, output.work), filter.windows, counts)
        return patches.transpose(0, 1, 3, 4, 2, 5).reshape(len(band), height, down.size, across.size, -1)
    # A tap's pixels do not lie side by side, so they are gathered first, once for each line of the band.
    rows = band.reshape(-1, *band.shape[2:])
    gathered = centered(packed(window_view(rows, [across], [width]).swapaxes(1, 2)), filter.zero, output.work)
    lines = window_view(gathered.reshape(*band.shape[:2], -1), [down], [height])
    return lines.reshape(len(band), height, down.size, across.size, -1)
