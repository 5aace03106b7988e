"""What is refused, and in which words."""

import numpy as np
import pytest

from tests.formats.onnx.models import from_text, one_node, refusal

IMAGE, DOUBLE = [1, 1, 4, 4], [1, 1, 2, 2]
NODES = [
    (one_node(IMAGE, DOUBLE, mode="cubic"), 'mode = "cubic" is not supported'),
    (one_node(IMAGE, DOUBLE, mode="linear", antialias=1), "antialias = 1 is not supported"),
    (one_node(IMAGE, DOUBLE, nearest_mode="nearest"), 'nearest_mode = "nearest" is not supported'),
    (one_node(IMAGE, DOUBLE, mode=1), "mode must be of type string"),
    (one_node(IMAGE, [2, 2], axes=[2, 3], opset=13), 'opset 13 has no attribute "axes"'),
    (one_node(IMAGE, DOUBLE, opset=9), "Resize of opset 9 is not supported"),
    (one_node(IMAGE, DOUBLE, domain="vendor"), 'domain "vendor" is not supported'),
    (one_node(IMAGE), "got neither"),
    (one_node(IMAGE, DOUBLE, DOUBLE), "got both"),
    (one_node(IMAGE, [2, 2]), "scales must have 4 entries, got 2"),
    (one_node(IMAGE, [2, 2], axes=[3, -1]), "must not name an axis twice"),
    (one_node(IMAGE, [2], axes=[4]), "axes must be in [-4, 4)"),
    (one_node([4], [0]), "positive and finite"),
    (one_node([4], [np.nan]), "positive and finite"),
    (one_node([4], [1e30]), "too extreme"),
    (one_node([2**40, 2**40, 2], [1, 1, 2]), "too extreme"),
    (one_node([4], [0.1]), "axis 0 goes from 4 to 0"),
    (one_node([4], sizes=[-1]), "sizes must be positive"),
    (one_node([0, 4], [1, 2]), "input must not be empty"),
    (one_node([4], [2], dtype=np.int32), "element type int32"),
    (one_node([4], [2], dtype=np.uint8, mode="linear"), '"linear" is not supported on element type uint8'),
    (one_node([None], [1.5]), "--input-shape"),
    (one_node([None], [3], coordinate_transformation_mode="align_corners"), "--input-shape"),
    (one_node([None, 1, 4, 4], sizes=[1, 1, 8, 8]), "--input-shape"),
    (one_node([None, 1, None], [1, 1, 2]), "--input-shape"),
]


@pytest.mark.parametrize(("model", "words"), NODES, ids=[words for _, words in NODES])
def test_errors_name_the_node(model, words):
    error = refusal(model)
    assert words in error.message
    assert error.place.name == "up"
    assert error.place.file.endswith("model.onnx")


def test_all_nodes_are_reported_at_once():
    model = from_text("""
        g (float[4] x, float[1] given) => (y) <float[1] scales = {2}> {
            [a] p = Resize <mode = "cubic"> (x, , scales)
            [b] q = Resize (p, , scales)
            [c] r = Resize <coordinate_transformation_mode = "tf_crop_and_resize"> (q, , scales)
            [d] y = Resize (x, , given)
        }""")
    errors = refusal(model).each()
    assert [error.place.name for error in errors] == ["a", "c", "d"]
    assert errors[2].message.startswith('scales ("given") is only known at run time')


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("y = Relu (x)", "no Resize or Upsample node"),
        ("y = Resize (absent, , scales)", 'nothing defines the tensor "absent"'),
        ("t = Relu (y) y = Resize (t, , scales)", "cycle"),
        ("y = Relu (x) y = Resize (x, , scales)", "two nodes define"),
        ("t = Add (x, three) y = Resize (t, , scales)", "Add does not fit its inputs"),
        ("t = local.Unknown (x) y = Resize (t, , scales)", "cannot be followed through"),
        ("y = Resize (x, , , scales)", "sizes must be a list of int64"),
        ("t = RandomUniformLike (scales) y = Resize (x, , t)", "only known at run time"),
        ("t = ConstantOfShape (huge) y = Resize (x, , t)", "only known at run time"),
    ],
)
def test_inconsistent_graphs(body, words):
    constants = "<float[1] scales = {2}, float[3] three = {1, 2, 3}, int64[1] huge = {1000000000000}>"
    assert words in refusal(from_text(f"g (float[4] x) => (y) {constants} {{ {body} }}")).message


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ({"z": (1, 4)}, 'there is no input "z"; the inputs are "x"'),
        ({1: (1, 4)}, 'there is no input "1"'),
        ({"x": (4,)}, "has shape [?, 4], and cannot take the shape [4]"),
        ({"x": (1, 5)}, "has shape [?, 4], and cannot take the shape [1, 5]"),
    ],
)
def test_bad_input_shapes(shapes, words):
    assert words in refusal(one_node([None, 4], [1, 2]), shapes).message


def with_functions(*bodies):
    header = '<domain: "local", opset_import: ["" : 19, "local" : 1]>'
    functions = " ".join(f"{header} F{index} (x) => (y) {{ {body} }}" for index, body in enumerate(bodies))
    return from_text(f"g (float[4] x) => (y) {{ y = local.F0 (x) }} {functions}")


def test_functions_that_never_end():
    assert "call themselves" in refusal(with_functions("y = local.F0 (x)")).message
    doubling = [f"t = local.F{index} (x) y = local.F{index} (t)" for index in range(1, 40)]
    assert "TOSA_EXT_MAX_INLINED_NODES" in refusal(with_functions(*doubling, "y = Relu (x)")).message


def test_files_that_are_no_models():
    whole = one_node(IMAGE, DOUBLE).SerializeToString()
    for length in range(len(whole)):
        refusal(whole[:length])
    assert "no ONNX model" in refusal(b"version https://git-lfs.github.com/spec/v1\n").message
    assert "not UTF-8" in refusal(whole.replace(b"up", b"\xff\xfe")).message


def test_a_resize_in_a_branch_whose_input_is_left_out():
    model = from_text("""g (bool c, float[4] x) => (float[?] y) <float[1] scales = {2}> {
        y = If (c) <
            then_branch = t () => (float[?] p) { p = Identity (x) },
            else_branch = e () => (float[?] q) { q = Resize ("", "", scales) }>
    }""")
    assert "requires the input X" in refusal(model).message
    # An If without results is broken itself, so its branches are not verified before their resizes are extracted.
    model.graph.node[0].ClearField("output")
    assert "has no input to resize" in refusal(model).message
