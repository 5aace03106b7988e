"""Checking passes on many generated programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.dialects.base import dtype_of
from tosa_ext.dialects.functions import functions_of
from tosa_ext.errors import Error
from tosa_ext.interpreter.inputs import random_inputs
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.failures import PassFailure, failure_of
from tosa_ext.lab.generate.changes import changed_parts
from tosa_ext.lab.generate.program import generated_program, program_name
from tosa_ext.lab.generate.summary import Finding, Summary
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.queries import element_type
from tosa_ext.lab.shrink.reduction import Reduction, Symptom
from tosa_ext.lab.shrink.reproducer import smallest_reproducer
from tosa_ext.lab.shrink.shrinker import isolate
from tosa_ext.lab.shrink.specimen import Specimen, counts_toward_size, module_around
from tosa_ext.lab.tool import FailureKind, ToolPass
from tosa_ext.transforms.inexact import DeclaresInexactness
from tosa_ext.workbench import Workbench

_LARGEST_BATCH = 64
"""A tool gets this many functions at each start."""
_MOST_INITIAL_FAILURES = 30
"""The run ends if the passes fail on all of this many first programs."""


@dataclass(frozen=True)
class _NamedProgram:
    name: str
    module: ModuleOp


@dataclass(frozen=True)
class _FaultKind:
    """One kind of fault: the first program that shows it, and the names of all that do."""

    reduction: Reduction
    description: str
    programs: list[str] = field(default_factory=list)


def check_generated(
    workbench: Workbench,
    count: int,
    passes: Sequence[ModulePass],
    settings: Settings,
    progress: Progress,
    keep_going: bool = False,
) -> Summary:
    """Check the passes on `count` programs, and raise `Error` if they accept none.

    Without `keep_going`, it stops at the first wrong number or time-out.
    """
    return _Campaign(workbench, passes, settings, progress, Summary(count, settings)).run(keep_going)


class _Campaign:
    def __init__(
        self,
        workbench: Workbench,
        passes: Sequence[ModulePass],
        settings: Settings,
        progress: Progress,
        summary: Summary,
    ) -> None:
        self._workbench, self._passes, self._progress, self._summary = workbench, passes, progress, summary
        self._settings = replace(settings, quick=True)
        self._fault_kinds: dict[object, _FaultKind] = {}
        self._transformed_count = 0

    def run(self, keep_going: bool) -> Summary:
        summary, first_failure = self._summary, None
        for program, batch, result in self._results():
            summary.tried += 1
            if isinstance(result, PassFailure):
                first_failure = first_failure or result
                self._note_failure(program, result)
                stops = result.kind == FailureKind.TIME_OUT
            else:
                self._transformed_count += 1
                stops = self._compare(program, batch, result)
            if (stops and not keep_going) or (not self._transformed_count and summary.tried >= _MOST_INITIAL_FAILURES):
                break
            self._progress.show(
                f"checked {summary.tried} of {summary.wanted} programs; {len(self._fault_kinds)} findings"
            )
        if first_failure and not self._transformed_count:
            raise Error(f"no program of the first {summary.tried} could be compared: {first_failure.message}")
        self._shrink_findings()
        return summary

    def _results(self) -> Iterator[tuple[_NamedProgram, Sequence[_NamedProgram], ModuleOp | PassFailure]]:
        """Each program, the batch in which it went through the passes, and its result or the passes' failure."""
        # Batches start small, so that a tool that never works is found out at once.
        largest = _LARGEST_BATCH if any(isinstance(each, ToolPass) for each in self._passes) else 1
        start, count = 0, self._summary.wanted
        while start < count:
            numbers = range(start, min(count, start + min(start + 1, largest)))
            modules = [self._workbench.adopted(generated_program(self._settings.seed, each)) for each in numbers]
            yield from self._transformed(list(map(_NamedProgram, map(program_name, numbers), modules)))
            start = numbers.stop

    def _transformed(
        self, batch: Sequence[_NamedProgram]
    ) -> Iterator[tuple[_NamedProgram, Sequence[_NamedProgram], ModuleOp | PassFailure]]:
        """If the passes fail on a batch, its halves show which programs are the cause."""
        module = _joined(batch)
        failure = failure_of(self._workbench, module, self._passes)
        if failure is None:
            functions = functions_of(module)
            for program in batch:
                kept = functions.get(program.name)
                alone = module if len(batch) == 1 or kept is None else module_around(kept.clone(), module)
                yield program, batch, alone
        elif len(batch) == 1:
            yield batch[0], batch, failure
        else:
            explained = failure.kind == FailureKind.REFUSAL
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                for each in self._transformed(half):
                    explained |= isinstance(each[2], PassFailure)
                    yield each
            if not explained:
                self._summary.failures_of_batches.setdefault(failure.gist, failure.message)

    def _note_failure(self, program: _NamedProgram, failure: PassFailure) -> None:
        if failure.kind == FailureKind.REFUSAL:
            self._summary.leave_out("were refused", program.name, failure.message)
            return
        self._summary.broke += 1
        if failure not in self._fault_kinds:
            inputs = random_inputs(functions_of(program.module)[program.name], self._settings.seed)
            start = Specimen(program.module, program.name, inputs)
            reduction = Reduction(self._workbench, start, self._passes, self._settings, self._progress, failure)
            self._fault_kinds[failure] = _FaultKind(reduction, f"FAILURE: {failure.message}")
        self._fault_kinds[failure].programs.append(program.name)

    def _compare(self, program: _NamedProgram, batch: Sequence[_NamedProgram], result: ModuleOp) -> bool:
        """Whether the program's result differs in more than the sign of a zero, which compilers often neglect."""
        summary, quiet = self._summary, Progress(shown=False)
        if program.name not in functions_of(result):
            summary.leave_out("are missing from the output", program.name, "its function is gone, or has another name")
            return False
        if (parts := changed_parts(program.module, result)) is None:
            summary.agree(program.module, None)
            return False
        # What a pass declares holds for it alone, and for that `check` must run the passes one by one.
        declares = any(isinstance(each, DeclaresInexactness) for each in self._passes)
        before, after = (program.module, None) if declares else parts
        report = check_module(self._workbench, before, self._passes, self._settings, quiet, after)
        if (mismatch := report.mismatch) is None:
            if report.passed:
                summary.agree(program.module, report.outcomes[0])
            else:
                summary.leave_out("could not be run afterwards", program.name, str(report))
            return False
        summary.differed += 1
        # The passes may go wrong only beside the other results, or beside the other programs.
        for module in (before, program.module, _joined(batch)):
            start = Specimen(module, program.name, mismatch.case.inputs)
            reduction = Reduction(self._workbench, start, self._passes, self._settings, self._progress)
            if reduction.symptom:
                isolate(reduction)
                break
        else:
            reduction.best = replace(start, module=program.module)
        fault_kind = self._fault_kinds.setdefault(
            _kind_of_fault(reduction), _FaultKind(reduction, str(report.outcomes[0]))
        )
        fault_kind.programs.append(program.name)
        return reduction.symptom != Symptom.SIGN_OF_ZERO

    def _shrink_findings(self) -> None:
        findings: dict[object, Finding] = {}
        for fault_kind in sorted(self._fault_kinds.values(), key=_rank):
            reduction = fault_kind.reduction
            reproducer, result = smallest_reproducer(reduction, fault_kind.description), reduction.best.module.clone()
            failed = isinstance(reduction.symptom, PassFailure) or failure_of(self._workbench, result, reduction.passes)
            finding = Finding(reproducer, None if failed else result, [])
            findings.setdefault(_kind_of_fault(reduction), finding).programs.extend(fault_kind.programs)
        self._summary.findings = list(findings.values())


def _rank(fault_kind: _FaultKind) -> int:
    """The order of the findings: wrong results, which are easily missed, then crashes, and then signs of zero."""
    symptom = fault_kind.reduction.symptom
    return 2 if symptom == Symptom.SIGN_OF_ZERO else isinstance(symptom, PassFailure)


def _joined(batch: Sequence[_NamedProgram]) -> ModuleOp:
    return ModuleOp([op.clone() for program in batch for op in program.module.ops])


def _kind_of_fault(reduction: Reduction) -> object:
    """A key that is equal for shrunk programs that probably show the same fault."""
    if not isinstance(reduction.symptom, Symptom):
        return reduction.symptom
    ops = [op for op in reduction.best.function.body.walk() if counts_toward_size(op)]
    on_integers = [dtype_of(element_type(value)).kind in "biu" for op in ops for value in op.results]
    return reduction.symptom, bool(reduction.best.inputs), tuple(op.name for op in ops), tuple(on_integers)
