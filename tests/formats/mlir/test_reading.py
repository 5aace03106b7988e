"""Files as people and other tools write them, and files that would hang or crash a parser."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.dialects.base import name_location, place_of
from tosa_ext.dialects.functions import entry_function

PROGRAM = """\
module @m attributes {t.map = strided<[1]>, tf.v = #tf.thing<"a>b", [1]>} {
  func.func private @declared(tensor<2xi1> {t.x}, !t.handle<3>) -> (i32 {t.y = #t<raw "é">}) attributes {t.z}
  func.func @"two words"(%arg0: tensor<?x2xf32> {t.name = "\\22\\0A\\C3\\A9\\\\"}) -> (tensor<*xf32>, i32) {
    %0 = tosa.abs %arg0 {t.note = "s" : i32} : (tensor<?x2xf32>) -> tensor<*xf32>
    %1 = call @number() : () -> i32
    return %0, %1 : tensor<*xf32>, i32
  }
  func.func private @number() -> i32
  module {
  }
}
"""


def test_other_tools_attributes_and_types_pass_through():
    assert tosa_ext.to_text(tosa_ext.parse(PROGRAM)) == PROGRAM


@pytest.mark.parametrize("generic", [False, True])
def test_both_forms_are_those_of_mlir_opt(generic):
    theirs = mlir_opt(PROGRAM, "--allow-unregistered-dialect", *["--mlir-print-op-generic"] * generic)
    assert tosa_ext.to_text(tosa_ext.parse(PROGRAM), generic=generic).strip() == theirs.strip()
    assert tosa_ext.to_text(tosa_ext.parse(theirs)) == PROGRAM


@pytest.mark.parametrize(
    "saved",
    [
        PROGRAM.replace("\n", "\r\n").encode(),
        PROGRAM.encode("utf-8-sig"),
        PROGRAM.replace("\n", ' // 注释 "> коммент\n').encode(),
        PROGRAM.replace("  ", "\t").strip().encode(),
    ],
    ids=["crlf", "byte-order-mark", "comments", "tabs"],
)
def test_ways_of_saving(saved, tmp_path):
    (path := tmp_path / "saved.mlir").write_bytes(saved)
    assert tosa_ext.to_text(tosa_ext.load(path)) == PROGRAM
    assert tosa_ext.to_text(tosa_ext.parse(saved.decode())) == PROGRAM


@pytest.mark.parametrize("text", ["", "// nothing"])
def test_an_empty_file_is_an_empty_module(text):
    assert tosa_ext.to_text(tosa_ext.parse(text)) == "module {\n}\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"// ok\n// caf\xe9\n", "bad.mlir:2:7: error: byte 0xE9 is not UTF-8"),
        ("module {}".encode("utf-16"), "must be saved as UTF-8"),
        (b"ML\xefR\rMLIR22", "bad.mlir: error: this is MLIR bytecode"),
    ],
)
def test_files_that_are_not_text(data, message, tmp_path):
    (path := tmp_path / "bad.mlir").write_bytes(data)
    with pytest.raises(tosa_ext.Error, match=re.escape(message)):
        tosa_ext.load(path)


def chain(first, step, count):
    return "\n".join([f"#a0 = {first}", *(f"#a{i + 1} = {step.format(f'#a{i}')}" for i in range(count))])


HOSTILE = {
    "open string": ('"' + "a" * 100, "1:1: error: this string is not closed"),
    "open symbol": ('func.func @"' + "a" * 100, "1:11: error: this string is not closed"),
    "escape": ('"a\\q"', "1:3: error: unknown escape"),
    "surrogate": ('"\ud800"', "not closed"),
    "regions": ("module {" * 300, "nesting depth is 65"),
    "generic regions": ('"builtin.module"() ({' * 300, "nesting depth is 65"),
    "arrays": ("#a = " + "[" * 300, "nesting depth is 65"),
    "dictionaries": ("#a = " + "{a = " * 300, "nesting depth is 65"),
    "types": ("!a = " + "tuple<" * 300, "nesting depth is 65"),
    "function types": ("!a = " + "(" * 300, "nesting depth is 65"),
    "locations": ("#a = loc(" + '"a"(' * 300, "nesting depth is 65"),
    "literal": ("#a = dense<" + "[" * 3000 + "1" + "]" * 3000 + "> : tensor<1xi8>", "do not follow the shape"),
    "deep aliases": (chain("1", "[{}]", 300), "nesting depth is 65"),
    "doubling aliases": (chain("1", "[{0}, {0}]", 50), "more than the whole file"),
    "rank": ("!a = tensor<" + "1x" * 33 + "f32>", "the rank is 33"),
    "dimension": ("!a = tensor<9223372036854775808xf32>", "does not fit in 64 bits"),
    "size": ("#a = dense<0> : tensor<4294967296x4294967296xi8>", "does not fit in 64 bits"),
    "digits": ("#a = " + "9" * 5000, "number is too long"),
    "width": ("#a = 1 : i99999999999999", "type expected"),
    "digits of a width": ("!a = i" + "9" * 5000, "type expected"),
    "digits of a result number": ("return %a#" + "9" * 5000, "number is too long"),
    "tensor of tensors": ("!a = tensor<2xtensor<f32>>", "invalid tensor element type"),
    "quotation mark": ("#a = “x”", r"unexpected character '\u201c'"),
}


@pytest.mark.parametrize(("text", "message"), HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_gets_a_short_error(text, message):
    with pytest.raises(tosa_ext.Error, match=re.escape(message)) as caught:
        tosa_ext.parse(text)
    assert len(str(caught.value)) < 600


def test_nesting_within_the_limit_works_throughout():
    text = "module {" * 60 + "func.func private @f() attributes {t.a = 1}" + "}" * 60
    generic = tosa_ext.to_text(tosa_ext.transform(tosa_ext.parse(text), "cse"), generic=True)
    assert tosa_ext.to_text(tosa_ext.parse(generic)).count("module {") == 60


def test_limits_can_be_moved(monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_NESTING", "100000")
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", "2")
    with pytest.raises(tosa_ext.Error, match="deeper than Python's stack"):
        tosa_ext.parse("#a = " + "[" * 5000)
    with pytest.raises(tosa_ext.Error, match="in bytes is 3, over the limit of 2"):
        tosa_ext.parse('#a = dense<"0x010203"> : tensor<3xi8>')


def test_an_error_shows_its_line_and_a_caret():
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.parse("// one\r\n\t%a = tosa.rezise\r\n")
    assert str(caught.value).splitlines() == [
        "<string>:2:7: error: unknown op 'tosa.rezise'; did you mean 'tosa.resize'?",
        " %a = tosa.rezise",
        "      ^",
    ]


def test_a_huge_line_is_clipped_around_the_caret():
    with pytest.raises(tosa_ext.Error) as caught:
        tosa_ext.parse(f"#a = dense<[{'1, ' * 5000}300{', 1' * 5000}]> : tensor<10001xi8>")
    _, line, caret = str(caught.value).splitlines()
    assert line.startswith("...") and line.endswith("...") and len(line) < 200
    assert line[caret.index("^") :].startswith("300")


@given(st.text())
def test_any_name_survives(name):
    module = tosa_ext.parse("func.func @f() { return }")
    function = entry_function(module)
    function.sym_name = type(function.sym_name)(name)
    function.location = name_location(name)
    function = entry_function(tosa_ext.parse(tosa_ext.to_text(module)))
    assert (function.sym_name.data, place_of(function.location).name) == (name, name)


def test_values_whose_names_collide_get_distinct_ones():
    module = tosa_ext.parse("func.func @f(%x: i1, %x_1: i1, %y: i1, %arg0: i1, %0: i1, %z: i1) { return }")
    arguments = entry_function(module).args
    arguments[2].name_hint, arguments[5].name_hint = "x", "xé"
    assert "(%x: i1, %x_1: i1, %x_2: i1, %arg0: i1, %arg1: i1, %arg2: i1)" in tosa_ext.to_text(module)


def test_a_function_does_not_reuse_the_names_of_outer_values():
    constant = '%{} = "tosa.const"() <{{values = dense<1> : tensor<i8>}}> : () -> tensor<i8>\n'
    text = tosa_ext.to_text(tosa_ext.parse(f"{constant.format(5)} func.func @f() {{ {constant.format(7)} return }}"))
    assert re.findall(r"%\d", text) == ["%0", "%1"]


@pytest.mark.parametrize("initial", ["3xi8", "0xi8", "2xf16"])
def test_a_variable_keeps_its_own_type_beside_another_initial_value(initial):
    zero = "0.0" if "f" in initial else "0"
    module = tosa_ext.parse(f"""
    "tosa.variable"() <{{sym_name = "v", type = i8, var_shape = dense<2> : tensor<1xindex>,
        initial_value = dense<{zero}> : tensor<{initial}>}}> : () -> ()""")
    assert tosa_ext.parse(tosa_ext.to_text(module)).is_structurally_equivalent(module)
