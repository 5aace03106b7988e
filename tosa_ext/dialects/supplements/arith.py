"""Comparisons of tensors and vectors, which xDSL has only for scalars, and with the predicate in quotes."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, TensorType, UnrankedTensorType, VectorType, i1, i64
from xdsl.ir import Attribute
from xdsl.irdl import AnyAttr, IRDLOperation, ResultDef
from xdsl.parser import Parser

from tosa_ext.dialects.supplements.redefining import redefined
from tosa_ext.errors import require


class _ShapedComparison(IRDLOperation):
    PREDICATES: ClassVar[Sequence[str]]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, predicate = parser.pos, parser.parse_identifier_or_str_literal()
        if predicate not in cls.PREDICATES:
            parser.raise_error(f"expected one of {', '.join(cls.PREDICATES)}", start)
        parser.parse_punctuation(",")
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        properties: dict[str, Attribute] = {"predicate": IntegerAttr(cls.PREDICATES.index(predicate), i64)}
        if parser.parse_optional_keyword("fastmath"):
            properties["fastmath"] = arith.FastMathFlagsAttr(arith.FastMathFlagsAttr.parse_parameter(parser))
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type = parser.parse_type()
        resolved = parser.resolve_operands(operands, [type, type], start)
        return cls.create(
            operands=resolved, result_types=[_boolean_like(type)], properties=properties, attributes=attributes
        )

    def check_comparison(self) -> None:
        (left, right), predicate = self.operand_types, self.properties["predicate"]
        require(left == right, f"compares {left} with {right}")
        require(self.result_types[0] == _boolean_like(left), f"must have the result type {_boolean_like(left)}")
        known = isinstance(predicate, IntegerAttr) and 0 <= predicate.value.data < len(self.PREDICATES)
        require(known, f"has the unknown predicate {predicate}")


def _boolean_like(type: Attribute) -> Attribute:
    if isinstance(type, TensorType):
        return TensorType(i1, type.shape, type.encoding)
    if isinstance(type, VectorType):
        return VectorType(i1, type.shape, type.scalable_dims)
    return UnrankedTensorType(i1) if isinstance(type, UnrankedTensorType) else i1


@redefined(results=[("result", ResultDef(AnyAttr()))])
class ShapedCmpiOp(_ShapedComparison, arith.CmpiOp):
    PREDICATES = arith.CMPI_COMPARISON_OPERATIONS
    verify_ = _ShapedComparison.check_comparison


@redefined(results=[("result", ResultDef(AnyAttr()))])
class ShapedCmpfOp(_ShapedComparison, arith.CmpfOp):
    PREDICATES = arith.CMPF_COMPARISON_OPERATIONS
    verify_ = _ShapedComparison.check_comparison


OPS = [ShapedCmpiOp, ShapedCmpfOp]
