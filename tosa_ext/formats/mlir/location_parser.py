"""Reading `loc(...)` in every form that mlir-opt prints, and giving each op a position."""

from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    ArrayAttr,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import BlockArgument, Operation
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from tosa_ext.dialects.base import place_of
from tosa_ext.dialects.base.unverified import unverified
from tosa_ext.formats.mlir.attribute_parser import AttributeParser
from tosa_ext.formats.mlir.source import Source


class LocationParser(AttributeParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._file = StringAttr(source.file())
        self._stand_ins: dict[int, tuple[LocationAttr, Span]] = {}
        """By identity, the locations that stand for an alias which the file defines further down."""
        self._waiting: list[tuple[Operation | BlockArgument, Span, int]] = []

    def parse_trailing_location(self) -> LocationAttr | None:
        """The location of an op or an argument, to be passed to `locate`."""
        kind = self.token.kind
        if kind != MLIRTokenKind.BARE_IDENT or not self.parse_optional_keyword("loc"):
            return None
        with self.in_parens():
            if self.token.kind != MLIRTokenKind.HASH_IDENT:
                return self.parse_location_body()
            stand_in = UnknownLoc()
            self._stand_ins[id(stand_in)] = stand_in, self.take().span
            return stand_in

    def locate(self, target: Operation | BlockArgument, written: LocationAttr | None, offset: int) -> None:
        """Give it the location that was written, with its position in the text if that has none."""
        if id(written) in self._stand_ins:
            self._waiting.append((target, self._stand_ins.pop(id(written))[1], offset))
            return
        line, column = self.source.position(offset)
        position = unverified(
            FileLineColLoc,
            filename=self._file,
            line=unverified(IntAttr, data=line),
            column=unverified(IntAttr, data=column),
        )
        if written is None or isinstance(written, UnknownLoc):
            target.location = position
        elif place_of(written).line:
            target.location = written
        elif isinstance(written, NameLoc) and isinstance(written.location, NoneAttr | UnknownLoc):
            target.location = NameLoc(written.desc, position)
        elif isinstance(written, NameLoc):
            inner = written.location
            parts = cast(ArrayAttr, inner.locations).data if isinstance(inner, FusedLoc) else (inner,)
            target.location = NameLoc(written.desc, FusedLoc(ArrayAttr((position, *parts)), NoneAttr()))
        else:
            target.location = FusedLoc(ArrayAttr((position, written)), NoneAttr())

    def resolve_location_aliases(self) -> None:
        for target, name, offset in self._waiting:
            self.locate(target, self._location_alias(name), offset)

    def _location_alias(self, name: Span) -> LocationAttr:
        location = self.alias(name.text, name.start)
        if not isinstance(location, LocationAttr):
            self.raise_error(f"'{name.text}' is not a location", name)
        return location

    def parse_location_body(self) -> LocationAttr:
        if self.token.kind == MLIRTokenKind.HASH_IDENT:
            return self._location_alias(self.take().span)
        with self.nested():
            if self.parse_optional_keyword("fused"):
                metadata = self.parse_optional_comma_separated_list(self.Delimiter.ANGLE, self.parse_attribute)
                parts = self.parse_comma_separated_list(self.Delimiter.SQUARE, self.parse_location_body)
                return FusedLoc(ArrayAttr(parts), metadata[0] if metadata else NoneAttr())
            start, raw = self.pos, self.parse_optional_bytes_literal()
            # A file's name need not be UTF-8.
            file = self.parse_optional_str_literal() if raw is None else raw.decode(errors="surrogateescape")
            if file is not None and self.parse_optional_punctuation(":"):
                return self._parse_position(file)
            self.move_to(start)
            return super().parse_location_body()

    def _parse_position(self, file: str) -> LocationAttr:
        """`line`, `line:column` or a range, of which xDSL can hold only the start."""
        line = self.parse_integer(allow_boolean=False, allow_negative=False)
        column = self.parse_integer(False, False) if self.parse_optional_punctuation(":") else 0
        if self.parse_optional_keyword("to"):
            self.parse_optional_integer(allow_boolean=False, allow_negative=False)
            self.parse_punctuation(":")
            self.parse_integer(allow_boolean=False, allow_negative=False)
        return FileLineColLoc(StringAttr(file), IntAttr(line), IntAttr(column))
