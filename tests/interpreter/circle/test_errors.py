"""What has no exact result is an error."""

import numpy as np
import pytest

import tosa_ext
from tests.oracles.litert import OneOp, Tensor, constant

INTEGERS = Tensor(np.int32([4, 0]))
FLOATS = Tensor(np.float32([1, np.nan]))
BYTES = Tensor(np.int8([3, -9]), 0.5, 3)
COARSE = Tensor(np.int8([3, -9]), 2.0**20)
FINE = Tensor(np.int8([3, -9]), 2.0**-10)

CASES = [
    (OneOp("DIV", [INTEGERS, INTEGERS], [INTEGERS]), "integer division by zero"),
    (OneOp("DIV", [BYTES, BYTES], [BYTES]), "integer division by zero"),
    (OneOp("FLOOR_DIV", [INTEGERS, INTEGERS], [INTEGERS]), "integer division by zero"),
    (OneOp("FLOOR_MOD", [INTEGERS, INTEGERS], [INTEGERS]), "integer division by zero"),
    (OneOp("MEAN", [Tensor(np.int32([])), constant([0])], [constant(0)]), "the mean is of no elements"),
    (OneOp("POW", [INTEGERS, Tensor(np.int32([1, -1]))], [INTEGERS]), "exponent must not be negative"),
    (OneOp("GATHER", [FLOATS, INTEGERS], [FLOATS]), r"indices must be in \[0, 2\), got 4"),
    (OneOp("GATHER_ND", [FLOATS, Tensor(np.int32([[0], [-1]]))], [FLOATS]), r"indices must be in \[0, 2\), got -1"),
    (OneOp("RSQRT", [BYTES], [BYTES]), "must not be negative"),
    (OneOp("QUANTIZE", [FLOATS], [BYTES]), "cannot quantize NaN"),
    (OneOp("QUANTIZE", [COARSE], [FINE]), "overflows the runtime's 32 bits"),
    (OneOp("SOFTMAX", [BYTES], [BYTES], "Softmax", {"beta": 1.0}), "scale 1/256 and zero point -128, got 0.5 and 3"),
    (OneOp("ADD", [BYTES, BYTES], [BYTES], "Add", {"fusedActivationFunction": 4}), "a fused TANH needs floats"),
    (OneOp("CONCATENATION", [BYTES], [FINE]), "only uint8 inputs may differ"),
]


@pytest.mark.parametrize(("model", "message"), CASES, ids=[model.op.lower() for model, _ in CASES])
def test_is_refused(model, message):
    with pytest.raises(tosa_ext.Error, match=message):
        tosa_ext.run(model.load([tensor.array for tensor in model.results]), *model.inputs)


def test_an_unknown_last_dimension_must_be_the_depth():
    module = tosa_ext.parse("""
        func.func @main(%x: tensor<2x?xf32>, %w: tensor<5x4xf32>) -> tensor<*xf32> {
          %y = circle.fully_connected %x, %w : (tensor<2x?xf32>, tensor<5x4xf32>) -> tensor<*xf32>
          return %y : tensor<*xf32>
        }""")
    with pytest.raises(tosa_ext.Error, match="the weights' depth, 4, got 8"):
        tosa_ext.run(module, np.ones((2, 8), np.float32), np.ones((5, 4), np.float32))
