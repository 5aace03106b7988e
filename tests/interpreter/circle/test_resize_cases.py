"""The resizes of luci-interpreter's own tests, and those that users reported other compilers to get wrong."""

import numpy as np
import pytest

import tosa_ext
from tests.shared import shared_cases
from tests.tosa_programs import type_of
from tests.transforms.circle_to_tosa.comparing import run_lowered


def assert_resizes(op, image, size, case, expected):
    """Before and after lowering."""
    flags = ", ".join(f"{flag} = {str(case[flag]).lower()}" for flag in ("align_corners", "half_pixel_centers"))
    source, target = type_of(image), type_of(expected)
    module = tosa_ext.parse(f"""
        func.func @main(%x: {source}) -> {target} {{
          %size = circle.pseudo_const {{value = dense<{size}> : tensor<2xi32>}} : () -> tensor<2xi32>
          %y = circle.{op} %x, %size {{{flags}}} : ({source}, tensor<2xi32>) -> {target}
          return %y : {target}
        }}""")
    np.testing.assert_array_equal(tosa_ext.run(module, image)[0], expected, strict=True)
    np.testing.assert_array_equal(run_lowered(module, [image], [expected])[0], expected)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int8, np.int16])
@pytest.mark.parametrize("case", shared_cases("circle_resize.json"))
def test_luci_case(case, dtype):
    image, expected = (np.array(case[side], dtype).reshape(case[f"{side}_shape"]) for side in ("input", "output"))
    assert_resizes("resize_nearest_neighbor", image, case["size"], case, expected)


@pytest.mark.parametrize("case", shared_cases("reported_faults.json", lambda case: case["kind"] == "tflite_resize"))
def test_reported_fault(case):
    params = case["params"]
    image, expected = (
        np.float32(indices).reshape(1, -1, 1, 1) + 1 for indices in (range(params["input_len"]), case["right"])
    )
    assert_resizes(params["op"].lower(), image, [params["size"], 1], params, expected)
