"""Real models lower to legal TOSA that equals LiteRT, when we run it and when Arm's reference model does."""

import pytest

import tosa_ext
from tests.oracles import arm, litert
from tests.real_models import LARGE, SMALL, inputs_for
from tests.shared import shared_file
from tests.transforms.circle_to_tosa.comparing import PIPELINE, run_lowered

_MODELS = [*SMALL, *(pytest.param(name, marks=pytest.mark.exhaustive) for name in LARGE)]


def with_fixed_inputs(name):
    path = shared_file(f"models/{name}")
    inputs = inputs_for(path)
    return path, inputs, tosa_ext.load(path, input_shapes={index: x.shape for index, x in enumerate(inputs)})


@pytest.mark.parametrize("run", [tosa_ext.run, arm.run], ids=["ours", "arm"])
@pytest.mark.parametrize("name", _MODELS)
def test_lowered_model_equals_litert(name, run):
    path, inputs, module = with_fixed_inputs(name)
    expected = litert.run(path, *inputs)
    litert.assert_agrees(run_lowered(module, inputs, expected, run), expected)


def test_a_large_integer_graph_is_exact():
    test_lowered_model_equals_litert("yolo_fastest_i8.tflite", tosa_ext.run)


@pytest.mark.parametrize("name", [*_MODELS, "kws_hybrid.tflite"])
def test_check_passes(name):
    report = tosa_ext.check(tosa_ext.load(shared_file(f"models/{name}")), PIPELINE)
    assert report.passed, report


def test_a_size_that_depends_on_data_is_refused():
    with pytest.raises(tosa_ext.Error, match="depends on data") as refusal:
        tosa_ext.transform(with_fixed_inputs("dynamic_shapes_f32.tflite")[2], PIPELINE)
    assert "--input-shape" not in str(refusal.value)
