"""The smallest failing program so far, and the test that a smaller one must pass to take its place."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto

import numpy as np
from xdsl.passes import ModulePass

from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error
from tosa_ext.lab.check import Settings, fault_on
from tosa_ext.lab.failures import PassFailure, failure_of
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.shrink.specimen import Specimen, Values
from tosa_ext.limits import SHRINK_SECONDS
from tosa_ext.workbench import Workbench

_FEW_RUNS = 100


class Symptom(Enum):
    """How the results of two programs differ."""

    CANNOT_RUN = auto()
    TYPES = auto()
    NUMBERS = auto()
    NAN = auto()
    SIGN_OF_ZERO = auto()


_OF_VALUES = (Symptom.NUMBERS, Symptom.NAN, Symptom.SIGN_OF_ZERO)


class TimeIsUp(Exception):
    """Ends a reduction, whose best program still fails."""


class Reduction:
    """The state of one shrinking: `best` is the smallest program so far that fails as the first one did."""

    def __init__(
        self,
        workbench: Workbench,
        start: Specimen,
        passes: Sequence[ModulePass],
        settings: Settings,
        progress: Progress,
        failure: PassFailure | None = None,
    ) -> None:
        """`failure` is how the passes fail on the first program, if that is known already."""
        self.workbench, self.best, self.passes, self.settings = workbench, start, passes, settings
        self._progress, self._deadline = progress, math.inf
        self.values: Values = {}
        runs = 0
        # The program may fail without the state that earlier calls leave. It then shows no symptom, and is not shrunk.
        with suppress(Error):
            self.values, runs = start.traced(workbench)
        self._most_runs = max(runs, _FEW_RUNS)
        self._legal = self._is_legal(start)
        self._tries = 0
        self.symptom: Symptom | PassFailure | None = failure or self._symptom(start, passes)
        """How the best program fails; None if not even the first one does."""

    def start_the_clock(self) -> None:
        self._deadline = time.monotonic() + SHRINK_SECONDS.value

    def check_the_clock(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeIsUp

    def attempt(
        self, make: Callable[[], Specimen], passes: Sequence[ModulePass] | None = None, *, same_values: bool = False
    ) -> bool:
        """Make the result of `make` the new best, if it is valid and defined and fails in the same way.

        `make` may raise `Error`. `same_values` says that each op still gets the values that it got before. A wrong
        number may then turn into a NaN that later ops had hidden, and still count as the same fault.
        """
        self.check_the_clock()
        passes = self.passes if passes is None else passes
        try:
            candidate = make()
            verify(candidate.module)
            values, _ = candidate.traced(self.workbench, self._most_runs)
        except Error:
            return False
        if self._legal and not self._is_legal(candidate):
            return False
        self._tries += 1
        self._progress.show(f"shrinking: {len(self.best.op_names())} ops are left after {self._tries} tries")
        symptom = (self._failure if isinstance(self.symptom, PassFailure) else self._symptom)(candidate, passes)
        surfaced = same_values and self.symptom in _OF_VALUES and symptom in (Symptom.NUMBERS, Symptom.NAN)
        if symptom != self.symptom and not surfaced:
            return False
        self.best, self.values, self.passes, self.symptom = candidate, values, passes, symptom
        return True

    def _is_legal(self, specimen: Specimen) -> bool:
        try:
            self.workbench.passes("tosa-validate")[0].apply(self.workbench.context(), specimen.module)
        except Error:
            return False
        return True

    def _failure(self, specimen: Specimen, passes: Sequence[ModulePass]) -> PassFailure | None:
        return failure_of(self.workbench, specimen.module.clone(), passes)

    def _symptom(self, specimen: Specimen, passes: Sequence[ModulePass]) -> Symptom | None:
        try:
            fault = fault_on(self.workbench, specimen.module, passes, specimen.name, specimen.inputs, self.settings)
        except Exception:
            # A pass that is wrong already may crash on a smaller program. That is another failure.
            return None
        if fault is None:
            return None
        if fault.difference is None:
            return Symptom.CANNOT_RUN if fault.refusal else Symptom.TYPES
        expected, actual = fault.difference.expected, fault.difference.actual
        if np.isnan(expected) or np.isnan(actual):
            return Symptom.NAN
        return Symptom.SIGN_OF_ZERO if expected == actual else Symptom.NUMBERS
