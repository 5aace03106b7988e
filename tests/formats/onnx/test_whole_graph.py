"""Reading all of a model: when, under which names, and what is refused."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tosa_ext
from tests.formats.onnx.models import from_text, load, ramp, refusal
from tests.formats.onnx.test_graphs import PYRAMID, saved_with_external_data
from tests.shared import shared_file
from tosa_ext import proposal as api
from tosa_ext.cli import main
from tosa_ext.dialects import onnx as dialect

NAMED = """
    g (float[4] x) => (y) <float[1] scales = {2}> {
        [halves] left, right = Split <num_outputs = 2> (x)
        [sum] total = Add (left, right)
        [up] y = Resize (total, , scales)
    }"""


def saved(text, folder):
    onnx.save(from_text(text), path := folder / "model.onnx")
    return str(path)


@pytest.mark.parametrize(
    ("text", "flags", "function"),
    [
        (NAMED, [], "@resize_0"),
        (NAMED, ["--whole-graph"], "@main"),
        (NAMED, ["--to", "total"], "@main"),
        (NAMED, ["--from", "total"], "@main"),
        ("g (float[4] x) => (y) { y = Relu (x) }", [], "@main"),
    ],
)
def test_when_the_command_line_reads_the_whole_graph(text, flags, function, tmp_path, capsys):
    assert main(["opt", saved(text, tmp_path), *flags]) == 0
    assert f"func.func {function}(" in capsys.readouterr().out


def test_tensors_keep_their_names_through_text():
    module = tosa_ext.parse(tosa_ext.to_text(load(from_text(NAMED), whole_graph=True)))
    trace = {name: array.tolist() for name, array in tosa_ext.trace(module, ramp(4)).items()}
    assert trace == {
        "x": [0, 1, 2, 3],
        "left": [0, 1],
        "right": [2, 3],
        "total": [2, 4],
        "scales": [2],
        "y": [2, 2, 4, 4],
    }


def test_the_pass_gives_what_the_reader_gives():
    model, shapes = from_text(PYRAMID), {0: (1, 2, 4, 6)}
    whole = tosa_ext.parse(tosa_ext.to_text(load(model, shapes, whole_graph=True)))
    assert tosa_ext.to_text(tosa_ext.transform(whole, "onnx-extract-resizes")) == tosa_ext.to_text(load(model, shapes))


@pytest.mark.parametrize(
    ("body", "words", "node"),
    [
        ("[n] y = Relu (absent)", 'nothing defines the tensor "absent"', "n"),
        ("t = Relu (x)", 'nothing defines the tensor "y"', None),
        ("[n] y = Relu (y)", "cycle", "n"),
        ("y = Relu (x) y = Neg (x)", "two nodes define", None),
        ("three = Relu (x) y = Neg (x)", "a second time", None),
        ("[n] y = Add (x, three)", "does not fit its inputs", "n"),
        ("[n] y = Relu <alpha = 1.0> (x)", 'Relu of opset 19 has no attribute "alpha"', "n"),
        ("[n] y = Elu <alpha = 1> (x)", "must be of type float", "n"),
        ("[n] y = Add (x, )", "has 2 inputs", "n"),
        ("[n] y = Conv (x, x)", "rank of 3 or more", "n"),
        ("y = Cast <to = 7> (x)", 'output "y" is declared as tensor<4xf32>, but its node gives tensor<4xi64>', None),
    ],
)
def test_malformed_graphs(body, words, node):
    model = from_text(f"g (float[4] x) => (float[4] y) <float[3] three = {{1, 2, 3}}> {{ {body} }}")
    error = refusal(model, whole_graph=True)
    assert words in error.message
    assert (error.place.name, error.place.file[-10:]) == (node, "model.onnx")


@pytest.mark.parametrize(
    ("opset", "node", "words"),
    [
        (19, "local.Twice (x)", 'a proposal can define it, as an op named "local.Twice"'),
        (19, "Gelu (x)", "opset 19 has no such operator"),
        (6, "Add (x, x)", "the oldest that is read is 7"),
        (999, "Relu (x)", "install a newer one"),
    ],
)
def test_what_is_not_supported_is_read_but_not_run(opset, node, words):
    module = load(from_text(f"g (float[4] x) => (y) {{ [n] t = {node} y = Abs (t) }}", opset), whole_graph=True)
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.run(tosa_ext.parse(tosa_ext.to_text(module)), ramp(4))
    assert words in caught.value.message
    assert caught.value.place.name == "n"


proposal = api.Proposal()


@proposal.op
class RepeatOp(api.TensorOp):
    name = "local.Repeat"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    times = api.int_prop()

    def infer(self, x):
        return x.with_shape((x.shape[0] * self.times,))


@proposal.kernel(RepeatOp)
def repeat(op, x):
    return x.repeat(op.times)


@proposal.amend
class ShiftedNegOp(dialect.NegOp):
    shift = api.float_prop(default=0.0)


@proposal.kernel(ShiftedNegOp)
def shifted(op, x):
    return op.shift - x


def test_a_proposal_defines_an_op_of_another_domain_and_amends_a_standard_one():
    text = "g (float[2] x) => (y) { t = local.Repeat <times = 2> (x) y = Neg <shift = 5.0> (t) }"
    module = load(from_text(text), whole_graph=True, proposals=[proposal])
    assert "-> tensor<4xf32>" in tosa_ext.to_text(module)
    assert tosa_ext.run(module, ramp(2), proposals=[proposal])[0].tolist() == [5, 5, 4, 4]
    wrong = from_text(text.replace("times = 2", "times = 2.5"))
    assert "must be an i32 integer" in refusal(wrong, whole_graph=True, proposals=[proposal]).message


def test_external_data(tmp_path):
    path = saved_with_external_data(tmp_path / "model")
    (result,) = tosa_ext.run(tosa_ext.load(path, whole_graph=True), ramp(1, 3))
    np.testing.assert_array_equal(result, (ramp(1, 3) @ ramp(3, 500)).repeat(2, 1))
    (weights := path.parent / "weights").write_bytes(b"short")
    with pytest.raises(tosa_ext.Error, match='constant "weights" cannot be read, as its file "weights" is too short'):
        tosa_ext.load(path, whole_graph=True)
    weights.unlink()
    weights.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(tosa_ext.Error, match="outside the model's folder"):
        tosa_ext.load(path, whole_graph=True)


def test_sparse_and_packed_constants():
    model = from_text("g (float[2, 2] x) => (y) { t = DequantizeLinear (nibbles, one) y = Sum (x, t, sparse) }", 21)
    values, indices = numpy_helper.from_array(np.float32([5]), "sparse"), numpy_helper.from_array(np.int64([[1, 0]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 2]))
    model.graph.initializer.append(helper.make_tensor("nibbles", onnx.TensorProto.INT4, [2, 2], [-8, 7, -1, 0]))
    model.graph.initializer.append(numpy_helper.from_array(np.float32(1), "one"))
    module = tosa_ext.parse(tosa_ext.to_text(load(model, whole_graph=True)))
    assert tosa_ext.run(module, ramp(2, 2))[0].tolist() == [[-8, 8], [6, 3]]


@pytest.mark.exhaustive
def test_check_names_the_layer_that_torch_mlir_gets_wrong(capsys):
    files = shared_file("models/yunet_n_320.onnx"), shared_file("other-tools/yunet_n_320.torch-mlir.mlir")
    assert main(["check", *map(str, files)]) == 1
    assert "Resize_43" in capsys.readouterr().out


def test_a_cut_takes_the_name_of_a_node_with_one_result():
    (total,) = tosa_ext.run(load(from_text(NAMED), to="sum"), np.float32([1, 2, 3, 4]))
    assert total.tolist() == [4, 6]
    with pytest.raises(tosa_ext.Error, match='the node "halves" computes several tensors'):
        load(from_text(NAMED), to="halves")


@pytest.mark.parametrize(("given", "read"), [("?x?x5", "?x3x5"), ("2x?x?", "2x3x?")])
def test_an_input_shape_may_leave_a_size_as_it_is(given, read, tmp_path, capsys):
    model, text = saved("g (float[N, 3, W] x) => (y) { y = Relu (x) }", tmp_path), str(tmp_path / "model.mlir")
    assert main(["opt", model, "-o", text]) == 0
    for path in model, text:
        assert main(["opt", path, "--input-shape", f"x={given}"]) == 0
        assert f"-> tensor<{read}xf32>" in capsys.readouterr().out


def test_an_unknown_attribute_before_a_resize_matters_only_to_the_whole_graph():
    model = from_text("""g (float[4] x) => (y) <float[1] scales = {2}> {
        positive = Relu <vendor_hint = 1> (x)
        y = Resize (positive, , scales)
    }""")
    assert tosa_ext.run(load(model), np.float32([1, 2, 3, 4]))[0].tolist() == [1, 1, 2, 2, 3, 3, 4, 4]
    with pytest.raises(tosa_ext.Error, match="vendor_hint"):
        load(model, whole_graph=True)
