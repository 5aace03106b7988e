"""Ten times the ops, the weights or the pixels, in every command."""

import gc
import io
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import model_files, programs
from benchmarks.figures import Figure, worst_of
from benchmarks.measure import cpu_time, peak_memory
from tests.shared import ROOT
from tosa_ext import cli

_MOST_GROWTH = 12
_MOST_ROUNDS = 3
"""A command is timed again while it is near its target or past it, since noise only ever adds time."""

_LOWER = "-p circle-to-tosa,lower-resize-modes"
_ON_ANY_FILE = ("opt", "info", "run --random 0")
_ON_CIRCLE = (*_ON_ANY_FILE, f"opt {_LOWER}", f"check {_LOWER}")
_WRITING = (f"opt {_LOWER} -o OUT.tosa", "opt -o OUT.tflite")
_GENERAL_PASSES = ("infer-shapes", "canonicalize", "cse", "dce", "strip-debuginfo", "tosa-downgrade")
_ON_ONNX = ("opt", "opt -p onnx-to-tosa", "info", "run --whole-graph --random 0", "check -p onnx-to-tosa")


class _Job(NamedTuple):
    build: Callable[[int], str | bytes]
    size: int
    suffix: str
    commands: Sequence[str]
    """Each without the file that it reads. OUT stands for a scratch name, and PROPOSAL for an example's path."""


_MORE_OPS: Mapping[str, _Job] = {
    "100 ops": _Job(
        programs.redundant,
        100,
        ".mlir",
        (*_ON_ANY_FILE, *(f"opt -p {name}" for name in _GENERAL_PASSES), "check -p canonicalize,cse", "prove -p cse"),
    ),
    "100 additions": _Job(programs.chain, 100, ".mlir", ("opt -p tosa-validate", "opt -o OUT.tosa")),
    "20 resizes": _Job(
        programs.resizes, 20, ".mlir", [f"{name} -p lower-resize-modes" for name in ("opt", "check", "prove")]
    ),
    "5 examples": _Job(programs.examples, 5, ".mlir", ["rfc --load PROPOSAL -p lower-resize-modes --out OUT"]),
    "20 calls": _Job(programs.calls, 20, ".mlir", (*_ON_CIRCLE, "opt -p inline,symbol-dce", "prove -p inline")),
    "20 branches": _Job(programs.regions, 20, ".mlir", (*_ON_CIRCLE, "opt -p canonicalize", "opt -o OUT.tflite")),
    "50 ops in .tflite": _Job(partial(model_files.tflite, elements=8), 50, ".tflite", (*_ON_CIRCLE, *_WRITING)),
    "10 ops in .tflite": _Job(partial(model_files.tflite, elements=8), 10, ".tflite", [f"prove {_LOWER}"]),
    "50 ops in .onnx": _Job(partial(model_files.onnx, elements=8), 25, ".onnx", _ON_ONNX),
}

_MORE_DATA: Mapping[str, _Job] = {
    "4 MB of weights in text": _Job(programs.constant, 1_000_000, ".mlir", ("opt", "opt -p canonicalize,cse")),
    "4 MB of weights in .tflite": _Job(partial(model_files.tflite, 10), 100_000, ".tflite", (*_ON_CIRCLE, *_WRITING)),
    "4 MB of weights in .onnx": _Job(partial(model_files.onnx, 10), 100_000, ".onnx", _ON_ONNX[1:]),
    "a 108×960 image": _Job(
        lambda height: programs.circle_resize((height, 960, 3)), 108, ".mlir", ("run --random 0", f"check {_LOWER}")
    ),
}


def more_ops() -> Iterator[Figure]:
    figures = [_time(*pair) for pair in _pairs(_MORE_OPS)]
    yield from figures
    yield worst_of("ten times the ops; the small job", figures, _MOST_GROWTH)


def more_data() -> Iterator[Figure]:
    times, peaks = zip(*((_time(*pair), _peak(*pair)) for pair in _pairs(_MORE_DATA)), strict=True)
    yield from (*times, *peaks)
    yield worst_of("ten times the weights (4 to 40 MB) or the pixels; the small job", times, _MOST_GROWTH)
    yield worst_of("the same, in memory", peaks, _MOST_GROWTH)


def _pairs(jobs: Mapping[str, _Job]) -> Iterator[tuple[str, Callable[[], None], Callable[[], None]]]:
    """For each command on each job: its name, and its calls on the large file and on the small one."""
    for name, job in jobs.items():
        with tempfile.TemporaryDirectory() as folder:
            large, small = (_written(job, size, Path(folder)) for size in (10 * job.size, job.size))
            for command in job.commands:
                _run(command, small)  # It imports what the command needs.
                yield f"10× {name}: {command}", partial(_run, command, large), partial(_run, command, small)


def _written(job: _Job, size: int, folder: Path) -> Path:
    path, content = folder / f"{size}{job.suffix}", job.build(size)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _run(command: str, path: Path) -> None:
    """In this process, since start-up would hide the growth."""
    name, *words = command.split() + ["-o", "OUT.mlir"] * (command.startswith("opt") and " -o " not in command)
    places = {"OUT": path.with_name("out"), "PROPOSAL": ROOT / "examples" / "nearest_mode.py"}
    arguments = [f"{places.get(stem, stem)}{dot}{rest}" for stem, dot, rest in (word.partition(".") for word in words)]
    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        status = cli.main([name, str(path), *arguments])
    assert status == 0, f"tosa-ext {command} failed on {path.name}: {output.getvalue()[-1000:]}"


def _time(work: str, large: Callable[[], None], small: Callable[[], None]) -> Figure:
    larges, smalls = list[float](), list[float]()
    while not larges or (len(larges) < _MOST_ROUNDS and min(larges) > (_MOST_GROWTH - 1) * min(smalls)):
        for call, times in (small, smalls), (large, larges), (small, smalls):
            _collect()
            times.append(cpu_time(call))
    return Figure(work, min(larges), min(smalls))


def _peak(work: str, large: Callable[[], None], small: Callable[[], None]) -> Figure:
    return Figure(work, peak_memory(large), peak_memory(small), "MB")


def _collect() -> None:
    """What survives is set aside, so that the next collection is quick."""
    gc.collect()
    gc.freeze()
