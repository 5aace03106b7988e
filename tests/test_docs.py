"""Runs what the docs show: `console` blocks, whose output must match with `...` as a gap, and `python` blocks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oracles import arm
from tests.oracles.mlir import mlir_opt
from tests.shared import ROOT, shared_file

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
REAL_FILES = ["models/resnet8_i8.tflite", "models/yunet_n_320.onnx", "other-tools/yunet_n_320.torch-mlir.mlir"]
GENERATORS = {"reference.md": "tools/reference.py", "api.md": "tools/api_reference.py"}


def output_of(command, folder):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path, "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"}
    return subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def matches(shown, output):
    lines = [
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n" for line in shown.splitlines()
    ]
    return re.fullmatch("".join(lines).replace(re.escape("..."), ".*"), output) is not None


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.docs
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    (tmp_path / "build").mkdir()
    for name in ("examples", "tools", "tests", ".venv-tosa"):
        (tmp_path / name).symlink_to(ROOT / name)
    commands = "".join(body for language, body in BLOCK.findall(page.read_text()) if language == "console")
    # Each of these skips the page if its tool is not installed.
    if "mlir-opt-22" in commands:
        mlir_opt("")
    if ".venv-tosa" in commands:
        arm.tool("vela")
    for name in REAL_FILES:
        if f" {Path(name).name}" in commands:
            (tmp_path / Path(name).name).symlink_to(shared_file(name))
    program = ""
    for language, body in BLOCK.findall(page.read_text()):
        if language == "python":
            program += body
        for command, shown in COMMAND.findall(body) if language == "console" else ():
            done = output_of(["bash", "-c", command], tmp_path)
            assert matches(shown, done.stdout), f"$ {command}\n{done.stdout}"
            assert shown or done.returncode == 0, command
    done = output_of([sys.executable, "-c", program], tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        target = page.parent / link if link else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), f"{link}#{anchor}"
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.docs
@pytest.mark.parametrize("page", GENERATORS)
def test_a_generated_page_is_up_to_date(page):
    generated = output_of([sys.executable, GENERATORS[page]], ROOT).stdout
    assert generated == (ROOT / "docs" / page).read_text(), "run `make reference`"


def test_each_public_name_is_described():
    assert re.findall(r"^- \*\*`(.*)`\*\*$", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE) == []


def test_the_reference_says_that_every_circle_op_runs_but_the_opaque_one():
    rows = re.findall(r"^\| `circle\.(\w+)` \|(.*)", (ROOT / "docs" / "reference.md").read_text(), re.MULTILINE)
    assert [name for name, cells in rows if cells.split("|")[-4].strip() != "yes"] == ["opaque"]
