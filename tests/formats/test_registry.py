"""Which reader a file gets, and which files no output may replace."""

import pytest

import tosa_ext
from tests.shared import ROOT, shared_file
from tosa_ext.cli import main

TEXT = ROOT / "examples" / "upsample.mlir"


@pytest.mark.parametrize("model", ["resnet8_i8.tflite", "conv_pool_f32.circle", "yunet_n_320.onnx"])
@pytest.mark.parametrize("name", ["model", "model.mlir", "model.circle"])
def test_a_model_is_known_by_its_identifier(model, name, tmp_path):
    original = shared_file(f"models/{model}")
    (tmp_path / name).write_bytes(original.read_bytes())
    names = [[op.name for op in tosa_ext.load(path).walk()] for path in (original, tmp_path / name)]
    assert names[0] == names[1]


@pytest.mark.parametrize("start", ["//  TOSA 1.0", "//  TFL3", "//  CIR0"])
def test_text_that_looks_like_an_identifier_is_text(start, tmp_path):
    (tmp_path / "x").write_text(f"{start}\n{TEXT.read_text()}")
    assert tosa_ext.to_text(tosa_ext.load(tmp_path / "x")) == tosa_ext.to_text(tosa_ext.load(TEXT))


@pytest.mark.parametrize("name", ["a.tflite", "a.circle", "A.TFLITE", "a.onnx", "a.bin"])
def test_no_output_takes_the_place_of_a_model(name, tmp_path, capsys):
    path, data = tmp_path / name, shared_file("models/resnet8_i8.tflite").read_bytes()
    path.write_bytes(data)
    assert main(["opt", str(TEXT), "-o", str(path)]) == 1
    assert main(["run", str(TEXT), "--random", "0", "-o", str(path)]) == 1
    with pytest.raises(tosa_ext.Error):
        tosa_ext.save(tosa_ext.load(TEXT), path)
    assert capsys.readouterr().err.count(": error: ") == 2
    assert path.read_bytes() == data
    assert list(tmp_path.iterdir()) == [path]


def test_save_writes_text(tmp_path):
    module = tosa_ext.load(TEXT)
    tosa_ext.save(module, tmp_path / "saved.mlir")
    assert (tmp_path / "saved.mlir").read_text() == tosa_ext.to_text(module)
