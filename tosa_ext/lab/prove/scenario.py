"""Deciding one sequence of calls at one choice of sizes: by samples, piece by piece, and as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.attempt import ProofAttempt, ProofProblem
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.counterexamples import described, shrunk
from tosa_ext.lab.prove.kernels import Undefined, objects_of
from tosa_ext.lab.prove.matching import SampledValues
from tosa_ext.lab.prove.pieces import PiecewiseProof
from tosa_ext.lab.prove.replay import Call, Divergence, Replayer
from tosa_ext.lab.prove.samples import samples
from tosa_ext.lab.prove.solver.claims import Assignment
from tosa_ext.lab.prove.verdict import Undecided

_SAMPLING_SHARE = 0.15
_LOOP_SECONDS = 0.2
_ROUNDING = 1e-3
"""With --reals, a sample refutes a claim only if the relative difference is larger than this."""

_MOST_LISTED = 20
_DOES_NOT_REPLAY = "the values for which the two may differ do not make them differ on the interpreter"


class Refuted(BaseException):
    def __init__(self, text: str, inputs: Sequence[Array], calls: Sequence[Call]) -> None:
        self.text, self.inputs, self.calls = text, inputs, calls


class NeverDefined(Undecided):
    """The first program is defined for no input, so the claim would hold for any second program."""


@dataclass
class Assumptions:
    """What proofs took for granted."""

    unknown_functions: set[str] = field(default_factory=set)
    loops: bool = False
    reals: bool = False


class Scenario:
    def __init__(self, problem: ProofProblem, replayer: Replayer, has_state: bool, assumptions: Assumptions) -> None:
        self._problem, self._replayer, self._has_state, self._assumptions = problem, replayer, has_state, assumptions
        self._budget = Budget(problem.settings.timeout)
        self._defined: list[list[Array]] = []
        """Sample inputs on which the first program is defined."""

    def prove(self) -> None:
        """Raises `Refuted` or `Undecided` unless it is proved."""
        reals = self._problem.settings.reals
        differing = self._sample(reals)
        if differing is not None and not reals:
            self._refute(differing, None)
            raise Undecided("the two differed on a sample, but not when it was run again")
        try:
            self._prove_symbolically(self._problem)
            self._assumptions.reals |= reals
        except Undecided as cause:
            if differing is not None:
                self._refute(differing, _ROUNDING)
            if not reals or isinstance(cause, NeverDefined):
                raise
            # A folded constant is rounded, so it is wrong among reals but may be right to the bit.
            try:
                self._prove_symbolically(replace(self._problem, settings=replace(self._problem.settings, reals=False)))
            except (Undecided, Refuted):
                raise cause from None

    def _sample(self, reals: bool) -> list[Array] | None:
        """Inputs on which the programs differ, if there are any among the samples."""
        budget = self._budget.part(_SAMPLING_SHARE)
        for arrays in samples(self._replayer.inputs, finite_only=reals):
            seconds = _LOOP_SECONDS / 10 if self._defined else _LOOP_SECONDS
            outcome = self._replayer.replay(arrays, seconds, _ROUNDING if reals else None)
            if outcome.undefined is None:
                self._defined += [arrays] if len(self._defined) < 2 else []
            if outcome.divergence:
                return arrays
            if (budget if self._defined else self._budget).left() <= 0:
                break
        return None

    def _refute(self, arrays: Sequence[Array], slack: float | None) -> None:
        """Raises `Refuted` if the programs differ on these inputs."""

        def divergence(arrays: Sequence[Array]) -> Divergence | None:
            return self._replayer.replay(arrays, _LOOP_SECONDS, slack).divergence

        if (first := divergence(arrays)) is None:
            return
        small = shrunk(arrays, lambda each: (found := divergence(each)) is not None and found.calls <= first.calls)
        if found := divergence(small):
            calls = self._replayer.calls[: found.calls]
            needed = small[: sum(len(call.inputs) for call in calls)]
            when = f"in call {found.calls}, " if found.calls > 1 else ""
            raise Refuted("\n  ".join([when + found.text, *described(calls, needed)]), needed, calls)

    def _try_to_refute(self, attempt: ProofAttempt, values: Assignment, is_sure: bool) -> None:
        """Replay the solver's values, with the remaining input elements taken from inputs that are defined.

        `is_sure` says that the solver found the programs' results to differ for these values.
        """
        slack, backgrounds = None, self._defined
        if attempt.graph.reals:
            # Rounding must not be taken for a fault. So a small difference counts only if the real numbers are known
            # to differ, and only on a background on which the programs agree.
            slack = 0 if is_sure and not attempt.graph.unknown_functions else _ROUNDING
            plain = [
                [np.full(each.shape, fill, each.type_change.source) for each in self._replayer.inputs]
                for fill in (0, 1)
            ]
            backgrounds = [
                each for each in plain + backgrounds if not self._replayer.replay(each, _LOOP_SECONDS, slack).divergence
            ]
        for others in backgrounds:
            self._refute(attempt.inputs_with(values, others), slack)

    def _prove_symbolically(self, problem: ProofProblem) -> None:
        pieces = self._pieces(problem) if self._defined and not self._has_state else None
        if pieces and not pieces.open:
            self._assumptions.unknown_functions |= pieces.unknown_functions
            return
        try:
            self._prove_as_a_whole(problem)
        except Undecided as whole:
            if not pieces or len(pieces.open) + pieces.proved < 2:
                raise
            total, listed = len(pieces.open) + pieces.proved, pieces.open[:_MOST_LISTED]
            lines = [str(whole), f"{len(pieces.open)} of the {total} pieces that differ are left open:"]
            lines += [f"  {title}: {cause}" for title, cause in listed]
            lines += [f"  and {len(pieces.open) - len(listed)} more"] if len(listed) < len(pieces.open) else []
            raise Undecided("\n  ".join(lines)) from None

    def _pieces(self, problem: ProofProblem) -> PiecewiseProof | None:
        (call,) = self._replayer.calls
        if any(objects_of(op) for module in problem.modules for op in module.walk()):
            return None
        seen = SampledValues(call)
        for arrays in self._defined:
            seen.see_inputs(arrays)
            outcome = self._replayer.replay(arrays, self._budget.left(), listener=seen.listen)
            if outcome.undefined or not outcome.finished or not seen.shapes_are_fixed:
                return None
        pieces = PiecewiseProof(problem, call, seen, self._budget, self._try_to_refute)
        pieces.prove()
        return pieces

    def _prove_as_a_whole(self, problem: ProofProblem) -> None:
        attempt, position = ProofAttempt(problem, self._budget), 0
        for number, call in enumerate(self._replayer.calls):
            inputs = [attempt.unknown(each, position + index) for index, each in enumerate(call.inputs)]
            position += len(inputs)
            try:
                expected = attempt.first.call(call.first, inputs)
            except Undefined as cause:
                if number:
                    break
                raise NeverDefined(f"the first program is defined for no input: {cause}") from None
            if not number and (attempt.first.cut_short or not self._defined):
                self._find_defined_input(attempt)
            try:
                lowered = [each.type_change.forward(x) for each, x in zip(call.inputs, inputs, strict=True)]
                actual = attempt.second.call(call.second, lowered)
            except Undefined as cause:
                raise Undecided(f"the second program fails: {cause}") from None
            if not attempt.proves(list(zip(expected, actual, strict=True)), partial(self._try_to_refute, attempt)):
                unknown = ", ".join(sorted(attempt.graph.unknown_functions))
                hint = f"; nothing is known of {unknown}" if unknown else ""
                raise Undecided(
                    _DOES_NOT_REPLAY + hint + ("; try more --iterations" if attempt.second.cut_short else "")
                )
        self._assumptions.unknown_functions |= attempt.graph.unknown_functions
        self._assumptions.loops |= attempt.first.cut_short

    def _find_defined_input(self, attempt: ProofAttempt) -> None:
        if (values := attempt.example()) is None:
            if attempt.first.cut_short:
                raise Undecided(
                    "on no input is the first program defined within the bound on loops; raise --iterations"
                )
            raise NeverDefined("the first program is defined for no input")
        arrays = attempt.inputs_with(values, next(samples(self._replayer.inputs, finite_only=True)))
        if cause := self._replayer.replay(arrays, self._budget.left()).undefined:
            raise Undecided(f"no input was found on which the first program is defined: {cause}")
        self._defined.append(arrays)
        self._refute(arrays, _ROUNDING if attempt.graph.reals else None)
