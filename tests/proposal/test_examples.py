"""The example proposals, on their real inputs."""

import numpy as np
import pytest

import tosa_ext
from tests.shared import ROOT, shared_file

EXAMPLES = ROOT / "examples"
NEAREST, NPU = [EXAMPLES / "nearest_mode.py"], [EXAMPLES / "npu.py"]


@pytest.fixture
def four_modes():
    return tosa_ext.load(EXAMPLES / "nearest_mode.mlir", proposals=NEAREST)


def test_nearest_mode_is_short():
    assert len(NEAREST[0].read_text().splitlines()) <= 40


def test_nearest_mode_rounds_as_each_mode_says_before_and_after_lowering(four_modes):
    at, row = np.arange(9) / 4, np.int8([0, 1, 2]).reshape(1, 1, 3, 1)
    expected = [each.tolist() for each in (np.floor(at + 0.5), np.ceil(at - 0.5), np.floor(at), np.ceil(at))]
    assert [y.ravel().tolist() for y in tosa_ext.run(four_modes, row, proposals=NEAREST)] == expected
    lowered = tosa_ext.to_text(tosa_ext.transform(four_modes, "lower-resize-modes,tosa-validate", proposals=NEAREST))
    assert [y.ravel().tolist() for y in tosa_ext.run(tosa_ext.parse(lowered), row)] == expected


def test_nearest_mode_is_legal_only_with_its_extension(four_modes):
    with pytest.raises(tosa_ext.Error, match="nearest_mode") as caught:
        tosa_ext.transform(four_modes, "tosa-validate", proposals=NEAREST)
    assert len(caught.value.each()) == 3
    tosa_ext.transform(four_modes, "tosa-validate{extensions=nearest_mode}", proposals=NEAREST)


def test_without_its_proposal_nearest_mode_is_never_ignored(four_modes):
    with pytest.raises(tosa_ext.Error, match="nearest_mode"):
        tosa_ext.run(four_modes, np.zeros((1, 1, 3, 1), np.int8))
    with pytest.raises(tosa_ext.Error, match="nearest_mode"):
        tosa_ext.transform(four_modes, "tosa-validate")
    with pytest.raises(tosa_ext.Error, match="nearest_mode"):
        tosa_ext.parse(tosa_ext.to_text(four_modes))


def test_the_npu_runs_every_convolution_of_resnet8():
    lowered = tosa_ext.transform(
        tosa_ext.load(shared_file("models/resnet8_i8.tflite"), {0: (1, 32, 32, 3)}), "circle-to-tosa"
    )
    text = tosa_ext.to_text(tosa_ext.transform(lowered, "npu-fuse,npu-launch", proposals=NPU))
    assert text.count("npu.launch") == text.count("npu.conv_rescale") == 9
    image = np.random.default_rng(0).integers(-128, 128, (1, 32, 32, 3), np.int8)
    report = tosa_ext.check(lowered, tosa_ext.parse(text, proposals=NPU), proposals=NPU, inputs=[image])
    assert report, report


@pytest.mark.exhaustive
def test_the_npu_passes_a_whole_check_of_resnet8():
    model = tosa_ext.load(shared_file("models/resnet8_i8.tflite"))
    report = tosa_ext.check(model, "circle-to-tosa,npu-fuse,npu-launch", proposals=NPU)
    assert report, report
