"""Subgraphs become functions, or the regions of the ops that use them."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.functions import SIGNATURE_KEY, name_attributes
from tosa_ext.errors import require
from tosa_ext.formats.circle.graph import GraphReader
from tosa_ext.formats.circle.model_file import ModelFile, entry, numbers, text
from tosa_ext.formats.circle.operators import op_types_in
from tosa_ext.formats.circle.state import variable_tensor_names
from tosa_ext.formats.circle.tensors import ModelConstants
from tosa_ext.shapes import Shape, join

_MAX_COPIES = 32
"""A subgraph is copied for each op that uses it; this bounds the module's size in multiples of the file's."""


class ModelReader:
    def __init__(self, file: ModelFile, context: Context) -> None:
        self.file = file
        self._op_types = op_types_in(context)
        self._used: set[int] = set()
        self._open: list[int] = []
        self._constants = ModelConstants(file)
        self._variable_names = variable_tensor_names(file)
        self._budget = _MAX_COPIES * (file.table_count + 100)

    def module(self) -> ModuleOp:
        """`main` is the first subgraph. Each other signature is public; a subgraph that nothing uses is private."""
        model = self.file.model
        signatures: dict[int, str] = {}
        for signature in model.signatureDefs or ():
            signatures.setdefault(signature.subgraphIndex, text(signature.signatureKey))
        functions: dict[str, FuncOp] = {}
        for index in dict.fromkeys([0, *signatures, *range(len(model.subgraphs))]):
            if index in signatures or index not in self._used:
                name = "main" if index == 0 else signatures.get(index) or f"subgraph_{index}"
                name += f"_{index}" * (name in functions)
                functions[name] = function = self._function(index, name, index == 0 or index in signatures)
                if signatures.get(index, name) != name:
                    function.attributes[SIGNATURE_KEY] = StringAttr(signatures[index])
        return ModuleOp(list(functions.values()))

    def _function(self, index: int, name: str, public: bool) -> FuncOp:
        graph, outputs = self._read(index, None)
        graph.block.add_op(ReturnOp(*outputs))
        return FuncOp(
            name,
            (graph.block.arg_types, [value.type for value in outputs]),
            Region(graph.block),
            None if public else "private",
            arg_attrs=name_attributes(graph.names(graph.table.inputs)),
            res_attrs=name_attributes(graph.names(graph.table.outputs)),
        )

    def _region(self, index: int, arguments: Sequence[Shape]) -> tuple[Region, list[Shape]]:
        """The region, and the shapes that it yields."""
        graph, outputs = self._read(index, arguments)
        graph.block.add_op(circle.YieldOp.create(operands=outputs))
        return Region(graph.block), [info_of(value).shape for value in outputs]

    def _regions(self, op_type: type[circle.CircleOp], options: Mapping[str, Any], shapes: list[Shape]) -> list[Region]:
        if issubclass(op_type, circle.CallOnceOp):
            return [self._region(options["init_subgraph_index"], [])[0]]
        if issubclass(op_type, circle.IfOp):
            return [self._region(options[key], shapes[1:])[0] for key in ("then_subgraph_index", "else_subgraph_index")]
        while True:
            body, yielded = self._region(options["body_subgraph_index"], shapes)
            require(len(yielded) == len(shapes), f"a loop over {len(shapes)} values yields {len(yielded)}")
            if (widened := list(map(join, shapes, yielded))) == shapes:
                return [self._region(options["cond_subgraph_index"], shapes)[0], body]
            shapes = widened

    def _read(self, index: int, arguments: Sequence[Shape] | None) -> tuple[GraphReader, list[SSAValue]]:
        table = entry(self.file.model.subgraphs, index, "subgraph")
        require(index not in self._open, f"subgraph {index} uses itself: the model has a cycle")
        self._budget -= 1 + len(table.tensors or ()) + len(table.operators or ())
        require(self._budget >= 0, f"the subgraphs use each other so often that the model grows {_MAX_COPIES}-fold")
        self._used.add(index)
        self._open.append(index)
        limits.NESTING.check(2 * len(self._open))
        graph = GraphReader(
            self.file, self._op_types, table, arguments, self._regions, self._constants, self._variable_names
        )
        for operator in table.operators or ():
            graph.add(operator)
        self._open.pop()
        return graph, [graph.value(tensor) for tensor in numbers(table.outputs)]
