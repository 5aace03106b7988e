"""What a check is asked, and what it finds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.ir import Operation

from tosa_ext.dialects.base import place_of
from tosa_ext.errors import quoted, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import Difference


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    rtol: float | None = None
    """The share of a result's largest value by which a computed float may differ; by default it suits the type."""
    atol: float = 0.0
    non_finite: bool = False
    """Whether arithmetic gets infinities and NaNs too, as data movement always does."""
    inputs: Sequence[Array] | None = None
    """The only inputs to try."""
    quick: bool = False
    """Whether to try only a few inputs, as suits thousands of tiny programs."""

    def __post_init__(self) -> None:
        require(self.seed >= 0, f"the seed must not be negative, got {self.seed}")
        for tolerance in (self.rtol or 0, self.atol):
            require(0 <= tolerance < math.inf, f"a tolerance must be finite and not negative, got {tolerance}")


@dataclass(frozen=True, eq=False)
class Case:
    """One input for each of a function's arguments."""

    kind: str
    inputs: Sequence[Array]
    extreme: bool = False

    def __str__(self) -> str:
        shapes = ", ".join(str(list(array.shape)) for array in self.inputs)
        return f"{self.kind} of shape {shapes}" if shapes else self.kind


@dataclass(frozen=True, eq=False)
class Fault:
    """How the two sides differ on one case."""

    description: str
    op: Operation | None = None
    """The source op whose result differs."""
    operands: Sequence[Array] | None = None
    difference: Difference | None = None
    rounded: bool = False
    """Whether it is a difference in computed floats."""
    refusal: bool = False
    """Whether the transformed function refuses to run."""


@dataclass(frozen=True, eq=False)
class Mismatch:
    case: Case
    pass_name: str
    """The first pass after which the function differs."""
    pass_number: int
    fault: Fault

    def __str__(self) -> str:
        lines = [
            f"on {self.case}" if self.case.inputs else "which takes no inputs",
        ]
        if self.pass_number:
            lines.append(f"first pass that differs: {self.pass_name} (number {self.pass_number})")
        if op := self.fault.op:
            lines.append(f"first op that differs: {described(op)}")
        return "\n  ".join([*lines, self.fault.description])


def described(op: Operation) -> str:
    place = place_of(op.location)
    position = f" at {place.file}:{place.line}:{place.column}" if place.file and place.line else ""
    return f"{op.name}{position}{f' {quoted(place.name)}' if place.name else ''}"


@dataclass
class Outcome:
    """What came of one function."""

    function: str
    standard: str
    """How its results were compared, in words."""
    compared: int = 0
    shapes: int = 0
    mismatch: Mismatch | None = None
    notes: dict[str, str] = field(default_factory=dict)
    """The first message under each heading."""

    @property
    def passed(self) -> bool:
        return self.compared > 0 and self.mismatch is None

    def __str__(self) -> str:
        name = quoted(self.function)
        if self.mismatch:
            return f"MISMATCH: {name}, {self.mismatch}"
        shapes = f" of {self.shapes} shapes" if self.shapes > 1 else ""
        inputs = f"{self.compared} input{'s' * (self.compared != 1)}{shapes}"
        head = f"ok: {name} agrees on {inputs}, {self.standard}" if self.passed else f"NOT COMPARED: {name}"
        return "\n  ".join([head, *(f"{heading}: {message}" for heading, message in self.notes.items())])


@dataclass(frozen=True)
class Report:
    outcomes: Sequence[Outcome]
    notes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        """True only if something was compared for each function, and nothing differed."""
        return all(outcome.passed for outcome in self.outcomes)

    @property
    def mismatch(self) -> Mismatch | None:
        """The first one."""
        return next((outcome.mismatch for outcome in self.outcomes if outcome.mismatch), None)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join([*map(str, self.outcomes), *(f"note: {note}" for note in self.notes)])
