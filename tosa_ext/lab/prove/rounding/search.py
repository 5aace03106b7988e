"""Asking Z3 for the smallest sample at which something goes wrong."""

import time

import z3

from tosa_ext.lab.prove.rounding.answer import Sample
from tosa_ext.lab.prove.rounding.terms import Z3, unknowns
from tosa_ext.lab.prove.verdict import Undecided

_SMALL_N, _SMALL_I = 16, 64


class SampleSearch:
    """Questions about the sample (`n`, `r`, `i`), which share one time limit."""

    def __init__(self, seconds: float) -> None:
        self.n, self.r, self.i = unknowns("n r i")
        self.caveat = ""
        """Says so if a sample that was found could not be shown to be the smallest."""
        self._deadline = time.monotonic() + seconds

    def smallest(self, wrong: Z3) -> Sample | None:
        """The smallest sample for which `wrong` holds; None proves there is none.

        Smallest means least `n`, then least `r`, and then `i` nearest to 0, with 1 before -1.
        """
        n, r, i = self.n.z3, self.r.z3, self.i.z3
        model = self._any(wrong)
        if model is None:
            return None
        try:
            for measure in (n, r, z3.If(i >= 0, 2 * i, 1 - 2 * i)):
                low = 0
                while low < (high := _value(model, measure)):
                    # Counterexamples are mostly small, so probe from below before halving.
                    middle = min((low + high) // 2, 2 * low + 1)
                    if (smaller := self._solve(z3.And(wrong, low <= measure, measure <= middle))) is None:
                        low = middle + 1
                    else:
                        model = smaller
                wrong = z3.And(wrong, measure == high)
        except Undecided:
            self.caveat = "\n  Z3 could not show in time that no counterexample is smaller."
        return Sample(_value(model, n), _value(model, r), _value(model, i))

    def _any(self, wrong: Z3) -> Z3 | None:
        """Any model. Small values come first, since Z3 may get lost in a nonlinear question with a small answer."""
        try:
            small = self._solve(z3.And(wrong, self.n <= _SMALL_N, self.i >= -_SMALL_I, self.i <= _SMALL_I), share=0.25)
        except Undecided:
            small = None
        return self._solve(wrong) if small is None else small

    def _solve(self, condition: Z3, share: float = 1) -> Z3 | None:
        milliseconds = int(1000 * share * (self._deadline - time.monotonic()))
        if milliseconds < 1:
            raise Undecided
        solver = z3.Solver()
        solver.set(timeout=min(milliseconds, 2**31))
        solver.add(self.r >= 0, self.r < self.n, condition)
        outcome = solver.check()
        if outcome == z3.unknown:
            raise Undecided
        return solver.model() if outcome == z3.sat else None


def _value(model: Z3, term: Z3) -> int:
    return int(model.eval(term, model_completion=True).as_long())
