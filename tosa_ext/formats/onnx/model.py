"""Reading a model file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onnx import GraphProto, ModelProto

from tosa_ext.dialects.onnx.library import library_errors, standard_opset
from tosa_ext.dialects.onnx.nodes import all_nodes
from tosa_ext.errors import require
from tosa_ext.formats.onnx.functions import inline_functions


@dataclass(frozen=True)
class Model:
    graph: GraphProto
    opset: int
    folder: Path
    """Where external data may lie."""


def parsed_model(data: bytes) -> ModelProto:
    with library_errors("the file is no ONNX model, or is cut short"):
        proto: ModelProto = ModelProto.FromString(data)
    return proto


def read_model(data: bytes, folder: Path) -> Model:
    """The model with its local functions inlined. External data stays on disk."""
    proto = parsed_model(data)
    require(proto.HasField("graph"), "the file is no ONNX model: it has no graph")
    opset = standard_opset(proto) or max(map(standard_opset, proto.functions), default=0)
    require(proto.opset_import, "the model names no opset; the file may be cut short")
    # Protobuf hands over bytes in place of a string that it cannot decode.
    require(all(isinstance(name, str) for name in _names(proto)), "the model has a name that is not UTF-8")
    if proto.functions:
        inline_functions(proto, opset)
    return Model(proto.graph, opset, folder)


def _names(proto: ModelProto) -> Iterator[object]:
    yield from (value.name for value in (*proto.graph.input, *proto.graph.output))
    yield from (function.name for function in proto.functions)
    for nodes in (proto.graph.node, *(function.node for function in proto.functions)):
        for node in all_nodes(nodes):
            yield from (node.name, node.op_type, node.domain, *node.input, *node.output)
            yield from (attribute.name for attribute in node.attribute)
