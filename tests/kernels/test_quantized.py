"""The tuned kernels of quantized and activated values against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tosa_ext.errors import Error
from tosa_ext.kernels import activations
from tosa_ext.kernels.bilinear import Neighbours, interpolate
from tosa_ext.kernels.quantized.affine import Affine
from tosa_ext.kernels.quantized.multiplier import Multiplier
from tosa_ext.kernels.quantized.requantizing import requantizing, write_plainly

seeds = st.integers(0, 2**32)


def sums_near_steps(random, bias, multiplier, target):
    """For each channel, the sums around those at which the result changes, and some that saturate it."""
    low, high = target.range
    results = random.integers(low - 2, high + 3, (200, 1, len(bias))) - target.zero + 0.5
    real = np.ldexp(multiplier.mantissa, multiplier.exponent - 31)
    near = np.rint(results / real) + np.arange(-2, 3)[:, None] - bias
    return np.concatenate([near, random.integers(-(2**24), 2**24, (20, 5, len(bias)))]).clip(-(2**24), 2**24)


@settings(max_examples=150)
@given(st.sampled_from([np.int8, np.uint8, np.int16]), st.integers(-18, 3), st.integers(0, 24), st.booleans(), seeds)
def test_requantizing(dtype, exponent, bias_bits, is_relu, seed):
    random, limits = np.random.default_rng(seed), np.iinfo(dtype)
    target = Affine(np.dtype(dtype), zeros=(int(random.integers(limits.min, limits.max)),))
    bounds = (target.zero if is_relu else limits.min, int(random.integers(target.zero, limits.max + 1)))
    # Round mantissas make ties.
    mantissas = np.array([2**30, 3 << 29, 2**31 - 1, *random.integers(2**30, 2**31, 3)])
    multiplier = Multiplier(mantissas, exponent + random.integers(0, 3, 6))
    bias = random.integers(-(2**bias_bits), 2**bias_bits, 6)
    sums = sums_near_steps(random, bias, multiplier, target).astype(np.float32)
    expected = np.empty(sums.shape, dtype)
    write_plainly(bias, multiplier, target, bounds, expected, sums)
    np.testing.assert_array_equal(requantizing(bias, multiplier, target, bounds).whole(sums), expected, strict=True)


@pytest.mark.parametrize(("total", "bias", "real"), [(2**24, 2**31 - 2**24, 1e-9), (2**23, 0, 200.0)])
def test_requantizing_reports_an_overflow(total, bias, real):
    writer = requantizing(np.array([bias]), Multiplier.of([real]), Affine(np.dtype(np.int8)), (-128, 127))
    with pytest.raises(Error, match="overflows the runtime's 32 bits"):
        writer.whole(np.float32([[total]]))


@given(st.lists(st.sampled_from([-3.0, -0.5, 0.0, 0.25, 1.0, 1.5, np.inf]), min_size=2, max_size=2))
def test_prelu(slopes):
    alpha = np.float32(slopes)
    x = np.float32([-np.inf, -2, 0, 1e-40, 3, 3e38, np.inf, np.nan]).repeat(2).reshape(1, 2, 4, 2)
    with np.errstate(all="ignore"):
        result, expected = activations.prelu(x.shape, alpha)(x), np.where(x >= 0, x, x * alpha)
    np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(np.signbit(result)[x == -2], np.signbit(expected)[x == -2])


@pytest.mark.parametrize("step", [1 / 16, 1 / 2, 0.3])
def test_bilinear_bytes_are_the_sum_of_four_terms(step):
    image = np.random.default_rng(0).integers(0, 256, (1, 5, 5, 3)).astype(np.uint8)
    around = Neighbours.around(np.arange(-step, 4, step, np.float32), 5)
    terms = (
        image[:, ys][:, :, xs] * down[:, None, None] * across[:, None]
        for xs, across in around.sides()
        for ys, down in around.sides()
    )
    np.testing.assert_array_equal(interpolate(image, around, around), (sum(terms) + 0.5).astype(np.uint8))
