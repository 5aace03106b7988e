"""Expectations that make a function test itself, in IREE's spelling: `check.expect_eq(%a, %b) : T`."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, IntegerType, f32
from xdsl.irdl import operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from tosa_ext.dialects.base import (
    TENSOR,
    DenseAttr,
    OpSet,
    TensorInfo,
    TensorOp,
    attr_prop,
    float_prop,
    storage_of,
)
from tosa_ext.errors import Error, require
from tosa_ext.shapes import compatible

CHECK = OpSet()

_TOLERANCES = ("atol", "rtol")


class ExpectOp(TensorOp):
    """The syntax of all: `(operands[, constant][, atol X][, rtol Y]) {attributes} : the operands' type`."""

    def infer(self, *operands: TensorInfo) -> Sequence[TensorInfo]:
        return ()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        parser.parse_punctuation("(")
        operands = [parser.parse_unresolved_operand()]
        for _ in cls.get_irdl_definition().operands[1:]:
            parser.parse_punctuation(",")
            operands.append(parser.parse_unresolved_operand())
        entries = {}
        if "value" in cls.PROPS:
            parser.parse_punctuation(",", " and the expected value")
            entries["value"] = parser.parse_attribute()
        while unused := [key for key in _TOLERANCES if key in cls.PROPS and key not in entries]:
            if not parser.parse_optional_punctuation(","):
                break
            start = parser.pos
            if (key := parser.parse_identifier()) not in unused:
                parser.raise_error(f"expected {' or '.join(unused)}", start)
            number = parser.parse_number()
            if not abs(number) < 1e38:
                parser.raise_error(f"{key} is too large", start)
            entries[key] = FloatAttr(float(number), f32)
        parser.parse_punctuation(")")
        entries = cls.parse_attributes(parser) | entries
        parser.parse_punctuation(":", " and the operand's type")
        start = parser.pos
        types = [parser.parse_type()] * len(operands)
        return cls.from_parsed(parser.resolve_operands(operands, types, start), (), entries)

    def print(self, printer: Printer) -> None:
        with printer.in_parens():
            printer.print_list(self.operands, printer.print_operand)
            if "value" in self.properties:
                printer.print_string(", ")
                printer.print_attribute(self.properties["value"])
            for key in _TOLERANCES:
                if isinstance(tolerance := self.properties.get(key), FloatAttr):
                    printer.print_string(f", {key} ")
                    printer.print_float(tolerance.value.data, tolerance.type)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_attribute(self.operands[0].type)


class _ScalarExpectation(ExpectOp):
    operand = operand_def()

    def verify_types(self) -> None:
        require(isinstance(self.operand.type, IntegerType | IndexType), f"needs an integer, got {self.operand.type}")


class _TensorPair(ExpectOp):
    lhs = operand_def(TENSOR)
    rhs = operand_def(TENSOR)

    def verify_types(self) -> None:
        require(self.lhs.type == self.rhs.type, f"needs operands of one type, got {self.lhs.type} and {self.rhs.type}")
        super().verify_types()


class _TensorAndConstant(ExpectOp):
    lhs = operand_def(TENSOR)
    value = attr_prop(DenseAttr, "a dense tensor")

    def verify_types(self) -> None:
        given, stated = TensorInfo.of_type(self.lhs.type), self.value.type
        if storage_of(given.element) != stated.element_type or not compatible(given.shape, stated.get_shape()):
            raise Error(f"compares {self.lhs.type} with a constant of type {stated}")
        super().verify_types()


class Approximate(ExpectOp):
    """An element passes if `|actual - expected| <= atol + rtol * |expected|`."""

    atol = float_prop(default=1e-4)
    rtol = float_prop(default=0.0)

    def verify_types(self) -> None:
        element = TensorInfo.of_type(self.operands[0].type).element
        require(isinstance(element, AnyFloat), f"needs floats, got {element}; compare integers with check.expect_eq")
        require(0 <= self.atol < 1e38 and 0 <= self.rtol < 1e38, "atol and rtol must be finite and not negative")


@CHECK.op
class ExpectTrueOp(_ScalarExpectation):
    """Fails if an integer is zero."""

    name = "check.expect_true"


@CHECK.op
class ExpectFalseOp(_ScalarExpectation):
    """Fails unless an integer is zero."""

    name = "check.expect_false"


@CHECK.op
class ExpectAllTrueOp(ExpectOp):
    """Fails if any element of an integer tensor is zero."""

    name = "check.expect_all_true"
    operand = operand_def(TENSOR)

    def verify_types(self) -> None:
        element = TensorInfo.of_type(self.operand.type).element
        require(isinstance(element, IntegerType), f"needs integers, got {element}")


@CHECK.op
class ExpectEqOp(_TensorPair):
    """Fails unless two tensors have the same shape and bits; all NaNs count as one."""

    name = "check.expect_eq"


@CHECK.op
class ExpectEqConstOp(_TensorAndConstant):
    """`check.expect_eq` against a constant."""

    name = "check.expect_eq_const"


@CHECK.op
class ExpectAlmostEqOp(_TensorPair, Approximate):
    """Fails unless two float tensors agree within `atol + rtol * |rhs|`, by default 0.0001."""

    name = "check.expect_almost_eq"


@CHECK.op
class ExpectAlmostEqConstOp(_TensorAndConstant, Approximate):
    """`check.expect_almost_eq` against a constant."""

    name = "check.expect_almost_eq_const"
