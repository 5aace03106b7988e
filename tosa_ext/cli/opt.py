"""Read MLIR text or a model, apply passes, and print the result."""

import argparse
from collections.abc import Sequence
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from tosa_ext import formats
from tosa_ext.cli.job import Job, parse_job
from tosa_ext.cli.pass_reports import ModuleWriter, PassReports
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error, ErrorList
from tosa_ext.formats import ModelBytes
from tosa_ext.formats.mlir import Source
from tosa_ext.formats.mlir.expectations import check_expectations
from tosa_ext.formats.mlir.printer import write_module
from tosa_ext.formats.mlir.source import SPLIT_MARKER
from tosa_ext.formats.output import output_text

_EXAMPLES = """
tosa-ext opt model.onnx -p lower-resize-modes -o model.mlir
tosa-ext opt model.tflite --circle-to-tosa --lower-resize-modes --tosa-validate
tosa-ext opt errors.mlir --split-input-file --verify-diagnostics
"""

_SWITCHES = {
    "--mlir-print-op-generic": "print the generic form, which every MLIR version reads",
    "--mlir-print-debuginfo": "print every location, and not names alone",
    "--mlir-print-ir-after-all": "print the IR after each pass, on standard error",
    "--mlir-timing": "print the time that reading, each pass and writing take, on standard error",
    "--split-input-file": f"treat each part between '{SPLIT_MARKER}' lines as a file of its own",
    "--verify-diagnostics": "succeed only if the errors are those of the expected-error comments",
}


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("opt", __doc__, _EXAMPLES)
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help="write here, and only on success")
    for flag, summary in _SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=summary)
    parser.add_argument(
        "--mlir-elide-elementsattrs-if-larger",
        type=_count,
        metavar="N",
        help="leave out the data of constants with more than N elements",
    )
    job, options = parse_job(parser, arguments)
    as_text = options.split_input_file or options.verify_diagnostics
    if as_text and formats.format_named(job.file):
        parser.error("--split-input-file and --verify-diagnostics need MLIR text, not a model")
    write = partial(
        write_module,
        generic=options.mlir_print_op_generic,
        debuginfo=options.mlir_print_debuginfo,
        elide_above=options.mlir_elide_elementsattrs_if_larger,
    )
    reports = PassReports(write if options.mlir_print_ir_after_all else None)
    if formats.format_named(options.output):
        if as_text:
            parser.error("--split-input-file and --verify-diagnostics write MLIR text, not a model")
        module = _transformed(job, None, reports)
        with reports.timing("Output"):
            job.workbench.save(module, options.output)
    else:
        file = job.open()
        if as_text and not isinstance(file, Source):
            parser.error("--split-input-file and --verify-diagnostics need MLIR text, not a model")
        _write_text(job, file, options, reports, write)
    if options.mlir_timing:
        reports.print_times()
    return 0


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 20):
        raise argparse.ArgumentTypeError(f"expected a number of elements, got '{text}'")
    return int(text)


def _transformed(job: Job, file: Source | ModelBytes | None, reports: PassReports) -> ModuleOp:
    with reports.timing("Parser"):
        module = job.load(file)
    job.workbench.apply(module, job.passes, reports.watch)
    return module


def _write_text(
    job: Job, file: Source | ModelBytes, options: argparse.Namespace, reports: PassReports, write: ModuleWriter
) -> None:
    parts = file.split() if isinstance(file, Source) and options.split_input_file else [file]
    errors = []
    with output_text(options.output) as stream:
        for index, part in enumerate(parts):
            if index:
                stream.write(f"{SPLIT_MARKER}\n")
            try:
                module = (
                    _as_expected(job, part, reports)
                    if isinstance(part, Source) and options.verify_diagnostics
                    else _transformed(job, part, reports)
                )
            except Error as error:
                errors.append(error)
                continue
            if module is not None:
                with reports.timing("Output"):
                    write(stream, module)
        if errors:
            raise ErrorList(errors)


def _as_expected(job: Job, source: Source, reports: PassReports) -> ModuleOp | None:
    """The transformed module, or None if it has just the errors that its comments expect."""
    try:
        module = _transformed(job, source, reports)
    except Error as error:
        check_expectations(source, error.each())
        return None
    check_expectations(source, ())
    return module
