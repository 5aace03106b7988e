"""A measurement beside its peer's, as a line of a Markdown table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Literal, TypeAlias

Unit: TypeAlias = Literal["ms", "MB"]

HEADER = "| work; peer | tosa-ext | peer | ratio | target |\n|---|--:|--:|---|---|"

_PER_BASE_UNIT = {"ms": 1e3, "MB": 1e-6}


@dataclass(frozen=True)
class Figure:
    work: str
    ours: float
    """In seconds or bytes, as is `peer`."""
    peer: float
    unit: Unit = "ms"
    faster: float | None = None
    """A target: the least that `peer / ours` may be."""
    at_most: float | None = None
    """A target: the most that `ours / peer` may be."""

    @property
    def has_target(self) -> bool:
        return self.faster is not None or self.at_most is not None

    @property
    def missed(self) -> bool:
        if self.faster:
            return self.peer < self.faster * self.ours
        return self.at_most is not None and self.ours > self.at_most * self.peer

    def __str__(self) -> str:
        amounts = [self._amount(self.ours), self._amount(self.peer)]
        as_speed = self.unit == "ms" and self.at_most is None and self.ours < self.peer
        ratio = f"{self.peer / self.ours:.1f}× faster" if as_speed else f"{self.ours / self.peer:.2f}× as much"
        target = f"{self.faster}× faster" if self.faster else f"at most {self.at_most}×" if self.at_most else ""
        verdict = target and f"{target}: {'MISSED' if self.missed else 'met'}"
        return f"| {' | '.join([self.work, *amounts, ratio, verdict])} |"

    def _amount(self, value: float) -> str:
        value *= _PER_BASE_UNIT[self.unit]
        return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f} {self.unit}"


def mean_of(work: str, figures: Sequence[Figure], faster: float | None = None, at_most: float | None = None) -> Figure:
    """The geometric mean of each side."""
    ours, peer = geometric_mean(each.ours for each in figures), geometric_mean(each.peer for each in figures)
    return Figure(work, ours, peer, faster=faster, at_most=at_most)


def worst_of(work: str, figures: Sequence[Figure], at_most: float) -> Figure:
    return replace(max(figures, key=lambda each: each.ours / each.peer), work=work, at_most=at_most)
