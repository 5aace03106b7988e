"""The whole command that lowers a `.tflite` file to TOSA text, beside Arm's converter."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, mean_of
from benchmarks.measure import best_usages
from benchmarks.models import model_path
from benchmarks.text import TOSA_EXT_OPT
from tests.oracles import arm

_MODELS = ("micro_speech_i8", "hand_recrop_f32", "yolo_fastest_i8")
"""Of 19, 124 and 510 kB."""


def whole_commands() -> Iterator[Figure]:
    figures = list(map(_beside_converter, _MODELS))
    yield from figures
    yield mean_of("the command that lowers a .tflite; Arm's converter", figures, at_most=6)


def _beside_converter(name: str) -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        model, output = model_path(name), Path(folder) / "lowered.mlir"
        ours, peer = best_usages(
            [TOSA_EXT_OPT, model, "-p", "circle-to-tosa,lower-resize-modes", "-o", output],
            [arm.tool("tosa-converter-for-tflite"), model, "--text", "-o", output],
            rounds=5,
        )
    return Figure(f"lowering {name}; Arm's converter", ours.seconds, peer.seconds)
