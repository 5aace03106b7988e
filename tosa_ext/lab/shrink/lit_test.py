"""Writing a lit test that fails until a fault is fixed."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.errors import quoted, require
from tosa_ext.formats.mlir import print_module
from tosa_ext.lab.pinned_inputs import pin_inputs
from tosa_ext.lab.shrink.specimen import Specimen
from tosa_ext.lab.tool import DEFAULT_SECONDS, ToolPass

_FOLDER = "\0"
"""Stands for the test's folder until the command is quoted. No argument of a command can hold it."""


def pinned(specimen: Specimen) -> ModuleOp:
    """A copy of the module whose function holds its inputs, so that `check` tries just those."""
    copy = specimen.copy()
    pin_inputs(copy.function, copy.inputs)
    return copy.module


@dataclass(frozen=True)
class LitTest:
    """A test that will be saved at `path`. It names other files from there, so that a folder can be moved whole."""

    path: Path
    flags: Sequence[str]
    loads: Sequence[Path]

    def beside(self, ending: str) -> Path:
        """The path of another file that belongs to the test."""
        return self.path.parent / f"{self.path.stem}.{ending}"

    def of_passes(self, module: ModuleOp, passes: Sequence[ModulePass], comment: str) -> dict[Path, str]:
        """The files to write."""
        files, words = {}, [self._own_name()]
        if specs := [str(each.spec()) for each in passes if not isinstance(each, ToolPass)]:
            words += ["-p", _word(",".join(specs))]
        tools = [each for each in passes if isinstance(each, ToolPass)]
        for number, tool in enumerate(tools, 1):
            command = list(map(self._moved, shlex.split(tool.command)))
            if not all(map(_fits_a_run_line, command)):
                script = self.beside(f"tool{number}.sh")
                files[script] = f"exec {shlex.join(command)}\n".replace(_FOLDER, '\'"$(dirname "$0")"\'')
                command = ["sh", self._named(script)]
            words += ["--tool", _word(shlex.join(command))]
        if tools and tools[0].seconds != DEFAULT_SECONDS:
            words += ["--tool-timeout", repr(tools[0].seconds)]
        return {self.path: self._text(words, comment, module), **files}

    def of_pair(self, first: ModuleOp, second: ModuleOp, comment: str) -> dict[Path, str]:
        """The second file has the same command, since lit takes a file without one for a broken test."""
        other = self.beside("other.mlir")
        words = [_word(self._named(self.path)), _word(self._named(other))]
        return {self.path: self._text(words, comment, first), other: self._text(words, "", second)}

    def _text(self, words: Sequence[str], comment: str, module: ModuleOp) -> str:
        loads = [word for path in self.loads for word in ("--load", self._named(path))]
        command = " ".join(["tosa-ext", "check", *words, *map(_word, [*self.flags, *loads])])
        # lit reads no directive after END, so no name in the report or in the module can become a command.
        lines = [f"RUN: {command}", "END.", *comment.splitlines()]
        return "".join(f"// {line}".rstrip() + "\n" for line in lines) + print_module(module)

    def _own_name(self) -> str:
        name = str(self.path.resolve())
        return "%s" if shlex.quote(name) == name else "'%s'"

    def _named(self, path: Path) -> str:
        return f"{_FOLDER}/{os.path.relpath(path.absolute(), self.path.resolve().parent)}"

    def _moved(self, word: str) -> str:
        """Make a relative path in the tool's command start from the test's folder, since lit runs it from elsewhere."""
        flag, path = re.fullmatch(r"(-[\w-]+=|)(.*)", word, re.DOTALL).groups()  # type: ignore[union-attr]
        is_path = "/" in path or "." in path
        return flag + self._named(Path(path)) if is_path and not os.path.isabs(path) and os.path.exists(path) else word


def _fits_a_run_line(word: str) -> bool:
    """lit ends a command at a line's end, and has no escape for `%(line)`."""
    return word.replace(_FOLDER, "").isprintable() and "%(line" not in word


def _word(text: str) -> str:
    require(_fits_a_run_line(text), f"a lit test cannot hold {quoted(text.replace(_FOLDER, '.'))} in its command")
    return shlex.quote(text).replace("%", "%%").replace(_FOLDER, "%S")
