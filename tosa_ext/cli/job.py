"""The options that `opt`, `run` and `check` share: FILE, the passes, `--input-shape` and `--load`."""

import argparse
import re
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext import importers
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error
from tosa_ext.text.source import Source, read_source
from tosa_ext.workbench import InputShapes, Workbench


@dataclass(frozen=True)
class Job:
    workbench: Workbench
    file: str
    passes: Sequence[ModulePass]
    input_shapes: InputShapes

    @property
    def is_model(self) -> bool:
        return importers.is_model(Path(self.file))

    def source(self) -> Source:
        """FILE as MLIR text."""
        return Source.decode("<stdin>", sys.stdin.buffer.read()) if self.file == "-" else read_source(Path(self.file))

    def load(self, source: Source | None = None) -> ModuleOp:
        """FILE, or this text in its place: verified, with its input shapes fixed, before any pass."""
        if self.is_model:
            return self.workbench.load(self.file, self.input_shapes)
        return self.workbench.parse(source or self.source(), self.input_shapes)

    def transformed(self, source: Source | None = None) -> ModuleOp:
        """The same, after the passes."""
        module = self.load(source)
        self.workbench.apply(module, self.passes)
        return module


def parse_job(parser: CommandParser, arguments: Sequence[str]) -> tuple[Job, argparse.Namespace]:
    """Add the shared options to a command's own, and parse them all."""
    # A proposal brings passes, and so flags: it is loaded before the other arguments are read.
    early = argparse.ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    _add_load(early)
    workbench = Workbench(early.parse_known_args([_respelled(each, ["--load"], ()) for each in arguments])[0].load)
    pass_names = workbench.pass_names()

    _add_shared(parser, pass_names)
    options = parser.parse(
        [_respelled(argument, parser.flags(), pass_names) for argument in arguments],
        [f"--{name}" for name in pass_names],
    )
    try:
        passes = [each for pipeline in options.passes for each in workbench.passes(pipeline)]
    except Error as error:
        parser.error(error.message)
    return Job(workbench, options.file, passes, dict(options.input_shape)), options


def add_input_shape(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input-shape",
        action="append",
        default=[],
        type=_input_shape,
        metavar="NAME=1x3x320x320",
        help="fix a dynamic input, given by its name or index",
    )


def _add_load(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load", action="append", default=[], metavar="PROPOSAL.py", help="add a proposal's ops, kernels and passes"
    )


def _add_shared(parser: CommandParser, pass_names: Sequence[str]) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="MLIR text (standard input by default), or a model"
    )
    parser.add_argument(
        "-p", "--passes", action="append", default=[], metavar="PIPELINE", help="pass names with commas between"
    )
    add_input_shape(parser)
    _add_load(parser)
    listing = textwrap.fill(", ".join(pass_names), initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    parser.epilog = f"passes (each is also a flag, --NAME or --NAME='key=value ...'):\n{listing}\n\n{parser.epilog}"


def _respelled(argument: str, flags: Sequence[str], pass_names: Sequence[str]) -> str:
    """Read flags as mlir-opt does: with one dash or two, and a pass's name as a pipeline of that pass."""
    flag, _, value = argument.partition("=")
    if flag.startswith("-") and (name := flag.lstrip("-")) in pass_names:
        return f"--passes={name}{{{value}}}" if value else f"--passes={name}"
    return f"-{argument}" if f"-{flag}" in flags else argument


def _input_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, shape = text.rpartition("=")
    if not name or not re.fullmatch(r"([0-9]{1,18}([x,][0-9]{1,18})*)?", shape):
        raise argparse.ArgumentTypeError(f"expected NAME=1x3x320x320, got '{text}'")
    return name, tuple(map(int, re.findall("[0-9]+", shape)))
