"""xDSL's dialects and its own parser, unregistered ops, and custom forms that leave something out."""

import copy
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xdsl.dialects import arith, builtin
from xdsl.irdl import operand_def, region_def
from xdsl.parser import Parser

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.cli import main
from tosa_ext.dialects.base import DenseAttr, TensorOp, dtype_of, int_prop
from tosa_ext.dialects.base.op_set import define_op
from tosa_ext.dialects.base.xdsl_dense import own_dense, xdsl_dense
from tosa_ext.dialects.equivalence import same_program
from tosa_ext.dialects.supplements import linalg
from tosa_ext.workbench import Workbench

MIXED = (Path(__file__).parent / "mixed_dialects.mlir").read_text()


def assert_mlir_opt_reads_the_same(text, module, *flags):
    parts = [text, tosa_ext.to_text(module), tosa_ext.to_text(module, generic=True)]
    printed = mlir_opt("\n// -----\n".join(parts), "--split-input-file", "--mlir-print-op-generic", *flags)
    original, custom, generic = (part.strip().splitlines() for part in printed.split("// -----"))
    assert next((pair for pair in zip(original * 2, custom + generic, strict=True) if pair[0] != pair[1]), None) is None


def test_a_file_of_many_dialects():
    module = tosa_ext.parse(MIXED)
    assert_mlir_opt_reads_the_same(MIXED, module)
    assert same_program(module, tosa_ext.parse(tosa_ext.to_text(module)))
    assert same_program(module, pickle.loads(pickle.dumps(module)))
    for pipeline in ("cse,dce,inline,symbol-dce,infer-shapes,canonicalize", "convert-scf-to-cf,cse"):
        mlir_opt(tosa_ext.to_text(tosa_ext.transform(module, pipeline)))


def named_op(name, element):
    """Every size is 1, so the ranks alone must fit."""
    ranks = {"matvec": "211", "vecmat": "121", "dot": "110", "batch_matvec": "322", "batch_vecmat": "232"}
    ranks |= {"batch_reduce_matmul": "332", "mmt4d": "444", "batch_mmt4d": "555", "fill": "-2", "select": "2222"}
    ranks |= {"conv_1d": "111", "conv_2d": "222", "conv_3d": "333", "copy": "22", "square": "22"}
    ranks |= {"depthwise_conv_1d_nwc_wc": "323", "depthwise_conv_2d_nhwc_hwcm": "445"}
    ranks |= dict.fromkeys(linalg.UNARY, "22") | dict.fromkeys(
        ["batch_matmul", "conv_1d_nwc_wcf", "conv_1d_ncw_fcw"], "333"
    )
    plain = name.removeprefix("quantized_").removesuffix("_q")
    by_layout = (
        "555" if "3d" in name or "g" in name[8:] else "434" if "depth" in name else "424" if "pool" in name else "444"
    )
    *inputs, output = ranks.get(plain, by_layout if "_" in plain else "222")
    converts = name == "copy" or any(part in name for part in ("mat", "conv", "pool", "dot", "mmt"))
    narrow = {"f32": "f16", "i32": "i8"}[element] if converts else element
    types = [narrow if rank == "-" else f"tensor<{'1x' * int(rank)}{narrow}>" for rank in inputs] + ["i32"] * 2 * (
        plain != name
    )
    types[0] = types[0].replace(narrow, "i1") if name == "select" else types[0]
    result, operands = f"tensor<{'1x' * int(output)}{element}>", [f"%a{k}" for k in range(len(types))]
    arguments = ", ".join(map("{}: {}".format, operands, types))
    op = f"linalg.{name} ins({', '.join(operands)} : {', '.join(types)}) outs(%o : {result}) -> {result}"
    return f"func.func @{name}_{element}({arguments}, %o: {result}) {{\n%y = {op}\nreturn\n}}\n"


def test_each_named_op_of_linalg_has_the_region_that_mlir_gives_it():
    names = list(linalg.RECIPES)
    text = "".join(named_op(name, "f32") for name in names)
    text += "".join(named_op(name, "i32") for name in names if name not in (*linalg.UNARY, "powf", "square"))
    ours, theirs = tosa_ext.parse(text), tosa_ext.parse(mlir_opt(text, "--mlir-print-op-generic"))
    # An op is printed in the generic form unless its region is the one that we would build.
    assert [line for line in tosa_ext.to_text(theirs).splitlines() if '"linalg.' in line] == []
    mlir_opt(tosa_ext.to_text(ours, generic=True))


@given(st.sampled_from(["i1", "i4", "ui4", "i8", "ui16", "i48", "i64", "index"]), st.data())
def test_integers_cross_to_xdsl_and_back(name, data):
    element = Parser(tosa_ext.context(), name).parse_type()
    low, high = (-(2**63), 2**63) if name == "index" else element.value_range()
    values = data.draw(st.lists(st.integers(low, (high if low == 0 else high // 2) - 1), min_size=1, max_size=3))
    theirs = builtin.DenseIntOrFPElementsAttr.from_list(builtin.TensorType(element, [len(values)]), values)
    ours = DenseAttr.of(np.array(values).astype(dtype_of(element)), element)
    assert (own_dense(theirs), xdsl_dense(ours)) == (ours, theirs)


def test_xdsl_sees_our_constants_bit_for_bit():
    literal = "dense<[0xFF800000, 0x7F800001, -0.0]>"
    module = tosa_ext.parse(
        f"%c = arith.constant {literal} : tensor<3xf32>\nmemref.global @g : memref<3xf32> = {literal}"
    )
    constant, variable = module.ops
    assert isinstance(constant, arith.ConstantOp)
    bits = np.array([0xFF800000, 0x7F800001, 0x80000000], np.uint32).tobytes()
    assert constant.value.data.data == variable.initial_value.data.data == bits
    assert tosa_ext.to_text(module).count("dense<[0xFF800000, 0x7F800001, -0.000000e+00]>") == 2


def test_a_large_splat_is_spelled_out_only_for_xdsls_passes():
    module = tosa_ext.parse("memref.global @g : memref<100x100xi8> = dense<7>")
    assert len(module.ops.first.initial_value) == 1
    assert tosa_ext.transform(module, "licm").ops.first.initial_value.get_values() == (7,) * 10_000


def test_a_constant_that_an_xdsl_pass_makes_runs():
    text = """func.func @main() -> i32 {
      %a = arith.constant 3 : i32
      %b = arith.muli %a, %a : i32
      return %b : i32
    }"""
    folded = tosa_ext.transform(tosa_ext.parse(text), "constant-fold-interp,dce")
    assert "arith.muli" not in tosa_ext.to_text(folded)
    assert tosa_ext.run(folded) == (9,)


def test_a_module_from_xdsls_own_parser():
    text = """func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
      %c = "tosa.const"() <{values = dense<[5, -6]> : tensor<2xi32>}> : () -> tensor<2xi32>
      %k = arith.constant dense<2> : tensor<2xi32>
      %s = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
      %a = tosa.add %x, %c : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      %b = tosa.sub %a, %k : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      %y = tosa.reshape %b, %s : (tensor<2xi32>, !tosa.shape<1>) -> tensor<2xi32>
      return %y : tensor<2xi32>
    }"""
    module = Parser(tosa_ext.context(), text).parse_module()
    module.verify()
    assert tosa_ext.to_text(module) == tosa_ext.to_text(tosa_ext.parse(text))
    assert same_program(tosa_ext.parse(str(module)), tosa_ext.parse(text))
    for each in (module, tosa_ext.transform(module, "canonicalize,cse,infer-shapes")):
        assert tosa_ext.run(each, np.array([1, 1], np.int32))[0].tolist() == [4, -7]


UNREGISTERED = """func.func @main(%x: i32) -> i32 {
  %a = "npu.read"(%x) <{bank = 1 : i32}> {note} : (i32) -> i32
  %b = "npu.read"(%x) <{bank = 1 : i32}> {note} : (i32) -> i32
  "npu.graph"() ({
    %early = "npu.use"(%late) : (!npu.token) -> i32
    %late = "npu.make"() : () -> !npu.token
  }) : () -> ()
  "npu.jump"() [^end] : () -> ()
^end:
  return %a : i32
}"""


def test_unregistered_ops_are_kept_and_left_alone():
    workbench = Workbench(allow_unregistered=True)
    module = workbench.transformed(workbench.parse(UNREGISTERED), workbench.passes("cse,dce,canonicalize,inline"))
    assert_mlir_opt_reads_the_same(UNREGISTERED, pickle.loads(pickle.dumps(module)), "--allow-unregistered-dialect")
    with pytest.raises(tosa_ext.Error, match=r"did you mean 'tosa\.abs'"):
        workbench.parse('"tosa.abss"() : () -> ()')
    with pytest.raises(tosa_ext.Error, match="--allow-unregistered-dialect"):
        tosa_ext.parse(UNREGISTERED)


@define_op
class ForgetfulOp(TensorOp):
    name = "my.forgetful"
    x = operand_def()
    body = region_def()
    size = int_prop(default=0)

    def print(self, printer):
        left_out = self.attributes["my.left_out"].data
        if left_out != "operand":
            printer.print_operand(self.x)
        if left_out != "property":
            printer.print_int(self.size)
        if left_out != "region":
            printer.print_region(self.body)


@pytest.mark.parametrize("left_out", ["nothing", "operand", "property", "region", "attribute"])
def test_a_custom_form_that_leaves_something_out_is_not_used(left_out):
    module = tosa_ext.parse("%a = arith.constant 1 : i8\nmodule { %b = arith.constant 77 : i8 }")
    constant, inner = module.ops
    op = ForgetfulOp.make(constant.result, result_types=[], regions=[inner.body.clone()], size=3)
    op.attributes["my.left_out"] = builtin.StringAttr(left_out)
    if left_out == "attribute":
        op.attributes["my.other"] = builtin.UnitAttr()
    module.body.block.add_op(op)
    text = tosa_ext.to_text(module)
    assert ('"my.forgetful"(%a) <{size = 3 : i32}> ({' in text, text.count("77")) == (left_out != "nothing", 2)


def test_a_copy_of_a_module_holds_no_source_text():
    module = tosa_ext.parse("// " + "comment" * 1000 + "\nfunc.func @f() { return }")
    assert b"comment" not in pickle.dumps(module)
    assert type(copy.deepcopy(module.location).filename.data) is str


def test_a_file_name_that_is_not_utf8(tmp_path, capsys):
    (path := tmp_path / os.fsdecode(b"caf\xe9.mlir")).write_text("func.func @f() { return }")
    assert main(["opt", str(path), "--mlir-print-debuginfo"]) == 0
    printed = capsys.readouterr().out
    assert 'caf\\E9.mlir":1:1)' in printed
    assert os.fsencode(tosa_ext.parse(printed).location.filename.data) == bytes(path)


def test_affine_expressions_keep_their_values():
    rng = random.Random(0)

    def expression(depth):
        if depth == 0:
            return rng.choice(["d0", "s0", "-d0", "7", "-5"])
        left, operator = expression(depth - 1), rng.choice(["+", "-", "*", "mod", "floordiv", "ceildiv"])
        right = f"({expression(depth - 1)})" if operator in "+-" else rng.choice("1234")
        return f"({left}) {operator} {right}"

    lines = ["func.func @f() {", "%a = arith.constant -11 : index", "%b = arith.constant 6 : index"]
    for k in range(150):
        lines += [
            f"%{k} = affine.apply affine_map<(d0)[s0] -> ({expression(3)})> (%a)[%b]",
            f"vector.print %{k} : index",
        ]
    text = "\n".join([*lines, "return }"])
    folded = [mlir_opt(each, "--canonicalize") for each in (text, tosa_ext.to_text(tosa_ext.parse(text)))]
    assert "affine" not in folded[0]
    assert [pair for pair in zip(*map(str.splitlines, folded), strict=True) if pair[0] != pair[1]] == []
