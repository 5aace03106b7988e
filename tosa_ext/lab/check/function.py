"""Checking one function: which shapes and kinds of input it gets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.errors import Error
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.kernels import Array
from tosa_ext.lab.check import cases, op_kinds
from tosa_ext.lab.check.cases import CaseMaker
from tosa_ext.lab.check.comparison import FunctionComparison
from tosa_ext.lab.check.landmarks import landmarks
from tosa_ext.lab.check.report import Case, Settings
from tosa_ext.lab.check.search import WORK, InputSearch, MismatchFound
from tosa_ext.lab.check.shapes import LONGER, candidate_shapes, lengthened
from tosa_ext.lab.check.sides import InputRefused
from tosa_ext.lab.check.tally import Tally
from tosa_ext.lab.check.values import LARGE_FLOAT, ArgumentValues
from tosa_ext.lab.pinned_inputs import pinned_inputs
from tosa_ext.lab.queries import element_type
from tosa_ext.shapes import Shape, compatible, format_shape, meet, static

_SHAPES = 6
_QUICK = 1 / 16
_OTHER_SHAPES = 1 / 8
"""The shares of the budget for a quick check, and for each shape after the first."""


class FunctionCheck:
    def __init__(
        self, comparison: FunctionComparison, settings: Settings, tally: Tally, writers: Iterable[FuncOp]
    ) -> None:
        """`writers` are the other functions that use the same variables."""
        self._comparison, self._settings, self._tally, self._writers = comparison, settings, tally, writers
        self._function, self._outcome = comparison.source.function, tally.outcome
        self._generator = np.random.default_rng(settings.seed)

    def run(self) -> None:
        """Check the function, and raise `MismatchFound` at the first fault."""
        given = self._settings.inputs
        origin, inputs = ("pinned", pinned_inputs(self._function)) if given is None else ("given", given)
        if inputs is not None:
            self._outcome.covered.append(origin)
            self._compare_without_loop_limit(Case(f"the {origin} inputs", inputs, earlier=self._settings.earlier_calls))
        elif not self._function.args:
            self._compare_without_loop_limit(Case("no inputs", []))
        else:
            self._search()
            if not self._outcome.compared and self._tally.looped:
                # Every input was given up for its long loop, so run one of them to its end.
                self._compare_without_loop_limit(self._tally.looped)

    def _compare_without_loop_limit(self, case: Case) -> None:
        """Compare on one case, with loops bounded only by the interpreter's own limit."""
        self._comparison.most_iterations = None
        try:
            fault = self._comparison.fault(case, inside=True)
        except InputRefused as refusal:
            self._tally.note(refusal)
            return
        self._tally.count(case, 1)
        if fault:
            raise MismatchFound(case, fault)

    def _search(self) -> None:
        comparison, outcome, settings = self._comparison, self._outcome, self._settings
        maker, declared = self._case_maker(), self._declared_shapes()
        has_floats = not all(values.bounds for values in maker.arguments)
        special = has_floats and (settings.non_finite or all(map(op_kinds.moves_data, comparison.source.ops)))
        kinds = [kind for kind in cases.ALL_KINDS if special or not kind.special]
        # Whether a sum overflows depends on its order, which is free.
        has_sums = any(op.name in op_kinds.ACCUMULATING for op in comparison.source.ops)
        if special and not has_sums and any(values.overflows_early for values in maker.arguments):
            kinds.append(cases.NEAR_OVERFLOW)
        effort = _QUICK if settings.quick or comparison.needs_few_inputs() else 1
        dynamic = any(static(shape) is None for shape in declared)
        searches: list[InputSearch] = []
        for shapes in candidate_shapes(declared, self._function, self._generator):
            search = InputSearch(comparison, maker, shapes, kinds, self._tally)
            if search.start(tries_all_kinds=not dynamic):
                may_exhaust = not searches and not (maker.arithmetic and settings.atol)
                if may_exhaust and search.exhaust(special, int(WORK * effort)):
                    outcome.covered.append(f"all {maker.combinations()} values of an element")
                    effort = _QUICK
                    if not (has_floats or dynamic):
                        outcome.shapes = 1
                        return
                search.run(effort * (_OTHER_SHAPES if searches else 1), self._earlier_calls())
                searches.append(search)
                outcome.shapes += 1
            if len(searches) == _SHAPES:
                break
        if dynamic and searches:
            searches += self._lengthen(maker, declared, searches)
            sizes = (size for search in searches for size in _open_sizes(declared, search.shapes))
            outcome.covered.append(f"sizes up to {max(sizes, default=1)}")
        elif dynamic:
            outcome.notes["no size that was tried fits"] = "give one with --input-shape"
        outcome.shapes = len(searches)
        if self._tally.tried_special:
            outcome.covered.append("with infinities, NaN and -0")
        elif has_floats:
            outcome.caveats.append("left out: infinities, NaN and -0")

    def _lengthen(
        self, maker: CaseMaker, declared: Sequence[Shape], searches: Sequence[InputSearch]
    ) -> Iterator[InputSearch]:
        """Search at dynamic sizes too large for 8-bit and 16-bit counters, as far as the budget allows."""
        base = max(searches, key=lambda each: (len(set(_open_sizes(declared, each.shapes))), -each.elements))
        for size in sorted(set(_open_sizes(declared, base.shapes))):
            elements, growth, length = base.elements, 1.0, size
            for more in LONGER[: 1 if self._settings.quick else None]:
                shapes = lengthened(declared, base.shapes, size, more)
                expected = max(elements * ((size + more) / length) ** growth, sum(map(math.prod, shapes)))
                search = InputSearch(self._comparison, maker, shapes, cases.ON_LONG_AXES, self._tally)
                if expected > WORK * (2 if more > LONGER[0] else 0.25):
                    break
                if (more > LONGER[0] and self._is_past_a_limit(maker, shapes)) or not search.start(
                    tries_all_kinds=False
                ):
                    break
                search.run_once()
                yield search
                growth = max(1.0, math.log((search.elements + 1) / (elements + 1), (size + more) / length))
                elements, length = search.elements, size + more

    def _is_past_a_limit(self, maker: CaseMaker, shapes: cases.Shapes) -> bool:
        """Whether the second program refuses these sizes whatever the values, as TOSA's resize does from 16384 on."""
        zeros = [np.zeros(shape, values.dtype) for shape, values in zip(shapes, maker.arguments, strict=True)]
        with suppress(InputRefused):
            if (fault := self._comparison.fault(Case("zeros", zeros))) and fault.refusal:
                self._outcome.caveats.append("left out: a size past 16 bits")
                self._outcome.notes["at that size"] = fault.description
                return True
        return False

    def _case_maker(self) -> CaseMaker:
        source, target = self._comparison.source, self._comparison.target
        arithmetic = any(op_kinds.rounds(op) and op_kinds.gives_floats(op) for op in source.ops)
        # An absolute tolerance makes no sense on huge values, so those are left out.
        largest = LARGE_FLOAT if arithmetic and self._settings.atol else math.inf
        if largest == LARGE_FLOAT:
            self._outcome.covered.append(f"floats up to {largest:g}")
        ours, theirs = (landmarks(side, self._generator) for side in (source, target))
        arguments = [
            ArgumentValues(
                element_type(argument),
                [*ours[index], *(theirs[index] if len(theirs) == len(ours) else ())],
                self._generator,
                arithmetic,
                largest,
            )
            for index, argument in enumerate(self._function.args)
        ]
        return CaseMaker(arguments, self._generator, arithmetic)

    def _declared_shapes(self) -> list[Shape]:
        """The input shapes to try. A second file may fix a size that the first leaves open, but a pass may not."""
        shapes = [TensorInfo.of_type(argument.type).shape for argument in self._function.args]
        others = [TensorInfo.of_type(argument.type).shape for argument in self._comparison.target.function.args]
        if self._comparison.steps[0].same_text or len(others) != len(shapes):
            return shapes
        common = [meet(a, b) if compatible(a, b) else a for a, b in zip(shapes, others, strict=True)]
        if narrowed := [format_shape(new) for old, new in zip(shapes, common, strict=True) if old != new]:
            self._outcome.caveats.append(f"left out: other shapes than the second program's {', '.join(narrowed)}")
        return common

    def _earlier_calls(self) -> Iterator[Sequence[tuple[str, Sequence[Array]]]]:
        for function in self._writers:
            try:
                yield [(function.sym_name.data, random_inputs(function, self._settings.seed))]
            except Error:
                continue


def _open_sizes(declared: Sequence[Shape], shapes: cases.Shapes) -> Iterator[int]:
    for dims, shape in zip(declared, shapes, strict=True):
        yield from (size for axis, size in enumerate(shape) if dims is None or dims[axis] is None)
