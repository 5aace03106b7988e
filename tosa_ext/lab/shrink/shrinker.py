"""The order in which a failing program is made smaller."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

from tosa_ext.lab.shrink.fewer_ops import fewer_ops
from tosa_ext.lab.shrink.plainer_values import plainer_attributes, plainer_values, without_metadata
from tosa_ext.lab.shrink.reduction import Reduction, TimeIsUp
from tosa_ext.lab.shrink.smaller_shapes import smaller_shapes
from tosa_ext.lab.shrink.specimen import Specimen, without_unused


def isolate(reduction: Reduction) -> None:
    """Only take ops away: enough to tell one fault from another."""
    reduction.start_the_clock()
    with suppress(TimeIsUp):
        _fewest_ops(reduction)


def shrink(reduction: Reduction) -> bool:
    """Make the reduction's best program as small and plain as can be. False if the time ran out first."""
    reduction.start_the_clock()
    try:
        _fewest_ops(reduction)
        _fewer_passes(reduction)
        reduction.attempt(lambda: without_metadata(reduction.best))
        before = None
        while reduction.best is not before:
            before = reduction.best
            for step in (smaller_shapes, plainer_attributes, smaller_shapes, plainer_values, fewer_ops):
                step(reduction)
    except TimeIsUp:
        return False
    return True


def _fewest_ops(reduction: Reduction) -> None:
    reduction.attempt(lambda: without_unused(reduction.best.copy()))
    before = None
    while reduction.best is not before:
        before = reduction.best
        fewer_ops(reduction)


def _fewer_passes(reduction: Reduction) -> None:
    """Leave passes out. If several are needed, start from what all but the last give, unless that takes more ops."""
    for index in reversed(range(len(reduction.passes))):
        if others := [*reduction.passes[:index], *reduction.passes[index + 1 :]]:
            reduction.attempt(reduction.best.copy, others)
    count = len(reduction.best.op_names())
    if len(reduction.passes) > 1 and count > 1:
        later = copy(reduction)
        if later.attempt(lambda: _before_last_pass(reduction), reduction.passes[-1:]):
            _fewest_ops(later)
            if len(later.best.op_names()) <= count:
                reduction.attempt(later.best.copy, later.passes, same_values=True)


def _before_last_pass(reduction: Reduction) -> Specimen:
    module = reduction.workbench.transformed(reduction.best.module, reduction.passes[:-1])
    return replace(reduction.best, module=module).fitted()
