"""Functions: the body of a call, and the body in simpler ops that ONNX gives many operators."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, TypeProto, ValueInfoProto
from xdsl.ir import Block, Operation, SSAValue

from tosa_ext.dialects.base import TensorInfo, info_of
from tosa_ext.dialects.onnx.control_flow import YieldOp
from tosa_ext.dialects.onnx.graphs import GraphBuilder, Scope
from tosa_ext.dialects.onnx.library import library_errors, standard_opset
from tosa_ext.dialects.onnx.nodes import all_nodes, node_name, subgraphs
from tosa_ext.dialects.onnx.op import OnnxOp, is_present
from tosa_ext.dialects.onnx.result_types import TypeFinder
from tosa_ext.dialects.onnx.types import type_proto
from tosa_ext.errors import Error, require


def has_body(op: OnnxOp) -> bool:
    return bool(op.schema.has_function or op.schema.has_context_dependent_function)  # type: ignore[attr-defined]


def expanded(
    op: OnnxOp, operands: Sequence[SSAValue] | None = None, known: Callable[[SSAValue], TensorInfo] = info_of
) -> tuple[list[Operation], list[SSAValue | None]]:
    """The ops of the operator's function body, in no block yet, and the values that replace the op's results.

    They use `operands`, by default the op's own, of which `known` may tell more than their types do.
    """
    operands = op.operands if operands is None else operands
    require(has_body(op), "has no function body")
    node = op.node()
    function, opset = _function(op, node, [type_proto(known(x)) if is_present(x) else TypeProto() for x in operands])
    outputs = [ValueInfoProto(name=name) for name in node.output if name]
    graph = GraphProto(node=called_body(function, node, "@body"), output=outputs)
    block, builder = Block(), GraphBuilder(opset)
    scope: Scope = ChainMap({name: value for name, value in zip(node.input, operands, strict=True) if name})
    # It keeps hold of the results while they get their types.
    holder = YieldOp.create(operands=builder.fill(block, graph, scope))
    for each in block.walk():
        each.location = op.location
    finder = TypeFinder(builder.notes)
    finder.outside = {value: known(value) for value in operands}
    finder.apply(block)
    results, holder.operands = iter(list(holder.operands)), ()
    return list(map(block.detach_op, list(block.ops))), [next(results) if name else None for name in node.output]


def _function(op: OnnxOp, node: NodeProto, types: Sequence[TypeProto]) -> tuple[FunctionProto, int]:
    schema: Any = op.schema
    with library_errors("has no function body for these inputs"):
        if schema.has_function:
            opset = min(schema.function_opset_versions)
            data = schema.get_function_with_opset_version(opset)
        else:
            opset = min(schema.context_dependent_function_opset_versions)
            serialized = [each.SerializeToString() for each in types]
            data = schema.get_context_dependent_function_with_opset_version(opset, node.SerializeToString(), serialized)
    if not (function := FunctionProto.FromString(data)).node:
        raise Error("has no function body for these inputs")
    return function, standard_opset(function) or opset


def called_body(function: FunctionProto, call: NodeProto, suffix: str) -> Iterable[NodeProto]:
    """A copy of the function's nodes for one call. Its own tensors get the suffix."""
    outer = dict.fromkeys(("", *function.input), "") | dict(zip(function.input, call.input, strict=False))
    outputs = [(formal, actual) for formal, actual in zip(function.output, call.output, strict=False) if actual]
    copies = []
    for formal, actual in outputs:
        # An output that is an input or another output too has a name already.
        if outer.setdefault(formal, actual) != actual:
            copies.append(NodeProto(op_type="Identity", name=node_name(call), input=[outer[formal]], output=[actual]))
    given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    body = GraphProto(node=function.node)
    _rename(body, lambda name: outer.get(name, f"{name!s}{suffix}"))
    for node in list(all_nodes(body.node)):
        node.name = f"{node_name(call)}/{node.name or node.op_type}"
        _bind_attributes(node, given)
    return [*body.node, *copies]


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
        # A model's growth by inlining is counted with each graph in one place.
        require(not (value.HasField("g") or value.graphs), "a graph as a function's attribute is not supported")
        name = attribute.name
        attribute.CopyFrom(value)
        attribute.name = name
