"""Faults that only a pass can cause; those that text can state are in filecheck/text/invalid.mlir."""

import pytest

import tosa_ext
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
