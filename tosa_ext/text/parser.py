"""xDSL's parser, with locations and our dense attribute."""

from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr, UnknownLoc
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from tosa_ext.dialects.base import DenseAttr, dtype_of
from tosa_ext.errors import Error
from tosa_ext.text.source import Source


class _Parser(Parser):
    source: Source

    def parse_operation(self) -> Operation:
        file, (line, column) = self.source.file, self.source.position(self.pos)
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            op.location = FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))
        return op

    def _parse_builtin_dense_attr(self) -> Any:
        stock = super()._parse_builtin_dense_attr()
        element = stock.get_element_type()
        return DenseAttr.of(np.array(stock.get_values()).astype(dtype_of(element)).reshape(stock.get_shape()), element)


def parse_module(context: Context, source: Source) -> ModuleOp:
    """Parse without verifying."""
    try:
        parser = _Parser(context, source.text, source.name)
        parser.source = source
        return parser.parse_module()
    except ParseError as error:
        raise Error(error.msg, source.place(error.span.start)) from None
