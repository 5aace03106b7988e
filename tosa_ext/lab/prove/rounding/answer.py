"""The answer to a question about a rounding rule."""

from dataclasses import dataclass
from typing import NamedTuple

from tosa_ext.lab.prove.verdict import Verdict


class Sample(NamedTuple):
    """A sample that falls `r/n` of the way from pixel `i` to pixel `i + 1`."""

    n: int
    r: int
    i: int

    def __str__(self) -> str:
        return f"n = {self.n}, r = {self.r}, i = {self.i}"


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    explanation: str
    counterexample: Sample | None = None
    shift: str | None = None
    """A formula in `n`, where the question was for a shift and one was found."""

    def __str__(self) -> str:
        return f"{self.verdict}: {self.explanation}"


def concrete_resize(*samples: Sample) -> tuple[str, list[int]]:
    """A resize along one axis that takes these samples, which share `n`, and the output position of each."""
    n = samples[0].n
    offset = n * min(0, *(sample.i for sample in samples))
    size = max(0, *(sample.i for sample in samples)) + 2
    length = (size - 1) * n - offset + 1
    text = f"{size} pixels to {length} (scale {n}/1, offset {offset}, border 0)"
    return text, [sample.i * n + sample.r - offset for sample in samples]


def pixel(index: int) -> str:
    return f"pixel {index}" + (" (read as the edge, 0)" if index < 0 else "")
