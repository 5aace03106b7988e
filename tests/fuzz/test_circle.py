"""Mutated .tflite and .circle files, through the reader, the printer, the writer, inference and the lowering."""

import struct
from dataclasses import replace

import numpy as np

import tosa_ext
from tests import one_ops
from tests.formats.circle.copies import described
from tests.formats.circle.models import SAMPLES
from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import BINARY
from tests.one_ops.draw import Draw
from tests.oracles.litert import Tensor

_NUMBERS = (0, 1, 2, 3, 4, 9, 17, -1, -2, 127, 2**31 - 1, -(2**31))


def seeds():
    yield from (sample().content(mark) for sample in SAMPLES for mark in 3 * (b"TFL3", b"CIR0"))
    for op, kind in one_ops.cases():
        if kind in ("f32", "qi8", "i1"):
            model = one_ops.FAMILIES[op](Draw(np.random.default_rng(0), op, kind))
            model = replace(model, results=list(map(Tensor.holding, model.results, model.expected())))
            yield model.content().replace(b"TFL3", b"CIR0", kind == "qi8")


def change_small_integer(data, others, random):
    """Sizes, indices and counts are small, so this keeps the tables readable more often than a blind change."""
    words = np.frombuffer(data[: len(data) // 4 * 4], "<i4")
    places = np.flatnonzero((words >= -4) & (words < 10)).tolist() or [0]
    start = 4 * random.choice(places)
    return data[:start] + struct.pack("<i", random.choice(_NUMBERS)) + data[start + 4 :]


def assert_written_back(module, path):
    """Unless the writer refuses the module, we can read its file, and writing that again changes nothing."""
    try:
        tosa_ext.save(module, path)
    except tosa_ext.Error:
        return
    first = path.read_bytes()
    try:
        tosa_ext.save(tosa_ext.load(path), path)
    except tosa_ext.Error as error:
        raise AssertionError(f"a written model must be read and written again: {error}") from None
    assert described(path.read_bytes()) == described(first)


@counts(200)
def test_mutated_models(count, tmp_path, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**26))

    def exercise(data):
        (path := tmp_path / "model.tflite").write_bytes(data)
        module = tosa_ext.load(path)
        text = tosa_ext.to_text(module)
        try:
            parsed = tosa_ext.parse(text)
        except tosa_ext.Error as error:
            raise AssertionError(f"an imported model must parse again: {error}") from None
        assert_written_back(parsed, tmp_path / ("copy.circle" if data[4:8] == b"CIR0" else "copy.tflite"))
        tosa_ext.transform(parsed, "infer-shapes,circle-to-tosa")

    fuzz(exercise, list(seeds()), BINARY + 5 * [change_small_integer], count).check()
