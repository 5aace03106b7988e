"""The errors that input can cause, and the places that they point to."""

from __future__ import annotations

import difflib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

_ABOUT_OP = re.compile(r"'([^']+)' op ")
_DETAIL = re.compile(
    r"""
      ( "(?:[^"\\]|\\.)*" )             # A quoted name is part of the cause. These are not:
    | ( ^needs\ \w+(?:\ (?:or|and)\ \w+)* )\ for\ .*   # what a profile or an extension is needed for,
    | (?<=<) (?:[\d?*]+x)+              # a type's sizes,
    | (?<![\w.]) (?:-?\d[\d.e+-]*|\?) (?:[,:]\ ?)?     # and any other number.
    """,
    re.VERBOSE,
)
_LONGEST_NAME = 60
_MOST_OF_ONE_CAUSE = 3


@dataclass(frozen=True)
class Place:
    """A position in a text file, a named node of a model, or both."""

    file: str | None = None
    line: int = 0
    column: int = 0
    name: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The file's name may be a string subclass that refers to the whole source text, which must not be pickled.
        return Place, (self.file and str(self.file), self.line, self.column, self.name)


class Error(Exception):
    """Base of every error that input can cause."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.excerpt = ""
        """The source line with a caret under it, where the source is at hand."""

    def each(self) -> Sequence[Error]:
        """The single errors that this one stands for."""
        return (self,)

    def __reduce__(self) -> tuple[Any, ...]:
        # Python would call the constructor with `args`, which not every subclass takes. A class that pickle cannot
        # find by its name, as one from a proposal's file, travels as its nearest ancestor.
        cls = next(c for c in type(self).__mro__ if getattr(sys.modules.get(c.__module__), c.__qualname__, None) is c)
        return _blank_error, (cls, self.args), vars(self)

    def __str__(self) -> str:
        place = self.place or Place()
        position = f":{place.line}:{place.column}" if place.line else ""
        prefix = f"{place.file}{position}: " if place.file else ""
        node = "" if place.name is None else f" (at {quoted(place.name)})"
        return f"{prefix}error: {self.message}{node}\n{self.excerpt}".rstrip("\n")


def _blank_error(cls: type[Error], args: tuple[object, ...]) -> Error:
    return cls.__new__(cls, *args)


class InvalidOp(Error):
    """The builder was asked for an op that does not verify."""


class ErrorList(Error):
    """Several errors, reported at once."""

    def __init__(self, errors: Sequence[Error]) -> None:
        self.errors = [single for error in errors for single in error.each()]
        super().__init__(self.errors[0].message, self.errors[0].place)

    def each(self) -> Sequence[Error]:
        return self.errors

    def __str__(self) -> str:
        """Many errors of one cause show as the first, with a line that counts them all."""
        common = {cause.errors[0]: cause for cause in by_cause(self.errors) if len(cause.errors) > _MOST_OF_ONE_CAUSE}
        left_out = {error for cause in common.values() for error in cause.errors} - common.keys()
        return "\n".join(
            f"{error}\nnote: this cause stops {common[error].summary()}" if error in common else str(error)
            for error in self.errors
            if error not in left_out
        )


@dataclass(frozen=True)
class Cause:
    """A group of errors about different ops whose messages differ only in sizes and other numbers."""

    errors: Sequence[Error]

    def ops(self) -> dict[str, int]:
        """How many of the errors are about ops of each name."""
        names = (match[1] for error in self.errors if (match := _ABOUT_OP.match(error.message)))
        return dict(Counter(names).most_common())

    def summary(self) -> str:
        ops = self.ops()
        kinds = f" ({', '.join(f'{count} {name}' for name, count in ops.items())})" if len(ops) > 1 else ""
        places = list(dict.fromkeys(filter(None, (_in_brief(error.place or Place()) for error in self.errors))))
        shown = [*places[:_MOST_OF_ONE_CAUSE], *["..."] * (len(places) > _MOST_OF_ONE_CAUSE)]
        return f"{counted(len(self.errors), 'op')}{kinds}{', at ' * bool(shown)}{', '.join(shown)}"


def _in_brief(place: Place) -> str:
    if place.name is None:
        return f"line {place.line}" if place.line else ""
    return quoted(place.name[:_LONGEST_NAME] + "..." * (len(place.name) > _LONGEST_NAME))


def by_cause(errors: Iterable[Error]) -> list[Cause]:
    """Group the errors, in the order of each group's first. An error that is not about an op is a group by itself."""
    groups: dict[object, list[Error]] = {}
    for error in errors:
        match = _ABOUT_OP.match(error.message)
        key = _DETAIL.sub(lambda detail: detail[1] or detail[2] or "", error.message[match.end() :]) if match else error
        groups.setdefault(key, []).append(error)
    return list(map(Cause, groups.values()))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def require(condition: object, message: str) -> None:
    """Raise `Error` with this message unless the condition is true."""
    if not condition:
        raise Error(message)


def quoted(name: str) -> str:
    """A user's name for a message: on one line, and with no control characters."""
    return json.dumps(name, ensure_ascii=not name.isprintable())


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" tail for a message, or nothing if no known name is near."""
    near = difflib.get_close_matches(name[:100], list(known), n=1)
    return f"; did you mean '{near[0]}'?" if near else ""


@contextmanager
def in_file(name: str) -> Iterator[None]:
    """Errors that name no file get this one."""
    try:
        yield
    except Error as error:
        for single in (error, *error.each()):
            if single.place is None or single.place.file is None:
                single.place = replace(single.place or Place(), file=name)
        raise
