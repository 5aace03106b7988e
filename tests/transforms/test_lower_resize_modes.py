import itertools

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tosa_ext
from tests.oracles import arm
from tests.resizes import ROUND, SAMPLINGS, nearest, numbered, op_names, resize_text, right_pixels, sampled
from tosa_ext.sampling.axis import IDENTITY, Axis


def lowered(module):
    return tosa_ext.transform(module, "lower-resize-modes")


def picked(image, y, x, mode):
    return image[:, right_pixels(y, image.shape[1], mode)][:, :, right_pixels(x, image.shape[2], mode)]


sides = st.integers(1, 40) | st.integers(1, 700)


@given(sides, sides, sides, sides, st.sampled_from(SAMPLINGS), st.sampled_from(list(ROUND)), st.sampled_from([2, None]))
def test_both_stages_pick_the_right_pixels(height, width, out_height, out_width, sampling, mode, batch):
    y, x = sampled(height, out_height, sampling), sampled(width, out_width, sampling)
    module, image = nearest((batch, height, width, 2), y, x, mode), numbered((2, height, width, 2))
    for stage in (module, lowered(module)):
        np.testing.assert_array_equal(tosa_ext.run(stage, image)[0], picked(image, y, x, mode), strict=True)


@pytest.mark.parametrize(
    ("rows", "columns", "sampling", "mode"),
    [
        ((224, 7), (3, 11), "asymmetric", "CEIL"),
        ((224, 7), (224, 7), "half_pixel", "ROUND_PREFER_FLOOR"),
        ((3000, 2999), (2, 2), "half_pixel", "FLOOR"),
        ((2, 3), (3000, 2999), "align_corners", "CEIL"),
        ((2, 1200), (16, 1), "asymmetric", "FLOOR"),
        ((3, 2), (2, 1200), "half_pixel", "ROUND_PREFER_CEIL"),
        ((10007, 7919), (2, 3), "half_pixel", "ROUND_PREFER_FLOOR"),
        ((3, 5), (20000, 17000), "asymmetric", "FLOOR"),
        ((17000, 17000), (2, 3), "asymmetric", "FLOOR"),
    ],
)
def test_arms_reference_model_agrees(rows, columns, sampling, mode):
    y, x = sampled(*rows, sampling), sampled(*columns, sampling)
    image = numbered((2, rows[0], columns[0], 1))
    module = lowered(nearest(image.shape, y, x, mode))
    assert "gather" not in op_names(module)
    np.testing.assert_array_equal(arm.run(module, image)[0], picked(image, y, x, mode), strict=True)


@pytest.mark.parametrize(("element", "dtype"), [("i8", np.int8), ("i16", np.int16), ("f16", np.float16)])
def test_pieces_are_legal_in_each_type(element, dtype):
    x, image = Axis.between(20, 900, 3, 1, -700), numbered((1, 1, 20, 1)).astype(dtype)
    module = lowered(nearest(image.shape, IDENTITY, x, "FLOOR", element))
    assert "concat" in op_names(module)
    np.testing.assert_array_equal(arm.run(module, image)[0], picked(image, IDENTITY, x, "FLOOR"), strict=True)


@pytest.mark.parametrize("shape", [(1, 2_000_003, 1, 2), (2, 2, 2_000_003, 1)])
def test_a_side_too_long_for_pieces_is_gathered(shape):
    axis = sampled(2_000_003, 1009, "half_pixel")
    y, x = (axis, IDENTITY) if shape[1] > 2 else (IDENTITY, axis)
    module, image = lowered(nearest(shape, y, x, "FLOOR")), numbered(shape)
    assert op_names(module).count("gather") == 1
    for run in (tosa_ext.run, arm.run):
        np.testing.assert_array_equal(run(module, image)[0], picked(image, y, x, "FLOOR"), strict=True)


@pytest.mark.parametrize("mode", ROUND)
def test_one_lowering_serves_every_dynamic_size(mode):
    y, x = Axis(3, 1, 0, 2), Axis(40000, 20000, -10000, 10000)
    module = lowered(nearest((None, None, None, 1), y, x, mode))
    assert op_names(module) == ["resize"]
    for shape in itertools.product((1, 2), (1, 2, 7), (1, 5), (1,)):
        image = numbered(shape)
        np.testing.assert_array_equal(tosa_ext.run(module, image)[0], picked(image, y, x, mode), strict=True)


def test_bf16_keeps_clear_of_its_rounding():
    # In bf16, 128/257 rounds to 0.5, so a plain tosa.resize with this scale takes the wrong neighbour once.
    image = np.array([1, 2], ml_dtypes.bfloat16).reshape(1, 2, 1, 1)
    axis, right = Axis(257, 2, 0, 1), [1] * 65 + [2] * 65
    plain = tosa_ext.parse(
        resize_text(image.shape, axis, IDENTITY, "mode = NEAREST_NEIGHBOR", "bf16", op="tosa.resize")
    )
    assert tosa_ext.run(plain, image)[0].ravel().tolist() == [1] * 64 + [2] * 66
    module = nearest(image.shape, axis, IDENTITY, "ROUND_PREFER_CEIL", "bf16")
    for stage in (module, lowered(module)):
        assert tosa_ext.run(stage, image)[0].ravel().tolist() == right


@pytest.mark.parametrize(
    ("size", "axis", "right"),
    [
        (2, Axis(8192, 4096, 0, 4096), [0, 2, 4, 4]),
        (3, Axis(2, 99, 1, -3), [2]),
        (1, Axis(1, 1, 0, 2), [0, 0, 0]),
    ],
)
def test_float_bilinear_is_restated_within_the_limits(size, axis, right):
    image = 4 * numbered((1, size, 1, 1)) + 8
    text = resize_text(image.shape, axis, IDENTITY, "mode = BILINEAR, nearest_mode = FLOOR")
    module = tosa_ext.transform(tosa_ext.parse(text), "infer-shapes,lower-resize-modes")
    np.testing.assert_allclose(arm.run(module, image)[0].ravel(), np.add(right, 8), rtol=2**-22)


def test_the_source_module_is_left_alone_when_lowering_fails():
    module = nearest((1, None, 4, 1), Axis(4, 1, 0, 3), IDENTITY, "CEIL")
    before = tosa_ext.to_text(module)
    with pytest.raises(tosa_ext.Error, match=r"border_y must be in .* got 4; .*--input-shape"):
        lowered(module)
    assert tosa_ext.to_text(module) == before


@pytest.mark.exhaustive
@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("mode", ROUND)
def test_all_small_resizes_through_the_pass(sampling, mode):
    for size, length in itertools.product(range(1, 33), repeat=2):
        axis, image = sampled(size, length, sampling), numbered((1, size, 1, 1))
        module = tosa_ext.transform(nearest(image.shape, axis, IDENTITY, mode), "lower-resize-modes,tosa-validate")
        assert tosa_ext.run(module, image)[0].ravel().tolist() == right_pixels(axis, size, mode)
