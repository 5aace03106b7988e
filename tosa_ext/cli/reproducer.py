"""`check --reproducer`."""

import argparse
from collections.abc import Mapping
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tosa_ext.cli.job import Job
from tosa_ext.formats.output import output_file
from tosa_ext.lab.check import Report, Settings
from tosa_ext.lab.check.programs import SecondProgram
from tosa_ext.lab.check.report import Outcome
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.shrink.lit_test import LitTest, pinned
from tosa_ext.lab.shrink.reproducer import Reproducer, reduction_from, smallest_reproducer
from tosa_ext.lab.shrink.specimen import Specimen
from tosa_ext.lab.shrink.two_files import differing_pieces


def reproduce_mismatch(
    job: Job, options: argparse.Namespace, module: ModuleOp, other: SecondProgram, report: Report, settings: Settings
) -> None:
    """Save the report's first mismatch, if there is one and `--reproducer` is given."""
    failed = next((each for each in report.outcomes if each.mismatch), None)
    if not (options.reproducer and failed and failed.mismatch):
        return
    start, path = Specimen(module, failed.function, failed.mismatch.case.inputs), Path(options.reproducer)
    if isinstance(other, ModuleOp):
        _save_pieces(job, options, start, other, failed, settings)
        return
    with Progress() as progress:
        reduction = reduction_from(job.workbench, start, other, failed.mismatch, settings, progress)
        reproducer = smallest_reproducer(reduction, str(failed))
    save_reproducer(reproducer, path, options)
    if reproducer.caveat:
        print(f"note: {reproducer.caveat}")


def save_reproducer(reproducer: Reproducer, path: Path, options: argparse.Namespace) -> None:
    texts = _lit_test(path, options).of_passes(reproducer.module, reproducer.passes, reproducer.description)
    _write({path: text.encode() for path, text in texts.items()})


def _save_pieces(
    job: Job, options: argparse.Namespace, first: Specimen, other: ModuleOp, failed: Outcome, settings: Settings
) -> None:
    assert failed.mismatch is not None
    second = Specimen(other, failed.counterpart, first.inputs).fitted()
    pieces = differing_pieces(job.workbench, first, second, settings, failed.mismatch.fault)
    test = _lit_test(Path(options.reproducer), options)
    modules = (pinned(pieces[0]), pieces[1].module) if pieces else (first.module, other)
    files = {name: text.encode() for name, text in test.of_pair(*modules, str(failed)).items()}
    np.savez(inputs := BytesIO(), *(pieces[0] if pieces else first).inputs)
    _write({**files, test.beside("input.npz"): inputs.getvalue()})
    if not pieces:
        print("note: the programs are saved whole, since no pieces of them differ in one call")


def _lit_test(path: Path, options: argparse.Namespace) -> LitTest:
    numbers = {"--seed": options.seed or None, "--rtol": options.rtol, "--atol": options.atol or None}
    flags = [word for flag, number in numbers.items() if number is not None for word in (flag, repr(number))]
    flags += ["--allow-unregistered-dialect"] * options.allow_unregistered_dialect
    flags += ["--finite"] * options.finite
    return LitTest(path, flags, list(map(Path, options.load)))


def _write(files: Mapping[Path, bytes]) -> None:
    """Write all of the files, or none if one cannot be written."""
    with ExitStack() as stack:
        for path, contents in files.items():
            stack.enter_context(output_file(str(path))).write(contents)
    first, *others = map(str, files)
    print(f"saved a reproducer as {first}" + (f", with {' and '.join(others)}" if others else ""))
