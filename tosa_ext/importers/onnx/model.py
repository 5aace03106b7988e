"""Reading a model file, and finding one's way among its nodes."""

import graphlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, NodeProto

from tosa_ext import limits
from tosa_ext.errors import Error, quoted, require

STANDARD_DOMAINS = ("", "ai.onnx")
INLINED_NODES = limits.Limit("TOSA_EXT_MAX_INLINED_NODES", 1_000_000, "the number of nodes with functions inlined")


@dataclass(frozen=True)
class Model:
    graph: GraphProto
    opset: int
    """The version of the standard operators."""
    folder: Path
    """Where external data may lie."""

    def schema(self, node: NodeProto) -> onnx.defs.OpSchema | None:
        """The definition of a standard operator."""
        if node.domain in STANDARD_DOMAINS and onnx.defs.has(node.op_type, self.opset):
            return onnx.defs.get_schema(node.op_type, self.opset)
        return None


def read_model(path: Path) -> Model:
    """The model with its local functions inlined. External data stays on disk."""
    try:
        proto = ModelProto.FromString(path.read_bytes())
    except DecodeError:
        raise Error("the file is no ONNX model, or is cut short") from None
    require(proto.HasField("graph"), "the file is no ONNX model: it has no graph")
    versions = [entry.version for entry in proto.opset_import if entry.domain in STANDARD_DOMAINS]
    require(versions, "the model names no opset of the standard operators; the file may be cut short")
    require(0 < max(versions) < 2**31, f"the model's opset must be a positive 32-bit number, got {max(versions)}")
    # Protobuf hands over bytes in place of a string that it cannot decode.
    require(all(isinstance(name, str) for name in _names(proto)), "the model has a name that is not UTF-8")
    if proto.functions:
        _inline_functions(proto)
    return Model(proto.graph, max(versions), path.parent)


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


def _names(proto: ModelProto) -> Iterator[object]:
    yield from (value.name for value in proto.graph.input)
    for nodes in (proto.graph.node, *(function.node for function in proto.functions)):
        for node in all_nodes(nodes):
            yield from (node.name, node.op_type, node.domain, *node.input, *node.output)
            yield from (attribute.name for attribute in node.attribute)


def _inline_functions(proto: ModelProto) -> None:
    graph = proto.graph
    resizing = _resizing_functions(proto)
    with library_errors("the model's functions cannot be inlined"):
        # The inliner copies all that it is given, so it gets the weights' names only.
        weights = [onnx.ValueInfoProto(name=tensor.name) for tensor in graph.initializer]
        bare = GraphProto(node=graph.node, input=[*graph.input, *weights], value_info=graph.value_info)
        inlined = onnx.inliner.inline_local_functions(
            ModelProto(
                ir_version=proto.ir_version, opset_import=proto.opset_import, functions=proto.functions, graph=bare
            )
        ).graph
    del graph.node[:], graph.value_info[:]
    graph.node.extend(inlined.node)
    graph.value_info.extend(inlined.value_info)
    for node in all_nodes(graph.node):
        if _callee(node) in resizing:
            raise Error(f"function {quoted(node.op_type)} holds a resize, but its opsets differ from the model's")


def _callee(node: NodeProto) -> tuple[str, str, str]:
    return node.domain, node.op_type, node.overload


def _resizing_functions(proto: ModelProto) -> set[tuple[str, str, str]]:
    """The functions that hold a resize at any depth. Refuses calls that inlining would never be done with."""
    bodies = {(f.domain, f.name, f.overload): list(all_nodes(f.node)) for f in proto.functions}
    require(len(bodies) == len(proto.functions), "the model has two functions of one name")
    calls = {key: [_callee(node) for node in body if _callee(node) in bodies] for key, body in bodies.items()}
    try:
        order = list(graphlib.TopologicalSorter(calls).static_order())
    except graphlib.CycleError:
        raise Error("the model's functions call themselves") from None
    sizes: dict[tuple[str, str, str], int] = {}
    depths: dict[tuple[str, str, str], int] = {}
    resizing = set()
    for key in order:
        sizes[key] = len(bodies[key]) + sum(sizes[callee] for callee in calls[key])
        depths[key] = 1 + max((depths[callee] for callee in calls[key]), default=0)
        limits.NESTING.check(depths[key])
        if any(is_resize(node) or _callee(node) in resizing for node in bodies[key]):
            resizing.add(key)
    INLINED_NODES.check(sum(sizes.get(_callee(node), 0) for node in all_nodes(proto.graph.node)))
    return resizing
