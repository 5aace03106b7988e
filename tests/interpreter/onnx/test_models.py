"""Whole models give what ONNX Runtime gives."""

import onnx
import pytest

import tosa_ext
from tests.formats.onnx.real_models import LIGHT, SHARED, TRANSFORMER, assert_close, case_of, feeds_for, model_path
from tests.oracles import onnx_tools

QUICK = ["silero_vad", "yunet_s_dynamic"]


def exhaustive(names):
    return [name if name in QUICK else pytest.param(name, marks=pytest.mark.exhaustive) for name in names]


@pytest.mark.parametrize("name", exhaustive([*SHARED, TRANSFORMER]))
def test_with_dynamic_sizes_and_with_fixed_ones(name):
    path, feeds, expected = case_of(name)
    assert_close(tosa_ext.run(tosa_ext.load(path, whole_graph=True), *feeds.values()), expected)
    fixed = tosa_ext.load(path, {key: array.shape for key, array in feeds.items()}, whole_graph=True)
    assert "?" not in str(next(iter(fixed.ops)).function_type)
    assert_close(tosa_ext.run(fixed, *feeds.values()), expected)


@pytest.mark.parametrize("name", exhaustive(LIGHT))
def test_light_models(name):
    """All of their weights are equal, and so are their outputs: the tensors on the way tell more."""
    model = onnx.load(path := model_path(name))
    feeds = feeds_for(name, model)
    names = [node.output[0] for node in model.graph.node if node.op_type != "ConstantOfShape"]
    trace = tosa_ext.trace(tosa_ext.load(path, whole_graph=True), *feeds.values())
    assert_close([trace[key] for key in names], onnx_tools.runtime(model, feeds, names))
