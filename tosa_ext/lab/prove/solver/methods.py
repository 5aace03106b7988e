"""Deciding one term, by the cheapest method that can."""

from collections.abc import Sequence
from typing import Any

from tosa_ext.lab.prove.bounds import BOOLEAN
from tosa_ext.lab.prove.budget import Budget, OutOfTime
from tosa_ext.lab.prove.solver import enumeration
from tosa_ext.lab.prove.solver.term import REAL, Term, subterms
from tosa_ext.lab.prove.verdict import Undecided

_QUICK_STEPS, _MOST_STEPS = 2**24, 2**29
"""Enumeration is tried first up to the lower number of steps, and before Z3's bit vectors up to the higher."""

_FIRST_TRY_SHARE = 0.25
"""The share of the time for a fast translation that may fail, before the exact one is tried."""


def counterexample(goal: Term, facts: Sequence[Term], budget: Budget) -> dict[Term, Any] | None:
    """Values of the variables for which the facts hold and the goal may fail. None is a proof that there are none."""
    terms = subterms([goal, *facts])
    steps = enumeration.case_count(terms) * len(terms)
    found = steps <= _QUICK_STEPS and enumeration.search(terms, goal, facts, budget)
    if found is False:
        found = _with_z3(terms, goal, facts, budget, _QUICK_STEPS < steps <= _MOST_STEPS)
    if found is False:
        raise OutOfTime if budget.left() <= 0 else Undecided("Z3 gave up; try fewer ops, or without --reals")
    return None if found is True else found


def _with_z3(
    terms: Sequence[Term], goal: Term, facts: Sequence[Term], budget: Budget, enumerable: bool
) -> dict[Term, Any] | bool:
    # Z3 is slow to import, and many proofs do without it.
    from tosa_ext.lab.prove.solver.arithmetic import ArithmeticEncoding
    from tosa_ext.lab.prove.solver.bits import BitEncoding
    from tosa_ext.lab.prove.solver.ordinals import OrdinalEncoding

    if any(term.sort is REAL for term in terms):
        return ArithmeticEncoding(terms, budget).search(goal, facts)
    found: dict[Term, Any] | bool = False
    if any(term.op == "where" and not term.is_integral for term in terms):
        found = OrdinalEncoding(terms, budget.part(_FIRST_TRY_SHARE)).search(goal, facts)
    if found is False and any(term.op in ("sum", "quotient") and term.sort != BOOLEAN for term in terms):
        found = ArithmeticEncoding(terms, budget.part(_FIRST_TRY_SHARE)).search(goal, facts)
    if found is False and enumerable:
        found = enumeration.search(terms, goal, facts, budget)
    return BitEncoding(terms, budget).search(goal, facts) if found is False else found
