"""Attributes and types that mean nothing to us, kept as they were written."""

import re

from xdsl.dialects.builtin import BuiltinAttribute
from xdsl.ir import Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import StringLiteral

_SYMBOL = re.compile(r'@(?:"(?:[^"\\]|\\["nt\\]|\\[0-9a-fA-F]{2})*+"|[\w$.]++)')
_SYMBOL_PATH = re.compile(rf"{_SYMBOL.pattern}(?:\s*+::\s*+{_SYMBOL.pattern})*+")


class VerbatimAttr(Data[str], BuiltinAttribute):
    name = "verbatim"

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.data, indent=0)

    print_parameter = print_builtin

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        raise NotImplementedError("it is in no dialect, so no name leads here")

    def symbol_paths(self) -> list[list[str]]:
        """All in the text that may refer to a symbol: `@a::@b` gives `["a", "b"]`."""
        return [list(map(_symbol_name, _SYMBOL.findall(path))) for path in _SYMBOL_PATH.findall(self.data)]


class VerbatimType(VerbatimAttr, TypeAttribute):
    pass


def _symbol_name(symbol: str) -> str:
    if symbol[1] != '"':
        return symbol[1:]
    return StringLiteral(1, len(symbol), Input(symbol, "")).bytes_contents.decode(errors="replace")
