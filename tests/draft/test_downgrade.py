"""Each rewrite of `tosa-downgrade` gives legal TOSA 1.0, and is checked; or proved, where that is quick."""

import numpy as np
import pytest

import tosa_ext
from tests.draft.programs import MX, one_op, zero
from tests.oracles import arm

WINDOW = [[2, 2], [1, 2], [1, 0, 0, 0]]
SLIDE = "pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1])"
BLOCKS = MX["f4E2M1FN"]
WEIGHTS = f"""func.func @main(%x: tensor<1x2x32xf16>) -> tensor<1x2x2xf32> {{
  %w = tosa.const values(dense<tensor<1x2x32x{BLOCKS[:-1]}, {{0.5, 4.0}}>> : -1.5 : f4E2M1FN>)
    : () -> tensor<1x2x32x{BLOCKS}>
  %h = tosa.const values(dense<0.0> : tensor<1xf16>) : () -> tensor<1xf16>
  %z = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
  %r = tosa.matmul_t %x, %w, %h, %z
    : (tensor<1x2x32xf16>, tensor<1x2x32x{BLOCKS}>, tensor<1xf16>, tensor<1xf32>) -> tensor<1x2x2xf32>
  return %r : tensor<1x2x2xf32>
}}"""
WIDE_INDICES = """func.func @main(%x: tensor<1x2x3xi8>, %v: tensor<1x3x2xf32>) -> tensor<1x2x2xf32> {
  %i = tosa.argmax %x axis(2) : (tensor<1x2x3xi8>) -> tensor<1x2xi64>
  %r = tosa.gather %v, %i : (tensor<1x3x2xf32>, tensor<1x2xi64>) -> tensor<1x2x2xf32>
  return %r : tensor<1x2x2xf32>
}"""
SHAPES = """func.func @main(%x: tensor<2x6xi8>) -> tensor<4x3xi8> {
  %two = tosa.dim %x axis(0) : (tensor<2x6xi8>) -> !tosa.shape<1>
  %six = tosa.dim %x axis(1) : (tensor<2x6xi8>) -> !tosa.shape<1>
  %four = tosa.exp2_shape %two : (!tosa.shape<1>) -> !tosa.shape<1>
  %three = tosa.div_floor_shape %six, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %s = tosa.concat_shape %four, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  tosa.assert_equal_shape %s, %s allow_broadcast(false) : (!tosa.shape<2>, !tosa.shape<2>) -> ()
  %r = tosa.reshape %x, %s : (tensor<2x6xi8>, !tosa.shape<2>) -> tensor<4x3xi8>
  return %r : tensor<4x3xi8>
}"""


def product(name, a, b, result, zero_point=None):
    zeros = [zero_point or zero(each.rpartition("x")[2]) for each in (a, b)]
    return one_op(name, [a, b, *zeros], "", result)


def convolution(name, a, b, result, slide=SLIDE):
    operands = [f"1x1x2x1x{a}", f"1x1x1x1x{b}", f"1x{result}", zero(a), zero(b)]
    return one_op(name, operands, f"{slide} acc_type(f32)", f"1x1x2x1x{result}")


def unsigned(source, result):
    return one_op("cast", [f"4x{source}"], "input_unsigned(true)", f"4x{result}")


def mostly_exhaustive(names, *quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.exhaustive) for name in names]


PROVED = {
    "shapes": SHAPES,
    "argmin i8": one_op("argmin", ["2x3xi8"], "axis(1)", "2xi32"),
    "max pool": one_op("max_pool2d_adaptive", ["1x2x2x1xi8", *WINDOW], "", "1x2x1x1xi8"),
    "row_gather": one_op("row_gather", ["1x5x2xi8", "[[3, 0]] : 1x2xi32", "2 : 1xi32"], "", "1x4x2xi8"),
    "matmul_t": product("matmul_t", "2x1x2xi8", "1x3x2xi8", "2x1x3xi32", "-3 : 1xi8"),
    "unsigned i8": unsigned("i8", "i32"),
}
CHECKED = {
    **PROVED,
    "argmin f32": one_op("argmin", ["2x3xf32"], "axis(1)", "2xi32"),
    "argmin fp8": one_op("argmin", ["2x3xf8E5M2"], "axis(0) nan_mode<IGNORE>", "3xi32"),
    "avg pool": one_op(
        "avg_pool2d_adaptive", ["1x2x2x1xi8", "3 : 1xi8", "-5 : 1xi8", *WINDOW], "acc_type(i32)", "1x2x1x1xi8"
    ),
    "row_gather i1": one_op("row_gather", ["1x5x2xi1", "1x2xi32", "3 : 1xi32"], "", "1x6x2xi1"),
    "scatter": one_op("scatter", ["1x3x1xi1", "[[2]] : 1x1xi64", "1x1x1xi1"], "", "1x3x1xi1"),
    "wide indices": WIDE_INDICES,
    "batches": product("matmul", "2x1x2x3xf32", "3x3x2xf32", "2x3x2x2xf32"),
    "no batch": product("matmul", "2x3xi8", "3x2xi8", "2x2xi32"),
    "i48": product("matmul", "2x1x3xi16", "1x3x2xi16", "2x1x2xi48"),
    "two fp8": product("matmul", "1x2x3xf8E5M2", "1x3x2xf8E4M3FN", "1x2x2xf16"),
    "to bf16": product("matmul_t", "2x2x3xbf16", "2x4x3xf16", "2x2x4xbf16"),
    "weights": WEIGHTS,
    "conv2d": convolution("conv2d", "f16", "f8E5M2", "f16"),
    "depthwise": convolution("depthwise_conv2d", "f8E5M2", "f8E5M2", "f32"),
    "transposed": convolution("transpose_conv2d", "f32", "f16", "f32", "out_pad([0, 0, 0, 0]) stride([1, 1])"),
    "resize": one_op("resize", ["1x1x2x1xf8E5M2", [1, 1, 3, 1], [0, 0], [0, 0]], "mode<BILINEAR>", "1x1x4x1xf8E5M2"),
    "to bool": one_op("cast", ["4xf32"], "", "4xi1"),
    "from bool": one_op("cast", ["4xi1"], "", "4xf32"),
    "unsigned i16": unsigned("i16", "f16"),
    "unsigned i32": unsigned("i32", "f32"),
    "unsigned narrowed": unsigned("i32", "i8"),
}


@pytest.mark.parametrize("name", CHECKED)
def test_the_result_is_legal(name):
    module = tosa_ext.parse(CHECKED[name])
    with pytest.raises(tosa_ext.Error, match=r"needs version 1\.1\.draft"):
        tosa_ext.transform(module, "tosa-validate")
    tosa_ext.transform(module, "tosa-validate{version=1.1.draft},tosa-downgrade,tosa-validate")


@pytest.mark.parametrize("name", mostly_exhaustive(CHECKED, "argmin f32", "row_gather", "matmul_t", "to bool"))
def test_the_result_agrees(name):
    report = tosa_ext.check(tosa_ext.parse(CHECKED[name]), "tosa-downgrade")
    assert report.passed, str(report)


@pytest.mark.parametrize("name", mostly_exhaustive(PROVED, "shapes", "row_gather"))
def test_the_rewrite_is_proved(name):
    report = tosa_ext.prove(tosa_ext.parse(PROVED[name]), "tosa-downgrade")
    assert report, str(report)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CHECKED)
def test_arm_takes_both_forms(name):
    module = tosa_ext.parse(CHECKED[name])
    arm.validate(module, "1.1.draft")
    arm.validate(tosa_ext.transform(module, "tosa-downgrade"))


def test_an_unsigned_i32_is_rounded_once():
    numbers = np.uint32([2**31 + 2**23, 2**31 + 2**23 + 1, 2**32 - 1, 5])
    lowered = tosa_ext.transform(tosa_ext.parse(unsigned("i32", "bf16")), "tosa-downgrade")
    assert tosa_ext.run(lowered, numbers.view(np.int32))[0].tolist() == [2**31, 2**31 + 2**24, 2**32, 5]


REST = """func.func @main(%x: tensor<4xi64>, %y: tensor<?x3xi8>) -> (tensor<4xi64>, tensor<?xi32>) {
  %a = tosa.abs %x : (tensor<4xi64>) -> tensor<4xi64>
  %b = tosa.bitwise_not %a : (tensor<4xi64>) -> tensor<4xi64>
  %c = tosa.argmin %y axis(1) : (tensor<?x3xi8>) -> tensor<?xi32>
  return %b, %c : tensor<4xi64>, tensor<?xi32>
}"""


def test_the_rest_is_listed_at_once():
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.transform(tosa_ext.parse(REST), "tosa-downgrade")
    tail = "op has no form in TOSA 1.0: it needs version 1.1.draft and int64 for the types i64 -> i64"
    assert [each.message for each in caught.value.each()] == [f"'tosa.abs' {tail}", f"'tosa.bitwise_not' {tail}"]


def test_a_partial_downgrade_keeps_the_rest():
    text = tosa_ext.to_text(tosa_ext.transform(tosa_ext.parse(REST), "tosa-downgrade{partial=true}"))
    assert "tosa.abs" in text and "tosa.argmax" in text and "tosa.argmin" not in text


def test_batches_that_may_broadcast_are_not_guessed():
    with pytest.raises(tosa_ext.Error, match="--input-shape"):
        tosa_ext.transform(tosa_ext.parse(product("matmul_t", "?x2x2xf32", "?x2x2xf32", "?x2x2xf32")), "tosa-downgrade")
