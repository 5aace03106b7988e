"""Deciding whether each element of a value is near enough to its counterpart.

An op that rounds may be off by a small share of its result, or may act as if its operands were off by that share. The
effect of the latter is found by trials with noise, in `rounding`. So an element that is a difference of large terms
gets a wide bound, whatever the size of its neighbours. The noise passes through all ops since the last values on which
both programs agree, so those ops may have been fused in any way.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.kernels.compare import Difference, difference_at, differing_bits
from tosa_ext.kernels.floats import float_info, widened
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.computed import ZERO_SIGN_GAP, ComputedValue, declared_bound, is_float, uncertain_values
from tosa_ext.lab.check.report import Settings
from tosa_ext.lab.check.rounding import absolute_bound, noisy_trial, relative_bound
from tosa_ext.lab.check.sides import Side

HUGE = 2.0**100
"""From this magnitude on, whether a sum overflows depends on the order of its terms."""
_FEW_TRIALS, _MOST_TRIALS = 8, 48
_HOPELESS = 50
"""An element that exceeds its bound by this factor is given up, since more trials will not widen it so far."""
_LARGE = 4096


class Tolerance:
    def __init__(self, side: Side, settings: Settings) -> None:
        self._side, self._settings = side, settings
        self.used: set[np.dtype[Any]] = set()
        """The types of the floats that were allowed to differ."""
        self.granted: dict[str, set[str]] = {}
        """For each reason, the names of the ops that were allowed to differ."""

    def difference(self, value: ComputedValue, actual: Array) -> tuple[Difference, str] | None:
        """The elements that are out of bounds, and the first one's bound in words."""
        outside, bound = self._outside(value.unsettled(), actual)
        if not (difference := difference_at(value.array, actual, outside)):
            return None
        if difference.expected == difference.actual:
            return difference, "the sign of a zero counts"
        return difference, f"it may be off by {bound:.3g}" if bound else "it must be exact"

    def plausible_distance(self, value: ComputedValue) -> float:
        """The greatest `distance` that rounding could explain, which is small for a large tensor."""
        if not value.rounded or value.inexact or value.array.size < _LARGE or self._settings.atol:
            return math.inf
        return _HOPELESS * relative_bound(self._settings, value)

    def accepts(self, value: ComputedValue, actual: Array) -> bool:
        """Whether all elements are within their bounds. It records which allowances were needed."""
        if not (differs := differing_bits(value.array, actual)).any():
            return True
        if self._outside(value, actual)[0].any():
            return False
        if is_float(actual):
            self.used.add(actual.dtype)
        for owner in uncertain_values(value) if value.inexact else ():
            for each in owner.declared:
                if (each.applies(owner.array, owner.operands) & (differs if owner is value else True)).any():
                    self.granted.setdefault(each.reason, set()).add(owner.op.name)
        return True

    def _outside(self, value: ComputedValue, actual: Array) -> tuple[Array, float]:
        """A mask of the elements that are out of bounds, and the first one's bound."""
        outside = differing_bits(value.array, actual)
        if is_float(actual) and (value.any_zero or (value.rounded and not self._settings.non_finite)):
            outside &= value.array != actual
        if not (value.rounded or value.inexact) or not outside.any():
            return outside, 0
        at: Array = np.flatnonzero(outside)
        ours: Array = widened(value.array.reshape(-1)[at])
        theirs: Array = widened(actual.reshape(-1)[at])
        if is_float(actual) and any(each.ulps for each in value.declared):
            beyond = float(float_info(actual.dtype).max) * (1 + float(float_info(actual.dtype).eps) / 2)
            ours, theirs = ours.clip(-beyond, beyond), theirs.clip(-beyond, beyond)
        gap = np.maximum(np.abs(ours - theirs), ZERO_SIGN_GAP)
        bound: Array = np.zeros(at.size)
        if value.rounded:
            own = (
                relative_bound(self._settings, value) * np.abs(ours)
                + absolute_bound(self._settings, value)
                + self._settings.atol
            )
            bound = np.where((gap > ZERO_SIGN_GAP) & np.isfinite(ours), own, 0)
        if value.declared and not _within(gap, bound).all():
            bound = np.maximum(bound, declared_bound(value).reshape(-1)[at])
        overflowed = ~(np.isfinite(ours) & np.isfinite(theirs))
        if value.op.name in op_kinds.ACCUMULATING and (overflowed & ~_within(gap, bound)).any():
            bound[overflowed & self._may_overflow(value).reshape(-1)[at]] = np.inf
        for number in range(_MOST_TRIALS + 1):
            left = ~_within(gap, bound)
            at, ours, theirs, gap, bound = (each[left] for each in (at, ours, theirs, gap, bound))
            hopeless = np.count_nonzero(~(gap <= _HOPELESS * bound))
            given_up = hopeless if number >= _FEW_TRIALS else number >= 2 and hopeless > 16 + actual.size // 2
            if not at.size or given_up or number == _MOST_TRIALS:
                break
            trial = widened(noisy_trial(self._side, self._settings, value, number).reshape(-1)[at])
            bound = np.fmax(bound, _reach(ours, theirs, trial, value.inexact))
        outside = np.zeros(actual.size, bool)
        outside[at] = True
        return outside.reshape(actual.shape), float(bound[0]) if at.size else 0

    def _may_overflow(self, value: ComputedValue) -> Array:
        """A mask of the elements of a sum that have a huge term. They are found by making those terms NaN."""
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


def _within(gap: Array, bound: Array) -> Array:
    return np.asarray((gap <= bound) | np.isinf(bound))


def _reach(ours: Array, theirs: Array, trial: Array, inexact: bool) -> Array:
    """The bound that one trial justifies.

    It is infinite where the noise turns a number into an infinity or NaN, or back.
    """
    finite = np.isfinite(trial)
    is_theirs = (trial == theirs) | (np.isnan(trial) & np.isnan(theirs))
    crosses = np.where(finite, ~np.isfinite(ours) & np.isfinite(theirs), is_theirs)
    unbounded = crosses | (inexact & np.isnan(trial) & ~np.isnan(ours))
    return np.where(unbounded, np.inf, np.where(finite & np.isfinite(ours), np.abs(trial - ours), 0))
