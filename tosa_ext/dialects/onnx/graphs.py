"""Making ops of a graph's nodes, one for one. Their results get their types afterwards."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar, TypeAlias

from onnx import AttributeProto, GraphProto, NodeProto, SparseTensorProto, TensorProto, TypeProto
from onnx.defs import OpSchema
from xdsl.dialects.builtin import DictionaryAttr, NoneType, UnrankedTensorType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tosa_ext.dialects.base import DenseAttr, TensorOp, name_location, tensor_type
from tosa_ext.dialects.onnx.attributes import KINDS, checked_attributes, proposed_property, python_value
from tosa_ext.dialects.onnx.control_flow import GraphOp, IfOp, LoopOp, ScanOp, YieldOp
from tosa_ext.dialects.onnx.leaves import ConstantOp, CustomOp, NoValueOp
from tosa_ext.dialects.onnx.library import NEWEST_OPSET, OLDEST_OPSET, STANDARD_DOMAINS, find_schema, is_recent
from tosa_ext.dialects.onnx.names import node_location
from tosa_ext.dialects.onnx.nodes import in_order, node_name, subgraphs
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.operators import OPERATORS
from tosa_ext.dialects.onnx.tensors import ReadTensor, constant_value, inline_tensor, sparse_tensor, type_of
from tosa_ext.dialects.onnx.types import UNKNOWN, UnsupportedType, element_name, read_type
from tosa_ext.errors import Error, Place, quoted, require

Scope: TypeAlias = ChainMap[str, SSAValue | Callable[[], SSAValue]]
"""By name, a value, or a way to make it when it is first used."""

CLASSES: Mapping[str, type[OnnxOp]] = {**OPERATORS, "If": IfOp, "Loop": LoopOp, "Scan": ScanOp}
UNTYPED = UnrankedTensorType(UNKNOWN)


class GraphBuilder:
    OPAQUE: ClassVar[Sequence[str]] = ()
    """Operators to take as if they had no class."""

    def __init__(
        self,
        opset: int,
        find_op: Callable[[str], type[Operation] | None] = lambda name: None,
        read_tensor: ReadTensor = inline_tensor,
    ) -> None:
        """`find_op` gives the class that is in force for an op's name, if any."""
        self.opset, self.find_op, self.read_tensor = opset, find_op, read_tensor
        self._properties: dict[bytes, Attribute] = {}
        self.notes: dict[SSAValue, TypeProto] = {}
        """The types that the file states."""

    def fill(self, block: Block, graph: GraphProto, scope: Scope) -> list[SSAValue]:
        """Add the graph's ops to the block, and give its outputs. `scope` has its inputs."""
        for tensor in graph.initializer:
            scope[tensor.name] = cache(partial(self._initializer, block, tensor.name, tensor))
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = cache(partial(self._initializer, block, sparse.values.name, sparse))
        scope[""] = cache(lambda: _added(block, NoValueOp.make(result_types=[NoneType()])).results[0])
        notes = {value.name: value.type for value in (*graph.value_info, *graph.output)}
        for index in self.order(graph, is_main=len(scope.maps) == 1):
            node = graph.node[index]
            op = _added(block, self.op_of(node, scope))
            op.location = node_location(node_name(node), node.output[: len(op.results)])
            for name, result in zip(node.output, op.results, strict=False):
                if name:
                    require(name not in scope.maps[0], f"a node defines the tensor {quoted(name)} a second time")
                    scope[name] = result
                    if name in notes:
                        self.notes[result] = notes[name]
        return self.outputs(block, graph, scope)

    def order(self, graph: GraphProto, is_main: bool) -> Sequence[int]:
        return in_order(graph.node, range(len(graph.node)))

    def outputs(self, block: Block, graph: GraphProto, scope: Scope) -> list[SSAValue]:
        require(all(value.name for value in graph.output), "a graph has an output without a name")
        return [look_up(scope, value.name) for value in graph.output]

    def op_of(self, node: NodeProto, scope: Scope) -> Operation:
        try:
            return self._op(node, scope)
        except Error as error:
            for single in (error, *error.each()):
                single.place = single.place or Place(name=node_name(node))
            raise

    def _op(self, node: NodeProto, scope: Scope) -> Operation:
        operands = [look_up(scope, name) for name in _without_last_blanks(node.input)]
        types = [UNTYPED if name else NoneType() for name in _without_last_blanks(node.output)]
        is_standard = node.domain in STANDARD_DOMAINS
        cls = self.find_op(f"{'onnx' if is_standard else node.domain}.{node.op_type}")
        schema = find_schema(node.op_type, self.opset) if is_standard else None
        if schema is not None and is_recent(schema) and self.opset <= NEWEST_OPSET:
            own = cls if cls and issubclass(cls, OnnxOp) else CLASSES.get(node.op_type)
            return self._standard(node, own, schema, operands, types, scope)
        if cls is None or not issubclass(cls, TensorOp) or cls.ORIGINAL.__module__.startswith("tosa_ext.dialects."):
            reason = _why_unknown(self.opset) if is_standard else ""
            return self._custom(node, operands, types, scope, reason)
        held = (each for each in node.attribute if each.type in KINDS)
        properties = {each.name: proposed_property(cls, each.name, self._value(each)) for each in held}
        regions = [self.region(graph, scope) for _, graph in subgraphs(node)]
        return cls.create(operands=operands, result_types=types, properties=properties, regions=regions)

    def _standard(
        self,
        node: NodeProto,
        cls: type[OnnxOp] | None,
        schema: OpSchema,
        operands: list[SSAValue],
        types: Sequence[Attribute],
        scope: Scope,
    ) -> Operation:
        op_type, added = node.op_type, cls.PROPS.keys() - cls.ORIGINAL.PROPS.keys() if cls else ()
        attributes = checked_attributes(node, schema, self.opset, added)
        if op_type == "Constant":
            counts = len(attributes), len(operands), len(types)
            require(counts == (1, 0, 1), "Constant has one attribute, no input and one output")
            (value,) = attributes
            return self.constant(node.output[0], value.t if value.name == "value" else value)
        if cls is None or op_type in self.OPAQUE or (op_type, schema.since_version) == ("Scan", 8):
            return self._custom(node, operands, types, scope, f"version {schema.since_version} has no op here")
        graphs, keys = dict(subgraphs(node)), cls.GRAPHS if issubclass(cls, GraphOp) else ()
        require(graphs.keys() == set(keys), f"{op_type} needs the graphs {' and '.join(keys)}")
        if op_type == "Loop":
            operands += [look_up(scope, "") for _ in range(2 - len(operands))]
        properties = {
            each.name: proposed_property(cls, each.name, self._value(each))
            if each.name in added
            else self._property(each)
            for each in attributes
            if each.type in KINDS
        }
        properties["opset"] = self._property(AttributeProto(type=AttributeProto.INT, i=schema.since_version))
        regions = [self.region(graphs[key], scope, counters=2 * (op_type == "Loop")) for key in keys]
        return cls.create(operands=operands, result_types=types, properties=properties, regions=regions)

    def _property(self, attribute: AttributeProto) -> Attribute:
        """Equal attributes become one object, so that `remembered` serves all of the nodes that have them."""
        key = attribute.SerializeToString()
        if key not in self._properties:
            self._properties[key] = KINDS[attribute.type].wrap(self._value(attribute))
        return self._properties[key]

    def _value(self, attribute: AttributeProto) -> Any:
        return self.read_tensor(attribute.t) if attribute.type == AttributeProto.TENSOR else python_value(attribute)

    def _custom(
        self, node: NodeProto, operands: list[SSAValue], types: Sequence[Attribute], scope: Scope, reason: str = ""
    ) -> Operation:
        held = [each for each in node.attribute if each.type in KINDS and not each.ref_attr_name and _is_held(each)]
        options = DictionaryAttr({each.name: self._property(each) for each in held})
        stated: dict[str, Any] = {"domain_name": node.domain, "reason": reason, "options": options if held else None}
        return CustomOp.make(
            *operands,
            result_types=types,
            regions=[self.region(graph, scope) for _, graph in subgraphs(node)],
            function_name=node.op_type,
            **{key: value for key, value in stated.items() if value},
        )

    def region(self, graph: GraphProto, scope: Scope, counters: int = 0) -> Region:
        """The first inputs may be a loop's `counters`, which have the rank that the file states."""
        weights = {tensor.name for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in weights]
        shapes = [read_type(value.type).shape if at < counters else None for at, value in enumerate(inputs)]
        block = Block(arg_types=[tensor_type(shape, UNKNOWN) for shape in shapes])
        for argument, value in zip(block.args, inputs, strict=True):
            self.notes[argument], argument.location = value.type, name_location(str(value.name))
        inner = scope.new_child({value.name: argument for argument, value in zip(block.args, inputs, strict=True)})
        block.add_op(YieldOp.create(operands=self.fill(block, graph, inner)))
        return Region(block)

    def _initializer(self, block: Block, name: str, proto: TensorProto | SparseTensorProto) -> SSAValue:
        op = _added(block, self.constant(name, proto))
        op.location = name_location(str(name))
        return op.results[0]

    def constant(self, name: str, proto: TensorProto | SparseTensorProto | AttributeProto) -> Operation:
        try:
            type = None if isinstance(proto, AttributeProto) else type_of(proto)
            if type is not None and isinstance(type.element_type, UnsupportedType):
                reason = f"its elements are of type {element_name(type.element_type)}"
                return CustomOp.make(result_types=[type], function_name="Constant", reason=reason)
            value = self._dense(proto)
        except Error as error:
            raise error.__class__(f"constant {quoted(str(name))} cannot be read, as {error.message}") from None
        return ConstantOp.make(result_types=[value.type], value=value)

    def _dense(self, proto: TensorProto | SparseTensorProto | AttributeProto) -> DenseAttr:
        if isinstance(proto, AttributeProto):
            return constant_value(proto, self.read_tensor)
        return self.read_tensor(proto) if isinstance(proto, TensorProto) else sparse_tensor(proto, self.read_tensor)


def look_up(scope: Scope, name: str) -> SSAValue:
    if name not in scope:
        raise Error(f"nothing defines the tensor {quoted(str(name))}")
    entry = scope[name]
    return entry if isinstance(entry, SSAValue) else entry()


def _is_held(attribute: AttributeProto) -> bool:
    return attribute.type != AttributeProto.TENSOR or not isinstance(type_of(attribute.t).element_type, UnsupportedType)


def _why_unknown(opset: int) -> str:
    if opset < OLDEST_OPSET:
        return f"its opset is {opset}, and the oldest that is read is {OLDEST_OPSET}"
    if opset > NEWEST_OPSET:
        return f"its opset is {opset}, and the onnx package knows those up to {NEWEST_OPSET}; install a newer one"
    return f"opset {opset} has no such operator"


def _added(block: Block, op: Operation) -> Operation:
    block.add_op(op)
    return op


def _without_last_blanks(names: Iterable[str]) -> list[str]:
    kept = list(names)
    while kept and not kept[-1]:
        kept.pop()
    return kept
