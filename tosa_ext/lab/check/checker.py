"""Checking each function of a module against its counterpart."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tosa_ext.dialects.base import op_error
from tosa_ext.dialects.functions import (
    SIGNATURE_KEY,
    called_names,
    entry_function,
    functions_of,
    public_functions,
    refuse_nested_modules,
)
from tosa_ext.errors import quoted, require
from tosa_ext.kernels import Array
from tosa_ext.lab.check.comparison import FIRST_CANNOT_RUN
from tosa_ext.lab.check.function import FunctionCheck
from tosa_ext.lab.check.programs import ProgramSequence, SecondProgram
from tosa_ext.lab.check.report import Case, Fault, Outcome, Report, Settings
from tosa_ext.lab.check.search import MismatchFound
from tosa_ext.lab.check.sides import InputRefused, Side
from tosa_ext.lab.check.tally import Tally
from tosa_ext.lab.progress import Progress
from tosa_ext.workbench import Workbench


def check_module(
    workbench: Workbench,
    module: ModuleOp,
    other: SecondProgram,
    settings: Settings,
    progress: Progress,
    result: ModuleOp | None = None,
) -> Report:
    """Compare each function with its counterpart in a second module, or in what passes make of this one.

    `result` spares running the passes, if what they make of the module is at hand.
    """
    refuse_nested_modules(module)
    progress.show("running the passes")
    programs = ProgramSequence(workbench, module, other, result)
    partners, public = _partners(programs), set(public_functions(module))
    users = cache(lambda: _users_of_variables(workbench, module, partners))
    outcomes, notes = [], []
    for function in _entries(module, settings):
        name = function.sym_name.data
        if name not in partners and programs.passes:
            notes.append(f"the pipeline drops {quoted(name)}, so it was not compared")
        elif name not in partners and function not in public:
            notes.append(f"the second program lacks the private function {quoted(name)}, so it was not compared")
        elif name not in partners:
            outcomes.append(Outcome(name, notes={"no counterpart": "choose the function to compare with --entry"}))
        elif len(function.body.blocks) > 1:
            raise op_error(function, f"{quoted(name)} must have a body of one block to be run")
        else:
            comparison, tally = programs.comparison(name, partners[name], settings), Tally(name, progress)
            writers = (each for key in comparison.source.variables for each in users()[key] if each is not function)
            tally.outcome.counterpart = partners[name]
            outcomes.append(tally.outcome)
            if obstacle := comparison.obstacle():
                tally.outcome.notes.update([obstacle])
                tally.outcome.blames_second = obstacle[0] != FIRST_CANNOT_RUN
                continue
            try:
                FunctionCheck(comparison, settings, tally, writers).run()
            except MismatchFound as found:
                progress.show(f"tracing a mismatch in {quoted(name)}")
                tally.outcome.mismatch = programs.mismatch(name, partners[name], settings, found.case, found.fault)
            else:
                tally.conclude(comparison, settings)
    require(outcomes, "there is no function to compare" + (": the pipeline drops them all" if notes else ""))
    if not any(programs.changes):
        notes.append("the pipeline changed nothing" if programs.passes else "the two programs are the same")
    return Report(outcomes, notes)


def fault_on(
    workbench: Workbench,
    module: ModuleOp,
    other: SecondProgram,
    name: str,
    inputs: Sequence[Array],
    settings: Settings,
    earlier: Sequence[tuple[str, Sequence[Array]]] = (),
    result: ModuleOp | None = None,
) -> Fault | None:
    """How one function differs on these inputs; None if it agrees, or if it cannot be compared on them.

    It runs the passes once, and does not look for the first pass or op. An error of a pass is raised.
    """
    programs = ProgramSequence(workbench, module, other, result)
    comparison = programs.comparison(name, _partners(programs).get(name, name), settings)
    comparison.most_iterations = None
    with suppress(InputRefused):
        if not comparison.obstacle():
            return comparison.fault(Case("the given inputs", inputs, earlier=earlier), inside=True)
    return None


def _entries(module: ModuleOp, settings: Settings) -> Iterator[FuncOp]:
    """The functions to check. A private function that others call is checked only through them."""
    if settings.entry is not None or settings.inputs is not None:
        yield entry_function(module, settings.entry)
        return
    called, public = called_names(module), set(public_functions(module))
    for name, function in functions_of(module).items():
        if not function.is_declaration and (function in public or name not in called):
            yield function


def _partners(programs: ProgramSequence) -> dict[str, str]:
    """The name of each function's counterpart. Public functions that two files name differently pair up in order."""
    ours, theirs = functions_of(programs.first), functions_of(programs.last)
    partners = {name: name for name in ours if name in theirs}
    if programs.passes:
        return partners
    refuse_nested_modules(programs.last)
    signatures = {_signature(function): name for name, function in theirs.items()}
    partners |= {name: signatures[key] for name, each in ours.items() if (key := _signature(each)) in signatures}
    taken = set(partners.values())
    left = [name for each in public_functions(programs.first) if (name := each.sym_name.data) not in partners]
    free = [name for each in public_functions(programs.last) if (name := each.sym_name.data) not in taken]
    return partners | dict(zip(left, free, strict=True)) if len(left) == len(free) else partners


def _signature(function: FuncOp) -> object:
    return function.attributes.get(SIGNATURE_KEY, function.sym_name)


def _users_of_variables(
    workbench: Workbench, module: ModuleOp, partners: Mapping[str, str]
) -> Mapping[Hashable, list[FuncOp]]:
    users = defaultdict(list)
    for function in public_functions(module):
        if partners.get(name := function.sym_name.data) == name:
            for variable in Side(workbench, module, name).variables:
                users[variable].append(function)
    return users
