"""From a failure to the smallest program that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.lab.check import check_module
from tosa_ext.lab.failures import PassFailure
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.shrink.lit_test import pinned
from tosa_ext.lab.shrink.reduction import SHRINK_SECONDS, Reduction
from tosa_ext.lab.shrink.shrinker import shrink


@dataclass(frozen=True)
class Reproducer:
    module: ModuleOp
    passes: Sequence[ModulePass]
    description: str
    """What goes wrong."""
    caveat: str | None = None
    """Why it is not as small as it could be."""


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
    settings = replace(reduction.settings, inputs=None)
    report = check_module(reduction.workbench, module, reduction.passes, settings, Progress(shown=False))
    failed = (str(each) for each in report.outcomes if each.mismatch and each.function == reduction.best.name)
    return Reproducer(module, reduction.passes, next(failed, description), caveat)
