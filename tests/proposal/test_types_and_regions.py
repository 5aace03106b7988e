"""What a proposal may define beyond ops on ordinary tensors."""

import ml_dtypes
import numpy as np
import pytest
from xdsl.dialects.builtin import IndexType, IntAttr, i8
from xdsl.ir import ParametrizedAttribute, TypeAttribute
from xdsl.traits import Pure

import tosa_ext
from tosa_ext import proposal as api

proposal = api.Proposal()
LOADED = {"proposals": [proposal]}


@proposal.attribute
class FixedType(ParametrizedAttribute, TypeAttribute, api.WrapsStorage):
    name = "my.fixed"
    fraction_bits: IntAttr

    def storage_type(self):
        return i8


@proposal.attribute
class Float4Type(ParametrizedAttribute, TypeAttribute, api.HasDtype):
    name = "my.f4"

    def dtype(self):
        return ml_dtypes.float4_e2m1fn


@proposal.attribute
class ListType(ParametrizedAttribute, TypeAttribute, api.ObjectType):
    name = "my.list"


@proposal.op
class ConvertOp(api.TensorOp):
    name = "my.convert"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)

    def infer(self, x):
        return api.TensorInfo(x.shape, self.result_element())


@proposal.kernel(ConvertOp)
def convert(op, x):
    source = api.info_of(op.input).element
    scale = 2**source.fraction_bits.data if isinstance(source, FixedType) else 1
    return (x.astype(np.float32) / scale).astype(api.dtype_of(op.result_element()))


@proposal.op
class PackOp(api.TensorOp):
    name = "my.pack"
    inputs = api.var_operand_def(api.TENSOR)
    output = api.result_def(ListType)

    def infer(self, *inputs):
        return api.TensorInfo.of_type(ListType())


@proposal.op
class ItemOp(api.TensorOp):
    name = "my.item"
    input = api.operand_def(ListType)
    output = api.result_def(api.TENSOR)
    index = api.int_prop()
    note = api.str_prop(default="")

    assembly_format = "$input `[` $index `]` attr-dict `:` type($output)"

    def infer(self, items):
        return api.TensorInfo.of_type(self.output.type)


proposal.kernel(PackOp)(lambda op, *inputs: list(inputs))
proposal.kernel(ItemOp)(lambda op, items: items[op.index])


@proposal.op
class RepeatOp(api.TensorOp):
    name = "my.repeat"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    body = api.region_def()
    times = api.int_prop()

    def infer(self, x):
        return x


@proposal.kernel(RepeatOp)
def repeat(op, body, x):
    for _ in range(op.times):
        (x,) = body(x)
    return x


@proposal.op
class SwapOp(api.TensorOp):
    name = "my.swap_shape"
    input = api.operand_def(api.tosa.ShapeType)
    output = api.result_def(api.tosa.ShapeType)
    traits = api.traits_def(Pure())

    def infer(self, shape):
        return shape


@proposal.op
class ShapeOfOp(api.TensorOp):
    name = "my.shape_of"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.tosa.ShapeType)

    def infer(self, x):
        return api.TensorInfo((x.rank,), IndexType())

    def infer_entries(self, x):
        return x.shape


proposal.kernel(SwapOp)(lambda op, shape: shape[::-1])


def read_back(text):
    """The module, after it has been printed and read in both forms."""
    module = tosa_ext.parse(text, **LOADED)
    for generic in (True, False):
        module = tosa_ext.parse(tosa_ext.to_text(module, generic), **LOADED)
    return module


def test_element_types_run():
    module = read_back("""
    func.func @main(%x: tensor<3x!my.fixed<#builtin.int<2>>>) -> (tensor<3x!my.f4>, tensor<3x!my.f4>) {
      %y = my.convert %x : (tensor<3x!my.fixed<#builtin.int<2>>>) -> tensor<3x!my.f4>
      %c = "tosa.const"() <{values = dense<1> : tensor<3xi8>}> : () -> tensor<3xi8>
      %d = my.convert %c : (tensor<3xi8>) -> tensor<3x!my.f4>
      return %y, %d : tensor<3x!my.f4>, tensor<3x!my.f4>
    }""")
    narrow, ones = tosa_ext.run(module, np.int8([2, -6, 11]), **LOADED)
    assert narrow.dtype == ml_dtypes.float4_e2m1fn
    assert (narrow.tolist(), ones.tolist()) == ([0.5, -1.5, 3], [1, 1, 1])


def test_values_that_are_no_tensors_and_an_assembly_format():
    module = read_back("""
    func.func @main(%a: tensor<1xi8>, %b: tensor<2xi8>) -> tensor<2xi8> {
      %both = my.pack %a, %b : (tensor<1xi8>, tensor<2xi8>) -> !my.list
      %y = my.item %both[1] {note = "second"} : tensor<2xi8>
      return %y : tensor<2xi8>
    }""")
    assert '%y = my.item %both[1] {note = "second"} : tensor<2xi8>' in tosa_ext.to_text(module)
    assert tosa_ext.run(module, np.int8([1]), np.int8([2, 3]), **LOADED)[0].tolist() == [2, 3]


REPEAT = """
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = my.repeat %x {times = 3 : i32} : (tensor<2xi32>) -> tensor<2xi32> {
  ^bb0(%sum: tensor<2xi32>):
    %next = tosa.add %sum, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %next : tensor<2xi32>
  }
  return %y : tensor<2xi32>
}"""


def test_a_region_prints_parses_and_runs():
    assert tosa_ext.run(read_back(REPEAT), np.int32([1, 5]), **LOADED)[0].tolist() == [4, 20]


def test_a_missing_region_is_reported():
    start, end = REPEAT.index(" {\n  ^bb0"), REPEAT.index("\n  return")
    with pytest.raises(tosa_ext.Error, match="expects 1 region"):
        tosa_ext.parse(REPEAT[:start] + REPEAT[end:], **LOADED)


def test_infer_shapes_takes_values_from_a_rule_and_from_a_kernel():
    module = read_back("""
    func.func @main(%x: tensor<2x3xi8>) -> tensor<?x?xi8> {
      %shape = my.shape_of %x : (tensor<2x3xi8>) -> !tosa.shape<2>
      %swapped = my.swap_shape %shape : (!tosa.shape<2>) -> !tosa.shape<2>
      %y = tosa.reshape %x, %swapped : (tensor<2x3xi8>, !tosa.shape<2>) -> tensor<?x?xi8>
      return %y : tensor<?x?xi8>
    }""")
    assert "return %y : tensor<3x2xi8>" in tosa_ext.to_text(tosa_ext.transform(module, "infer-shapes", **LOADED))
