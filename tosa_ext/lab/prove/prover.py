"""Proving each function of a module, and saying what each verdict covers."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass

from tosa_ext.dialects.base import TensorInfo, storage_of
from tosa_ext.dialects.equivalence import same_program
from tosa_ext.dialects.functions import called_names, functions_of, public_functions, refuse_nested_modules
from tosa_ext.errors import quoted, require
from tosa_ext.interpreter.shape_checks import is_immutable
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.prove.attempt import ProofProblem
from tosa_ext.lab.prove.counterexamples import archive_keys
from tosa_ext.lab.prove.kernels import SymbolicKernels
from tosa_ext.lab.prove.replay import Call, Replayer
from tosa_ext.lab.prove.report import FunctionVerdict, ProofReport
from tosa_ext.lab.prove.scenario import Assumptions, NeverDefined, Refuted, Scenario
from tosa_ext.lab.prove.settings import ProofSettings
from tosa_ext.lab.prove.symbolic.graph import check_size
from tosa_ext.lab.prove.type_changes import check_signatures, input_of
from tosa_ext.lab.prove.verdict import Undecided, Verdict
from tosa_ext.lab.queries import reached_functions
from tosa_ext.limits import PROOF_CASES
from tosa_ext.shapes import format_shape
from tosa_ext.workbench import Workbench


def prove_module(
    workbench: Workbench, module: ModuleOp, other: ModuleOp | Sequence[ModulePass], settings: ProofSettings
) -> ProofReport:
    """Whether, wherever a function of `module` is defined, that of `other` is defined and gives the same bits."""
    require(isinstance(other, ModuleOp) or other, "there is no pass to prove")
    second = other if isinstance(other, ModuleOp) else workbench.transformed(module, other)
    second = second.clone() if second is module else second
    refuse_nested_modules(module)
    called, public, kept = called_names(module), public_functions(module), functions_of(second)
    if len(public) == len(theirs := public_functions(second)) == 1:
        kept[public[0].sym_name.data] = theirs[0]
    pairs: dict[FuncOp, FuncOp | None] = {}
    notes = ["the two programs are the same"] if same_program(module, second) else []
    for name, function in functions_of(module).items():
        if function in public or not (function.is_declaration or name in called):
            if function in public or name in kept:
                pairs[function] = kept.get(name)
            else:
                notes.append(f"the private function {quoted(name)} is gone, so it was not compared")
    require(pairs, "there is no function to compare")
    with Progress() as progress, np.errstate(all="ignore"):
        prover = _Prover(
            workbench, ProofProblem(SymbolicKernels(workbench), (module, second), settings), pairs, progress
        )
        return ProofReport(list(map(prover.verdict, pairs)), notes)


class _Prover:
    def __init__(
        self, workbench: Workbench, problem: ProofProblem, pairs: dict[FuncOp, FuncOp | None], progress: Progress
    ) -> None:
        self._workbench, self._problem, self._progress, self._settings = workbench, problem, progress, problem.settings
        self._pairs = {first: second for first, second in pairs.items() if second is not None}
        self._with_state = [first for first, second in self._pairs.items() if self._has_state(first, second)]

    def _has_state(self, *functions: FuncOp) -> bool:
        reached = chain.from_iterable(map(reached_functions, self._problem.modules, functions))
        return any(self._problem.kernels.has_state(op) for function in reached for op in function.walk())

    def verdict(self, function: FuncOp) -> FunctionVerdict:
        name = function.sym_name.data
        try:
            return FunctionVerdict(name, Verdict.PROVED, self._prove(function))
        except Refuted as refutation:
            keys = archive_keys(refutation.calls)
            return FunctionVerdict(name, Verdict.REFUTED, f"differs: {refutation.text}", refutation.inputs, keys)
        except Undecided as cause:
            return FunctionVerdict(name, Verdict.UNDECIDED, f"is neither proved nor refuted: {cause}")

    def _prove(self, function: FuncOp) -> str:
        """Prove the function, and return the scope of the proof in words. It raises `Refuted` or `Undecided`."""
        if function not in self._pairs:
            raise Undecided("the second program has no such function")
        has_state, assumptions = function in self._with_state, Assumptions()
        notes = check_signatures(function, self._pairs[function])
        scenarios, refused = self._scenarios(function, has_state), 0
        for number, calls in enumerate(scenarios, 1):
            self._progress.show(f"proving {quoted(function.sym_name.data)}: case {number} of {len(scenarios)}")
            shapes = ", ".join(format_shape(each.shape) for each in calls[0].inputs)
            where = f"for the shapes {shapes}, " if _dynamic_count(function) else ""
            try:
                Scenario(
                    self._problem, Replayer(self._workbench, self._problem.modules, calls), has_state, assumptions
                ).prove()
            except Refuted as refutation:
                raise Refuted(where + refutation.text, refutation.inputs, refutation.calls) from None
            except Undecided as cause:
                refused += isinstance(cause, NeverDefined)
                if not isinstance(cause, NeverDefined) or refused == len(scenarios):
                    raise Undecided(f"{where}{cause}") from None
        return "; ".join([self._scope(function, has_state, assumptions, refused), *dict.fromkeys(notes)])

    def _scenarios(self, function: FuncOp, has_state: bool) -> list[Sequence[Call]]:
        """Each sequence of calls that starts with this function, at each choice of sizes."""
        later = self._with_state if has_state else []
        count, sizes = self._settings.calls - 1 if has_state else 0, self._settings.sizes or [0]
        choices = {each: len(sizes) ** _dynamic_count(each) for each in (function, *later)}
        if choices[function] * sum(choices[each] for each in later) ** count > PROOF_CASES.value:
            raise Undecided(
                f"there are more than {PROOF_CASES.value} choices of sizes and calls; narrow --sizes, lower --calls, "
                f"or set {PROOF_CASES.variable} to raise the limit"
            )
        following = [call for each in later for call in self._calls(each)]
        return list(product(self._calls(function), *[following] * count))

    def _calls(self, first: FuncOp) -> Iterator[Call]:
        second = self._pairs[first]
        check_signatures(first, second)
        for type in (*first.function_type.inputs, *first.function_type.outputs):
            if not is_immutable(type):
                raise Undecided(f"a value of the type {type} cannot be followed")
        declared = [TensorInfo.of_type(each.type).shape for each in first.args]
        if None in declared or (_dynamic_count(first) and not self._settings.sizes):
            raise Undecided("its inputs have dynamic sizes; fix them with --input-shape, or give --sizes, such as 1..8")
        for sizes in map(iter, product(self._settings.sizes or (), repeat=_dynamic_count(first))):
            shapes = [tuple(next(sizes) if size is None else size for size in shape or ()) for shape in declared]
            check_size(sum(map(math.prod, shapes)))
            yield Call(
                first, second, list(map(input_of, first.function_type.inputs, second.function_type.inputs, shapes))
            )

    def _scope(self, function: FuncOp, has_state: bool, assumptions: Assumptions, refused: int) -> str:
        settings, types = self._settings, ", ".join(map(_short, function.function_type.inputs))
        same = "the same real numbers (floats are taken as reals)" if assumptions.reals else "the same bits"
        parts = [
            f"gives {same} " + (f"for all inputs {types} on which it was defined" if types else "and has no inputs")
        ]
        if _dynamic_count(function) and (sizes := settings.sizes):
            listed = f"{sizes[0]}..{sizes[-1]}" if isinstance(sizes, range) and sizes.step == 1 else str(list(sizes))
            parts.append(f"each ? is in {listed}" + (f" ({refused} choices leave it undefined)" if refused else ""))
        if has_state:
            beginning = ", if they begin with this function" if len(self._pairs) > 1 else ""
            parts.append(f"for the first {settings.calls} calls from the initial state{beginning}")
        if assumptions.loops:
            parts.append(f"only where each loop ends within {settings.iterations} iterations")
        if assumptions.unknown_functions:
            parts.append(
                f"taken as unknown functions of their operands: {', '.join(sorted(assumptions.unknown_functions))}"
            )
        return "; ".join(parts)


def _dynamic_count(function: FuncOp) -> int:
    return sum((TensorInfo.of_type(each.type).shape or ()).count(None) for each in function.args)


def _short(type: Attribute) -> str:
    """Without `tensor<>`, and without a quantized type's scales."""
    info = TensorInfo.of_type(type)
    return "".join(f"{'?' if size is None else size}x" for size in info.shape or ()) + str(storage_of(info.element))
