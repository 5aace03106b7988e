"""Arm's generator has no tests of the variable operators, so here is a program for its reference model."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles import arm

PROGRAM = """
tosa.variable @state = dense<[3.0, -4.0]> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %before = tosa.variable_read @state : tensor<2xf32>
  %sum = tosa.add %before, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  tosa.variable_write @state, %sum : tensor<2xf32>
  %after = tosa.variable_read @state : tensor<2xf32>
  %negated = tosa.sub %x, %after : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %sum, %negated : tensor<2xf32>, tensor<2xf32>
}"""


@pytest.mark.parametrize(("element", "dtype"), [("f32", np.float32), ("f16", np.float16)])
def test_a_read_sees_the_initial_value_and_then_the_last_write(element, dtype):
    module, x = tosa_ext.parse(PROGRAM.replace("f32", element)), np.array([10, 20], dtype)
    np.testing.assert_array_equal(tosa_ext.run(module, x), arm.run(module, x), strict=True)
