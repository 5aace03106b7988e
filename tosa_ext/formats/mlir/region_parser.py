"""Reading regions and their blocks, and what the names of values stand for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from xdsl.context import Context
from xdsl.ir import Block, Region, SSAValue
from xdsl.parser import ForwardDeclaredValue, Parser, UnresolvedOperand
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.dialects.value_names import set_name
from tosa_ext.formats.mlir.lexer import VALUE_NAME
from tosa_ext.formats.mlir.location_parser import LocationParser
from tosa_ext.formats.mlir.source import Source

T = TypeVar("T")

# Most of an op's tokens are in these, and reading them one at a time is slow.
_OPERANDS = rf"{VALUE_NAME.pattern}(?:, {VALUE_NAME.pattern})*+"
_ONE_RESULT = re.compile(rf"{VALUE_NAME.pattern} =")
_OPERANDS_IN_PARENS = re.compile(rf"\({_OPERANDS}\)")
_BARE_OPERANDS = re.compile(rf"{_OPERANDS}(?= [:{{])")


class RegionParser(LocationParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._early_uses: dict[str, list[tuple[UnresolvedOperand, SSAValue]]] = defaultdict(list)
        """The uses of each name that is not defined yet, with the values that stand in."""
        self._labels: dict[str, Block] = {}
        self._awaited_labels: dict[str, Span] = {}

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        """xDSL's copies all the names in scope for each region."""
        if not self.parse_optional_punctuation("{"):
            return None
        region, outer = Region(), (len(self.ssa_values), self._labels, self._awaited_labels)
        self._labels, self._awaited_labels = {}, {}
        with self.nested():
            if self.token.kind == MLIRTokenKind.CARET_IDENT:
                if arguments:
                    self.raise_error("a region whose arguments are named before it cannot start with a label")
            elif arguments is not None or self.token.kind != MLIRTokenKind.R_BRACE:
                region.add_block(self._parse_ops(Block(), arguments or ()))
            while label := self.take_optional(MLIRTokenKind.CARET_IDENT):
                region.add_block(self._parse_labelled_block(label.span))
        self.take_expected(MLIRTokenKind.R_BRACE, "expected an op or '}'")
        for name, use in self._awaited_labels.items():
            self.raise_error(f"reference to an undefined block '{name}'", use)
        count, self._labels, self._awaited_labels = outer
        while len(self.ssa_values) > count:
            self.ssa_values.popitem()
        return region

    def _parse_labelled_block(self, label: Span) -> Block:
        if label.text in self._labels and self._awaited_labels.pop(label.text, None) is None:
            self.raise_error(f"redefinition of block '{label.text}'", label)
        arguments = self.parse_optional_comma_separated_list(self.Delimiter.PAREN, self._parse_block_argument)
        self.parse_punctuation(":")
        return self._parse_ops(self._labels.setdefault(label.text, Block()), arguments or ())

    def _parse_block_argument(self) -> Parser.Argument:
        argument = self.parse_argument()
        argument.location = self.parse_trailing_location()
        return argument

    def _parse_ops(self, block: Block, arguments: Sequence[Parser.Argument]) -> Block:
        for index, argument in enumerate(arguments):
            value = block.insert_arg(argument.type, index)
            self.define(argument.name, (value,))
            self.locate(value, argument.location, argument.name.start)
        while (op := self.parse_optional_operation()) is not None:
            block.add_op(op)
        return block

    def parse_optional_successor(self) -> Block | None:
        if (label := self.take_optional(MLIRTokenKind.CARET_IDENT)) is None:
            return None
        if label.text not in self._labels:
            self._labels[label.text], self._awaited_labels[label.text] = Block(), label.span
        return self._labels[label.text]

    def parse_result_names(self) -> list[tuple[Span, int]]:
        if match := _ONE_RESULT.match(self.source.text, self.pos):
            name = self.token.span
            self.move_to(match.end())
            return [(name, 1)]
        return super().parse_result_names()

    def parse_op_args_list(self) -> list[UnresolvedOperand]:
        return self._parse_plain_operands(_OPERANDS_IN_PARENS) or super().parse_op_args_list()

    def parse_optional_undelimited_comma_separated_list(
        self, parse_optional: Callable[[], T | None], parse: Callable[[], T]
    ) -> list[T] | None:
        if parse == self.parse_unresolved_operand and (operands := self._parse_plain_operands(_BARE_OPERANDS)):
            return cast(list[T], operands)
        return super().parse_optional_undelimited_comma_separated_list(parse_optional, parse)

    def _parse_plain_operands(self, pattern: re.Pattern[str]) -> list[UnresolvedOperand]:
        """A list as printers write it, in one step. For any other, nothing is read and the list is empty."""
        text, input = self.source.text, self.lexer.input
        match = pattern.match(text, self.pos)
        if match is None:
            return []
        self.move_to(match.end())
        return [UnresolvedOperand(Span(*name.span(), input), 0) for name in VALUE_NAME.finditer(text, *match.span())]

    def define(self, span: Span, values: Sequence[SSAValue]) -> None:
        name = span.text[1:]
        if name in self.ssa_values:
            self.raise_error(f"redefinition of SSA value '%{name}'", span)
        self.ssa_values[name] = tuple(values)
        for value in values:
            set_name(value, name)
        for operand, stand_in in self._early_uses.pop(name, ()):
            stand_in.replace_all_uses_with(self.resolve_operand(operand, stand_in.type))

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> SSAValue[Any]:
        name = operand.span.text
        values = self.ssa_values.get(name[1:])
        if values is None:
            self._early_uses[name[1:]].append((operand, stand_in := ForwardDeclaredValue(type)))
            return stand_in
        if operand.index >= len(values):
            self.raise_error(f"'{name}' has {len(values)} results, so there is no #{operand.index}", operand.span)
        value = values[operand.index]
        if value.type is not type and value.type != type:
            self.raise_error(f"'{name}' has type {value.type}, but is used as {type}", operand.span)
        return value

    def require_definitions(self, start: int = 0) -> None:
        """Each name that was used from this position on must be defined by now."""
        for name, uses in self._early_uses.items():
            if uses[0][0].span.start >= start:
                self.raise_error(f"use of undeclared SSA value name '%{name}'", uses[0][0].span)
        for name, use in () if start else self._awaited_labels.items():
            self.raise_error(f"reference to an undefined block '{name}'", use)
