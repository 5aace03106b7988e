"""Branches and loops, which mean the same in every dialect."""

from collections.abc import Sequence
from typing import Self

from xdsl.ir import Region, SSAValue
from xdsl.irdl import traits_def, var_operand_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure

from tosa_ext.dialects.base.info import TensorInfo, tensor_type
from tosa_ext.dialects.base.op import TensorOp
from tosa_ext.dialects.base.syntax import print_attributes
from tosa_ext.errors import Error, require
from tosa_ext.shapes import compatible, element_count, join, meet


class _ControlOp(TensorOp):
    def moves_data(self) -> bool:
        return True


class YieldOp(_ControlOp):
    """Ends a region of a branch or a loop: `yield %a, %b : types`."""

    inputs = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        require(isinstance(self.parent_op(), TensorOp), "must end a region of a branch or a loop")
        return ()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = parser.parse_optional_undelimited_comma_separated_list(
            parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
        )
        entries = cls.parse_attributes(parser)
        if not operands:
            return cls.from_parsed((), (), entries)
        parser.parse_punctuation(":")
        start = parser.pos
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return cls.from_parsed(parser.resolve_operands(operands, types, start), (), entries)

    def print(self, printer: Printer) -> None:
        if self.inputs:
            printer.print_string(" ")
            printer.print_list(self.inputs, printer.print_operand)
        print_attributes(printer, self)
        if self.inputs:
            printer.print_string(" : ")
            printer.print_list(self.operand_types, printer.print_attribute)


class BranchOp(_ControlOp):
    """Operands: a condition, then the inputs of whichever of the two regions runs."""

    def infer(self, condition: TensorInfo, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        _check_condition(condition)
        for name, region in zip(("then", "else"), self.regions, strict=True):
            _check_same(f"the {name} region's arguments", _declared(_arguments(region)), "the inputs", inputs)
        then, otherwise = (_declared(yielded(region)) for region in self.regions)
        _check_same("the then region's results", then, "the else region's", otherwise)
        return [a.with_shape(join(a.shape, b.shape)) for a, b in zip(then, otherwise, strict=True)]

    def verify_types(self) -> None:
        for name, region in zip(("then", "else"), self.regions, strict=True):
            _check_same(f"the {name} region's results", _declared(yielded(region)), "the op's", _declared(self.results))


class LoopOp(_ControlOp):
    """Two regions, the condition and the body, which both take the values that the loop carries."""

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        condition, body = self.regions
        carried = _declared(yielded(body))
        for name, region in (("condition", condition), ("body", body)):
            arguments = _declared(_arguments(region))
            _check_same(f"the {name}'s arguments", arguments, "the inputs", inputs)
            _check_same(f"the {name}'s arguments", arguments, "the body's results", carried)
        tests = _declared(yielded(condition))
        require(len(tests) == 1, f"the condition must yield one value, got {len(tests)}")
        _check_condition(tests[0])
        return [
            first.with_shape(meet(join(first.shape, later.shape), tested.shape))
            for first, later, tested in zip(inputs, carried, _declared(_arguments(condition)), strict=True)
        ]


def yielded(region: Region) -> Sequence[SSAValue]:
    """The values that the region's last op yields. It raises `Error` unless the region is one block that ends so."""
    last = region.blocks[0].last_op if len(region.blocks) == 1 else None
    if not isinstance(last, YieldOp):
        raise Error("each region must be one block that ends with a yield")
    return last.operands


def _arguments(region: Region) -> Sequence[SSAValue]:
    yielded(region)
    return region.block.args


def _declared(values: Sequence[SSAValue]) -> list[TensorInfo]:
    return [TensorInfo.of_type(value.type) for value in values]


def _check_condition(condition: TensorInfo) -> None:
    if str(condition.element) != "i1" or element_count(condition.shape) not in (None, 1):
        raise Error(f"the condition must be one i1 element, got {tensor_type(condition.shape, condition.element)}")


def _check_same(what: str, these: Sequence[TensorInfo], other: str, those: Sequence[TensorInfo]) -> None:
    def listed(infos: Sequence[TensorInfo]) -> str:
        return "(" + ", ".join(str(tensor_type(info.shape, info.element)) for info in infos) + ")"

    if len(these) != len(those) or not all(
        a.element == b.element and compatible(a.shape, b.shape) for a, b in zip(these, those, strict=True)
    ):
        raise Error(f"{what} {listed(these)} must match {other} {listed(those)}")
