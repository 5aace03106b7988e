"""The largest floats on which the first program does not overflow, and so the second must not either.

Other inputs stay far below the limit of f32 and bf16, since right rewrites often remove an overflow there.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tosa_ext.dialects.base.elements import nearest_held
from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.kernels.floats import float_info
from tosa_ext.lab.check import op_kinds
from tosa_ext.lab.check.cases import CaseMaker
from tosa_ext.lab.check.computed import is_float
from tosa_ext.lab.check.report import Case
from tosa_ext.lab.check.sides import FEW_ITERATIONS, InputRefused, Side
from tosa_ext.mistakes import Mistake

_MOST_HALVINGS = 108
"""So many take the largest f32 down to 2**20, which other inputs reach."""
_HALVINGS_FOR_SUMS = 16
"""The terms of a sum may be added in any order, so its partial sums get this much room."""
_SIGNS = ([1], [-1], [-1, 1])


class _Overflow(Exception):
    """Ends a run of the first program."""


def largest_cases(side: Side, maker: CaseMaker, accepted: Case) -> Iterator[Case]:
    """Variants of a case that the function accepts, with its wide floats positive, negative and of both signs."""
    wide = [index for index, each in enumerate(maker.arguments) if not each.bounds and not each.overflows_early]
    margin = _HALVINGS_FOR_SUMS if any(map(op_kinds.may_be_regrouped, side.ops)) else 0

    def scaled(fractions: dict[int, Array], halvings: int) -> Case:
        inputs = list(accepted.inputs)
        for index, fraction in fractions.items():
            values = maker.arguments[index]
            numbers = fraction * np.ldexp(float(float_info(values.dtype).max), -halvings)
            inputs[index] = nearest_held(np.asarray(numbers).astype(values.dtype), values.element)
        return Case("the largest values on which the first program does not overflow", inputs, True, True)

    for signs in _SIGNS if wide else ():
        shapes = {index: accepted.inputs[index].shape for index in wide}
        fractions = {
            i: maker.generator.uniform(0.5, 1, s) * maker.generator.choice(signs, s) for i, s in shapes.items()
        }
        case_at = partial(scaled, fractions)
        halvings = _least_halvings(side, case_at) + margin
        # A program may overflow on smaller inputs too, as a reciprocal does.
        if halvings < _MOST_HALVINGS and (not margin or _stays_finite(side, case_at(halvings))):
            yield case_at(halvings)


def _least_halvings(side: Side, case_at: Callable[[int], Case]) -> int:
    if _stays_finite(side, case_at(0)):
        return 0
    return bisect_left(range(_MOST_HALVINGS), True, 1, key=lambda halvings: _stays_finite(side, case_at(halvings)))


def _stays_finite(side: Side, case: Case) -> bool:
    """Whether the function accepts the case, and no op makes an infinity from operands that have none."""

    def watch(op: Operation, operands: Sequence[Any], results: Sequence[Any]) -> None:
        if operands and _has_infinity(results) and not _has_infinity(operands):
            raise _Overflow

    try:
        with np.errstate(all="ignore"):
            side.run(case, watch, FEW_ITERATIONS)
    except Mistake:
        raise
    except (_Overflow, Error, InputRefused):
        return False
    return True


def _has_infinity(arrays: Sequence[Any]) -> bool:
    return any(np.isinf(each).any() for each in arrays if is_float(each))
