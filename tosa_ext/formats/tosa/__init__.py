"""`.tosa` files: the flatbuffers that Arm's tools, Vela and ExecuTorch exchange."""

from collections.abc import Callable
from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.dialects import new_context
from tosa_ext.errors import Error, Place
from tosa_ext.formats.registry import ModelBytes
from tosa_ext.formats.tosa.reader import TosaFileReader
from tosa_ext.formats.tosa.writer import GraphWriter, marked_as_draft


def read(file: ModelBytes, context: Context, input_shapes: object) -> ModuleOp:
    try:
        return TosaFileReader(file.data, context).module()
    except Error as error:
        raise Error(error.message, replace(error.place or Place(), file=file.name)) from None


def write(module: ModuleOp, tosa_version: Callable[[ModuleOp], str]) -> bytes:
    data = GraphWriter(module).file()
    # The version is judged on the file as read back, since writing drops quantized types and fills in sizes of -1.
    held = TosaFileReader(data, new_context()).module()
    return data if tosa_version(held) == "1.0" else marked_as_draft(data)
