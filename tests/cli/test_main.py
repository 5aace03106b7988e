"""What all commands share: usage errors, help, and ending quietly."""

import logging
import re
import signal
import subprocess
import sys

import pytest

from tests.shared import ROOT
from tosa_ext.cli import COMMANDS, main, opt

COMMAND = [sys.executable, "-c", "import sys, tosa_ext.cli; sys.exit(tosa_ext.cli.main())"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "choose a command: opt, info, run"),
        ("rnu", "unknown command 'rnu'; did you mean 'run'?"),
        ("opt --split-input", "did you mean '--split-input-file'?"),
        ("opt --lower-resize-mode", "did you mean '--lower-resize-modes'?"),
        ("opt -p cse,canonicalise", "did you mean 'canonicalize'?"),
        ("opt --cse=deep=1", "deep"),
        ("opt a.mlir b.mlir", "unexpected argument 'b.mlir'"),
        ("opt a.onnx --split-input-file", "need MLIR text"),
        ("opt --input-shape x=1xN", "expected NAME=1x3x320x320"),
        ("opt -p builtin.module(cse", "expected a comma or"),
        ("run --input x.npy a.mlir", "give FILE before --input"),
        ("explain 4 8 --plot a.svg", "must end in .png"),
        ("run --random -1", "expected a whole number"),
        ("run --random 1 --input x.npy", "not allowed with"),
    ],
)
def test_bad_usage(arguments, message, capsys):
    with pytest.raises(SystemExit) as caught:
        main(arguments.split())
    assert caught.value.code == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(command, capsys):
    with pytest.raises(SystemExit) as caught:
        main([*command.split(), "--help"])
    assert caught.value.code == 0
    assert f"examples:\n  tosa-ext {command}" in capsys.readouterr().out


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert re.fullmatch(r"tosa-ext [\d.]+ \(xDSL 0\.75\.\d+\)\n", capsys.readouterr().out)


def test_a_missing_file(tmp_path, capsys):
    assert main(["opt", str(tmp_path / "none.mlir")]) == 1
    assert "none.mlir: error: cannot read the file: No such file" in capsys.readouterr().err


def test_warnings_become_notes(monkeypatch, capsys):
    monkeypatch.setattr(opt, "main", lambda _: logging.getLogger("tosa_ext").warning("3 nodes left out") or 0)
    assert main(["opt"]) == 0
    assert capsys.readouterr().err == "note: 3 nodes left out\n"


def test_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "opt"], **pipes) as process:
        process.stdout.close()
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("tail", "status"), [("<&-", 1), ("</dev/null >&-", 1), ("-o /dev/null </dev/null >&- 2>&-", 0)]
)
def test_a_stream_that_is_closed_from_the_start(tail, status):
    process = subprocess.run(["sh", "-c", f'"$@" opt {tail}', "sh", *COMMAND], capture_output=True, text=True)
    message = "error: cannot use standard input or output: Bad file descriptor\n"
    assert (process.returncode, process.stderr) == (status, message if status else "")


def test_load_may_have_one_dash():
    example = ROOT / "examples" / "reflect_pad"
    assert main(["opt", f"{example}.mlir", "-load", f"{example}.py", "-lower-reflect-pad"]) == 0


def test_ctrl_c_ends_quietly(monkeypatch, capsys):
    monkeypatch.setattr(opt, "main", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert main(["opt"]) == 130
    assert capsys.readouterr().err == ""
