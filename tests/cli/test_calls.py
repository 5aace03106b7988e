"""Several calls in one command. The program returns a running sum, so each result is known by arithmetic."""

from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import numpy as np
import pytest

from tosa_ext.cli import main

SUMS = """
!f = tensor<2xf32>
tosa.variable @total = dense<0.0> : !f
func.func @main(%a: !f, %b: !f) -> !f {
  %old = tosa.variable_read @total : !f
  %step = tosa.sub %a, %b : (!f, !f) -> !f
  %new = tosa.add %old, %step : (!f, !f) -> !f
  tosa.variable_write @total, %new : !f
  return %new : !f
}
"""
A, B = np.float32([[5, 6], [7, 8], [9, 10]]), np.float32([[1, 1], [2, 2], [0, 3]])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sums.mlir").write_text(SUMS)
    Path("forgets.mlir").write_text(SUMS.replace("tosa.variable_write @total, %new : !f", "").replace("total", "t"))
    Path("plain.mlir").write_text("func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> { return %a : tensor<2xf32> }")
    for name, array in {"a": A, "b": B, "short": B[:2], "none": B[:0]}.items():
        np.save(name, array)
    for call in range(3):
        np.save(f"a{call}", A[call])
        np.save(f"b{call}", B[call])
        np.savez(f"both{call}", b=B[call], a=A[call])
    with ZipFile("lzma.npz", "w", ZIP_LZMA) as archive:
        archive.write("a0.npy")
    np.savez("stacked", a=A, b=B)
    np.savez("numbered", **{f"call{n + 1}/arr_{at}": x[n] for n in (2, 0, 1) for at, x in enumerate((A, B))})
    np.savez("gap", **{f"call{n}/arr_{at}": A[0] for n in (1, 3) for at in (0, 1)})


def saved_results(count):
    with np.load("out.npz") as archive:
        return [archive[f"call{number + 1}/result_0"].tolist() for number in range(count)]


@pytest.mark.parametrize(
    "inputs",
    [
        "a0.npy b0.npy a1.npy b1.npy a2.npy b2.npy",
        "a0.npy b0.npy --input a1.npy b1.npy --input a2.npy b2.npy",
        "both0.npz both1.npz both2.npz",
        "a.npy b.npy",
        "stacked.npz",
        "numbered.npz",
    ],
)
def test_each_way_to_give_a_sequence(inputs, capsys):
    assert main(["run", "sums.mlir", "-o", "out.npz", "--input", *inputs.split()]) == 0
    assert saved_results(3) == np.cumsum(A - B, 0).tolist()
    assert capsys.readouterr().out.endswith("call 3, result 0: tensor<2xf32>\n  18.0 18.0\n")


def test_calls_repeats_one_input_and_a_trace_replays_random_ones():
    assert main(["run", "sums.mlir", "-o", "out.npz", "--calls", "2", "--input", "both0.npz"]) == 0
    assert saved_results(2) == [[4, 5], [8, 10]]
    assert main(["run", "sums.mlir", "--calls", "2", "--random", "0", "--trace", "trace.npz"]) == 0
    assert main(["run", "sums.mlir", "-o", "out.npz", "--input", "trace.npz"]) == 0
    with np.load("trace.npz") as trace:
        steps = [trace[f"call{number}/a"] - trace[f"call{number}/b"] for number in (1, 2)]
    assert (steps[0] != steps[1]).all()
    assert saved_results(2) == np.cumsum(steps, 0).tolist()


def test_check_takes_a_sequence_and_run_replays_a_counterexample(capsys):
    assert main(["check", "sums.mlir", "-p", "cse", "--input", "stacked.npz"]) == 0
    assert main(["check", "sums.mlir", "forgets.mlir", "--input", "stacked.npz"]) == 1
    assert main(["prove", "sums.mlir", "forgets.mlir", "--counterexample", "found.npz"]) == 1
    capsys.readouterr()
    printed = [
        (main(["run", name, "--input", "found.npz"]), capsys.readouterr().out) for name in ("sums.mlir", "forgets.mlir")
    ]
    assert printed[0][0] == printed[1][0] == 0
    assert printed[0][1] != printed[1][1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sums.mlir --input a0.npy b0.npy a1.npy", "takes 2 inputs"),
        ("sums.mlir --input a.npy short.npy", "different numbers of calls: 2, 3"),
        ("sums.mlir --input none.npy none.npy", "no call at all"),
        ("sums.mlir --input gap.npz", "call 3 follows 1"),
        ("sums.mlir --calls 2 --input stacked.npz", "asks for 2 calls, but the inputs are for 3"),
        ("sums.mlir --input a0.npy b0.npy a1.npy b.npy", "in call 2, "),
        ("plain.mlir --input lzma.npz", "stored or deflated"),
        ("plain.mlir --input a0.npy a1.npy", "takes 1 input"),
    ],
)
def test_inputs_that_make_no_sequence_are_refused(arguments, words, capsys):
    assert main(["run", "-o", "out.npz", *arguments.split()]) == 1
    assert words in capsys.readouterr().err
    assert not Path("out.npz").exists()
