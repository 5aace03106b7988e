"""Another program in the place of a pass. The tools here are short shell scripts."""

import os
import shlex
import time

import pytest

import tosa_ext
from tests.oracles.mlir import mlir_opt
from tosa_ext.cli import main
from tosa_ext.lab.tool import ToolFailure, ToolPass

PROGRAM = """
func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.sub %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""


def script(text):
    return shlex.join(["sh", "-c", text])


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program.mlir").write_text(PROGRAM)
    return str(tmp_path / "program.mlir")


def test_a_right_tool_agrees_and_a_wrong_one_differs(program, capsys):
    assert main(["check", program, "--tool", "cat"]) == 0
    assert main(["check", program, "--tool", "sed s/tosa.sub/tosa.add/"]) == 1
    assert "MISMATCH" in capsys.readouterr().out


def test_mlir_opt_is_a_tool(program):
    mlir_opt("")
    assert main(["check", program, "--tool", "mlir-opt-22 --canonicalize"]) == 0


def test_a_tool_stands_in_a_pipeline_and_gets_the_generic_form(tmp_path):
    seen = tmp_path / "a b;$HOME"
    tools = [ToolPass(shlex.join(["tee", str(seen)])), "cse", ToolPass("sed s/tosa.sub/tosa.add/")]
    assert "tosa.add" in tosa_ext.to_text(tosa_ext.transform(tosa_ext.parse(PROGRAM), tools))
    assert '"tosa.sub"(' in seen.read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-tool-here", "could not be started: No such file"),
        (script("echo 'no, \033[2Jthanks' >&2; exit 3"), "ended with status 3\n  | no,  [2Jthanks"),
        (script("cat; kill -SEGV $$"), "crashed with signal 11"),
        (script("exit 134"), "crashed with signal 6"),
        ("true", "printed no function"),
        ("echo hello", "printed text that cannot be read\n  | <output>:1:"),
        (r"printf '\377'", "printed text that cannot be read"),
        ("sed s/tosa.sub/tosa.logical_and/", "printed an invalid program"),
        ("yes", "set TOSA_EXT_MAX_TOOL_OUTPUT"),
        ("cat | cat", "no shell runs it"),
    ],
)
def test_a_failure_is_the_tools_own(program, command, message, capsys, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TOOL_OUTPUT", "100000")
    assert main(["check", program, "--tool", command]) == 1
    out, err = capsys.readouterr()
    assert out == "" and err.startswith("error: the tool ") and message in err


def is_running(pid):
    state = os.popen(f"ps -o stat= -p {pid}").read().strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.parametrize("ending", ["wait", "exec >&- 2>&-; wait", "cat"])
def test_no_child_outlives_the_tool(tmp_path, ending):
    pid_file = tmp_path / "pid"
    closing = " >&- 2>&-" * ending.startswith("exec")
    command = script(f"sleep 60{closing} & echo $! > {shlex.quote(str(pid_file))}; {ending}")
    if ending == "cat":
        tosa_ext.transform(tosa_ext.parse(PROGRAM), ToolPass(command))
    else:
        with pytest.raises(ToolFailure, match="did not finish within 1 s"):
            tosa_ext.transform(tosa_ext.parse(PROGRAM), ToolPass(command, 1))
    deadline = time.monotonic() + 10
    while is_running(int(pid_file.read_text())):
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    "arguments", [[""], ["'open"], ["cat", "--tool-timeout", "0"], ["cat", "--tool-timeout", "nan"]]
)
def test_bad_usage(program, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["check", program, "--tool", *arguments])
