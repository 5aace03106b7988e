"""TOSA as each version of LLVM writes it."""

import re

import pytest

import tosa_ext
from tests.oracles import arm
from tests.shared import ROOT, shared_file
from tosa_ext.dialects.tosa import TOSA

ALL_OPS = (ROOT / "tests/filecheck/dialects/tosa/Inputs/all_ops.mlir").read_text()


def op_lines(text):
    """Without the names of values, which are a printer's choice."""
    lines = [line.strip() for line in text.splitlines() if re.match(r' *(%.* = )?"?tosa\.|\s*} (else|do|attr|{)', line)]
    return [re.sub(r"%\w+(#\d+)?", "%", re.sub(r"^%[^=]* = ", "", line)) for line in lines]


def test_the_sample_has_every_op():
    assert {op.name for op in tosa_ext.parse(ALL_OPS).walk()} >= {op.name for op in TOSA.ops}
    assert len(TOSA.ops) == 75 + len(["yield", "apply_scale"])


def test_we_print_what_llvm_22_prints():
    assert op_lines(tosa_ext.to_text(tosa_ext.parse(ALL_OPS))) == op_lines(ALL_OPS)


def test_llvm_24s_form_of_every_op():
    module = tosa_ext.parse(ALL_OPS)
    theirs = arm.call("tosa-opt", text=tosa_ext.to_text(module, generic=True))
    assert "axis(0)" in theirs
    assert tosa_ext.parse(theirs).is_structurally_equivalent(module)


def test_the_shared_samples_agree():
    forms = [
        shared_file(f"tosa-syntax/{name}.mlir").read_text().split("// -----")
        for name in ("generic", "llvm22", "llvm24")
    ]
    for texts in zip(*forms, strict=True):
        first, *others = map(tosa_ext.parse, texts)
        assert all(first.is_structurally_equivalent(other) for other in others)


def in_function(op):
    return f"func.func @f(%x: !x, %c: tensor<i1>) {{\n{op}\nreturn }}".replace("!x", "tensor<1x1x1x1xf32>")


def test_llvm_21_writes_enumerations_as_strings():
    module = tosa_ext.parse(in_function('%0 = tosa.maximum %x, %x {nan_mode = "IGNORE"} : (!x, !x) -> !x'))
    assert "{nan_mode = IGNORE}" in tosa_ext.to_text(module)


@pytest.mark.parametrize(
    "op",
    [
        '%0 = "tosa.const"() <{value = dense<1.0> : !x}> : () -> !x',
        '%0 = "tosa.const"() {value = dense<1.0> : !x} : () -> !x',
        '%0 = tosa.resize %x {mode = "BILINEAR", scale = array<i64: 1, 1, 1, 1>} : (!x) -> !x',
        "%0 = tosa.conv2d %x, %x, %x {stride = array<i64: 1, 1>} : (!x, !x, !x) -> !x",
        "%0 = tosa.conv2d %x, %x, %x {quantization_info = #tosa.conv_quant<input_zp = 1, weight_zp = 0>} : (!x) -> !x",
        "%0 = tosa.mul %x, %x {shift = 0 : i8} : (!x, !x) -> !x",
        '%0 = "tosa.mul"(%x, %x) <{shift = 0 : i8}> : (!x, !x) -> !x',
        "%0 = tosa.clamp %x {max_fp = 6.0 : f32, max_int = 6, min_fp = 0.0 : f32, min_int = 0} : (!x) -> !x",
        "%0 = tosa.rescale %x {double_round = false, multiplier = array<i32: 1>} : (!x) -> !x",
        "%0 = tosa.reshape %x {new_shape = array<i64: 1, 1, 1, 1>} : (!x) -> !x",
        "%0 = tosa.fully_connected %x, %x, %x : (!x, !x, !x) -> !x",
        '%0 = "tosa.int_div"(%x, %x) : (!x, !x) -> !x',
        "%0 = tosa.variable.read @v : !x",
        "%0 = tosa.cond_if %c -> (!x) { tosa.yield %x : !x } else { tosa.yield %x : !x }",
    ],
)
def test_tosa_0_80_is_named(op):
    with pytest.raises(tosa_ext.Error, match=r":2:\d+: error: .*TOSA 0\.80.*convert the model again"):
        tosa_ext.parse(in_function(op))


def test_a_loop_that_widens_its_input_survives_printing():
    module = tosa_ext.parse("""func.func @main(%x: tensor<1xi1>) {
      %0 = "tosa.while_loop"(%x) ({
      ^bb0(%a: tensor<?xi1>):
        tosa.yield %a : tensor<?xi1>
      }, {
      ^bb0(%a: tensor<?xi1>):
        tosa.yield %a : tensor<?xi1>
      }) : (tensor<1xi1>) -> tensor<?xi1>
      return }""")
    assert tosa_ext.parse(tosa_ext.to_text(module)).is_structurally_equivalent(module)
