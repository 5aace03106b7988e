"""`.tosa` files: the flatbuffers that Arm's tools, Vela and ExecuTorch exchange."""

from collections.abc import Callable
from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.dialects import new_context
from tosa_ext.dialects.draft import apply_draft
from tosa_ext.errors import Error, Place
from tosa_ext.formats.registry import ModelBytes
from tosa_ext.formats.tosa.reader import TosaFileReader
from tosa_ext.formats.tosa.writer import GraphWriter


def read(file: ModelBytes, context: Context, input_shapes: object) -> ModuleOp:
    try:
        return TosaFileReader(file.data, context).module()
    except Error as error:
        raise Error(error.message, replace(error.place or Place(), file=file.name)) from None


def write(module: ModuleOp, tosa_version: Callable[[ModuleOp], str]) -> bytes:
    data = GraphWriter(module).file(draft=False)
    # What the file holds is judged, and not the module: quantized types and sizes of -1 are gone from it.
    apply_draft(held := TosaFileReader(data, new_context()).module())
    if tosa_version(held) == "1.0":
        return data
    return GraphWriter(module).file(draft=True)
