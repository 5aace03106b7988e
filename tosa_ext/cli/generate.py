"""`check --generate`."""

import argparse
from pathlib import Path

from tosa_ext.cli.job import Job
from tosa_ext.cli.reproducer import save_reproducer
from tosa_ext.cli.usage import CommandParser
from tosa_ext.lab.check import Settings
from tosa_ext.lab.progress import Progress


def add_generate(parser: CommandParser) -> None:
    parser.add_argument(
        "--generate", type=_count, metavar="N", help="check N random TOSA programs from --seed, in the place of FILE"
    )
    parser.add_argument(
        "--keep-going", action="store_true", help="with --generate, show each distinct fault, and not just the first"
    )


def wants_generated(parser: CommandParser, job: Job, options: argparse.Namespace) -> bool:
    if options.generate is None:
        if options.keep_going:
            parser.error("--keep-going is for --generate")
        return False
    if job.file != "-" or options.other is not None:
        parser.error("--generate makes its own programs, so it takes no file")
    about_a_file = {
        "--input": options.input,
        "--input-shape": options.input_shape,
        "--entry": options.entry,
        "--from": options.sources,
        "--to": options.targets,
    }
    for flag in filter(about_a_file.get, about_a_file):
        parser.error(f"--generate makes its own programs, so it takes no {flag}")
    if not job.passes:
        parser.error("--generate needs -p PIPELINE or --tool COMMAND")
    return True


def check_generated_programs(job: Job, options: argparse.Namespace, settings: Settings) -> int:
    # It imports the whole TOSA dialect, which most checks can do without.
    from tosa_ext.lab.generate.campaign import check_generated

    with Progress() as progress:
        summary = check_generated(job.workbench, options.generate, job.passes, settings, progress, options.keep_going)
    print(summary, flush=True)
    saved = summary.findings if options.keep_going else summary.findings[:1]
    for number, finding in enumerate(saved if options.reproducer else (), 1):
        path = Path(options.reproducer)
        save_reproducer(finding.reproducer, path.with_stem(f"{path.stem}-{number}") if number > 1 else path, options)
    return 0 if summary.passed else 1


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 19 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a number of programs above 0, got '{text}'")
    return int(text)
