"""Loading a proposal from its file, and combining several."""

import os
import runpy
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from tosa_ext.dialects import tosa
from tosa_ext.errors import quoted, require
from tosa_ext.interpreter.kernel_set import Kernel, KernelSet
from tosa_ext.kernels import Array
from tosa_ext.mistakes import Origin
from tosa_ext.proposal.definition import Proposal
from tosa_ext.text.source import reading


def load_proposal(path: str | os.PathLike[str]) -> Proposal:
    """Run a Python file, and return the `Proposal` that it calls `proposal`."""
    with reading(Path(path)):
        return _loaded(os.fspath(path), Path(path).resolve(), Path(path).read_bytes())


@lru_cache(maxsize=64)
def _loaded(name: str, *identity: object) -> Proposal:
    """An unchanged file runs once, since a module parsed with one run's op classes is foreign to another's kernels."""
    with Origin(name).guard("cannot load the proposal"):
        proposal = runpy.run_path(name, run_name="tosa_ext_proposal").get("proposal")
    if not isinstance(proposal, Proposal):
        raise Origin(name).mistake("the file must say `proposal = Proposal()`, and define its parts with that")
    return proposal


def combined(given: Sequence[Proposal | str | os.PathLike[str]]) -> tuple[list[Proposal], list[KernelSet]]:
    """The proposals, each once, and their kernels."""
    require(isinstance(given, list | tuple), "`proposals` must be a list of proposals or of their paths")
    proposals = list(dict.fromkeys(each if isinstance(each, Proposal) else load_proposal(each) for each in given))
    for part, count in Counter(part for proposal in proposals for part in proposal.parts()).items():
        require(count == 1, f"two proposals define {part}")
    custom = {name: kernel for proposal in proposals for name, kernel in proposal.custom_kernels.items()}
    return proposals, [_custom_dispatch(custom), *(proposal.kernels for proposal in proposals)]


def _custom_dispatch(kernels: dict[str, Kernel]) -> KernelSet:
    """One kernel for `tosa.custom`, which goes by the operator's name."""

    def custom(op: tosa.CustomOp, *operands: Array) -> Any:
        require(op.operator_name in kernels, f"has no kernel for the operator {quoted(op.operator_name)}")
        return kernels[op.operator_name](op, *operands)

    dispatch = KernelSet()
    if kernels:
        dispatch.kernel(tosa.CustomOp)(custom)
    return dispatch
