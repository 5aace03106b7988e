"""Cutting from two programs the pieces that get the same inputs and give different results."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from xdsl.ir import Operation, SSAValue

from tosa_ext.errors import Error
from tosa_ext.kernels import Array
from tosa_ext.lab.check import Settings, fault_on
from tosa_ext.lab.shrink.specimen import Specimen, Values, constant_values, is_tensor, piece, works
from tosa_ext.workbench import Workbench

_ROUNDING = 1e-5
"""Floats that are this near, relative to their tensor's size, are taken for the same value of both programs."""


def differing_pieces(
    workbench: Workbench, first: Specimen, second: Specimen, settings: Settings, layer: tuple[SSAValue, SSAValue] | None
) -> tuple[Specimen, Specimen] | None:
    """`layer` is the first value that differs, in each program, if that is known.

    Shapes and constants stay as they are: to change them on both sides could make a difference where there was none.
    """
    cutter = _Cutter(workbench, first, second)
    results = zip(*(each.function.get_return_op().operands for each in (first, second)), strict=False)  # type: ignore[union-attr]
    for start in [*([layer] if layer else []), *results]:
        for pair in reversed(list(cutter.back_through_equal_ops(*start))):
            with suppress(Error):
                a, b = cutter.pieces(*pair)
                fault = fault_on(workbench, a.module, b.module, a.name, a.inputs, settings)
                # Two layers of different shapes may only be laid out differently.
                if fault and (fault.difference or start is not layer):
                    return a, b
    return None


class _Cutter:
    def __init__(self, workbench: Workbench, first: Specimen, second: Specimen) -> None:
        self._first, self._second = first, second
        self._values: Values = {**first.traced(workbench)[0], **second.traced(workbench)[0]}
        self._constants = constant_values(first.function) | constant_values(second.function)

    def back_through_equal_ops(self, a: SSAValue, b: SSAValue) -> Iterator[tuple[SSAValue, SSAValue]]:
        """The pair, and then the operands that differ for as long as both programs have the same op."""
        while a in self._values and b in self._values and not self._agree(a, b):
            yield a, b
            ours, theirs = a.owner, b.owner
            if not (isinstance(ours, Operation) and isinstance(theirs, Operation) and _is_same_op(ours, theirs)):
                return
            pairs = [pair for pair in zip(ours.operands, theirs.operands, strict=True) if not self._agree(*pair)]
            if not pairs or any(x in self._constants or self._shape(x) != self._shape(y) for x, y in pairs):
                return
            a, b = pairs[0]

    def pieces(self, a: SSAValue, b: SSAValue) -> tuple[Specimen, Specimen]:
        """What computes each value from values on which both programs agree."""
        ours, theirs = self._sources(self._first, a), self._sources(self._second, b)
        by_shape = defaultdict(list)
        for value in theirs:
            by_shape[self._shape(value)].append(value)
        twins: dict[SSAValue, SSAValue] = dict(zip(self._first.function.args, self._second.function.args, strict=True))
        for value in ours:
            # The latest twin gives the smallest piece.
            near = (each for each in reversed(by_shape[self._shape(value)]) if self._agree(value, each))
            if value not in twins and (twin := next(near, None)):
                twins[value] = twin
        our_ops, our_inputs = _computing(a, twins)
        their_ops, their_inputs = _computing(b, {*twins.values(), *self._second.function.args})
        shared = {value: twins[value] for value in twins if value in our_inputs}
        shared |= {value: twin for value, twin in twins.items() if twin in their_inputs - {*shared.values()}}
        first = piece(self._first, self._values, our_ops, list(shared), [a])
        second = piece(self._second, self._values, their_ops, list(shared.values()), [b])
        second.function.sym_name = first.function.sym_name
        return first, replace(second, name=first.name)

    def _sources(self, specimen: Specimen, result: SSAValue) -> list[SSAValue]:
        """The values that the result is computed from, but for constants, in order."""
        values = [*specimen.function.args, *(value for op in _computing(result, ())[0] for value in op.results)]
        return [each for each in values if is_tensor(each) and each is not result and each not in self._constants]

    def _shape(self, value: SSAValue) -> tuple[int, ...]:
        return np.shape(self._values[value])

    def _agree(self, a: SSAValue, b: SSAValue) -> bool:
        ours, theirs = self._values.get(a), self._values.get(b)
        return ours is theirs if ours is None or theirs is None else _are_equal(ours, theirs)


def _are_equal(ours: Array, theirs: Array) -> bool:
    if ours.shape != theirs.shape:
        return False
    if ours.dtype.kind in "iu" and theirs.dtype.kind in "iu" and ours.itemsize >= theirs.itemsize:
        return np.array_equal(ours, theirs.astype(ours.dtype))
    if ours.dtype != theirs.dtype or ours.dtype.kind == "b":
        return ours.dtype == theirs.dtype and np.array_equal(ours, theirs)
    wide, other = ours.astype(np.float64), theirs.astype(np.float64)
    size = np.abs(wide[np.isfinite(wide)]).mean() if np.isfinite(wide).any() else 0
    return np.allclose(wide, other, _ROUNDING, _ROUNDING * size, equal_nan=True)


def _is_same_op(ours: Operation, theirs: Operation) -> bool:
    same = (ours.name, ours.properties, len(ours.operands)) == (theirs.name, theirs.properties, len(theirs.operands))
    return same and not ours.regions and ours.name != "func.call"


def _computing(result: SSAValue, given: Collection[SSAValue]) -> tuple[Sequence[Operation], set[SSAValue]]:
    """The ops of the result's block that compute it from the given values, and those of them that they use."""
    needed, ops = {result}, []
    block = result.owner.parent_block() if isinstance(result.owner, Operation) else result.owner
    for op in reversed(block.ops) if block else ():
        if works(op) and any(value in needed and value not in given for value in op.results):
            ops.append(op)
            needed.update(value for inner in op.walk() for value in inner.operands)
    return ops[::-1], {value for value in needed if value in given}
