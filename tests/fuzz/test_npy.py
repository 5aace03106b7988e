"""Mutated .npy and .npz files, through the reader, the check against a signature, and the printing of results."""

import io
import zipfile

import ml_dtypes
import numpy as np

import tosa_ext
from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import BINARY, TEXT
from tosa_ext.cli.arrays import archive_keys, format_array, read_array, read_member

TYPES = {"f32": np.float32, "bf16": ml_dtypes.bfloat16, "i1": np.bool_, "i48": np.int64}


def seeds():
    for dtype in (*TYPES.values(), ">f4", "U1", object, [("a", "i1")]):
        for shape in ((), (0,), (2, 3)):
            for version in ((1, 0), (2, 0)):
                stream = io.BytesIO()
                np.lib.format.write_array(stream, np.ones(shape, dtype, order="F"), version)
                yield stream.getvalue()


def with_true_length(mutation):
    """A header whose length has changed would be refused before it is read."""

    def mutate(data, others, random):
        data = mutation(data, others, random)
        length = max(0, data.find(b"\n") - 9) % 2**16
        return data[:8] + length.to_bytes(2, "little") + data[10:] if data[6:7] == b"\x01" else data

    return mutate


@counts(1000)
def test_mutated_arrays(count, tmp_path, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**26))
    identities = [
        (np.dtype(dtype), tosa_ext.parse(f"!t = tensor<*x{name}> func.func @f(%x: !t) -> !t {{ return %x : !t }}"))
        for name, dtype in TYPES.items()
    ]

    def exercise(data):
        (path := tmp_path / "x.npy").write_bytes(data)
        dtype, module = identities[sum(data) % len(identities)]
        format_array(*tosa_ext.run(module, read_array(path, dtype)))

    fuzz(exercise, list(seeds()), TEXT + [with_true_length(mutation) for mutation in TEXT], count).check()


def archive_seeds():
    arrays = list(seeds())
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for name, data in ("x.npy", arrays[4]), ("é.npy", arrays[0]):
                archive.writestr(zipfile.ZipInfo(name), data, method)
        yield stream.getvalue()


@counts(300)
def test_mutated_archives(count, tmp_path, monkeypatch):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**26))

    def exercise(data):
        (path := tmp_path / "x.npz").write_bytes(data)
        for key in archive_keys(path):
            format_array(read_member(path, key, np.dtype(np.float32)))

    fuzz(exercise, list(archive_seeds()), BINARY, count).check()
