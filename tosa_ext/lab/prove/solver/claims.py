"""Proving that symbolic conditions hold wherever others do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.solver.methods import counterexample
from tosa_ext.lab.prove.solver.templates import Template, grouped_by_term
from tosa_ext.lab.prove.solver.term import Term
from tosa_ext.lab.prove.solver.term_builder import TermBuilder
from tosa_ext.lab.prove.symbolic.graph import Graph

Assignment: TypeAlias = dict[int, Any]
"""Values for some of the graph's variables, by their numbers."""

TryToRefute: TypeAlias = Callable[[Assignment, bool], object]
"""Takes values for which a condition may fail, and whether it surely does, with all facts taken into account."""


def _keys(rows: Array) -> Array:
    """Each row as one value that can be sorted."""
    rows = rows if rows.shape[1] else np.zeros((len(rows), 1), np.int32)
    return rows[:, 0] if rows.shape[1] == 1 else np.ascontiguousarray(rows).view(f"V{4 * rows.shape[1]}")[:, 0]


class _Facts:
    """Assumed conditions of the same form, which differ only in their variables."""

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
        self._graph, self._terms = graph, TermBuilder(graph.reals)
        self._assumed: list[Array] = []
        self._facts: dict[bool, list[_Facts]] = {}
        self._answers: dict[Any, dict[Term, Any] | None] = {}

    def assume(self, conditions: Sequence[Array]) -> None:
        """Conditions are the numbers of boolean elements."""
        self._assumed += conditions
        self._facts.clear()

    def _groups(self, numbers: Array, hiding: bool = False) -> Iterator[tuple[Array, Template, Term]]:
        """The conditions in groups of the same form, without those that are plainly true."""
        groups = grouped_by_term(self._graph, self._terms, numbers.ravel(), hiding)
        return (each for each in groups if not (each[2].op == "constant" and each[2].parameter))

    def _all_facts(self, hiding: bool = False) -> list[_Facts]:
        if hiding not in self._facts:
            groups = (each for numbers in self._assumed for each in self._groups(numbers, hiding))
            self._facts[hiding] = [_Facts(group, template.rows(len(group))) for group, template, _ in groups]
        return self._facts[hiding]

    def hold(self, conditions: Array, try_to_refute: TryToRefute) -> bool:
        """Whether the conditions are proved."""
        # Each value of a large constant would need a term of its own. So first try with the constants as variables.
        for group, template, goal in self._groups(conditions, hiding=True):
            if template.hidden:
                facts, typical = self._facts_about(template.rows(len(group)), hiding=True)
                if typical.all() and goal in map(template.term, facts):
                    continue
            if not self._all_hold(self._groups(group) if template.hidden else [(group, template, goal)], try_to_refute):
                return False
        return True

    def _all_hold(self, groups: Iterable[tuple[Array, Template, Term]], try_to_refute: TryToRefute) -> bool:
        pending = [groups]
        for group, template, goal in chain.from_iterable(pending):
            facts, typical = self._facts_about(template.rows(len(group)))
            if not typical.all():
                pending += [self._groups(group[typical]), self._groups(group[~typical])]
            elif (values := self._search(template, goal, facts)) is not None:
                try_to_refute(values, False)
                if not all(self._holds_alone(element, try_to_refute) for element in group[:, None]):
                    return False
        return True

    def _facts_about(self, rows: Array, hiding: bool = False) -> tuple[list[Array], Array]:
        """The facts that involve only a row's own variables, and a mask of the rows that are like the first in this."""
        known, firsts, places = np.unique(rows[0], return_index=True, return_inverse=True)
        facts, typical = [], (rows == rows[:, firsts[places]]).all(1)
        for each in self._all_facts(hiding) if typical.all() else ():
            near = each.rows[np.isin(each.rows[:, :1], known).all(1)]
            for row in near[np.isin(near, known).all(1)]:
                numbers, found = each.about(rows[:, firsts[known.searchsorted(row)]])
                facts.append(numbers)
                typical &= found
        return facts, typical

    def _holds_alone(self, element: Array, try_to_refute: TryToRefute) -> bool:
        """Try to prove one element, adding more and more of the facts that are linked to it by other variables."""
        template = Template(self._graph, self._terms)
        goal = template.term(element)
        facts = self._linked_facts(template)
        while (values := self._search(template, goal, facts)) is not None:
            count, facts = len(facts), self._linked_facts(template)
            try_to_refute(values, len(facts) == count)
            if len(facts) == count:
                return False
        return True

    def _linked_facts(self, template: Template) -> list[Array]:
        """The facts about any of the variables that a template of one element has met so far."""
        variables = template.rows(1)
        near = (each.numbers[np.isin(each.rows, variables).any(1) | (not each.rows.size)] for each in self._all_facts())
        return [number for numbers in near for number in numbers[:, None]]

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
