"""What a check is asked, and what it finds. All of it is plain data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import counted, quoted, require
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import Difference
from tosa_ext.lab.wording import name_and_place

_LISTED_SUSPECTS = 3


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    rtol: float | None = None
    """The relative error that an op may make in a float and in its operands; by default it suits the type."""
    atol: float = 0.0
    non_finite: bool = True
    """Whether arithmetic gets infinities, NaN and -0 too, as data movement always does."""
    inputs: Sequence[Array] | None = None
    """The only inputs to try."""
    quick: bool = False
    """Whether to try fewer inputs, as suits thousands of tiny programs."""
    entry: str | None = None
    """The only function to check."""
    earlier_calls: Sequence[tuple[str, Sequence[Array]]] = ()
    """The calls that come before the one with `inputs`, each as a function's name and its inputs."""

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
    special: bool = False
    """Whether infinities, NaN or -0 were put in on purpose."""
    earlier: Sequence[tuple[str, Sequence[Array]]] = ()
    """The calls that come first and leave their state, each as a function's name and its inputs."""

    def __str__(self) -> str:
        shapes = ", ".join(str(list(array.shape)) for array in self.inputs)
        text = f"{self.kind} of shape {shapes}" if shapes else self.kind
        names = ", ".join(quoted(name) for name, _ in self.earlier)
        return f"{text}, after calls of {names}" if names else text


@dataclass(frozen=True)
class OpReference:
    """Identifies an op of one of the two programs, and one of its results, without holding on to the IR."""

    name: str
    location: Attribute
    function: str
    position: int
    """Its index in a walk of the function."""
    result: int = 0

    @staticmethod
    def of(op: Operation, result: int = 0) -> OpReference:
        function: Operation | None = op
        while not isinstance(function, FuncOp):
            assert function is not None
            function = function.parent_op()
        position = next(index for index, each in enumerate(function.walk()) if each is op)
        return OpReference(op.name, op.location, function.sym_name.data, position, result)

    def within(self, module: ModuleOp) -> Operation:
        """The op itself, in the module that was checked or in a copy of it."""
        return next(islice(functions_of(module)[self.function].walk(), self.position, None))

    def __str__(self) -> str:
        return name_and_place(self.name, self.location)


@dataclass(frozen=True, eq=False)
class Fault:
    """How the two programs differ on one case."""

    description: str
    op: OpReference | None = None
    """The first program's first op whose result is known to differ."""
    operands: Sequence[Array] | None = None
    difference: Difference | None = None
    refusal: bool = False
    """Whether the second program refuses to run."""
    counterpart: OpReference | None = None
    """The second program's op that stands for `op`."""
    suspects: Sequence[OpReference] = ()
    """The ops that may be at fault as well, since the second program has no value that stands for theirs."""

    def __str__(self) -> str:
        lines = [f"first op that differs: {self.op}"] if self.op else []
        if self.suspects:
            listed = ", ".join(map(str, self.suspects[:_LISTED_SUSPECTS]))
            more = f" and {rest} more" if (rest := len(self.suspects[_LISTED_SUSPECTS:])) else ""
            head = "cannot tell it from the ops before it" if self.op else "cannot tell which op differs first"
            lines.append(f"{head}; the second program has no value for {listed}{more}")
        return "\n  ".join([*lines, self.description])


@dataclass(frozen=True, eq=False)
class Mismatch:
    case: Case
    pass_name: str
    """The first pass after which the function differs."""
    pass_number: int
    """Its position in the pipeline, from 1; it is 0 if two modules were compared."""
    fault: Fault

    def __str__(self) -> str:
        lines = [f"on {self.case}" if self.case.inputs else "which takes no inputs"]
        if self.pass_number:
            lines.append(f"first pass that differs: {self.pass_name} (number {self.pass_number})")
        lines.append(str(self.fault))
        if self.case.special:
            lines.append("--finite leaves infinities, NaN and -0 out")
        return "\n  ".join(lines)


@dataclass
class Outcome:
    """The result of checking one function."""

    function: str
    standard: str = "exactly"
    """How closely its results agree, in words."""
    compared: int = 0
    shapes: int = 0
    mismatch: Mismatch | None = None
    counterpart: str = ""
    """The second program's function that it was compared with."""
    covered: list[str] = field(default_factory=list)
    """What the inputs included."""
    caveats: list[str] = field(default_factory=list)
    """What was allowed or left out."""
    notes: dict[str, str] = field(default_factory=dict)
    """The first message under each heading."""
    blames_second: bool = False
    """Whether it is the second program's fault that nothing was compared, as when it has an op without a kernel."""

    @property
    def passed(self) -> bool:
        return self.compared > 0 and self.mismatch is None

    def __str__(self) -> str:
        name = quoted(self.function)
        if self.mismatch:
            return f"MISMATCH: {name}, {self.mismatch}"
        head = f"NOT COMPARED: {name}"
        if self.passed:
            shapes = f" of {self.shapes} shapes" if self.shapes > 1 else ""
            covered = f" ({'; '.join(self.covered)})" if self.covered else ""
            inputs = f"{counted(self.compared, 'input')}{shapes}{covered}"
            head = "; ".join([f"ok: {name} agrees on {inputs}, {self.standard}", *dict.fromkeys(self.caveats)])
        return "\n  ".join([head, *(f"{heading}: {message}" for heading, message in self.notes.items())])


@dataclass(frozen=True)
class Report:
    """The result of `check`, with an outcome for each function. It is true only if the check passed."""

    outcomes: Sequence[Outcome]
    notes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        """Whether something was compared for each function, and nothing differed."""
        return all(outcome.passed for outcome in self.outcomes)

    @property
    def mismatch(self) -> Mismatch | None:
        """The first mismatch that was found, or None if there is none."""
        return next((outcome.mismatch for outcome in self.outcomes if outcome.mismatch), None)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join([*map(str, self.outcomes), *(f"note: {note}" for note in self.notes)])
