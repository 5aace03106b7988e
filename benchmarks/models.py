"""Real models: in Circle beside LiteRT's reference kernels, and lowered to TOSA beside Arm's reference model."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import tosa_ext
from benchmarks.figures import Figure, mean_of
from benchmarks.measure import best_times
from tests.oracles import arm, litert
from tests.shared import shared_file
from tosa_ext.dialects.functions import entry_function
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.kernels import Array

FLOAT = ("blazeface_full_f16", "conformer_f32", "hand_recrop_f32")
QUANTIZED = ("yolo_fastest_i8", "movenet_i8", "deeplabv3_u8")

_ROUNDS = 15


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
    return _with_mean("float models", FLOAT, _beside_litert, faster=5)


def quantized() -> Iterator[Figure]:
    return _with_mean("quantized models", QUANTIZED, _beside_litert, faster=2)


def lowered() -> Iterator[Figure]:
    return _with_mean("lowered models", FLOAT + QUANTIZED, _beside_arm, faster=4)


def _with_mean(work: str, names: Sequence[str], measure: Callable[[str], Figure], faster: float) -> Iterator[Figure]:
    figures = [measure(name) for name in names]
    yield from figures
    yield mean_of(work, figures, faster)


def _beside_litert(name: str) -> Figure:
    module, inputs = load(name)
    program, runtime = tosa_ext.compile(module), litert.interpreter(model_path(name))
    litert.assert_agrees(program(*inputs), litert.invoke(runtime, *inputs))
    ours, peer = best_times(lambda: program(*inputs), lambda: litert.invoke(runtime, *inputs), rounds=_ROUNDS)
    return Figure(f"{name}; LiteRT", ours, peer)


def _beside_arm(name: str) -> Figure:
    module, inputs = load(name, lower=True)
    program = tosa_ext.compile(module)
    results = program(*inputs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        arm.call("tosa-translate", "--serialize", "-o", folder / "graph.tosa", text=arm.validate(module))
        np.savez(folder / "inputs.npz", *inputs)
        timer = Path(__file__).with_name("arm_timer.py")
        peer = float(subprocess.check_output([arm.ENVIRONMENT / "bin" / "python", timer], cwd=folder).split()[-1])
        with np.load(folder / "outputs.npz") as outputs:
            pairs = zip(outputs.values(), results, strict=True)
            litert.assert_agrees(results, [raw.view(ours.dtype).reshape(ours.shape) for raw, ours in pairs])
    (ours,) = best_times(lambda: program(*inputs), rounds=_ROUNDS)
    return Figure(f"{name} as TOSA; Arm", ours, peer)
