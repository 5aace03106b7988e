"""All use of xDSL's private names. When a release of xDSL moves one, this is the one file to change."""

import re
from collections.abc import Callable
from typing import Any

from xdsl.dialect_interfaces import DialectInterface
from xdsl.dialects.builtin import LocationAttr, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind


def set_name_unchecked(value: SSAValue, name: str) -> None:
    value._name = name


def interfaces_of(dialect: Dialect) -> list[DialectInterface]:
    return dialect._interfaces


class OpenParser(Parser):
    """xDSL's parser, with public names for the steps that ours calls or replaces."""

    # xDSL takes any width, and then computes 2 to that power.
    _builtin_integer_type_regex = re.compile(r"[su]?i([0-9]{1,4})$")

    def start_with(self, lexer: MLIRLexer) -> None:
        self._parser_state = ParserState(lexer)

    @property
    def token(self) -> MLIRToken:
        return self._parser_state.current_token

    def take(self) -> MLIRToken:
        return self._consume_token()

    def take_optional(self, *kinds: MLIRTokenKind) -> MLIRToken | None:
        return self._parse_optional_token_in(kinds)

    def take_expected(self, kind: MLIRTokenKind, message: str) -> MLIRToken:
        return self._parse_token(kind, message)

    def move_to(self, position: int) -> None:
        self._resume_from(position)

    def parse_result_names(self) -> list[tuple[Span, int]]:
        """`%a, %b:2 =`, if it is there: each name with the number of results that it stands for."""
        return self._parse_op_result_list()

    def parse_balanced_text(self) -> str:
        """What stands between `<` and its `>`."""
        return self._parse_dialect_symbol_body()

    # The steps that a subclass may replace. Each is xDSL's own until it does.

    def parse_tensor_body(self) -> TensorType | UnrankedTensorType:
        return super()._parse_tensor_attrs()

    def parse_optional_builtin_attribute(self) -> Attribute | None:
        return super()._parse_optional_builtin_attr()

    def parse_dialect_attribute(self, name: str, is_type: bool) -> Attribute:
        """What follows `!name` or `#name`."""
        parse: Callable[..., Attribute] = super()._parse_extended_type_or_attribute
        return parse(name, is_type)

    def parse_array_body(self) -> Attribute | None:
        return super()._parse_builtin_densearray_attr()

    def parse_dense_body(self) -> Attribute:
        return super()._parse_builtin_dense_attr()

    def parse_dense_resource_body(self) -> Attribute:
        return super()._parse_builtin_dense_resource_attr()

    def parse_location_body(self) -> LocationAttr:
        return super()._parse_location()

    # xDSL's calls, led to those steps.

    def _parse_tensor_attrs(self) -> TensorType | UnrankedTensorType:
        return self.parse_tensor_body()

    def _parse_optional_builtin_attr(self) -> Attribute | None:
        return self.parse_optional_builtin_attribute()

    def _parse_extended_type_or_attribute(self, attr_or_dialect_name: str, is_type: bool) -> Any:
        return self.parse_dialect_attribute(attr_or_dialect_name, is_type)

    def _parse_builtin_densearray_attr(self) -> Any:
        return self.parse_array_body()

    def _parse_builtin_dense_attr(self) -> Any:
        return self.parse_dense_body()

    def _parse_builtin_dense_resource_attr(self) -> Any:
        return self.parse_dense_resource_body()

    def _parse_location(self) -> LocationAttr:
        return self.parse_location_body()
