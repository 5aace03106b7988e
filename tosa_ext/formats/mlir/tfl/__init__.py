"""Reading TFLite's `tfl` dialect as `circle`.

The parser leaves each `tfl` op as an unknown op. Once the whole file is read, `convert_tfl` replaces them.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tosa_ext.dialects.base import attach
from tosa_ext.dialects.unregistered import UnknownOp
from tosa_ext.errors import Error
from tosa_ext.formats.mlir.tfl.functions import convert_types, name_inputs_and_outputs, name_signature
from tosa_ext.formats.mlir.tfl.ops import TflConverter
from tosa_ext.formats.mlir.tfl.state import VariableTensors


def convert_tfl(context: Context, module: ModuleOp, ops: Sequence[UnknownOp]) -> None:
    """`ops` are in the order in which their text ends, so each comes after those inside it."""
    functions = [op for op in module.walk() if isinstance(op, FuncOp)]
    converter = TflConverter(context, functions)
    _for_each(module.walk(), convert_types)
    _for_each(ops, converter.convert)
    _for_each(converter.converted, VariableTensors().convert)
    _for_each(functions, name_signature)
    _for_each(functions, name_inputs_and_outputs)


def _for_each(ops: Iterable[Operation], convert: Callable[[Any], None]) -> None:
    for op in ops:
        try:
            convert(op)
        except Error as error:
            raise attach(error, op) from None
