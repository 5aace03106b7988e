"""What ONNX's node tests leave out: old versions, dynamic sizes, odd windows, long loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from tests.formats.onnx.models import load
from tests.onnx_nodes.lowered import PIPELINE
from tests.oracles import arm
from tests.transforms.onnx_to_tosa.graphs import assert_like_runtime, graph, lowered, op_counts, random_feeds
from tosa_ext.dialects import onnx
from tosa_ext.proposal import Proposal
from tosa_ext.transforms.onnx_to_tosa import OnnxToTosaPass

LOOP_BODY = "b (int64 i, bool c, float[2] a) => (bool d, float[2] e, float[2] f)"
CASES = {
    "grouped conv": graph(
        "float[N,4,7,6] x", "y = Conv<group=2, strides=[2,3], pads=[1,0,1,0]>(x, w, b)", w=(6, 2, 3, 2), b=(6,)
    ),
    "depthwise conv": graph(
        "float[1,3,9] x", 'y = Conv<group=3, strides=[2], auto_pad="SAME_LOWER">(x, w)', w=(6, 1, 4)
    ),
    "affine grid": graph("float[2,2,3] x", "y = AffineGrid<align_corners=1>(x, size)", opset=20, size=[2, 3, 4, 5]),
    "conv3d": graph("float[1,2,4,5,5] x", "y = Conv<group=2, dilations=[1,2,1]>(x, w)", w=(4, 1, 2, 2, 3)),
    "f16 conv": graph("float16[1,2,4,4] x, float16[3,2,3,3] w", "c = Conv(x, w) y = Relu(c)", "float16 y"),
    "conv of any size": graph(
        "float[N,2,H,W] x", "c = Conv<pads=[1,1,1,1]>(x, w) y = GlobalAveragePool(c)", w=(3, 2, 3, 3)
    ),
    "transposed conv": graph(
        "float[N,4,5,4] x",
        "y = ConvTranspose<group=2, strides=[2,3], dilations=[1,2], pads=[3,0,2,1], output_padding=[1,2]>(x, w, b)",
        w=(4, 3, 2, 2),
        b=(6,),
    ),
    "transposed conv3d": graph(
        "float[N,4,3,5,4] x",
        "y = ConvTranspose<group=2, strides=[2,1,3], dilations=[1,1,2], pads=[0,3,4,1,0,1], output_padding=[1,0,2]>"
        "(x, w, b)",
        w=(4, 3, 2, 2, 2),
        b=(6,),
    ),
    "transposed conv3d by an input": graph(
        "float[1,2,2,3,2] x, float[2,3,2,2,3] w", "y = ConvTranspose<strides=[2,2,2]>(x, w)"
    ),
    "einsum that broadcasts": graph(
        "float[2,1,3,4] x, float[1,5,4,2] w", 'y = Einsum<equation="...ij,...jk->...ik">(x, w)'
    ),
    "einsum over any batch": graph("float[N,3,4] x", 'y = Einsum<equation="bij,bjk->bki">(x, w)', w=(1, 4, 2)),
    "the shape of an einsum that broadcasts": graph(
        "float[1] x, float[3] w", 'e = Einsum<equation="i,i->i">(x, w) s = Shape(e) c = Cast<to=1>(s) y = Add(e, c)'
    ),
    "cubic resize": graph("float[N,2,4,5] x", 'y = Resize<mode="cubic">(x, , s)', s=np.float32([1, 1, 2, 0.6])),
    "old softmax": graph("float[N,3,4] x", "y = Softmax(x)", opset=11),
    "old slice, pad and clip": graph(
        "float[3,5] x",
        "s = Slice<starts=[1], ends=[-1], axes=[1]>(x) p = Pad<pads=[1,0,0,2], value=0.5>(s) y = Clip<max=1.0>(p)",
        opset=9,
    ),
    "backward slice": graph("float[N,7] x", "y = Slice(x, s, e, a, t)", s=[-2], e=[-99], a=[1], t=[-2]),
    "cropping pad": graph("uint8[2,5] x", "y = Pad(x, p)", "uint8 y", p=[1, -2, 0, 1]),
    "class token": graph(
        "float[N,4,2] x",
        "n = Shape<end=1>(x) s = Concat<axis=0>(n, rest) e = Expand(token, s) y = Concat<axis=1>(e, x)",
        rest=[1, 2],
        token=(1, 1, 2),
    ),
    "zero state": graph(
        "float[4,N,2] x",
        "n = Shape<start=1, end=2>(x) s = Concat<axis=0>(one, n, three) h = ConstantOfShape(s)"
        "y = GRU<hidden_size=3, linear_before_reset=1>(x, w, r, b, , h)",
        one=[1],
        three=[3],
        w=(1, 9, 2),
        r=(1, 9, 3),
        b=(1, 18),
    ),
    "long lstm": graph(
        "float[40,2,2] x",
        'y, h, c = LSTM<hidden_size=3, direction="bidirectional", clip=1.5>(x, w, r, b, n, , , p)',
        "float y, float h, float c",
        w=(2, 12, 2),
        r=(2, 12, 3),
        b=(2, 24),
        n=np.int32([40, 17]),
        p=(2, 9),
    ),
    "branch": graph(
        "bool c, float[2] x",
        "y = If<then_branch=t () => (float[2] a) { a = Add(x, w) },else_branch=e () => (float[2] b) { b = Neg(x) }>(c)",
        w=(2,),
    ),
    "counted loop": graph(
        "float[2] x",
        f"y, z = Loop<body={LOOP_BODY} {{ d = Identity(c) t = Cast<to=1>(i) e = Add(a, x) f = Mul(e, t) }}>(n, go, x)",
        "float y, float z",
        n=40,
        go=True,
    ),
    "while loop": graph(
        "float[2] x",
        "y = Loop<body=b (int64 i, bool c, float[2] a) => (bool d, float[2] e)"
        "{ p = Abs(x) e = Add(a, p) s = ReduceSum<keepdims=0>(e) d = Less(s, most) }>(n, go, x)",
        n=2**63 - 1,
        go=True,
        most=np.float32(9),
    ),
    "scan": graph(
        "float[2] s, float[2,3] x",
        "y, z = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[-1],"
        "body=b (float[2] a, float[2] i) => (float[2] e, float[2] f) { e = Sub(i, a) f = Mul(e, i) }>(s, x)",
        "float y, float z",
    ),
    "position ids": graph(
        "int64[2,5] x",
        "e = Equal(x, one) m = Cast<to=7>(e) c = CumSum(m, one) p = Mul(c, m) i = Add(p, one) y = Gather(w, i)",
        one=1,
        w=(8, 3),
    ),
    "whole quotient": graph(
        "float[60] x",
        "p = Mul(x, zero) q = Add(p, n) d = Div(q, n) y = Floor(d)",
        zero=np.float32(0),
        n=np.arange(1, 61, dtype=np.float32),
    ),
    "dynamic quantization": graph(
        "float[N,4] x",
        "q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, w, z, wz)",
        "int32 y",
        w=np.int8([[1, -7], [100, 3], [-128, 9], [5, 127]]),
        wz=np.int8([3, -4]),
    ),
    "one matrix times a dynamic batch": graph(
        "float[N,2,3,4] x", "y = MatMul(w, x) z = MatMul(v, x)", "float y, float z", w=(1, 5, 3), v=(3,)
    ),
    "a dynamic batch is followed": graph(
        "float[N,4] x",
        "t = Tile(x, r) s = Slice(t, zero, end) g = GreaterOrEqual(s, s) n = Shape(g) y = ConstantOfShape(n)",
        r=[1, 2],
        zero=[0],
        end=[2**31 - 1],
    ),
    "i64 of a narrow range": graph(
        "int64[6] x, uint8[6] u",
        "c = Clip(x, one, k) m = Mod(x, k) b = Cast<to=7>(u) p = Mul(c, m) y = Add(p, b)",
        "int64 y",
        one=1,
        k=5,
    ),
    "elementary functions": graph(
        "float[50] x", "a = Atan(x) b = Sinh(a) c = Asinh(b) d = Softplus(c) e = Cosh(d) y = Acosh(e)"
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_equals_onnx_runtime(name):
    assert_like_runtime(CASES[name])


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CASES)
def test_keeps_within_what_it_declares(name):
    report = tosa_ext.check(load(CASES[name], whole_graph=True), PIPELINE)
    assert report.passed, str(report)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["branch", "counted loop", "long lstm", "scan", "while loop"])
def test_control_flow_runs_on_the_reference_model(name):
    assert_like_runtime(CASES[name], run=arm.run)


@settings(max_examples=20)
@given(st.data())
def test_pools(data):
    kernel = data.draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    strides, dilations = ([data.draw(st.integers(1, most)) for _ in kernel] for most in (3, 2))
    pads = [data.draw(st.integers(0, size - 1)) for size in kernel * 2]
    op = data.draw(st.sampled_from(["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "]))
    window = f"kernel_shape={kernel}, strides={strides}, dilations={dilations}, pads={pads}"
    # ONNX has no agreed average with all three of dilations, count_include_pad and ceil_mode.
    ceil_mode = data.draw(st.integers(0, int(max(dilations) == 1 or "count" not in op)))
    body = f"y = {op}{window}, ceil_mode={ceil_mode}>(x)"
    assert_like_runtime(graph(f"float[N,2,{','.join('765'[: len(kernel)])}] x", body))


CNN = graph(
    "float[N,3,8,8] x",
    """c = Conv<pads=[1,1,1,1]>(x, w1) n = BatchNormalization(c, s, s, s, v) r = PRelu(n, slope) a = Add(r, x)
    g = GlobalAveragePool(a) e = Conv(g, w2) h = HardSigmoid(e) m = Mul(a, h) k = Concat<axis=1>(m, a)
    p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(k) u = Resize(p, , scales) d = Pad(u, pads) t = Softmax<axis=1>(d)
    f = Flatten(t) y = Gemm<transB=1>(f, w3)""",
    w1=(3, 3, 3, 3), s=(3,), v=np.float32([1, 2, 3]), slope=(3, 1, 1), w2=(3, 3, 1, 1),
    scales=np.float32([1, 1, 2, 2]), pads=[0, 0, 1, 0, 0, 0, 0, 2], w3=(5, 6 * 9 * 10),
)  # fmt: skip


def test_a_cnn_keeps_its_batch_dynamic_and_one_transpose():
    module = lowered(CNN)
    assert op_counts(tosa_ext.transform(load(CNN, whole_graph=True), "onnx-to-tosa"))["tosa.transpose"] == 1
    for batch in (1, 4):
        assert_like_runtime(CNN, module, random_feeds(CNN, batch))


def test_all_refusals_come_at_once():
    model = graph(
        "float[4] x, int64[4] i, float[N,1,H,4] m",
        "a = NonZero(x) b = Mul(i, i) c = RandomUniformLike(x) d = MaxPool<kernel_shape=[2,2], strides=[2,2]>(m)",
        "int64 a, int64 b, float c, float d",
    )
    with pytest.raises(tosa_ext.Error) as caught:
        lowered(model)
    remedies = ["--to", "narrow-i64", "make them an input", "--input-shape"]
    for error, remedy in zip(caught.value.each(), remedies, strict=True):
        assert remedy in error.message


def test_i64_arithmetic_is_narrowed_on_request():
    model = graph("int64[4] i", "y = Mul(i, i)", "int64 y")
    assert_like_runtime(model, lowered(model, "onnx-to-tosa{narrow-i64=true}"))


def test_a_failure_in_a_function_body_names_the_node():
    with pytest.raises(tosa_ext.Error, match=r"'onnx.CastLike' op .* onnx.Cast in its function body: TOSA has no i64"):
        lowered(graph("float[4] x, int64[1] i", "y = CastLike(x, i)", "int64 y"))


def test_a_proposal_adds_a_pattern():
    proposal = Proposal()

    @proposal.conversion("onnx-to-tosa", onnx.DetOp)
    def determinant_of_one_element(op, build, x):
        return build.reshape(x.value, build.result.dims)

    model = graph("float[3,1,1] x", "y = Det(x)")
    with pytest.raises(tosa_ext.Error, match="there is no pattern for it"):
        lowered(model)
    assert_like_runtime(model, tosa_ext.transform(load(model, whole_graph=True), PIPELINE, proposals=[proposal]))


def test_a_convolution_that_sees_only_padding_is_refused():
    with pytest.raises(tosa_ext.Error, match="every window lies in the padding"):
        lowered(graph("float[1,1,1,1] x", "y = Conv<pads=[2,2,0,0], strides=[3,3]>(x, w)", w=(1, 1, 1, 1)))


def test_a_result_of_another_shape_is_reported_at_its_op():
    with pytest.raises(tosa_ext.Error, match=r"'onnx.PRelu' op cannot be lowered: .* got \[3, 4\] and \[1, 4\]"):
        lowered(graph("float[1,4] x", "y = PRelu(x, slope)", slope=(3, 4)))


def test_gathering_nothing_from_a_dynamic_batch_is_refused():
    with pytest.raises(tosa_ext.Error, match="TOSA has no empty tensors"):
        lowered(graph("float[N,3] x", "y = Gather<axis=1>(x, indices)", indices=np.int64([])))


def test_check_compares_a_constant_that_is_cast_out_of_range_and_then_dropped():
    """T5 computes its buckets of relative positions in this way."""
    body = "l = Log(d) c = Cast<to=7>(l) w = Where(is_near, near, c) f = Cast<to=1>(w) y = Add(x, f)"
    model = graph("float[3] x", body, d=np.float32([0, 1, 9]), is_near=[True, True, False], near=[0, 1, 2])
    assert tosa_ext.check(load(model, whole_graph=True), PIPELINE).passed


def test_check_does_not_take_an_unrelated_constant_for_a_size():
    """MobileViT computes sizes in floats. Here the lowered program has a constant that is just below the size."""
    body = "m = Mul(one, two) s = Cast<to=7>(m) r = Reshape(x, s) p = Mul(r, almost_two) y = Softplus(p)"
    numbers = {"one": 1, "two": 2, "almost_two": 1.9999999}
    model = graph("float[1,2] x", body, **{name: np.float32([number]) for name, number in numbers.items()})
    report = tosa_ext.check(load(model, whole_graph=True), PIPELINE)
    assert report.passed and "refus" not in str(report)


AT_THE_ENDS = {
    "a clip's absent bound": (
        graph("float[3] x", "y = Clip(x, , high)", high=np.float32(6)),
        {"x": np.float32([-np.inf, 1, np.inf])},
    ),
    "a sum of f16 whose partial sum is too large": (
        graph("float16[1] x, float16[1] z", "y = Sum(x, x, z)", "float16 y"),
        {"x": np.float16([6e4]), "z": np.float16([-6e4])},
    ),
}


@pytest.mark.parametrize("name", AT_THE_ENDS)
def test_the_ends_of_the_range_before_and_after_lowering(name):
    model, feeds = AT_THE_ENDS[name]
    for module in load(model, whole_graph=True), lowered(model):
        assert_like_runtime(model, module, feeds)


def test_check_leaves_out_a_dynamic_batch_of_one_that_would_have_to_be_broadcast():
    report = tosa_ext.check(load(graph("float[N,2,3] x", "y = MatMul(x, w)", w=(4, 3, 2)), whole_graph=True), PIPELINE)
    assert report.passed and "left out: inputs that it refuses" in str(report), str(report)


@pytest.mark.parametrize("body", ["c = Clip(x, one) y = Add(c, one)", "c = Mod(x, x) y = Mul(c, c)"])
def test_i64_that_is_bounded_too_loosely_is_refused(body):
    with pytest.raises(tosa_ext.Error, match="might not fit in an i32"):
        lowered(graph("int64[2] x", body, "int64 y", one=1))


@pytest.mark.parametrize(
    "model",
    [
        graph("float[2] x", "p = PRelu(x, k) y = Unsqueeze(p, axes)", k=np.float32(-0.75), axes=[0]),
        graph("float[2,3] x, float[2,3] w", 'y = Einsum<equation="ab,cd->a">(x, w)'),
        graph("int64[2,4] x", "y = OneHot(x, depth, values)", opset=9, depth=[2], values=np.float32([2, 5])),
    ],
    ids=["a negative slope times 0", "infinities in factored sums", "a negative index before version 11"],
)
def test_check_passes_on(model):
    report = tosa_ext.check(load(model, whole_graph=True), PIPELINE)
    assert report.passed, str(report)


def test_a_product_may_overflow_in_another_order_but_is_otherwise_close():
    module = load(graph("float[2,2,3] x", "y = ReduceProd(x, axes)", axes=[1, 2]), whole_graph=True)
    x = np.float32([[[0, 1, 1], [1e15, 1e15, 1e15]], [[1, 2, 3], [4, 5, 6]]])
    (op,) = (op for op in module.walk() if isinstance(op, onnx.ReduceProdOp))
    (free,) = (each for each in OnnxToTosaPass().inexactness(op) if each.any_value)
    assert free.applies(np.float32([0, 720]).reshape(2, 1, 1), [x, np.int64([1, 2])]).ravel().tolist() == [True, False]


def test_check_allows_squares_to_underflow_as_in_onnx_runtime():
    model, x = graph("float[2,2] x", "y = LpNormalization(x)"), np.float32([[1e-30, -1e-30], [1e-22, 1e-22]])
    assert_like_runtime(model, feeds={"x": x})
    report = tosa_ext.check(load(model, whole_graph=True), PIPELINE, inputs=[x])
    assert report.passed, str(report)
