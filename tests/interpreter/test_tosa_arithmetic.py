"""TOSA's integer arithmetic against Python's own integers, and the REQUIREs that only values can break."""

import math
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.tosa_programs import run_op


def run(op, result, *operands):
    """One op, such as `cast {...}`, whose result has this element type."""
    name, _, attributes = op.partition(" ")
    return run_op(name, *operands, attributes=attributes[1:-1], element=result)


def i8(*values):
    return np.array(values, np.int8)


def i32(*values):
    return np.array(values, np.int32)


def rescale(x, multiplier, shift, result="i32", output_zp=0, mode="SINGLE_ROUND"):
    flags = f"per_channel = true, scale32 = {str(multiplier.itemsize == 4).lower()}, rounding_mode = {mode}"
    op = f"rescale {{{flags}, input_unsigned = false, output_unsigned = false}}"
    return run(op, result, x, multiplier, shift, np.zeros(1, x.dtype), np.array([output_zp], f"int{result[1:]}"))


@st.composite
def scalings(draw):
    shift = draw(st.integers(2, 62))
    half = 2 ** (min(shift, 32) - 1)
    return draw(st.integers(-half, half - 1)), draw(st.integers(0, 2**31 - 1)), shift


@given(st.lists(scalings(), min_size=1, max_size=8), st.booleans(), st.sampled_from([8, 16, 32]))
def test_rescale(channels, double_round, bits):
    def scaled(value, multiplier, shift):
        product = value * multiplier
        if double_round and shift > 31:
            product += 2**30 if value >= 0 else -(2**30)
        rounded = math.floor(Fraction(product, 2**shift) + Fraction(1, 2))
        return min(max(rounded, -(2 ** (bits - 1))), 2 ** (bits - 1) - 1)

    values, multipliers, shifts = zip(*channels, strict=True)
    mode = "DOUBLE_ROUND" if double_round else "SINGLE_ROUND"
    result = rescale(i32(*values), i32(*multipliers), i8(*shifts), f"i{bits}", mode=mode)
    assert result.tolist() == [scaled(*channel) for channel in channels]


def test_inexact_rounding_is_that_of_f32():
    """Halves go to the even side, 24 bits are kept, and the greatest value does not wrap."""
    result = rescale(i32(2, 6, 2**24 + 1, 2**31 - 1), np.int16([1, 1, 4, 4]), i8(2, 2, 2, 2), mode="INEXACT_ROUND")
    assert result.tolist() == [0, 2, 2**24, 2**31 - 1]


def test_rescale_in_many_blocks():
    x = np.arange(-150_000, 150_000, dtype=np.int32).reshape(-1, 100, 3)
    np.testing.assert_array_equal(rescale(x, i32(1, 2, 3) << 20, i8(20, 20, 20)), x * [1, 2, 3])


@given(st.integers(0, 2**32))
def test_table_interpolates(seed):
    random = np.random.default_rng(seed)
    table, x = random.integers(-(2**14), 2**14, 513, np.int16), random.integers(-(2**15), 2**15, 64, np.int16)
    expected = np.interp(x, np.arange(-(2**15), 2**15 + 1, 128), table) * 128
    np.testing.assert_array_equal(run("table", "i32", x, table), expected)


def test_table_looks_up():
    assert run("table", "i8", i8(-128, 0, 127), np.arange(127, -129, -1, dtype=np.int8)).tolist() == [127, -1, -128]


def avg_pool(row):
    window = f"kernel = array<i64: 1, {row.size}>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
    zero = np.zeros(1, row.dtype)
    op = f"avg_pool2d {{acc_type = i32, {window}}}"
    return run(op, f"i{8 * row.itemsize}", row.reshape(1, 1, -1, 1), zero, zero).item()


@given(st.lists(st.integers(-128, 127), min_size=1, max_size=40))
def test_the_mean_rounds_half_away_from_zero(values):
    mean = Fraction(sum(values), len(values))
    assert avg_pool(i8(*values)) == math.copysign(math.floor(abs(mean) + Fraction(1, 2)), mean)


@given(st.integers(0, 2**32))
@settings(max_examples=25)
def test_a_mean_is_refused_just_if_a_partial_sum_overflows(seed):
    """Patches of one sign, in windows that are padded on every side, bring the running sums near the limit."""
    patches = np.random.default_rng(seed).choice(np.int16([-32768, 32767]), (4, 4))
    image = patches.repeat(180, 0).repeat(180, 1)
    spans = slice(0, 440), slice(280, 720)
    windows = [image[down, across].astype(np.int64) for down in spans for across in spans]
    window = "kernel = array<i64: 540, 540>, stride = array<i64: 380, 380>, pad = array<i64: 100, 100, 100, 100>"
    arguments = f"avg_pool2d {{acc_type = i32, {window}}}", "i16", image[None, ..., None], *np.zeros((2, 1), np.int16)
    if all(-(2**31) <= sums.min() <= sums.max() < 2**31 for sums in map(np.cumsum, windows)):
        assert run(*arguments).ravel().tolist() == [round(window.mean()) for window in windows]
    else:
        with pytest.raises(tosa_ext.Error, match="a partial sum of a window overflows i32"):
            run(*arguments)


def dot(values, weights):
    """With zero points of -128, a product reaches 255 * 255."""
    return run("matmul", "i32", values.reshape(1, 1, -1), weights.reshape(1, -1, 1), i8(-128), i8(0)).item()


@given(st.lists(st.tuples(st.sampled_from([-127, 127]), st.integers(30_000, 70_000)), min_size=1, max_size=4))
def test_a_sum_is_refused_just_if_a_partial_sum_overflows(runs):
    weights = np.concatenate([np.full(length, weight, np.int8) for weight, length in runs])
    partial = list(accumulate(255 * weight * length for weight, length in runs))
    if all(-(2**31) <= total < 2**31 for total in partial):
        assert dot(np.full_like(weights, 127), weights) == partial[-1]
    else:
        with pytest.raises(tosa_ext.Error, match="the accumulator overflows i32"):
            dot(np.full_like(weights, 127), weights)


def biased(bias):
    op = "conv2d {acc_type = i32, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}"
    one = np.ones((1, 1, 1, 1), np.int8)
    return run(op, "i32", one, one, i32(bias), i8(0), i8(0)).item()


def test_a_bias_may_reach_the_limit():
    assert biased(2**31 - 2) == 2**31 - 1


STEEP = np.array([-32768, 32767] + [0] * 511, np.int16)


def test_a_steep_step_of_a_table_is_no_fault_unless_it_is_used():
    assert run("table", "i32", np.zeros(1, np.int16), STEEP).item() == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: biased(2**31 - 1), "conv2d' op the sum plus the bias overflows i32: 2147483648"),
        (lambda: avg_pool(np.int16([32767, -32767]).repeat(70_000)), "a partial sum of a window overflows i32"),
        (lambda: rescale(i32(0), i32(-1), i8(30)), "multiplier must not be negative, got -1"),
        (lambda: rescale(i32(0), i32(1), i8(1)), "shift must be from 2 to 62, got 1"),
        (lambda: rescale(i32(0), i32(1), i8(63)), "shift must be from 2 to 62, got 63"),
        (lambda: rescale(i32(999, 128), i32(1, 1), i8(30, 8)), "value 128 is too large for shift 8"),
        (lambda: rescale(i32(2**30), np.int16([8]), i8(2)), "the scaled value overflows i32"),
        (lambda: rescale(i32(2**31 - 1), np.int16([4]), i8(2), "i8", 1), "plus output_zp overflows i32"),
        (lambda: run("table", "i32", np.int16([-32768]), STEEP), "entries of the table overflows i16"),
        (lambda: run("cast", "i8", np.float32([np.nan])), "cast' op input holds a NaN"),
        (
            lambda: run("apply_scale {rounding_mode = SINGLE_ROUND}", "i32", np.int64([2**47]), i32(2**30), i8(62)),
            "multiplier overflows",
        ),
    ],
)
def test_a_violated_require_is_an_error_at_the_op(attempt, message):
    with pytest.raises(tosa_ext.Error, match=f":2:.*{message}"):
        attempt()
