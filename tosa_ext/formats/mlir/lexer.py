"""xDSL's tokens from one regular expression. Its own lexer is slow, and hangs on a string that is not closed."""

import re
from typing import NoReturn

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

SPACE = re.compile(r"(?:[ \t\r\n]++|//[^\n\r]*+)*+")

_SUFFIX = r"(?:[0-9]{1,400}+|[a-zA-Z$._-][a-zA-Z0-9$._-]*+)"
VALUE_NAME = re.compile("%" + _SUFFIX)
_PATTERNS = {
    "punctuation": r"->|\.\.\.|\{-\#|\#-\}|[-:,=<>{}()\[\]+?/*|]",
    "PERCENT_IDENT": VALUE_NAME.pattern,
    "BARE_IDENT": r"[a-zA-Z_][a-zA-Z0-9_$.]*+",
    "FLOAT_LIT": r"[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?",
    # Python refuses to convert thousands of digits; the longest that any type needs is far less.
    "INTEGER_LIT": r"0x[0-9a-fA-F]{1,400}|[0-9]{1,400}+(?![0-9])",
    "string": '@?"',
    "HASH_IDENT": r"\#" + _SUFFIX,
    "EXCLAMATION_IDENT": "!" + _SUFFIX,
    "CARET_IDENT": r"\^" + _SUFFIX,
    "AT_IDENT": r"@[a-zA-Z_][a-zA-Z0-9_$.]*+",
    "EOF": r"\Z",
    "stray": "(?s:.)",
}
_TOKEN = re.compile(f"{SPACE.pattern}(?:{'|'.join(f'(?P<{name}>{pattern})' for name, pattern in _PATTERNS.items())})")
_KINDS = dict(MLIRTokenKind.__members__)
_STRING_BODY = re.compile(r'(?:[^"\\\n\ud800-\udfff]++|\\["nt\\]|\\[0-9a-fA-F]{2})*+')


class Lexer(MLIRLexer):
    def lex(self) -> MLIRToken:
        match = _TOKEN.match(self.input.content, self.pos)
        assert match and match.lastgroup
        group = match.lastgroup
        start, self.pos = match.span(group)
        kind = _KINDS.get(group) or KIND_BY_PUNCTUATION_SPELLING.get(match[group])
        if kind is None:
            if group == "stray":
                stray = match[group]
                self._fail(
                    start, "this number is too long" if "0" <= stray <= "9" else f"unexpected character {stray!a}"
                )
            kind = self._finish_string(start)
        return Token(kind, Span(start, self.pos, self.input))

    def _finish_string(self, start: int) -> MLIRTokenKind:
        text, first = self.input.content, self.pos
        end = text.find('"', first)
        # Weights are strings of many megabytes, which `find` crosses far faster than a regular expression.
        plain = end >= 0 and text.isascii() and text.find("\\", first, end) < 0 and text.find("\n", first, end) < 0
        if not plain:
            body = _STRING_BODY.match(text, first)
            assert body
            end = body.end()
            if text.startswith("\\", end):
                self._fail(end, r"unknown escape in a string; there are \n, \t, \\, \" and two hex digits")
            if not text.startswith('"', end):
                self._fail(start, "this string is not closed on its line")
        self.pos = end + 1
        is_text = text.find("\\", first, end) < 0 or _is_utf8(StringLiteral(first - 1, end + 1, self.input))
        if text[start] != "@":
            return MLIRTokenKind.STRING_LIT if is_text else MLIRTokenKind.BYTES_LIT
        if not is_text:
            self._fail(start, "a symbol's name must be UTF-8")
        return MLIRTokenKind.AT_IDENT

    def _fail(self, position: int, message: str) -> NoReturn:
        raise ParseError(Span(position, position + 1, self.input), message)


def _is_utf8(literal: StringLiteral) -> bool:
    try:
        literal.bytes_contents.decode()
    except UnicodeDecodeError:
        return False
    return True
