"""VARIABLE, which stands in the module, and the ops that read and write one."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from xdsl.dialects.builtin import IndexType, ModuleOp, StringAttr, TensorType, f16, f32, i8
from xdsl.ir import Attribute, TypeAttribute
from xdsl.irdl import operand_def, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import SymbolOpInterface

from tosa_ext.dialects.base import TENSOR, DenseAttr, TensorInfo, attr_prop, storage_of, str_prop, tensor_type
from tosa_ext.dialects.symbols import find_symbol
from tosa_ext.dialects.tosa.base import TosaOp
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.spec import ErrorIf
from tosa_ext.dialects.tosa.type_rows import ElementKind, TypeRow, TypeRows, stored_elements
from tosa_ext.errors import Error, quoted, require
from tosa_ext.shapes import compatible, meet


class _StateOp(TosaOp):
    ROWS: ClassVar[TypeRows] = (
        TypeRow((i8,), ("pro_int", "variable")),
        TypeRow((f16,), ("pro_fp", "variable")),
        TypeRow((f32,), ("pro_fp", "variable")),
    )
    ROW_FORMAT: ClassVar[str] = "{}"
    RUNNABLE_KINDS: ClassVar[ElementKind] = ElementKind.ANY

    def row_types(self) -> tuple[Attribute, ...]:
        return stored_elements(self.tensor_types())


@TOSA.op
class VariableOp(_StateOp):
    """Declares a tensor that keeps its value from one op to the next."""

    name = "tosa.variable"
    sym_name = str_prop()
    var_shape = attr_prop(DenseAttr, "a dense list of sizes")
    type = attr_prop(TypeAttribute, "an element type")
    initial_value = attr_prop(DenseAttr, "a dense tensor", default=None)

    traits = traits_def(SymbolOpInterface())

    def info(self) -> TensorInfo:
        sizes = TensorInfo(self.var_shape.type.get_shape(), IndexType(), self.var_shape.array()).ints() or ()
        return TensorInfo(tuple(None if size < 0 else size for size in sizes), self.type)

    def tensor_types(self) -> Sequence[Attribute]:
        return [tensor_type(self.info().shape, self.type)]

    def infer(self) -> Sequence[TensorInfo]:
        require(isinstance(self.parent_op(), ModuleOp), "must stand directly in a module")
        require(self.var_shape.type.element_type == IndexType(), "var_shape must be a list of index values")
        require(0 not in (self.info().shape or ()), "must not be empty")
        if self.initial_value is not None:
            _require_fit("initial_value", TensorInfo.of_type(self.initial_value.type), self, ErrorIf)
        return ()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {"sym_name": parser.parse_symbol_name(), **parser.parse_optional_attr_dict()}
        start = parser.pos
        declared: Attribute
        if parser.parse_optional_punctuation("="):
            entries["initial_value"] = value = parser.parse_attribute()
            declared = value.type if isinstance(value, DenseAttr) else value
        else:
            parser.parse_punctuation(":")
            declared = parser.parse_type()
        if not isinstance(declared, TensorType):
            parser.raise_error("expected a ranked tensor type, or a dense value of one", start)
        shape = DenseAttr.of(np.array([max(size, -1) for size in declared.get_shape()], np.int64), IndexType())
        return cls.from_parsed((), (), entries | {"var_shape": shape, "type": declared.element_type})

    def has_custom_form(self) -> bool:
        """That form states only the initial value's type, which need not be the variable's."""
        return self.initial_value is None or self.initial_value.type == self.tensor_types()[0]

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.sym_name)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : " if self.initial_value is None else " = ")
        printer.print_attribute(self.initial_value or self.tensor_types()[0])


def _require_fit(what: str, value: TensorInfo, variable: VariableOp, error: type[Error] = Error) -> None:
    held = variable.info()
    if storage_of(value.element) != storage_of(held.element) or not compatible(value.shape, held.shape):
        raise error(
            f"{what} {tensor_type(value.shape, value.element)} must match "
            f"variable {quoted(variable.sym_name)}, a {tensor_type(held.shape, held.element)}"
        )


class VariableAccessOp(_StateOp):
    variable_name = prop_def(StringAttr, prop_name="name")

    def moves_data(self) -> bool:
        return True

    def variable(self) -> VariableOp:
        module = self.parent_op()
        while module is not None and not isinstance(module, ModuleOp):
            module = module.parent_op()
        op = None if module is None else find_symbol(module, self.variable_name.data)
        if not isinstance(op, VariableOp):
            raise Error(f"no tosa.variable declares {quoted(self.variable_name.data)}")
        # The variable may be declared later in the module, where the verifier has not been yet.
        for prop in op.PROPS.values():
            prop.verify(op)
        return op

    @classmethod
    def parse_name(cls, parser: Parser) -> dict[str, Attribute]:
        return {"name": parser.parse_symbol_name(), **parser.parse_optional_attr_dict()}

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.variable_name.data)
        printer.print_op_attributes(self.attributes)
        for operand in self.operands:
            printer.print_string(", ")
            printer.print_operand(operand)
        printer.print_string(" : ")
        printer.print_list((*self.operand_types, *self.result_types), printer.print_attribute)


@TOSA.op
class VariableReadOp(VariableAccessOp):
    """The value that a variable holds now."""

    name = "tosa.variable_read"
    output1 = result_def(TENSOR)

    def infer(self) -> TensorInfo:
        variable, declared = self.variable(), TensorInfo.of_type(self.output1.type)
        _require_fit("the result", declared, variable)
        return declared.with_shape(meet(declared.shape, variable.info().shape))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = cls.parse_name(parser)
        parser.parse_punctuation(":")
        return cls.from_parsed((), [parser.parse_type()], entries)


@TOSA.op
class VariableWriteOp(VariableAccessOp):
    """Gives a variable a new value."""

    name = "tosa.variable_write"
    input1 = operand_def(TENSOR)

    def infer(self, value: TensorInfo) -> Sequence[TensorInfo]:
        _require_fit("the input", value, self.variable())
        return ()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = cls.parse_name(parser)
        parser.parse_punctuation(",")
        value = parser.parse_unresolved_operand()
        parser.parse_punctuation(":")
        return cls.from_parsed([parser.resolve_operand(value, parser.parse_type())], (), entries)
