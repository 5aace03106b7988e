"""The names, subgraphs and order of a graph's nodes."""

import graphlib
from collections.abc import Iterable, Iterator, Sequence

from onnx import GraphProto, NodeProto

from tosa_ext.errors import Error, Place, quoted

RESIZES = ("Resize", "Upsample")


def node_name(node: NodeProto) -> str:
    """Names are optional, so a node without one goes by its output."""
    return node.name or next(iter(node.output), "")


def subgraphs(node: NodeProto) -> Iterator[tuple[str, GraphProto]]:
    """The node's subgraphs, each with the name of its attribute."""
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield attribute.name, graph


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """The nodes, each followed by those of its subgraphs."""
    for node in nodes:
        yield node
        for _, graph in subgraphs(node):
            yield from all_nodes(graph.node)


def in_order(nodes: Sequence[NodeProto], roots: Iterable[int], wanted: Iterable[str] = ()) -> list[int]:
    """The indices of the `roots` and of all that they and the `wanted` tensors need, each after those that it reads.

    Not every tool saves nodes so. If the file's order will do, it is kept.
    """
    producers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in producers:
                raise Error(f"two nodes define the tensor {quoted(name)}")
            producers[name] = index
    pending = [*roots, *(producers[name] for name in wanted if name in producers)]
    sources: dict[int, list[int]] = {}
    while pending:
        if (index := pending.pop()) not in sources:
            sources[index] = [producers[name] for name in _reads(nodes[index]) if name in producers]
            pending += sources[index]
    if all(source < index for index, own in sources.items() for source in own):
        return sorted(sources)
    try:
        return list(graphlib.TopologicalSorter(sources).static_order())
    except graphlib.CycleError as error:
        raise Error("the graph has a cycle", Place(name=node_name(nodes[error.args[1][0]]))) from None


def _reads(node: NodeProto) -> Iterator[str]:
    """The node's inputs, and what its subgraphs take from outside."""
    yield from node.input
    for _, graph in subgraphs(node):
        own = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
        own.update(name for inner in graph.node for name in inner.output)
        used = [name for inner in graph.node for name in _reads(inner)] + [value.name for value in graph.output]
        yield from (name for name in used if name not in own)
