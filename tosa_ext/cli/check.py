"""Compare two programs, or one before and after a pipeline or a tool, on seeded inputs made to expose faults.

Integers and moved data must agree exactly, and each computed float within its own rounding error.
"""

from collections.abc import Sequence
from dataclasses import replace

from tosa_ext.cli.calls import read_calls
from tosa_ext.cli.generate import add_generate, check_generated_programs, wants_generated
from tosa_ext.cli.inputs import add_input
from tosa_ext.cli.pair import parse_pair, second_program
from tosa_ext.cli.reproducer import reproduce_mismatch
from tosa_ext.cli.run import seed
from tosa_ext.cli.usage import CommandParser
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Error
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.progress import Progress

_EXAMPLES = """
tosa-ext check model.tflite -p circle-to-tosa,lower-resize-modes
tosa-ext check model.tflite converted.mlir --input cat.png
tosa-ext check pad.mlir --load my_proposal.py -p lower-my-pad --reproducer bug.mlir
tosa-ext check --generate 2000 --tool "mlir-opt --canonicalize"
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("check", __doc__, _EXAMPLES)
    parser.add_argument("--seed", type=seed, default=0, help="of the inputs (default: 0)")
    parser.add_argument(
        "--rtol", type=float, help="each op's relative error (default: 1e-5, or 4 rounding steps of a narrower type)"
    )
    parser.add_argument("--atol", type=float, default=0.0, help="default: 0")
    parser.add_argument("--finite", action="store_true", help="give arithmetic no infinities, NaN or -0")
    parser.add_argument("--non-finite", dest="finite", action="store_false", help="give it those too (the default)")
    parser.add_argument("--entry", metavar="NAME", help="check only this function")
    add_input(parser)
    add_generate(parser)
    parser.add_argument(
        "--reproducer", metavar="OUT.mlir", help="save the smallest program that shows a mismatch, as a lit test"
    )
    job, options = parse_pair(parser, arguments)
    generated = wants_generated(parser, job, options)
    if not job.passes and options.other is None:
        parser.error("name the passes to check with -p PIPELINE, or give a second file or --tool")
    try:
        settings = Settings(options.seed, options.rtol, options.atol, not options.finite, entry=options.entry)
    except Error as error:
        parser.error(error.message)
    if generated:
        return check_generated_programs(job, options, settings)

    module, other = job.load(), second_program(job, options)
    if options.input:
        *earlier, last = read_calls(module, entry_function(module, options.entry), options.input, options.image_range)
        named = [(call.function.sym_name.data, call.inputs) for call in earlier]
        settings = replace(settings, entry=last.function.sym_name.data, inputs=last.inputs, earlier_calls=named)
    with Progress() as progress:
        report = check_module(job.workbench, module, other, settings, progress)
    print(report, flush=True)
    reproduce_mismatch(job, options, module, other, report, settings)
    return 0 if report.passed else 1
