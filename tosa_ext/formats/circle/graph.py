"""One subgraph's operators become the ops of a block."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeAlias

from xdsl.dialects.builtin import ArrayAttr, NoneType
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import TensorInfo, attach, info_of, storage_of, tensor_type
from tosa_ext.dialects.base.symbolic import symbolic, with_entries
from tosa_ext.dialects.circle.operators import Builtin
from tosa_ext.dialects.tensor_names import results_location
from tosa_ext.errors import Error, Place, require
from tosa_ext.formats.circle.model_file import ModelFile, Table, entry, numbers, text
from tosa_ext.formats.circle.operators import attributes, builtin_options, raw_options
from tosa_ext.formats.circle.tensors import ModelConstants, declared_shape, element_type
from tosa_ext.mistakes import Mistake
from tosa_ext.shapes import Shape, element_count, static

RegionReader: TypeAlias = Callable[[type[circle.CircleOp], Mapping[str, Any], list[Shape]], list[Region]]
"""From the class, the options and the operands' shapes of a branch or a loop to its regions."""

_ABSENT = -1


class GraphReader:
    def __init__(
        self,
        file: ModelFile,
        op_types: Mapping[str, type[circle.CircleOp]],
        table: Table,
        passed: Sequence[Shape] | None,
        regions: RegionReader,
        constants: ModelConstants,
        variable_names: Mapping[int, str],
    ) -> None:
        """`passed` are the shapes that an enclosing op passes in, which overrule the file's."""
        self.table = table
        self._file, self._op_types, self._regions, self._constants = file, op_types, regions, constants
        self._variable_names = variable_names
        self._values: dict[int, SSAValue] = {}
        self._known: dict[SSAValue, TensorInfo] = {}
        inputs = numbers(table.inputs)
        declared = [self._declared(index) for index in inputs]
        shapes = [info.shape for info in declared] if passed is None else passed
        require(len(shapes) == len(inputs), f"a subgraph with {len(inputs)} inputs is given {len(shapes)}")
        self._sizes_are_fixed = passed is None and all(static(shape) is not None for shape in shapes)
        self.block = Block(arg_types=[tensor_type(s, info.element) for s, info in zip(shapes, declared, strict=True)])
        self._define(inputs, self.block.args)

    def names(self, indices: Table) -> list[str]:
        return [text(self._tensor(index).name) for index in numbers(indices)]

    def value(self, index: int) -> SSAValue:
        if (name := self._variable_name(index)) is not None:
            # The runtime gives a variable tensor the sizes of `shape`, even where its signature leaves them open.
            type = tensor_type(tuple(numbers(self._tensor(index).shape)), self._declared(index).element)
            read = circle.ReadVariableTensorOp.make(tensor_name=name, result_types=[type])
            return self._insert(read, [index]).results[0]
        if index not in self._values:
            with self._about([index]):
                self._define([index], self._insert(self._source(index), [index]).results)
        return self._values[index]

    def add(self, operator: Table) -> None:
        outputs = numbers(operator.outputs)
        operands = [
            self._insert(circle.NoValueOp.create(result_types=[NoneType()]), []).results[0]
            if index == _ABSENT
            else self.value(index)
            for index in numbers(operator.inputs)
        ]
        with self._about(outputs):
            op = self._insert(self._op(operator, operands, [self._type(index) for index in outputs]), outputs)
        if _keeps_declared_rank(op):
            value = Rewriter.replace_value_with_new_type(op.results[0], tensor_type(None, op.result_element()))
            (declared,) = map(self._declared, outputs)
            op = self._insert(circle.ReshapeOp.make(value, new_shape=declared.shape), outputs)
        try:
            self._settle_shapes(op, [self._tensor(index) for index in outputs])
        except Error as error:
            raise attach(error, op) from None
        self._define(outputs, op.results[: len(outputs)])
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
        return self._variable_names.get(id(self._tensor(index)))

    def _source(self, index: int) -> circle.CircleOp:
        """The op for a tensor that no operator has computed."""
        tensor, element = self._tensor(index), self._declared(index).element
        if tensor.sparsity is not None:
            return _opaque("sparse tensor", [], [self._type(index)])
        if isinstance(element, circle.OpaqueType):
            return _opaque(f"{element.schema_name.data} constant", [], [self._type(index)])
        dense = self._constants.of(tensor, element)
        if dense is None and index in self._scratch:
            return _opaque("scratch tensor", [], [self._type(index)])
        if dense is None:
            raise Error("a tensor is read before anything writes it: its data are missing, or the model has a cycle")
        return circle.PseudoConstOp.make(value=dense, result_types=[tensor_type(dense.type.get_shape(), element)])

    @cached_property
    def _scratch(self) -> set[int]:
        """NPU compilers give their custom op its working memory as inputs that nothing writes."""
        operators = self.table.operators or ()
        builtin = {opcode for opcode, op_type in self._op_types.items() if isinstance(op_type.OPERATOR, Builtin)}
        unknown = [operator for operator in operators if self._file.opcode(operator) not in builtin]
        read = {index for operator in unknown for index in numbers(operator.inputs)}
        return read.difference(*(numbers(operator.outputs) for operator in operators))

    def _op(self, operator: Table, operands: list[SSAValue], types: Sequence[Attribute]) -> circle.CircleOp:
        """The op of that name, or an opaque one if that would misrepresent the operator."""
        opcode = self._file.opcode(operator)
        op_type = self._op_types.get(opcode)

        def opaque(**reason: str) -> circle.OpaqueOp:
            return _opaque(opcode, operands, types, **raw_options(operator), **reason)

        if op_type is None:
            return opaque()
        if issubclass(op_type, circle.TwoRegionOp | circle.CallOnceOp):
            options = builtin_options(self._file, operator, op_type)
            regions = self._regions(op_type, options, [info_of(operand).shape for operand in operands])
            named = {"subgraph": f"subgraph_{options['init_subgraph_index']}"} if "subgraph" in op_type.PROPS else {}
            return _well_formed(opcode, op_type.make(*operands, result_types=types, regions=regions, **named))
        try:
            props = attributes(self._file, operator, op_type, self._infos(operands), types)
        except Error as error:
            return opaque(reason=error.message)
        used = operands[:1] if issubclass(op_type, circle.ReshapeOp) and "new_shape" in props else operands
        states = op_type.state_types(operands) if issubclass(op_type, circle.RecurrentOp) else []
        if "intermediates" in op_type.PROPS and (intermediates := numbers(operator.intermediates)):
            props["intermediates"] = ArrayAttr(map(self._type, intermediates))
        op = _well_formed(opcode, op_type.make(*used, result_types=[*types, *states], **props))
        if isinstance(op, circle.CopyingOp):
            self._relabel_input(op)
        try:
            op.verify_types()
        except Mistake:
            raise
        except Error as error:
            op.erase()
            return opaque(reason=error.message)
        return op

    def _relabel_input(self, op: circle.CopyingOp) -> None:
        """The runtime copies bytes, so a file may give scales to only the input or only the result."""
        if not op.operands or not op.results:
            return
        source, target = circle.element_type(x := op.operands[op.MAIN]), op.result_element()
        if circle.kind_of(source) != circle.kind_of(target) and storage_of(source) == storage_of(target):
            op.operands[op.MAIN] = self._insert(circle.CastOp.make(x, element=target), []).results[0]

    def _settle_shapes(self, op: circle.CircleOp, tensors: Sequence[Table]) -> None:
        """Replace the sizes that the file only recorded for one run by what the shape rule can promise."""
        operands = self._infos(op.operands)
        inferred = op.infer(*operands)
        infos = [inferred] if isinstance(inferred, TensorInfo) else inferred
        for result, tensor, info in zip(op.results, tensors, infos, strict=False):
            shape = self._settled(tensor, info.shape, isinstance(op, circle.OpaqueOp))
            if shape != info_of(result).shape:
                Rewriter.replace_value_with_new_type(result, tensor_type(shape, info_of(result).element))
        if len(op.results) == 1 and circle.kind_of(op.result_element()) in ("i32", "i64"):
            op.inferred(operands)
            self._known[op.results[0]] = with_entries(info_of(op.results[0]), op.infer_entries(*operands))

    def _settled(self, tensor: Table, inferred: Shape, opaque: bool) -> Shape:
        declared = declared_shape(tensor)
        if not declared and not tensor.hasRank:
            # An empty shape stands for a scalar's and for an unknown one alike.
            return None if opaque else inferred
        if declared is None or None in declared:
            return declared
        if self._sizes_are_fixed and static(inferred) is not None:
            return declared
        if opaque:
            return tuple(None if dim == 1 else dim for dim in declared)
        return (None,) * len(declared) if inferred is None else inferred

    def _infos(self, values: Sequence[SSAValue]) -> list[TensorInfo | None]:
        # An unknown size equals itself only while its info is kept.
        self._known |= {v: symbolic(info_of(v)) for v in values if v not in self._known}
        return [None if isinstance(v.type, NoneType) else self._known[v] for v in values]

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
            op.location = results_location([text(self._tensor(index).name) for index in outputs])
        self.block.add_op(op)
        return op

    def _tensor(self, index: int) -> Table:
        return entry(self.table.tensors, index, "tensor")

    def _declared(self, index: int) -> TensorInfo:
        tensor = self._tensor(index)
        with self._about([index]):
            return TensorInfo(declared_shape(tensor), element_type(self._file, tensor))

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


def _opaque(name: str, operands: Sequence[SSAValue], types: Sequence[Attribute], **details: Any) -> circle.OpaqueOp:
    return circle.OpaqueOp.make(*operands, result_types=types, op_name=name, **details)


def _keeps_declared_rank(op: circle.CircleOp) -> bool:
    """Converters mix scalars and one-element tensors in a select, so the runtime gives it the file's shape."""
    if not isinstance(op, circle.SelectionOp):
        return False
    shapes = {info_of(value).shape for value in (*op.operands, op.output)}
    return len(shapes) > 1 and all(element_count(shape) == 1 for shape in shapes)


def _well_formed(opcode: str, op: circle.CircleOp) -> circle.CircleOp:
    """Shape rules count on the right number of operands, and on all that they need being there."""
    try:
        op.get_irdl_definition().verify(op)
    except VerifyException:
        present = sum(not isinstance(type, NoneType) for type in op.operand_types)
        raise Error(f"{opcode} cannot have these {present} inputs and {len(op.results)} outputs") from None
    return op
