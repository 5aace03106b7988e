"""Vela's estimate for our lowering, beside that for Arm's converter's."""

import re

import pytest

import tosa_ext
from tests.conformance.test_converted_models import as_plain_tosa, converted
from tests.oracles import arm, litert
from tests.shared import shared_file

PIPELINE = "circle-to-tosa,lower-resize-modes,canonicalize,cse"
LARGE = [pytest.param(name, marks=pytest.mark.exhaustive) for name in ("resnet8_i8", "yolo_fastest_i8")]


def cycles(path, accelerator="ethos-u85-256"):
    options = "--accelerator-config", accelerator, "--verbose-cycle-estimate", "--output-dir", path.parent
    return int(re.search(r"Total cycles +(\d+)", arm.call("vela", path, *options))[1])


def lowered(name, path, **cut):
    model = shared_file(f"models/{name}.tflite")
    (details,) = litert.interpreter(model).get_input_details()
    tosa_ext.save(tosa_ext.transform(tosa_ext.load(model, {0: details["shape"]}, **cut), PIPELINE), path)
    return path


def by_arm(name, path):
    if name == "resnet8_i8":  # Its batch is dynamic, and this copy was converted with a batch of 1.
        path.write_bytes(shared_file("other-tools/resnet8_i8.arm.tosa").read_bytes())
    else:
        text = tosa_ext.to_text(as_plain_tosa(converted(name), "cse"), generic=True)
        arm.call("tosa-translate", "--serialize", "-o", path, text=text)
    return path


@pytest.mark.parametrize("name", ["micro_speech_i8", *LARGE])
def test_no_more_cycles_than_for_arms_converter(name, tmp_path):
    assert cycles(lowered(name, tmp_path / "ours.tosa")) <= cycles(by_arm(name, tmp_path / "theirs.tosa"))


@pytest.mark.exhaustive
def test_a_uint8_model_compiles_for_ethos_u55(tmp_path):
    """Its last resize is by 16, which that NPU cannot do."""
    assert cycles(lowered("deeplabv3_u8", tmp_path / "m.tosa", to="ResizeBilinear_1"), "ethos-u55-128")
