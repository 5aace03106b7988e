"""ONNX models, read into the `onnx` dialect."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.dialects.onnx.nodes import RESIZES, all_nodes
from tosa_ext.errors import Error
from tosa_ext.formats.onnx.main_graph import whole_graph
from tosa_ext.formats.onnx.model import parsed_model, read_model
from tosa_ext.formats.onnx.resize_part import resize_part
from tosa_ext.formats.registry import ModelBytes
from tosa_ext.shapes import Dim


def read(file: ModelBytes, context: Context, input_shapes: Mapping[str | int, Sequence[Dim]]) -> ModuleOp:
    """The function `main`: the whole graph, or else as much of it as the resizes depend on."""
    model = read_model(file.data, Path(file.name).parent)
    return whole_graph(model, context, input_shapes) if file.whole_graph else resize_part(model, input_shapes)


def has_resize(file: ModelBytes) -> bool:
    """Whether the model has a Resize or Upsample node anywhere. A file that is no model has none."""
    try:
        proto = parsed_model(file.data)
    except Error:
        return False
    return any(node.op_type in RESIZES for owner in (proto.graph, *proto.functions) for node in all_nodes(owner.node))
