"""How `check` and `prove` are told the second program: as a file, as a pipeline, or as a tool."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.cli.job import Job, parse_job
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error
from tosa_ext.lab.tool import DEFAULT_SECONDS, ToolPass


def parse_pair(parser: CommandParser, arguments: Sequence[str]) -> tuple[Job, argparse.Namespace]:
    """`parse_job`, with `--tool` as the job's last pass, and with `options.other`, a second file or None."""
    parser.add_argument(
        "--tool",
        action="append",
        default=[],
        metavar="COMMAND",
        help="a program to run as a last pass: it reads MLIR's generic form on standard input, and prints MLIR",
    )
    parser.add_argument(
        "--tool-timeout",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="SECONDS",
        help=f"for each start of the tool (default: {DEFAULT_SECONDS:g})",
    )
    job, options = parse_job(parser, arguments, second_file=True)
    try:
        job = replace(job, passes=[*job.passes, *(ToolPass(each, options.tool_timeout) for each in options.tool)])
    except Error as error:
        parser.error(error.message)
    if options.other is not None and job.passes:
        parser.error("give a second file, or else passes or --tool, but not both")
    return job, options


def second_program(job: Job, options: argparse.Namespace) -> ModuleOp | Sequence[ModulePass]:
    return job.passes if options.other is None else replace(job, file=options.other).load()
