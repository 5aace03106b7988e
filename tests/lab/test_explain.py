import pytest
from matplotlib.image import imread

from tosa_ext.cli import main


def test_the_plot_has_a_row_for_each_axis(tmp_path):
    row, image = tmp_path / "row.png", tmp_path / "image.png"
    assert main(["explain", "4", "8", "--plot", str(row)]) == 0
    assert main(["explain", "4x100", "8x3", "--plot", str(image)]) == 0
    assert imread(image).shape[0] > 1.8 * imread(row).shape[0]
    assert imread(row).std() > 0


@pytest.mark.parametrize("arguments", [["4"], ["4", "0"], ["4x4", "8"], ["model.onnx", "--mode", "CEIL"]])
def test_bad_usage(arguments):
    with pytest.raises(SystemExit) as stop:
        main(["explain", *arguments])
    assert stop.value.code == 2


@pytest.mark.parametrize(("text", "message"), [("func.func @f() { return }", "no resize"), ("}", ":1:1: error")])
def test_a_failure_leaves_the_old_plot(text, message, tmp_path, capsys):
    source, plot = tmp_path / "in.mlir", tmp_path / "out.png"
    source.write_text(text)
    plot.write_text("old")
    assert main(["explain", str(source), "--plot", str(plot)]) == 1
    assert message in capsys.readouterr().err
    assert plot.read_text() == "old"
