"""Inlining a model's local functions. The onnx library's inliner would drop their attributes' default values."""

import graphlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping

import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto

from tosa_ext import limits
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.onnx.nodes import all_nodes, node_name, schema_of, standard_opset, subgraphs

_Key = tuple[str, str, str]


def inline_functions(model: ModelProto) -> None:
    functions = {(function.domain, function.name, function.overload): function for function in model.functions}
    require(len(functions) == len(model.functions), "the model has two functions of one name")
    _check_growth(model.graph, functions)
    calls, opset = itertools.count(), standard_opset(model)

    def expanded(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
        for node in nodes:
            if function := functions.get(_callee(node)):
                _check_opset(function, opset)
                yield from expanded(_body(function, node, f"@call{next(calls)}"))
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


def _body(function: FunctionProto, call: NodeProto, suffix: str) -> Iterable[NodeProto]:
    """A copy of the function's nodes for one call. Its own tensors get the suffix."""
    outer = dict.fromkeys(("", *function.input), "") | dict(zip(function.input, call.input, strict=False))
    outer |= {formal: actual for formal, actual in zip(function.output, call.output, strict=False) if actual}
    given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    body = GraphProto(node=function.node)
    _rename(body, lambda name: outer.get(name, f"{name!s}{suffix}"))
    for node in list(all_nodes(body.node)):
        node.name = f"{node_name(call)}/{node.name or node.op_type}"
        _bind_attributes(node, given)
    return list(body.node)


def _rename(graph: GraphProto, renamed: Callable[[str], str]) -> None:
    for value in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
        value.name = renamed(value.name)
    for node in graph.node:
        node.input[:], node.output[:] = map(renamed, node.input), map(renamed, node.output)
        for _, inner in subgraphs(node):
            _rename(inner, renamed)


def _bind_attributes(node: NodeProto, given: Mapping[str, AttributeProto]) -> None:
    for attribute in [attribute for attribute in node.attribute if attribute.ref_attr_name]:
        if (value := given.get(attribute.ref_attr_name)) is None:
            node.attribute.remove(attribute)
            continue
        # The growth was counted with each graph in one place.
        require(not (value.HasField("g") or value.graphs), "a graph as a function's attribute is not supported")
        name = attribute.name
        attribute.CopyFrom(value)
        attribute.name = name


def _check_opset(function: FunctionProto, opset: int) -> None:
    def version(schema: onnx.defs.OpSchema | None) -> int | None:
        return schema.since_version if schema else None

    if (own := standard_opset(function)) not in (0, opset):
        for node in all_nodes(function.node):
            require(
                version(schema_of(node, own)) == version(schema_of(node, opset)),
                f"function {quoted(function.name)} has opset {own} and the model {opset}, which differ on "
                f"{quoted(node.op_type)}",
            )


def _check_growth(graph: GraphProto, functions: Mapping[_Key, FunctionProto]) -> None:
    """Refuse calls that inlining would never be done with. Subgraphs count towards the depth as calls do."""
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
