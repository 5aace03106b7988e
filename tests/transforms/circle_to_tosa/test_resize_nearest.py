import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tosa_ext
from tests.oracles import arm
from tests.oracles.litert import OneOp, Tensor, constant
from tests.resizes import numbered, op_names

FLAGS = [(False, False), (True, False), (False, True)]


def compare(image, size, flags, run=tosa_ext.run):
    options = dict(zip(("alignCorners", "halfPixelCenters"), flags, strict=True))
    tensor = Tensor(image, None if image.dtype.kind == "f" else 0.5)
    model = OneOp("RESIZE_NEAREST_NEIGHBOR", [tensor, constant(size)], [tensor], "ResizeNearestNeighbor", options)
    expected = model.expected()
    module = tosa_ext.transform(model.load(expected), "circle-to-tosa,lower-resize-modes,tosa-validate")
    edge_type = np.int8 if image.dtype == np.uint8 else image.dtype
    np.testing.assert_array_equal(run(module, image.view(edge_type))[0], expected[0].view(edge_type), strict=True)
    assert "gather" not in op_names(module)


sides = st.integers(1, 128)


@given(sides, sides, sides, sides, st.sampled_from(FLAGS), st.sampled_from([np.float32, np.int8, np.uint8, np.int16]))
def test_litert_picks_the_same_pixels(height, width, out_height, out_width, flags, dtype):
    compare(np.arange(height * width).reshape(1, height, width, 1).astype(dtype), (out_height, out_width), flags)


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize(("size", "length"), [(26, 22), (14, 46), (2, 82), (122, 14), (16, 1), (3000, 2999)])
def test_float32_quirks_and_illegal_scales_on_arms_reference_model(size, length, flags):
    compare(numbered((2, size, 4, 1)), (length, 8), flags, arm.run)


@pytest.mark.exhaustive
@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("first", range(1, 129, 16))
def test_all_size_pairs_up_to_128(first, flags):
    # The axes are independent, so one model tries a pair on the height and its reverse on the width.
    for size, length in itertools.product(range(first, first + 16), range(1, 129)):
        if size <= length:
            compare(numbered((1, size, length, 1)), (length, size), flags)
