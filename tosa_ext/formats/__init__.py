"""Reading and writing files. A file is known by its identifier, and by its suffix only if it has none."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.errors import Error, Place, in_file
from tosa_ext.formats.mlir import Source, parse_module
from tosa_ext.formats.mlir.printer import write_module
from tosa_ext.formats.mlir.source import reading
from tosa_ext.formats.output import output_file, output_text
from tosa_ext.formats.registry import ModelBytes, format_identified, format_named, imported

__all__ = ["ModelBytes", "Source", "encoded", "format_named", "open_file", "read", "recognized", "write"]


def recognized(name: str, data: bytes) -> Source | ModelBytes:
    format = format_identified(data) or format_named(name)
    return Source.decode(name, data) if format is None else ModelBytes(name, data, format)


def open_file(path: str | os.PathLike[str]) -> Source | ModelBytes:
    with reading(Path(path)):
        return recognized(str(Path(path)), Path(path).read_bytes())


def read(
    file: Source | ModelBytes, context: Context, input_shapes: Mapping[str | int, Sequence[int | None]]
) -> ModuleOp:
    """The file's module, not yet verified. Only a format that says so applies `input_shapes`."""
    if isinstance(file, Source):
        return parse_module(context, file)
    with reading(Path(file.name)), in_file(file.name):
        module: ModuleOp = imported(file.format.reader)(file, context, input_shapes)
    return module


def encoded(module: ModuleOp, name: str, tosa_version: Callable[[ModuleOp], str]) -> bytes:
    """As a model, in the format that the name ends with. `tosa_version` raises `Error` for illegal TOSA."""
    format = format_named(name)
    if format is None or format.writer is None:
        raise Error(
            f"{Path(name).suffix} files cannot be written; for MLIR text, use a name such as out.mlir", Place(name)
        )
    with in_file(name):
        data: bytes = imported(format.writer)(module, tosa_version)
    return data


def write(module: ModuleOp, name: str, tosa_version: Callable[[ModuleOp], str]) -> None:
    """In the format that the name ends with, or else as text."""
    if format_named(name):
        data = encoded(module, name, tosa_version)
        with output_file(name, is_model=True) as stream:
            stream.write(data)
    else:
        with output_text(name) as text:
            write_module(text, module, generic=False, debuginfo=False)
