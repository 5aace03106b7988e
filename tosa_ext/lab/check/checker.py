"""Checking each function of a module, and tracing a mismatch to its pass and its op."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.dialects.base import DenseAttr, TensorInfo, op_error
from tosa_ext.dialects.functions import called_names, functions_of, public_functions, refuse_nested_modules
from tosa_ext.errors import Error, quoted, require
from tosa_ext.kernels import Array
from tosa_ext.lab.check.cases import CaseMaker
from tosa_ext.lab.check.comparison import Comparison, Found, is_comparable
from tosa_ext.lab.check.report import Case, Fault, Mismatch, Outcome, Report, Settings, described
from tosa_ext.lab.check.shapes import candidate_shapes
from tosa_ext.lab.check.sides import LongLoop, Refused, Side
from tosa_ext.lab.check.surgery import alone, function_of
from tosa_ext.lab.progress import Progress
from tosa_ext.shapes import static
from tosa_ext.workbench import Workbench

INPUTS_KEY = "tosa_ext.inputs"
"""The function attribute that pins the inputs to check with, as a reproducer does."""

_SHAPES = 6

Other: TypeAlias = ModuleOp | Sequence[ModulePass]
"""The second program: a module, or the passes that make it from the first."""


def fault_on(
    workbench: Workbench, module: ModuleOp, other: Other, name: str, inputs: Sequence[Array], settings: Settings
) -> Fault | None:
    """How one function differs on these inputs; None if it agrees, or if the first program refuses them.

    It runs the passes once, and does not look for the first pass or op. An error of a pass is raised.
    """
    passes = () if isinstance(other, ModuleOp) else other
    lowered = other if isinstance(other, ModuleOp) else workbench.transformed(module, passes)
    with suppress(Refused):
        return Comparison(Side(workbench, module, name), passes, settings, lowered).fault(Case("given inputs", inputs))
    return None


def check_module(
    workbench: Workbench, module: ModuleOp, other: Other, settings: Settings, progress: Progress
) -> Report:
    """Compare each function with its counterpart in a second module, or in what passes make of this one."""
    passes = () if isinstance(other, ModuleOp) else other
    require(passes or isinstance(other, ModuleOp), "there is no pass to check")
    refuse_nested_modules(module)
    progress.show("running the passes")
    lowered = other if isinstance(other, ModuleOp) else workbench.transformed(module, passes)
    called, public, kept = called_names(module), set(public_functions(module)), functions_of(lowered)
    outcomes, notes = [], []
    for name, function in functions_of(module).items():
        if function.is_declaration or (name in called and function not in public):
            continue
        if name not in kept:
            notes.append(f"the pipeline drops {quoted(name)}, so it was not compared")
        elif len(function.body.blocks) > 1:
            raise op_error(function, f"{quoted(name)} must have a body of one block to be run")
        else:
            comparison = Comparison(Side(workbench, module, name), passes, settings, lowered)
            outcomes.append(_FunctionCheck(comparison, progress).run())
    require(outcomes, "there is no function to compare" + (": the pipeline drops them all" if notes else ""))
    if module.is_structurally_equivalent(lowered):
        notes.append("the pipeline changed nothing")
    return Report(outcomes, notes)


class _FunctionCheck:
    def __init__(self, comparison: Comparison, progress: Progress) -> None:
        self._comparison, self._progress = comparison, progress
        self._function, settings = comparison.function, comparison.settings
        self._outcome = Outcome(comparison.source.name, str(comparison.precision))
        self._maker = CaseMaker(
            [TensorInfo.of_type(argument.type).element for argument in self._function.args],
            np.random.default_rng(settings.seed),
            arithmetic=comparison.precision.arithmetic,
            non_finite=settings.non_finite,
        )
        self._looped: Case | None = None

    def run(self) -> Outcome:
        outcome = self._outcome
        given = self._comparison.settings.inputs
        if pinned := _pinned_case(self._function) if given is None else Case("the given inputs", given):
            self._comparison.most_iterations = None
            self._try([pinned])
        else:
            self._try_shapes()
        if not outcome.compared and self._looped:
            # No input shortens the loop, so it deserves the interpreter's whole limit.
            self._comparison.most_iterations = None
            self._try([self._looped])
        if outcome.compared and not outcome.mismatch and not self._comparison.saw_values:
            outcome.compared, outcome.notes = 0, {"nothing to compare": "it returns no values, and expects none"}
        if outcome.passed and (missed := self._comparison.first_unreached()):
            outcome.notes["no input reaches some ops, so they were not compared; the first is"] = described(missed)
        return outcome

    def _try_shapes(self) -> None:
        dynamic = any(static(TensorInfo.of_type(argument.type).shape) is None for argument in self._function.args)
        for shapes in candidate_shapes(self._function, self._maker.generator):
            compared = 0
            for case in self._maker.cases(shapes):
                compared += self._try(chain([case], self._maker.narrowed(case)))
                if self._outcome.mismatch or (dynamic and not compared):
                    break
            self._outcome.shapes += compared > 0
            if self._outcome.mismatch or self._outcome.shapes == _SHAPES:
                return
        if dynamic and not self._outcome.shapes:
            self._outcome.notes["no size that was tried fits"] = "give one with --input-shape"

    def _try(self, variants: Iterable[Case]) -> bool:
        """Compare on the first variant of a case that the source takes, and tell if there is one."""
        outcome = self._outcome
        for case in variants:
            self._progress.show(f"checking {quoted(outcome.function)}: input {outcome.compared + 1}, {case}")
            try:
                fault = self._comparison.fault(case)
            except Refused as refusal:
                outcome.notes.setdefault("left out inputs that the source refuses, the first with", str(refusal))
                self._looped = case if isinstance(refusal, LongLoop) else self._looped
                continue
            if fault and fault.refusal and _may_wrap(self._function, case):
                outcome.notes.setdefault("left out extreme 32-bit integers, on which", fault.description)
                continue
            outcome.compared += 1
            if fault:
                self._progress.show(f"tracing a mismatch in {quoted(outcome.function)}")
                outcome.mismatch = _traced(self._comparison, case, fault)
            return True
        return False


def _may_wrap(function: FuncOp, case: Case) -> bool:
    """Circle's 32-bit arithmetic wraps around where TOSA's is undefined, and no lowering is expected to mend that."""
    wide = (array for array in case.inputs if array.dtype.kind in "iu" and array.itemsize >= 4)
    large = case.extreme and any((np.abs(array.astype(np.float64)) > 2**15).any() for array in wide)
    return large and any(op.dialect_name() == "circle" for op in function.walk())


def _pinned_case(function: FuncOp) -> Case | None:
    pinned = function.attributes.get(INPUTS_KEY)
    if pinned is None:
        return None
    if not isinstance(pinned, ArrayAttr) or not all(isinstance(each, DenseAttr) for each in pinned):
        raise op_error(function, f"attribute '{INPUTS_KEY}' must be a list of dense tensors")
    return Case("the pinned inputs", [each.array() for each in pinned])


def _traced(whole: Comparison, case: Case, fault: Fault) -> Mismatch:
    comparison = whole
    if not whole.passes:
        return Mismatch(case, "", 0, fault)
    for count in range(1, len(whole.passes)):
        prefix = Comparison(whole.source, whole.passes[:count], whole.settings)
        prefix.most_iterations = None
        with suppress(Refused):
            if earlier := prefix.fault(case):
                comparison, fault = prefix, earlier
                break
    return Mismatch(case, comparison.passes[-1].name, len(comparison.passes), _first_fault(comparison, case, fault))


def _first_fault(comparison: Comparison, case: Case, fault: Fault) -> Fault:
    """Narrow a fault down to an op, through branches, loops and calls."""
    with suppress(Refused, Error):
        first = comparison.first_fault(case)
        if first is None and fault.rounded:
            cause = "\n  Each op is within the tolerance on the same inputs, so their errors add up or are magnified."
            return replace(fault, description=fault.description + cause)
        fault = first or fault
        if fault.op and fault.op.regions:
            fault = _inner_fault(comparison, case, fault.op) or fault
        if isinstance(fault.op, CallOp) and fault.operands is not None:
            callee = replace(comparison.source, name=fault.op.callee.root_reference.data)
            inner, arguments = Comparison(callee, comparison.passes, comparison.settings), Case("", fault.operands)
            if deeper := inner.fault(arguments):
                return _first_fault(inner, arguments, deeper)
    return fault


def _inner_fault(whole: Comparison, case: Case, outer: Operation) -> Fault | None:
    """The first op within a branch or a loop that differs when it is lowered on its own, on the values that it gets."""
    source = whole.source

    @cache
    def on_its_own(op: Operation) -> tuple[Comparison, Sequence[int]] | None:
        with suppress(Error):
            function, arguments = function_of(op, source.name)
            side = replace(source, module=alone(source.module, whole.function, function))
            return Comparison(side, whole.passes, whole.settings), arguments
        return None

    def compare(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        if outer.is_ancestor(op) and is_comparable(op) and not op.regions and (single := on_its_own(op)):
            comparison, arguments = single
            with suppress(Refused):
                if fault := comparison.first_fault(Case("", [operands[index] for index in arguments])):
                    raise Found(replace(fault, op=op, operands=operands))

    try:
        source.run(case.inputs, compare, whole.most_iterations)
    except Found as found:
        return found.fault
    return None
