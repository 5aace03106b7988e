"""Reading and printing MLIR text."""

from tosa_ext.formats.mlir.parser import parse_module
from tosa_ext.formats.mlir.printer import print_module
from tosa_ext.formats.mlir.source import Source, add_excerpts, excerpts

__all__ = ["Source", "add_excerpts", "excerpts", "parse_module", "print_module"]
