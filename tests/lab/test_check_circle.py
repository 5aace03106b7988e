"""`check` across `circle-to-tosa`, which changes signatures and has a few inexact lowerings."""

import re

import numpy as np
import pytest

import tosa_ext
from tests.shared import shared_file
from tosa_ext import proposal as api
from tosa_ext.cli import main
from tosa_ext.proposal import tosa

PIPELINE = "circle-to-tosa,lower-resize-modes"

FLIP = """
from tosa_ext import proposal as api

proposal = api.Proposal()

@proposal.rewrite("flip", api.tosa.ClampOp, api.tosa.RescaleOp)
def flip(op, build):
    same = build.insert(op.clone()).results[0]
    return build.emit(api.tosa.ReverseOp, same, axis=api.info_of(same).rank - 1)
"""

wrong = api.Proposal()


def plus(build, x, steps):
    return build.emit(tosa.TableOp, x, build.const(np.clip(np.arange(-128, 128) + steps, -128, 127).astype(np.int8)))


@wrong.rewrite("resize-off-by-1", tosa.ResizeOp)
def resize_off_by_1(op, build):
    return build.emit(
        tosa.ResizeOp, plus(build, op.input, 1), *op.operands[1:], mode=op.mode, element=op.result_element()
    )


@wrong.rewrite("transpose-off-by-1", tosa.TransposeOp)
def transpose_off_by_1(op, build):
    return plus(build, build.transpose(op.input1, op.perms), 1)


@wrong.rewrite("argmin", tosa.ArgMaxOp)
def argmin(op, build):
    return build.emit(
        tosa.ArgMaxOp, build.emit(tosa.BitwiseNotOp, op.operands[0]), axis=op.axis, element=op.result_element()
    )


def resize_then_argmax(in_callee):
    """The runtime interpolates uint8 in float32, and TOSA in integers, so some ties fall the other way."""
    image, resized, moved = (
        f"tensor<{shape}x!quant.uniform<u8:f32, 0.5:3>>" for shape in ("1x40x40x32", "1x48x48x32", "1x48x32x48")
    )
    resize = f"""%size = "circle.pseudo_const"() {{value = dense<48> : tensor<2xi32>}} : () -> tensor<2xi32>
        %resized = circle.resize_bilinear %x, %size : ({image}, tensor<2xi32>) -> {resized}"""
    callee = f"func.func private @resize(%x: {image}) -> {resized} {{ {resize} return %resized : {resized} }}"
    return tosa_ext.parse(f"""
    {callee if in_callee else ""}
    func.func @main(%x: {image}) -> tensor<1x48x48xi64> {{
      {f"%resized = call @resize(%x) : ({image}) -> {resized}" if in_callee else resize}
      %perms = "circle.pseudo_const"() {{value = dense<[0, 1, 3, 2]> : tensor<4xi32>}} : () -> tensor<4xi32>
      %moved = circle.transpose %resized, %perms : ({resized}, tensor<4xi32>) -> {moved}
      %axis = "circle.pseudo_const"() {{value = dense<2> : tensor<i32>}} : () -> tensor<i32>
      %best = circle.arg_max %moved, %axis : ({moved}, tensor<i32>) -> tensor<1x48x48xi64>
      return %best : tensor<1x48x48xi64>
    }}""")


@pytest.mark.parametrize("in_callee", [pytest.param(False, marks=pytest.mark.exhaustive), True])
def test_one_step_before_an_argmax_is_no_fault_and_hides_none(in_callee):
    module = resize_then_argmax(in_callee)
    report = tosa_ext.check(module, PIPELINE)
    assert report.passed, report
    assert re.search(r"allowed: \[circle.resize_bilinear: .*the results drift by", str(report))
    # Two files get no allowance.
    assert (
        tosa_ext.check(module, tosa_ext.transform(module, PIPELINE)).mismatch.fault.op.name == "circle.resize_bilinear"
    )
    for name, op in [
        ("resize-off-by-1", "circle.resize_bilinear"),
        ("transpose-off-by-1", "circle.transpose"),
        ("argmin", "circle.arg_max"),
    ]:
        mismatch = tosa_ext.check(module, f"{PIPELINE},{name}", proposals=[wrong]).mismatch
        assert (mismatch.pass_name, mismatch.fault.op.name) == (name, op)


def test_unsigned_and_64_bit_arguments_and_a_dropped_function(tmp_path, capsys):
    function = """(%v: tensor<5x2xui8>, %i: tensor<3xi64>) -> tensor<3x2xui8> {
      %0 = circle.gather %v, %i {axis = 0 : i32} : (tensor<5x2xui8>, tensor<3xi64>) -> tensor<3x2xui8>
      return %0 : tensor<3x2xui8>
    }"""
    (tmp_path / "two.mlir").write_text(f"func.func @a{function} func.func @b{function}")
    assert main(["check", str(tmp_path / "two.mlir"), "-p", "circle-to-tosa{entry=b}"]) == 0
    output = capsys.readouterr().out
    assert 'ok: "b"' in output and 'the pipeline drops "a"' in output


def test_32_bit_overflow_is_left_out_with_a_note():
    module = tosa_ext.parse("""func.func @main(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
      %0 = circle.add %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
      return %0 : tensor<4xi32>
    }""")
    report = tosa_ext.check(module, PIPELINE)
    assert report.passed and "overflow" in str(report), report


@pytest.mark.parametrize(
    "model", [pytest.param("micro_speech_i8.tflite", marks=pytest.mark.exhaustive), "tico_cnn.circle"]
)
def test_a_fault_in_a_real_model_is_named_and_reproduced(model, tmp_path, capsys):
    proposal, test = tmp_path / "flip.py", tmp_path / "bug.mlir"
    proposal.write_text(FLIP)
    options = ["--load", str(proposal), "-p", f"{PIPELINE},flip"]
    assert main(["check", str(shared_file(f"models/{model}")), *options, "--reproducer", str(test)]) == 1
    assert re.search(r'first op that differs: circle\.\w+ "', capsys.readouterr().out)
    assert (
        len([op for op in tosa_ext.load(test).walk() if re.fullmatch(r"circle\.(?!pseudo|no_value).*", op.name)]) == 1
    )
    assert main(["check", str(test), *options]) == 1
    assert main(["check", str(test), "-p", PIPELINE]) == 0
