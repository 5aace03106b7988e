"""Real models and ONNX's node tests, after lowering."""

import pytest

import tosa_ext
from tests.formats.onnx.real_models import LIGHT, SHARED, TRANSFORMER, assert_close, case_of
from tests.onnx_nodes.lowered import PIPELINE, run_lowered
from tests.oracles import arm

pytestmark = pytest.mark.exhaustive


def lowered_case(name):
    path, feeds, expected = case_of(name)
    module = tosa_ext.load(path, {key: array.shape for key, array in feeds.items()}, whole_graph=True)
    return module, tosa_ext.transform(module, f"{PIPELINE},tosa-validate"), list(feeds.values()), expected


@pytest.mark.parametrize("name", [*SHARED, TRANSFORMER, *LIGHT])
def test_equals_onnx_runtime(name):
    _, module, inputs, expected = lowered_case(name)
    assert_close(run_lowered(module, inputs, expected), expected)


@pytest.mark.parametrize("name", [*SHARED, TRANSFORMER])
def test_on_the_reference_model(name):
    _, module, inputs, expected = lowered_case(name)
    assert_close(run_lowered(module, inputs, expected, arm.run), expected)


@pytest.mark.parametrize("name", SHARED)
def test_check_says_ok(name):
    report = tosa_ext.check(lowered_case(name)[0], PIPELINE)
    assert report.passed, str(report)
