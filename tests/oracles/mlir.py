"""LLVM 22's mlir-opt."""

import shutil
import subprocess

import pytest


class MlirError(Exception):
    """mlir-opt refused the text."""


def mlir_opt(text, *flags):
    if shutil.which("mlir-opt-22") is None:
        pytest.skip("mlir-opt-22 is not installed (Debian: mlir-22-tools)")
    process = subprocess.run(["mlir-opt-22", *flags], input=text, capture_output=True, text=True, timeout=300)
    if process.returncode != 0:
        raise MlirError(process.stderr[:1000])
    return process.stdout
