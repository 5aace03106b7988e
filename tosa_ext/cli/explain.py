"""Show which source pixel each output takes in each rounding mode, the TOSA that it lowers to, and why."""

import argparse
import logging
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from tosa_ext.cli.job import Job, add_input_shape
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import require
from tosa_ext.formats.output import output_file
from tosa_ext.lab.explain.report import report
from tosa_ext.lab.explain.subjects import Subject, from_module, from_sizes
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import FORMULAS
from tosa_ext.workbench import Workbench

_EXAMPLES = """
tosa-ext explain 4 8
tosa-ext explain 224x3 7x11 --sampling asymmetric --mode CEIL --plot picks.png
tosa-ext explain model.onnx --input-shape input=1x3x320x320
"""
_SIZE = r"[1-9][0-9]{0,17}(x[1-9][0-9]{0,17})?"


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("explain", __doc__, _EXAMPLES)
    parser.add_argument("source", metavar="FROM|FILE", help="the input size, as W or HxW; or MLIR text or a model")
    parser.add_argument("target", metavar="TO", nargs="?", help="the output size")
    parser.add_argument("--sampling", choices=FORMULAS, help="ONNX's coordinate mode; half_pixel by default")
    modes = [str(mode) for mode in NearestMode]
    parser.add_argument("--mode", action="append", type=str.upper, choices=modes, help="lower only this mode")
    parser.add_argument("--plot", metavar="OUT.png", help="also draw the sample points and the picks")
    add_input_shape(parser)
    options = parser.parse(arguments)
    if Path(options.plot or "").suffix.lower() not in ("", ".png"):
        parser.error("--plot draws a PNG, so the file's name must end in .png")

    workbench = Workbench()
    subjects = _subjects(parser, options, workbench)
    if options.plot:
        _plot(subjects, options.plot)
    print(*("\n".join(report(subject, workbench)) for subject in subjects), sep="\n\n")
    return 0


def _subjects(parser: CommandParser, options: argparse.Namespace, workbench: Workbench) -> list[Subject]:
    if options.target is None and not re.fullmatch(_SIZE, options.source):
        if options.sampling or options.mode:
            parser.error("--sampling and --mode go with sizes; a file's resizes state their own")
        return from_module(Job(workbench, options.source, [], dict(options.input_shape)).load())
    given = options.source, options.target or ""
    if not all(re.fullmatch(_SIZE, text) for text in given) or given[0].count("x") != given[1].count("x"):
        parser.error("give two sizes, such as 4 8 or 4x3 8x6, or one file")
    if options.input_shape:
        parser.error("--input-shape goes with a file")
    sizes, lengths = ([int(side) for side in text.split("x")] for text in given)
    modes = [NearestMode(mode) for mode in options.mode or NearestMode]
    return [from_sizes(sizes, lengths, options.sampling or "half_pixel", modes)]


def _plot(subjects: Sequence[Subject], name: str) -> None:
    require(find_spec("matplotlib"), "--plot needs matplotlib; in the checkout, run: pip install '.[plot]'")
    from tosa_ext.lab.explain.plot import MAX_ROWS, plot

    rows = sum(len(subject.sides) for subject in subjects)
    require(rows, "there is nothing to plot: a bilinear resize picks no pixels")
    if rows > MAX_ROWS:
        logging.getLogger("tosa_ext").warning("the plot shows the first %d of %d axes", MAX_ROWS, rows)
    with output_file(name) as stream:
        plot(subjects, stream)
