"""Reporting what goes wrong in a user's Python code at the user's line, and without a traceback."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tosa_ext.errors import Error, InvalidOp, Place


class Mistake(Error):
    """A fault in a proposal's code, as opposed to input that the code refuses."""


@dataclass(frozen=True)
class Origin:
    """The line at which a user defined something."""

    file: str
    line: int = 0

    @staticmethod
    def of_caller() -> "Origin":
        """The line from which the calling function was itself called."""
        frame = sys._getframe(2)
        return Origin(frame.f_code.co_filename, frame.f_lineno)

    def mistake(self, message: str, column: int = 0) -> Mistake:
        linecache.checkcache(self.file)
        source = linecache.getline(self.file, self.line).rstrip().replace("\t", " ")
        column = column or len(source) - len(source.lstrip()) + 1
        mistake = Mistake(message, Place(self.file, self.line, column))
        mistake.excerpt = f"{source}\n{' ' * (column - 1)}^" if source else ""
        return mistake

    def blame(self, error: BaseException, what: str) -> Mistake:
        """`error` as a `Mistake`, placed at the last line of this file in its traceback, or else at this origin."""
        if isinstance(error, SyntaxError) and error.filename == self.file:
            return Origin(self.file, error.lineno or 1).mistake(f"{what}: {error.msg}", error.offset or 0)
        message = error.message if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename == self.file:
                return Origin(self.file, frame.lineno or 0).mistake(f"{what}: {message}", (frame.colno or 0) + 1)
        return self.mistake(f"{what}: {message}")

    @contextmanager
    def guard(self, what: str, *intended: type[Exception]) -> Iterator[None]:
        """Turn whatever the enclosed code raises into a `Mistake`, but for the `intended` ways to refuse input."""
        let_through: tuple[type[Exception], ...] = (Mistake, BrokenPipeError, *intended)
        try:
            yield
        except InvalidOp as error:
            raise self.blame(error, what) from error
        except let_through:
            raise
        except (Exception, SystemExit) as error:
            raise self.blame(error, what) from error
