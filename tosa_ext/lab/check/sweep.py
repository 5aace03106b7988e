"""Checking a pipeline over an op's parameter space."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.errors import Error, require
from tosa_ext.lab.check.checker import check_module
from tosa_ext.lab.check.report import Report, Settings
from tosa_ext.lab.progress import Progress
from tosa_ext.mistakes import Mistake
from tosa_ext.workbench import Workbench

MAX_CASES = 1_000_000


@dataclass(frozen=True)
class SweepReport:
    """The result of `sweep`, with the smallest failing case if there is one. It is true only if the sweep passed."""

    checked: int
    """How many cases passed."""
    skipped: int
    """How many cases were skipped, since they are no valid programs."""
    parameters: Mapping[str, Any] | None = None
    """The parameters of the smallest failing case, or None if there is none."""
    failure: Report | Error | None = None
    """That case's report, or the error with which the pipeline ended."""

    @property
    def passed(self) -> bool:
        """Whether no case failed."""
        return self.parameters is None

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        counts = f"{self.checked} cases agree, and {self.skipped} are no valid programs"
        if self.parameters is None:
            return f"ok: {counts}; each case got fewer inputs than `check` gives one program"
        case = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        return f"smallest failing case: {case} (of those before it, {counts})\n{self.failure}"


def sweep(
    workbench: Workbench,
    build: Callable[..., str | ModuleOp],
    space: Mapping[str, Iterable[Any]],
    passes: Sequence[ModulePass],
    settings: Settings,
) -> SweepReport:
    """Try the cases from small to large, and stop at the first that fails."""
    choices = [list(itertools.islice(values, MAX_CASES + 1)) for values in space.values()]
    require(math.prod(map(len, choices)) <= MAX_CASES, f"a sweep may have at most {MAX_CASES} cases")
    cases = sorted(itertools.product(*choices), key=_size)
    checked, first_skip = 0, ""
    with Progress() as progress:
        for index, case in enumerate(cases):
            progress.show(f"case {index + 1} of {len(cases)}")
            parameters, module = dict(zip(space, case, strict=True)), None
            result: Report | Error
            try:
                built = build(**parameters)
                module = workbench.parse(built) if isinstance(built, str) else workbench.adopted(built)
                result = check_module(workbench, module, passes, replace(settings, quick=True), Progress(shown=False))
                failed = any(each.mismatch or each.blames_second for each in result.outcomes)
            except Error as error:
                result, failed = error, module is not None or isinstance(error, Mistake)
            if failed:
                return SweepReport(checked, index - checked, parameters, result)
            if isinstance(result, Report) and result.passed:
                checked += 1
            else:
                first_skip = first_skip or f"; the first gives\n{result}"
    require(checked, f"the sweep has no valid case{first_skip}")
    return SweepReport(checked, len(cases) - checked)


def _size(value: object) -> float:
    """The sum of the magnitudes of all numbers in it."""
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return abs(float(value)) if isinstance(value, Real) else 0
