"""Proving that symbolic conditions hold wherever others do."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.solver.methods import counterexample
from tosa_ext.lab.prove.solver.templates import Template, alike
from tosa_ext.lab.prove.solver.term import Term
from tosa_ext.lab.prove.solver.terms import Terms
from tosa_ext.lab.prove.symbolic.graph import Graph

Assignment: TypeAlias = dict[int, Any]
"""Values for some of the graph's variables, by their numbers."""

Suspect: TypeAlias = Callable[[Assignment], object]


def _is_true(term: Term) -> bool:
    return term.op == "constant" and bool(term.parameter)


def _variable_rows(template: Template, count: int) -> Array:
    """A row for each element, of its variables' numbers."""
    return np.array(list(template.variables.values()), np.int32).reshape(-1, count).T


def _keys(rows: Array) -> Array:
    """Each row as one value that can be sorted."""
    rows = rows if rows.shape[1] else np.zeros((len(rows), 1), np.int32)
    return rows[:, 0] if rows.shape[1] == 1 else np.ascontiguousarray(rows).view(f"V{4 * rows.shape[1]}")[:, 0]


class _Facts:
    """Conditions that are taken to hold, and that differ only in their variables."""

    def __init__(self, numbers: Array, rows: Array) -> None:
        self.numbers, self.rows = numbers, rows

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        order = (keys := _keys(self.rows)).argsort()
        return order, keys[order]

    def about(self, rows: Array) -> tuple[Array, Array]:
        """The condition about each of these rows of variables, and whether there is one."""
        if np.array_equal(rows, self.rows):
            return self.numbers, np.ones(len(rows), bool)
        (order, keys), wanted = self._sorted, _keys(rows)
        positions = keys.searchsorted(wanted).clip(0, len(keys) - 1)
        return self.numbers[order[positions]], keys[positions] == wanted


class Claims:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._terms = graph, Terms(graph.reals)
        self._assumed: list[Array] = []
        self._facts: list[_Facts] = []
        self._answers: dict[Any, dict[Term, Any] | None] = {}

    def assume(self, conditions: Sequence[Array]) -> None:
        """Conditions are the numbers of boolean elements."""
        self._assumed += conditions

    def _all_facts(self) -> list[_Facts]:
        while self._assumed:
            for group, template, term in alike(self._graph, self._terms, self._assumed.pop().ravel()):
                if not _is_true(term):
                    self._facts.append(_Facts(group, _variable_rows(template, len(group))))
        return self._facts

    def hold(self, conditions: Array, suspect: Suspect) -> bool:
        """Whether the conditions are proved. `suspect` is shown any values for which one may fail."""
        for numbers, template, term in alike(self._graph, self._terms, conditions.ravel(), hides_constants=True):
            if _is_true(term):
                continue
            pending = [alike(self._graph, self._terms, numbers) if template.hidden else [(numbers, template, term)]]
            for group, exact, goal in chain.from_iterable(pending):
                if _is_true(goal):
                    continue
                facts, typical = self._facts_about(_variable_rows(exact, len(group)))
                if not typical.all():
                    pending += [alike(self._graph, self._terms, group[part]) for part in (typical, ~typical)]
                elif (values := self._search(exact, goal, facts)) is not None:
                    suspect(values)
                    if not all(self._holds_alone(element, suspect) for element in group[:, None]):
                        return False
        return True

    def _facts_about(self, rows: Array) -> tuple[list[Array], Array]:
        """Facts about each row's variables alone, and which rows have the same facts and repeats as the first."""
        known, firsts, places = np.unique(rows[0], return_index=True, return_inverse=True)
        facts, typical = [], (rows == rows[:, firsts[places]]).all(1)
        for each in self._all_facts() if typical.all() else ():
            near = each.rows[np.isin(each.rows[:, :1], known).all(1)]
            for row in near[np.isin(near, known).all(1)]:
                numbers, found = each.about(rows[:, firsts[known.searchsorted(row)]])
                facts.append(numbers)
                typical &= found
        return facts, typical

    def _holds_alone(self, element: Array, suspect: Suspect) -> bool:
        """One element, with ever more of the facts that bear on it through other variables."""
        template = Template(self._graph, self._terms)
        goal, count = template.term(element), -1
        while True:
            variables = _variable_rows(template, 1)
            near = [each.numbers[np.isin(each.rows, variables).any(1) | (not each.rows.size)] for each in self._facts]
            facts = [number for numbers in near for number in numbers[:, None]]
            if len(facts) == count:
                return False
            if (values := self._search(template, goal, facts)) is None:
                return True
            suspect(values)
            count = len(facts)

    def _search(self, template: Template, goal: Term, conditions: Sequence[Array]) -> Assignment | None:
        """Values that break the goal in the template's first element."""
        facts = list(dict.fromkeys(map(template.term, conditions)))
        key = goal, frozenset(facts)
        if key not in self._answers:
            self._answers[key] = None if goal in facts else counterexample(goal, facts, self._graph.budget)
        values = self._answers[key]
        return None if values is None else {int(template.variables[each][0]): values[each] for each in values}

    def example(self) -> Assignment | None:
        """Values for which all that is assumed holds; None if there are none."""
        facts = [number for each in self._all_facts() for number in each.numbers[:, None]]
        return self._search(Template(self._graph, self._terms), self._terms.constant(False), facts)
