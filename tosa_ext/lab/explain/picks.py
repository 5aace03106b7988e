"""The samples and picks along one axis, at the output positions worth showing."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tosa_ext.lab.explain.subjects import ImageSide
from tosa_ext.sampling.modes import TAKES_UPPER, NearestMode
from tosa_ext.sampling.shift import index_table

RUNTIME = "TFLite (float32)"


@dataclass(frozen=True)
class Picks:
    outputs: list[int]
    samples: list[Fraction]
    rows: dict[str, list[int]]
    """For each mode, and for the runtime if there is one, the source pixel of each output."""


def departures(side: ImageSide, mode: NearestMode) -> list[int]:
    """The outputs where the runtime picks another pixel than exact arithmetic does."""
    if side.runtime_picks is None or side.size is None:
        return []
    return [int(o) for o in np.flatnonzero(side.runtime_picks != index_table(side.axis, side.size, mode))]


def picks_of(side: ImageSide, outputs: list[int]) -> Picks:
    n, last = side.axis.n, None if side.size is None else side.size - 1
    positions = [output * side.axis.d + side.axis.offset for output in outputs]

    def pick(position: int, mode: NearestMode) -> int:
        pixel = max(position // n + int(TAKES_UPPER[mode](position % n, n)), 0)
        return pixel if last is None else min(pixel, last)

    rows = {str(mode): [pick(position, mode) for position in positions] for mode in NearestMode}
    if side.runtime_picks is not None:
        rows[RUNTIME] = side.runtime_picks[outputs].tolist()
    return Picks(outputs, [Fraction(position, n) for position in positions], rows)


def length_of(side: ImageSide) -> int | None:
    return None if side.size is None else side.axis.output_length(side.size, side.label)


def heading(side: ImageSide) -> str:
    axis, sign = side.axis, "-" if side.axis.offset < 0 else "+"
    line = f"output o samples the input at ({axis.d}*o {sign} {abs(axis.offset)})/{axis.n}"
    return f"{side.label}: {side.size or '?'} -> {length_of(side) or '?'}, {line}"
