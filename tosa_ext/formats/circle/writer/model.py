"""Functions and regions become the subgraphs of a model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Region, SSAValue

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import op_error
from tosa_ext.dialects.base.control_flow import yielded
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.functions import SIGNATURE_KEY, SIGNATURES_KEY, called_names, functions_of, public_functions
from tosa_ext.dialects.tensor_names import output_names
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, quoted, require
from tosa_ext.formats.circle.bytecode import with_bytecode
from tosa_ext.formats.circle.kinds import FileKind
from tosa_ext.formats.circle.metadata import add_metadata, with_associated_files
from tosa_ext.formats.circle.notes import NO_NOTES, Notes
from tosa_ext.formats.circle.signatures import in_file_order, signature_tables
from tosa_ext.formats.circle.tables import Table, new_table
from tosa_ext.formats.circle.writer.blocks import BlockWriter, writing
from tosa_ext.formats.circle.writer.packing import Buffers, packed_model
from tosa_ext.formats.circle.writer.subgraph import OperatorCodes, Subgraph


class ModelWriter:
    def __init__(self, module: ModuleOp, kind: FileKind) -> None:
        verify(module)
        for op in module.ops:
            if not isinstance(op, FuncOp):
                raise op_error(op, f"cannot be written: a {kind.suffix} file holds only functions of Circle ops")
        self._module, self._kind, self._functions = module, kind, functions_of(module)
        self._public = sorted(public_functions(module), key=lambda function: function.sym_name.data != "main")
        require(self._public, "the module has no public function to write")
        called = called_names(module)
        self._uncalled = [function for name, function in self._functions.items() if name not in called]
        versions = Notes(module.attributes).inner(note_keys.VERSIONS)
        self._codes = OperatorCodes({code: versions.integer(code) or 1 for code in versions.entries})
        self._buffers = Buffers()
        self._subgraphs: dict[int, Subgraph] = {}
        self._written: list[FuncOp] = []
        """The functions that are subgraphs, in the order in which they are written."""
        self._numbers = self._kept_numbers()
        kept = set(self._numbers.values())
        self._free_numbers = (number for number in count() if number not in kept)
        self._is_listed: set[FuncOp] = set()
        self._initializers: dict[str, tuple[Region, int]] = {}
        self._variable_owners: dict[str, Subgraph] = {}
        self._callers: list[FuncOp] = []
        self._inlined_ops = 0

    def contents(self) -> bytes:
        """The entry is the first subgraph. A private function that is called has no subgraph of its own."""
        for function in (*self._public, *self._uncalled):
            self.function_index(function.sym_name.data)
        for function in self._written:
            with writing(function):
                self._function(function)
        graphs = [self._subgraphs.get(index) or self._new_subgraph(None) for index in range(max(self._subgraphs) + 1)]
        model = new_table("Model", version=self._kind.schema_version, subgraphs=[each.table for each in graphs])
        model.operatorCodes, model.signatureDefs = self._codes.tables, self._signatures() or None
        add_metadata(model, noted := Notes(self._module.attributes), self._buffers.add)
        pack = partial(packed_model, model, self._buffers.contents(), self._kind.identifier)
        return with_associated_files(
            with_bytecode(pack, [each for graph in graphs for each in graph.dispatches]), noted
        )

    def function_index(self, name: str) -> int:
        require(name in self._functions, f"it refers to the function {quoted(name)}, which the module lacks")
        if (function := self._functions[name]) not in self._is_listed:
            self._is_listed.add(function)
            self._written.append(function)
            if function not in self._numbers:
                self._numbers[function] = next(self._free_numbers)
        return self._numbers[function]

    def region_indices(self, op: circle.CircleOp, captured: Sequence[SSAValue]) -> list[int]:
        noted = Notes(op.attributes).listed(note_keys.SUBGRAPHS, len(op.regions))
        if not isinstance(op, circle.CallOnceOp):
            return [self._region(region, each, captured) for region, each in zip(op.regions, noted, strict=True)]
        # The runtime runs each subgraph of a CALL_ONCE once, however many operators name it.
        if op.subgraph not in self._initializers:
            self._initializers[op.subgraph] = op.body, self._region(op.body, noted[0], ())
        region, index = self._initializers[op.subgraph]
        is_same = region is op.body or region.is_structurally_equivalent(op.body)
        require(is_same, f"another call_once has the subgraph {quoted(op.subgraph)} too, but other ops in its region")
        return [index]

    @contextmanager
    def inlining(self, call: CallOp) -> Iterator[Block]:
        callee = self._functions[call.callee.root_reference.data]
        require(
            callee not in self._callers, f"{quoted(callee.sym_name.data)} calls itself, and the format has no calls"
        )
        limits.NESTING.check(len(self._callers) + 1)
        self._inlined_ops += sum(1 for _ in callee.walk())
        limits.INLINED_OPS.check(self._inlined_ops)
        self._callers.append(callee)
        yield _only_block(callee)
        self._callers.pop()

    def claim_variable(self, name: str, graph: Subgraph) -> None:
        is_own = self._variable_owners.setdefault(name, graph) is graph
        require(is_own, f"a variable tensor belongs to one subgraph, but {quoted(name)} is used in two")

    def _kept_numbers(self) -> dict[FuncOp, int]:
        """A custom op's bytes may number a subgraph, so one that the reader named by its number keeps that."""
        total = sum(len(op.regions) for op in self._module.body.walk())
        matches = {each: re.fullmatch("subgraph_([1-9][0-9]{0,8})", each.sym_name.data) for each in self._uncalled}
        kept = {function: int(match[1]) for function, match in matches.items() if match and int(match[1]) < total}
        return {**kept, self._public[0]: 0}

    def _function(self, function: FuncOp) -> None:
        block, name = _only_block(function), Notes(function.attributes).text(note_keys.SUBGRAPH_NAME)
        noted = Notes(function.properties).listed("arg_attrs", len(block.args))
        graph = self._new_subgraph(function.sym_name.data if name is None else name)
        self._subgraphs[self._numbers[function]] = graph
        self._callers = [function]
        BlockWriter(self, graph, block).write(block.args, noted, output_names(function))

    def _region(self, region: Region, noted: Notes, captured: Sequence[SSAValue]) -> int:
        index, block = next(self._free_numbers), region.block
        name = noted.text("name")
        graph = self._subgraphs[index] = self._new_subgraph(f"subgraph_{index}" if name is None else name)
        inputs = [*noted.listed("inputs", len(block.args)), *[NO_NOTES] * len(captured)]
        BlockWriter(self, graph, block).write([*block.args, *captured], inputs, [None] * len(yielded(region)))
        return index

    def _new_subgraph(self, name: str | None) -> Subgraph:
        return Subgraph(name, self._kind, self._buffers, self._codes)

    def _signatures(self) -> list[Table]:
        """`main` goes without a signature if it is alone, or if its model gave signatures only to the others."""
        first, *others = self._public
        is_plain = first.sym_name.data == "main" and not {SIGNATURE_KEY, SIGNATURES_KEY} & first.attributes.keys()
        is_unsigned = is_plain and all(SIGNATURES_KEY in each.attributes for each in others)
        signatures = []
        for function in others if is_unsigned else self._public:
            with writing(function):
                index = self._numbers[function]
                signatures += signature_tables(function, self._subgraphs[index].table, index)
        return in_file_order(signatures)


def _only_block(function: FuncOp) -> Block:
    if len(function.body.blocks) != 1:
        raise Error(f"the function {quoted(function.sym_name.data)} must have a body of one block")
    return function.body.block
