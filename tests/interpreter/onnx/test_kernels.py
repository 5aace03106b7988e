"""Each kernel that replaces the library's gives what ONNX Runtime gives."""

import numpy as np
import onnx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from onnx import helper

import tosa_ext
from tests.formats.onnx.models import from_text, load, one_node
from tests.oracles import onnx_tools


def node_model(op_type, arrays, opset=22, outputs=1, **attributes):
    """A model of one node with an input for each array that is not None, and those arrays by name."""
    names = ["" if array is None else f"in{at}" for at, array in enumerate(arrays)]
    feeds = {name: np.asarray(array) for name, array in zip(names, arrays, strict=True) if name}
    inputs = [
        helper.make_tensor_value_info(k, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for k, a in feeds.items()
    ]
    results = [f"out{at}" for at in range(outputs)]
    node = helper.make_node(op_type, names, results, **attributes)
    graph = helper.make_graph([node], "graph", inputs, [onnx.ValueInfoProto(name=name) for name in results])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10), feeds


def ours(model, feeds):
    return tosa_ext.run(load(model, whole_graph=True), *feeds.values())


def assert_like_runtime(model, feeds):
    for result, expected in zip(ours(model, feeds), onnx_tools.runtime(model, feeds), strict=True):
        tolerance = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-12}.get(expected.dtype.name, 0)
        np.testing.assert_allclose(result, expected, tolerance, tolerance, strict=True)


def floats(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape).astype(dtype)


def integers(dtype, *shape):
    return np.random.default_rng(sum(shape)).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


@st.composite
def windows(draw, auto_pads=("VALID", "SAME_UPPER", "SAME_LOWER")):
    """The sizes of an image, and attributes of a window that fits it. ONNX Runtime gets SAME wrong with dilations."""
    rank = draw(st.integers(1, 3))

    def each(low, high):
        return draw(st.lists(st.integers(low, high), min_size=rank, max_size=rank))

    attributes = {"kernel_shape": (kernel := each(1, 3)), "strides": each(1, 3)}
    if draw(st.booleans()):
        attributes["pads"] = [draw(st.integers(0, size - 1)) for size in kernel * 2]
        attributes["dilations"] = each(1, 2)
    else:
        attributes["auto_pad"] = draw(st.sampled_from(auto_pads))
        attributes["strides"] = list(map(min, attributes["strides"], kernel))
    return each(5, 8), attributes


EXAMPLES = settings(max_examples=25)
GROUPS = st.tuples(st.integers(1, 3), st.integers(1, 2), st.integers(1, 2))


@EXAMPLES
@given(windows(), GROUPS, st.booleans())
def test_conv(window, channels, biased):
    (space, attributes), (group, inputs, outputs) = window, channels
    weights = floats(group * outputs, inputs, *attributes["kernel_shape"])
    arrays = [floats(2, group * inputs, *space), weights, *[floats(len(weights))] * biased]
    assert_like_runtime(*node_model("Conv", arrays, group=group, **attributes))


@EXAMPLES
@given(windows(), GROUPS, st.sampled_from([None, "output_padding", "output_shape"]), st.data())
def test_conv_transpose(window, channels, extra, data):
    (space, attributes), (group, inputs, outputs) = window, channels
    kernel, strides = attributes["kernel_shape"], attributes["strides"]
    if extra == "output_padding":
        attributes[extra] = [data.draw(st.integers(0, stride - 1)) for stride in strides]
    elif extra:
        whole = [(size - 1) * stride + taps for size, stride, taps in zip(space, strides, kernel, strict=True)]
        attributes[extra] = [size - data.draw(st.integers(0, 3)) for size in whole]
    arrays = [floats(2, group * inputs, *space), floats(group * inputs, outputs, *kernel), floats(group * outputs)]
    assert_like_runtime(*node_model("ConvTranspose", arrays, group=group, **attributes))


@EXAMPLES
@given(windows(), st.sampled_from(["MaxPool", "AveragePool", "LpPool"]), st.booleans(), st.booleans())
def test_pools(window, op_type, ceil_mode, flag):
    space, attributes = window
    assume(not (op_type == "AveragePool" and ceil_mode and flag and 2 in attributes.get("dilations", ())))
    key = {"MaxPool": "storage_order", "AveragePool": "count_include_pad", "LpPool": "p"}[op_type]
    attributes |= {key: flag + (op_type == "LpPool"), "ceil_mode": int(ceil_mode and "pads" in attributes)}
    outputs = 2 if op_type == "MaxPool" else 1
    assert_like_runtime(*node_model(op_type, [floats(2, 2, *space)], outputs=outputs, **attributes))


def recurrent(op_type, gates, directions=1, lengths=None, **attributes):
    weights = [floats(directions, gates * 3, 2), floats(directions, gates * 3, 3), floats(directions, gates * 6)]
    arrays = [floats(4, 3, 2), *weights, lengths and np.int32(lengths), floats(directions, 3, 3)]
    arrays += [-floats(directions, 3, 3), floats(directions, 9)] * (op_type == "LSTM")
    attributes.setdefault("direction", "bidirectional" if directions == 2 else "forward")
    return node_model(op_type, arrays, outputs=2 + (op_type == "LSTM"), hidden_size=3, **attributes)


IMAGE, VARIANCE = floats(2, 4, 3, 5), floats(4) + 2
BYTES, ZERO, SCALE = integers(np.uint8, 1, 4, 5, 5), np.uint8(120), np.float32(0.02)
WEIGHTS = integers(np.int8, 3, 4, 2, 2) // 2
"""Halved, since on some processors ONNX Runtime saturates a sum of two products at 16 bits."""
BOXES = [floats(1, 2, 8, 8), np.float32([[1, 1, 6, 5]]), np.int64([0])]
CASES = {
    "power of one half": node_model("Pow", [np.float32([-np.inf, 4]), np.float32(0.5)]),
    "sum": node_model("Sum", [floats(2, 1), floats(3), floats(2, 3)]),
    "difference that wraps": node_model("Sub", [np.uint8([1, 200]), np.uint8(2)]),
    "product of scalars": node_model("Mul", [np.float32(2), np.float32(3)]),
    "concat": node_model("Concat", [floats(2, 1), floats(2, 3)], axis=-1),
    "gather": node_model("Gather", [IMAGE, np.int32([[-1, 0]])], axis=1),
    "reshape that copies a size": node_model("Reshape", [floats(2, 3, 4), np.int64([0, -1])]),
    "reshape to nothing": node_model("Reshape", [floats(3, 0), np.int64([0, 5])], allowzero=1),
    "part of a shape": node_model("Shape", [IMAGE], start=-3, end=9),
    "sigmoid": node_model("Sigmoid", [np.float32([-200, -1, 0, 30])]),
    "sigmoid in f16": node_model("Sigmoid", [np.float16([-20, -1, 0, 30])]),
    "reversing transpose": node_model("Transpose", [IMAGE]),
    "unsqueeze": node_model("Unsqueeze", [floats(2, 3), np.int64([-1, 0])]),
    "unsqueeze by attribute": node_model("Unsqueeze", [floats(2, 3)], 11, axes=[2, 0]),
    "pointwise groups": node_model("Conv", [IMAGE, floats(6, 2, 1, 1), floats(6)], group=2),
    "conv in f16": node_model("Conv", [floats(*shape, dtype=np.float16) for shape in [(1, 2, 4), (3, 2, 2), (3,)]]),
    "empty batch": node_model("Conv", [floats(0, 2, 4, 4), floats(3, 2, 2, 2), floats(3)]),
    "integer conv": node_model(
        "ConvInteger", [BYTES, integers(np.uint8, 4, 1, 2, 2), ZERO, ZERO], group=4, pads=[1] * 4
    ),
    "quantized conv": node_model(
        "QLinearConv",
        [
            BYTES,
            SCALE,
            ZERO,
            WEIGHTS,
            floats(3) / 500 + 0.003,
            np.zeros(3, np.int8),
            SCALE,
            ZERO,
            np.int32([700, -900, 0]),
        ],
        pads=[1, 0, 0, 1],
    ),
    "pool of bytes": node_model("MaxPool", [integers(np.int8, 1, 2, 7)], kernel_shape=[2], dilations=[2], pads=[1, 1]),
    "ceil_mode of old": node_model("MaxPool", [IMAGE], 10, kernel_shape=[1, 2], strides=[3, 3], ceil_mode=1),
    "momentum": node_model("BatchNormalization", [IMAGE, *floats(3, 4), VARIANCE], 9, momentum=0.9),
    "no spatial": node_model("BatchNormalization", [IMAGE, *floats(3, 4, 3, 5), floats(4, 3, 5) + 2], 7, spatial=0),
    "rows": node_model("BatchNormalization", [floats(3, 4), *floats(3, 4), VARIANCE]),
    "groups 18": node_model("GroupNormalization", [IMAGE, *floats(2, 2)], 18, num_groups=2),
    "groups 21": node_model("GroupNormalization", [IMAGE, *floats(2, 4)], 21, num_groups=2),
    "relu": node_model("Relu", [np.float32([-np.inf, -1, 0, 2, np.inf, np.nan])]),
    "relu of integers": node_model("Relu", [integers(np.int32, 9)]),
    **{f"{name} 11": node_model(name, [IMAGE], 11) for name in ("Softmax", "LogSoftmax", "Hardmax")},
    "softmax from the end": node_model("Softmax", [IMAGE], 12, axis=-2),
    "division": node_model("Div", [np.int32([7, -7, 7]), np.int32([2, 2, -2])]),
    "remainder": node_model("Mod", [np.int32([7, -7, 7]), np.int32([2, 2, -2])]),
    "dropout": node_model("Dropout", [IMAGE, np.float32(0), np.bool_(True)], outputs=2),
    "scatter": node_model("Scatter", [floats(2, 3), np.int64([[2], [0]]), floats(2, 1)], 9, axis=1),
    "boxes 10": node_model("RoiAlign", BOXES, 10, output_height=2, output_width=2),
    "boxes 16": node_model("RoiAlign", BOXES, 16, output_height=2, output_width=2),
    "axis in a list": node_model("CumSum", [IMAGE, np.int64([2])]),
    "slice from before the start": node_model("Slice", [floats(4), *np.int64([[-9], [-99], [0], [-1]])]),
    "erf": node_model("Erf", [IMAGE]),
    "old dequantize": node_model("DequantizeLinear", [BYTES, VARIANCE, integers(np.uint8, 4)], 13),
    "cubic near a pixel": node_model("Resize", [floats(1, 1, 1, 7), None, None, np.int64([1, 1, 1, 17])], mode="cubic"),
    **{
        f"{mode} antialias {outside}": node_model(
            "Resize", [IMAGE, None, np.float32([1, 1, 2, 0.5])], mode=mode, antialias=1, exclude_outside=outside
        )
        for mode in ("linear", "cubic")
        for outside in (0, 1)
    },
    **{
        f"{name} in f16": node_model(name, [floats(5000, 2, dtype=np.float16) + 1, *others], **attributes)
        for name, others, attributes in [
            ("ReduceMean", [np.int64([0])], {}),
            ("CumSum", [np.int64(0)], {}),
            ("Einsum", [], {"equation": "ij->j"}),
        ]
    },
    "scaled product in f16": node_model("Gemm", [np.float16([[300]])] * 2, alpha=0.5),
    "squeeze from the end": node_model("Squeeze", [floats(2, 3, 1, 1)], 11, axes=[-2, -1]),
    "flatten an empty batch": node_model("Flatten", [floats(0, 2, 3)]),
    "one hot of fractions": node_model("OneHot", [np.float32([0, 1.7, -1]), np.float32([3]), np.float32([2, 5])]),
    "rnn": recurrent("RNN", 1, 2, [4, 2, 1], activations=["Relu", "Softsign"], clip=0.7),
    "gru": recurrent("GRU", 3, 2, [1, 4, 3], clip=0.7),
    "gru linear": recurrent("GRU", 3, linear_before_reset=1, direction="reverse"),
    "lstm": recurrent("LSTM", 4, 2, [4, 0, 2], clip=0.7),
    "lstm coupled": recurrent("LSTM", 4, input_forget=1),
    "lstm activations": recurrent(
        "LSTM",
        4,
        activations=["HardSigmoid", "Elu", "ScaledTanh"],
        activation_alpha=[0.3, 0.9, 2.0],
        activation_beta=[0.4, 0.5],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert_like_runtime(*CASES[name])


@pytest.mark.parametrize(
    ("opset", "attributes"),
    [
        (7, {"op": "Upsample", "mode": "linear"}),
        (9, {"op": "Upsample"}),
        (10, {}),
        (10, {"mode": "linear"}),
        (11, {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}),
        (13, {"coordinate_transformation_mode": "align_corners", "mode": "linear"}),
        (13, {"mode": "cubic"}),
        (19, {"mode": "linear", "dtype": np.uint8}),
    ],
)
def test_resizes(opset, attributes):
    model = one_node([1, 2, 6, 8], [1, 1, 2, 2 if opset < 10 else 0.5], opset=opset, **attributes)
    assert_like_runtime(model, {"x": (floats(1, 2, 6, 8) * 100 + 100).astype(attributes.get("dtype", np.float32))})


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(("corners", "space"), [(0, (3, 4)), (1, (3, 4)), (0, (1, 4))])
def test_grid_sample(mode, padding, corners, space):
    arrays = [floats(2, 3, *space), floats(2, 4, 5, 2) * 3]
    assert_like_runtime(*node_model("GridSample", arrays, mode=mode, padding_mode=padding, align_corners=corners))


@pytest.mark.parametrize(
    ("opset", "node"),
    [(11, "Squeeze<axes=[2, 0]>(w)"), (13, "Slice(w, start, end, axis, step)")],
    ids=["unsorted axes", "slice from before the start"],
)
def test_on_small_constants(opset, node):
    """These are computed while the model is read, as shape arithmetic is."""
    bounds = "int64[1] start = {-9}, int64[1] end = {-99}, int64[1] axis = {1}, int64[1] step = {-1}"
    model = from_text(f"g () => (y) <float[1,3,1] w = {{1, 2, 3}}, {bounds}> {{ y = {node} }}", opset)
    assert_like_runtime(model, {})


def test_erf_keeps_the_precision_of_a_double():
    """From its series, 2/sqrt(pi) * (x - x**3/3 + ...)."""
    (result,) = ours(*node_model("Erf", [np.float64([1e-4])]))
    assert result[0] == pytest.approx(2 / np.sqrt(np.pi) * (1e-4 - 1e-12 / 3), rel=1e-14)


AMBIGUOUS = {"kernel_shape": [2], "dilations": [2], "strides": [3], "ceil_mode": 1, "count_include_pad": 1}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (node_model("Div", [np.int32([1]), np.int32([0])]), "divides an integer by zero"),
        (node_model("Gather", [floats(3), np.int64([3])]), "out of bounds"),
        (node_model("Reshape", [floats(6), np.int64([4, -1])]), "cannot give shape"),
        (node_model("RandomUniformLike", [IMAGE]), "is random"),
        (node_model("Dropout", [IMAGE, np.float32(0.5), np.bool_(True)]), "is random"),
        (node_model("AveragePool", [floats(1, 1, 5)], **AMBIGUOUS), "no agreed result"),
        (node_model("ScatterND", [floats(2), np.int64([[0]]), floats(1)], 16, reduction="max"), "reduction"),
        (node_model("ConstantOfShape", [np.int64([2**20, 2**20])]), "TOSA_EXT_MAX_TENSOR_BYTES"),
        (recurrent("GRU", 3, lengths=[5, 1, 1]), "sequence_lens must be from 0 to 4"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_has_no_result_is_an_error(case, words):
    with pytest.raises(tosa_ext.Error, match=words):
        ours(*case)


@pytest.mark.parametrize("op_type", ["Softsign", "ReduceLogSumExp"])
def test_a_scalar(op_type):
    assert_like_runtime(*node_model(op_type, [np.float32(-0.7)]))


def test_quantizing_takes_one_scale_before_version_13():
    with pytest.raises(tosa_ext.Error, match="it has one scale"):
        ours(*node_model("QuantizeLinear", [floats(2, 3), np.float32([1, 2, 3])], opset=10))
