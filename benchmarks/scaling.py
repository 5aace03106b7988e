"""Ten times the ops, the weights or the pixels, in each stage from reading to running."""

import pickle
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tosa_ext
from benchmarks import model_files, programs
from benchmarks.figures import Figure
from benchmarks.measure import cpu_time, peak_memory
from tosa_ext import transforms
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs

_ROUNDS = 3
_SECONDS = 0.4
"""A quick stage gets more rounds, until they have taken this long."""
_PASSES = [name for name in transforms.PASSES if name != "onnx-extract-resizes"]
"""That one is a part of loading an ONNX model."""
_STAGES = ("load", "print", "run", "compile and run", "pickle", *_PASSES)


class _Job(NamedTuple):
    build: Callable[[int], str | bytes]
    size: int
    suffix: str = ".mlir"
    stages: Sequence[str] = _STAGES


JOBS: Mapping[str, _Job] = {
    "ops": _Job(programs.redundant, 100),
    "resizes": _Job(programs.resizes, 20),
    "functions and calls": _Job(programs.calls, 20, stages=[stage for stage in _STAGES if stage != "tosa-validate"]),
    "regions": _Job(programs.regions, 20),
    "ops in .tflite": _Job(partial(model_files.tflite, elements=8), 30, ".tflite"),
    "ops in .onnx": _Job(partial(model_files.onnx, elements=8), 30, ".onnx", ("load",)),
    # Each pair of sizes lies on one side of the 32 MB from which glibc gives every block fresh pages.
    "weights": _Job(programs.constant, 150_000),
    "weights in .tflite": _Job(partial(model_files.tflite, 10), 15_000, ".tflite"),
    "weights in .onnx": _Job(partial(model_files.onnx, 10), 15_000, ".onnx", ("load",)),
    "pixels": _Job(lambda height: programs.circle_resize((height, 960, 3)), 1080),
}


def tenfold() -> Iterator[Figure]:
    """For each job, the stage whose time grows most and the one whose memory does. The peer is the small job."""
    for name, job in JOBS.items():
        for figures in zip(*growths(name, job), strict=True):
            yield max(figures, key=lambda figure: figure.ours / figure.peer)


def growths(name: str, job: _Job) -> Iterator[tuple[Figure, Figure]]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_stages(job, size, Path(folder)) for size in (job.size, 10 * job.size))
        for stage in small:
            work, calls = f"10× the {name}: {stage}", (large[stage], small[stage])
            ours, peer = _best_times(*calls)
            most, peer_most = map(peak_memory, calls)
            yield Figure(work, ours, peer, at_most=12), Figure(work, most, peer_most, "MB", at_most=12)


def _best_times(large: Callable[[], object], small: Callable[[], object]) -> tuple[float, float]:
    """Ten small jobs are timed against one large one, so that both meet as much noise and as many collections."""
    end, larges, smalls = time.process_time() + _SECONDS, list[float](), list[float]()
    while len(larges) < _ROUNDS or time.process_time() < end:
        larges.append(cpu_time(large))
        smalls.append(sum(cpu_time(small) for _ in range(10)) / 10)
    return min(larges), min(smalls)


def _stages(job: _Job, size: int, folder: Path) -> dict[str, Callable[[], object]]:
    path, content = folder / f"{size}{job.suffix}", job.build(size)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    module = tosa_ext.load(path)
    if job.stages == ("load",):
        return {"load": partial(tosa_ext.load, path)}
    legal = tosa_ext.transform(module, "circle-to-tosa,lower-resize-modes")
    inputs = random_inputs(entry_function(module), 0)
    stages: dict[str, Callable[[], object]] = {
        "load": partial(tosa_ext.load, path),
        "print": partial(tosa_ext.to_text, module),
        "run": partial(tosa_ext.compile(module), *inputs),
        "compile and run": lambda: tosa_ext.compile(module)(*inputs),
        "pickle": lambda: pickle.loads(pickle.dumps(module)),
    }
    for name in _PASSES:
        stages[name] = partial(tosa_ext.transform, legal if name == "tosa-validate" else module, name)
    return {name: stages[name] for name in job.stages}
