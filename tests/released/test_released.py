"""What was released keeps working. The files here were written by, or against, commit 1c51c73: never edit them."""

from pathlib import Path

import numpy as np
import pytest

import tosa_ext
from tests.released import surface
from tests.shared import ROOT

HERE = Path(__file__).parent
STORED = sorted((HERE / "ir").glob("*.mlir"))


def test_every_name_argument_flag_and_pass_is_still_there():
    released = (HERE / "surface.txt").read_text().splitlines()
    passes = {line.split()[1] for line in released if line.startswith("pass ") and "{" not in line}
    present = {*surface.python_names(), *surface.flags(), *surface.passes(passes)}
    assert [line for line in released if line not in present] == []


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_ir_opens_whole(path):
    text = path.read_text()
    assert tosa_ext.to_text(tosa_ext.parse(text), generic=path.name.endswith(".generic.mlir")) == text


@pytest.mark.parametrize(
    ("name", "pipeline", "agrees"),
    [
        ("reflect_pad", "lower-reflect-pad", True),
        ("half_to_even", "lower-half-to-even", True),
        ("forum_proposal", "forum-to-onnx-modes", False),
    ],
)
def test_released_proposals_still_load_lower_and_run(name, pipeline, agrees):
    proposals = [HERE / "programs" / f"{name}.py"]
    module = tosa_ext.load(ROOT / "examples" / f"{name}.mlir", proposals=proposals)
    assert tosa_ext.check(module, pipeline=pipeline, proposals=proposals).passed == agrees


def test_a_released_script_still_runs():
    module = tosa_ext.load(path=ROOT / "examples" / "upsample.mlir", input_shapes=None)
    lowered = tosa_ext.transform(module=module, pipeline="lower-resize-modes,canonicalize,cse,dce,tosa-validate")
    (result,) = tosa_ext.run(lowered, np.int8([1, 2, 3, 4]).reshape(1, 2, 2, 1), entry="main")
    assert result[0, :, :, 0].tolist() == [[1, 1, 2, 2], [1, 1, 2, 2], [3, 3, 4, 4], [3, 3, 4, 4]]
    assert tosa_ext.check(module, "lower-resize-modes", seed=1, rtol=None, atol=0.0, non_finite=True)
