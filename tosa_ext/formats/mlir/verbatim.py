"""Attributes and types that mean nothing to us, kept as they were written."""

from xdsl.dialects.builtin import BuiltinAttribute
from xdsl.ir import Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class VerbatimAttr(Data[str], BuiltinAttribute):
    name = "verbatim"

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.data, indent=0)

    print_parameter = print_builtin

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        raise NotImplementedError("it is in no dialect, so no name leads here")


class VerbatimType(VerbatimAttr, TypeAttribute):
    pass
