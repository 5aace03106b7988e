"""Programs in mlir-runner's form, against mlir-runner itself."""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.dialects.functions import entry_function
from tosa_ext.workbench import Workbench

LOWERING = """builtin.module(func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith, tosa-to-tensor),
    convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries}, convert-linalg-to-loops,
    convert-vector-to-scf, expand-strided-metadata, lower-affine, arith-expand, convert-scf-to-cf, convert-func-to-llvm,
    convert-vector-to-llvm,    convert-to-llvm, reconcile-unrealized-casts)"""


def mlir_runner(text):
    lowered = mlir_opt(text, f"--pass-pipeline={LOWERING}")
    libraries = Path(shutil.which("mlir-runner-22")).resolve().parents[1].glob("lib/libmlir_*runner_utils.so*")
    command = ["mlir-runner-22", "--entry-point-result=void", f"--shared-libs={','.join(map(str, libraries))}"]
    printed = subprocess.run(command, input=lowered.encode(), capture_output=True, check=True).stdout
    return re.sub("base@ = 0x[0-9a-f]+", "base@ = 0x0", printed.decode("latin-1"))


def main(lines, declarations=()):
    return "\n".join([*declarations, "func.func @main() {", *lines, "return\n}"])


def assert_prints_as_mlir_runner(text, capsys):
    expected = mlir_runner(text)
    tosa_ext.run(tosa_ext.parse(text))
    assert capsys.readouterr().out.splitlines() == expected.splitlines() != []


def test_memrefs_of_each_type_and_rank(capsys):
    constants = {
        "F32": ["[[1.5, -0.0, 1.0e+20], [0x7F800000, 0xFFC00000, 1.23456789e-5]]> : tensor<2x3", "2.0> : tensor<"],
        "F64": ["[1.0e-300, 123456789.0]> : tensor<2"],
        "F16": ["[0.1, 65504.0]> : tensor<2"],
        "BF16": ["[[0.1], [3.0]]> : tensor<2x1"],
        "I16": ["[[[1, -2], [3, 4]], [[5, 6], [7, 8]], [[9, 10], [11, 12]]]> : tensor<3x2x2"],
        "I32": ["-7> : tensor<1x2x1x3"],
        "I64": ["[-9223372036854775808]> : tensor<1"],
        "Ind": ["[3, -1]> : tensor<2"],
    }
    lines, declarations = [], []
    for suffix, values in constants.items():
        element = "index" if suffix == "Ind" else suffix.lower()
        declarations.append(
            f"func.func private @printMemref{suffix}(tensor<*x{element}>) attributes {{llvm.emit_c_interface}}"
        )
        for value in values:
            k, type = len(lines), value.partition(" : ")[2] + "x" * value[-1].isdigit() + f"{element}>"
            lines += [
                f"%c{k} = arith.constant dense<{value.partition(' : ')[0]} : {type}",
                f"%u{k} = tensor.cast %c{k} : {type} to tensor<*x{element}>",
                f"call @printMemref{suffix}(%u{k}) : (tensor<*x{element}>) -> ()",
            ]
    assert_prints_as_mlir_runner(main(lines, declarations), capsys)


GLUE = """
%i0 = arith.constant 0 : index
%i1 = arith.constant 1 : index
%x = arith.constant dense<[[1.0, -2.0, 3.0, -4.5], [5.0, 6.0, -7.0, 8.0]]> : tensor<2x4xf32>
%a = tosa.abs %x : (tensor<2x4xf32>) -> tensor<2x4xf32>
%d = tensor.cast %a : tensor<2x4xf32> to tensor<?x4xf32>
%n = tensor.dim %d, %i0 : tensor<?x4xf32>
%e = tensor.expand_shape %d [[0], [1, 2]] output_shape [%n, 2, 2] : tensor<?x4xf32> into tensor<?x2x2xf32>
%c = tensor.collapse_shape %e [[0, 1], [2]] : tensor<?x2x2xf32> into tensor<?x2xf32>
%s = tensor.extract %c[%i1, %i1] : tensor<?x2xf32>
%f = tensor.from_elements %s, %s : tensor<2xf32>
%empty = tensor.empty(%i1) : tensor<?xf32>
%g = tensor.insert %s into %empty[%i0] : tensor<?xf32>
%b = bufferization.to_buffer %c : tensor<?x2xf32> to memref<?x2xf32>
%u = memref.cast %b : memref<?x2xf32> to memref<*xf32>
call @printMemrefF32(%u) : (memref<*xf32>) -> ()
%t = tensor.extract %f[%i1] : tensor<2xf32>
%w = tensor.extract %g[%i0] : tensor<?xf32>
call @printF32(%t) : (f32) -> ()
call @printComma() : () -> ()
call @printF32(%w) : (f32) -> ()
call @printNewline() : () -> ()
vector.print %n : index
vector.print str "text\\n"
vector.print %s : f32 punctuation <comma>
vector.print punctuation <open>
%v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi8>
vector.print %v : vector<2x2xi8>
%m = arith.constant dense<[true, false]> : vector<2xi1>
vector.print %m : vector<2xi1>
"""
DECLARED = [
    f"func.func private @{signature}"
    for signature in ("printMemrefF32(memref<*xf32>)", "printF32(f32)", "printComma()", "printNewline()")
]


def test_the_glue_around_tosa(capsys):
    assert_prints_as_mlir_runner(main([GLUE], DECLARED), capsys)


def test_bytes_print_as_numbers_where_mlir_runner_prints_characters(capsys):
    lines = [
        "%c = arith.constant dense<[65, -3]> : tensor<2xi8>",
        "%u = tensor.cast %c : tensor<2xi8> to tensor<*xi8>",
        "call @printMemrefI8(%u) : (tensor<*xi8>) -> ()",
    ]
    tosa_ext.run(tosa_ext.parse(main(lines, ["func.func private @printMemrefI8(tensor<*xi8>)"])))
    assert capsys.readouterr().out.endswith("data = \n[65,  -3]\n")


def test_scalar_arithmetic(capsys):
    integers = (
        "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui minsi minui maxsi maxui andi ori xori"
    )
    operands = {"i8": ["-7", "2", "127"], "i64": ["-7", "3", "4611686293305294849"], "f32": ["-0.0", "0.0", "2.5"]}
    lines = [
        f"%{type}_{k} = arith.constant {each} : {type}" for type in operands for k, each in enumerate(operands[type])
    ]
    lines.append("%f32_3 = arith.constant 0x7FC00000 : f32")

    def show(expression, type):
        lines.extend([f"%r{len(lines)} = arith.{expression}", f"vector.print %r{len(lines)} : {type}"])

    for type, a, b in itertools.product(operands, range(3), range(3)):
        pair = f"%{type}_{a}, %{type}_{b} : {type}"
        for name in ("addf subf mulf maximumf minimumf" if type == "f32" else integers).split():
            show(f"{name} {pair}", type)
        for predicate in () if type == "f32" else ("eq", "ne", "slt", "sge", "ult", "ugt"):
            show(f"cmpi {predicate}, {pair}", "i1")
    for predicate, b in itertools.product(
        ["false", "oeq", "olt", "one", "ord", "ueq", "uge", "une", "uno", "true"], (1, 2, 3)
    ):
        show(f"cmpf {predicate}, %f32_0, %f32_{b} : f32", "i1")
    for name in ("shli", "shrsi", "shrui"):
        show(f"{name} %i8_0, %i8_1 : i8", "i8")
    for cast in [
        "extsi i8_0 i32",
        "extui i8_0 i32",
        "trunci i64_2 i8",
        "sitofp i64_0 f32",
        "uitofp i8_0 f32",
        "fptosi f32_2 i8",
    ]:
        name, value, to = cast.split()
        show(f"{name} %{value} : {value.partition('_')[0]} to {to}", to)
    # Rounding by way of f64 would give 2^62.
    lines.append("%near = arith.sitofp %i64_2 : i64 to f32")
    show("fptosi %near : f32 to i64", "i64")
    assert_prints_as_mlir_runner(main(lines), capsys)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%r = arith.divsi %least, %zero : i8", "divides by zero"),
        ("%r = arith.divsi %least, %minus : i8", "overflows"),
        ("%r = arith.addi %least, %minus overflow<nsw> : i8", "overflows"),
        ("%r = arith.shli %zero, %minus : i8", "shifts by 8 bits or more"),
        ("%r = tensor.extract %t[%two] : tensor<2xi8>", r"index \[2\] is outside shape \[2\]"),
        ("%r = tensor.dim %t, %two : tensor<2xi8>", "asks for dimension 2"),
        ("%r = math.absi %zero : i8", "'math.absi' op .*cannot be run"),
        ("call @printF32(%zero) : (i8) -> ()", r"its type is \(f32\) -> \(\)"),
    ],
)
def test_what_is_undefined_or_foreign_is_refused(line, message):
    constants = {"least": "-128 : i8", "minus": "-1 : i8", "zero": "0 : i8", "two": "2 : index"}
    lines = [f"%{name} = arith.constant {value}" for name, value in constants.items()]
    module = tosa_ext.parse(
        main([*lines, "%t = tensor.splat %zero : tensor<2xi8>", line], ["func.func private @printF32(i8)"])
    )
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.run(module)


def test_an_executor_is_quiet_unless_it_is_asked(capsys):
    module = tosa_ext.parse(main([GLUE], DECLARED))
    Workbench().executor(module).run(entry_function(module), [])
    assert capsys.readouterr().out == ""
