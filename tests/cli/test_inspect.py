"""`info`, `run --trace`, `--from` and `--to`."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tosa_ext
from benchmarks import programs
from tests.oracles import litert
from tests.shared import shared_file
from tosa_ext.cli import main
from tosa_ext.dialects.base import name_location
from tosa_ext.dialects.functions import entry_function, input_names


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text):
    Path("f.mlir").write_text(text)
    return "f.mlir"


T, X, Y = "tensor<2xi32>", np.int32([1, 2]), np.int32([10, 20])
DETECTOR = f"""
func.func @main(%x: {T}, %y: {T}) -> {T} {{
  %w = circle.pseudo_const {{value = dense<[3, 4]> : {T}}} : () -> {T} loc("weights")
  %a = circle.mul %x, %w : ({T}, {T}) -> {T} loc("scaled")
  %sum = circle.add %a, %y : ({T}, {T}) -> {T}
  %z = circle.opaque %sum {{op_name = "CUSTOM Boxes"}} : ({T}) -> {T} loc("boxes")
  return %z : {T}
}}
func.func @other(%x: {T}) -> {T} {{
  %z = circle.opaque %x {{op_name = "CUSTOM Boxes"}} : ({T}) -> {T} loc("more")
  return %z : {T}
}}"""


def info(capsys, *arguments):
    assert main(["info", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_info_counts_and_groups_what_blocks(capsys):
    facts = info(capsys, saved(DETECTOR))
    assert facts["ops"] == {"circle.opaque": 2, "circle.add": 1, "circle.mul": 1, "circle.pseudo_const": 1}
    assert (facts["weight_bytes"], facts["profiles"]) == (8, None)
    assert [(each["name"], each["shape"]) for each in facts["inputs"]] == [("x", [2]), ("y", [2]), ("x", [2])]
    for step in "run", "lower":
        (cause,) = facts["blockers"][step]
        assert [place["name"] for place in cause["places"]] == ["boxes", "more"]
    facts = info(capsys, "f.mlir", "--to", "sum")
    assert facts["blockers"] == {"run": [], "lower": [], "validate": []}
    assert (facts["profiles"], facts["extensions"]) == (["pro_int"], [])


def test_info_tells_of_extensions_and_of_elided_weights(capsys):
    type = "tensor<3xbf16>"
    constant = f'%c = "tosa.const"() <{{values = dense_resource<__elided__> : {type}}}> : () -> {type}'
    body = f"{constant}\n%y = tosa.exp %c : ({type}) -> {type}\nreturn %y : {type}"
    assert main(["info", saved(f"func.func @main() -> {type} {{ {body} }}")]) == 0
    shown = capsys.readouterr().out
    assert "weights: 6 bytes\nruns: no, for 1 cause\n  'tosa.const' op needs data that the file leaves out" in shown
    assert shown.endswith("profiles: pro_fp\nextensions: bf16\n")


def test_an_empty_file_does_not_run(capsys):
    assert info(capsys, saved(""))["blockers"]["run"][0]["message"] == "the module has no public function"


def test_many_errors_of_one_cause_show_as_one():
    names = ["A"] * 40 + ["B2", "B3"]
    ops = "".join(f'%v{i} = circle.opaque {{op_name = "{name}"}} : () -> {T}\n' for i, name in enumerate(names))
    with pytest.raises(tosa_ext.Error) as raised:
        tosa_ext.run(tosa_ext.parse(f"func.func @main() {{\n{ops}return }}"))
    shown = str(raised.value)
    assert (len(raised.value.each()), shown.count("error:")) == (42, 3)
    assert "note: this cause stops 40 ops, at line 2, line 3, line 4, ..." in shown


def cut_and_run(text, *inputs, **cut):
    return [each.tolist() for each in tosa_ext.run(tosa_ext.load(saved(text), **cut), *inputs)]


def test_a_cut_leaves_what_lies_between_its_tensors():
    assert cut_and_run(DETECTOR, X, Y, to=["%sum", "scaled", "x"]) == [[13, 28], [3, 8], [1, 2]]
    assert cut_and_run(DETECTOR, X, Y, from_="scaled", to="sum") == [[11, 22]]
    assert cut_and_run(DETECTOR, X, from_="boxes") == cut_and_run(DETECTOR, X, from_="more") == [[1, 2]]
    module = tosa_ext.load("f.mlir", from_=["weights"], to=["scaled"])
    assert input_names(entry_function(module)) == ["weights", "x"]


def test_a_number_means_the_value_that_the_text_gave_it():
    text = f"""func.func @main(%x: {T}) -> {T} {{
      %1 = tosa.add %x, %x : ({T}, {T}) -> {T}
      %0 = tosa.add %1, %1 : ({T}, {T}) -> {T}
      return %0 : {T} }}"""
    assert cut_and_run(text, X, to=["1", "%0"]) == [[2, 4], [4, 8]]
    assert list(tosa_ext.trace(tosa_ext.parse(text), X)) == ["x", "1", "0"]


def test_a_cut_keeps_the_writes_of_a_variable_that_it_reads():
    text = f"""tosa.variable @v = dense<0> : {T}
    func.func @main(%x: {T}) -> {T} {{
      tosa.variable_write @v, %x : {T}
      %read = tosa.variable_read @v : {T}
      %y = circle.opaque %read {{op_name = "A"}} : ({T}) -> {T}
      return %y : {T} }}"""
    assert cut_and_run(text, X, to="read") == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (DETECTOR, "--to scald", "has no tensor \"scald\"; did you mean 'scaled'?"),
        (DETECTOR, "--from sum --to scaled", 'no output depends on "sum"'),
        (DETECTOR, "--from sum --from %sum", "names a tensor twice"),
        (DETECTOR.replace('"boxes"', '"scaled"'), "--to scaled", 'as in "scaled#0", "scaled#1"'),
        (programs.regions(1), "--to b#0", "inside a region"),
    ],
    ids=["unknown", "unused", "twice", "ambiguous", "nested"],
)
def test_bad_cuts(text, flags, message, capsys):
    assert main(["opt", saved(text), *flags.split()]) == 1
    assert message in capsys.readouterr().err


def test_the_shape_of_an_input_at_the_cut_can_be_fixed(capsys):
    file = saved(DETECTOR.replace(f"%x: {T}, ", "%x: tensor<?xi32>, ").replace(f"%w : ({T},", "%w : (tensor<?xi32>,"))
    facts = info(capsys, file, "--from", "x", "--to", "x", "--input-shape", "x=1")
    assert facts["outputs"][0]["type"] == "tensor<1xi32>"


NAMES = st.sampled_from(["x", "x.npy", "x#0", "x#1", "file", "../up", "a\0b", "a\0c", "層", "v0", "allow_pickle"])


@settings(max_examples=25)
@given(st.lists(NAMES, min_size=1, max_size=6))
def test_a_trace_holds_every_value_whatever_its_name(names):
    module, ones = tosa_ext.parse(programs.chain(len(names), "circle.add")), np.ones((1, 8), np.float32)
    for op, name in zip(entry_function(module).body.ops, names, strict=False):
        op.location = name_location(name)
    np.save("x.npy", ones)
    assert main(["run", saved(tosa_ext.to_text(module)), "--input", "x.npy", "--trace", "t.npz"]) == 0
    traced = tosa_ext.trace(module, ones)
    with np.load("t.npz") as archive:
        assert list(archive) == list(traced)
        for values in archive, traced:
            assert [array[0, 0] for array in values.values()] == list(range(1, len(names) + 2))


def test_a_trace_tells_calls_apart():
    text = f"""func.func private @twice(%a: {T}) -> {T} {{ %d = tosa.add %a, %a : ({T}, {T}) -> {T} return %d : {T} }}
    func.func @main(%x: {T}) -> {T} {{
      %d = call @twice(%x) : ({T}) -> {T}
      %e = call @twice(%d) : ({T}) -> {T}
      return %e : {T} }}"""
    traced = {key: array[0] for key, array in tosa_ext.trace(tosa_ext.parse(text), X).items()}
    assert traced == {"x": 1, "twice/d": 2, "d": 2, "twice/d@1": 4, "e": 4}


def test_a_failed_run_leaves_the_old_trace():
    Path("t.npz").write_text("old")
    np.savez("x.npz", X, X[:1])
    assert main(["run", saved(DETECTOR), "--to", "sum", "--input", "x.npz", "--trace", "t.npz"]) == 1
    assert Path("t.npz").read_text() == "old"


@pytest.mark.parametrize("pipeline", ["", "circle-to-tosa"])
def test_a_models_trace_has_litert_s_names_and_values(pipeline):
    path = shared_file("models/resnet8_i8.tflite")
    module, runtime = tosa_ext.load(path), litert.interpreter(path, experimental_preserve_all_tensors=True)
    image = np.random.default_rng(0).integers(-128, 128, (1, 32, 32, 3), np.int8)
    traced = tosa_ext.trace(tosa_ext.transform(module, pipeline) if pipeline else module, image)
    litert.invoke(runtime, image)
    computed = [each for each in runtime.get_tensor_details() if "Relu" in each["name"]]
    computed = [each for each in computed if len(each["shape"]) == 4]
    assert len(computed) == 7
    for each in computed:
        np.testing.assert_array_equal(traced[each["name"]], runtime.get_tensor(each["index"]), strict=True)
