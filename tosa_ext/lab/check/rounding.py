"""The error that one op may make by rounding, and trial runs that show how far such errors can move later values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tosa_ext.dialects.base import ConstantOp
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.computed import ComputedValue, declared_bound, is_float, uncertain_values
from tosa_ext.lab.check.report import Settings
from tosa_ext.lab.check.sides import Side

_RTOL = 1e-5

_ROUNDING_STEPS = 4


def relative_error(settings: Settings, dtype: np.dtype[Any]) -> float:
    default = max(_RTOL, _ROUNDING_STEPS * float(float_info(dtype).eps))
    return default if settings.rtol is None else settings.rtol


def relative_bound(settings: Settings, value: ComputedValue) -> float:
    """The share of its magnitude by which the op's result, or an operand, may be off."""
    share = relative_error(settings, value.array.dtype)
    reordered = any(each.reordered for each in value.declared)
    if reordered or (value.op.name in op_kinds.ACCUMULATING and settings.rtol is None):
        share = max(share, _terms(value) * 2.0**-24, _RTOL)
    return share


def absolute_bound(settings: Settings, value: ComputedValue) -> float:
    """The error that the op may make however small its result is."""
    info = float_info(value.array.dtype)
    if settings.rtol == 0:
        return 0
    if op_kinds.rounds(value.op) and not op_kinds.has_relative_error(value.op):
        return 2 * float(info.eps)
    return max(2 * float(info.smallest_subnormal), min(float(info.smallest_normal), 2.0**-126))


def noisy_trial(side: Side, settings: Settings, value: ComputedValue, number: int) -> Array:
    """The value as it comes out in this trial, in which each uncertain op before it gets random errors."""
    for each in uncertain_values(value, lambda each: len(each.trials) <= number):
        while len(each.trials) <= number:
            each.trials.append(_run_with_noise(side, settings, each, len(each.trials)))
    return value.trials[number]


def _run_with_noise(side: Side, settings: Settings, value: ComputedValue, number: int) -> Array:
    generator = np.random.default_rng((value.number, number // 2))

    def noise(array: Array) -> Array:
        """Each odd trial mirrors the one before, so that both sides of a kink are seen."""
        size = (generator.random(array.shape, np.float32) * 2 - 1) * (-1) ** number
        return np.asarray(size * 1j ** generator.uniform(0, 2, array.shape) if array.dtype.kind == "c" else size)

    op, result = value.op, value.array
    operands = [
        source.trials[number] if source and (source.rounded or source.inexact) else operand
        for source, operand in zip(value.sources, value.operands, strict=True)
    ]
    rounds = is_float(result) and op_kinds.rounds(op)
    for index in _noisy_operands(value) if rounds else ():
        x = operands[index]
        operands[index] = np.asarray(x * (1 + relative_bound(settings, value) * noise(x))).astype(x.dtype)
    results = side.evaluate(op, operands)
    trial = results[value.index] if results and results[value.index].shape == result.shape else result
    error: Any = declared_bound(value) if value.declared else 0
    if rounds:
        error = error + absolute_bound(settings, value) * ~_is_exact_zero(value)
    elif not value.declared:
        return trial
    if is_float(result):
        noisy = trial + np.where(np.isinf(error), np.nan, error) * noise(result)
        return np.where(error > 0, noisy, trial).astype(result.dtype)
    low, high = (0, 1) if result.dtype == bool else (np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
    return np.asarray(np.clip(trial + np.rint(error * noise(result)), low, high)).astype(result.dtype)


def _noisy_operands(value: ComputedValue) -> list[int]:
    """The operands that get noise. Constants get none unless all are constants, and an exponent never does."""
    count = 1 if value.op.name in op_kinds.POWERS else len(value.operands)
    floats = [index for index in range(count) if is_float(value.operands[index])]
    return [index for index in floats if not isinstance(value.op.operands[index].owner, ConstantOp)] or floats


def _is_exact_zero(value: ComputedValue) -> Array:
    """The elements that are 0 because an operand is 0. Nothing has underflowed there, so they get no noise."""
    found = np.zeros(value.array.shape, bool)
    if value.op.name in op_kinds.ELEMENTWISE and op_kinds.has_relative_error(value.op):
        for operand in value.operands[: op_kinds.data_operands(value.op)]:
            found |= (operand == 0) & (value.array == 0)
    return found


def _terms(value: ComputedValue) -> float:
    """About how many terms each element of a sum has."""
    sizes = sorted(operand.size for operand in value.operands if operand is not None)
    if value.op.name in op_kinds.WEIGHTED:
        return math.sqrt(sizes[-1] * sizes[-2 if len(sizes) > 1 else -1] / value.array.size)
    return float(sizes[-1] / value.array.size)
