"""The part of a model that its resizes depend on, for `onnx-extract-resizes`.

It needs no weights, and a node that is broken becomes an `onnx.Misfit`, which is an error only if a resize needs it.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from onnx import AttributeProto, GraphProto, NodeProto, SparseTensorProto, TensorProto
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.ir import Block, Operation, SSAValue

from tosa_ext.dialects import onnx
from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.symbolic import is_small, symbolic
from tosa_ext.dialects.onnx.graphs import UNTYPED, GraphBuilder, Scope
from tosa_ext.dialects.onnx.library import NEWEST_OPSET, OLDEST_OPSET, STANDARD_DOMAINS, find_schema
from tosa_ext.dialects.onnx.names import NODE_COUNT_KEY, NODE_NUMBER_KEY
from tosa_ext.dialects.onnx.nodes import RESIZES, all_nodes, in_order
from tosa_ext.dialects.onnx.result_types import TypeFinder
from tosa_ext.dialects.onnx.tensors import type_of
from tosa_ext.dialects.onnx.types import is_unknown
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.onnx.external_data import read_tensor
from tosa_ext.formats.onnx.main_graph import declared_inputs, main_function, with_shapes
from tosa_ext.formats.onnx.model import Model
from tosa_ext.shapes import Dim, compatible, static


def resize_part(model: Model, input_shapes: Mapping[str | int, Sequence[Dim]]) -> ModuleOp:
    nodes = list(all_nodes(model.graph.node))
    require(
        any(node.op_type in RESIZES for node in nodes),
        "the model has no Resize or Upsample node, and only those are imported unless whole_graph=True is given",
    )
    # Nodes are copied on the way, and put in order, so each carries its own number.
    for number, node in enumerate(nodes):
        node.doc_string = str(number)
    declared = declared_inputs(model.graph)
    inputs = with_shapes(declared, input_shapes)
    builder = _PartBuilder(min(model.opset, NEWEST_OPSET), read_tensor=partial(read_tensor, folder=model.folder))
    finder = _PartTypeFinder(builder.notes, any(inputs[name].shape != info.shape for name, info in declared.items()))
    finder.was_static = all(static(info.shape) is not None for info in declared.values())
    function = main_function(model.graph, inputs, builder, finder)
    return ModuleOp([function], {NODE_COUNT_KEY: IntegerAttr(len(nodes), i64)})


def _holds_resize(node: NodeProto) -> bool:
    return any(each.op_type in RESIZES for each in all_nodes([node]))


class _PartBuilder(GraphBuilder):
    OPAQUE = ("Loop", "Scan")

    def order(self, graph: GraphProto, is_main: bool) -> Sequence[int]:
        roots = [index for index, node in enumerate(graph.node) if _holds_resize(node)]
        return in_order(graph.node, roots, () if is_main else [value.name for value in graph.output])

    def outputs(self, block: Block, graph: GraphProto, scope: Scope) -> list[SSAValue]:
        return [] if len(scope.maps) == 1 else super().outputs(block, graph, scope)

    def op_of(self, node: NodeProto, scope: Scope) -> Operation:
        try:
            if node.op_type in RESIZES:
                self._check_supported(node)
            else:
                self._drop_unknown_attributes(node)
            op, is_numbered = super().op_of(node, scope), node.op_type in RESIZES
        except Error as error:
            types, is_numbered = [UNTYPED] * len(node.output), _holds_resize(node)
            op = onnx.MisfitOp.make(result_types=types, function_name=node.op_type, reason=error.message)
        if is_numbered:
            op.attributes[NODE_NUMBER_KEY] = IntegerAttr(int(node.doc_string), i64)
        return op

    def _check_supported(self, node: NodeProto) -> None:
        require(node.domain in STANDARD_DOMAINS, f"{node.op_type} of domain {quoted(node.domain)} is not supported")
        require(
            self.opset >= OLDEST_OPSET and find_schema(node.op_type, self.opset),
            f"{node.op_type} of opset {self.opset} is not supported; Upsample is from opset 7, and Resize from 10",
        )

    def _drop_unknown_attributes(self, node: NodeProto) -> None:
        """Only the node's shapes are needed, and ONNX infers those from the attributes that it knows."""
        if node.domain in STANDARD_DOMAINS and (schema := find_schema(node.op_type, self.opset)):
            for unknown in [each for each in node.attribute if each.name not in schema.attributes]:
                node.attribute.remove(unknown)

    def constant(self, name: str, proto: TensorProto | SparseTensorProto | AttributeProto) -> Operation:
        """Contents that cannot be read are no error until something needs them."""
        if isinstance(proto, AttributeProto):
            return super().constant(name, proto)
        type, reason = type_of(proto), ""
        if is_small(TensorInfo.of_type(type)):
            try:
                return super().constant(name, proto)
            except Error as error:
                reason = error.message
        return onnx.CustomOp.make(result_types=[type], function_name="Constant", reason=reason)


class _PartTypeFinder(TypeFinder):
    was_static = False
    """Whether the file fixes all sizes of its inputs. Notes go stale when a model's inputs are made dynamic."""

    def tolerates(self, op: Operation, error: Error) -> bool:
        return True

    def completed(self, value: SSAValue, info: TensorInfo) -> TensorInfo:
        """What is known of the value, with the file's notes filling in the rank and sizes that inference left open."""
        noted = self.noted(value)
        if is_unknown(info) or info.shape is None or (self.was_static and compatible(info.shape, noted.shape)):
            return symbolic(super().completed(value, info), noted.shape)
        return symbolic(info)
