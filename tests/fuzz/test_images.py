"""Mutated PNG and JPEG files, through the reader that makes a model's input of them."""

import io
import logging
import zlib

import numpy as np
from PIL import ExifTags, Image
from xdsl.dialects.builtin import f32, i8

from tests.fuzz.harness import counts, fuzz
from tests.fuzz.mutator import BINARY
from tosa_ext.cli.images import read_image
from tosa_ext.dialects.base import TensorInfo

INPUTS = [TensorInfo((1, 4, 4, 3), f32), TensorInfo((1, 1, None, None), i8), TensorInfo((None, 3, 4), f32)]


def seeds():
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8))
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for format, modes in ("PNG", ("RGB", "RGBA", "L", "LA", "1", "P", "I;16")), ("JPEG", ("RGB", "L", "CMYK")):
        for mode in modes:
            for options in {}, {"exif": turned}:
                picture.convert("L" if mode == "I;16" else mode).convert(mode).save(
                    stream := io.BytesIO(), format, **options
                )
                yield stream.getvalue()


def with_true_checksums(mutation):
    """A PNG chunk whose checksum is wrong would be refused before it is read."""

    def mutate(data, others, random):
        data, start = bytearray(mutation(data, others, random)), 8
        while data.startswith(b"\x89PNG") and (end := start + 8 + int.from_bytes(data[start : start + 4])) < len(data):
            data[end : end + 4] = zlib.crc32(data[start + 4 : end]).to_bytes(4)
            start = end + 4
        return bytes(data)

    return mutate


@counts(200)
def test_mutated_images(count, monkeypatch, caplog):
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(2**26))
    caplog.set_level(logging.ERROR, "tosa_ext")

    def exercise(data):
        info = INPUTS[sum(data) % len(INPUTS)]
        array = read_image(io.BytesIO(data), "x", info, None)
        assert all(wanted in (None, size) for wanted, size in zip(info.shape, array.shape, strict=True))

    fuzz(exercise, list(seeds()), BINARY + [with_true_checksums(mutation) for mutation in BINARY], count).check()
