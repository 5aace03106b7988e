"""How far each element of a value may be from its counterpart.

An op that rounds may be off by a small share of its result, and may act as if its operands were off by that share.
What the second does to an element is found by trial: the op runs again on operands with a little noise. So an element
that is a difference of large terms gets a wide bound, and its neighbour's size plays no part. The noise passes through
all ops since the last values on which both programs agree, so the ops may have been fused in any way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import ml_dtypes
import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import Difference, difference_at, differing_bits
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.report import Settings
from tosa_ext.lab.check.sides import Side
from tosa_ext.lab.check.trace import Counterpart
from tosa_ext.transforms.inexact import Inexactness

HUGE = 2.0**100
"""From here on, whether a sum overflows depends on its order."""
_RTOL = 1e-5
_ROUNDING_STEPS = 4
_FEW_TRIALS, _MOST_TRIALS = 8, 48
_HOPELESS = 50
"""More trials will not widen a bound by this factor."""
_LARGE = 4096
_WRONG_ZERO = 5e-324
"""The gap between 0 and -0, where that counts."""


@lru_cache
def float_info(dtype: np.dtype[Any]) -> Any:
    finfo: Callable[[Any], Any] = ml_dtypes.finfo
    return finfo(dtype)


def is_float(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind not in "biu"


def relative_error(settings: Settings, dtype: np.dtype[Any]) -> float:
    default = max(_RTOL, _ROUNDING_STEPS * float(float_info(dtype).eps))
    return default if settings.rtol is None else settings.rtol


@dataclass(eq=False, slots=True)
class Computed:
    """A value of the first program, with what it was computed from."""

    op: Operation
    index: int
    visit: int
    number: int
    array: Array
    operands: Sequence[Any]
    sources: Sequence[Computed | None]
    declared: Sequence[Inexactness]
    rounded: bool = False
    """Whether it holds rounding errors that the second program need not share."""
    inexact: bool = False
    """The same for errors that a pass declares."""
    any_zero: bool = False
    """The same for the sign of a zero."""
    match: Counterpart | None = None
    near: Counterpart | None = None
    """A value that is much like it, but outside the bound."""
    trials: list[Array] = field(default_factory=list)

    def __post_init__(self) -> None:
        sources = [source for source in self.sources if source]
        self.inexact = bool(self.declared) or any(source.inexact for source in sources)
        if is_float(self.array):
            inherited = self.op.name not in op_kinds.STEPPING and any(source.rounded for source in sources)
            self.rounded = inherited or op_kinds.rounds(self.op)
            self.any_zero = not op_kinds.keeps_zero_sign(self.op) or any(source.any_zero for source in sources)

    def unsettled(self) -> Computed:
        """A copy with the op's own uncertainty, to measure against another value than its match."""
        return replace(self, rounded=False, any_zero=False, trials=[]) if self.match else self

    def settle(self) -> None:
        """From here on, both programs have the same bits."""
        self.rounded = self.inexact = self.any_zero = False
        self.trials = []


class Tolerance:
    def __init__(self, side: Side, settings: Settings) -> None:
        self._side, self._settings = side, settings
        self.used: set[np.dtype[Any]] = set()
        """The types of the floats that were allowed to differ."""
        self.granted: dict[str, set[str]] = {}
        """For each reason, the names of the ops that were allowed to differ."""

    def difference(self, value: Computed, actual: Array) -> tuple[Difference, str] | None:
        """The elements that are out of bounds, and the first one's bound in words."""
        outside, bound = self._outside(value.unsettled(), actual)
        if not (difference := difference_at(value.array, actual, outside)):
            return None
        if difference.expected == difference.actual:
            return difference, "the sign of a zero counts"
        return difference, f"it may be off by {bound:.3g}" if bound else "it must be exact"

    def plausible_distance(self, value: Computed) -> float:
        """Rounding may upset a few elements completely, but moves a large tensor as a whole only so far."""
        if not value.rounded or value.inexact or value.array.size < _LARGE or self._settings.atol:
            return math.inf
        return _HOPELESS * self._share(value)

    def accepts(self, value: Computed, actual: Array) -> bool:
        """It also notes what had to be allowed."""
        if not (differs := differing_bits(value.array, actual)).any():
            return True
        if self._outside(value, actual)[0].any():
            return False
        if is_float(actual):
            self.used.add(actual.dtype)
        for owner in _uncertain_values(value) if value.inexact else ():
            for each in owner.declared:
                if (each.applies(owner.array, owner.operands) & (differs if owner is value else True)).any():
                    self.granted.setdefault(each.reason, set()).add(owner.op.name)
        return True

    def _outside(self, value: Computed, actual: Array) -> tuple[Array, float]:
        outside = differing_bits(value.array, actual)
        if is_float(actual) and (value.any_zero or (value.rounded and not self._settings.non_finite)):
            outside &= value.array != actual
        if not (value.rounded or value.inexact) or not outside.any():
            return outside, 0
        at: Array = np.flatnonzero(outside)
        ours: Array = value.array.reshape(-1)[at].astype(np.float64)
        theirs: Array = actual.reshape(-1)[at].astype(np.float64)
        if is_float(actual) and any(each.ulps for each in value.declared):
            beyond = float(float_info(actual.dtype).max) * (1 + float(float_info(actual.dtype).eps) / 2)
            ours, theirs = ours.clip(-beyond, beyond), theirs.clip(-beyond, beyond)
        gap = np.maximum(np.abs(ours - theirs), _WRONG_ZERO)
        bound: Array = np.zeros(at.size)
        if value.rounded:
            own = self._share(value) * np.abs(ours) + self._least_error(value) + self._settings.atol
            bound = np.where((gap > _WRONG_ZERO) & np.isfinite(ours), own, 0)
        if value.declared and not _within(gap, bound).all():
            bound = np.maximum(bound, _declared_bound(value).reshape(-1)[at])
        if value.op.name in op_kinds.ACCUMULATING and not _within(gap, bound).all():
            bound[self._may_overflow(value).reshape(-1)[at]] = np.inf
        for number in range(_MOST_TRIALS + 1):
            left = ~_within(gap, bound)
            at, ours, theirs, gap, bound = (each[left] for each in (at, ours, theirs, gap, bound))
            hopeless = np.count_nonzero(~(gap <= _HOPELESS * bound))
            given_up = hopeless if number >= _FEW_TRIALS else number >= 2 and hopeless > 16 + actual.size // 2
            if not at.size or given_up or number == _MOST_TRIALS:
                break
            trial = self._trial(value, number).reshape(-1)[at].astype(np.float64)
            bound = np.fmax(bound, _reach(ours, theirs, trial, value.inexact))
        outside = np.zeros(actual.size, bool)
        outside[at] = True
        return outside.reshape(actual.shape), float(bound[0]) if at.size else 0

    def _share(self, value: Computed) -> float:
        share = relative_error(self._settings, value.array.dtype)
        reordered = any(each.reordered for each in value.declared)
        if reordered or (value.op.name in op_kinds.ACCUMULATING and self._settings.rtol is None):
            share = max(share, _terms(value) * 2.0**-24, _RTOL)
        return share

    def _least_error(self, value: Computed) -> float:
        """What an op may be off by, however small its result."""
        info = float_info(value.array.dtype)
        if self._settings.rtol == 0:
            return 0
        if op_kinds.rounds(value.op) and not op_kinds.has_relative_error(value.op):
            return 2 * float(info.eps)
        return max(2 * float(info.smallest_subnormal), min(float(info.smallest_normal), 2.0**-126))

    def _may_overflow(self, value: Computed) -> Array:
        """The elements of a sum that have a huge term."""
        floats = [each.astype(np.float64) if is_float(each) else None for each in value.operands]
        if any(x is not None and (np.isfinite(x) & (np.abs(x) >= HUGE)).any() for x in floats):
            marked = [
                x
                if wide is None
                else np.where(np.isfinite(wide), np.where(abs(wide) < HUGE, 0, np.nan), 0).astype(x.dtype)
                for x, wide in zip(value.operands, floats, strict=True)
            ]
            if results := self._side.evaluate(value.op, marked):
                if (found := np.isnan(results[value.index])).any():
                    self.granted.setdefault("a sum with a term over 2^100 may overflow", set()).add(value.op.name)
                return found
        return np.zeros(value.array.shape, bool)

    def _trial(self, value: Computed, number: int) -> Array:
        for each in _uncertain_values(value, lambda each: len(each.trials) <= number):
            while len(each.trials) <= number:
                each.trials.append(self._run_with_noise(each, len(each.trials)))
        return value.trials[number]

    def _run_with_noise(self, value: Computed, number: int) -> Array:
        generator = np.random.default_rng((value.number, number // 2))

        def noise(array: Array) -> Array:
            """Each odd trial mirrors the one before, so that both sides of a kink are seen."""
            return np.asarray((generator.random(array.shape, np.float32) * 2 - 1) * (-1) ** number)

        op, result = value.op, value.array
        operands = [
            source.trials[number] if source and (source.rounded or source.inexact) else operand
            for source, operand in zip(value.sources, value.operands, strict=True)
        ]
        rounds = is_float(result) and op_kinds.rounds(op)
        for index in _noisy_operands(value) if rounds else ():
            x = operands[index]
            operands[index] = np.asarray(x * (1 + self._share(value) * noise(x))).astype(x.dtype)
        results = self._side.evaluate(op, operands)
        trial = results[value.index] if results and results[value.index].shape == result.shape else result
        error: Any = _declared_bound(value) if value.declared else 0
        if rounds:
            error = error + self._least_error(value) * ~_is_exact_zero(value)
        elif not value.declared:
            return trial
        if is_float(result):
            noisy = np.where(np.isinf(error), np.nan, trial + error * noise(result))
            return np.where(error > 0, noisy, trial).astype(result.dtype)
        low, high = (0, 1) if result.dtype == bool else (np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
        return np.asarray(np.clip(trial + np.rint(error * noise(result)), low, high)).astype(result.dtype)


def _within(gap: Array, bound: Array) -> Array:
    return np.asarray((gap <= bound) | np.isinf(bound))


def _reach(ours: Array, theirs: Array, trial: Array, inexact: bool) -> Array:
    """The bound that one trial gives. At the edge of an op's range, it may cross to or from an infinity or NaN."""
    finite = np.isfinite(trial)
    crosses = np.where(finite, ~np.isfinite(ours) & np.isfinite(theirs), ~differing_bits(trial, theirs))
    unbounded = crosses | (inexact & np.isnan(trial) & ~np.isnan(ours))
    return np.where(unbounded, np.inf, np.where(finite & np.isfinite(ours), np.abs(trial - ours), 0))


def _uncertain_values(value: Computed, wanted: Callable[[Computed], bool] = lambda each: True) -> list[Computed]:
    """The value and those before it that the second program need not share, in the order of the run."""
    found, pending = {value}, [value]
    for each in pending:
        for source in each.sources:
            if source and (source.rounded or source.inexact) and source not in found and wanted(source):
                found.add(source)
                pending.append(source)
    return sorted(found, key=lambda each: each.number)


def _noisy_operands(value: Computed) -> list[int]:
    """Noise in the data covers that in the weights. A whole exponent must stay whole."""
    count = 1 if value.op.name in op_kinds.POWERS else len(value.operands)
    floats = [index for index in range(count) if is_float(value.operands[index])]
    return [index for index in floats if not isinstance(value.op.operands[index].owner, ConstantOp)] or floats


def _is_exact_zero(value: Computed) -> Array:
    """Where an operand of 0 gives a result of 0, nothing has underflowed."""
    found = np.zeros(value.array.shape, bool)
    if value.op.name in op_kinds.ELEMENTWISE and op_kinds.has_relative_error(value.op):
        for operand in value.operands[: op_kinds.data_operands(value.op)]:
            found |= (operand == 0) & (value.array == 0)
    return found


def _terms(value: Computed) -> float:
    """About how many terms each element of a sum has."""
    sizes = sorted(operand.size for operand in value.operands if operand is not None)
    if value.op.name in op_kinds.WEIGHTED:
        return math.sqrt(sizes[-1] * sizes[-2 if len(sizes) > 1 else -1] / value.array.size)
    return float(sizes[-1] / value.array.size)


def _declared_bound(value: Computed) -> Array:
    result, operands = value.array, value.operands
    bound = np.zeros(result.shape)
    for each in value.declared:
        error: Any = math.inf if each.any_value or each.undefined else each.steps
        if is_float(result):
            info = float_info(result.dtype)
            size = np.fmin(np.abs(result.astype(np.float64)), float(info.max))
            error += each.ulps * np.maximum(size * float(info.eps), float(info.smallest_subnormal))
            error += _WRONG_ZERO * (each.zero_sign or each.reordered or each.absolute is not None)
            error += np.nan_to_num(each.absolute_error(result, operands), posinf=float(info.max))
        bound += np.where(each.applies(result, operands), error, 0)
    return bound
