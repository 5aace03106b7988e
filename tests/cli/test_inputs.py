"""`--input` from .npz, raw and image files."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tosa_ext.cli import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(types, *arguments):
    """The exit status of returning the inputs, which are named a, b, ..."""
    typed = ", ".join(f"%{name}: {type}" for name, type in zip("ab", types, strict=False))
    names, listed = ", ".join(["%a", "%b"][: len(types)]), ", ".join(types)
    Path("f.mlir").write_text(f"func.func @f({typed}) -> ({listed}) {{ return {names} : {listed} }}")
    return main(["run", "f.mlir", "-o", "out.npz", "--input", *arguments])


def received(types, *arguments):
    assert run(types, *arguments) == 0
    with np.load("out.npz") as results:
        return [array.tolist() for array in results.values()]


PAIR, ONE, TWO = ["tensor<i8>"] * 2, np.int8(1), np.int8(2)


@pytest.mark.parametrize(
    "arrays", [{"b": TWO, "more": TWO, "a": ONE}, {"arr_1": TWO, "arr_0": ONE}, {"z": ONE, "y": TWO}], ids=str
)
def test_an_archive_goes_by_name_or_in_order(arrays):
    np.savez_compressed("x.npz", **arrays)
    assert received(PAIR, "x.npz") == [1, 2]


def test_a_misspelt_name_is_not_taken_in_order(capsys):
    np.savez("x.npz", b=TWO, aa=ONE)
    assert run(PAIR, "x.npz") == 1
    assert 'has no array "a"' in capsys.readouterr().err


def test_raw_bytes_are_little_endian_and_settle_one_size():
    Path("x.bin").write_bytes(bytes([1, 0, 0, 1, 255, 255, 2, 0]))
    assert received(["tensor<?x2xi16>", "tensor<2xi32>"], "x.bin", "x.bin") == [
        [[1, 256], [-1, 2]],
        [2**24 + 1, 196607],
    ]


PIXELS = np.uint8([[[0, 51, 255], [255, 0, 102]]])


@pytest.mark.parametrize(
    ("type", "flags", "expected", "told"),
    [
        ("1x1x2x3xui8", "", PIXELS[None], "NHWC; pixels 0..255 become 0..255"),
        ("?x?x?x3xi8", "", PIXELS[None].astype(int) - 128, "become -128..127"),
        ("3x?x2xf32", "", PIXELS.transpose(2, 0, 1) / 255, "CHW; pixels 0..255 become 0..1"),
        (
            "1x3x1x2xf32",
            "--image-range -1 1",
            PIXELS.transpose(2, 0, 1)[None] / 127.5 - 1,
            "NCHW; pixels 0..255 become -1..1",
        ),
        ("1x2x3x!quant.uniform<i8:f32, 0.1:5>", "--image-range 0 1", [[[5, 7, 15], [15, 5, 9]]], "stand for 0..1"),
        ("1x2x3x!quant.uniform<u8:f32, 0.5>", "-p circle-to-tosa", PIXELS.view(np.int8), "stand for 0..127.5"),
        ("1x2x3xi8", "--image-range 0 255", PIXELS.clip(0, 127), "128 of the 256 levels are clipped"),
        # Grey is 0.299 R + 0.587 G + 0.114 B.
        ("2x2xui8", "", [[59, 88], [59, 88]], "converted to grey, stretched to 2x2"),
    ],
)
def test_an_image_is_scaled_as_stated(type, flags, expected, told, capsys):
    Image.fromarray(PIXELS).save("x.png")
    (values,) = received([f"tensor<{type}>"], "x.png", *flags.split())
    np.testing.assert_allclose(np.array(values, float), np.array(expected, float), atol=1e-7, strict=True)
    assert told in capsys.readouterr().err


def test_a_photo_is_turned_upright_and_16_bits_are_scaled():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (2, 1), 128).save("x.JPG", exif=exif)
    Image.fromarray(np.uint16([[0x1234, 0xFFFF]])).save("x.png")
    assert received(["tensor<?x?xui8>"] * 2, "x.JPG", "x.png") == [[[128], [128]], [[0x12, 0xFF]]]


@pytest.mark.parametrize(
    ("type", "name", "message"),
    [
        ("2xi16", "x.bin", "has 5 bytes, but tensor<2xi16> needs 4"),
        ("?xi16", "x.bin", "needs a multiple of 2"),
        ("?x?xi8", "x.bin", "--input-shape"),
        ("5xi1", "x.bin", "only the bytes 0 and 1"),
        ("5xi8", "x.npz", "not an .npz file"),
        ("1x1xi8", "x.png", "cannot read the image"),
        ("2x4x4x3xi8", "x.png", "an image does not fit"),
        ("1x1x!quant.uniform<i16:f32, 0.5>", "x.png", "--image-range"),
    ],
)
def test_bad_files(type, name, message, capsys):
    Path(name).write_bytes(b"\0\1\2\1\0")
    assert run([f"tensor<{type}>"], name) == 1
    assert (told := capsys.readouterr().err).startswith(f"{name}: error: ")
    assert message in told


def test_without_pillow_the_error_names_the_extra(monkeypatch, capsys):
    Path("x.png").touch()
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert run(["tensor<1x1xi8>"], "x.png") == 1
    assert "tosa-ext[images]" in capsys.readouterr().err


def test_the_limit_on_a_tensor_holds_for_the_sizes_that_an_image_chooses(monkeypatch, capsys):
    Image.new("RGB", (20, 10)).save("x.png")
    monkeypatch.setenv("TOSA_EXT_MAX_TENSOR_BYTES", str(20 * 10 * 3 * 4 - 1))
    assert run(["tensor<1x?x?x3xf32>"], "x.png") != 0
    message = capsys.readouterr().err
    assert "x.png" in message and "TOSA_EXT_MAX_TENSOR_BYTES" in message
