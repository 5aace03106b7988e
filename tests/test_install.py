import subprocess
import sys

import pytest

from tests.shared import ROOT


@pytest.mark.exhaustive
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_last_commit_installs_and_works_outside_the_checkout(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(sys.executable, "-m", "venv", "env")
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("env/bin/pip", "wheel", "--no-deps", package)
        (package,) = tmp_path.glob("*.whl")
    run("env/bin/pip", "install", package)

    assert "tosa.resize" in run("env/bin/tosa-ext-opt", ROOT / "examples/upsample.mlir", "--lower-resize-modes")
    assert "proved" in run("env/bin/tosa-ext", "prove")
    run("env/bin/python", ROOT / "examples/make_upsample_onnx.py", "model.onnx")
    assert "tosa_ext.resize" in run("env/bin/tosa-ext", "opt", "model.onnx")
    (tmp_path / "empty.mlir").write_text("builtin.module {}")
    assert "builtin.module" in run("env/bin/xdsl-opt", "empty.mlir")
