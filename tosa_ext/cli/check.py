"""Run each function before and after a pipeline, on seeded inputs made to expose faults, and compare.

Integers and moved data must agree exactly, and computed floats within atol + rtol * the result's largest value.
"""

from collections.abc import Sequence
from pathlib import Path

from tosa_ext.cli.pair import parse_pair, second_program
from tosa_ext.cli.run import seed
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error
from tosa_ext.formats.output import output_file
from tosa_ext.lab.check import Settings, check_module, reproducer
from tosa_ext.lab.check.sides import Side
from tosa_ext.lab.progress import Progress

_EXAMPLES = """
tosa-ext check model.tflite -p circle-to-tosa,lower-resize-modes
tosa-ext check pad.mlir --load my_proposal.py -p lower-my-pad --reproducer bug.mlir
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("check", __doc__, _EXAMPLES)
    parser.add_argument("--seed", type=seed, default=0, help="of the inputs (default: 0)")
    parser.add_argument("--rtol", type=float, help="default: 1e-4, or 4 rounding steps of a type narrower than f32")
    parser.add_argument("--atol", type=float, default=0.0, help="default: 0")
    parser.add_argument("--non-finite", action="store_true", help="give infinities and NaNs to arithmetic too")
    parser.add_argument("--reproducer", metavar="OUT.mlir", help="on a mismatch, save a lit test that shows it")
    job, options = parse_pair(parser, arguments)
    if not job.passes and options.other is None:
        parser.error("name the passes to check with -p PIPELINE, or give a second file or --tool")
    try:
        settings = Settings(options.seed, options.rtol, options.atol, options.non_finite)
    except Error as error:
        parser.error(error.message)

    module = job.load()
    with Progress() as progress:
        report = check_module(job.workbench, module, second_program(job, options), settings, progress)
    print(report, flush=True)
    if options.reproducer and (failed := next((each for each in report.outcomes if each.mismatch), None)):
        source, loads = Side(job.workbench, module, failed.function), list(map(Path, options.load))
        text = reproducer(source, failed, job.passes, settings, loads, Path(options.reproducer))
        with output_file(options.reproducer) as stream:
            stream.write(text.encode())
        print(f"saved a reproducer as {options.reproducer}")
    return 0 if report.passed else 1
