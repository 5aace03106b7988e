"""`arith.constant`, for self-checking tests. xDSL's `arith` is slow to import, and has its own `dense`."""

from typing import Self

import numpy as np
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute
from xdsl.irdl import result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from tosa_ext.dialects import base
from tosa_ext.dialects.base import DenseAttr, OpSet, Prop, dtype_of
from tosa_ext.dialects.base.properties import REQUIRED
from tosa_ext.errors import Error

ARITH = OpSet()

_VALUES = (DenseAttr, IntegerAttr, FloatAttr)
_EXPECTED = "an integer, a float or a dense tensor"


@ARITH.op
class ConstantOp(base.ConstantOp):
    """A constant scalar or tensor."""

    name = "arith.constant"
    result = result_def()
    value: Prop[DenseAttr | IntegerAttr | FloatAttr] = Prop(
        _EXPECTED, lambda value: isinstance(value, _VALUES), lambda same: same, lambda same: same, REQUIRED
    )

    def dense(self) -> DenseAttr:
        value = self.value
        if isinstance(value, DenseAttr):
            return value
        return DenseAttr.of(np.array(value.value.data).astype(dtype_of(value.type)), value.type)

    def verify_types(self) -> None:
        if self.value.type != self.result.type:
            raise Error(f"has a value of type {self.value.type}, but its result type is {self.result.type}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries: dict[str, Attribute] = cls.parse_attributes(parser)
        start = parser.pos
        value = parser.parse_attribute()
        if not isinstance(value, _VALUES):
            parser.raise_error(f"expected {_EXPECTED}", start)
        return cls.from_parsed((), [value.type], entries | {"value": value})

    def print(self, printer: Printer) -> None:
        printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        printer.print_attribute(self.value)
