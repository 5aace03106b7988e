"""Mutated .tosa files, through the reader, the printer and the writer."""

import tosa_ext
from tests.formats.tosa.test_files import EVERY_KIND
from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import BINARY
from tests.fuzz.test_circle import change_small_integer
from tests.shared import ROOT


def seeds(path):
    examples = [("upsample", "lower-resize-modes"), ("npu", "cse")]
    lowered = [tosa_ext.transform(tosa_ext.load(ROOT / f"examples/{name}.mlir"), passes) for name, passes in examples]
    for module in (tosa_ext.parse(EVERY_KIND), *lowered):
        tosa_ext.save(module, path)
        yield path.read_bytes()


@counts(150)
def test_mutated_files(count, tmp_path, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**26))
    path = tmp_path / "graph.tosa"

    def exercise(data):
        path.write_bytes(data)
        module = tosa_ext.load(path)
        try:
            tosa_ext.parse(tosa_ext.to_text(module))
        except tosa_ext.Error as error:
            raise AssertionError(f"a file that was read must parse again: {error}") from None
        tosa_ext.save(module, path)

    fuzz(exercise, list(seeds(path)), BINARY + 5 * [change_small_integer], count).check()
