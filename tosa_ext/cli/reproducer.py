"""`check --reproducer`."""

import argparse
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tosa_ext.cli.job import Job
from tosa_ext.formats.output import output_file
from tosa_ext.lab.check import Report, Settings
from tosa_ext.lab.check.checker import Other
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.shrink.lit_test import LitTest
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.reproducer import Reproducer, smallest_reproducer
from tosa_ext.lab.shrink.specimen import Specimen


def reproduce_mismatch(
    job: Job, options: argparse.Namespace, module: ModuleOp, other: Other, report: Report, settings: Settings
) -> None:
    """Save the report's first mismatch, if there is one and `--reproducer` is given."""
    failed = next((each for each in report.outcomes if each.mismatch), None)
    if not (options.reproducer and failed and failed.mismatch):
        return
    start, path = Specimen(module, failed.function, failed.mismatch.case.inputs), Path(options.reproducer)
    if isinstance(other, ModuleOp):
        raise NotImplementedError
    with Progress() as progress:
        reduction = Reduction(job.workbench, start, other[: failed.mismatch.pass_number or None], settings, progress)
        reproducer = smallest_reproducer(reduction, str(failed))
    save_reproducer(reproducer, path, options)
    if reproducer.caveat:
        print(f"note: {reproducer.caveat}")


def save_reproducer(reproducer: Reproducer, path: Path, options: argparse.Namespace) -> None:
    texts = _lit_test(path, options).of_passes(reproducer.module, reproducer.passes, reproducer.description)
    _write({path: text.encode() for path, text in texts.items()})


def _lit_test(path: Path, options: argparse.Namespace) -> LitTest:
    numbers = {"--seed": options.seed or None, "--rtol": options.rtol, "--atol": options.atol or None}
    flags = [word for flag, number in numbers.items() if number is not None for word in (flag, repr(number))]
    flags += ["--allow-unregistered-dialect"] * options.allow_unregistered_dialect
    return LitTest(path, flags, list(map(Path, options.load)))


def _write(files: Mapping[Path, bytes]) -> None:
    """All of them, or none."""
    with ExitStack() as stack:
        for path, contents in files.items():
            stack.enter_context(output_file(str(path))).write(contents)
    first, *others = map(str, files)
    print(f"saved a reproducer as {first}" + (f", with {' and '.join(others)}" if others else ""))
