"""Models from ONNX Runtime's quantizers."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import tosa_ext
from tests.formats.onnx.models import load
from tests.onnx_nodes.lowered import PIPELINE, run_lowered
from tests.oracles import onnx_tools
from tests.transforms.onnx_to_tosa.graphs import assert_like_runtime, graph, lowered, random_feeds
from tosa_ext.dialects.base import info_of
from tosa_ext.transforms.onnx_to_tosa import OnnxToTosaPass

CNN = graph(
    "float[1,3,12,12] x",
    """c = Conv<pads=[1,1,1,1]>(x, w1, b) r = Relu(c) d = Conv<group=4, pads=[1,1,1,1]>(r, w2, b) s = Sigmoid(d)
    m = Mul(d, s) a = Add(m, r) p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(a) u = Resize(p, , scales)
    t = ConvTranspose<strides=[2,2]>(p, w3, b) k = Concat<axis=1>(u, t) l = LeakyRelu(k)
    v = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(l) g = GlobalAveragePool(v) f = Flatten(g)
    e = Gemm<transB=1>(f, w4, b) n = MatMul(e, w5) y = Softmax(n)""",
    w1=(4, 3, 3, 3),
    b=(4,),
    w2=(4, 1, 3, 3),
    w3=(4, 4, 2, 2),
    w4=np.linspace(-0.05, 0.06, 32, dtype=np.float32).reshape(4, 8),
    w5=(4, 5),
    scales=np.float32([1, 1, 2, 2]),
)
KINDS = {
    "int8, per channel": {"per_channel": True},
    "uint8": {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QUInt8},
}


class Samples(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.feeds = (random_feeds(model, seed=seed) for seed in range(4))

    def get_next(self):
        return next(self.feeds, None)


def quantized(folder, **options):
    onnx.save(CNN, folder / "float.onnx")
    quantization.quantize_static(folder / "float.onnx", folder / "quantized.onnx", Samples(CNN), **options)
    return onnx.load(folder / "quantized.onnx")


def between_its_edges(model):
    """From the first QuantizeLinear's result to the last DequantizeLinear's input."""
    model = onnx.shape_inference.infer_shapes(model)
    (first,) = (node.output[0] for node in model.graph.node if "x" in node.input)
    (last,) = (node.input[0] for node in model.graph.node if "y" in node.output)
    return onnx.utils.Extractor(model).extract_model([first], [last])


@pytest.mark.parametrize("kind", KINDS)
def test_a_static_cnn_is_all_integers_between_its_edges(kind, tmp_path):
    model = between_its_edges(quantized(tmp_path, **KINDS[kind]))
    module = tosa_ext.transform(lowered(model), "tosa-validate{profiles=pro_int}")
    assert not any(str(info_of(x).element) == "f32" for op in module.walk() for x in op.results)
    feeds = random_feeds(model)
    expected = onnx_tools.runtime(model, feeds)
    (ours,) = run_lowered(module, feeds.values(), expected)
    assert np.unique(expected[0]).size > 2
    np.testing.assert_allclose(ours.astype(int), expected[0].astype(int), atol=1)


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", quantization.QuantFormat)
def test_each_layer_is_within_the_declared_step(kind, form, tmp_path):
    # The quantizer's other QLinear ops are not ONNX's.
    ops = ["Conv", "MatMul", "MaxPool"] if form == quantization.QuantFormat.QOperator else None
    model = quantized(tmp_path, quant_format=form, op_types_to_quantize=ops, **KINDS[kind])
    report = tosa_ext.check(load(model, whole_graph=True), PIPELINE)
    assert report.passed, str(report)


def test_nan_is_quantized_as_in_onnx_runtime():
    model = graph("float[2] x", "y = QuantizeLinear(x, s, z)", "int8 y", s=np.float32(0.01), z=np.int8(-3))
    assert_like_runtime(model, load(model, whole_graph=True), {"x": np.float32([np.nan, 0.02])})


def test_huge_values_saturate_before_and_after_lowering():
    model = graph("float[5] x", "y = QuantizeLinear(x, s, z)", "int8 y", s=np.float32(0.01), z=np.int8(-3))
    x = np.float32([-np.inf, -1e30, 0.02, 1e30, np.inf])
    for module in load(model, whole_graph=True), lowered(model):
        assert tosa_ext.run(module, x)[0].tolist() == [-128, -128, -1, 127, 127]


@pytest.mark.parametrize(
    "body",
    [
        "f = Pad(d, pads)",
        "f = Pad(d, pads, bound)",
        "f = Clip(d, , bound)",
        "f = Sub(bound, d)",
        "a, f = Split<axis=3, num_outputs=2>(d)",
        "f = ReduceMean(d, axes)",
        "a = Tanh(d) f = Neg(a)",
        "f = AveragePool<kernel_shape=[2,3], pads=[1,1,0,1], count_include_pad=1>(d)",
        "f = MatMul(d, d)",
        "f, a = Split<axis=3>(d, all_and_none)",
        "a = DequantizeLinear<axis=0>(w, scales) b = Transpose(a) f = MatMul(d, b)",
        "a = Transpose<perm=[0,1,3,2]>(d) f = MatMul(d, a)",
    ],
)
def test_a_pair_around_an_op_is_within_a_step(body):
    model = graph(
        "uint8[1,2,4,4] x",
        f"d = DequantizeLinear(x, s, z) {body} y = QuantizeLinear(f, t, u)",
        "int8 y",
        s=np.float32(0.02),
        z=np.uint8(100),
        t=np.float32(0.07),
        u=np.int8(-20),
        pads=[0, 0, 1, 0, 0, 0, 0, 2],
        bound=np.float32(0.9),
        axes=[-1],
        all_and_none=[4, 0],
        w=np.int8([[1, -7, 100, 3], [-128, 9, 5, 127]]),
        scales=np.float32([0.01, 0.003]),
    )
    feeds, module = random_feeds(model), tosa_ext.transform(lowered(model), "tosa-validate{profiles=pro_int}")
    (ours,), (expected,) = run_lowered(module, feeds.values(), [np.int8(0)]), onnx_tools.runtime(model, feeds)
    np.testing.assert_allclose(ours.astype(int), expected.astype(int), atol=1)


def test_check_does_not_suspect_a_dequantized_input_for_resembling_the_input():
    body = """q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) a = Add(d, d) r = QuantizeLinear(a, t, z)
    e = DequantizeLinear(r, t, z) y = Softplus(e)"""
    model = graph("float[64] x", body, s=np.float32(0.03), t=np.float32(0.07), z=np.int8(0))
    report = tosa_ext.check(load(model, whole_graph=True), PIPELINE)
    assert report.passed and "seems to differ" not in str(report), str(report)


@pytest.mark.parametrize("x", [np.float16([-6e4, 0.5, 6e4]), np.int32([-(2**31), 1, 2**31 - 1])])
def test_a_quotient_beyond_its_type_saturates(x):
    kind, scale = ("float16", np.float16(0.25)) if x.dtype == np.float16 else ("int32", np.float32(0.5))
    model = graph(
        f"{kind}[3] x", "y = QuantizeLinear(x, s, z)", "int8 y", 19 if kind == "float16" else 13, s=scale, z=np.int8(1)
    )
    for module in load(model, whole_graph=True), lowered(model):
        assert tosa_ext.run(module, x)[0].tolist() == [-128, 3, 127]


def pair_around(body):
    text = f"d = DequantizeLinear(x, s, z) {body} y = QuantizeLinear(f, s, z)"
    return load(graph("int8[4] x", text, "int8 y", s=np.float32(0.5), z=np.int8(0)), whole_graph=True)


def test_check_leaves_out_a_nan_between_a_pair():
    report = tosa_ext.check(pair_around("a = Sqrt(d) f = Relu(a)"), PIPELINE)
    assert report.passed, str(report)


@pytest.mark.parametrize(
    ("body", "is_rounded"),
    [("f = Tanh(d)", False), ("a = Tanh(d) f = Mul(a, d)", False), ("a = Mul(d, d) f = Relu(a)", True)],
)
def test_a_step_anywhere_is_allowed_only_after_integer_arithmetic(body, is_rounded):
    (op,) = (op for op in pair_around(body).walk() if op.name == "onnx.QuantizeLinear")
    assert any(each.steps and not each.where for each in OnnxToTosaPass().inexactness(op)) == is_rounded
