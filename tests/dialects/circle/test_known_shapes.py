"""Shapes with known right answers: luci's unit tests, reported faults, and where luci and the runtime part."""

import numpy as np
import pytest

import tosa_ext
from tests.dialects.circle.programs import inferred_shapes, ints, one_op, type_text
from tests.shared import shared_cases

_DTYPES = {"f32": np.float32, "i32": np.int32, "i64": np.int64}


def f32(*dims):
    return type_text(dims, "f32")


def assert_shape(expected, op, operands, element="f32", **attributes):
    if expected == "error":
        with pytest.raises(tosa_ext.Error, match=f"'circle.{op}' op"):
            one_op(op, operands, element, **attributes)
    else:
        assert inferred_shapes(one_op(op, operands, element, **attributes)) == [tuple(expected)]


@pytest.mark.parametrize("case", shared_cases("circle_shapes.json"))
def test_luci_case(case):
    operands = [
        np.array(x["const"], _DTYPES[x["dtype"]]).reshape(x["shape"])
        if "const" in x
        else type_text(x["shape"], x["dtype"])
        for x in case["inputs"]
    ]
    assert_shape(case["expect"], case["op"], operands, case["inputs"][0]["dtype"], **case["attrs"])


def _paddings(given):
    return "tensor<1x2xi32>" if isinstance(given, str) else np.array(given, np.int32)


_FAULTS = {
    "RESHAPE": lambda p: ([f32(*p["input"]), ints(*p["new_shape"])], {}),
    "PAD": lambda p: ([f32(*p["input"]), _paddings(p["paddings"])], {}),
    "CONCATENATION": lambda p: ([f32(*shape) for shape in p["inputs"]], {"axis": p["axis"]}),
    "BATCH_MATMUL": lambda p: (
        [f32(*p["lhs"]), f32(*p["rhs"])],
        {"adjoint_lhs": p["adj_x"], "adjoint_rhs": p["adj_y"]},
    ),
    "RANGE": lambda p: ([np.int32(p[key]) for key in ("start", "limit", "delta")], {"element": "i32"}),
}


@pytest.mark.parametrize("case", shared_cases("reported_faults.json", lambda case: case["kind"] == "circle_shape"))
def test_reported_fault(case):
    op = case["params"]["op"]
    operands, attributes = _FAULTS[op](case["params"])
    assert_shape(case["right"], op.lower(), operands, **attributes)


_PAIR = "tensor<2xi32>"


@pytest.mark.parametrize(
    ("expected", "op", "operands", "attributes"),
    [
        ([None], "strided_slice", [f32(3, 4), _PAIR, ints(1, 4), ints(1, 1)], {"shrink_axis_mask": 1}),
        ([1, None, 4], "strided_slice", [f32(3, 4), _PAIR, ints(1, 4), ints(1, 1)], {"new_axis_mask": 1}),
        ([None, None], "strided_slice", [f32(3, 4), ints(0, 0), ints(3, 4), _PAIR], {}),
        ([2**24 + 1], "strided_slice", [f32(2**24 + 1), ints(0), ints(2**24 + 1), ints(1)], {}),
        ([3, 4], "strided_slice", [f32(3, 4), ints(0), ints(0), ints(1)], {"ellipsis_mask": 1, "new_axis_mask": 1}),
        ([2], "strided_slice", [f32(9), ints(-5), ints(2), ints(1)], {"offset": True}),
        ([4], "range", [np.int64(0), np.int64(2**40), np.int64(2**38)], {"element": "i64"}),
        ([3], "range", [np.float32(0), np.float32(0.3), np.float32(0.1)], {}),
        ([1, 5], "fully_connected", [f32(1, 2, 2, 3), f32(5, 12)], {}),
        ("error", "fully_connected", [f32(1, 12), f32(5, 12), f32(4)], {}),
        ("error", "fully_connected", [f32(1, 13), f32(5, 12)], {}),
        ("error", "fully_connected", [f32(4, 6), f32(5, 12)], {"keep_num_dims": True}),
        ("error", "reshape", [f32(2, 5), ints(3, -1)], {}),
        ("error", "reshape", [f32(2, 3), ints(4, 4)], {}),
        ("error", "reshape", [f32(None, 3), ints(4, 4)], {}),
        ("error", "reshape", [f32(2, 3), ints(-1, -1)], {}),
        ([3, 2], "reshape", [f32(2, 3)], {"new_shape": [-1, 2]}),
        ([2, 12], "reshape", [f32(2, 3, 4), ints(0, -1)], {}),
        ([3, 0], "reshape", [f32(0, 3), ints(3, 0)], {"literal_zero": True}),
        ([None, None], "reshape", [f32(2, 3), _PAIR], {"new_shape": [3, 2]}),
        ("error", "pad", [f32(4), np.array([[-1, 0]], np.int32)], {}),
        ([0, 3], "add", [f32(0, 3), f32(1, 3)], {}),
        ([2, 3, 5], "batch_matmul", [f32(2, 4, 3), f32(5, 4)], {"adjoint_lhs": True, "adjoint_rhs": True}),
    ],
)
def test_worked_case(expected, op, operands, attributes):
    assert_shape(expected, op, operands, **attributes)


def test_an_assumed_depth_is_checked_at_run_time():
    module = one_op("fully_connected", [f32(2, None), np.ones((5, 4), np.float32)])
    assert inferred_shapes(module) == [(2, 5)]
    with pytest.raises(tosa_ext.Error, match="tensor<2x5xf32>"):
        tosa_ext.run(tosa_ext.transform(module, "infer-shapes"), np.ones((2, 8), np.float32))
