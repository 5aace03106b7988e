"""Constants keep their bits, and are spelled as mlir-opt 22 spells them."""

import re
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xdsl.dialects.builtin import IntegerType

import tosa_ext
from tests.oracles.mlir import MlirError, mlir_opt
from tosa_ext.dialects.base import DenseAttr

FLOAT_WIDTHS = {"f8E4M3FN": 8, "f8E5M2": 8, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}
INTEGER_WIDTHS = {"i1": 1, "i4": 4, "i8": 8, "ui8": 8, "si8": 8, "ui4": 4, "i16": 16, "i24": 24, "i32": 32, "i48": 48}
WIDTHS = FLOAT_WIDTHS | INTEGER_WIDTHS | {"i64": 64, "ui64": 64, "index": 64}


def holding(*attributes):
    entries = ", ".join(f"t.a{index:05} = {attribute}" for index, attribute in enumerate(attributes))
    return f"module attributes {{{entries}}} {{\n}}\n"


def parsed(attribute):
    return tosa_ext.parse(holding(attribute)).attributes["t.a00000"]


def assert_printed_as_mlir_does(*attributes):
    """Also that reading mlir-opt's spelling gives the same again."""
    theirs = mlir_opt(holding(*attributes))
    for text in (holding(*attributes), theirs):
        assert tosa_ext.to_text(tosa_ext.parse(text)).strip().split(", ") == theirs.strip().split(", ")


def hex_tensor(data, count, element):
    return f'dense<"0x{data.hex()}"> : tensor<{count}x{element}>'


@pytest.mark.parametrize("element", WIDTHS)
def test_random_bits_in_lists_and_in_hex(element):
    width, generator = WIDTHS[element], np.random.default_rng(0)
    tensors = []
    for count in (1, 2, 100, 100, 100, 101, 104):
        if width == 1:
            data = np.packbits(generator.integers(0, 2, count), bitorder="little").tobytes()
        else:
            data = generator.integers(0, 2 ** min(width, 8), count * -(-width // 8), np.uint8).tobytes()
        tensors.append(hex_tensor(data, count, element))
    assert_printed_as_mlir_does(*tensors)


@pytest.mark.parametrize(
    "element",
    ["f8E4M3FN", "f8E5M2", *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("f16", "bf16"))],
)
def test_every_value_of_a_narrow_float(element):
    assert_printed_as_mlir_does(*(f"0x{bits:X} : {element}" for bits in range(2 ** WIDTHS[element])))


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
def test_decimal_floats_round_as_in_mlir(element):
    generator = np.random.default_rng(1)
    values = generator.standard_normal(400) * 10.0 ** generator.integers(-8, 20, 400)
    digits = generator.integers(1, 18, 400)
    assert_printed_as_mlir_does(*(f"{v:.{n}e} : {element}" for v, n in zip(values, digits, strict=True)))


def test_edge_cases_print_as_in_mlir():
    assert_printed_as_mlir_does(
        "dense<0xFF800000> : tensor<2xf32>",
        "dense<[0.0, -0.0]> : tensor<2xf32>",
        "dense<[0x7F800001, 0xFFC12345, 1.0e-45, 3.4028235e38, 16777216.0, 1234567.0]> : tensor<6xf32>",
        "dense<[1.0e50, -1.0e50, 1.0e-60]> : tensor<3xf32>",
        "dense<[464.0, 465.0, -500.0]> : tensor<3xf8E4M3FN>",
        "dense<[1.00390625001, 1.00390625, 1.0e39]> : tensor<3xbf16>",
        "dense<[3.140625, 65519.9, 65520.0, 0x7C01]> : tensor<4xf16>",
        "dense<[0x7FF0000000000001, 4.9e-324, 1.2345678901234e17, 123456789000.0]> : tensor<4xf64>",
        "dense<[[255, -128], [0x7F, -0x1]]> : tensor<2x2xi8>",
        "dense<[15, -8]> : tensor<2xi4>",
        "dense<[1, 0, -1, true]> : tensor<4xi1>",
        "dense<[7, 7]> : tensor<2xi48>",
        "dense<[[[3]]]> : tensor<1x1x1xi8>",
        "dense<18446744073709551615> : tensor<ui64>",
        "dense<[1, // one -> 1\n 2]> : tensor<2xi8>",
        'dense<"0xFF"> : tensor<30xi1>',
        'dense<"0x0000803F"> : tensor<300xf32>',
        "dense<> : tensor<0x2xi8>",
        "dense<[[], []]> : tensor<2x0xf32>",
        "0x7F800001 : f32",
        "0xFF81 : bf16",
        "-0.0 : f16",
        "1.0e50 : f32",
        "255 : i8",
        "1 : i1",
        "-170141183460469231731687303715884105728 : i128",
        "[1.5, 1, 0x7FF0000000000000 : f64, 1 : i32, true]",
        "array<f32: 0x7F800001, 0.1, -0.0>",
        "array<bf16: 0.1>",
        "array<f64>",
        "array<i8: 255, 1>",
        "array<i1: true, false>",
        "{b = 1, a}",
    )


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        ("dense<256> : tensor<2xi8>", "'256' is out of range for i8"),
        ("dense<[0, -129]> : tensor<2xi8>", "'-129' is out of range for i8"),
        ("dense<128> : tensor<si8>", "out of range for si8"),
        ("dense<-1> : tensor<ui8>", "out of range for ui8"),
        ("dense<16> : tensor<i4>", "out of range for i4"),
        ("dense<0xFFFFFFFFFFFFFFFF> : tensor<index>", "out of range for index"),
        ("dense<0x1FFFF> : tensor<f16>", "out of range for the bits of f16"),
        ("dense<1> : tensor<f32>", "add '.0'"),
        ("dense<nan> : tensor<f32>", "its bits in hex"),
        ("dense<1.5> : tensor<i8>", "not an integer of type i8"),
        ("dense<true> : tensor<i8>", "not an integer of type i8"),
        ("dense<[1]> : tensor<3xi8>", "has 1 elements, but tensor<3xi8> has 3"),
        ("dense<[[1, 2, 3], [4]]> : tensor<2x2xi8>", "do not follow the shape"),
        ("dense<[1 2]> : tensor<2xi8>", "do not follow the shape"),
        ("dense<[]> : tensor<999999999999x0xi8>", "do not follow the shape"),
        ('dense<"0x010203"> : tensor<2xi16>', "has 3 bytes, but tensor<2xi16> needs 4"),
        ('dense<"0x01"> : tensor<30xi1>', "has 1 bytes, but tensor<30xi1> needs 4"),
        ('dense<"0x0G"> : tensor<i8>', "pairs of hex digits"),
        ("dense<0> : tensor<?xi8>", "static shape"),
        ("300 : i8", "out of range for i8"),
        ("array<i32: 4294967296>", "out of range for i32"),
        ("array<i32: 1,>", "commas between"),
    ],
)
def test_bad_literals_are_refused_as_in_mlir(attribute, message):
    with pytest.raises(tosa_ext.Error, match=re.escape(message)):
        parsed(attribute)
    with pytest.raises(MlirError):
        mlir_opt(holding(attribute))


@pytest.mark.parametrize(
    ("attribute", "values"),
    [
        ("dense<0xFF800000> : tensor<1xf32>", [-np.inf]),
        ('dense<"0x05"> : tensor<3xi1>', [True, False, True]),
        ('dense<"0x010001"> : tensor<3xi1>', [True, False, True]),
        ('dense<"0x0FF8"> : tensor<2xi4>', [-1, -8]),
        ('dense<"0xFEFFFFFFFFFF000000000001"> : tensor<2xi48>', [-2, 2**40]),
    ],
)
def test_values(attribute, values):
    assert parsed(attribute).array().tolist() == values


@given(st.binary(min_size=8, max_size=256), st.sampled_from(["f2", "f4", "f8", "i1", "u8", ml_dtypes.bfloat16]))
def test_any_array_survives_print_and_parse(data, dtype):
    array = np.frombuffer(data[: len(data) // 8 * 8], dtype)
    assert parsed(DenseAttr.of(array)).array().tobytes() == array.tobytes()


def test_a_splat_stays_compact():
    text = holding("dense<1.500000e+00> : tensor<4000x4000xf32>")
    tosa_ext.parse(text)
    tracemalloc.start()
    module = tosa_ext.parse(text)
    assert module.attributes["t.a00000"].array()[3999, 3999] == 1.5
    assert tosa_ext.to_text(module) == text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


def test_the_generic_form_lists_booleans():
    """LLVM 22 and 24 refuse each other's hex for i1."""
    module = tosa_ext.parse(holding(DenseAttr.of(np.arange(200) % 3 == 0, IntegerType(1))))
    assert "dense<[true, false, false, true" in tosa_ext.to_text(module, generic=True)


WEIGHTS = """
func.func @main(%x: tensor<2xi16>) -> tensor<2xi16> {
  %w = "tosa.const"() <{values = dense_resource<b> : tensor<2xi16>}> : () -> tensor<2xi16>
  %y = tosa.bitwise_or %x, %w : (tensor<2xi16>, tensor<2xi16>) -> tensor<2xi16>
  return %y : tensor<2xi16>
}
"""


def with_resource(blob):
    return WEIGHTS + f'{{-# dialect_resources: {{ builtin: {{ b: "0x02000000{blob}" }} }} #-}}'


def test_resources_belong_to_their_module():
    modules = [tosa_ext.parse(with_resource(blob)) for blob in ("01000200", "0300FFFF")]
    for module, values in zip(modules, ([1, 2], [3, -1]), strict=True):
        text = tosa_ext.to_text(tosa_ext.transform(module, "cse"))
        assert "dense_resource<b>" in text
        assert tosa_ext.run(tosa_ext.parse(mlir_opt(text)), np.zeros(2, np.int16))[0].tolist() == values


def test_a_resource_of_the_wrong_size():
    with pytest.raises(tosa_ext.Error, match=r'3:48: error: resource "b" has 6 bytes, but tensor<2xi16> needs 8'):
        tosa_ext.parse(with_resource("0100"))


def test_an_elided_resource_prints_but_does_not_run():
    module = tosa_ext.parse(WEIGHTS)
    assert "dense_resource<b>" in tosa_ext.to_text(module)
    with pytest.raises(tosa_ext.Error, match=r"3:8: error: 'tosa.const' op needs the data of dense_resource \"b\""):
        tosa_ext.run(module, np.zeros(2, np.int16))
