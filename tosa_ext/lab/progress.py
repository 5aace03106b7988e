"""One line of progress on a terminal."""

import shutil
import sys
from typing import Self


class Progress:
    """Shows nothing unless standard error is a terminal, and clears its line at the end."""

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown and sys.stderr.isatty()

    def show(self, text: str) -> None:
        if self._shown:
            print(f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.show("")
