"""`check --reproducer`."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tosa_ext
from tests.shared import ROOT, shared_file
from tosa_ext.cli import main

FUSIONS = ["--load", str(ROOT / "tests" / "lab" / "wrong_fusions.py")]
SWAP = ["--load", str(ROOT / "tests" / "lab" / "wrong_passes.py"), "-p", "swap-sub"]


def chain(*ops, type="tensor<6x8xf32>", name="main", results="%last"):
    """A function of %a and %b, whose ops give %0, %1 and so on."""
    lines = [f"%{i} = {op} : ({', '.join([type] * op.count('%'))}) -> {type}" for i, op in enumerate(ops)]
    results = results.replace("last", str(len(ops) - 1))
    types = ", ".join([type] * results.count("%"))
    return "\n".join(
        [f"func.func @{name}(%a: {type}, %b: {type}) -> ({types}) {{", *lines, f"return {results} : {types} }}"]
    )


def ops_in(text):
    return re.findall(r"= (?:tosa|func)\.(?!const)(\w+)", text)


@pytest.fixture
def shrunk(tmp_path):
    def shrink(program, *options):
        """The reproducer's text. It must fail too, and be legal TOSA."""
        source, test = tmp_path / "source.mlir", tmp_path / "bug.mlir"
        source.write_text(program)
        assert main(["check", str(source), *options, "--reproducer", str(test)]) == 1
        assert main(["check", str(test), *options]) == 1
        tosa_ext.transform(tosa_ext.load(test), "tosa-validate")
        return test.read_text()

    return shrink


def test_ops_shapes_and_values_all_shrink(shrunk):
    program = chain("tosa.tanh %a", "tosa.sub %0, %b", "tosa.exp %1", "tosa.add %2, %a", type="tensor<?x8x3xf32>")
    text = shrunk(program + chain("tosa.abs %a", name="unrelated"), *SWAP)
    assert ops_in(text) == ["sub"] and set(re.findall(r"tensor<.*?>", text)) == {"tensor<1xf32>"}
    assert sorted(map(float, re.findall(r"dense<(.*?)>", text))) == [0, 1]


def test_a_second_use_stays_if_the_fault_needs_it(shrunk):
    program = chain("tosa.tanh %a", "tosa.abs %0", "tosa.ceil %1", "tosa.exp %1", "tosa.add %2, %3")
    assert ops_in(shrunk(program, *FUSIONS, "-p", "skip-shared-abs")) == ["abs", "ceil"]


def test_a_reshape_follows_its_input(shrunk):
    program = """func.func @main(%x: tensor<10x12xi8>) -> tensor<1x120xi8> {
      %s = tosa.const_shape {values = dense<[1, 120]> : tensor<2xindex>} : () -> !tosa.shape<2>
      %0 = tosa.reshape %x, %s : (tensor<10x12xi8>, !tosa.shape<2>) -> tensor<1x120xi8>
      %1 = tosa.reverse %0 {axis = 1 : i32} : (tensor<1x120xi8>) -> tensor<1x120xi8>
      return %1 : tensor<1x120xi8>
    }"""
    assert "-> tensor<1x2xi8> attributes" in shrunk(program, *FUSIONS, "-p", "reverse-after-moves")


def test_a_fault_in_a_loop_in_a_callee_comes_out(shrunk):
    program = """func.func private @count(%x: tensor<i32>) -> tensor<i32> {
      %r = tosa.while_loop (%i = %x) : (tensor<i32>) -> tensor<i32> {
        %n = "tosa.const"() <{values = dense<100> : tensor<i32>}> : () -> tensor<i32>
        %c = tosa.greater %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
        tosa.yield %c : tensor<i1>
      } do {
      ^bb0(%i: tensor<i32>):
        %n = "tosa.const"() <{values = dense<7> : tensor<i32>}> : () -> tensor<i32>
        %j = tosa.sub %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i32>
        tosa.yield %j : tensor<i32>
      }
      return %r : tensor<i32>
    }
    func.func @main(%x: tensor<i8>) -> tensor<i32> {
      %w = tosa.cast %x : (tensor<i8>) -> tensor<i32>
      %r = func.call @count(%w) : (tensor<i32>) -> tensor<i32>
      return %r : tensor<i32>
    }"""
    assert ops_in(shrunk(program, *SWAP)) == ["sub"]


def test_a_fault_that_only_state_shows_comes_out(shrunk):
    program = """tosa.variable @unused = dense<1.0> : tensor<4xf32>
    tosa.variable @state = dense<0.0> : tensor<4xf32>
    func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %0 = tosa.variable_read @state : tensor<4xf32>
      %1 = tosa.sub %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      tosa.variable_write @state, %1 : tensor<4xf32>
      return %0 : tensor<4xf32>
    }"""
    text = shrunk(program, *SWAP)
    assert ops_in(text) == ["sub"] and "unused" not in text


def test_a_concatenation_loses_the_operands_that_it_can(shrunk):
    program = """func.func @main(%a: tensor<1xi8>, %b: tensor<1xi8>) -> tensor<4xi8> {
      %0 = tosa.concat %a, %b, %b, %b {axis = 0 : i32}
        : (tensor<1xi8>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
      %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<4xi8>) -> tensor<4xi8>
      return %1 : tensor<4xi8>
    }"""
    assert "tosa.concat %arg0, %arg1 {" in shrunk(program, *FUSIONS, "-p", "reverse-after-moves")


def test_a_convolution_shrinks_with_its_weights_and_padding(shrunk):
    image, weights, one = "tensor<1x9x9x4xf32>", "tensor<4x3x3x4xf32>", "tensor<1xf32>"
    numbers = np.random.default_rng(0).integers(-9, 9, (4, 3, 3, 4)).astype(float).tolist()
    window = "acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>"
    program = f"""func.func @main(%x: {image}) -> tensor<1x5x5x4xf32> {{
      %w = "tosa.const"() <{{values = dense<{numbers}> : {weights}}}> : () -> {weights}
      %z = "tosa.const"() <{{values = dense<0.0> : {one}}}> : () -> {one}
      %0 = tosa.conv2d %x, %w, %z, %z, %z {{{window}}}
        : ({image}, {weights}, {one}, {one}, {one}) -> tensor<1x5x5x4xf32>
      %1 = tosa.clamp %0 {{min_val = 0.0 : f32, max_val = 6.0 : f32}} : (tensor<1x5x5x4xf32>) -> tensor<1x5x5x4xf32>
      return %1 : tensor<1x5x5x4xf32>
    }}"""
    text = shrunk(program, *FUSIONS, "-p", "drop-activation")
    assert ops_in(text) == ["conv2d", "clamp"] and set(re.findall(r"tensor<.*?>", text)) == {"tensor<1x1x1x1xf32>", one}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("model", "fusion", "second"),
    [("resnet8_f32.tflite", "drop-activation", "clamp"), ("resnet8_i8.tflite", "round-once", "rescale")],
)
def test_a_wrong_fusion_in_a_lowered_model_gives_two_ops(shrunk, model, fusion, second):
    lowered = tosa_ext.transform(tosa_ext.load(shared_file(f"models/{model}"), {0: [1, 32, 32, 3]}), "circle-to-tosa")
    text = shrunk(tosa_ext.to_text(lowered), *FUSIONS, "-p", f"cse,{fusion}")
    assert ops_in(text) == ["conv2d", second] and len(text) < 4000 and f" -p {fusion} " in text


def test_running_out_of_time_is_told_and_still_gives_a_failing_test(shrunk, monkeypatch, capsys):
    monkeypatch.setenv("TOSA_EXT_MAX_SHRINK_SECONDS", "0")
    assert ops_in(shrunk(chain("tosa.tanh %a", "tosa.sub %0, %b"), *SWAP)) == ["tanh", "sub"]
    assert "shrinking stopped after 0 s; set TOSA_EXT_MAX_SHRINK_SECONDS" in capsys.readouterr().out


def lit(folder):
    configuration = (ROOT / "examples" / "lit.cfg.py").read_text()
    (folder / "lit.cfg.py").write_text(f"{configuration}config.environment['PYTHONPATH'] = {str(ROOT)!r}")
    command = [Path(sys.executable).with_name("lit"), "-v", "-j1", folder]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder).stdout


def test_the_test_fails_in_lit_until_the_pass_is_fixed(tmp_path):
    proposal, source, suite = tmp_path / "my 100% pass.py", tmp_path / "source.mlir", tmp_path / "suite"
    suite.mkdir()
    proposal.write_text(Path(SWAP[1]).read_text())
    source.write_text(chain("tosa.sub %a, %b", type="tensor<?xi32>", name='"RUN: false"'))
    options = ["--load", str(proposal), "-p", "swap-sub,cse", "--reproducer", str(suite / "bug.mlir")]
    assert main(["check", str(source), *options]) == 1
    assert "on the pinned inputs" in lit(suite)
    proposal.write_text(proposal.read_text().replace("*reversed(op.operands)", "*op.operands"))
    assert "Passed: 1" in lit(suite)


@pytest.mark.exhaustive
def test_a_tools_command_survives_lit(tmp_path, monkeypatch):
    """The tool is wrong only if it gets its awkward argument as it was."""
    monkeypatch.chdir(tmp_path)
    suite = tmp_path / "my suite"
    suite.mkdir()
    Path("source.mlir").write_text(chain("tosa.abs %a", type="tensor<1xi32>", name='"RUN: false"'))
    for name, word in (("plain", 'it\'s "100%s" $HOME; \\ é *'), ("lines", "two\nlines %(line)")):
        tool = f'test "$1" = {shlex.quote(word)} && exec sed s/tosa.abs/tosa.clz/'
        Path(f"my {name}.sh").write_text(tool)
        command = shlex.join(["sh", f"my {name}.sh", word])
        assert main(["check", "source.mlir", "--tool", command, "--reproducer", str(suite / f"{name}.mlir")]) == 1
    printed = lit(suite)
    assert printed.count("| MISMATCH") == 2 and "Failed: 2" in printed, printed


def test_two_files_give_two_pieces_and_their_input(tmp_path, capsys):
    first, second, suite = tmp_path / "a.mlir", tmp_path / "b.mlir", tmp_path / "suite"
    suite.mkdir()
    first.write_text(chain("tosa.tanh %a", "tosa.abs %0", "tosa.sub %1, %b", "tosa.sin %2", "tosa.add %3, %a"))
    second.write_text(
        chain("tosa.identity %a", "tosa.tanh %0", "tosa.abs %1", "tosa.add %2, %b", "tosa.sin %3", "tosa.add %4, %0")
    )
    assert main(["check", str(first), str(second), "--reproducer", str(suite / "bug.mlir")]) == 1
    pieces = suite / "bug.mlir", suite / "bug.other.mlir"
    assert [ops_in(piece.read_text()) for piece in pieces] == [["sub"], ["add"]]
    assert main(["check", *map(str, pieces)]) == 1
    inputs = list(np.load(suite / "bug.input.npz").values())
    assert not np.array_equal(*(tosa_ext.run(tosa_ext.load(piece), *inputs)[0] for piece in pieces))
    assert main(["run", str(pieces[1]), "--input", str(suite / "bug.input.npz")]) == 0


def test_the_second_piece_takes_and_gives_the_layout_of_the_first(tmp_path):
    def flipped(value, source, target):
        return f"tosa.transpose {value} {{perms = array<i32: 1, 0>}} : ({source}) -> {target}"

    wide, tall = "tensor<6x8xf32>", "tensor<8x6xf32>"
    first, second, test = tmp_path / "a.mlir", tmp_path / "b.mlir", tmp_path / "bug.mlir"
    first.write_text(chain("tosa.tanh %a", "tosa.exp %0", "tosa.floor %1", "tosa.sin %2", "tosa.cos %3"))
    second.write_text(f"""func.func @other(%a: {wide}, %b: {wide}) -> {wide} {{
      %t = {flipped("%a", wide, tall)}
      %0 = tosa.tanh %t : ({tall}) -> {tall}
      %1 = tosa.exp %0 : ({tall}) -> {tall}
      %2 = tosa.ceil %1 : ({tall}) -> {tall}
      %3 = tosa.sin %2 : ({tall}) -> {tall}
      %4 = tosa.cos %3 : ({tall}) -> {tall}
      %r = {flipped("%4", tall, wide)}
      return %r : {wide}
    }}""")
    assert main(["check", str(first), str(second), "--reproducer", str(test)]) == 1
    other = tmp_path / "bug.other.mlir"
    assert (ops_in(test.read_text()), ops_in(other.read_text())) == (["floor"], ["transpose", "ceil", "transpose"])
    assert main(["check", str(test), str(other)]) == 1
    other.write_text(other.read_text().replace("tosa.ceil", "tosa.floor"))
    assert main(["check", str(test), str(other)]) == 0


def test_nothing_is_saved_without_a_mismatch(tmp_path):
    source, test = tmp_path / "source.mlir", tmp_path / "bug.mlir"
    source.write_text(chain("tosa.abs %a"))
    assert main(["check", str(source), "-p", "cse", "--reproducer", str(test)]) == 0
    assert main(["check", str(source), "--tool", "false", "--reproducer", str(test)]) == 1
    assert not test.exists()
