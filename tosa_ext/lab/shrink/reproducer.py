"""From a failure to the smallest program that shows it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.errors import Error
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.check.report import Mismatch
from tosa_ext.lab.failures import PassFailure
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.shrink.lit_test import pinned
from tosa_ext.lab.shrink.reduction import Reduction
from tosa_ext.lab.shrink.shrinker import shrink
from tosa_ext.lab.shrink.specimen import Specimen, counts_toward_size, piece
from tosa_ext.limits import SHRINK_SECONDS
from tosa_ext.workbench import Workbench


@dataclass(frozen=True)
class Reproducer:
    module: ModuleOp
    passes: Sequence[ModulePass]
    description: str
    """What goes wrong."""
    caveat: str | None = None
    """Why it is not as small as it could be."""


def reduction_from(
    workbench: Workbench,
    start: Specimen,
    passes: Sequence[ModulePass],
    mismatch: Mismatch,
    settings: Settings,
    progress: Progress,
) -> Reduction:
    """Start a reduction, from only the ops up to the first wrong one if those show the fault."""
    passes, layer = passes[: mismatch.pass_number or None], mismatch.fault.op
    ops = list(start.function.body.block.ops)
    if layer and (op := layer.within(start.module)) in ops:
        with suppress(Error):
            kept = list(filter(counts_toward_size, ops[: ops.index(op) + 1]))
            first = Reduction(workbench, piece(start, start.traced(workbench)[0], kept), passes, settings, progress)
            if first.symptom:
                return first
    return Reduction(workbench, start, passes, settings, progress)


def smallest_reproducer(reduction: Reduction, description: str) -> Reproducer:
    """`description` is that of the failure that the reduction starts from."""
    if reduction.symptom is None:
        why = "it was not shrunk, since the fault does not show again in one call on the same inputs"
        return Reproducer(reduction.best.module, reduction.passes, description, why)
    caveat = None
    if not shrink(reduction):
        caveat = f"shrinking stopped after {SHRINK_SECONDS.value} s; set {SHRINK_SECONDS.variable} to allow more"
    module = pinned(reduction.best)
    if isinstance(reduction.symptom, PassFailure):
        return Reproducer(module, reduction.passes, f"FAILURE: {reduction.symptom.message}", caveat)
    settings = replace(reduction.settings, inputs=None, entry=reduction.best.name)
    report = check_module(reduction.workbench, module, reduction.passes, settings, Progress(shown=False))
    failed = (str(each) for each in report.outcomes if each.mismatch)
    return Reproducer(module, reduction.passes, next(failed, description), caveat)
