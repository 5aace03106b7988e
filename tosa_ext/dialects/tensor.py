"""`tensor.cast`: xDSL's op, with a shape rule."""

from typing import Self

from xdsl.dialects.tensor import CastOp as XdslCastOp
from xdsl.irdl import operand_def, result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from tosa_ext.dialects.base import TENSOR, OpSet, TensorInfo
from tosa_ext.dialects.base.simplify import SimplifiableOp

TENSOR_OPS = OpSet()


@TENSOR_OPS.op
class CastOp(SimplifiableOp, XdslCastOp):
    """The same tensor, under a type that says more or less of its shape."""

    name = "tensor.cast"
    source = operand_def(TENSOR)
    dest = result_def(TENSOR)
    assembly_format = None  # type: ignore[assignment]

    def infer(self, x: TensorInfo) -> TensorInfo:
        return x

    def moves_data(self) -> bool:
        return True

    def is_identity(self) -> bool:
        return True

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        source = parser.parse_unresolved_operand()
        entries = cls.parse_attributes(parser)
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(source, parser.parse_type())
        parser.parse_keyword("to")
        return cls.from_parsed([operand], [parser.parse_type()], entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.source)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.source.type} to {self.dest.type}")
