"""TFLite's text, beside the same op in a model that LiteRT runs. tests/filecheck/text/tfl.mlir has its spellings."""

import re

import numpy as np
import pytest

import tosa_ext
from tests.oracles import litert
from tests.shared import shared_cases, shared_file
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs


@pytest.mark.parametrize("case", shared_cases("programs.json", lambda case: '"tfl.' in case.get("mlir", "")))
def test_reported_programs(case):
    module = tosa_ext.parse(case["mlir"])
    inputs = [np.array(each["values"], each["dtype"]) for each in case["inputs"]]
    for each in module, tosa_ext.transform(module, case["pipeline"]):
        assert tosa_ext.run(each, *inputs)[0].tolist() == case["expect"]["values"]


def test_a_model_in_tflites_spelling():
    path = shared_file("models/micro_speech_i8.tflite")
    text = tosa_ext.to_text(tosa_ext.load(path), generic=True).replace('"circle.', '"tfl.')
    module = tosa_ext.parse(text.replace("tfl.pseudo_const", "tfl.pseudo_qconst"))
    inputs = random_inputs(entry_function(module), 0)
    litert.assert_agrees(tosa_ext.run(module, *inputs), litert.run(path, *inputs))


def test_an_op_that_circle_lacks_is_opaque():
    module = tosa_ext.parse("""func.func @main() -> tensor<1x!tf_type.resource> {
      %t = "tfl.hashtable"() {table_id = 1 : i32} : () -> tensor<1x!tf_type.resource>
      return %t : tensor<1x!tf_type.resource>
    }""")
    assert "table_id = 1 : i32" in tosa_ext.to_text(module)
    with pytest.raises(tosa_ext.Error, match=re.escape('the model\'s op "tfl.hashtable", which is not supported')):
        tosa_ext.run(module)


def test_a_constant_that_an_old_mlir_elided():
    text = '%w = "tfl.pseudo_const"() {value = opaque<"_", "0xDEADBEEF"> : tensor<9xf32>} : () -> tensor<9xf32>'
    assert "dense_resource<__elided__> : tensor<9xf32>" in tosa_ext.to_text(tosa_ext.parse(text))
