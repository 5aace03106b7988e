"""What a proof about programs ends with."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation

from tosa_ext.dialects.base import place_of
from tosa_ext.errors import quoted
from tosa_ext.kernels import Array
from tosa_ext.lab.prove.verdict import Verdict


@dataclass(frozen=True)
class FunctionVerdict:
    function: str
    verdict: Verdict
    explanation: str
    """It goes on from the function's name."""
    counterexample: Sequence[Array] | None = None
    """The first program's inputs in order; if it takes several calls, those of one call after another."""

    def __str__(self) -> str:
        return f"{self.verdict}: {quoted(self.function)} {self.explanation}"


@dataclass(frozen=True)
class ProofReport:
    """It is true only if every function is proved."""

    functions: Sequence[FunctionVerdict]
    notes: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        verdicts = {each.verdict for each in self.functions}
        return next(each for each in (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.PROVED) if each in verdicts)

    @property
    def counterexample(self) -> Sequence[Array] | None:
        """That of the first function that is refuted."""
        return next((each.counterexample for each in self.functions if each.verdict == Verdict.REFUTED), None)

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PROVED

    def __str__(self) -> str:
        return "\n".join([*map(str, self.functions), *(f"note: {note}" for note in self.notes)])

    __repr__ = __str__


def located(op: Operation) -> str:
    """The op's name and place."""
    place = place_of(op.location)
    position = f" at {place.file}:{place.line}:{place.column}" if place.file and place.line else ""
    return f"{op.name}{position}{f' {quoted(place.name)}' if place.name else ''}"
