"""Keeping count of what was tried on one function, and putting it into the words of the verdict."""

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.errors import counted, quoted
from tosa_ext.lab.check.comparison import FunctionComparison
from tosa_ext.lab.check.report import Case, Outcome, Settings
from tosa_ext.lab.check.rounding import relative_error
from tosa_ext.lab.check.sides import InputRefused
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.signatures import differing_quantization
from tosa_ext.lab.wording import located


class Tally:
    def __init__(self, name: str, progress: Progress) -> None:
        self.outcome, self._progress = Outcome(name), progress
        self.looped: Case | None = None
        """A case that was given up because of a long loop."""
        self.probing_work = 0
        """What it has cost to find the values that the function takes."""
        self.tried_special = False
        self._refusal = ""

    def show(self, case: Case) -> None:
        outcome = self.outcome
        self._progress.show(f"checking {quoted(outcome.function)}: input {outcome.compared + 1}, {case.kind}")

    def count(self, case: Case, rows: int) -> None:
        self.outcome.compared += rows
        self.tried_special |= case.special

    def note(self, refusal: InputRefused) -> None:
        self._refusal = self._refusal or str(refusal)

    def conclude(self, comparison: FunctionComparison, settings: Settings) -> None:
        """Fill in the outcome of a function in which no fault was found."""
        outcome, parts = self.outcome, [comparison, *filter(None, [comparison.batch])]
        if self._refusal:
            outcome.caveats.append("left out: inputs that it refuses")
            outcome.notes["the first refusal"] = self._refusal
        if outcome.compared and not comparison.saw_values:
            outcome.compared, outcome.notes = 0, {"nothing to compare": "it returns no values, and expects none"}
        if difference := differing_quantization(comparison.source.function, comparison.target.function):
            outcome.compared, outcome.blames_second = 0, True
            outcome.notes = {"equal stored integers stand for different numbers": difference}
        if not outcome.compared:
            return
        source = comparison.source
        if comparison.calls > 1:
            outcome.covered.append(f"its state over {comparison.calls} calls or more")
        unreached = [op for op in source.ops if op.results and op not in source.reached]
        if unreached := [op for op in unreached if not isinstance(op, ConstantOp)]:
            outcome.caveats.append(f"left out: {counted(len(unreached), 'op')} that no input reaches")
            outcome.notes["the first op that was not compared"] = located(unreached[0])
        if op := comparison.steps[0].unexplained:
            outcome.caveats.append(f"{located(op)} seems to differ, but no input carried that to a result")
        tolerances = [step.tolerance for part in parts for step in part.steps]
        granted: dict[str, set[str]] = {}
        for reason, names in (item for each in tolerances for item in each.granted.items()):
            granted.setdefault(reason, set()).update(names)
        for part in parts[1:]:
            comparison.drift.merge(part.drift)
        if granted:
            outcome.standard = "but for what is allowed"
            listed = (f"{' and '.join(sorted(names))}: {reason}" for reason, names in sorted(granted.items()))
            outcome.caveats.append(f"allowed: {', '.join(f'[{each}]' for each in listed)}")
        if (granted or comparison.drift) and (used := {dtype for each in tolerances for dtype in each.used}):
            share = max(relative_error(settings, dtype) for dtype in used)
            atol = f" plus {settings.atol:g}" if settings.atol else ""
            outcome.standard = f"each op's floats within {share:.2g} of their own terms{atol}"
        if comparison.drift:
            outcome.caveats.append(str(comparison.drift))
