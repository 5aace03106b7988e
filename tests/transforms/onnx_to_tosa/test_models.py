"""Real models and ONNX's node tests, after lowering."""

from functools import partial

import onnx
import pytest

import tosa_ext
from tests.formats.onnx.models import load
from tests.formats.onnx.real_models import LIGHT, SHARED, TRANSFORMER, assert_close, case_of
from tests.onnx_nodes.lowered import PIPELINE, run_lowered
from tests.oracles import arm, arm_files

pytestmark = pytest.mark.exhaustive


def lowered_case(name):
    path, feeds, expected = case_of(name)
    module = tosa_ext.load(path, {key: array.shape for key, array in feeds.items()}, whole_graph=True)
    return module, tosa_ext.transform(module, f"{PIPELINE},tosa-validate"), list(feeds.values()), expected


@pytest.mark.parametrize("name", [*SHARED, TRANSFORMER, *LIGHT])
def test_equals_onnx_runtime(name):
    _, module, inputs, expected = lowered_case(name)
    assert_close(run_lowered(module, inputs, expected), expected)


@pytest.mark.parametrize("name", SHARED)
def test_on_the_reference_model(name):
    _, module, inputs, expected = lowered_case(name)
    assert_close(run_lowered(module, inputs, expected, arm.run), expected)


def test_the_transformer_on_the_reference_model(tmp_path):
    """From a `.tosa` file, since Arm's serializer takes many minutes to write its weights as JSON."""
    _, module, inputs, expected = lowered_case(TRANSFORMER)
    tosa_ext.save(module, tmp_path / "model.tosa")
    names = {"inputs": ["input_ids", "attention_mask", "token_type_ids"], "outputs": ["last_hidden_state"]}
    run = partial(arm_files.run, names=names)
    assert_close(run_lowered(tmp_path / "model.tosa", inputs, expected, run), expected)


@pytest.mark.parametrize("name", SHARED)
def test_check_says_ok(name):
    report = tosa_ext.check(lowered_case(name)[0], PIPELINE)
    assert report.passed, str(report)


@pytest.mark.parametrize("name", ["yunet_s_dynamic", "silero_vad", TRANSFORMER])
def test_a_dynamic_batch_stays_dynamic(name):
    path, feeds, expected = case_of(name)
    model = onnx.load(path)
    del model.graph.value_info[:]
    for value in model.graph.input:
        for dim, size in zip(value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True):
            if "batch" not in dim.dim_param:
                dim.dim_value = size
    module = tosa_ext.transform(load(model, whole_graph=True), PIPELINE)
    assert "?" in str(module.body.block.first_op.function_type.outputs.data[0])
    assert_close(run_lowered(module, feeds.values(), expected), expected)
