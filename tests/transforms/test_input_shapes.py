import numpy as np
import pytest

import tosa_ext
from tosa_ext.dialects.functions import functions_of

FUNCTIONS = """
func.func @helper(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
func.func @static(%x: tensor<2xf32>) { return }
func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tosa.concat %x, %x {axis = 0 : i32} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %1 = call @helper(%0) : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}"""


@pytest.mark.parametrize("key", ["x", 0])
def test_a_shape_passes_over_callees_and_inputs_that_cannot_take_it(tmp_path, key):
    (path := tmp_path / "x.mlir").write_text(FUNCTIONS)
    module = tosa_ext.load(path, {key: [3]})
    functions = functions_of(module)
    assert [functions[name].args[0].type.get_shape() for name in ("static", "twice")] == [(2,), (3,)]
    assert tosa_ext.run(module, np.float32([1, 2, 3]), entry="twice")[0].tolist() == [1, 2, 3] * 2
    with pytest.raises(tosa_ext.Error, match=r"cannot take the shape \[3, 1\]"):
        tosa_ext.load(path, {key: [3, 1]})


def test_an_input_that_goes_straight_to_a_call_takes_a_shape(tmp_path):
    (path := tmp_path / "x.mlir").write_text(FUNCTIONS.replace("@helper(%0)", "@helper(%x)"))
    module = tosa_ext.load(path, {"x": [3]})
    assert tosa_ext.run(module, np.float32([1, 2, 3]), entry="twice")[0].tolist() == [1, 2, 3]
    inlined = functions_of(tosa_ext.transform(module, "inline,infer-shapes,canonicalize"))["twice"]
    assert str(inlined.function_type) == "(tensor<3xf32>) -> tensor<3xf32>"
