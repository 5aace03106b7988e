"""One subgraph's tensors become the values of a block, and its operators the ops."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

from xdsl.dialects.builtin import ArrayAttr, NoneType, SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, attach, info_of, tensor_type
from tosa_ext.dialects.circle import note_keys
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.functions import NAME_KEY
from tosa_ext.dialects.tensor_names import results_location
from tosa_ext.errors import Error, Place, require
from tosa_ext.formats.circle.elements import has_readable_values, type_name
from tosa_ext.formats.circle.known_values import KnownValues
from tosa_ext.formats.circle.model_file import ModelFile
from tosa_ext.formats.circle.notes import as_attribute, as_attributes
from tosa_ext.formats.circle.opaque import SCRATCH, kept_constant, kept_operator, opaque_op
from tosa_ext.formats.circle.operators import attributes, builtin_options
from tosa_ext.formats.circle.result_shapes import (
    Unsupported,
    inferred_shapes,
    keeps_declared_rank,
    settled_shape,
    starts_unranked,
)
from tosa_ext.formats.circle.tables import Table, entry, numbers, text
from tosa_ext.formats.circle.tensors import ModelTensors, declared_shape, stored_shape
from tosa_ext.shapes import Shape, static

ABSENT = -1


class ModelContext(Protocol):
    """What the reader of a subgraph needs of the whole model."""

    file: ModelFile
    tensors: ModelTensors
    op_types: Mapping[str, type[circle.CircleOp]]
    variable_names: Mapping[int, str]

    def regions(
        self, op_type: type[circle.CircleOp], options: Mapping[str, Any], shapes: list[Shape]
    ) -> list[tuple[Region, dict[str, Any]]]:
        """For an op with these options and operands' shapes: each region, with the notes on its subgraph."""

    def symbol(self, index: int) -> SymbolRefAttr:
        """That of the function which holds a subgraph."""


class GraphReader:
    def __init__(self, model: ModelContext, table: Table, passed: Sequence[Shape] | None) -> None:
        """`passed` are the shapes that an enclosing op passes in, which overrule the file's."""
        self.table = table
        self._model, self._file = model, model.file
        self._values: dict[int, SSAValue] = {}
        self._known = KnownValues()
        inputs = numbers(table.inputs)
        declared = [self._declared(index) for index in inputs]
        shapes = [info.shape for info in declared] if passed is None else passed
        require(len(shapes) == len(inputs), f"a subgraph with {len(inputs)} inputs is given {len(shapes)}")
        self._sizes_are_fixed = passed is None and all(static(shape) is not None for shape in shapes)
        self.block = Block(arg_types=[tensor_type(s, info.element) for s, info in zip(shapes, declared, strict=True)])
        self._define(inputs, self.block.args)

    def names(self, indices: Table) -> list[str]:
        return [text(self._tensor(index).name) for index in numbers(indices)]

    def input_attributes(self) -> list[dict[str, Any]]:
        return [
            {NAME_KEY: text(self._tensor(index).name), note_keys.TENSOR: self._notes(index, argument.type) or None}
            for index, argument in zip(numbers(self.table.inputs), self.block.args, strict=True)
        ]

    def value(self, index: int) -> SSAValue:
        if (name := self._variable_name(index)) is not None:
            with self._about([index]):
                type = tensor_type(stored_shape(self._tensor(index)), self._declared(index).element)
            read = self._insert(circle.ReadVariableTensorOp.make(tensor_name=name, result_types=[type]), [index])
            return self._with_notes(read, [index]).results[0]
        if index not in self._values:
            with self._about([index]):
                source = self._insert(self._source(index), [index])
                self._define([index], self._with_notes(source, [index], is_constant=True).results)
        return self._values[index]

    def add(self, operator: Table) -> None:
        outputs = numbers(operator.outputs)
        operands = [
            self._insert(circle.NoValueOp.create(result_types=[NoneType()]), []).results[0]
            if index == ABSENT
            else self.value(index)
            for index in numbers(operator.inputs)
        ]
        with self._about(outputs):
            op = self._insert(self._op(operator, operands, outputs), outputs)
            op.attributes |= as_attributes(self._operator_notes(operator, op))
        if keeps_declared_rank(op):
            value = Rewriter.replace_value_with_new_type(op.results[0], tensor_type(None, op.result_element()))
            op = self._insert(circle.ReshapeOp.make(value, new_shape=self._declared(outputs[0]).shape), outputs)
            op.attributes[note_keys.IMPLIED] = UnitAttr()
        try:
            self._known.follow(op)
        except Error as error:
            raise attach(error, op) from None
        self._define(outputs, self._with_notes(op, outputs).results[: len(outputs)])
        if isinstance(op, circle.RecurrentOp):
            self._keep_states(op, operator)

    def _keep_states(self, op: circle.RecurrentOp, operator: Table) -> None:
        inputs, outputs = numbers(operator.inputs), self.names(operator.outputs)
        states = {inputs[position]: value for position, value in op.new_states().items()}
        added = [f"{text(self._tensor(index).name)}/next" for index in states][: len(op.results) - len(outputs)]
        op.location = results_location([*outputs, *added])
        for index, value in states.items():
            self._write_if_variable(index, value)

    def _write_if_variable(self, index: int, value: SSAValue) -> bool:
        if (name := self._variable_name(index)) is not None:
            self._insert(circle.WriteVariableTensorOp.make(value, tensor_name=name, result_types=[]), [index])
        return name is not None

    def _variable_name(self, index: int) -> str | None:
        return self._model.variable_names.get(id(self._tensor(index)))

    def _source(self, index: int) -> circle.CircleOp:
        """The op for a tensor that no operator has computed."""
        tensor, element = self._tensor(index), self._declared(index).element
        if not has_readable_values(element):
            return kept_constant(type_name(element), self._type(index), self._file, tensor)
        if tensor.sparsity is not None:
            return self._model.tensors.sparse_constant(tensor, element)
        dense = self._model.tensors.values(tensor)
        if dense is None and index in self._scratch:
            return opaque_op(SCRATCH, [], [self._type(index)])
        if dense is None:
            raise Error("a tensor is read before anything writes it: its data are missing, or the model has a cycle")
        return circle.PseudoConstOp.make(value=dense, result_types=[tensor_type(dense.type.get_shape(), element)])

    @cached_property
    def _scratch(self) -> set[int]:
        """NPU compilers give their custom op its working memory as inputs that nothing writes."""
        operators = self.table.operators or ()
        builtin = {code for code, op_type in self._model.op_types.items() if isinstance(op_type.OPERATOR, Builtin)}
        unknown = [operator for operator in operators if self._file.opcode(operator) not in builtin]
        read = {index for operator in unknown for index in numbers(operator.inputs)}
        return read.difference(*(numbers(operator.outputs) for operator in operators))

    def _op(self, operator: Table, operands: list[SSAValue], outputs: Sequence[int]) -> circle.CircleOp:
        """The op of that name, or an opaque one if that would misrepresent the operator."""
        types, reason = [self._type(index) for index in outputs], ""
        op_type = self._model.op_types.get(self._file.opcode(operator))
        if op_type is not None:
            for position, index in enumerate(outputs):
                if starts_unranked(self._file, op_type, self._tensor(index)):
                    types[position] = tensor_type(None, self._declared(index).element)
            try:
                return self._with_shapes(self._known_op(op_type, operator, operands, types), outputs)
            except Unsupported as error:
                reason = error.message
        return self._with_shapes(
            kept_operator(self._file, operator, operands, types, reason, self._model.symbol), outputs
        )

    def _known_op(
        self, op_type: type[circle.CircleOp], operator: Table, operands: list[SSAValue], types: Sequence[Attribute]
    ) -> circle.CircleOp:
        props = attributes(self._file, operator, op_type, self._known.infos(operands), types)
        used = operands[:1] if issubclass(op_type, circle.ReshapeOp) and "new_shape" in props else operands
        if used is not operands and any(info and info.rank == 1 for info in self._known.infos(operands[1:])):
            # The converter may have worked out the shapes from here on by the operand that the runtime passes over.
            self._sizes_are_fixed = False
        states = op_type.state_types(operands) if issubclass(op_type, circle.RecurrentOp) else []
        if "intermediates" in op_type.PROPS and (intermediates := numbers(operator.intermediates)):
            props["intermediates"] = ArrayAttr(map(self._type, intermediates))
        regions = []
        if isinstance(op_type.OPERATOR, Builtin) and op_type.OPERATOR.subgraphs:
            options = builtin_options(self._file, operator, op_type)
            regions = self._model.regions(op_type, options, [info_of(operand).shape for operand in operands])
            if issubclass(op_type, circle.CallOnceOp):
                props["subgraph"] = f"subgraph_{options['init_subgraph_index']}"
        op = op_type.make(*used, result_types=[*types, *states], regions=[each for each, _ in regions], **props)
        try:
            op.get_irdl_definition().verify(op)
        except VerifyException:
            # Shape rules count on the right number of operands, and on all that they need being there.
            present = sum(not isinstance(type, NoneType) for type in op.operand_types)
            opcode = self._file.opcode(operator)
            raise Error(f"{opcode} cannot have these {present} inputs and {len(op.results)} outputs") from None
        if regions:
            op.attributes[note_keys.SUBGRAPHS] = as_attribute([noted for _, noted in regions])
        if not isinstance(op_type.OPERATOR, Builtin):
            op.attributes |= as_attributes({note_keys.CUSTOM_BYTES: self._file.custom_bytes(operator)})
        return op

    def _with_shapes(self, op: circle.CircleOp, outputs: Sequence[int]) -> circle.CircleOp:
        """Replace the sizes that the file only recorded for one run by what the shape rule can promise."""
        if outputs:
            op.location = results_location(self.names(list(outputs)))
        inferred = inferred_shapes(op, self._known.infos(op.operands))
        for result, index, shape in zip(op.results, outputs, inferred, strict=False):
            shape = settled_shape(op, self._tensor(index), shape, self._sizes_are_fixed)
            if shape != (info := TensorInfo.of_type(result.type)).shape:
                Rewriter.replace_value_with_new_type(result, tensor_type(shape, info.element))
        return op

    def _operator_notes(self, operator: Table, op: circle.CircleOp) -> dict[str, Any]:
        intermediates = [
            {"name": name, "type": None if "intermediates" in op.PROPS else self._type(index)}
            | self._notes(index, self._type(index))
            for index, name in zip(numbers(operator.intermediates), self.names(operator.intermediates), strict=True)
        ]
        mutated = numbers(operator.mutatingVariableInputs)
        return {
            note_keys.INTERMEDIATES: intermediates or None,
            note_keys.MUTATED_INPUTS: tuple(position for position, flag in enumerate(mutated) if flag) or None,
        }

    def _with_notes(self, op: circle.CircleOp, indices: Sequence[int], is_constant: bool = False) -> circle.CircleOp:
        noted = [self._notes(index, type, is_constant) for index, type in zip(indices, op.result_types, strict=False)]
        if any(noted):
            op.attributes[note_keys.RESULTS] = as_attribute(noted)
        return op

    def _notes(self, index: int, type: Attribute, is_constant: bool = False) -> dict[str, Any]:
        shape = TensorInfo.of_type(type).shape
        return self._model.tensors.notes(self._tensor(index), self.table.tensors, shape, is_constant)

    def _define(self, indices: Sequence[int], values: Sequence[SSAValue]) -> None:
        for index, value in zip(indices, values, strict=True):
            if self._write_if_variable(index, value):
                continue
            if index in self._values:
                with self._about([index]):
                    raise Error("a tensor is written twice, or after it was read as a constant")
            self._values[index] = value

    def _insert(self, op: circle.CircleOp, outputs: Sequence[int]) -> circle.CircleOp:
        if outputs:
            op.location = results_location(self.names(list(outputs)))
        self.block.add_op(op)
        return op

    def _tensor(self, index: int) -> Table:
        return entry(self.table.tensors, index, "tensor")

    def _declared(self, index: int) -> TensorInfo:
        tensor = self._tensor(index)
        with self._about([index]):
            return TensorInfo(declared_shape(tensor), self._model.tensors.element(tensor, self.table.tensors))

    def _type(self, index: int) -> Attribute:
        declared = self._declared(index)
        return tensor_type(declared.shape, declared.element)

    @contextmanager
    def _about(self, indices: Sequence[int]) -> Iterator[None]:
        """Errors name the first of these tensors."""
        try:
            yield
        except Error as error:
            if error.place is None and indices:
                error.place = Place(name=text(self._tensor(indices[0]).name))
            raise
