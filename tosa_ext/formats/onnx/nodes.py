"""Finding one's way among a model's nodes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import onnx
from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from tosa_ext.errors import Error, quoted, require

STANDARD_DOMAINS = ("", "ai.onnx")


def standard_opset(owner: ModelProto | FunctionProto) -> int:
    """The version of the standard operators, or 0 if none is named."""
    opset: int = max((entry.version for entry in owner.opset_import if entry.domain in STANDARD_DOMAINS), default=0)
    require(0 <= opset < 2**31, f"there is no opset {opset}")
    return opset


def schema_of(node: NodeProto, opset: int) -> onnx.defs.OpSchema | None:
    """The definition of a standard operator."""
    if node.domain in STANDARD_DOMAINS and onnx.defs.has(node.op_type, opset):
        return onnx.defs.get_schema(node.op_type, opset)
    return None


def is_resize(node: NodeProto) -> bool:
    return node.op_type in ("Resize", "Upsample")


def node_name(node: NodeProto) -> str:
    """Names are optional, so a node without one goes by its output."""
    return node.name or next(iter(node.output), "")


def subgraphs(node: NodeProto) -> Iterator[tuple[str, GraphProto]]:
    """Each with the name of its attribute."""
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield attribute.name, graph


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """The nodes, each followed by those of its subgraphs."""
    for node in nodes:
        yield node
        for _, graph in subgraphs(node):
            yield from all_nodes(graph.node)


@contextmanager
def library_errors(what: str) -> Iterator[None]:
    """Report the onnx library's complaints about a model, which come as many types of exception."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        detail = str(error).strip().partition("\n")[0].rpartition("Error] ")[2]
        raise Error(f"{what}: {quoted(detail[:200])}") from None
