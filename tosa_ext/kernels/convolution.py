"""Convolutions of `[batch, *space, channels]` images, with a `Window` for each axis of space.

Each takes the type of the image, and returns the function that convolves such images. That gives a new array of the
sums of `(image - zero) * (weights - weight_zero)`, typed as in `matmul`, or of what a `SumWriter` makes of them.
Padding adds no term to a sum, so an infinite weight that lies on it gives no NaN.

The functions named `by_taps` are the definitions, and take any case. The others are faster where they apply.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import centered, is_surely_finite, sum_types
from tosa_ext.kernels.patches import MOST_SCRATCH, Index, Padding, output_shape, packed, taps, window_view
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.shapes.windows import Window

_BLAS_ROWS = 256
"""BLAS repacks the weights at each call, which a matrix of fewer rows does not repay."""
_FEW_WEIGHTS = 4096
"""Up to this many, it pays to lay the weights out as BLAS's kernels for small matrices need them."""
_ONE_PIXEL = Window(1)


class Filter(NamedTuple):
    """The weights, where they lie, and the zero points of the image and of the weights."""

    weights: Array
    windows: Sequence[Window]
    zero: int = 0
    weight_zero: int = 0


class Output(NamedTuple):
    """The result's shape, the type in which its sums are exact, and how they are stored."""

    shape: tuple[int, ...]
    work: np.dtype[Any]
    writer: SumWriter

    @staticmethod
    def of(
        shape: tuple[int, ...], image: ArrayType, filter: Filter, summed: tuple[int, ...], writer: SumWriter | None
    ) -> "Output":
        """`summed` has the axes of the weights that one sum runs over."""
        work, dtype = sum_types(image, filter.zero, filter.weights, filter.weight_zero, summed)
        return Output(shape, work, writer or SumWriter.plain(dtype))

    def room_for_sums(self, out: Array) -> Array:
        """For a part of the result: that part itself, if it has the type of the sums."""
        return out if out.dtype == self.work else np.empty(out.shape, self.work)


def usable_padding(image: ArrayType, filter: Filter, output: Output) -> Padding | None:
    """None if sums over a padded copy of the image would be wrong, or if that is far larger than the job."""
    padding, weights = Padding(image, filter.windows, filter.zero), filter.weights
    if padding.crops or 0 in output.shape or 0 in image.shape or not weights.size:
        return None
    if padding.adds_nothing:
        return padding
    if math.prod(padding.shape) > 4 * max(math.prod(image.shape), math.prod(output.shape)) + MOST_SCRATCH:
        return None
    return padding if is_surely_finite(weights) else None


def convolution(image: ArrayType, filter: Filter, writer: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[outputs, *window, inputs]`. With fewer inputs than the image has channels, it is grouped."""
    weights, windows = filter.weights, filter.windows
    shape = output_shape(image, windows, len(weights))
    output = Output.of(shape, image, filter, tuple(range(1, weights.ndim)), writer)
    limits.WORK.check(math.prod(shape[:-1]) * weights.size)
    if weights.shape[-1] == image.shape[-1] and _has_equal_float_filters(weights):
        output = output._replace(writer=output.writer.with_equal_channels())
    if windows.count(_ONE_PIXEL) == len(windows) and weights.size and 0 not in image.shape:
        return partial(_pointwise, filter, output, _bands(shape, image.shape[-1]))
    if weights.shape[-1] != image.shape[-1]:
        return _grouped(image, filter, output.writer)
    if (padding := usable_padding(image, filter, output)) is None:
        return partial(_by_taps, filter, output)
    return partial(_by_patches, filter, output, _bands(shape, weights.size // len(weights)), padding)


def _has_equal_float_filters(weights: Array) -> bool:
    """So it is in a model that was saved without its weights."""
    may_have = weights.dtype.kind == "f" and weights.size > 0 and weights.item(0) == weights.item(-weights[0].size)
    return may_have and bool((weights == weights[0]).all())


def _by_taps(filter: Filter, output: Output, image: Array) -> Array:
    sums = np.zeros(output.shape, output.work)
    values, weights = centered_factors(image, filter, output)
    for tap, written, read in taps(filter.windows, image.shape, output.shape):
        sums[written] += values[read] @ weights[:, *tap].T
    return output.writer.whole(sums)


def centered_factors(image: Array, filter: Filter, output: Output) -> tuple[Array, Array]:
    return centered(image, filter.zero, output.work), centered(filter.weights, filter.weight_zero, output.work)


def _bands(shape: Sequence[int], depth: int) -> list[Index]:
    """Runs of the output's pixels whose sums, and the `depth` values that each reads, fit in the cache."""
    return blocks(shape[:-1], max(depth // 2, shape[-1]), min(_BLAS_ROWS, MOST_SCRATCH // depth + 1))


def _weight_matrices(filter: Filter, output: Output, groups: int) -> Array:
    """`[group, input, output]`. They can be large, so a prepared kernel does not keep them."""
    weights = centered(filter.weights, filter.weight_zero, output.work)
    matrices = weights.reshape(groups, len(weights) // groups, -1).swapaxes(1, 2)
    return matrices.copy() if matrices.size <= _FEW_WEIGHTS else matrices


def _pointwise(filter: Filter, output: Output, bands: Sequence[Index], image: Array) -> Array:
    """With windows of one pixel, each group is a matrix product of the image as it lies in memory."""
    matrices = _weight_matrices(filter, output, image.shape[-1] // filter.weights.shape[-1])
    groups, inputs, outputs = matrices.shape
    result = np.empty(output.shape, output.writer.dtype)
    for band in bands:
        pixels, out = centered(image[band], filter.zero, output.work), result[band]
        sums = output.room_for_sums(out)
        by_group = sums.reshape(-1, groups, outputs).swapaxes(0, 1)
        np.matmul(pixels.reshape(-1, groups, inputs).swapaxes(0, 1), matrices, out=by_group)
        output.writer.write(out, sums)
    return result


def _by_patches(filter: Filter, output: Output, bands: Sequence[Index], padding: Padding, image: Array) -> Array:
    """Copies what each window covers into a row of a matrix, and multiplies that by the weights."""
    (matrix,) = _weight_matrices(filter, output, 1)
    patches = window_view(padding(image), filter.windows, output.shape[1:-1])
    if filter.windows[-1].dilation == 1:
        # The pixels in a line of a window lie side by side, and are copied as one.
        patches = patches.reshape(*patches.shape[:-2], -1)
    result = np.empty(output.shape, output.writer.dtype)
    for band in bands:
        rows, out = centered(packed(patches[band]), filter.zero, output.work), result[band]
        sums = output.room_for_sums(out)
        np.matmul(rows.reshape(-1, len(matrix)), matrix, out=sums.reshape(-1, output.shape[-1]))
        output.writer.write(out, sums)
    return result


def _grouped(image: ArrayType, filter: Filter, writer: SumWriter) -> PreparedKernel:
    groups = image.shape[-1] // filter.weights.shape[-1]
    part = ArrayType((*image.shape[:-1], filter.weights.shape[-1]), image.dtype)
    kernels = [convolution(part, filter._replace(weights=own)) for own in np.split(filter.weights, groups)]

    def by_groups(values: Array) -> Array:
        sums = [kernel(channels) for kernel, channels in zip(kernels, np.split(values, groups, -1), strict=True)]
        return writer.whole(np.concatenate(sums, -1))

    return by_groups


def transposed_convolution(image: ArrayType, filter: Filter, writer: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[outputs, *window, inputs]`. The windows slide over the output, so padding crops it."""
    weights = filter.weights
    shape = (image.shape[0], *map(Window.transposed_length, filter.windows, image.shape[1:-1]), len(weights))
    output = Output.of(shape, image, filter, tuple(range(1, weights.ndim)), writer)
    limits.WORK.check(math.prod(image.shape[:-1]) * weights.size)
    return partial(_transposed_by_taps, filter, output)


def _transposed_by_taps(filter: Filter, output: Output, image: Array) -> Array:
    sums = np.zeros(output.shape, output.work)
    values, weights = centered_factors(image, filter, output)
    for tap, read, written in taps(filter.windows, output.shape, image.shape):
        sums[written] += np.tensordot(values[read], weights[:, *tap], (-1, -1))
    return output.writer.whole(sums)
