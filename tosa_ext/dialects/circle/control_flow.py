"""Branches and loops. A model's subgraphs become their regions."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.ir import Region
from xdsl.irdl import operand_def, region_def, traits_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, RecursiveMemoryEffect

from tosa_ext.dialects import base
from tosa_ext.dialects.base import TENSOR
from tosa_ext.dialects.circle.base import CIRCLE, CircleOp
from tosa_ext.dialects.circle.operators import Builtin


class TwoRegionOp(CircleOp):
    """`name %operands : type { first region } KEYWORD { second region }`."""

    outputs = var_result_def(TENSOR)
    traits = traits_def(RecursiveMemoryEffect())

    KEYWORD: ClassVar[str]

    @classmethod
    def parse_regions(cls, parser: Parser) -> Sequence[Region]:
        first = parser.parse_region()
        parser.parse_keyword(cls.KEYWORD)
        return first, parser.parse_region()

    def print_regions(self, printer: Printer) -> None:
        for text, region in zip((" ", f" {self.KEYWORD} "), self.regions, strict=True):
            printer.print_string(text)
            printer.print_region(region)


@CIRCLE.op
class IfOp(base.BranchOp, TwoRegionOp):
    """Runs one of two regions on the inputs, as the condition says; the regions may also use outer values."""

    name = "circle.if"
    OPERATOR = Builtin("IF", "IfOptions", subgraphs=("then_subgraph_index", "else_subgraph_index"))
    condition = operand_def(TENSOR)
    inputs = var_operand_def(TENSOR)
    then_region = region_def()
    else_region = region_def()

    KEYWORD: ClassVar[str] = "else"


@CIRCLE.op
class WhileOp(base.LoopOp, TwoRegionOp):
    """Runs the second region for as long as the first yields true."""

    name = "circle.while"
    OPERATOR = Builtin("WHILE", "WhileOptions", subgraphs=("cond_subgraph_index", "body_subgraph_index"))
    inputs = var_operand_def(TENSOR)
    condition = region_def()
    body = region_def()
    traits = traits_def(IsolatedFromAbove())

    KEYWORD: ClassVar[str] = "do"


@CIRCLE.op
class YieldOp(base.YieldOp, CircleOp):
    """Ends a region of a branch, a loop or a composite with its results."""

    name = "circle.yield"
