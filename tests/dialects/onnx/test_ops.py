"""The dialect's text, its versions, its shape arithmetic, and what it offers a lowering."""

import pickle

import numpy as np
import pytest
from xdsl.dialects.builtin import TensorType, f32
from xdsl.ir import Block
from xdsl.rewriter import Rewriter

import tosa_ext
from tests.formats.onnx.models import from_text, load, ramp
from tests.oracles import onnx_tools
from tosa_ext.dialects import onnx
from tosa_ext.dialects.onnx.names import tensor_name

X = "tensor<2x2x2xf32>"


def function(body, result=X):
    return tosa_ext.parse(f"func.func @main(%x: {X}) -> {result} {{ {body} return %y : {result} }}")


def first(module, cls):
    return next(op for op in module.walk() if isinstance(op, cls))


def test_the_version_decides_the_default_and_the_meaning():
    for stated, axis, share in ("{opset = 12}", 1, 1 / 4), ("{opset = 13}", -1, 1 / 2), ("", -1, 1 / 2):
        module = function(f"%y = onnx.Softmax %x {stated} : ({X}) -> {X}")
        for each in module, tosa_ext.parse(tosa_ext.to_text(module, generic=True)), pickle.loads(pickle.dumps(module)):
            assert first(each, onnx.SoftmaxOp).axis == axis
            assert (tosa_ext.run(each, np.zeros((2, 2, 2), np.float32))[0] == share).all()


@pytest.mark.parametrize(
    ("op", "words"),
    [
        ("ReduceMean %x {axes = [1]}", "has no attribute 'axes'; state its opset"),
        ("Softmax %x {axes = 1}", "did you mean 'axis'"),
        ("Softmax %x {axis = 1.0}", "must be an integer"),
        ("Softmax %x {axis = 3}", "does not fit its inputs"),
        ("Relu %x {opset = 9999}", "is not in opset 9999"),
        ("Relu %x {opset = 5}", "older than opset 7"),
        ("Gelu %x {opset = 19}", "is not in opset 19"),
        ('Gelu %x {approximate = "fast"}', 'only "none", "tanh"'),
        ("Add %x", r"has 2 inputs \(A, B\), got 1"),
        ("Cast %x", "requires 'to'"),
        ("Cast %x {to = 7}", "incompatible with the inferred type tensor<2x2x2xi64>"),
        ("Not %x", "does not fit its inputs"),
        ("MaxPool %x {kernel_shape = [1], strides = [0]}", "must be positive"),
        ("MaxPool %x {kernel_shape = [3]}", "does not fit a size of 2"),
        ('Einsum %x {equation = "ij->i"}', "the equation does not fit the inputs"),
        ("MaxPool %x {kernel_shape = [1], ceil_mode = 2}", "ceil_mode must be 0 or 1, got 2"),
        ("Rilu %x", "did you mean 'onnx.Relu'"),
    ],
)
def test_bad_ops(op, words):
    with pytest.raises(tosa_ext.Error, match=words):
        function(f"%y = onnx.{op} : ({X}) -> {X}")


def test_the_text_of_onnx_mlir():
    module = tosa_ext.parse("""
        func.func @main_graph(%x: tensor<1x1x3xf32> {onnx.name = "x"}) -> tensor<1x1x2xi32> {
          %w = onnx.Constant dense<[[[1.0, 10.0]]]> : tensor<1x1x2xf32>
          %b = "onnx.NoValue"() {value} : () -> none
          %c = "onnx.Conv"(%x, %w, %b) {auto_pad = "NOTSET", group = 1 : si64, onnx_node_name = "c", pads = [0, 0]}
              : (tensor<1x1x3xf32>, tensor<1x1x2xf32>, none) -> tensor<1x1x2xf32>
          %y = "onnx.Cast"(%c) {saturate = 1 : si64, to = i32} : (tensor<1x1x2xf32>) -> tensor<1x1x2xi32>
          onnx.Return %y : tensor<1x1x2xi32>
        }
        "onnx.EntryPoint"() {func = @main_graph} : () -> ()""")
    assert tosa_ext.run(module, ramp(1, 1, 3))[0].tolist() == [[[10, 21]]]
    conv = first(module, onnx.ConvOp)
    assert (conv.pads, conv.strides, conv.operand("B"), conv.operand("X")) == ((0, 0), None, None, conv.operands[0])


@pytest.mark.parametrize(
    ("inputs", "node", "shape"),
    [
        ("float[1,2,S,8] x", "o, , , y = Attention(x, x, x)", (1, 2, 3, 3)),
        ("float[1,2,1,8] x, float[1,2,P,8] p", "o, k, v, y = Attention(x, x, x, , p, p)", (1, 2, 1, 4)),
        ("float[1,2,D] x", "y = Attention<q_num_heads=1, kv_num_heads=1>(x, x, x)", (1, 2, 3)),
    ],
)
def test_attention_does_not_take_an_unknown_size_for_0(inputs, node, shape):
    model = from_text(f"g ({inputs}) => (sizes) {{ {node} sizes = Shape(y) }}", opset=23)
    arrays = [ramp(*(dim.dim_value or 3 for dim in x.type.tensor_type.shape.dim)) for x in model.graph.input]
    assert tuple(tosa_ext.run(load(model, whole_graph=True), *arrays)[0]) == shape


def test_the_builder_infers_types():
    (x,) = Block(arg_types=[TensorType(f32, [2, 6])]).args
    split = onnx.SplitOp.make(x, opset=11, axis=1, split=[2, 4], results=2)
    assert [str(type) for type in split.result_types] == ["tensor<2x2xf32>", "tensor<2x4xf32>"]
    assert split.argument("split", split.operands) == (2, 4)
    with pytest.raises(tosa_ext.Error, match="has no attribute 'split'"):
        onnx.SplitOp.make(x, split=[2, 4], results=2)


@pytest.mark.parametrize(
    "node",
    ["y = HardSwish (x)", "y = Elu (x)", "y = Gelu (x)", "y, , z = LayerNormalization <axis = 1> (x, scale)"],
)
def test_a_function_body_replaces_its_op(node):
    model = from_text(f"g (float[2, 3] x) => (y) <float[3] scale = {{1, 2, 3}}> {{ [n] {node} }}", opset=20)
    module = load(model, whole_graph=True)
    op = first(module, onnx.OperatorOp)
    ops, results = onnx.expanded(op)
    assert {each.location for each in ops} == {op.location}
    Rewriter.replace_op(op, ops, results)
    text = tosa_ext.to_text(module)
    assert op.name not in text
    (expected,) = onnx_tools.runtime(model, {"x": ramp(2, 3) - 2})
    np.testing.assert_allclose(tosa_ext.run(tosa_ext.parse(text), ramp(2, 3) - 2)[0], expected, 1e-5, 1e-6)


HEADS = """
    g (float[N, L, 12] x, float[M, 12] other) => (heads, flat, unrelated, part) <
        int64[2] split = {-1, 4}, int64[1] rest = {-1}, int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}
    > {
        active = Relu (x)
        shape = Shape (active)
        kept = Slice (shape, zero, two)
        target = Concat <axis = 0> (kept, split)
        heads = Reshape (x, target)
        batch = Gather (shape, zero)
        length = Gather (shape, one)
        rows = Mul (length, batch)
        matrix = Concat <axis = 0> (rows, rest)
        flat = Reshape (heads, matrix)
        unrelated = Reshape (other, matrix)
        part = Slice (other, zero, length, zero)
    }"""


def result_shapes(main):
    return [str(type).removeprefix("tensor<").removesuffix("xf32>") for type in main.function_type.outputs]


def test_equal_unknown_sizes_cancel_and_others_do_not():
    main = next(iter(load(from_text(HEADS), whole_graph=True).ops))
    assert result_shapes(main) == ["?x?x3x4", "?x12", "?x?", "?x12"]


def test_input_shapes_follow_through_text(tmp_path):
    tosa_ext.save(load(from_text(HEADS), whole_graph=True), path := tmp_path / "heads.mlir")
    main = next(iter(tosa_ext.load(path, {"x": (2, 5, 12), "other": (5, 12)}).ops))
    assert result_shapes(main) == ["2x5x3x4", "10x12", "10x6", "5x12"]
    assert [tensor_name(value) for value in main.get_return_op().operands] == ["heads", "flat", "unrelated", "part"]
