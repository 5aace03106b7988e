"""ONNX's node tests: nearly all run, the others are refused, and none is wrong."""

import pytest

from tests.onnx_nodes.cases import node_cases
from tests.onnx_nodes.sweep import sweep
from tests.onnx_nodes.versions import difference, older_versions

SAMPLE = ["argmin", "expand", "gelu", "gemm", "pad", "split", "topk"]

_RUNTIME_DIFFERS = {
    "averagepool_1d_dilations_same": "it pads as if there were no dilation",
    "test_dft": "it loses precision",
    "mvn_zero_variance": "it divides 0 by 0",
    "qk_matmul_bias_3d_mask_causal": "its fourth output has its infinities elsewhere",
    "qk_matmul_bias_4d_mask_causal": "its fourth output has its infinities elsewhere",
}
"""Where ONNX Runtime fails a node test that we pass."""


def test_a_sample_runs():
    cases = node_cases(SAMPLE)
    tally = sweep(cases, "run")
    assert (tally.failures, dict(tally.refusals)) == ([], {})
    assert len(tally.passed) == len(SAMPLE)


@pytest.mark.exhaustive
def test_all():
    cases = node_cases()
    tally = sweep(cases, "run")
    assert tally.failures == []
    assert tally.passed.total() >= 0.95 * len(cases) > 1100


@pytest.mark.exhaustive
def test_all_lowered():
    tally = sweep(node_cases(), "lower")
    assert tally.failures == []
    assert tally.passed.total() >= 1000


@pytest.mark.exhaustive
def test_older_versions_give_what_onnx_runtime_gives():
    cases = [case for case in node_cases() if not any(part in case.name for part in _RUNTIME_DIFFERS)]
    found = {(case.name, opset): difference(case, model) for case in cases for opset, model in older_versions(case)}
    assert {key: text for key, text in found.items() if text and not text.startswith("refused")} == {}
    assert list(found.values()).count("") > 2400
