"""Trying every value of a few small variables."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.solver.term import REAL, Term, dtype_for, value_of

_AT_ONCE = 2**16


def case_count(terms: Sequence[Term]) -> float:
    if any(term.sort is REAL for term in terms):
        return math.inf
    return math.prod(_size(term) for term in terms if term.op == "variable")


def _size(variable: Term) -> int:
    sort = variable.sort
    return sort[1] - sort[0] + 1 if isinstance(sort, tuple) else int(256**sort.itemsize)


def _all_values(variable: Term) -> Array:
    """All values of a variable, with the integers nearest to zero first."""
    sort = variable.sort
    if isinstance(sort, tuple):
        values: Array = np.arange(sort[0], sort[1] + 1).astype(dtype_for(sort))
        return values.take(np.abs(values).argsort(kind="stable"))
    return np.arange(_size(variable), dtype=f"u{sort.itemsize}").view(sort)


def evaluated(terms: Sequence[Term], variables: Mapping[Term, Array]) -> tuple[dict[Term, Array], dict[Term, Any]]:
    """Each term's values, and where they mean nothing because they depend on an unknown function."""
    values = dict(variables)
    unknown: dict[Term, Any] = dict.fromkeys(variables, np.False_)
    with np.errstate(all="ignore"):
        for term in terms:
            operands, unknowns = [values[each] for each in term.operands], [unknown[each] for each in term.operands]
            if term.op == "unknown":
                values[term], unknown[term] = np.zeros(1, dtype_for(term.sort)), np.True_
            elif term.op != "variable":
                values[term] = value_of(term, operands)
                if term.op == "where":
                    unknowns = [unknowns[0], np.where(operands[0], *unknowns[1:])]
                unknown[term] = reduce(np.logical_or, unknowns, np.False_)
    return values, unknown


def search(terms: Sequence[Term], goal: Term, facts: Sequence[Term], budget: Budget) -> dict[Term, Any] | bool:
    """Values for which the facts hold and the goal fails; True if there are none, and False if that is not known."""
    variables = [term for term in terms if term.op == "variable"]
    with np.errstate(all="ignore"):
        domains = list(map(_all_values, variables))
    sizes, certain = [1, *map(len, domains)], True
    for start in range(0, math.prod(sizes), _AT_ONCE):
        budget.check()
        cases = np.arange(start, min(start + _AT_ONCE, math.prod(sizes)))
        _, *indices = np.unravel_index(cases, sizes)
        chosen = {variable: domain[index] for variable, domain, index in zip(variables, domains, indices, strict=True)}
        values, unknown = evaluated(terms, chosen)
        possible = reduce(np.logical_and, (values[each] | unknown[each] for each in facts), cases >= 0)
        unsure = reduce(np.logical_or, (unknown[each] for each in facts), unknown[goal])
        if (fails := possible & ~unsure & (values[goal] == 0)).any():
            return {variable: tried[fails.argmax()] for variable, tried in chosen.items()}
        certain = certain and not (possible & (unknown[goal] | (values[goal] == 0))).any()
    return certain
