"""Inlining a model's local functions. The onnx library's inliner would drop their attributes' default values."""

import graphlib
import itertools
from collections.abc import Iterable, Iterator, Mapping

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from tosa_ext import limits
from tosa_ext.dialects.onnx.bodies import called_body
from tosa_ext.dialects.onnx.library import STANDARD_DOMAINS, find_schema, standard_opset
from tosa_ext.dialects.onnx.nodes import all_nodes, subgraphs
from tosa_ext.errors import Error, quoted, require

_Key = tuple[str, str, str]


def inline_functions(model: ModelProto, opset: int) -> None:
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    require(len(functions) == len(model.functions), "the model has two functions of one name")
    _check_growth(model.graph, functions)
    calls = itertools.count()

    def expanded(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
        for node in nodes:
            if function := functions.get(_callee(node)):
                _check_opset(function, opset)
                yield from expanded(called_body(function, node, f"@call{next(calls)}"))
            else:
                for _, graph in subgraphs(node):
                    inline(graph)
                yield node

    def inline(graph: GraphProto) -> None:
        nodes = list(expanded(graph.node))
        del graph.node[:]
        graph.node.extend(nodes)

    inline(model.graph)


def _callee(node: NodeProto) -> _Key:
    return node.domain, node.op_type, node.overload


def _check_opset(function: FunctionProto, opset: int) -> None:
    def version(node: NodeProto, opset: int) -> int | None:
        schema = find_schema(node.op_type, opset) if node.domain in STANDARD_DOMAINS else None
        return schema.since_version if schema else None

    if (own := standard_opset(function)) not in (0, opset):
        for node in all_nodes(function.node):
            require(
                version(node, own) == version(node, opset),
                f"function {quoted(function.name)} has opset {own} and the model {opset}, which differ on "
                f"{quoted(node.op_type)}",
            )


def _check_growth(graph: GraphProto, functions: Mapping[_Key, FunctionProto]) -> None:
    """Refuse functions whose inlining would go too deep or make too many nodes.

    A subgraph counts as one level, as a call does.
    """
    calls = {key: {*map(_callee, all_nodes(function.node))} & functions.keys() for key, function in functions.items()}
    try:
        order = list(graphlib.TopologicalSorter(calls).static_order())
    except graphlib.CycleError:
        raise Error("the model's functions call themselves") from None
    sizes: dict[_Key, int] = {}
    depths: dict[_Key, int] = {}

    def size(nodes: Iterable[NodeProto]) -> int:
        return sum(1 + sizes.get(_callee(node), 0) for node in all_nodes(nodes))

    def depth(nodes: Iterable[NodeProto]) -> int:
        below = [(depths.get(_callee(node), 0), *(depth(inner.node) for _, inner in subgraphs(node))) for node in nodes]
        return 1 + max(map(max, below), default=0)

    for key in order:
        sizes[key], depths[key] = size(functions[key].node), depth(functions[key].node)
    limits.NESTING.check(depth(graph.node))
    limits.INLINED_NODES.check(size(graph.node))
