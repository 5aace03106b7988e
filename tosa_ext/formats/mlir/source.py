"""MLIR text as it was read, and the excerpts of it that errors show."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tosa_ext.errors import Error, Place

SPLIT_MARKER = "// -----"

_BYTECODE_MAGIC = b"ML\xefR"
_EXCERPT_WIDTH = 160
_LONGEST_KEPT_TEXT, _LONGEST_KEPT_LINE = 2**20, 2**11


@dataclass(frozen=True, repr=False)
class Source:
    """The text of a file, or of the part of it that starts at `first_line`."""

    name: str
    text: str
    first_line: int = 1

    @staticmethod
    def decode(name: str, data: bytes) -> Source:
        if data.startswith(_BYTECODE_MAGIC):
            raise Error("this is MLIR bytecode; turn it into text with `mlir-opt FILE -o FILE.mlir`", Place(name))
        try:
            return Source(name, data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            before = Source(name, error.object[: error.start].decode())
            raise Error(
                f"byte 0x{error.object[error.start]:02X} is not UTF-8; MLIR text must be saved as UTF-8, "
                "and this is no .onnx, .circle or .tflite model either",
                Place(name, *before.position(len(before.text))),
            ) from None

    def split(self) -> Iterator[Source]:
        """The parts between the `// -----` lines."""
        line = self.first_line
        for index, text in enumerate(re.split(rf"(?m)^[ \t]*{SPLIT_MARKER}[ \t\r]*$\n?", self.text)):
            line += index > 0
            yield Source(self.name, text, line)
            line += text.count("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0]
        while start := self.text.find("\n", starts[-1]) + 1:
            starts.append(start)
        return starts

    def file(self) -> str:
        """The name for locations in this text."""
        return _FileName.of(self if len(self.text) <= _LONGEST_KEPT_TEXT else self._abridged())

    def _abridged(self) -> Source:
        """Without the ends of long lines, which are weights that the module holds already."""
        starts, ends = self._line_starts, [*self._line_starts[1:], len(self.text) + 1]
        lines = (
            self.text[start : min(end - 1, start + _LONGEST_KEPT_LINE)] for start, end in zip(starts, ends, strict=True)
        )
        return Source(self.name, "\n".join(lines), self.first_line)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column of a character."""
        index = bisect_right(self._line_starts, offset) - 1
        return self.first_line + index, offset - self._line_starts[index] + 1

    def place(self, offset: int) -> Place:
        return Place(_FileName.of(self), *self.position(offset))

    def excerpt(self, line: int, column: int) -> str:
        """The line, clipped if it is long, with a caret under the column."""
        start = self._line_starts[line - self.first_line]
        caret = start + column - 1
        if self.text.find("\n", start, caret) >= 0 or caret > len(self.text):
            return ""
        first = max(start, caret - _EXCERPT_WIDTH * 3 // 4)
        shown = self.text[first : first + _EXCERPT_WIDTH + 1].partition("\n")[0].rstrip("\r")
        head, tail = "..." * (first > start), "..." * (len(shown) > _EXCERPT_WIDTH)
        shown = "".join(c if c.isprintable() else " " for c in shown[:_EXCERPT_WIDTH])
        return f"{head}{shown}{tail}\n{' ' * (len(head) + caret - first)}^"


class _FileName(str):
    """A name that leads back to its text, so that an error can quote it wherever a location has travelled."""

    source: Source

    @staticmethod
    def of(source: Source) -> _FileName:
        name = _FileName(source.name)
        name.source = source
        return name

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """A pickled or copied location has the name alone."""
        return str, (str(self),)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a file that cannot be read as an `Error`."""
    try:
        yield
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror or error}", Place(str(path))) from None


def add_excerpts(error: Error) -> Error:
    for single in error.each():
        if single.place and single.place.line and isinstance(single.place.file, _FileName):
            single.excerpt = single.place.file.source.excerpt(single.place.line, single.place.column)
    return error


@contextmanager
def excerpts() -> Iterator[None]:
    """Give each error that passes through its source line and a caret."""
    try:
        yield
    except Error as error:
        add_excerpts(error)
        raise
