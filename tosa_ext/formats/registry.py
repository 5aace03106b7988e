"""The binary formats of models. Whatever is none of them is MLIR text."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

IDENTIFIER_BYTES = 8


@dataclass(frozen=True)
class Format:
    suffix: str
    identifier: bytes
    """A regular expression for the start of a file, which no text matches."""
    reader: str
    """`module:function`, imported on use. It takes a `ModelBytes`, the context and the input shapes."""
    writer: str | None = None
    """The same for a function that returns the file's bytes. It takes a module, and `write`'s `tosa_version`."""
    applies_input_shapes: bool = False


FORMATS = (
    Format(".tflite", rb"...\0TFL3", "tosa_ext.formats.circle:read", "tosa_ext.formats.circle.writer:write_tflite"),
    Format(".circle", rb"...\0CIR0", "tosa_ext.formats.circle:read", "tosa_ext.formats.circle.writer:write_circle"),
    Format(".tosa", rb"...\0TOSA", "tosa_ext.formats.tosa:read", "tosa_ext.formats.tosa:write"),
    # ONNX has no identifier, but every writer starts with the field `ir_version`.
    Format(".onnx", rb"\x08[\x01-\x1f]", "tosa_ext.formats.onnx:read", applies_input_shapes=True),
)


@dataclass(frozen=True, repr=False)
class ModelBytes:
    name: str
    data: bytes
    format: Format
    whole_graph: bool = False
    """Without it, an ONNX model stands for its resizes alone."""


def format_named(name: str | Path) -> Format | None:
    return next((each for each in FORMATS if each.suffix == Path(name).suffix.lower()), None)


def format_identified(start: bytes) -> Format | None:
    return next((each for each in FORMATS if re.match(each.identifier, start, re.DOTALL)), None)


def imported(function: str) -> Any:
    module, _, name = function.partition(":")
    return getattr(import_module(module), name)
