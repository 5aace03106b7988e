"""Loading a proposal from its file, and combining several."""

import os
import runpy
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from tosa_ext import transforms
from tosa_ext.dialects import tosa
from tosa_ext.dialects.context import Evaluate, InForce
from tosa_ext.errors import require, suggestion
from tosa_ext.formats.mlir.source import reading
from tosa_ext.interpreter import Executor
from tosa_ext.interpreter.kernel_set import KernelSet, Runner
from tosa_ext.kernels import Array
from tosa_ext.mistakes import Origin
from tosa_ext.proposal.definition import Proposal
from tosa_ext.transforms.driver import with_kernels
from tosa_ext.transforms.inexact import Inexactness

RUN_NAME = "tosa_ext_proposal:"
"""A proposal's `__name__` is this prefix and its path, so that a pickle can tell which file a class is from."""


def load_proposal(path: str | os.PathLike[str]) -> Proposal:
    """Run a Python file, and return the `Proposal` that it calls `proposal`."""
    with reading(Path(path)):
        return _loaded(os.fspath(path), Path(path).resolve(), Path(path).read_bytes())


@lru_cache(maxsize=64)
def _loaded(name: str, path: Path, contents: bytes) -> Proposal:
    """Cached by the file's contents, since each run makes new classes, and modules would have to be read again."""
    with Origin(name).guard("cannot load the proposal"):
        namespace = runpy.run_path(name, run_name=f"{RUN_NAME}{path}")
    proposal = namespace.get("proposal")
    if not isinstance(proposal, Proposal):
        raise Origin(name).mistake("the file must say `proposal = Proposal()`, and define its parts with that")
    proposal.namespace = namespace
    return proposal


def combined(
    given: Sequence[Proposal | str | os.PathLike[str]], evaluate: Evaluate
) -> tuple[InForce, dict[str, type[ModulePass]], list[KernelSet]]:
    """What the proposals put in force, their passes and their kernels."""
    require(isinstance(given, list | tuple), "`proposals` must be a list of proposals or of their paths")
    proposals = list(dict.fromkeys(each if isinstance(each, Proposal) else load_proposal(each) for each in given))
    for part, count in Counter(part for proposal in proposals for part in proposal.parts()).items():
        require(count == 1, f"two proposals define {part}")
    passes = {name: each for proposal in proposals for name, each in proposal.passes.items()}
    patterns: dict[str, list[RewritePattern]] = defaultdict(list)
    conversions: dict[str, dict[type[Operation], Callable[..., Any]]] = defaultdict(dict)
    for proposal in proposals:
        _check_joined(proposal, passes)
        for name, added in proposal.added_patterns.items():
            patterns[name] += with_kernels(added, evaluate)
        for name, declarations in proposal.declarations.items():
            passes[name] = _declaring(passes.get(name) or transforms.builtin_pass(name), declarations)
        for name, table in proposal.conversions.items():
            conversions[name] |= table
    ops = [op for each in proposals for op in each.definitions.ops] + [op for p in proposals for op in p.amendments]
    in_force = InForce(
        ops=list({op.name: op for op in ops}.values()),
        attributes=[attribute for proposal in proposals for attribute in proposal.definitions.attributes],
        patterns=dict(patterns),
        conversions=dict(conversions),
        extensions={name: profiles for proposal in proposals for name, profiles in proposal.extensions.items()},
        redefined=[op for proposal in proposals for op in proposal.kernels.runners],
        evaluate=evaluate,
    )
    custom = {name: kernel for proposal in proposals for name, kernel in proposal.custom_kernels.items()}
    return in_force, passes, [_custom_dispatch(custom), *(proposal.kernels for proposal in proposals)]


def _check_joined(proposal: Proposal, passes: Mapping[str, type[ModulePass]]) -> None:
    """Refuse additions to a pass that does not exist, since they would silently never run."""
    for name, origin in proposal.joined.items():
        found = passes.get(name) or transforms.builtin_pass(name)
        if found is None:
            raise origin.mistake(f"there is no pass '{name}'{suggestion(name, [*transforms.PASSES, *passes])}")
        if name in proposal.conversions and not getattr(found, "TAKES_CONVERSIONS", False):
            raise origin.mistake(f"'{name}' converts no types; add a rewrite to it with @proposal.add_to")


def _declaring(pass_type: Any, declarations: Sequence[Callable[[Operation], Sequence[Inexactness]]]) -> Any:
    """A subclass of the pass whose `inexactness` also gives these declarations."""

    def inexactness(self: ModulePass, op: Operation) -> list[Inexactness]:
        own = pass_type.inexactness(self, op) if hasattr(pass_type, "inexactness") else ()
        return [*own, *(each for declare in declarations for each in declare(op))]

    return type(pass_type.__name__, (pass_type,), {"inexactness": inexactness})


def _custom_dispatch(kernels: dict[str, Runner]) -> KernelSet:
    """One kernel for `tosa.custom`, which goes by the operator's name."""

    def custom(executor: Executor, op: tosa.CustomOp, *operands: Array) -> Any:
        runner = kernels[op.operator_name]
        return runner.kernel(executor, op, *operands) if runner.needs_executor else runner.kernel(op, *operands)

    class CustomKernels(KernelSet):
        def covers(self, op: Operation) -> bool:
            return isinstance(op, tosa.CustomOp) and op.operator_name in kernels

    dispatch = CustomKernels()
    if kernels:
        dispatch.kernel(tosa.CustomOp, needs_executor=True)(custom)
    return dispatch
