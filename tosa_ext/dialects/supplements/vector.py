"""`vector.print` with its custom form, its punctuation and its strings."""

from typing import Self

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition, irdl_op_definition, opt_operand_def, opt_prop_def, prop_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum


class Punctuation(StrEnum):
    NONE = "no_punctuation"
    NEWLINE = "newline"
    COMMA = "comma"
    OPEN = "open"
    CLOSE = "close"


@irdl_attr_definition
class PunctuationAttr(EnumAttribute[Punctuation]):
    name = "vector.punctuation"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Punctuation:
        with parser.in_angle_brackets():
            return super().parse_parameter(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_op_definition
class VectorPrintOp(IRDLOperation):
    """Prints a scalar, a vector or a string, and then its punctuation."""

    name = "vector.print"
    source = opt_operand_def()
    punctuation = prop_def(PunctuationAttr, default_value=PunctuationAttr(Punctuation.NEWLINE))
    text = opt_prop_def(StringAttr, prop_name="stringLiteral")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, properties = [], dict[str, Attribute]()
        if operand := parser.parse_optional_unresolved_operand():
            parser.parse_punctuation(":")
            operands.append(parser.resolve_operand(operand, parser.parse_type()))
        while key := parser.parse_optional_keyword_in({"str", "punctuation"}):
            if key == "str":
                properties["stringLiteral"] = StringAttr(parser.parse_str_literal())
            else:
                properties[key] = PunctuationAttr(PunctuationAttr.parse_parameter(parser))
        return cls.create(operands=operands, properties=properties, attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        if self.source:
            printer.print_string(" ")
            printer.print_operand(self.source)
            printer.print_string(" : ")
            printer.print_attribute(self.source.type)
        if self.text is not None:
            printer.print_string(" str ")
            printer.print_attribute(self.text)
        if self.punctuation.data != Punctuation.NEWLINE or not (self.source or self.text is not None):
            printer.print_string(" punctuation ")
            self.punctuation.print_parameter(printer)
        printer.print_op_attributes(self.attributes)


OPS = [VectorPrintOp]
ATTRIBUTES = [PunctuationAttr]
