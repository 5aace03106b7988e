"""Mutated lit files, through the parser and the verifier and, if they pass, the printer, passes and interpreter."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

import tosa_ext
from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import TEXT
from tosa_ext.dialects.functions import public_functions
from tosa_ext.formats.mlir import Source
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.workbench import Workbench

PIPELINES = ("infer-shapes,canonicalize,cse", "circle-to-tosa,lower-resize-modes,tosa-validate")
LONGEST_SEED = 2500


def seeds(pattern):
    """Each part of each lit file, or each function of a long part, with the aliases that it may use."""
    found = []
    for path in sorted((Path(__file__).parents[1] / "filecheck").rglob(pattern)):
        for part in Source(path.name, path.read_text("utf-8")).split():
            text = re.sub(r"(?m)^\s*//.*\n", "", part.text)
            aliases = "".join(re.findall(r"(?m)^[!#]\w+ = .*\n", text))
            functions = [aliases + function for function in re.findall(r"(?ms)^func\.func.*?^}\n", text)]
            found += [text] if len(text) <= LONGEST_SEED else functions
    # Most are there for their errors, but the valid ones lead further.
    return [text.encode() for text in found for _ in range(8 if is_valid(text) else 1)]


def is_valid(text):
    with suppress(tosa_ext.Error):
        return tosa_ext.parse(text) is not None
    return False


def exercise(data):
    module = Workbench().parse(Source.decode("fuzz.mlir", data))
    text = tosa_ext.to_text(module)
    for printed in (text, tosa_ext.to_text(module, generic=True)):
        try:
            assert tosa_ext.to_text(tosa_ext.parse(printed)) == text
        except tosa_ext.Error as error:
            raise AssertionError(f"what was printed does not parse: {error}") from None
    for pipeline in PIPELINES:
        with suppress(tosa_ext.Error):
            tosa_ext.transform(module, pipeline)
    for function in public_functions(module):
        with suppress(tosa_ext.Error):
            tosa_ext.run(module, *random_inputs(function, 0), entry=function.sym_name.data)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**22))
    monkeypatch.setenv("TOSA_EXT_MAX_LOOP_ITERATIONS", "100")


@counts(200)
def test_mutated_text(count):
    fuzz(exercise, seeds("*.mlir"), TEXT, count).check()


@counts(60, 20_000)
def test_mutated_tfl_text(count):
    fuzz(exercise, seeds("tfl*.mlir"), TEXT, count).check()
