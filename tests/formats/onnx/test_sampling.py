"""One node at a time: which pixels it reads, in any layout and element type."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.formats.onnx.models import assert_like_runtime, load, lowered, one_node, ramp, refusal, signatures
from tests.fuzz.harness import counts
from tests.oracles import arm, onnx_tools
from tosa_ext.sampling.onnx import simplest_fraction

HALF = Fraction(1, 2)
ROUNDINGS = {
    "round_prefer_floor": lambda x: math.ceil(x - HALF),
    "round_prefer_ceil": lambda x: math.floor(x + HALF),
    "floor": math.floor,
    "ceil": math.ceil,
}
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
EVERY_COORDINATES = [*COORDINATES, "tf_half_pixel_for_nn"]


def samples(coordinates, size, scale):
    """The operator's documented formulas, position by position."""
    length = math.floor(size * scale)
    for o in range(length):
        centre = (o + HALF) / scale
        yield {
            "half_pixel": centre - HALF,
            "half_pixel_symmetric": Fraction(size, 2) * (1 - length / (size * scale)) + centre - HALF,
            "pytorch_half_pixel": centre - HALF if length > 1 else 0,
            "align_corners": Fraction(o * (size - 1), length - 1) if length > 1 else 0,
            "asymmetric": o / scale,
            "tf_half_pixel_for_nn": centre,
        }[coordinates]


def exact(data, scales, coordinates, rounding):
    """Nearest with that rounding, or linear without one."""
    for axis, scale in enumerate(scales):
        if scale != 1:
            points = list(samples(coordinates, data.shape[axis], scale))
            if rounding:
                data = data.take([ROUNDINGS[rounding](x) for x in points], axis, mode="clip")
            else:
                grid, at = np.arange(data.shape[axis]), np.array(points, float)
                data = np.apply_along_axis(lambda row, at=at, grid=grid: np.interp(at, grid, row), axis, data)
    return data


def node_for(shape, scales, coordinates, rounding, by_sizes=False):
    target = {"scales": [float(scale) for scale in scales]}
    if by_sizes:
        target = {"sizes": [int(size * scale) for size, scale in zip(shape, scales, strict=True)]}
    mode = {"nearest_mode": rounding} if rounding else {"mode": "linear"}
    return one_node(shape, **target, **mode, coordinate_transformation_mode=coordinates)


@st.composite
def resizes(draw, ranks, most):
    shape = draw(st.lists(st.integers(1, most), min_size=ranks[0], max_size=ranks[1]))
    by_sizes = draw(st.booleans())
    scales = []
    for size in shape:
        denominator = size if by_sizes else draw(st.integers(1, 12))
        numerators = st.integers(math.ceil(denominator / size), 3 * denominator)
        scales.append(Fraction(draw(numerators | st.just(denominator)), denominator))
    return shape, scales, by_sizes


@counts(50, 250)
def test_equals_exact_fractions(count):
    cases = resizes((1, 2), 40) | resizes((3, 6), 4)
    drawn = given(cases, st.sampled_from(EVERY_COORDINATES), st.sampled_from([*ROUNDINGS, None]))
    settings(max_examples=count)(drawn(assert_exact))()


def assert_exact(resize, coordinates, rounding):
    shape, scales, by_sizes = resize
    module = load(node_for(shape, scales, coordinates, rounding, by_sizes))
    data = np.random.default_rng(0).random(shape, np.float32)
    (result,) = tosa_ext.run(lowered(module) if rounding else module, data)
    expected = exact(data, scales, coordinates, rounding).astype(np.float32)
    np.testing.assert_allclose(result, expected, rtol=0, atol=0 if rounding else 1e-6, strict=True)


@pytest.mark.parametrize("oracle", [onnx_tools.runtime, onnx_tools.reference], ids=["runtime", "reference"])
@counts(20, 100)
def test_equals_onnx_tools_away_from_ties(oracle, count):
    drawn = given(resizes((2, 2), 20), st.sampled_from(COORDINATES), st.sampled_from([*ROUNDINGS, None]))
    settings(max_examples=count)(drawn(assert_like_tool))(oracle)


def assert_like_tool(oracle, resize, coordinates, rounding):
    shape, scales, by_sizes = resize
    for size, scale in zip(shape, scales, strict=True):
        # The symmetric mode's offset holds a quotient that float32 rounds, whatever the scale is.
        if Fraction(float(np.float32(scale))) != scale or coordinates == "half_pixel_symmetric":
            assume(by_sizes or (size * scale).denominator > 1 or float(np.float32(scale)) == scale)
            tie = HALF if "round" in (rounding or "") else 0
            assume(not rounding or all(x % 1 != tie or x == 0 for x in samples(coordinates, size, scale)))
    model = node_for(shape, scales, coordinates, rounding, by_sizes)
    data = np.random.default_rng(0).random(shape, np.float32)
    (result,) = tosa_ext.run(load(model), data)
    assume(result.shape != data.shape)  # ONNX Runtime then copies its input, whatever the scales
    np.testing.assert_allclose(result, oracle(model, {"x": data})[0], rtol=0, atol=0 if rounding else 1e-5, strict=True)


@pytest.mark.parametrize("rounding", [*ROUNDINGS, None])
@pytest.mark.parametrize("coordinates", EVERY_COORDINATES)
def test_whole_scales_stay_dynamic(coordinates, rounding):
    scales = [Fraction(scale) for scale in (1, 1, 2, 2 if coordinates == "align_corners" else 3)]
    model = node_for([None, 2, None, None], scales, coordinates, rounding)
    if coordinates == "align_corners" and not rounding:
        assert "--input-shape" in refusal(model).message
        return
    module = load(model)
    assert signatures(module) == ["?x2x?x?xf32 -> ?x2x?x?xf32"]
    for height, width in (1, 1), (2, 7), (13, 4), (3, 50):
        data = ramp(2, 2, height, width)
        expected = exact(data, scales, coordinates, rounding)
        np.testing.assert_allclose(tosa_ext.run(module, data)[0], expected, rtol=1e-6 * (not rounding))


@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 3, 2, 3, 4)])
def test_other_ranks_keep_a_dynamic_batch(shape):
    model = one_node([None, *shape[1:]], scales=[1, 1, *[2.5] * (len(shape) - 2)])
    assert_like_runtime(model, lowered(load(model)), {"x": ramp(*shape)})


@pytest.mark.parametrize(
    ("shape", "scales"),
    [([5], [2]), ([2, 3, 4], [2, 1, 2]), ([1, 4, 5, 3], [1, 2, 2, 1]), ([2] * 4, [2] * 4), ([2] * 5, [1, 1, 2, 2, 3]),
     ([1, 2, 3, 4], [1] * 4)],
)  # fmt: skip
def test_layouts_are_legal_tosa(shape, scales):
    model = one_node(shape, scales)
    assert_like_runtime(model, lowered(load(model)), {"x": ramp(*shape)}, arm.run)


def test_nhwc_needs_no_transpose():
    assert "transpose" not in tosa_ext.to_text(load(one_node([1, 4, 5, 3], [1, 2, 2, 1])))


@pytest.mark.parametrize(("op", "opset"), [("Upsample", 7), ("Upsample", 9), ("Resize", 10), ("Resize", 11)])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_opsets(op, opset, mode):
    model = one_node([1, 2, 7, 6], [1, 1, 0.625 if op == "Resize" else 3, 1.75], opset=opset, op=op, mode=mode)
    data = ramp(1, 2, 7, 6)
    (result,) = tosa_ext.run(lowered(load(model)), data)
    np.testing.assert_allclose(result, onnx_tools.runtime(model, {"x": data})[0], rtol=1e-6, strict=True)


def test_opset_11_sizes_come_with_empty_scales():
    model = one_node([1, 1, 2, 4], sizes=[1, 1, 8, 8], opset=11, coordinate_transformation_mode="tf_half_pixel_for_nn")
    assert_like_runtime(model, load(model), {"x": ramp(1, 1, 2, 4)})


@pytest.mark.parametrize(("policy", "sides"), [("stretch", "5x6"), ("not_larger", "3x6"), ("not_smaller", "5x12")])
def test_aspect_ratio_rounds_half_up(policy, sides):
    model = one_node([None, 2, 5, 12], sizes=[6, 5], axes=[-1, 2], keep_aspect_ratio_policy=policy)
    module = load(model)
    assert signatures(module) == [f"?x2x5x12xf32 -> ?x2x{sides}xf32"]
    data = ramp(1, 2, 5, 12)
    np.testing.assert_array_equal(tosa_ext.run(module, data)[0], onnx_tools.reference(model, {"x": data})[0])


@pytest.mark.parametrize(("size", "scale", "length"), [(10, 0.7, 7), (11, 13 / 11, 13)])
def test_length_comes_from_the_fraction(size, scale, length):
    # As float32, each of these scales is just below its fraction.
    assert signatures(load(one_node([size], [scale]))) == [f"{size}xf32 -> {length}xf32"]


def test_a_scale_that_keeps_the_length_still_samples():
    assert tosa_ext.run(load(one_node([4], [1.2], nearest_mode="floor")), ramp(4))[0].tolist() == [0, 0, 1, 2]


def test_exclude_outside():
    model = one_node([3, 5], [2, 1.75], mode="linear", exclude_outside=1)
    expected = onnx_tools.reference(model, {"x": ramp(3, 5)})[0]
    np.testing.assert_allclose(tosa_ext.run(load(model), ramp(3, 5))[0], expected, rtol=1e-6)
    assert tosa_ext.run(load(one_node([2], [2], exclude_outside=1)), ramp(2))[0].tolist() == [0, 0, 1, 1]
    assert "exclude_outside" in refusal(one_node([2], [2], nearest_mode="floor", exclude_outside=1)).message


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.int8, np.uint8, np.int16])
def test_element_types(dtype):
    data = ramp(1, 4, 8, 8, dtype=dtype)
    (result,) = tosa_ext.run(lowered(load(one_node(data.shape, [1, 1, 2, 3], dtype=dtype))), data)
    np.testing.assert_array_equal(result, data.repeat(2, 2).repeat(3, 3), strict=True)


def test_uint8_on_arms_tools():
    data = ramp(1, 4, 8, 8, dtype=np.uint8)
    model = one_node(data.shape, [1, 1, 2, 2], dtype=np.uint8)
    text = tosa_ext.to_text(lowered(load(model)), generic=True)
    signless = arm.call("tosa-opt", "--tosa-convert-integer-type-to-signless", "--mlir-print-op-generic", text=text)
    (result,) = arm.run(tosa_ext.parse(signless), data.view(np.int8))
    np.testing.assert_array_equal(result.view(np.uint8), onnx_tools.runtime(model, {"x": data})[0])


@given(st.integers(1, 2000), st.integers(1, 2000))
def test_a_scale_gives_back_its_fraction(numerator, denominator):
    assert simplest_fraction(float(np.float32(numerator / denominator))) == Fraction(numerator, denominator)


@given(st.floats(2.0**-20, 2.0**30, width=32))
def test_the_fraction_is_the_simplest_that_rounds_to_the_scale(scale):
    fraction = simplest_fraction(scale)
    assert np.float32(fraction) == scale
    if fraction.denominator > 1:
        assert np.float32(Fraction(scale).limit_denominator(fraction.denominator - 1)) != scale
