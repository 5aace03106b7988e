"""The two programs of a check, and those between them if passes made the second."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby, pairwise
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tosa_ext.dialects.equivalence import same_program
from tosa_ext.errors import require
from tosa_ext.lab.check.comparison import FunctionComparison
from tosa_ext.lab.check.program_pair import ProgramPair
from tosa_ext.lab.check.report import Case, Fault, Mismatch, Settings
from tosa_ext.lab.check.sides import InputRefused, Side
from tosa_ext.transforms.inexact import DeclaresInexactness, Inexactness, declared
from tosa_ext.workbench import Workbench

SecondProgram: TypeAlias = ModuleOp | Sequence[ModulePass]
"""The second program: a module, or the passes that make it from the first."""


class ProgramSequence:
    def __init__(
        self, workbench: Workbench, module: ModuleOp, other: SecondProgram, result: ModuleOp | None = None
    ) -> None:
        """`result` is what the passes make of the module, if that is known already."""
        self._workbench = workbench
        self.passes = [] if isinstance(other, ModuleOp) else list(other)
        require(self.passes or isinstance(other, ModuleOp), "there is no pass to check")
        ready = other if isinstance(other, ModuleOp) else result
        self._groups = [self.passes] if ready else _grouped(self.passes)
        self._modules = [module, ready] if ready else self._made_by(module, self._groups)
        self.first, self.last = module, self._modules[-1]

    def _made_by(self, module: ModuleOp, groups: Sequence[Sequence[ModulePass]]) -> list[ModuleOp]:
        modules = [module]
        for group in groups:
            modules.append(self._workbench.transformed(modules[-1], group))
        return modules

    @cached_property
    def changes(self) -> list[bool]:
        """For each group of passes, whether it changed anything."""
        return [_differ(before, after) for before, after in pairwise(self._modules)]

    def comparison(self, name: str, other_name: str, settings: Settings) -> FunctionComparison:
        groups, modules = self._groups, self._modules
        if len(groups) > 1 and any(self.changes):
            groups = [group for group, changed in zip(groups, self.changes, strict=True) if changed]
            modules = [self.first, *(each for each, changed in zip(modules[1:], self.changes, strict=True) if changed)]
        return self._comparison(name, other_name, settings, groups, modules)

    def _comparison(
        self,
        name: str,
        other_name: str,
        settings: Settings,
        groups: Sequence[Sequence[ModulePass]],
        modules: Sequence[ModuleOp],
    ) -> FunctionComparison:
        """A pass that declares inexactness is a step by itself, so that it excuses no other. The rest are joined."""
        steps: list[ProgramPair] = []
        source = Side(self._workbench, self.first, name)
        for group, module in zip(groups, modules[1:], strict=True):
            allowed = {op: found for op in source.ops if op.operands and (found := _declared(group, op, source))}
            target = Side(self._workbench, module, other_name)
            if steps and not allowed and not steps[-1].declared:
                source = steps.pop().source
            steps.append(ProgramPair(source, target, allowed, settings, same_text=bool(self.passes)))
            source = target
        return FunctionComparison(steps)

    @cached_property
    def _after_each_pass(self) -> list[ModuleOp]:
        if len(self._groups) >= len(self.passes):
            return self._modules
        return [*self._made_by(self.first, [[each] for each in self.passes[:-1]]), self.last]

    def mismatch(self, name: str, other_name: str, settings: Settings, case: Case, fault: Fault) -> Mismatch:
        """The fault, traced to its pass and its op."""
        groups = [[each] for each in self.passes] or [[]]
        for count in range(1, len(groups) + 1):
            modules = self._after_each_pass[: count + 1]
            start = self._comparison(name, other_name, settings, groups[:count], modules)
            if earlier := _located_fault(start, case):
                # Across several steps, only a comparison with the first program can name one of its ops.
                whole = [modules[0], modules[-1]]
                direct = self._comparison(name, other_name, settings, [self.passes[:count]], whole)
                fault = (len(start.steps) > 1 and _located_fault(direct, case)) or earlier
                break
        return (
            Mismatch(case, self.passes[count - 1].name, count, fault) if self.passes else Mismatch(case, "", 0, fault)
        )


def _declared(passes: Sequence[ModulePass], op: Operation, side: Side) -> list[Inexactness]:
    """No input can keep a fixed op within a pass's domain, so such an op is compared all the same."""
    return [each for each in declared(passes, op) if not (each.undefined and op in side.fixed_ops)]


def _differ(before: ModuleOp, after: ModuleOp) -> bool:
    """Whether two modules differ. Comparing outlines is a shortcut, since an untouched copy shares its attributes."""
    if sum(1 for _ in before.walk()) != sum(1 for _ in after.walk()):
        return True
    return _outline(before) != _outline(after) and not same_program(before, after)


def _outline(module: ModuleOp) -> list[object]:
    numbers: dict[object, int] = {}
    outline: list[object] = []
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        values = [*op.operands, *op.results, *(argument for block in blocks for argument in block.args)]
        places = [numbers.setdefault(each, len(numbers)) for each in (*values, op.parent, *blocks, *op.successors)]
        attributes = [(key, id(each)) for key, each in (*op.properties.items(), *op.attributes.items())]
        outline.append((op.name, len(op.operands), places, [id(value.type) for value in values], attributes))
    return outline


def _located_fault(comparison: FunctionComparison, case: Case) -> Fault | None:
    comparison.most_iterations = None
    with suppress(InputRefused):
        return None if comparison.obstacle() else comparison.fault(case, locates_op=True)
    return None


def _grouped(passes: Sequence[ModulePass]) -> list[list[ModulePass]]:
    """Group the passes: each that may declare inexactness by itself, and those between them together."""
    keyed = groupby(enumerate(passes), lambda pair: pair[0] if isinstance(pair[1], DeclaresInexactness) else None)
    return [[each for _, each in group] for _, group in keyed]
