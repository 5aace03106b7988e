"""Reading and printing MLIR text."""

from tosa_ext.text.parser import parse_module
from tosa_ext.text.printer import print_module

__all__ = ["parse_module", "print_module"]
