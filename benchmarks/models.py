"""Real models: in Circle beside LiteRT's reference kernels, and lowered to TOSA beside Arm's reference model."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import tosa_ext
from benchmarks.figures import Figure, mean_of
from benchmarks.measure import best_times, cpu_time, first_run_time, least_of
from tests.oracles import arm, litert
from tests.shared import shared_file
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.kernels import Array

FLOAT = ("blazeface_full_f16", "conformer_f32", "hand_recrop_f32")
QUANTIZED = ("yolo_fastest_i8", "movenet_i8", "deeplabv3_u8")

_ROUNDS, _SECONDS = 5, 8


def model_path(name: str) -> Path:
    return Path(shared_file(f"models/{name}.tflite"))


def load(name: str, lower: bool = False) -> tuple[ModuleOp, list[Array]]:
    """A model with its dynamic sizes as LiteRT leaves them, and seeded inputs for it."""
    details = litert.interpreter(model_path(name)).get_input_details()
    module = tosa_ext.load(model_path(name), {index: detail["shape"] for index, detail in enumerate(details)})
    if lower:
        module = tosa_ext.transform(module, "circle-to-tosa,lower-resize-modes")
    return module, random_inputs(entry_function(module), 0)


def floats() -> Iterator[Figure]:
    return _beside_litert("float", FLOAT, first_faster=4, later_faster=8)


def quantized() -> Iterator[Figure]:
    return _beside_litert("quantized", QUANTIZED, first_faster=2.5, later_faster=4)


def lowered() -> Iterator[Figure]:
    figures = []
    for name in FLOAT + QUANTIZED:
        figures.append(_beside_arm(name))
        yield figures[-1]
    yield mean_of("reading and running a `.tosa` model; Arm's reference model", figures, faster=4)


def _beside_litert(kind: str, names: Sequence[str], first_faster: float, later_faster: float) -> Iterator[Figure]:
    firsts, laters = zip(*map(_first_and_later, names), strict=True)
    yield from (*firsts, *laters)
    yield mean_of(f"first run of a {kind} model; LiteRT's reference kernels", firsts, faster=first_faster)
    yield mean_of(f"later runs of a {kind} model, through `compile`; the same", laters, faster=later_faster)


def _first_and_later(name: str) -> tuple[Figure, Figure]:
    """LiteRT has loaded the model and allocated its tensors beforehand."""
    module, inputs = load(name)
    program, runtime = tosa_ext.compile(module), litert.interpreter(model_path(name))
    litert.assert_agrees(program(*inputs), litert.invoke(runtime, *inputs))
    first, later, peer = least_of(
        lambda: first_run_time(lambda: load(name)[0], inputs),
        lambda: cpu_time(lambda: program(*inputs)),
        lambda: cpu_time(lambda: litert.invoke(runtime, *inputs)),
        rounds=_ROUNDS,
        seconds=_SECONDS,
    )
    return Figure(f"{name}, first run; LiteRT", first, peer), Figure(f"{name}, later runs; LiteRT", later, peer)


def _beside_arm(name: str) -> Figure:
    """Arm's one call both reads a serialized graph and runs it, so we do both too, on the same file."""
    module, inputs = load(name, lower=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tosa_ext.save(module, graph := folder / "graph.tosa")
        np.savez(folder / "inputs.npz", *inputs)
        timer = Path(__file__).with_name("arm_timer.py")
        peer = float(subprocess.check_output([arm.ENVIRONMENT / "bin" / "python", timer], cwd=folder).split()[-1])
        results = tosa_ext.run(tosa_ext.load(graph), *inputs)
        with np.load(folder / "outputs.npz") as outputs:
            pairs = zip(outputs.values(), results, strict=True)
            litert.assert_agrees(results, [raw.view(ours.dtype).reshape(ours.shape) for raw, ours in pairs])
        (ours,) = best_times(lambda: tosa_ext.run(tosa_ext.load(graph), *inputs), rounds=3)
    return Figure(f"{name} as TOSA; Arm", ours, peer)
