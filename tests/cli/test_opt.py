import os
import stat
from pathlib import Path

import pytest

from tosa_ext.cli import main
from tosa_ext.cli.job import parse_job
from tosa_ext.cli.usage import CommandParser

EMPTY = "module {\n}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.mlir").write_text("module {}")
    (tmp_path / "bad.mlir").write_text("module {}\n// -----\noops")
    (tmp_path / "out.mlir").write_text("old")


def test_passes_run_in_the_order_given():
    job, _ = parse_job(CommandParser("opt", "", ""), ["--dce", "x.mlir", "-p", "cse,dce", "-infer-shapes"])
    assert (job.file, [each.name for each in job.passes]) == ("x.mlir", ["dce", "cse", "dce", "infer-shapes"])


def test_a_pass_flag_takes_options():
    job, _ = parse_job(CommandParser("opt", "", ""), ["--tosa-validate=level=none profiles=pro_int"])
    assert job.passes == job.workbench.passes("tosa-validate{level=none profiles=pro_int}")
    assert job.passes != job.workbench.passes("tosa-validate")


def test_a_proposals_pass_is_a_flag_even_before_its_load():
    proposal = str(Path(__file__).parents[2] / "examples" / "reflect_pad.py")
    job, _ = parse_job(CommandParser("opt", "", ""), ["--lower-reflect-pad", "--load", proposal])
    assert [each.name for each in job.passes] == ["lower-reflect-pad"]


def test_a_failure_leaves_the_output_as_it_was(tmp_path):
    assert main(["opt", "bad.mlir", "--split-input-file", "-o", "out.mlir"]) == 1
    assert main(["opt", "bad.mlir", "-o", "new.mlir"]) == 1
    assert (tmp_path / "out.mlir").read_text() == "old"
    assert sorted(os.listdir()) == ["bad.mlir", "good.mlir", "out.mlir"]


def test_a_link_stays_a_link_and_the_mode_is_kept(tmp_path):
    (link := tmp_path / "link").symlink_to("out.mlir")
    link.chmod(0o640)
    assert main(["opt", "good.mlir", "-o", "link"]) == 0
    assert link.is_symlink() and (tmp_path / "out.mlir").read_text() == EMPTY
    assert stat.S_IMODE(link.stat().st_mode) == 0o640


def test_a_file_can_be_its_own_output(tmp_path):
    assert main(["opt", "good.mlir", "-o", "good.mlir"]) == 0
    assert (tmp_path / "good.mlir").read_text() == EMPTY


def test_a_special_file_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert main(["opt", "good.mlir", "-o", "pipe"]) == 0
        assert reader.read() == EMPTY


@pytest.mark.parametrize("output", ["missing/out.mlir", ".", "missing/"])
def test_an_output_that_cannot_be_written(output, capsys):
    assert main(["opt", "good.mlir", "-o", output]) == 1
    assert f"{output}: error: cannot write the file" in capsys.readouterr().err


CONSTANTS = """%a = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
%b = arith.constant dense<1> : tensor<3xi8>
%c = arith.constant dense<[1, 2]> : tensor<2xi8>"""


def test_only_large_constants_that_are_no_splats_are_elided(tmp_path, capsys):
    (tmp_path / "constants.mlir").write_text(CONSTANTS)
    assert main(["opt", "constants.mlir", "--mlir-elide-elementsattrs-if-larger=2"]) == 0
    expected = CONSTANTS.replace("dense<[1, 2, 3]>", "dense_resource<__elided__>").splitlines()
    assert [line.strip() for line in capsys.readouterr().out.splitlines()[1:-1]] == expected


def test_each_pass_is_dumped_and_timed(tmp_path, capsys):
    (tmp_path / "constants.mlir").write_text(CONSTANTS)
    assert main(["opt", "constants.mlir", "-p", "inline,dce", "--mlir-print-ir-after-all", "-mlir-timing"]) == 0
    printed = capsys.readouterr()
    _, inlined, last = printed.err.split("// -----// IR Dump After ")
    assert (printed.out, "(inline)" in inlined, inlined.count("arith"), last.count("arith")) == (EMPTY, True, 3, 0)
    assert [line.split()[-1] for line in last.splitlines()[-6:]] == [
        "Parser",
        "inline",
        "dce",
        "Output",
        "Rest",
        "Total",
    ]
