"""What the translations of terms for Z3 have in common."""

import operator
import threading
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import z3

from tosa_ext.lab.prove.bounds import BOOLEAN
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.solver.term import Term

Expression: TypeAlias = Any

COMPARISONS = {"less": operator.lt, "less_equal": operator.le, "equal": operator.eq}

_POLL_SECONDS = 0.02


class Encoding:
    """Maps each term to a Z3 expression. A term whose value is 0 or 1 may be mapped to a boolean."""

    def __init__(self, terms: Sequence[Term], budget: Budget) -> None:
        self.context = z3.Context()
        self.solver = z3.Solver(ctx=self.context)
        self.exact = True
        """Whether the translation loses nothing, so that a model from Z3 is a real counterexample."""
        self._budget, self._terms = budget, terms
        self._expressions: dict[Term, Expression] = {}

    def expression(self, term: Term) -> Expression:
        """The term's translation, from those of its operands."""
        raise NotImplementedError

    def from_truth(self, truth: Expression) -> Expression:
        raise NotImplementedError

    def variable_value(self, variable: Term, value: Expression) -> Any:
        raise NotImplementedError

    def number(self, term: Term) -> Expression:
        found = self._expressions[term]
        return self.from_truth(found) if isinstance(found, z3.BoolRef) else found

    def truth(self, term: Term) -> Expression:
        found = self._expressions[term]
        return found if isinstance(found, z3.BoolRef) else found != 0

    def _logical(self, term: Term) -> Expression | None:
        if not (term.is_integral and term.sort == BOOLEAN):
            return None
        if term.op == "variable":
            return z3.FreshBool(ctx=self.context)
        if not all(each.is_integral and each.sort == BOOLEAN for each in term.operands):
            return None
        if term.op in ("maximum", "minimum"):
            return (z3.Or if term.op == "maximum" else z3.And)(*map(self.truth, term.operands))
        return z3.Not(self.truth(term.operands[0])) if term.op == "sum" and term.parameter == (1, -1) else None

    def extreme(self, term: Term, operands: Sequence[Expression]) -> Expression:
        larger = term.op == "maximum"
        return reduce(lambda a, b: z3.If(a >= b, a, b) if larger else z3.If(a <= b, a, b), operands)

    def looked_up(
        self, entries: Sequence[int], index: Expression, make: Callable[[int], Expression], first: int = 0
    ) -> Expression:
        if min(entries) == max(entries):
            return make(entries[0])
        half = len(entries) // 2
        lower, upper = (
            self.looked_up(entries[:half], index, make, first),
            self.looked_up(entries[half:], index, make, first + half),
        )
        return z3.If(index < first + half, lower, upper)

    def search(self, goal: Term, facts: Sequence[Term]) -> dict[Term, Any] | bool:
        """Values for which the facts hold and the goal fails; True if there are none, and False if it is not known."""
        for term in self._terms:
            if self._budget.left() <= 0:
                return False
            logical = self._logical(term)
            self._expressions[term] = self.expression(term) if logical is None else logical
        self.solver.add(z3.Not(self.truth(goal)), *map(self.truth, facts))
        answer = self._check()
        if answer != z3.sat or not self.exact:
            return bool(answer == z3.unsat)
        model, variables = self.solver.model(), [term for term in self._terms if term.op == "variable"]
        return {each: self.variable_value(each, model.eval(self.number(each), True)) for each in variables}

    def _check(self) -> Any:
        """Run Z3 within the budget of processor time. Its own timeout counts wall time, which depends on the load."""
        done, interrupted = threading.Event(), threading.Event()

        def watch() -> None:
            while not done.wait(_POLL_SECONDS):
                if self._budget.left() <= 0:
                    interrupted.set()
                    self.context.interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            answer = self.solver.check()
        except z3.Z3Exception:
            answer = z3.unknown
        finally:
            done.set()
            watcher.join()
        if answer == z3.unknown and self.solver.reason_unknown() == "interrupted from keyboard":
            raise KeyboardInterrupt
        return z3.unknown if interrupted.is_set() else answer
