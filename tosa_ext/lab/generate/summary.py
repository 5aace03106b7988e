"""The report on a run of generated programs."""

import textwrap
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tosa_ext.formats.mlir import print_module
from tosa_ext.lab.check.report import Outcome, Settings
from tosa_ext.lab.generate.program import GENERATED_OPS
from tosa_ext.lab.shrink.reproducer import Reproducer

_MOST_LISTED = 5
_MOST_LINES = 30


@dataclass(frozen=True)
class Finding:
    reproducer: Reproducer
    result: ModuleOp | None
    """What the passes make of the reproducer; None if they fail on it."""
    programs: list[str]
    """The names of the generated programs that fail in this way."""

    def __str__(self) -> str:
        lines = [self.reproducer.description, "  the program:", _indented(self.reproducer.module)]
        if self.result:
            lines += ["  becomes:", _indented(self.result)]
        lines.append(f"  found in {_listed(self.programs)}")
        return "\n".join(lines + [f"  {self.reproducer.caveat}"] * bool(self.reproducer.caveat))


@dataclass
class Summary:
    wanted: int
    settings: Settings
    tried: int = 0
    agreed: int = 0
    differed: int = 0
    broke: int = 0
    """On how many the passes crashed, hung or gave no valid program."""
    findings: list[Finding] = field(default_factory=list)
    failures_of_batches: dict[str, str] = field(default_factory=dict)
    """The messages of failures that no single program causes."""
    _left_out: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    _run: int = 0
    _inexact: int = 0
    _covered: set[str] = field(default_factory=set)

    def agree(self, program: ModuleOp, outcome: Outcome | None) -> None:
        """`outcome` is None for a program that the passes left as it was."""
        self.agreed += 1
        self._covered.update(op.name for op in program.walk())
        if outcome:
            self._run += 1
            self._inexact += outcome.standard != "exactly" or bool(outcome.caveats)

    def leave_out(self, why: str, name: str, message: str) -> None:
        self._left_out.setdefault(why, ([], message))[0].append(name)

    @property
    def passed(self) -> bool:
        return self.agreed > 0 and not self.findings and not self.failures_of_batches

    def __str__(self) -> str:
        lines = list(map(str, self.findings))
        lines += [f"FAILURE: only on several programs at once, {each}" for each in self.failures_of_batches.values()]
        verdict = "ok" if self.passed else "FAILED" if lines else "NOT COMPARED"
        others = {"differed": self.differed, "gave no valid program": self.broke}
        others |= {why: len(names) for why, (names, _) in self._left_out.items()}
        counts = "".join(f"; {count} {what}" for what, count in others.items() if count)
        lines.append(f"{verdict}: {self.agreed} of {self.tried} generated programs agree{self._terms()}{counts}")
        if self.tried < self.wanted:
            lines.append(f"  stopped there; --keep-going checks all {self.wanted}, and shows each distinct fault")
        elif self.agreed:
            missing = sorted(GENERATED_OPS - self._covered)
            covered = f"{len(GENERATED_OPS) - len(missing)} of the {len(GENERATED_OPS)} ops"
            lines.append(f"  those that agree hold {covered}{f', but not {_listed(missing)}' if missing else ''}")
        for why, (names, message) in self._left_out.items():
            lines += [f"  not compared, as they {why}: {_listed(names)}", textwrap.indent(message, "    ")]
        return "\n".join(lines)

    def _terms(self) -> str:
        ways = {
            "unchanged": self.agreed - self._run,
            "exactly on the inputs tried": self._run - self._inexact,
            "within rounding, or with parts allowed or left out": self._inexact,
        }
        terms = [f"seed {self.settings.seed}", *(f"{count} {way}" for way, count in ways.items() if count)]
        return f" ({'; '.join(terms + ['no infinities, NaN or -0'] * (not self.settings.non_finite))})"


def _listed(names: list[str]) -> str:
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def _indented(module: ModuleOp) -> str:
    lines = textwrap.dedent("\n".join(print_module(module).splitlines()[1:-1])).splitlines()
    return textwrap.indent("\n".join(lines[:_MOST_LINES] + ["..."] * (len(lines) > _MOST_LINES)), "    ")
