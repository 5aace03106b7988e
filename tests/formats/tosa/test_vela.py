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


@pytest.mark.parametrize("name", ["micro_speech_i8", *LARGE])
def test_no_more_cycles_than_for_arms_converter(name, tmp_path):
    text = tosa_ext.to_text(as_plain_tosa(converted(name), "cse"), generic=True)
    arm.call("tosa-translate", "--serialize", "-o", theirs := tmp_path / "theirs.tosa", text=text)
    figures = cycles(lowered(name, tmp_path / "ours.tosa")), cycles(theirs)
    assert figures[0] <= figures[1]
