"""Following types and small constants from a model's inputs to its resizes."""

import graphlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from onnx import GraphProto, NodeProto, TensorProto

from tosa_ext.dialects.functions import unknown_input
from tosa_ext.errors import Error, ErrorList, Place, quoted, require
from tosa_ext.formats.onnx.attributes import read_attributes
from tosa_ext.formats.onnx.model import Model
from tosa_ext.formats.onnx.nodes import all_nodes, is_resize, node_name, subgraphs
from tosa_ext.formats.onnx.operators import outputs_of
from tosa_ext.formats.onnx.resize import Resize, plan_resize
from tosa_ext.formats.onnx.tensors import Tensor, unknown_dims
from tosa_ext.shapes import compatible, format_shape, static

_Scope = ChainMap[str, Callable[[], Tensor] | Tensor | Error]
"""By name, a tensor, a way to read it, or the error that any use of it gets."""


def find_resizes(model: Model, input_shapes: Mapping[str | int, Sequence[int]]) -> list[Resize]:
    """Every resize in the order of the file, or the errors of all that cannot be imported."""
    weights = {tensor.name for tensor in model.graph.initializer}
    declared = {value.name: Tensor.of_type(value.type) for value in model.graph.input if value.name not in weights}
    inputs = _with_shapes(declared, input_shapes)
    walker = _Walker(
        model,
        was_static=all(static(tensor.shape) is not None for tensor in declared.values()),
        reshaped=any(inputs[name].shape != tensor.shape for name, tensor in declared.items()),
    )
    found, _ = walker.walk(model.graph, ChainMap(dict(inputs)), wanted=())
    if errors := [outcome for outcome in found if isinstance(outcome, Error)]:
        raise ErrorList(list(dict.fromkeys(errors)))
    return [outcome for outcome in found if isinstance(outcome, Resize)]


def _with_shapes(declared: Mapping[str, Tensor], shapes: Mapping[str | int, Sequence[int]]) -> dict[str, Tensor]:
    inputs, names = dict(declared), list(declared)
    by_key = {str(index): name for index, name in enumerate(names)} | {name: name for name in names}
    for key, shape in shapes.items():
        name = by_key.get(key) if isinstance(key, str) else dict(enumerate(names)).get(key)
        if name is None:
            raise unknown_input(key, names)
        require(
            compatible(inputs[name].shape, tuple(shape)),
            f"input {quoted(name)} has shape {format_shape(inputs[name].shape)}, "
            f"and cannot take the shape {format_shape(tuple(shape))}",
        )
        inputs[name] = Tensor.of_shape(inputs[name].element, shape)
    return inputs


class _Walker:
    def __init__(self, model: Model, was_static: bool, reshaped: bool) -> None:
        self.model = model
        self.was_static = was_static
        self.reshaped = reshaped

    def walk(
        self, graph: GraphProto, scope: _Scope, wanted: Sequence[str]
    ) -> tuple[list[Resize | Error], Callable[[str], Tensor]]:
        """Visit the nodes that the resizes and the `wanted` tensors depend on.

        Returns what became of each resize, and a way to look tensors up.
        """
        for tensor in graph.initializer:
            scope[tensor.name] = partial(Tensor.of_constant, tensor, self.model.folder)
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = partial(Tensor.of_shape, sparse.values.data_type, sparse.dims)
        notes = {value.name: value.type for value in (*graph.value_info, *graph.output)}
        look_up = partial(_look_up, scope)
        found: dict[int, list[Resize | Error]] = {}
        for index in _in_order(graph.node, wanted):
            node, found[index] = graph.node[index], []
            try:
                if is_resize(node):
                    resize = plan_resize(node, read_attributes(node, self.model.opset), look_up)
                    found[index].append(resize)
                    outputs = [resize.result]
                else:
                    noted = [Tensor.of_type(notes[name]) if name in notes else Tensor() for name in node.output]
                    outputs = self._outputs(node, scope, noted, found[index])
                scope.update(zip(node.output, outputs, strict=True))
            except Error as error:
                for single in (error, *error.each()):
                    single.place = single.place or Place(name=node_name(node))
                scope.update(dict.fromkeys(node.output, error))
                if _holds_resize(node) and not found[index]:
                    found[index].append(error)
        return [outcome for index in sorted(found) for outcome in found[index]], look_up

    def _outputs(
        self, node: NodeProto, scope: _Scope, noted: Sequence[Tensor], found: list[Resize | Error]
    ) -> list[Tensor]:
        """What is known of the outputs of a node that is no resize. Resizes in its subgraphs are added to `found`."""
        branches = self._walk_subgraphs(node, scope, found)
        inputs = [_look_up(scope, name) if name else None for name in node.input]
        gap = _inherited_gap([tensor for tensor in inputs if tensor])
        if (outputs := outputs_of(node, self.model, inputs, branches)) is None:
            outputs = [Tensor()] * len(node.output)
            gap = gap or f"; shapes cannot be followed through node {quoted(node_name(node))} ({quoted(node.op_type)})"
        require(len(outputs) == len(noted), f"{node.op_type} must have {len(outputs)} outputs, got {len(noted)}")
        return [self._completed(output, note, gap) for output, note in zip(outputs, noted, strict=True)]

    def _walk_subgraphs(
        self, node: NodeProto, scope: _Scope, found: list[Resize | Error]
    ) -> dict[str, Iterator[Tensor]]:
        """Each subgraph's results, by its attribute. They are looked up on use: a branch not taken may hold errors."""
        results: dict[str, Iterator[Tensor]] = {}
        inside: list[Resize | Error] = []
        for attribute, graph in subgraphs(node):
            inputs = {value.name: self._completed(Tensor(), Tensor.of_type(value.type)) for value in graph.input}
            names = [value.name for value in graph.output]
            resizes, look_up = self.walk(graph, scope.new_child(dict(inputs)), names)
            inside += resizes
            results[attribute] = map(look_up, names)
        found += inside
        return results

    def _completed(self, inferred: Tensor, noted: Tensor, gap: str = "") -> Tensor:
        """Fill what inference left open from the file's own note on the tensor.

        Notes go stale when a model's inputs are made dynamic, so their sizes never count against given input shapes.
        """
        dims = inferred.dims
        if dims is None and noted.dims is not None:
            dims = unknown_dims(len(noted.dims)) if self.reshaped else noted.dims
        elif self.was_static and dims and noted.dims and compatible(inferred.shape, noted.shape):
            dims = tuple(new if isinstance(new, int) else old for old, new in zip(dims, noted.dims, strict=True))
        tensor = replace(inferred, element=inferred.element or noted.element, dims=dims)
        complete = static(tensor.shape) is not None and (tensor.is_constant or not tensor.is_small)
        return tensor if complete else replace(tensor, gap=tensor.gap or gap)


def _look_up(scope: _Scope, name: str) -> Tensor:
    if name not in scope:
        raise Error(f"nothing defines the tensor {quoted(str(name))}")
    entry = scope[name]
    if isinstance(entry, Error):
        raise entry.with_traceback(None)
    return entry if isinstance(entry, Tensor) else entry()


def _inherited_gap(inputs: Sequence[Tensor]) -> str:
    """Unknown contents matter in arithmetic on sizes, but a bias that cannot be read leaves no shape open."""
    arithmetic = all(tensor.is_small for tensor in inputs)
    causes = (x for x in inputs if arithmetic or x.element == TensorProto.INT64 or static(x.shape) is None)
    return next((tensor.gap for tensor in causes if tensor.gap), "")


def _holds_resize(node: NodeProto) -> bool:
    return any(map(is_resize, all_nodes([node])))


def _in_order(nodes: Sequence[NodeProto], wanted: Sequence[str]) -> list[int]:
    """The indices of the nodes that matter, each after those that it reads: not every tool saves them so."""
    producers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if producers.setdefault(name, index) != index:
                raise Error(f"two nodes define the tensor {quoted(name)}")
    pending = [index for index, node in enumerate(nodes) if _holds_resize(node)]
    pending += [producers[name] for name in wanted if name in producers]
    sources: dict[int, list[int]] = {}
    while pending:
        if (index := pending.pop()) not in sources:
            sources[index] = [producers[name] for name in _reads(nodes[index]) if name in producers]
            pending += sources[index]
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
