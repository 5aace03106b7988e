"""Faults that only a pass can cause; those that text can state are in filecheck/text/invalid.mlir."""

from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.dialects.builtin import IndexType
from xdsl.passes import ModulePass

import tosa_ext
from tosa_ext.dialects.base import DenseAttr
from tosa_ext.dialects.functions import functions_of
from tosa_ext.dialects.verifier import verify

PROGRAM = """
%outer = "tosa.const"() <{values = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %a = tosa.abs %x : (tensor<2xi32>) -> tensor<2xi32>
  %b = tosa.abs %a : (tensor<2xi32>) -> tensor<2xi32>
  return %b : tensor<2xi32>
}
func.func @g(%x: tensor<2xi32>) {
  return
}
"""


@pytest.mark.parametrize("source", ["later", "itself", "other function", "erased"])
def test_an_operand_must_be_defined_before_its_use(source):
    module = tosa_ext.parse(PROGRAM)
    f, g = functions_of(module).values()
    first, second, _ = f.body.ops
    values = {"later": second.results, "itself": first.results, "other function": g.args, "erased": f.args}
    first.operands = values[source]
    if source == "erased":
        f.args[0].erase(safe_erase=False)
    with pytest.raises(tosa_ext.Error, match=r"4:8: error: 'tosa.abs' op operand #0 does not dominate this use"):
        verify(module)


def test_an_error_leaves_the_weights_out():
    weights = f'dense<"0x{"0102" * 5000}"> : tensor<10000xi8>'
    with pytest.raises(tosa_ext.Error, match="incompatible") as caught:
        tosa_ext.parse(f'%w = "tosa.const"() <{{values = {weights}}}> : () -> tensor<3xi8>')
    assert len(str(caught.value)) < 500


TWO_RESHAPES = """
func.func @f(%x: tensor<6xi8>) {
  %s = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %t = tosa.const_shape {values = dense<SIZES> : tensor<2xindex>} : () -> !tosa.shape<2>
  %a = tosa.reshape %x, %s : (tensor<6xi8>, !tosa.shape<2>) -> tensor<2x3xi8>
  %b = tosa.reshape %x, %t : (tensor<6xi8>, !tosa.shape<2>) -> tensor<2x3xi8>
  return
}
"""


def test_an_op_that_differs_from_a_valid_one_only_in_a_constant_is_verified():
    with pytest.raises(tosa_ext.Error, match=r"6:8: error: 'tosa.reshape'"):
        tosa_ext.parse(TWO_RESHAPES.replace("SIZES", "[4, 3]"))


@dataclass(frozen=True)
class SpoilShape(ModulePass):
    name = "spoil-shape"

    def apply(self, ctx, op):
        *_, shape = (each for each in op.walk() if each.name == "tosa.const_shape")
        shape.properties["values"] = DenseAttr.of(np.int64([4, 3]), IndexType())


def test_an_op_is_verified_again_once_a_pass_has_changed_its_constant():
    module = tosa_ext.parse(TWO_RESHAPES.replace("SIZES", "[2, 3]"))
    with pytest.raises(tosa_ext.Error, match=r"6:8: error: 'tosa.reshape'"):
        tosa_ext.transform(module, ["lower-resize-modes", SpoilShape()])
