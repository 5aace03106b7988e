"""Subgraphs become functions, or the regions of the ops that use them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import info_of
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.functions import SIGNATURE_KEY, SIGNATURES_KEY, name_attributes
from tosa_ext.errors import require
from tosa_ext.formats.circle.graph import GraphReader
from tosa_ext.formats.circle.metadata import model_notes
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.notes import as_attributes
from tosa_ext.formats.circle.operators import op_types_in
from tosa_ext.formats.circle.signatures import signature_notes
from tosa_ext.formats.circle.tables import Table, entry, numbers, text
from tosa_ext.formats.circle.tensors import ModelTensors, variable_tensor_names
from tosa_ext.formats.circle.versions import OperatorUse, needed_version
from tosa_ext.shapes import Shape, join

_MAX_COPIES = 32
"""A subgraph is copied for each op that uses it; this bounds the module's size in multiples of the file's."""


class ModelReader:
    def __init__(self, file: ModelFile, context: Context) -> None:
        self.file = file
        self.op_types: Mapping[str, type[circle.CircleOp]] = op_types_in(context)
        self.tensors = ModelTensors(file)
        self.variable_names: Mapping[int, str] = variable_tensor_names(file)
        self._signatures: dict[int, list[tuple[int, Table]]] = defaultdict(list)
        for position, signature in enumerate(file.model.signatureDefs or ()):
            self._subgraph(signature.subgraphIndex)
            self._signatures[signature.subgraphIndex].append((position, signature))
        self._public = list(dict.fromkeys([0, *self._signatures]))
        self._names = self._function_names()
        self._used: set[int] = set()
        self._wanted: list[int] = []
        """The subgraphs that opaque ops refer to."""
        self._open: list[int] = []
        self._budget = _MAX_COPIES * (file.table_count + 100)

    def module(self) -> ModuleOp:
        """`main` is the first subgraph. Each other signature is public; a subgraph that is no region is private."""
        functions: dict[int, FuncOp] = {}
        for first in self._names:
            self._wanted += [first] if first in self._public or first not in self._used else []
            while self._wanted:
                if (index := self._wanted.pop()) not in functions:
                    functions[index] = self._function(index)
        attributes = as_attributes(model_notes(self.file) | {note_keys.VERSIONS: self._higher_versions() or None})
        return ModuleOp([functions[index] for index in self._names if index in functions], attributes)

    def symbol(self, index: int) -> SymbolRefAttr:
        self._subgraph(index)
        self._wanted.append(index)
        return SymbolRefAttr(self._names[index])

    def regions(
        self, op_type: type[circle.CircleOp], options: Mapping[str, Any], shapes: list[Shape]
    ) -> list[tuple[Region, dict[str, Any]]]:
        assert isinstance(op_type.OPERATOR, Builtin)
        indices = [options[key] for key in op_type.OPERATOR.subgraphs]
        if not issubclass(op_type, circle.WhileOp):
            passed = shapes[1:] if issubclass(op_type, circle.IfOp) else shapes  # The condition is not passed in.
            return [self._region(index, passed) for index in indices]
        # The body is read again, with wider shapes, until it yields the shapes that it takes.
        while True:
            body = self._region(indices[1], shapes)
            later = [info_of(value).shape for value in yielded(body[0])]
            require(len(later) == len(shapes), f"a loop over {len(shapes)} values yields {len(later)}")
            if (widened := list(map(join, shapes, later))) == shapes:
                return [self._region(indices[0], shapes), body]
            shapes = widened

    def _function_names(self) -> dict[int, str]:
        indices: dict[str, int] = {}
        for index in dict.fromkeys([*self._public, *range(len(self.file.model.subgraphs))]):
            name = "main" if index == 0 else self._key(index) or f"subgraph_{index}"
            while name in indices:
                name += f"_{index}"
            indices[name] = index
        return {index: name for name, index in indices.items()}

    def _key(self, index: int) -> str | None:
        return text(self._signatures[index][0][1].signatureKey) if index in self._signatures else None

    def _function(self, index: int) -> FuncOp:
        graph, outputs = self._read(index, None)
        graph.block.add_op(ReturnOp(*outputs))
        name, inputs = self._names[index], [DictionaryAttr(as_attributes(each)) for each in graph.input_attributes()]
        function = FuncOp(
            name,
            (graph.block.arg_types, [value.type for value in outputs]),
            Region(graph.block),
            None if index in self._public else "private",
            arg_attrs=ArrayAttr(inputs) if inputs else None,
            res_attrs=name_attributes(graph.names(graph.table.outputs)),
        )
        names = {SIGNATURE_KEY: self._key(index), note_keys.SUBGRAPH_NAME: text(graph.table.name)}
        function.attributes |= as_attributes({key: value for key, value in names.items() if value != name})
        if index in self._signatures:
            positions = [position for each in self._public for position, _ in self._signatures.get(each, ())]
            noted = signature_notes(graph.table, self._signatures[index], positions == sorted(positions))
            function.attributes |= as_attributes({SIGNATURES_KEY: noted})
        return function

    def _region(self, index: int, arguments: Sequence[Shape]) -> tuple[Region, dict[str, Any]]:
        graph, outputs = self._read(index, arguments)
        graph.block.add_op(circle.YieldOp.create(operands=outputs))
        return Region(graph.block), {"name": text(graph.table.name), "inputs": graph.input_attributes() or None}

    def _read(self, index: int, arguments: Sequence[Shape] | None) -> tuple[GraphReader, list[SSAValue]]:
        table = self._subgraph(index)
        require(index not in self._open, f"subgraph {index} uses itself: the model has a cycle")
        self._budget -= 1 + len(table.tensors or ()) + len(table.operators or ())
        require(self._budget >= 0, f"the subgraphs use each other so often that the model grows {_MAX_COPIES}-fold")
        self._used.add(index)
        self._open.append(index)
        limits.NESTING.check(2 * len(self._open))
        graph = GraphReader(self, table, arguments)
        for operator in table.operators or ():
            graph.add(operator)
        self._open.pop()
        return graph, [graph.value(tensor) for tensor in numbers(table.outputs)]

    def _subgraph(self, index: int) -> Table:
        return entry(self.file.model.subgraphs, index, "subgraph")

    def _higher_versions(self) -> dict[str, int]:
        """Where the file asks for more than our rules do, its converter may have known of a newer need."""
        stated: dict[str, int] = defaultdict(int)
        needed: dict[str, int] = defaultdict(lambda: 1)
        for subgraph in self.file.model.subgraphs:
            for operator in subgraph.operators or ():
                opcode, version = self.file.opcode(operator), self.file.operator_code(operator).version
                if opcode in self.op_types and version > 1:
                    stated[opcode] = max(stated[opcode], version)
                    if needed[opcode] < version:
                        use = OperatorUse(operator, subgraph.tensors, self.file.kind)
                        needed[opcode] = max(needed[opcode], needed_version(opcode, use))
        return {opcode: version for opcode, version in stated.items() if version > needed[opcode]}
