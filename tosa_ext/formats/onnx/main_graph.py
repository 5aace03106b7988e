"""A model's graph as the function `main`."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import partial

from onnx import GraphProto
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Region

from tosa_ext import limits
from tosa_ext.dialects.base import TensorInfo, name_location
from tosa_ext.dialects.context import in_force
from tosa_ext.dialects.functions import name_attributes, unknown_input
from tosa_ext.dialects.onnx.graphs import GraphBuilder
from tosa_ext.dialects.onnx.result_types import TypeFinder
from tosa_ext.dialects.onnx.types import is_unknown, read_type
from tosa_ext.errors import quoted, require
from tosa_ext.formats.onnx.external_data import read_tensor
from tosa_ext.formats.onnx.model import Model
from tosa_ext.shapes import Dim, compatible, format_shape, meet


def whole_graph(model: Model, context: Context, input_shapes: Mapping[str | int, Sequence[Dim]]) -> ModuleOp:
    declared = declared_inputs(model.graph)
    inputs = with_shapes(declared, input_shapes)
    for name, info in inputs.items():
        require(not is_unknown(info), f"input {quoted(name)} has no type, or one that is not supported")
    builder = GraphBuilder(model.opset, context.get_optional_op, partial(read_tensor, folder=model.folder))
    reshaped = any(inputs[name].shape != info.shape for name, info in declared.items())
    function = main_function(model.graph, inputs, builder, TypeFinder(builder.notes, reshaped, in_force(context)))
    for value, type in zip(model.graph.output, function.function_type.outputs, strict=True):
        stated, found = read_type(value.type), TensorInfo.of_type(type)
        fits = is_unknown(stated) or is_unknown(found) or stated.element == found.element
        require(fits, f"output {quoted(value.name)} is declared as {stated.type()}, but its node gives {type}")
    return ModuleOp([function])


def main_function(
    graph: GraphProto, inputs: Mapping[str, TensorInfo], builder: GraphBuilder, finder: TypeFinder
) -> FuncOp:
    block = Block(arg_types=[info.type() for info in inputs.values()])
    for argument, name in zip(block.args, inputs, strict=True):
        argument.location = name_location(name)
    end = ReturnOp(*builder.fill(block, graph, ChainMap(dict(zip(inputs, block.args, strict=True)))))
    block.add_op(end)
    finder.apply(block)
    return FuncOp(
        "main",
        (block.arg_types, end.operand_types),
        Region(block),
        arg_attrs=name_attributes(list(inputs)),
        res_attrs=name_attributes([value.name for value in graph.output[: len(end.operands)]]),
    )


def declared_inputs(graph: GraphProto) -> dict[str, TensorInfo]:
    """An initializer is a constant even if it is listed as an input too, as old exporters do."""
    weights = {tensor.name for tensor in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
    return {value.name: read_type(value.type) for value in graph.input if value.name not in weights}


def with_shapes(declared: Mapping[str, TensorInfo], shapes: Mapping[str | int, Sequence[Dim]]) -> dict[str, TensorInfo]:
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
        limits.RANK.check(len(shape))
        inputs[name] = inputs[name].with_shape(meet(inputs[name].shape, tuple(shape)))
    return inputs
