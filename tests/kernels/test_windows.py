"""The windowed kernels against loops over every output and tap."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from tosa_ext.errors import Error
from tosa_ext.kernels import ArrayType, blocks
from tosa_ext.kernels.convolution import Filter, convolution, transposed_convolution
from tosa_ext.kernels.depthwise import depthwise_convolution
from tosa_ext.kernels.matmul import matmul
from tosa_ext.kernels.pooling import window_counts, window_max, window_sum
from tosa_ext.shapes.windows import Window

small = st.integers(1, 3)
pads = st.integers(0, 3)
windows = st.builds(Window, small, small, small, pads, pads)
dtypes = st.sampled_from([np.int8, np.uint8, np.int16, np.float32])
seeds = st.integers(0, 2**32)


def at_once(prepare):
    return lambda image, *filter: prepare(ArrayType.of(image), Filter(*filter))(image)


convolve, convolve_transposed = at_once(convolution), at_once(transposed_convolution)
convolve_depthwise = at_once(depthwise_convolution)


def whole_numbers(random, shape, dtype):
    low, high = (-100, 100) if dtype == np.float32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return random.integers(low, high, shape, endpoint=True).astype(dtype)


def image_for(random, axes, channels, dtype):
    return whole_numbers(random, (2, *random.integers(1, 7, len(axes)), channels), dtype)


def covered(axes, grid, under):
    """Each position of the grid and tap, with the place that it covers."""
    for output in np.ndindex(*grid):
        for tap in np.ndindex(*(axis.size for axis in axes)):
            place = tuple(o * a.stride + k * a.dilation - a.before for o, k, a in zip(output, tap, axes, strict=True))
            if all(0 <= index < length for index, length in zip(place, under, strict=True)):
                yield output, tap, place


def grid_of(image, axes):
    return [
        len(range(0, length + a.before + a.after - (a.size - 1) * a.dilation, a.stride))
        for length, a in zip(image.shape[1:-1], axes, strict=True)
    ]


def looped_convolution(image, weights, axes):
    groups = image.shape[-1] // weights.shape[-1]
    sums = np.zeros((len(image), *grid_of(image, axes), len(weights)))
    for output, tap, place in covered(axes, sums.shape[1:-1], image.shape[1:-1]):
        inputs = image[:, *place].reshape(len(image), groups, -1).repeat(len(weights) // groups, 1)
        sums[:, *output] += (inputs * weights[:, *tap]).sum(-1)
    return sums


@given(st.lists(windows, min_size=1, max_size=3), small, small, dtypes, seeds)
def test_convolution(axes, groups, inputs, dtype, seed):
    random = np.random.default_rng(seed)
    image = image_for(random, axes, groups * inputs, dtype)
    weights = whole_numbers(random, (2 * groups, *(axis.size for axis in axes), inputs), dtype)
    expected = looped_convolution(image - np.float64(5), weights - np.float64(3), axes)
    np.testing.assert_array_equal(convolve(image, weights, axes, 5, 3), expected)


@pytest.mark.parametrize("axes", [[Window(3, 1, 1, 1, 1), Window(2)], [Window(2, 2), Window(3, 2)], [Window(1)] * 2])
def test_convolution_in_many_blocks(axes):
    random, window = np.random.default_rng(0), [axis.size for axis in axes]
    image, weights = whole_numbers(random, (2, 5, 300, 2), np.int8), whole_numbers(random, (2, *window, 2), np.int8)
    with mock.patch.object(blocks, "BLOCK_ELEMENTS", 1):
        np.testing.assert_array_equal(convolve(image, weights, axes), looped_convolution(1.0 * image, weights, axes))
        each_channel = looped_convolution(1.0 * image, np.moveaxis(weights[0], 2, 0)[..., None], axes)
        np.testing.assert_array_equal(convolve_depthwise(image, weights[0], axes), each_channel)


@given(small, small, dtypes, seeds)
def test_pointwise_convolution(groups, inputs, dtype, seed):
    random, axes = np.random.default_rng(seed), [Window(1)] * 2
    image = image_for(random, axes, groups * inputs, dtype)
    weights = whole_numbers(random, (2 * groups, 1, 1, inputs), dtype)
    expected = looped_convolution(image - np.float64(5), weights - np.float64(3), axes)
    np.testing.assert_array_equal(convolve(image, weights, axes, 5, 3), expected)


@given(st.lists(st.integers(1, 6), min_size=1, max_size=3), st.integers(1, 40))
def test_blocks_cover_each_position_once(shape, positions):
    visits = np.zeros(shape, int)
    for block in blocks.blocks(shape, blocks.BLOCK_ELEMENTS, positions):
        assert visits[block].size <= positions
        visits[block] += 1
    assert (visits == 1).all()


@given(st.tuples(windows, windows), small, small, dtypes, seeds)
def test_depthwise_is_a_group_for_each_channel(axes, channels, multiplier, dtype, seed):
    random = np.random.default_rng(seed)
    image = image_for(random, axes, channels, dtype)
    weights = whole_numbers(random, (axes[0].size, axes[1].size, channels * multiplier), dtype)
    expected = looped_convolution(image - np.float64(5), np.moveaxis(weights, 2, 0)[..., None] - np.float64(3), axes)
    np.testing.assert_array_equal(convolve_depthwise(image, weights, axes, 5, 3), expected)


@given(st.lists(st.builds(Window, small, small, small, st.integers(-2, 0), st.just(0)), min_size=2, max_size=2), seeds)
def test_transposed_convolution(axes, seed):
    random = np.random.default_rng(seed)
    image = image_for(random, axes, 3, np.int8)
    weights = whole_numbers(random, (2, axes[0].size, axes[1].size, 3), np.int8)
    sums = convolve_transposed(image, weights, axes, 5, 3)
    expected = np.zeros(sums.shape)
    for source, tap, place in covered(axes, image.shape[1:-1], sums.shape[1:-1]):
        expected[:, *place] += (image[:, *source] - 5.0) @ (weights[:, *tap] - 3.0).T
    np.testing.assert_array_equal(sums, expected)


def test_an_infinite_weight_on_the_padding_adds_nothing():
    image, axes = np.full((1, 1, 1, 1), 2, np.float32), [Window(1), Window(2, before=1)]
    weights = np.array([np.inf, 3], np.float32)
    assert convolve(image, weights.reshape(1, 1, 2, 1), axes).item() == 6
    assert convolve_depthwise(image, weights.reshape(1, 2, 1), axes).item() == 6


def test_wide_padding_is_not_allocated():
    far = Window(1, 10**6, 1, 10**6, 10**6)
    sums = convolve(np.full((1, 1, 1, 1), 2, np.int8), np.full((1, 1, 1, 1), 3, np.int8), [far, far])
    assert sums.ravel().tolist() == [0, 0, 0, 0, 6, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("value", "dtype", "depth"), [(127, np.int8, 1041), (32767, np.int16, 9), (2**28 + 1, np.int32, 3)]
)
def test_integer_sums_are_exact_past_each_float_type(value, dtype, depth):
    row = np.full((1, depth), value, dtype)
    assert matmul(row, row.T).item() == value * value * depth


@given(st.lists(st.builds(Window, st.integers(1, 5), small, st.just(1), pads, pads), min_size=2, max_size=2), seeds)
def test_pooling(axes, seed):
    image = image_for(np.random.default_rng(seed), axes, 2, np.int8)
    shape = (2, *grid_of(image, axes), 2)
    sums, greatest, counts = np.zeros(shape), np.full(shape, -128), np.zeros((*shape[1:-1], 1))
    for output, _, place in covered(axes, shape[1:-1], image.shape[1:-1]):
        sums[:, *output] += image[:, *place]
        greatest[:, *output] = np.maximum(greatest[:, *output], image[:, *place])
        counts[output] += 1
    np.testing.assert_array_equal(window_sum(image, axes, np.int32), sums)
    np.testing.assert_array_equal(window_max(image, axes), greatest)
    np.testing.assert_array_equal(window_counts(image.shape, axes), counts)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("axis", [Window(1), Window(2, 2), Window(3, 2, 2, 2, 2)])
@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda x: np.broadcast_to(x[0, 0, 0, 0], x.shape),
        lambda x: x[:, ::-1],
        lambda x: x.astype(bfloat16),
    ],
)
def test_any_layout_of_the_image(arrange, axis, channels):
    random, axes = np.random.default_rng(0), [axis, axis]
    image = arrange(whole_numbers(random, (1, 6, 4, channels), np.float32))
    weights = whole_numbers(random, (axis.size, axis.size, channels), np.float32)
    exact = image.astype(np.float64)
    dense, grouped = weights[None], np.moveaxis(weights, 2, 0)[..., None]
    np.testing.assert_array_equal(convolve(image, dense, axes), looped_convolution(exact, dense, axes))
    np.testing.assert_array_equal(convolve_depthwise(image, weights, axes), looped_convolution(exact, grouped, axes))


def ones(*shape):
    return np.broadcast_to(np.float32(1), shape)


@pytest.mark.parametrize(
    "job",
    [
        lambda: matmul(ones(2**14, 2**14), ones(2**14, 2**14)),
        lambda: convolve(ones(1, 4096, 4096, 1), ones(1, 2048, 2048, 1), [Window(2048)] * 2),
        lambda: convolve_depthwise(ones(1, 4096, 4096, 1), ones(2048, 2048, 1), [Window(2048)] * 2),
        lambda: convolve_depthwise(ones(1, 4096, 4096, 1), ones(1, 1, 65536), [Window(1, 2048)] * 2),
        lambda: convolve_transposed(ones(1, 1, 1, 1), ones(1, 2000, 2000, 1), [Window(2000)] * 2),
        lambda: window_max(ones(1, 2**22, 1, 1), [Window(2**21), Window(1)]),
    ],
)
def test_endless_work_is_refused(job):
    with pytest.raises(Error, match="over the limit"):
        job()


@pytest.mark.parametrize("size", [1, 3])
def test_filters_that_are_all_equal_give_equal_channels(size):
    """OpenBLAS's kernel for AVX2 adds the first eight channels in another order than the rest."""
    random, axes = np.random.default_rng(0), [Window(size)] * 2
    image, filter = random.random((1, 13, 13, 64), np.float32), random.random((1, size, size, 64), np.float32)
    result = convolve(image, filter.repeat(40, 0), axes)
    assert (result == result[..., :1]).all()
    np.testing.assert_allclose(result[..., :1], looped_convolution(image.astype(np.float64), filter, axes), rtol=1e-5)
