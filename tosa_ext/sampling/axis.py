"""A resize's parameters along one axis, and the limits that TOSA 1.0 puts on them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tosa_ext.errors import require
from tosa_ext.sampling.modes import SHIFT, NearestMode

MAX_SIDE = 16383
MAX_NUMERATOR = 2048
MAX_BF16_NUMERATOR = 256
"""The spec compares r/n with 0.5 in the element type; beyond this n, bf16 rounds some samples onto the tie."""
REACH = 16
"""How many input pixels a step, an offset or a negative border may span."""
MAX_UPSCALE = 256
"""Level 8K's bound on n/d."""


@dataclass(frozen=True)
class Axis:
    """Output position `o` samples the input at `(o*d + offset) / n`; `border` says where the output ends."""

    n: int
    d: int
    offset: int
    border: int

    @staticmethod
    def between(size: int, length: int, n: int, d: int, offset: int) -> Axis:
        """The axis whose border gives `length` outputs from `size` inputs."""
        return Axis(n, d, offset, (length - 1) * d + offset - (size - 1) * n)

    def output_length(self, size: int, label: str = "y") -> int:
        span = (size - 1) * self.n - self.offset + self.border
        formula = f"(size - 1) * scale_{label}_n - offset_{label} + border_{label}"
        values = f"({size} - 1) * {self.n} - {self.offset} + {self.border} = {span}"
        require(span >= 0, f"{formula} must not be negative, got {values}")
        require(span % self.d == 0, f"{formula} must be divisible by scale_{label}_d = {self.d}, got {values}")
        return span // self.d + 1

    def reduced(self) -> Axis:
        """The same sample positions, and the same output length for every input size, in lowest terms."""
        common = math.gcd(self.n, self.d, self.offset, self.border)
        return Axis(self.n // common, self.d // common, self.offset // common, self.border // common)

    def shifted(self, mode: NearestMode) -> Axis:
        """The axis on which TOSA's own rounding picks what `mode` picks on this one."""
        shift = SHIFT[mode](self.n)
        return Axis(self.n, self.d, self.offset + shift, self.border + shift)

    def picks_in_place(self) -> bool:
        """Whether TOSA's own rounding gives back any input as it is."""
        return self.n == self.d and self.offset == self.border and -self.n <= 2 * self.offset < self.n

    def range_faults(self, label: str = "y") -> Iterator[str]:
        """A message for each of the spec's ERROR_IF rules on ranges that these parameters break."""
        n, d, offset, border = self.n, self.d, self.offset, self.border
        name, reach = f"scale_{label}_n", REACH * n
        if n > MAX_NUMERATOR:
            yield f"{name} must be at most {MAX_NUMERATOR}, got {n}"
        if d >= reach:
            yield f"scale_{label}_d must be less than {REACH} * {name} = {reach}, got {d}"
        if not -n <= offset < reach:
            yield f"offset_{label} must be in [-{name}, {REACH} * {name}) = [{-n}, {reach}), got {offset}"
        if not -reach <= border < n:
            yield f"border_{label} must be in [-{REACH} * {name}, {name}) = [{-reach}, {n}), got {border}"

    def level_faults(self, label: str = "y", max_upscale: int = MAX_UPSCALE) -> Iterator[str]:
        if self.n > max_upscale * self.d:
            yield f"scale_{label}_n / scale_{label}_d must be at most MAX_SCALE = {max_upscale}, got {self.n}/{self.d}"

    def faults(self, label: str = "y", max_n: int = MAX_NUMERATOR) -> Iterator[str]:
        """Every limit of TOSA 1.0 at level 8K that these parameters break, and a lower bound `max_n` on n."""
        yield from self.range_faults(label)
        yield from self.level_faults(label)
        if max_n < self.n <= MAX_NUMERATOR:
            yield f"scale_{label}_n must be at most {max_n} for this element type to round exactly, got {self.n}"

    def is_legal(self, max_n: int = MAX_NUMERATOR) -> bool:
        return not any(self.faults(max_n=max_n))


IDENTITY = Axis(1, 1, 0, 0)


def side_faults(*sides: int | None) -> Iterator[str]:
    for side in sides:
        if side is not None and side > MAX_SIDE:
            yield f"input and output height and width must be less than {MAX_SIDE + 1}, got {side}"


def split_axes(scale: Sequence[int], offset: Sequence[int], border: Sequence[int]) -> tuple[Axis, Axis]:
    """The y and x axes of a resize's three parameter operands."""
    return Axis(scale[0], scale[1], offset[0], border[0]), Axis(scale[2], scale[3], offset[1], border[1])


def join_axes(y: Axis, x: Axis) -> tuple[list[int], list[int], list[int]]:
    """The scale, offset and border operands for two axes."""
    return [y.n, y.d, x.n, x.d], [y.offset, x.offset], [y.border, x.border]
