"""Readers of model files. Each is imported on use, since their libraries are slow to load."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

READERS: Mapping[str, str] = {".onnx": "onnx", ".circle": "circle", ".tflite": "circle"}
"""The package here that reads each file suffix."""


def is_model(path: Path) -> bool:
    return path.suffix.lower() in READERS


def import_model(path: Path, input_shapes: Mapping[str | int, Sequence[int]]) -> tuple[ModuleOp, bool]:
    """The model's module, not yet verified, and whether its reader has applied `input_shapes` already."""
    reader = import_module(f"{__name__}.{READERS[path.suffix.lower()]}")
    if reader.APPLIES_INPUT_SHAPES:
        return reader.import_model(path, input_shapes), True
    return reader.import_model(path), False
