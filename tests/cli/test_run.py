import io
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tosa_ext.cli import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_identity(type, *arguments):
    Path("f.mlir").write_text(f"func.func @f(%input_1: {type}) -> {type} {{ return %input_1 : {type} }}")
    return main(["run", "f.mlir", *arguments])


def saved(array, save=np.save):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


def header(shape):
    return saved({"descr": "<f4", "fortran_order": False, "shape": shape}, np.lib.format.write_array_header_1_0)


VALUES = np.array([[1, -2, 0.5], [4, np.nan, -0.0]], np.float32)


@pytest.mark.parametrize(
    ("element", "array"),
    [
        ("f32", VALUES),
        ("f32", np.asfortranarray(VALUES)),
        ("f32", VALUES.astype(">f4")),
        ("bf16", VALUES),
        ("bf16", VALUES.astype(ml_dtypes.bfloat16)),
        ("f8E4M3FN", VALUES.astype(ml_dtypes.float8_e4m3fn)),
        ("f8E5M2", VALUES),
        ("f8E5M2", VALUES.astype(ml_dtypes.float8_e5m2).view("V1")),
    ],
)
def test_arrays_get_in_and_out(element, array, capsys):
    np.save("x.npy", array)
    assert run_identity(f"tensor<?x3x{element}>", "--input", "x.npy", "--output", "out") == 0
    assert capsys.readouterr().out == f"result 0: tensor<2x3x{element}>\n  1.0 -2.0 0.5\n  4.0 nan -0.0\n"
    with np.load("out") as results:
        assert results["result_0"].tobytes() == VALUES.tobytes()


BAD_FILES = {
    "objects": (saved(np.array([print], object)), "holds object, not numbers"),
    "archive": (saved(VALUES, np.savez), "not a .npy file"),
    "empty": (b"", "not a .npy file"),
    "cut short": (saved(VALUES)[:-1], "has 23 of the array's 24 bytes"),
    "huge": (header((2**20, 2**20)), "over the limit"),
    "negative": (header((-1,)), "bad shape"),
    "inexact": (saved(np.float32([0.1])), "values that bfloat16 lacks"),
    "other type": (saved(np.float64([1])), "is float64 of shape [1], but tensor<?xbf16> needs bfloat16"),
}


@pytest.mark.parametrize(("data", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_inputs(data, message, capsys):
    Path("x.npy").write_bytes(data)
    assert run_identity("tensor<?xbf16>", "--input", "x.npy", "--output", "out.npz") == 1
    assert message in capsys.readouterr().err
    assert not Path("out.npz").exists()


def test_missing_inputs_say_how_to_give_them(capsys):
    assert run_identity("tensor<2xi8>") == 1
    assert "--random SEED\nfunc.func @f(" in capsys.readouterr().err


def test_random_inputs_depend_on_the_seed_alone(capsys):
    outputs = []
    for seed, key in (("1", "input_1"), ("1", "0"), ("2", "0")):
        assert run_identity("tensor<?xi8>", "--random", seed, "--input-shape", f"{key}=9", "--entry", "f") == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1] != outputs[2]
    assert outputs[0].startswith("result 0: tensor<9xi8>\n")
