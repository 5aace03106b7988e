"""COND_IF, WHILE_LOOP and their terminator."""

from collections.abc import Iterable, Sequence
from typing import Self

from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import operand_def, region_def, traits_def, var_operand_def, var_result_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect

from tosa_ext.dialects.base import TENSOR, BranchOp, LoopOp
from tosa_ext.dialects.base import YieldOp as TerminatorOp
from tosa_ext.dialects.base.syntax import print_attributes
from tosa_ext.dialects.tosa.base import TensorListOp
from tosa_ext.dialects.tosa.dialect import TOSA
from tosa_ext.dialects.tosa.legacy import old_form
from tosa_ext.dialects.tosa.spec import Bound, LevelCheck, Need


@TOSA.op
class YieldOp(TerminatorOp):
    """Ends a region of `tosa.cond_if` or `tosa.while_loop`, with its results."""

    name = "tosa.yield"

    # Without operands LLVM 22 prints a lone colon, and reads back only the generic form.
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        if not op.inputs:
            parser.parse_optional_punctuation(":")
        return op

    def has_custom_form(self) -> bool:
        return bool(self.inputs)


class _KeepsOwnValues(IsolatedFromAbove):
    """Stops `cse` from making a region use outer values, which the spec forbids.

    It verifies nothing, because converters do emit such regions and their files must be readable.
    """

    def verify(self, op: Operation) -> None:
        pass


class ControlFlowOp(TensorListOp):
    output_list = var_result_def(TENSOR)

    traits = traits_def(RecursiveMemoryEffect(), _KeepsOwnValues())

    def needs(self) -> Iterable[Need]:
        yield Need("control flow", "controlflow")

    def level_checks(self) -> Iterable[LevelCheck]:
        yield from super().level_checks()
        depth, op = 2, self.parent_op()
        while isinstance(op, ControlFlowOp):
            depth, op = depth + 1, op.parent_op()
        yield LevelCheck("the depth of its regions, with the function as 1,", depth, Bound.MAX_NESTING)


@TOSA.op
class IfOp(BranchOp, ControlFlowOp):
    """Runs one of two regions on the inputs."""

    name = "tosa.cond_if"
    condition = operand_def(TENSOR)
    input_list = var_operand_def(TENSOR)
    then_graph = region_def()
    else_graph = region_def()

    def listed_inputs(self) -> Sequence[SSAValue]:
        return self.input_list

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.parse_unresolved_operand()
        _, inputs = _parse_bindings(parser)
        start = parser.pos
        if parser.parse_optional_punctuation(":") is None:
            parser.raise_error(old_form("tosa.cond_if states the condition's type after a ':'"))
        types = [parser.parse_type(), *(_parse_types(parser) if inputs else ())]
        results = _parse_types(parser) if parser.parse_optional_punctuation("->") else []
        operands = parser.resolve_operands([condition, *inputs], types, start)
        then = parser.parse_region()
        parser.parse_keyword("else")
        otherwise = parser.parse_region()
        return cls.from_parsed(operands, results, parser.parse_optional_attr_dict(), [then, otherwise])

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.condition)
        _print_bindings(printer, self.then_graph, self.input_list)
        printer.print_string(f" : {self.condition.type}")
        if self.input_list:
            printer.print_string(f" ({_listed(self.input_list.types)})")
        results = _listed(self.result_types)
        printer.print_string(f" -> {results} " if len(self.results) == 1 else f" -> ({results}) ")
        printer.print_region(self.then_graph)
        printer.print_string(" else ")
        printer.print_region(self.else_graph)
        print_attributes(printer, self)


@TOSA.op
class WhileOp(LoopOp, ControlFlowOp):
    """Runs the body on the carried values for as long as the condition holds."""

    name = "tosa.while_loop"
    input_list = var_operand_def(TENSOR)
    cond_graph = region_def()
    body_graph = region_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names, inputs = _parse_bindings(parser)
        parser.parse_punctuation(":")
        start = parser.pos
        type = parser.parse_function_type()
        operands = parser.resolve_operands(inputs, type.inputs.data, start)
        condition = parser.parse_region([name.resolve(type) for name, type in zip(names, type.inputs, strict=True)])
        parser.parse_keyword("do")
        body = parser.parse_region()
        entries = parser.parse_optional_attr_dict() if parser.parse_optional_keyword("attributes") else {}
        return cls.from_parsed(operands, type.outputs.data, entries, [condition, body])

    def has_custom_form(self) -> bool:
        """The custom form states one list of types for both the inputs and the condition's arguments."""
        return self.cond_graph.block.arg_types == tuple(self.operand_types)

    def print(self, printer: Printer) -> None:
        _print_bindings(printer, self.cond_graph, self.input_list)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)
        printer.print_string(" ")
        printer.print_region(self.cond_graph, print_entry_block_args=False)
        printer.print_string(" do ")
        printer.print_region(self.body_graph)
        if self.attributes:
            printer.print_string(" attributes")
            print_attributes(printer, self)


def _parse_bindings(parser: Parser) -> tuple[list[Parser.UnresolvedArgument], list[UnresolvedOperand]]:
    """An optional `(%argument = %input, ...)`."""

    def parse_binding() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        name = parser.parse_argument(expect_type=False)
        parser.parse_punctuation("=")
        return name, parser.parse_unresolved_operand()

    pairs = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_binding) or []
    return [name for name, _ in pairs], [value for _, value in pairs]


def _print_bindings(printer: Printer, region: Region, inputs: Sequence[SSAValue]) -> None:
    def print_binding(pair: tuple[SSAValue, SSAValue]) -> None:
        printer.print_ssa_value(pair[0])
        printer.print_string(" = ")
        printer.print_operand(pair[1])

    if inputs:
        printer.print_string(" (")
        printer.print_list(zip(region.block.args, inputs, strict=True), print_binding)
        printer.print_string(")")


def _parse_types(parser: Parser) -> list[Attribute]:
    """One type, or any number in parentheses."""
    types: list[Attribute] | None = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, parser.parse_type
    )
    return [parser.parse_type()] if types is None else types


def _listed(types: Sequence[Attribute]) -> str:
    return ", ".join(map(str, types))
