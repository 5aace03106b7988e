from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tosa_ext
from tests.oracles import arm
from tests.resizes import resize_text, sampled
from tests.shared import shared_cases
from tosa_ext.sampling.axis import IDENTITY, Axis


def tosa_resize(shape, y, x, mode, element, result=None, op="tosa.resize"):
    text = resize_text(shape, y, x, f"mode = {mode}", element, result, op)
    return tosa_ext.transform(tosa_ext.parse(text), "infer-shapes")


@pytest.mark.parametrize("case", shared_cases("reported_faults.json", lambda case: case["kind"] == "tosa_resize"))
def test_reported_faults(case):
    given = case["params"]
    y = Axis(*given["scale"], given["offset"], given["border"])
    if case["right"] == "error":
        with pytest.raises(tosa_ext.Error, match="scale_y_d must be less than"):
            tosa_resize((1, given["input_len"], 1, 1), y, IDENTITY, given["mode"], "f32")
        return
    types = given["dtype"].split("->")
    image = np.array(given["input"], {"f32": np.float32, "i8": np.int8}[types[0]]).reshape(1, -1, 1, 1)
    (result,) = tosa_ext.run(tosa_resize(image.shape, y, IDENTITY, given["mode"], *types), image)
    assert result.ravel().tolist() == case["right"]


@pytest.mark.parametrize(
    ("mode", "element", "result", "dtype"),
    [
        ("NEAREST_NEIGHBOR", "i8", "i8", np.int8),
        ("NEAREST_NEIGHBOR", "i16", "i16", np.int16),
        ("NEAREST_NEIGHBOR", "f16", "f16", np.float16),
        ("BILINEAR", "i8", "i32", np.int8),
        ("BILINEAR", "i16", "i48", np.int16),
    ],
)
def test_arms_reference_model_gives_the_same_bits(mode, element, result, dtype):
    most = 127 if dtype == np.int8 else 32767
    image = np.random.default_rng(0).integers(-most - 1, most, (2, 5, 9, 7), endpoint=True).astype(dtype)
    module = tosa_resize(
        image.shape, Axis.between(5, 20, 2047, 500, -2047), sampled(9, 4, "half_pixel"), mode, element, result
    )
    np.testing.assert_array_equal(tosa_ext.run(module, image)[0], arm.run(module, image)[0], strict=True)


def blend_weights(axis, size):
    weights = np.zeros((axis.output_length(size), size))
    for position, row in enumerate(weights):
        below, distance = divmod(Fraction(position * axis.d + axis.offset, axis.n), 1)
        row[min(max(below, 0), size - 1)] += 1 - distance
        row[min(max(below + 1, 0), size - 1)] += distance
    return weights


sides = st.integers(1, 12)
floats = st.sampled_from([("f32", np.float32), ("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])


@given(sides, sides, sides, sides, floats)
def test_float_bilinear_is_the_exact_blend_rounded(height, width, out_height, out_width, types):
    y, x = sampled(height, out_height, "half_pixel"), sampled(width, out_width, "align_corners")
    image = np.random.default_rng(0).uniform(-1, 1, (1, height, width, 2)).astype(types[1])
    (result,) = tosa_ext.run(tosa_resize(image.shape, y, x, "BILINEAR", types[0]), image)
    right = np.einsum("yh,xw,nhwc->nyxc", blend_weights(y, height), blend_weights(x, width), image.astype(np.float64))
    # One rounding to the element type, after at most eight in f32.
    bound = float(ml_dtypes.finfo(types[1]).eps) / 2 + 8 * 2**-24
    np.testing.assert_allclose(result.astype(np.float64), right, rtol=0, atol=bound)


def test_the_rules_hold_at_run_time_for_dynamic_sizes():
    module = tosa_resize((1, None, 1, 1), Axis(1, 2, 0, 0), IDENTITY, "NEAREST_NEIGHBOR", "f32")
    with pytest.raises(tosa_ext.Error, match=r":6:\d+: error: 'tosa.resize' op .* must be divisible by scale_y_d = 2"):
        tosa_ext.run(module, np.zeros((1, 4, 1, 1), np.float32))
    with pytest.raises(tosa_ext.Error, match="must be less than 16384, got 16385"):
        tosa_ext.run(module, np.zeros((1, 16385, 1, 1), np.float32))


def test_an_integer_blend_that_could_overflow_is_refused():
    axis = Axis(5000, 5000, 0, 0)
    module = tosa_resize((1, 1, 1, 1), axis, axis, "BILINEAR", "i8", "i32", op="tosa_ext.resize")
    with pytest.raises(tosa_ext.Error, match="25000000 can overflow i32"):
        tosa_ext.run(module, np.full((1, 1, 1, 1), 127, np.int8))
