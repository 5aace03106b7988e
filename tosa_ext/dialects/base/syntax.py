"""The custom form that ops share with LLVM 22's TOSA: `name %a, %b {key = value} : (types) -> types`."""

from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRLexer

from tosa_ext.dialects.base.properties import EnumAttr, Prop
from tosa_ext.errors import suggestion


def parse_attributes(parser: Parser, props: Mapping[str, Prop[Any]], hints: Mapping[str, str]) -> dict[str, Any]:
    """An optional `{...}`, in which an enumeration's case may stand bare. A key in `hints` is refused with its hint."""
    entries: dict[str, Attribute] = {}

    def parse_entry() -> None:
        start = parser.pos
        key = parser.expect(parser.parse_optional_identifier_or_str_literal, "expected an attribute name")
        if key in entries:
            parser.raise_error(f"duplicate attribute '{key}'", start)
        if key in hints:
            parser.raise_error(hints[key], start)
        enum = props[key].enum if key in props else None
        if parser.parse_optional_punctuation("=") is None:
            entries[key] = UnitAttr()
        elif enum and MLIRLexer.bare_identifier_regex.match(parser.lexer.input.content, parser.pos):
            entries[key] = enum.new(enum.parse_case(parser))
        elif (value := parser.parse_optional_attribute()) is not None:
            entries[key] = value
        else:
            unknown = "" if key in props else f", which the op does not have{suggestion(key, props)}"
            parser.raise_error(f"expected an attribute as the value of '{key}'{unknown}")

    parser.parse_optional_comma_separated_list(parser.Delimiter.BRACES, parse_entry)
    return entries


def print_attributes(printer: Printer, op: Operation) -> None:
    def print_entry(entry: tuple[str, Attribute]) -> None:
        key, value = entry
        printer.print_identifier_or_string_literal(key)
        if isinstance(value, EnumAttr) and key in op.properties:
            printer.print_string(f" = {value.data.value}")
        elif not isinstance(value, UnitAttr):
            printer.print_string(" = ")
            printer.print_attribute(value)

    if op.properties or op.attributes:
        printer.print_string(" {")
        printer.print_list(sorted((op.attributes | op.properties).items()), print_entry)
        printer.print_string("}")
