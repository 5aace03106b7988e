"""What all commands share: usage errors, help, and ending quietly."""

import logging
import re
import signal
import subprocess
import sys

import pytest

from tosa_ext.cli import COMMANDS, main, opt

COMMAND = [sys.executable, "-c", "import sys, tosa_ext.cli; sys.exit(tosa_ext.cli.main())"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "choose a command: opt, run"),
        ("rnu", "unknown command 'rnu'; did you mean 'run'?"),
        ("opt --split-input", "did you mean '--split-input-file'?"),
        ("opt --lower-resize-mode", "did you mean '--lower-resize-modes'?"),
        ("opt -p cse,canonicalise", "did you mean 'canonicalize'?"),
        ("opt --cse=deep=1", "deep"),
        ("opt a.mlir b.mlir", "unexpected argument 'b.mlir'"),
        ("opt a.onnx --split-input-file", "need MLIR text"),
        ("opt --input-shape x=1x?", "expected NAME=1x3x320x320"),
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


def test_ctrl_c_ends_quietly(monkeypatch, capsys):
    monkeypatch.setattr(opt, "main", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert main(["opt"]) == 130
    assert capsys.readouterr().err == ""
