"""What Arm's `tosa-converter-for-tflite` makes of real models: TOSA that this project did not write."""

from functools import cache

import numpy as np
import pytest

import tosa_ext
from tests.oracles import arm, litert
from tests.oracles.mlir import mlir_opt
from tests.shared import shared_file
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs

SMALL = ["micro_speech_i8", "kws_hybrid", "resnet8_i8"]
LARGE = [
    pytest.param(name, marks=pytest.mark.exhaustive)
    for name in (
        *("blazeface_full_f16", "conformer_f32", "hand_recrop_f32", "resnet8_f32", "toy_llm_f32"),
        *("deeplabv3_u8", "movenet_i8", "yolo_fastest_i8"),
    )
]


@cache
def converted(name):
    return arm.call("tosa-converter-for-tflite", shared_file(f"models/{name}.tflite"), "--text")


def as_plain_tosa(text, pipeline="canonicalize"):
    """Arm's reference model takes no dynamic batch, no unsigned input, no i64 result and no size of -1."""
    for written, plain in ("<?x", "<1x"), ("xui8>", "xi8>"), ("xi64>", "xi32>"):
        text = text.replace(written, plain)
    return tosa_ext.transform(tosa_ext.parse(text), pipeline)


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_results_equal_the_reference_model(name):
    module, plain = tosa_ext.parse(converted(name)), as_plain_tosa(converted(name))
    for entry in ["signature_1", "signature_2"] if name == "toy_llm_f32" else ["main"]:
        # The only i32 inputs are tokens and positions, which are indices.
        inputs = [x % 16 if x.dtype == np.int32 else x for x in random_inputs(entry_function(plain, entry), 0)]
        unsigned = "xui8>" in converted(name)
        results = tosa_ext.run(module, *(x.view(np.uint8) if unsigned else x for x in inputs), entry=entry)
        expected = arm.run(plain, *inputs, entry=entry)
        litert.assert_agrees(results, [x.astype(np.int64) if name == "deeplabv3_u8" else x for x in expected])


@pytest.mark.parametrize("name", [*SMALL, "while_f32", "selfie_custom_f16", *LARGE])
def test_mlir_opt_reads_the_same_module_from_what_we_print(name):
    module, expected = tosa_ext.parse(converted(name)), mlir_opt(converted(name))
    for generic in False, True:
        same = mlir_opt(tosa_ext.to_text(module, generic=generic)) == expected
        assert same, f"the module differs when printed with generic={generic}"


def test_a_loop_on_unranked_tensors_equals_litert():
    """Arm's reference model cannot run this one."""
    x = np.array(1.5, np.float32)
    results = tosa_ext.run(tosa_ext.parse(converted("while_f32")), x)
    litert.assert_agrees(results, litert.run(shared_file("models/while_f32.tflite"), x))


def test_a_custom_op_is_named_when_it_cannot_run():
    module = tosa_ext.parse(converted("selfie_custom_f16"))
    with pytest.raises(tosa_ext.Error, match="Convolution2DTransposeBias"):
        tosa_ext.run(module, *random_inputs(entry_function(module, None), 0))
