"""Reading types and attributes: within the limits, quickly, and passing those of other tools through."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DictionaryAttr,
    FunctionType,
    NoneType,
    TensorType,
    UnrankedTensorType,
    UnregisteredAttr,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext import limits
from tosa_ext.dialects.verbatim import VerbatimAttr, VerbatimType
from tosa_ext.dialects.xdsl_seam import OpenParser
from tosa_ext.errors import Error, require, suggestion
from tosa_ext.formats.mlir.lexer import SPACE, Lexer
from tosa_ext.formats.mlir.source import Source

T = TypeVar("T")

_ANGLED = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_REPEATED_TYPE = re.compile(rf"(?:tensor|![\w.]++){_ANGLED}")
_REPEATED_SIGNATURE = re.compile(rf"\([^()]*+\) -> {_REPEATED_TYPE.pattern}")
_REPEATED_ATTRIBUTE = re.compile(
    rf"-?[0-9][\w.+-]*+ : [\w$.]++|array{_ANGLED}|dense<[^<>]{{0,200}}+> : tensor{_ANGLED}"
)
_DIMENSION = re.compile(rf"([0-9]++|\?){SPACE.pattern}x{SPACE.pattern}")
_OPAQUE_NAME = re.compile(r"<\s*+([\w$.]*+)")
_VERBATIM_BUILTINS = ("sparse", "opaque")
_LAYOUT_BUILTINS = ("affine_map", "affine_set", "strided")
_BUILTIN_PARAMETERS = ("builtin.int", "builtin.float_data", "builtin.signedness")
_LONGEST_ALIAS = 2**20


class AttributeParser(OpenParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, "")
        self.source = source
        self._parsed_by_text: dict[str, Any] = {}
        self._depth = self._deepest = 0
        self._max_depth = limits.NESTING.value
        self._alias_extents: dict[str, tuple[int, int]] = {}
        """The depth and the length of each alias's value, with the aliases in it written out."""
        self._expansion: int | None = None
        """Within an alias's definition: the length of the aliases that it has used so far."""
        self.in_xdsl_op = False
        """Whether the op that is being read is one of xDSL's, which needs xDSL's attributes."""
        self._open_types = 0

    def start(self) -> None:
        lexer = Lexer(Input(self.source.text, self.source.name))
        lexer.pos = int(self.source.text.startswith("\N{BYTE ORDER MARK}"))
        self.start_with(lexer)

    @contextmanager
    def nested(self, levels: int = 1) -> Iterator[None]:
        self._depth += levels
        self._deepest = max(self._deepest, self._depth)
        if self._depth > self._max_depth:
            limits.NESTING.check(self._depth)
        try:
            yield
        finally:
            self._depth -= levels

    @contextmanager
    def errors_at(self, position: int) -> Iterator[None]:
        try:
            yield
        except Error as error:
            self.raise_error(error.message, position)

    def parse_optional_type(self) -> TypeAttribute | None:
        self._open_types += 1
        try:
            return self._parse_once(_REPEATED_TYPE, super().parse_optional_type)
        finally:
            self._open_types -= 1

    def parse_function_type(self) -> FunctionType:
        return self._parse_once(_REPEATED_SIGNATURE, super().parse_function_type)

    def parse_optional_attribute(self) -> Attribute | None:
        return self._parse_once(_REPEATED_ATTRIBUTE, super().parse_optional_attribute)

    def _parse_once(self, pattern: re.Pattern[str], parse: Callable[[], T]) -> T:
        """Parse each spelling once: a model repeats a few types thousands of times."""
        text = self.source.text
        match = pattern.match(text, self.pos) if self._expansion is None else None
        if match and match[0] in self._parsed_by_text:
            self.move_to(match.end())
            known: T = self._parsed_by_text[match[0]]
            return known
        with self.nested():
            parsed = parse()
        # A bracket in a comment or a string can end the match in the wrong place.
        if match and match.end() <= self.pos and SPACE.fullmatch(text, match.end(), self.pos):
            self._parsed_by_text[match[0]] = parsed
        return parsed

    def parse_ranked_shape(self) -> tuple[list[int], Attribute]:
        dims, position = [], self.pos
        while match := _DIMENSION.match(self.source.text, position):
            if match[1] != "?" and (len(match[1]) > 19 or int(match[1]) >= 2**63):
                self.raise_error("this dimension does not fit in 64 bits", position)
            dims.append(DYNAMIC_INDEX if match[1] == "?" else int(match[1]))
            position = match.end()
        limits.RANK.check(len(dims))
        self.move_to(position)
        return dims, self.expect(self.parse_optional_type, "expected a dimension and 'x', or an element type")

    def parse_tensor_body(self) -> TensorType | UnrankedTensorType:
        start, tensor = self.pos, super().parse_tensor_body()
        if isinstance(tensor.element_type, TensorType | UnrankedTensorType | FunctionType | NoneType):
            self.raise_error(f"invalid tensor element type {tensor.element_type}", start)
        return tensor

    def parse_optional_builtin_attribute(self) -> Attribute | None:
        start, token = self.pos, self.token
        kind, parse = token.kind, super().parse_optional_builtin_attribute
        if kind == MLIRTokenKind.L_BRACE:
            # Directly, so that the deepest nesting allowed fits in Python's stack.
            return DictionaryAttr(self.parse_optional_dictionary_attr_dict())
        if self.parse_optional_keyword_in(_VERBATIM_BUILTINS):
            return self._parse_verbatim(start, is_type=False)
        if kind == MLIRTokenKind.BARE_IDENT and token.text in _LAYOUT_BUILTINS:
            return self._parse_with_xdsl(start, parse, is_type=False)
        attribute = parse()
        if kind == MLIRTokenKind.STRING_LIT and self.parse_optional_punctuation(":"):
            return VerbatimAttr(f"{attribute} : {self.parse_type()}")
        return attribute

    def parse_dialect_attribute(self, name: str, is_type: bool) -> Attribute:
        text, parse = self.source.text, partial(super().parse_dialect_attribute, name, is_type)
        spelling = ("!" if is_type else "#") + name
        start = text.rfind(spelling, 0, self.pos)
        if "." not in name:
            if not (opaque := _OPAQUE_NAME.match(text, self.pos)):
                return self.alias(spelling, start)
            name += f".{opaque[1]}"
        known = self.ctx.get_optional_type(name) if is_type else self.ctx.get_optional_attr(name)
        # xDSL's names for its builtin attributes are not MLIR's. It prints them only for the parameters of others.
        if (
            known is None
            or issubclass(known, UnregisteredAttr)
            or (name.startswith("builtin.") and name not in _BUILTIN_PARAMETERS)
        ):
            refuse_retired(name)
            return self._parse_verbatim(start, is_type)
        return self._parse_with_xdsl(start, parse, is_type) if is_from_xdsl(known) else parse()

    def _parse_with_xdsl(self, start: int, parse: Callable[[], Attribute | None], is_type: bool) -> Attribute:
        """Keep the text as it was written if xDSL cannot read it, or would print it differently.

        An attribute that an op of xDSL's, a type or an alias needs is parsed even if it then prints differently.
        """
        try:
            attribute = parse()
            is_needed = self.in_xdsl_op or self._open_types or self._expansion is not None
            if attribute is not None and (
                is_needed or _without_spaces(self.source.text[start : self.pos]) == _without_spaces(str(attribute))
            ):
                return attribute
        except (Error, RecursionError, MemoryError):
            raise
        except Exception:
            pass
        self.move_to(start)
        self.take()
        return self._parse_verbatim(start, is_type)

    def _parse_verbatim(self, start: int, is_type: bool) -> Attribute:
        name = Lexer(Input(self.source.text[start : self.pos], "")).lex().text
        body = f"<{self.parse_balanced_text()}>" if self.token.kind == MLIRTokenKind.LESS else ""
        if is_type:
            return VerbatimType(name + body)
        return VerbatimAttr(name + body + (f" : {self.parse_type()}" if self.parse_optional_punctuation(":") else ""))

    def parse_alias_definition(self) -> None:
        start, name = self.pos, self.take().text
        if name in self.attribute_aliases or "." in name:
            self.raise_error(f"'{name}' cannot be an alias: it is defined already, or has a dot", start)
        self.parse_punctuation("=", " after an alias's name")
        self._expansion = self._deepest = 0
        self.attribute_aliases[name] = self.parse_type() if name.startswith("!") else self.parse_attribute()
        # Aliases of aliases can double a value's size on each line.
        require(
            self._expansion <= max(_LONGEST_ALIAS, len(self.source.text)),
            f"'{name}' stands for {self._expansion} characters, which is more than the whole file",
        )
        self._alias_extents[name] = self._deepest - 1, self._expansion + self.pos - start
        self._expansion = None

    def alias(self, name: str, position: int) -> Attribute:
        if name not in self.attribute_aliases:
            self.raise_error(f"undefined alias '{name}'{suggestion(name, self.attribute_aliases)}", position)
        depth, length = self._alias_extents[name]
        if self._expansion is not None:
            self._expansion += length
        with self.nested(depth):
            return self.attribute_aliases[name]


def is_from_xdsl(kind: type) -> bool:
    """Whether xDSL defines this class of op or attribute, or we define it in xDSL's manner."""
    return kind.__module__.startswith(("xdsl.", "tosa_ext.dialects.supplements."))


def _without_spaces(text: str) -> str:
    return SPACE.sub("", text)


def refuse_retired(name: str) -> None:
    """Say so if an unknown op or attribute is one of an older TOSA."""
    if name.startswith("tosa."):
        from tosa_ext.dialects.tosa.legacy import RETIRED

        require(name not in RETIRED, RETIRED.get(name, ""))
