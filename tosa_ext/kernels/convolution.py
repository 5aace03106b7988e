"""Convolutions of `[batch, *space, channels]` images, with a `Window` for each axis of space.

Each takes the form of the image, and returns the function that convolves such images. That gives a new array of the
sums of `(image - zero) * (weights - weight_zero)`, typed as in `matmul`, or of what `store` makes of them. Padding adds
no term to a sum, so an infinite weight that lies on it gives no NaN.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array, ArrayType, PreparedKernel
from tosa_ext.kernels.blocks import blocks
from tosa_ext.kernels.matmul import centered, sum_types
from tosa_ext.kernels.patches import MOST_SCRATCH, output_shape, padded_shape, padding, patch_strides, taps
from tosa_ext.kernels.sum_writer import SumWriter
from tosa_ext.shapes.windows import Window

_BLAS_ROWS = 256
"""BLAS repacks the weights at each call, which a matrix of fewer rows does not repay."""


class Filter(NamedTuple):
    """The weights, where they lie, and the zero points of the image and of the weights."""

    weights: Array
    windows: Sequence[Window]
    zero: int = 0
    weight_zero: int = 0


def convolution(form: ArrayType, filter: Filter, store: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[outputs, *window, inputs]`. With fewer inputs than the image has channels, it is grouped."""
    weights, windows, zero, weight_zero = filter
    work, dtype = sum_types(form, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    shape, store = output_shape(form, windows, len(weights)), store or SumWriter.plain(dtype)
    limits.WORK.check(math.prod(shape[:-1]) * weights.size)
    if weights.shape[-1] != form.shape[-1]:
        return _grouped(form, filter, store)

    def by_taps(image: Array) -> Array:
        sums, image, factors = np.zeros(shape, work), centered(image, zero, work), centered(weights, weight_zero, work)
        for tap, written, read in taps(windows, image.shape, shape):
            sums[written] += image[read] @ factors[:, *tap].T
        return store.whole(sums)

    if (pad := padding(form, weights, windows, shape, zero)) is None:
        return by_taps
    depth = math.prod(weights.shape[1:])
    sizes = (*shape[:-1], *weights.shape[1:])
    strides = patch_strides(ArrayType(padded_shape(form, windows), form.dtype), windows, shape)
    bands = list(blocks(shape[:-1], max(depth, len(weights)) // 2, min(_BLAS_ROWS, MOST_SCRATCH // depth + 1)))

    def by_matrix(image: Array) -> Array:
        patches, result = np.ndarray(sizes, image.dtype, pad(image), 0, strides), np.empty(shape, store.dtype)
        matrix = centered(weights, weight_zero, work).reshape(-1, depth).T
        for band in bands:
            out = result[band]
            rows = centered(patches[band].reshape(-1, depth), zero, work)
            store.write(out, (rows @ matrix).reshape(out.shape))
        return result

    return by_matrix


def _grouped(form: ArrayType, filter: Filter, store: SumWriter) -> PreparedKernel:
    groups = form.shape[-1] // filter.weights.shape[-1]
    part = ArrayType((*form.shape[:-1], filter.weights.shape[-1]), form.dtype)
    stages = [convolution(part, filter._replace(weights=own)) for own in np.split(filter.weights, groups)]

    def by_groups(image: Array) -> Array:
        sums = [stage(channels) for stage, channels in zip(stages, np.split(image, groups, -1), strict=True)]
        return store.whole(np.concatenate(sums, -1))

    return by_groups


def transposed_convolution(form: ArrayType, filter: Filter, store: SumWriter | None = None) -> PreparedKernel:
    """Weights are `[outputs, *window, inputs]`. The windows slide over the output, so padding crops it."""
    weights, windows, zero, weight_zero = filter
    work, dtype = sum_types(form, zero, weights, weight_zero, tuple(range(1, weights.ndim)))
    shape = (form.shape[0], *map(Window.transposed_length, windows, form.shape[1:-1]), len(weights))
    limits.WORK.check(math.prod(form.shape[:-1]) * weights.size)

    def by_taps(image: Array) -> Array:
        sums, image, factors = np.zeros(shape, work), centered(image, zero, work), centered(weights, weight_zero, work)
        for tap, read, written in taps(windows, shape, image.shape):
            sums[written] += np.tensordot(image[read], factors[:, *tap], (-1, -1))
        return (store or SumWriter.plain(dtype)).whole(sums)

    return by_taps
