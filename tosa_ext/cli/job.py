"""The options that the commands share: FILE, the passes, `--input-shape`, `--from`, `--to` and `--load`."""

import argparse
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext import formats
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error
from tosa_ext.formats import ModelBytes, Source
from tosa_ext.transforms.cut import WHOLE, Cut
from tosa_ext.workbench import InputShapes, PassWatcher, Workbench


@dataclass(frozen=True)
class Job:
    workbench: Workbench
    file: str
    passes: Sequence[ModulePass]
    input_shapes: InputShapes
    cut: Cut = WHOLE
    whole_graph: bool = False

    def open(self) -> Source | ModelBytes:
        return _opened(self.file)

    def load(self, file: Source | ModelBytes | None = None) -> ModuleOp:
        """FILE, or this in its place: verified, with its input shapes fixed, and cut, before any pass."""
        file = file or self.open()
        return self.workbench.read(file, self.input_shapes, self.cut, self.whole_graph or _is_without_resize(file))

    def transformed(self, file: Source | ModelBytes | None = None, watcher: PassWatcher | None = None) -> ModuleOp:
        """The same, after the passes."""
        module = self.load(file)
        self.workbench.apply(module, self.passes, watcher)
        return module


def _is_without_resize(file: Source | ModelBytes) -> bool:
    if not isinstance(file, ModelBytes) or file.format.suffix != ".onnx":
        return False
    from tosa_ext.formats.onnx import has_resize

    return not has_resize(file)


def _opened(name: str) -> Source | ModelBytes:
    return formats.recognized("<stdin>", sys.stdin.buffer.read()) if name == "-" else formats.open_file(name)


def parse_job(
    parser: CommandParser, arguments: Sequence[str], second_file: bool = False
) -> tuple[Job, argparse.Namespace]:
    """Add the shared options to a command's own, and parse them all."""
    # A proposal brings passes, and so flags: it is loaded before the other arguments are read.
    early = argparse.ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    _add_load(early)
    workbench = Workbench(
        early.parse_known_args([_respelled(each, ["--load"], lambda name: False) for each in arguments])[0].load
    )
    pass_names = workbench.pass_names()

    _add_shared(parser, pass_names)
    if second_file:
        parser.add_argument("other", nargs="?", metavar="OTHER", help="a second file, to compare with")
    options = parser.parse(
        [_respelled(argument, parser.flags(), workbench.has_pass) for argument in arguments],
        [f"--{name}" for name in pass_names],
    )
    workbench.allow_unregistered = options.allow_unregistered_dialect
    try:
        passes = [each for pipeline in options.passes for each in workbench.passes(pipeline)]
    except Error as error:
        parser.error(error.message)
    cut = Cut(options.sources, options.targets, getattr(options, "entry", None))
    is_lowered = any(getattr(each, "name", "") == "onnx-to-tosa" for each in passes)
    whole_graph = options.whole_graph or is_lowered or (second_file and options.other is not None)
    return Job(workbench, options.file, passes, dict(options.input_shape), cut, whole_graph), options


def add_input_shape(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input-shape",
        action="append",
        default=[],
        type=_input_shape,
        metavar="NAME=1x3x320x320",
        help="fix a dynamic input, given by its name or index; a size of ? stays as it is",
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
        "-p",
        "--passes",
        "--pass-pipeline",
        action="append",
        default=[],
        metavar="PIPELINE",
        help="pass names with commas between",
    )
    parser.add_argument(
        "--allow-unregistered-dialect", action="store_true", help="keep ops of unknown dialects, in the generic form"
    )
    parser.add_argument("--whole-graph", action="store_true", help="read all of an ONNX model, not only its resizes")
    add_input_shape(parser)
    for flag, key, summary in ("--from", "sources", "an input"), ("--to", "targets", "an output"):
        help = f"cut the graph at this tensor or ONNX node, which becomes {summary}; may be repeated"
        parser.add_argument(flag, dest=key, action="append", default=[], metavar="NAME", help=help)
    _add_load(parser)
    listing = textwrap.fill(", ".join(pass_names), initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    parser.epilog = f"passes (each is also a flag, --NAME or --NAME='key=value ...'):\n{listing}\n\n{parser.epilog}"


def _respelled(argument: str, flags: Sequence[str], is_pass: Callable[[str], bool]) -> str:
    """Read flags as mlir-opt does: with one dash or two, and a pass's name as a pipeline of that pass."""
    flag, _, value = argument.partition("=")
    if f"-{flag}" in flags:
        return f"-{argument}"
    if flag.startswith("-") and flag not in flags and is_pass(name := flag.lstrip("-")):
        return f"--passes={name}{{{value}}}" if value else f"--passes={name}"
    return argument


def _input_shape(text: str) -> tuple[str, tuple[int | None, ...]]:
    name, _, shape = text.rpartition("=")
    sizes = re.split("[x,]", shape) if shape else []
    if not name or not all(re.fullmatch(r"[0-9]{1,18}|\?", size) for size in sizes):
        raise argparse.ArgumentTypeError(f"expected NAME=1x3x320x320, got '{text}'")
    return name, tuple(None if size == "?" else int(size) for size in sizes)
