"""Whole models: where shapes, scales and sizes come from."""

import numpy as np
import onnx
import pytest
from onnx import helper

import tosa_ext
from tests.formats.onnx.models import assert_like_runtime, from_text, load, one_node, ramp, refusal, signatures
from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.functions import functions_of, input_names

TORCH_SIZES = """
    g (float[N, 2, 4, 6] x) => (y) <int64[1] zero = {0}, int64[1] two = {2}> {
        sides = Constant <value = int64[2] {8, 3}> ()
        shape = Shape (x)
        kept = Slice (shape, zero, two, zero)
        sizes = Concat <axis = 0> (kept, sides)
        y = Resize (x, , , sizes)
    }"""
SCALED_SIZES = """
    g (float[N, 2, H, W] x) => (y) <int64 last = {-1}, int64[1] zero = {0}, float factor = {FACTOR}> {
        shape = Shape (x)
        width = Gather (shape, last)
        real = Cast <to = 1> (width)
        scaled = Mul (real, factor)
        floored = Floor (scaled)
        whole = Cast <to = 7> (floored)
        listed = Unsqueeze (whole, zero)
        kept = Shape <end = 3> (x)
        sizes = Concat <axis = 0> (kept, listed)
        y = Resize (x, , , sizes)
    }"""
DIVIDED_SCALES = """
    g (float[N, 2, 4, 6] x) => (y) <float[2] sides = {8, 3}> {
        ones = Constant <value_floats = [1.0, 1.0]> ()
        shape = Shape <start = -2> (x)
        real = Cast <to = 1> (shape)
        ratios = Div (sides, real)
        scales = Concat <axis = 0> (ones, ratios)
        y = Resize (x, , scales)
    }"""
PYRAMID = """
    g (float[N, 2, H, W] x) => (z) <float[4] scales = {1, 1, 2, 2}> {
        y = Resize (x, , scales)
        pooled = MaxPool <kernel_shape = [4, 4], strides = [4, 4]> (y)
        sizes = Shape (y)
        z = Resize (pooled, , , sizes)
    }"""
RESHAPED = """
    g (float[N, 48] x) => (y) <int64[3] rest = {2, 4, 6}, int64[2] sides = {8, 3}> {
        batch = Shape <end = 1> (x)
        shape = Concat <axis = 0> (batch, rest)
        image = Reshape (x, shape)
        y = Resize <axes = [2, 3]> (image, , , sides)
    }"""
DOUBLING = "<float[2] scales = {1, 2}>"


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        (TORCH_SIZES, None, ["?x2x4x6xf32 -> ?x2x8x3xf32"]),
        (DIVIDED_SCALES, None, ["?x2x4x6xf32 -> ?x2x8x3xf32"]),
        (RESHAPED, None, ["?x2x4x6xf32 -> ?x2x8x3xf32"]),
        (SCALED_SIZES.replace("FACTOR", "2"), None, ["?x2x?x?xf32 -> ?x2x?x?xf32"]),
        (SCALED_SIZES.replace("FACTOR", "0.6"), {"x": (3, 2, 4, 6)}, ["3x2x4x6xf32 -> 3x2x4x3xf32"]),
        (PYRAMID, {0: (3, 2, 4, 6)}, ["3x2x4x6xf32 -> 3x2x8x12xf32", "3x2x2x3xf32 -> 3x2x8x12xf32"]),
    ],
    ids=["torch", "divided", "reshaped", "doubled", "scaled", "pyramid"],
)
def test_computed_from_shapes(text, given, expected):
    model = from_text(text)
    module = load(model, given)
    assert signatures(module) == expected
    assert_like_runtime(model, module, {"x": ramp(3, 48) if text is RESHAPED else ramp(3, 2, 4, 6)})


@pytest.mark.parametrize("text", [SCALED_SIZES.replace("FACTOR", "1.5"), PYRAMID])
def test_sizes_of_dynamic_shapes_need_input_shapes(text):
    assert "--input-shape" in refusal(from_text(text)).message


def test_one_name_for_two_sizes_does_not_make_them_equal():
    model = from_text("""
        g (float[unknown, unknown, 1, 1] x) => (y) <int64[4] order = {1, 0, 2, 3}> {
            shape = Shape (x)
            sizes = Gather (shape, order)
            y = Resize (x, , , sizes)
        }""")
    assert "--input-shape" in refusal(model).message


def test_nodes_out_of_order():
    model = from_text(PYRAMID)
    model.graph.node.reverse()
    assert [text.split()[0] for text in signatures(load(model, {"0": (1, 2, 2, 2)}))] == ["1x2x1x1xf32", "1x2x2x2xf32"]


@pytest.mark.parametrize(
    ("op", "given", "expected"),
    [
        ("Relu", {"x": (1, 5)}, "1x5xf32 -> 1x10xf32"),
        ("Relu", None, "1x?xf32 -> 1x?xf32"),
        ("local.Unknown", None, "1x9xf32 -> 1x18xf32"),
    ],
)
def test_noted_shapes_serve_only_where_inference_cannot(op, given, expected):
    model = from_text(f"g (float[1, W] x) => (y) {DOUBLING} {{ t = {op} (x) y = Resize (t, , scales) }}")
    model.graph.value_info.append(helper.make_tensor_value_info("t", onnx.TensorProto.FLOAT, [1, 9]))
    assert signatures(load(model, given)) == [expected]


def test_noted_shapes_never_beat_input_shapes():
    model = from_text(f"g (float[1, W] x) => (y) {DOUBLING} {{ [odd] t = local.Unknown (x) y = Resize (t, , scales) }}")
    model.graph.value_info.append(helper.make_tensor_value_info("t", onnx.TensorProto.FLOAT, [1, 9]))
    assert 'cannot be followed through node "odd"' in refusal(model, {"x": (1, 5)}).message


def test_an_input_of_unknown_rank_takes_that_of_its_scales():
    assert signatures(load(one_node(None, [1, 1, 2, 2]))) == ["?x?x?x?xf32 -> ?x?x?x?xf32"]


SUBGRAPHS = """
    g (float[1, 3] x, bool flag, int64 count) => (z, w) <float[2] scales = {1, 2}, float[2] other = {1, 3}> {
        y = If (flag) <
            then_branch = a () => (p) { p = Resize (x, , scales) },
            else_branch = b () => (q) { q = Resize (x, , other) }
        >
        z = Resize (y, , scales)
        w = Loop (count, flag, x) <body = c (int64 i, bool go, float[1, ?] v) => (bool go, r) {
            r = Resize (v, , other)
        }>
    }"""


def test_subgraphs():
    model = from_text(SUBGRAPHS)
    assert signatures(load(model)) == ["1x3xf32 -> 1x6xf32", "1x3xf32 -> 1x9xf32", *["1x?xf32 -> 1x?xf32"] * 2]


def test_a_known_condition_picks_its_branch():
    model = from_text("""
        g (float[N, 3] x) => (z) <float[2] scales = {1, 2}, int64[1] zero = {0}, int64 three = {3}> {
            shape = Shape (x)
            rank = Size (shape)
            single = Equal (rank, three)
            y = If (single) <then_branch = a () => (p) { p = Squeeze (x, zero) }, else_branch = b () => (q) {
                q = Identity (x)
            }>
            z = Resize (y, , scales)
        }""")
    assert signatures(load(model)) == ["?x3xf32 -> ?x6xf32"]


FUNCTIONS = """
    g (float[1, 3] x) => (z) <float[2] scales = {1, 2}> {
        y = local.Up <rounding = "ceil"> (x, scales)
        z = local.Up (y, scales)
    }
    <domain: "local", opset_import: ["" : 19]>
    Up <rounding: string = "floor"> (data, by) => (result) {
        result = Resize <nearest_mode: string = @rounding> (data, , by)
    }"""


def test_local_functions():
    module = load(from_text(FUNCTIONS))
    assert tosa_ext.run(module, ramp(1, 3), entry="resize_0")[0].tolist() == [[0, 1, 1, 2, 2, 2]]
    assert tosa_ext.run(module, ramp(1, 6), entry="resize_1")[0].tolist() == [[0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5]]


def test_a_function_of_another_opset_is_not_dropped():
    assert "has opset 19 and the model 13" in refusal(from_text(FUNCTIONS, opset=13)).message


def test_names_locations_and_the_note(caplog):
    model = from_text(TORCH_SIZES)
    model.graph.node[-1].name = name = '/up "1"\n/Resize'
    module = load(model)
    (function,) = functions_of(module).values()
    assert {place_of(op.location).name for op in function.walk()} == {name}
    assert input_names(function) == ["x"]
    assert caplog.messages == ["imported the model's 1 resize; its 4 other nodes were left out"]
    assert tosa_ext.to_text(tosa_ext.parse(tosa_ext.to_text(module))) == tosa_ext.to_text(module)


def saved_with_external_data(folder):
    model = from_text("g (float[1, 3] x) => (y) { t = MatMul (x, weights) y = Resize (t, , scales) }")
    for name, array in ("weights", ramp(3, 500)), ("scales", np.float32([1, 2])):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    folder.mkdir()
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, all_tensors_to_one_file=False, size_threshold=0)
    return folder / "m.onnx"


def test_only_small_external_data_is_read(tmp_path):
    path = saved_with_external_data(tmp_path / "model")
    (path.parent / "weights").unlink()
    assert signatures(tosa_ext.load(path)) == ["1x500xf32 -> 1x1000xf32"]
    (path.parent / "scales").unlink()
    with pytest.raises(tosa_ext.Error, match='its file "scales" is missing'):
        tosa_ext.load(path)


@pytest.mark.parametrize("location", ["../scales", "{}/scales", "link"])
def test_external_data_stays_in_the_folder(tmp_path, location):
    path = saved_with_external_data(tmp_path / "model")
    (path.parent / "link").symlink_to((path.parent / "scales").rename(tmp_path / "scales"))
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[1].external_data[0].value = location.format(tmp_path)
    path.write_bytes(model.SerializeToString())
    with pytest.raises(tosa_ext.Error, match="outside the model's folder"):
        tosa_ext.load(path)


def test_a_broken_bias_is_not_blamed_for_dynamic_sizes():
    model = from_text("""
        g (float[N, 1] x) => (y) <float[1] bias = {1}, float[2] scales = {1.5, 1}> {
            t = Add (x, bias)
            y = Resize (t, , scales)
        }""")
    model.graph.initializer[0].ClearField("float_data")
    assert "--input-shape" in refusal(model).message


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (9, "t = Slice <starts = [1], ends = [3]> (row)"),
        (9, "a = Gather (row, index) u = Unsqueeze <axes = [0]> (a) t = Concat <axis = 0> (u, u)"),
        (10, "t = Clip <min = 3.0, max = 4.0> (pair)"),
        (10, "a = Constant <value = float[1] {2}> () t = Pad <pads = [0, 1], value = 3.0> (a)"),
        (11, "a = Unsqueeze <axes = [0, 2]> (pair) t = Squeeze <axes = [0, -1]> (a)"),
        (11, "a, t, b = Split <split = [1, 2, 1]> (row)"),
        (11, "t = ReduceSum <axes = [0], keepdims = 0> (square)"),
        (13, "a, t = Split (row)"),
        (17, "t = ReduceProd <axes = [1], keepdims = 0> (square)"),
        (17, "t = ReduceMax <axes = [0], keepdims = 0> (square)"),
    ],
)
def test_sizes_are_computed_by_the_operators_of_the_models_own_opset(opset, nodes):
    resize = "Upsample (x, s)" if opset < 10 else "Resize (x, s)" if opset < 11 else "Resize (x, none, s)"
    constants = "float[4] row = {1, 2, 4, 3}, float[2, 2] square = {1, 2, 4, 3}, float[2] pair = {2, 5}"
    model = from_text(
        f"""g (float[1, 1, 2, 3] x) => (y) <{constants}, float[2] ones = {{1, 1}}, float[0] none = {{}},
                                            int64 index = {{1}}> {{
            {nodes} s = Concat <axis = 0> (ones, t) y = {resize}
        }}""",
        opset,
    )
    assert_like_runtime(model, load(model), {"x": ramp(1, 1, 2, 3)})
