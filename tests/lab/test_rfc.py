import json
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.oracles import arm
from tests.shared import ROOT
from tosa_ext.cli import main

EXAMPLES = ROOT / "examples"
NEAREST = (EXAMPLES / "nearest_mode.py").read_text()


def rfc(folder, name="nearest_mode", pipeline="lower-resize-modes", proposal=None, text=None):
    files = []
    for suffix, contents in (("mlir", text), ("py", proposal)):
        files.append(EXAMPLES / f"{name}.{suffix}" if contents is None else folder.with_suffix(f".{suffix}"))
        if contents is not None:
            files[-1].write_text(contents)
    return main(["rfc", str(files[0]), "--load", str(files[1]), "-p", pipeline, "--out", str(folder)])


@pytest.mark.parametrize(
    ("name", "pipeline"), [("nearest_mode", "lower-resize-modes"), ("reflect_pad", "lower-reflect-pad")]
)
def test_arm_runs_the_vectors_and_gets_the_results_of_the_kernel(name, pipeline, tmp_path):
    assert rfc(tmp_path / "out", name, pipeline) == 0
    (path,) = tmp_path.glob("out/vectors/*/desc.json")
    arm.call("tosa_reference_model", f"--test_desc={path}")
    description = json.loads(path.read_text())
    assert description["ofm_file"]
    for files in zip(description["ofm_file"], description["expected_result_file"], strict=True):
        np.testing.assert_array_equal(*(np.load(path.with_name(file)) for file in files), strict=True)


def test_the_entry_has_the_structure_of_the_spec(tmp_path):
    rfc(tmp_path / "out")
    root = ElementTree.parse(tmp_path / "out/tosa.xml")
    (operator,) = root.findall("operators/operatorgroup/operator")
    assert operator.findtext("name") == "RESIZE"
    assert [(each.get("category"), each.get("name"), each.get("type")) for each in operator.find("arguments")] == [
        ("input", "input", "tensor_t"),
        *(("input", name, "shape_t") for name in ("scale", "offset", "border")),
        ("attribute", "mode", "resize_mode_t"),
        ("attribute", "nearest_mode", "nearest_mode_t"),
        ("output", "output", "tensor_t"),
    ]
    rows = {(each.get("in_t"), each.get("out_t"), each[0].get("name")) for each in operator.findall("typesupport")}
    assert len(rows) == 7 and {("i16_t", "i48_t", "EXT-INT16"), ("fp32_t", "fp32_t", "PRO-FP")} < rows
    assert len(root.findall("enum[@name='nearest_mode_t']/enumval")) == 4


def test_a_wrong_lowering_is_written_down_and_fails(tmp_path):
    assert rfc(tmp_path / "out", proposal=NEAREST.replace("r > 0", "r >= 0")) == 1
    readme = (tmp_path / "out/README.md").read_text()
    assert "MISMATCH" in readme and "refuted" in readme and "proved:" not in readme


def test_what_users_wrote_stays_text(tmp_path):
    proposal = NEAREST.replace("RESIZE, with", "<script>*x* | [a](b) ```, with").replace(
        "    if op.n", "    # ```\n    if op.n"
    )
    text = (EXAMPLES / "nearest_mode.mlir").read_text().replace("@main", r'@"../../<b>\0A# ```"')
    assert rfc(tmp_path / "out", proposal=proposal, text=text) == 0
    readme = (tmp_path / "out/README.md").read_text()
    assert r"\<script>\*x\* \| \[a\](b) \`\`\`" in readme and r"### ../../\<b> \# \`\`\`" in readme
    assert readme.count("````python") == 1 and readme.count("````mlir") == 2
    assert [path.name for path in tmp_path.glob("out/vectors/*")] == ["0__b_"]


def test_only_its_own_files_are_replaced(tmp_path, capsys):
    assert rfc(tmp_path / "out") == 0
    assert rfc(tmp_path / "out", text=(EXAMPLES / "nearest_mode.mlir").read_text().replace("@main", "@other")) == 0
    assert [path.name for path in tmp_path.glob("out/vectors/*")] == ["0_other"]
    (tmp_path / "out/README.md").write_text("mine")
    assert rfc(tmp_path / "out") == 1
    assert "would replace it" in capsys.readouterr().err and (tmp_path / "out/README.md").read_text() == "mine"


def test_malformed_pinned_inputs_are_refused(tmp_path, capsys):
    text = """func.func @main(%x: tensor<2xi8>) -> tensor<2xi8> attributes {tosa_ext.inputs = dense<1> : tensor<2xi8>} {
      return %x : tensor<2xi8>
    }"""
    assert rfc(tmp_path / "out", pipeline="", text=text) == 1
    assert "must be a list of dense tensors" in capsys.readouterr().err


def test_a_table_that_is_stated_as_text_is_written_whole(tmp_path):
    proposal = """
from tosa_ext import proposal as api
proposal = api.Proposal()

@proposal.op
class Same(api.tosa.PureTosaOp):
    name = "tosa.same"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    TYPES = {"i16 -> i16": "int16", "i8 -> i8": "pro_int"}
    def infer(self, x): return x

proposal.kernel(Same)(lambda op, x: x)
"""
    text = """func.func @main(%x: tensor<2xi16>) -> tensor<2xi16> {
      %y = tosa.same %x : (tensor<2xi16>) -> tensor<2xi16>
      return %y : tensor<2xi16>
    }"""
    rfc(tmp_path / "out", pipeline="cse", proposal=proposal, text=text)
    supported = ElementTree.parse(tmp_path / "out/tosa.xml").iter("typesupport")
    needs = {each.get("mode"): [profile.get("name") for profile in each] for each in supported}
    assert needs == {"i16 -> i16": ["EXT-INT16"], "i8 -> i8": ["PRO-INT"]}
