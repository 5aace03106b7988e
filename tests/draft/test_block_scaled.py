import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tosa_ext
from tests.draft.programs import MX, one_op
from tests.oracles import arm, arm_files
from tosa_ext.draft.block_scaled import BLOCK_SCALED

FP4 = MX["f4E2M1FN"]


def constant(value, scales, elements, shape="2x32"):
    type = f"!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:{value}"
    return f"""func.func @main() -> tensor<{shape}xf32> {{
      %c = tosa.const values(dense<tensor<{shape}x{type}, {{{scales}}}>> : {elements}>) : () -> tensor<{shape}x{type}>>
      %r = tosa.cast %c input_unsigned(false) : (tensor<{shape}x{type}>>) -> tensor<{shape}xf32>
      return %r : tensor<{shape}xf32>
    }}"""


def test_a_cast_takes_the_least_scale_that_fits():
    module = tosa_ext.parse(one_op("cast", ["3x32xf32"], "", f"3x32x{FP4}"))
    x = np.zeros((3, 32), np.float32)
    # From 7 on, a value would round past 6, the greatest. At a scale of 2, the steps are 1, 2, 3, 4, 6, 8 and 12.
    x[:, :3] = [[6.9, 0.5, -2.5], [7, 0.5, -2.5], [np.inf, 1, 1]]
    np.testing.assert_array_equal(tosa_ext.run(module, x)[0][:, :3], [[6, 0.5, -2], [8, 0, -2], [np.nan] * 3])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(BLOCK_SCALED), arrays(np.float32, (2, 32), elements=st.floats(width=32)))
def test_what_a_cast_gives_is_a_valid_input(element, x):
    np.testing.assert_array_equal(element.nearest(cast := element.cast(x)), cast)


def test_an_input_that_the_type_cannot_hold_is_refused():
    module = tosa_ext.parse(one_op("cast", [f"32x{FP4}"], "", "32xf32"))
    with pytest.raises(tosa_ext.Error, match="holds values that"):
        tosa_ext.run(module, np.full(32, 5, np.float32))


@pytest.mark.parametrize(
    ("value", "literal", "numbers"),
    [("f4E2M1FN", "f4E2M1FN", [1.5, -6.0]), ("f6E3M2FN", "f6E3M2FN", [0.25, -28.0]), ("mxi8", "i8", [3, -128])],
)
def test_constants_mean_the_same_to_arm(value, literal, numbers, tmp_path):
    row = f"[{', '.join(f'{number} : {literal}' for number in numbers * 16)}]"
    module = tosa_ext.parse(constant(value, "2.0, 0.25", f"[{row}, {row}]"))
    expected = np.float32([[2], [0.25]]) * np.float32(numbers * 16) / (64 if value == "mxi8" else 1)
    tosa_ext.save(module, path := tmp_path / "m.tosa")
    through_arm = tosa_ext.parse(arm.validate(module, "1.1.draft"))
    for each in module, through_arm, tosa_ext.load(path):
        np.testing.assert_array_equal(tosa_ext.run(each)[0], expected)
    np.testing.assert_array_equal(arm_files.run(path)[0], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (constant("f4E2M1FN", "2.0", "1.0 : f4E2M1FN"), "a scale for each of 2 blocks, got 1"),
        (constant("f4E2M1FN", "2.0, 3.0", "1.0 : f4E2M1FN"), "a scale is a power of two"),
        (constant("f16", "2.0, 2.0", "1.0"), "a block holds one of"),
        (one_op("cast", ["33xf32"], "", f"33x{FP4}"), "multiple of 32, got 33"),
        (one_op("reshape", [f"32x{FP4}", [2, 16]], "", f"2x16x{FP4}"), "multiple of 32, got 16"),
        (one_op("slice", [f"64x{FP4}", [16], [32]], "", f"32x{FP4}"), "must start at a block"),
        (one_op("transpose", [f"32x32x{FP4}"], "perms([1, 0])", f"32x32x{FP4}"), "axis of blocks last"),
        (one_op("add", [f"32x{FP4}"] * 2, "", f"32x{FP4}"), "does not support the types"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.parse(text)


def test_a_check_draws_values_that_the_type_holds():
    moved, kept = (one_op("reverse", [f"1x32x{FP4}"], f"axis({axis})", f"1x32x{FP4}") for axis in (1, 0))
    assert tosa_ext.check(tosa_ext.parse(kept), "canonicalize").passed
    assert not tosa_ext.check(tosa_ext.parse(kept), tosa_ext.parse(moved)).passed
