"""A block's values become the tensors of a subgraph, and its ops the operators."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

import numpy as np
from xdsl.dialects.builtin import NoneType
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import ConstantOp, op_error
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.circle.operators import Builtin, Custom, declaring_class
from tosa_ext.dialects.functions import NAME_KEY
from tosa_ext.dialects.value_names import name_of
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.known_values import KnownValues
from tosa_ext.formats.circle.notes import NO_NOTES, Notes
from tosa_ext.formats.circle.opaque import CONSTANT_SUFFIX, SCRATCH
from tosa_ext.formats.circle.tables import Table, numbers
from tosa_ext.formats.circle.writer.operands import runtime_operands
from tosa_ext.formats.circle.writer.operators import READ_AGAIN, BareOperator, bare_builtin, bare_custom, bare_opaque
from tosa_ext.formats.circle.writer.subgraph import Subgraph
from tosa_ext.formats.circle.writer.values import ValueTensors
from tosa_ext.formats.circle.writer.variables import values_in_variable_tensors

_OLD_VARIABLE, _OLD_SPARSE = "variable tensor", "sparse tensor"
"""The names of the opaque ops that an earlier release made of these."""


class WholeModel(Protocol):
    """What the writer of a block needs of the whole model."""

    def function_index(self, name: str) -> int:
        """The number of the subgraph that holds the function."""

    def region_indices(self, op: circle.CircleOp, captured: Sequence[SSAValue]) -> list[int]:
        """Write the op's regions, which take the captured values after their own arguments."""

    def inlining(self, call: CallOp) -> AbstractContextManager[Block]:
        """A context that gives the callee's block."""

    def claim_variable(self, name: str, graph: Subgraph) -> None:
        """Raise `Error` if another subgraph has a variable tensor of this name."""


@contextmanager
def writing(op: Operation) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if error.place is not None:
            raise
        raise op_error(op, f"cannot be written: {error.message}") from None


class BlockWriter:
    def __init__(self, model: WholeModel, graph: Subgraph, block: Block) -> None:
        self._model, self._graph, self._block = model, graph, block
        homes = values_in_variable_tensors(block)
        self._values = ValueTensors(graph.tensors, homes, lambda name: model.claim_variable(name, graph))
        self._known = KnownValues()

    def write(self, inputs: Sequence[SSAValue], noted: Sequence[Notes], output_names: Sequence[str | None]) -> None:
        for position, (value, each) in enumerate(zip(inputs, noted, strict=True)):
            name = each.text(NAME_KEY)
            name = (name_of(value) or f"arg{position}") if name is None else name
            self._graph.table.inputs.append(self._values.define(value, name, each.inner(note_keys.TENSOR)))
        self._outputs(self._ops(self._block), output_names)

    def _outputs(self, values: Sequence[SSAValue], names: Sequence[str | None]) -> None:
        """A tensor has one name, so an output that is also an input or another output may need a copy."""
        table, owner = self._graph.table, self._block.parent_op()
        inputs = {index: position for position, index in enumerate(table.inputs)}
        taken = set(inputs)
        for position, (value, name) in enumerate(zip(values, names, strict=True)):
            require(not isinstance(value.type, NoneType), "an output cannot be absent")
            own_name = self._graph.name_of(index := self._values.dense(value))
            if isinstance(owner, FuncOp):
                is_copied = index in taken and name not in (None, own_name)
            elif index in inputs:
                # LiteRT gives a wrong result for a loop whose body hands an input on in another position.
                is_copied = (
                    isinstance(owner, circle.WhileOp) and self._block.parent is owner.body and inputs[index] != position
                )
            else:
                # It also fills only one of the results that a region's tensor is yielded for.
                is_copied = index in taken
            if is_copied:
                index = self._graph.copy(index, f"{own_name}/copy" if name is None else name, value.type)
            elif name is not None:
                table.tensors[index].name = name
            table.outputs.append(index)
            taken.add(index)

    def _ops(self, block: Block) -> Sequence[SSAValue]:
        """The values that the block ends with."""
        *body, last = block.ops
        for op in body:
            with writing(op):
                self._op(op)
        return last.operands

    def _op(self, op: Operation) -> None:
        if isinstance(op, CallOp):
            self._call(op)
        elif not isinstance(op, circle.CircleOp):
            raise Error(f"a {self._graph.kind.suffix} file holds only Circle ops")
        elif op.OPERATOR is not None and declaring_class(type(op)):
            self._operator(op, op.OPERATOR)
        else:
            self._without_operator(op)

    def _without_operator(self, op: circle.CircleOp) -> None:
        if op.ORIGINAL not in circle.CIRCLE.ops or op.name != op.ORIGINAL.name:
            raise Error("its class has no OPERATOR that says what it stands for in a file")
        if added := op.added_attributes():
            raise Error(f"the format has no place for its attribute '{added[0]}'")
        if isinstance(op, circle.OpaqueOp):
            self._opaque(op)
        elif isinstance(op, ConstantOp):
            self._values.stored(op.results[0])
        else:
            # The rest are absent operands, and the accesses to variable tensors that operators make in place.
            self._values.define_results(op, [result for result in op.results if result in self._values.homes])

    def _call(self, call: CallOp) -> None:
        """The runtimes have no calls, so the callee's ops take the call's place."""
        with self._model.inlining(call) as block:
            require(not values_in_variable_tensors(block), "its callee has variable tensors; run the pass inline first")
            self._values.indices.update(zip(block.args, map(self._values.dense, call.operands), strict=True))
            self._values.indices.update(zip(call.results, list(map(self._values.dense, self._ops(block))), strict=True))

    def _operator(self, op: circle.CircleOp, declared: Builtin | Custom) -> None:
        inputs = [self._operand(op, position) for position in range(len(op.operands))]
        if self._is_no_operator(op, inputs):
            self._values.indices[op.results[0]] = inputs[0]
            return
        if isinstance(declared, Custom):
            bare = bare_custom(op, declared)
        else:
            inputs, fields = runtime_operands(op, inputs, self._known.infos(op.operands), self._graph)
            captured = _captured(op) if isinstance(op, circle.IfOp) else []
            inputs += map(self._values.dense, captured)
            fields |= zip(declared.subgraphs, self._model.region_indices(op, captured), strict=True)
            bare = bare_builtin(op, declared, self._graph.kind, fields)
            if fields == {"new_shape": None}:
                bare.table = None  # A reshape by its operand has no options.
        self._add(op, bare, inputs)
        self._known.follow(op)

    def _is_no_operator(self, op: circle.CircleOp, inputs: Sequence[int]) -> bool:
        if op.added_attributes() or any(result in self._values.homes for result in op.results):
            return False
        if isinstance(op, circle.DensifyOp):
            return self._graph.tensors.tables[inputs[0]].sparsity is None and op.input.type == op.output.type
        return isinstance(op, circle.ReshapeOp) and _implied_reshape(op.input) is op

    def _opaque(self, op: circle.OpaqueOp) -> None:
        is_constant = op.op_name.endswith(CONSTANT_SUFFIX) and not op.op_name.startswith("CUSTOM ")
        if not is_constant and op.op_name not in (SCRATCH, _OLD_VARIABLE, _OLD_SPARSE):
            inputs = [self._operand(op, position) for position in range(len(op.operands))]
            self._add(op, bare_opaque(op, self._model.function_index), inputs)
            return
        require(len(op.results) == 1 and not op.inputs, f"a {op.op_name} has one result and no inputs")
        data = Notes(op.properties).data("data")
        if op.op_name == _OLD_SPARSE or (is_constant and data is None):
            raise Error(f"it lacks the data of the {op.op_name}; {READ_AGAIN}")
        (index,) = self._values.define_results(op, op.results, data)
        self._graph.tensors.tables[index].isVariable = op.op_name == _OLD_VARIABLE

    def _add(self, op: circle.CircleOp, bare: BareOperator, inputs: Sequence[int]) -> None:
        if op.results and (reshape := _implied_reshape(op.results[0])):
            outputs = self._values.define_results(reshape, reshape.results)
            self._values.indices[op.results[0]] = outputs[0]
        else:
            outputs = self._values.define_results(
                op, op.model_outputs() if isinstance(op, circle.RecurrentOp) else op.results
            )
        for state in op.results[len(outputs) :]:
            self._values.define(state, "", NO_NOTES)
        operator: Table = self._graph.add(bare, inputs, outputs)
        operator.intermediates = self._intermediates(op) or None
        if mutated := numbers(Notes(op.attributes).numbers(note_keys.MUTATED_INPUTS, np.int32)):
            operator.mutatingVariableInputs = [position in mutated for position in range(len(inputs))]

    def _intermediates(self, op: circle.CircleOp) -> list[int]:
        if "intermediates" in op.PROPS:
            types = Notes(op.properties).items("intermediates", Attribute, "types")
            noted = Notes(op.attributes).listed(note_keys.INTERMEDIATES, len(types))
        else:
            noted = Notes(op.attributes).listed(note_keys.INTERMEDIATES)
            types = [each.entries.get("type", NoneType()) for each in noted]
        return [
            self._graph.tensors.add(each.text("name") or "", type, each)
            for type, each in zip(types, noted, strict=True)
        ]

    def _operand(self, op: circle.CircleOp, position: int) -> int:
        takes_sparse = isinstance(op, circle.DensifyOp | circle.OpaqueOp) or not isinstance(op.OPERATOR, Builtin)
        is_weights = isinstance(op, circle.FullyConnectedOp) and position == 1
        return (self._values.stored if takes_sparse or is_weights else self._values.dense)(op.operands[position])


def _captured(op: Operation) -> list[SSAValue]:
    """The values from outside that the op's regions use, but for constants."""
    inside = [inner for region in op.regions for inner in region.walk()]
    own: set[SSAValue] = {value for inner in inside for value in inner.results}
    own.update(value for block in op.walk_blocks() for value in block.args)
    used = dict.fromkeys(value for inner in inside for value in inner.operands if value not in own)
    return [value for value in used if not isinstance(value.owner, ConstantOp | circle.NoValueOp)]


def _implied_reshape(value: SSAValue) -> circle.ReshapeOp | None:
    """The reshape by which the reader gave a select the rank that its file declared."""
    user = value.get_user_of_unique_use()
    is_implied = (
        isinstance(value.owner, circle.SelectionOp) and user is not None and note_keys.IMPLIED in user.attributes
    )
    return user if is_implied and isinstance(user, circle.ReshapeOp) else None
