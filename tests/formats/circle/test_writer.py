"""Modules that no file held as they are: LiteRT must compute from the written model what we do from the module."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers

import tosa_ext
from tests.formats.circle import models
from tests.formats.circle.copies import by_way_of_text, described, operators, saved, tables
from tests.formats.circle.models import Model
from tests.oracles import litert
from tests.shared import ROOT
from tosa_ext import proposal as api
from tosa_ext.cli import main
from tosa_ext.proposal import circle

_X = np.arange(6, dtype=np.float32).reshape(2, 3) - 2
_TRUE, _FALSE = np.array(True), np.array(False)
_ALIASES = """
!x = tensor<2x3xf32>
!c = tensor<i1>
!n = tensor<i32>
!any = tensor<*xf32>
!image = tensor<1x3x3x2x!quant.uniform<u8:f32, 0.5:3>>
!weights = tensor<1x2x2x2x!quant.uniform<u8:f32, 0.25:1>>
"""


def function(arguments, body, results, others=""):
    """`results` is as in `%y : !x`."""
    types = results.partition(" : ")[2]
    return f"{_ALIASES}func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {results}\n}}\n{others}"


def const(name, value, type, stored=None):
    return f"%{name} = circle.pseudo_const {{value = dense<{value}> : {stored or type}}} : () -> {type}\n"


def reshape(sizes, attributes="", input="!x", element="i32"):
    shape = f"tensor<{len(sizes)}x{element}>"
    body = const("s", sizes, shape) + f"%y = circle.reshape %x, %s {{{attributes}}} : ({input}, {shape}) -> !any"
    return function(f"%x: {input}", body, "%y : !any")


_BRANCH = function(
    "%c: !c, %x: !x",
    const("k", "2.0", "!x")
    + """%n = circle.neg %x : (!x) -> !x
    %y:4 = circle.if %c, %x : (!c, !x) -> (!x, !x, !x, !x) {
    ^bb0(%a: !x):
      %m = circle.mul %n, %k : (!x, !x) -> !x
      circle.yield %m, %m, %k, %a : !x, !x, !x, !x
    } else {
    ^bb0(%a: !x):
      %i = circle.if %c : (!c) -> !x { circle.yield %k : !x } else { circle.yield %n : !x }
      circle.yield %a, %a, %n, %i : !x, !x, !x, !x
    }""",
    "%y#0, %y#1, %y#2, %y#3 : !x, !x, !x, !x",
)


def loop(yielded):
    return function(
        "%x: !x",
        const("zero", 0, "!n")
        + f"""%n = circle.neg %x : (!x) -> !x
        %y:3 = circle.while %zero, %x, %n : (!n, !x, !x) -> (!n, !x, !x) {{
        ^bb0(%i: !n, %a: !x, %b: !x):
          {const("three", 3, "!n")} %more = circle.less %i, %three : (!n, !n) -> !c
          circle.yield %more : !c
        }} do {{
        ^bb0(%i: !n, %a: !x, %b: !x):
          {const("one", 1, "!n")} {const("k", "5.0", "!x")} %next = circle.add %i, %one : (!n, !n) -> !n
          %sum = circle.sub %a, %b : (!x, !x) -> !x
          circle.yield %next, {yielded} : !n, !x, !x
        }}""",
        "%y#1, %y#2 : !x, !x",
    )


def convolution(op, channels):
    result = f"tensor<1x3x3x{channels}x!quant.uniform<u8:f32, 4.0>>"
    body = const("w", "[[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]", "!weights", "tensor<1x2x2x2xui8>")
    body += (
        f"%none = circle.no_value : () -> none\n%y = circle.{op} %x, %w, %none : (!image, !weights, none) -> {result}"
    )
    return function("%x: !image", body, f"%y : {result}")


_IMAGE = np.arange(18, dtype=np.uint8).reshape(1, 3, 3, 2)
_PROGRAMS = {
    "then": (_BRANCH, [_TRUE, _X]),
    "else": (_BRANCH, [_FALSE, _X]),
    "a loop that swaps": (loop("%b, %a"), [_X]),
    "a loop that shifts": (loop("%sum, %a"), [_X]),
    "a loop that repeats a value": (loop("%sum, %sum"), [_X]),
    "a loop that repeats an argument": (loop("%b, %b"), [_X]),
    "a loop that yields a constant": (loop("%k, %sum"), [_X]),
    "inputs and constants as outputs": (function("%x: !x", const("k", "1.5", "!x"), "%x, %k, %x : !x, !x, !x"), [_X]),
    "calls": (
        function(
            "%x: !x",
            "%a = call @twice(%x) : (!x) -> !x\n%y = call @twice(%a) : (!x) -> !x",
            "%y, %a : !x, !x",
            f"func.func private @twice(%x: !x) -> !x {{ {const('k', '2.0', '!x')}"
            "%y = circle.mul %x, %k : (!x, !x) -> !x\nreturn %y : !x }",
        ),
        [_X],
    ),
    "counts that the text leaves out": (
        function(
            "%x: !x",
            const("axis", 0, "!n")
            + """%p = circle.pack %x, %x : (!x, !x) -> !any
            %a, %b = circle.unpack %p : (!any) -> (!any, !any)
            %c, %d = circle.split %axis, %b : (!n, !any) -> (!any, !any)
            %s = circle.shape %d : (!any) -> tensor<?xi64>
            %y = circle.reshape %d, %s : (!any, tensor<?xi64>) -> !any""",
            "%y, %s : !any, tensor<?xi64>",
        ),
        [_X],
    ),
    "a shape of i64": (reshape([3, 2], element="i64"), [_X]),
    "a 0 that copies": (reshape([0, 3, 1]), [_X]),
    "a 0 that copies an open size": (reshape([0, 1, 3], input="tensor<?x3xf32>"), [_X]),
    "a long new_shape": (
        function(
            "%x: !x",
            "%y = circle.reshape %x {new_shape = array<i32: 1, 1, 1, 1, 1, 1, 1, 1, 6>} : (!x) -> !any",
            "%y : !any",
        ),
        [_X],
    ),
    "a convolution without a bias": (convolution("conv_2d", 1), [_IMAGE]),
    "a depthwise one": (convolution("depthwise_conv_2d", 2), [_IMAGE]),
    "shape arithmetic": ((ROOT / "examples/flatten.mlir").read_text(), [np.ones((5, 4, 6), np.float32)]),
}


@pytest.mark.parametrize("name", _PROGRAMS)
def test_litert_computes_what_the_text_says(tmp_path, name):
    text, inputs = _PROGRAMS[name]
    expected = tosa_ext.run(module := tosa_ext.parse(text), *inputs)
    litert.assert_agrees(litert.run(saved(module, tmp_path), *inputs), expected)
    saved(module, tmp_path, ".circle")
    for suffix in ("tflite", "circle"):
        litert.assert_agrees(tosa_ext.run(tosa_ext.load(tmp_path / f"copy.{suffix}"), *inputs), expected)


def test_each_public_function_gets_a_signature(tmp_path):
    other = 'func.func @other(%in: !x) -> (!x {tosa_ext.name = "out"}) { return %in : !x }'
    text = function("%x: !x", "%y = circle.neg %x : (!x) -> !x", "%y : !x", other)
    runtime = litert.interpreter(saved(tosa_ext.parse(text), tmp_path))
    listed = {"main": {"inputs": ["x"], "outputs": ["y"]}, "other": {"inputs": ["in"], "outputs": ["out"]}}
    assert runtime.get_signature_list() == listed
    np.testing.assert_array_equal(runtime.get_signature_runner("other")(**{"in": _X})["out"], _X)


def test_outputs_that_a_pass_merges_keep_their_names(tmp_path):
    model = Model()
    x = model.input("x", [1, 3], shapeSignature=[-1, 3])
    for name in "ab":
        model.op("NEG", [x], [model.output(name, [1, 3], shapeSignature=[-1, 3])])
    copy = saved(tosa_ext.transform(model.load(tmp_path), "cse"), tmp_path)
    assert [name for name, _ in operators(copy)].count("NEG") == 1
    assert [each["name"] for each in litert.interpreter(copy).get_output_details()] == ["a", "b"]
    litert.assert_agrees(litert.run(copy, _X), [-_X, -_X])


def test_a_cut_model_keeps_the_names_of_what_is_left(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.annotated().content())
    flags = ["--to", "left", "--to", "right", "--input-shape", "0=3x2"]
    assert main(["opt", str(path), *flags, "-o", str(path)]) == 0
    runtime = litert.interpreter(path)
    assert runtime.get_signature_list()["serving"] == {"inputs": ["a", "b"], "outputs": ["left", "p"]}
    assert runtime.get_input_details()[0]["shape_signature"].tolist() == [3, 2]
    results = runtime.get_signature_runner("serving")(a=_X.T.copy(), b=np.float32([[10, 20]]))
    litert.assert_agrees([results["left"], results["p"]], [_X.T[:, :1] + 10, _X.T[:, 1:] + 20])


def test_a_former_output_leaves_the_signature(tmp_path):
    runtime = litert.interpreter(saved(models.annotated().load(tmp_path, to="left"), tmp_path))
    assert runtime.get_signature_list()["serving"]["outputs"] == ["left"]


def test_an_edited_type_overrules_the_notes(tmp_path):
    model = Model()
    unused = models.table("QuantizationParameters", scale=[0.5], zeroPoint=[1])
    model.graph.outputs = [model.input("x", [7], shapeSignature=[-1], quantization=unused)]
    text = tosa_ext.to_text(model.load(tmp_path)).replace("?xf32", "?x2xi8")
    (tensor,) = tables(saved(tosa_ext.parse(text), tmp_path)).subgraphs[0].tensors
    assert (tensor.shape.tolist(), tensor.shapeSignature.tolist(), tensor.quantization) == ([1, 2], [-1, 2], None)


def one_op(op, input="!x", result="!x"):
    return function(f"%x: {input}", f"%y = {op} : ({input}) -> {result}", f"%y : {result}")


@pytest.mark.parametrize(
    ("text", "version"),
    [
        (one_op("circle.softmax %x"), 1),
        (one_op("circle.relu %x", *2 * ["tensor<2x!quant.uniform<i16:f32, 0.5>>"]), 3),
        (one_op("circle.abs %x", *2 * ["tensor<2xi32>"]), 5),
        (one_op("circle.cast %x", result="tensor<2x3xf16>"), 5),
        (one_op("circle.dequantize %x", "tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 1.0}>>"), 5),
        (convolution("depthwise_conv_2d", 2).replace("%none :", "%none {dilation_h_factor = 2 : i32} :"), 2),
    ],
)
def test_versions_are_the_converter_s(tmp_path, text, version):
    """The numbers are those of LiteRT's op_version.cc."""
    assert operators(saved(tosa_ext.parse(text), tmp_path))[0][1] == version


def opaque(attributes, input="!x"):
    return one_op(f"circle.opaque %x {{{attributes}}}", input)


def test_text_of_an_earlier_release_is_written_if_it_has_all_that_is_needed(tmp_path):
    text = opaque('op_name = "SOFTMAX", options = {beta = 2.0 : f32}')
    (result,) = litert.run(saved(tosa_ext.parse(text), tmp_path), _X)
    np.testing.assert_allclose(result, np.exp(2 * _X) / np.exp(2 * _X).sum(1, keepdims=True), rtol=1e-5)


def identity(type):
    return function(f"%x: {type}", "", f"%x : {type}")


def source(name, type="!x"):
    return function("", f'%y = circle.opaque {{op_name = "{name}"}} : () -> {type}', f"%y : {type}")


_RECURSIVE = "func.func private @again(%x: !x) -> !x {\n%y = call @again(%x) : (!x) -> !x\nreturn %y : !x }"
_LSTM_INPUT = "tensor<1x!quant.uniform<i8:f32, 0.5>>"
_REFUSED = [
    (".tflite", one_op("tosa.abs %x"), r":9:\d+: error: 'tosa.abs' op cannot be written: .* only Circle ops"),
    (".tflite", opaque('op_name = "RUN_MODEL"'), "only Circle has RUN_MODEL"),
    (".tflite", opaque('op_name = "ADD", options_table = "GRUOptions"'), "only Circle has these GRUOptions"),
    (".tflite", identity('tensor<32x!circle.opaque<"GGML_Q4_0">>'), "no tensors of type GGML_Q4_0"),
    (".circle", identity("tensor<4xi2>"), "no tensors of type INT2"),
    (".circle", identity("tensor<4xi48>"), "no elements of type i48"),
    (".circle", identity("f32"), "no values of type f32"),
    (".circle", identity("tensor<3000000000xi8>"), "does not fit in 32 bits"),
    (".circle", identity("tensor<4x!quant.uniform<i8:f32, 1.0e-60>>"), "scales as f32"),
    (".circle", identity("tensor<2x2x!quant.uniform<i8:f32:{0:2, 1:1}, {{1.0, 2.0}}>>"), "along the last axis"),
    (".circle", identity("tensor<1x2x!quant.uniform<i8:f32:{0:1, 1:2}, {{0.1}}>>"), "must be f16"),
    (".tflite", reshape([0, 0, 1], input="tensor<?x?xf32>"), "copies the input's size, but in a .tflite"),
    (".circle", reshape([0, 5], "literal_zero = true", "tensor<3x0xf32>"), "is a size of 0, but in a .circle"),
    (".tflite", function("%x: !x", "%y = call @again(%x) : (!x) -> !x", "%y : !x", _RECURSIVE), "calls itself"),
    (".tflite", identity("!x") + "func.func private @outside()", "must have a body"),
    (".tflite", identity("!x").replace("func @", "func private @"), "no public function"),
    (".tflite", identity("!x").replace(": !x)", ": !x {tosa_ext.tensor = {min = []}})"), "'min' must be a list of"),
    (".tflite", opaque('op_name = "ADDD"'), "no operator \"ADDD\"; did you mean 'ADD'"),
    (".tflite", opaque('op_name = "ADD", options = {beta = 1}'), "AddOptions has no field 'beta'"),
    (".tflite", opaque('op_name = "ADD", options = {fused_activation_function = 999}'), "cannot hold"),
    (".tflite", opaque('op_name = "STABLEHLO_IOTA", options = {iota_dimension = 1}'), "read the model again"),
    (".tflite", opaque('op_name = "CALL_ONCE", options = {init_subgraph_index = 1}'), '"subgraph_1", which the'),
    (".tflite", opaque('op_name = "LSTM"', _LSTM_INPUT), "lacks the intermediate tensors"),
    (".tflite", opaque('op_name = "CUSTOM DISPATCH_OP"'), "lacks its code"),
    (".tflite", source("sparse tensor"), "lacks the data of the sparse tensor"),
    (".tflite", source("STRING constant", 'tensor<1x!circle.opaque<"STRING">>'), "lacks the data"),
]


@pytest.mark.parametrize(("suffix", "text", "message"), _REFUSED, ids=[each[2] for each in _REFUSED])
def test_what_the_format_cannot_hold_is_refused(tmp_path, suffix, text, message):
    module = tosa_ext.parse(text)
    (path := tmp_path / f"old{suffix}").write_bytes(b"old")
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.save(module, path)
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_options_of_a_newer_schema_are_never_dropped(tmp_path):
    model = models.dense_layer()
    model.graph.operators[0].builtinOptions.quantSpec = [1]
    with pytest.raises(tosa_ext.Error, match=r'newer schema.*at "product"'):
        saved(by_way_of_text(model.load(tmp_path)), tmp_path)


def test_an_amended_op_is_written_only_without_its_added_attribute(tmp_path):
    proposal = api.Proposal()

    @proposal.amend
    class NegTwiceOp(circle.ops.NegOp):
        twice = api.bool_prop(default=False)

    plain, added = (
        tosa_ext.parse(one_op(f"circle.neg %x {{twice = {flag}}}"), proposals=[proposal]) for flag in ("false", "true")
    )
    assert operators(saved(plain, tmp_path, proposals=[proposal])) == [("NEG", 1)]
    with pytest.raises(tosa_ext.Error, match="NEG has no option for its attribute 'twice'"):
        saved(added, tmp_path, proposals=[proposal])


def scaling(operator):
    proposal = api.Proposal()

    @proposal.op
    class ScaleOp(circle.SingleResultOp):
        name = "vendor.scale"
        OPERATOR = operator
        input = api.operand_def(api.TENSOR)
        factor = api.float_prop(default=0.1)

        def infer(self, x):
            return x.with_shape(x.shape)

    return [proposal]


def custom_bytes(text, folder, proposals):
    copy = saved(tosa_ext.parse(text, proposals=proposals), folder, proposals=proposals)
    (operator,) = described(copy)["main"]["operators"]
    assert operator["code"] == (32, b"Scale")
    return bytes(operator["custom"])


def read_factor(data):
    return {"factor": struct.unpack_from("<f", data)[0]}


def test_a_custom_op_keeps_its_bytes_until_it_is_changed(tmp_path):
    model, data = Model(), struct.pack("<f", 2) + b"padding"
    model.op("CUSTOM", [model.input("x", [3])], [model.output("y", [3])], custom="Scale")
    model.graph.operators[0].customOptions = list(data)
    reading = scaling(circle.Custom("Scale", read=read_factor))
    text = tosa_ext.to_text(model.load(tmp_path, proposals=reading))
    assert custom_bytes(text, tmp_path, reading) == data
    changed = text.replace("2.000000e+00", "3.0")
    with pytest.raises(tosa_ext.Error, match="needs `write`"):
        custom_bytes(changed, tmp_path, reading)
    writing = scaling(circle.Custom("Scale", read=read_factor, write=lambda given: struct.pack("<f", given["factor"])))
    assert custom_bytes(changed, tmp_path, writing) == struct.pack("<f", 3)
    with pytest.raises(tosa_ext.Error, match="do not read as the same"):
        custom_bytes(changed, tmp_path, scaling(circle.Custom("Scale", read=read_factor, write=lambda given: data)))


def test_a_new_custom_op_has_a_flexbuffers_map(tmp_path):
    data = custom_bytes(one_op("vendor.scale %x"), tmp_path, scaling(circle.Custom("Scale")))
    assert flexbuffers.Loads(data) == {"factor": pytest.approx(0.1)}


def test_an_op_without_an_operator_is_refused(tmp_path):
    with pytest.raises(tosa_ext.Error, match="has no OPERATOR"):
        custom_bytes(one_op("vendor.scale %x"), tmp_path, scaling(None))
