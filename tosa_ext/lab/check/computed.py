"""A value of the first program, and the errors in it that the second program need not share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info, widened
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.counterparts import Counterpart
from tosa_ext.transforms.inexact import Inexactness

ZERO_SIGN_GAP = 5e-324
"""The distance given to 0 and -0, so that any bound above 0 admits the other sign."""


def is_float(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind not in "biu"


@dataclass(eq=False, slots=True)
class ComputedValue:
    """A value of the first program, with what it was computed from."""

    op: Operation
    index: int
    visit: int
    number: int
    array: Array
    operands: Sequence[Any]
    sources: Sequence[ComputedValue | None]
    declared: Sequence[Inexactness]
    rounded: bool = False
    """Whether it holds rounding errors that the second program need not share."""
    inexact: bool = False
    """Whether it holds errors that a pass declares."""
    any_zero: bool = False
    """Whether the second program may give a zero the other sign."""
    match: Counterpart | None = None
    near: Counterpart | None = None
    """A value of the second program that is very similar, but outside the bound."""
    trials: list[Array] = field(default_factory=list)

    def __post_init__(self) -> None:
        sources = [source for source in self.sources if source]
        self.inexact = bool(self.declared) or any(source.inexact for source in sources)
        if is_float(self.array):
            inherited = self.op.name not in op_kinds.STEPPING and any(source.rounded for source in sources)
            self.rounded = inherited or op_kinds.rounds(self.op)
            self.any_zero = not op_kinds.keeps_zero_sign(self.op) or any(source.any_zero for source in sources)

    def unsettled(self) -> ComputedValue:
        """A copy with the op's own uncertainty restored, for a comparison with another value than its match."""
        return replace(self, rounded=False, any_zero=False, trials=[]) if self.match else self

    def settle(self) -> None:
        """Drop the uncertainty, since both programs now hold the same bits."""
        self.rounded = self.inexact = self.any_zero = False
        self.trials = []


def uncertain_values(
    value: ComputedValue, wanted: Callable[[ComputedValue], bool] = lambda each: True
) -> list[ComputedValue]:
    """The value and the earlier ones whose errors it inherits, in the order of the run."""
    found, pending = {value}, [value]
    for each in pending:
        for source in each.sources:
            if source and (source.rounded or source.inexact) and source not in found and wanted(source):
                found.add(source)
                pending.append(source)
    return sorted(found, key=lambda each: each.number)


def unmatched_sources(value: ComputedValue) -> list[ComputedValue]:
    """The values without a counterpart from which this one was computed, in the order of the run."""
    found, pending = set[ComputedValue](), [value]
    for each in pending:
        pending += (new := {source for source in each.sources if source and not source.match} - found)
        found |= new
    return sorted(found, key=lambda each: each.number)


def declared_bound(value: ComputedValue) -> Array:
    """For each element, the error that the passes declare for the op."""
    result, operands = value.array, value.operands
    bound = np.zeros(result.shape)
    for each in value.declared:
        error: Any = math.inf if each.any_value or each.undefined else each.steps
        if is_float(result):
            info = float_info(result.dtype)
            size = np.fmin(np.abs(widened(result)), float(info.max))
            error += each.ulps * np.maximum(size * float(info.eps), float(info.smallest_subnormal))
            error += ZERO_SIGN_GAP * (each.zero_sign or each.reordered or each.absolute is not None)
            error += np.nan_to_num(each.absolute_error(result, operands), posinf=float(info.max))
        bound += np.where(each.applies(result, operands), error, 0)
    return bound
