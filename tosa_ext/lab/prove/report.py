"""What a proof about programs ends with."""

from collections.abc import Sequence
from dataclasses import dataclass

from tosa_ext.errors import quoted
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.verdict import Verdict


@dataclass(frozen=True)
class FunctionVerdict:
    function: str
    verdict: Verdict
    explanation: str
    """The text that follows the function's name in the verdict."""
    counterexample: Sequence[Array] | None = None
    """The first program's inputs in order; if it takes several calls, those of one call after another."""
    archive_keys: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.verdict}: {quoted(self.function)} {self.explanation}"


@dataclass(frozen=True)
class ProofReport:
    """The result of `prove`, with a verdict for each function. It is true only if every function is proved."""

    functions: Sequence[FunctionVerdict]
    notes: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        """ "refuted" if any function is refuted, else "undecided" if any is undecided, and otherwise "proved"."""
        verdicts = {each.verdict for each in self.functions}
        return next(each for each in (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.PROVED) if each in verdicts)

    @property
    def counterexample(self) -> Sequence[Array] | None:
        """The inputs that refute the first refuted function, or None if none is refuted."""
        return next((each.counterexample for each in self.functions if each.verdict == Verdict.REFUTED), None)

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PROVED

    def __str__(self) -> str:
        return "\n".join([*map(str, self.functions), *(f"note: {note}" for note in self.notes)])

    __repr__ = __str__
