"""`arith.constant`: xDSL's op, which is also a constant to our shape rules and keeps a splat or a resource as it is."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from xdsl.dialects.arith import ConstantOp as XdslConstantOp
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, VectorType
from xdsl.ir import Attribute
from xdsl.irdl import result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from tosa_ext.dialects import base
from tosa_ext.dialects.base import DenseAttr, OpSet, Prop, TensorInfo, dtype_of
from tosa_ext.dialects.base.literals import from_float
from tosa_ext.dialects.base.op_set import define_op
from tosa_ext.dialects.base.properties import REQUIRED
from tosa_ext.dialects.base.xdsl_dense import DENSE_KINDS, own_dense, xdsl_dense
from tosa_ext.errors import Error
from tosa_ext.kernels import Array

ARITH = OpSet()

_VALUES = (*DENSE_KINDS, IntegerAttr, FloatAttr)
_EXPECTED = "an integer, a float or a dense tensor"


def _as_xdsl_expects(value: Attribute) -> Attribute:
    return xdsl_dense(value) if isinstance(value, DenseAttr) and not value.is_elided else value


@define_op
class _OwnConstantOp(base.ConstantOp):
    name = "arith.constant"
    result = result_def()
    value: Any = Prop(
        _EXPECTED, lambda value: isinstance(value, _VALUES), _as_xdsl_expects, lambda same: same, REQUIRED
    )

    def dense(self) -> DenseAttr:
        value = self.properties["value"]
        if isinstance(value, FloatAttr):
            return DenseAttr.of(from_float(value.value.data, value.type).reshape(()), value.type)
        if isinstance(value, IntegerAttr):
            return DenseAttr.of(np.array(value.value.data).astype(dtype_of(value.type)), value.type)
        return own_dense(value)

    def array(self) -> Array:
        return self.dense().array()

    def fold(self) -> Sequence[Attribute]:
        return [self.properties["value"]]

    def inferred(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        """`verify_types` holds the result to the value's type, which may be a vector; shape rules know none."""
        type = self.result.type
        return [TensorInfo(None, type.element_type) if isinstance(type, VectorType) else self.infer()]

    def infer(self) -> TensorInfo:
        return TensorInfo.of_type(self.result.type)

    def verify_types(self) -> None:
        value: Any = self.properties["value"]
        if value.type != self.result.type:
            raise Error(f"has a value of type {value.type}, but its result type is {self.result.type}")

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
        printer.print_attribute(self.properties["value"])


class ArithConstantOp(_OwnConstantOp, XdslConstantOp):
    """A constant scalar, vector or tensor."""

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        super().verify_()


ARITH.ops.append(ArithConstantOp)
