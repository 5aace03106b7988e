"""Cutting from two programs the pieces that get the same inputs and give different results."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from tosa_ext.dialects.base import TensorInfo, tensor_type
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error, require
from tosa_ext.kernels import Array
from tosa_ext.lab.check import Settings, fault_on
from tosa_ext.lab.check.report import Fault
from tosa_ext.lab.queries import element_type
from tosa_ext.lab.shrink.specimen import Specimen, Values, constant_values, counts_toward_size, is_tensor, piece
from tosa_ext.transforms.builder import Builder
from tosa_ext.workbench import Workbench

_ROUNDING = 1e-5
"""Floats that are this near, relative to their tensor's size, are taken for the same value of both programs."""
_MOST_ORDERS = 720


class _EqualValue(NamedTuple):
    """A value of the second program that equals one of the first, once that is transposed by `order` and reshaped."""

    value: SSAValue
    order: tuple[int, ...]


def differing_pieces(
    workbench: Workbench, first: Specimen, second: Specimen, settings: Settings, fault: Fault
) -> tuple[Specimen, Specimen] | None:
    """Pieces of both programs that end where the fault is first seen, or else at a result.

    Shapes and constants stay as they are, since changing them on both sides could create a new difference.
    """
    try:
        cutter = _Cutter(workbench, first, second)
    except Error:
        return None
    ends = list(zip(first.end.operands, second.end.operands, strict=False))
    if fault.op and fault.counterpart:
        ours, theirs = fault.op.within(first.module), fault.counterpart.within(second.module)
        ends.insert(0, (ours.results[fault.op.result], theirs.results[fault.counterpart.result]))
    for end in ends:
        for a, b in reversed(list(cutter.back_through_equal_ops(*end))):
            with suppress(Error):
                pieces = cutter.pieces(a, b)
                if fault_on(workbench, pieces[0].module, pieces[1].module, first.name, pieces[0].inputs, settings):
                    return pieces
    return None


class _Cutter:
    def __init__(self, workbench: Workbench, first: Specimen, second: Specimen) -> None:
        self._first, self._second = first, second
        self._values: Values = {**first.traced(workbench)[0], **second.traced(workbench)[0]}
        self._constants = constant_values(first.function) | constant_values(second.function)

    def back_through_equal_ops(self, a: SSAValue, b: SSAValue) -> Iterator[tuple[SSAValue, SSAValue]]:
        """Walk back from a pair of values to the operands that differ, while both come from the same op.

        A transpose that only the second program has is passed through as well.
        """
        while a in self._values and b in self._values:
            yield a, b
            ours, theirs = a.owner, b.owner
            if not (isinstance(ours, Operation) and isinstance(theirs, Operation)):
                return
            if _is_same_op(ours, theirs):
                pairs = [pair for pair in zip(ours.operands, theirs.operands, strict=True) if not self._agree(*pair)]
            else:
                pairs = [(a, theirs.operands[0])] if theirs.name.endswith(".transpose") else []
            if not pairs or any(x in self._constants or y in self._constants for x, y in pairs):
                return
            a, b = pairs[0]

    def pieces(self, a: SSAValue, b: SSAValue) -> tuple[Specimen, Specimen]:
        """What computes each value from values on which both programs agree."""
        twins = self._twins(a, b)
        our_ops, our_inputs = _computing(a, twins)
        their_ops, their_inputs = _computing(b, {twin.value for twin in twins.values()})
        shared = {value: twin for value, twin in twins.items() if value in our_inputs}
        for value, twin in twins.items():
            if twin.value in their_inputs and all(twin.value is not each.value for each in shared.values()):
                shared[value] = twin
        first = piece(self._first, self._values, our_ops, list(shared), [a])
        second = piece(self._second, self._values, their_ops, [twin.value for twin in shared.values()], [b])
        require(len(first.inputs) == len(second.inputs) == len(shared), "a piece needs a value that the other lacks")
        for index, (value, twin) in enumerate(shared.items()):
            _take_in_layout(second, index, self._shape(value), twin.order)
        if b not in self._second.end.operands or a not in self._first.end.operands:
            _return_in_layout(second, self._values[a], self._values[b])
        second.function.update_function_type()
        second.function.sym_name = first.function.sym_name
        verify(second.module)
        return first, replace(second, name=first.name, inputs=first.inputs)

    def _twins(self, a: SSAValue, b: SSAValue) -> dict[SSAValue, _EqualValue]:
        arguments = zip(self._first.function.args, self._second.function.args, strict=False)
        twins: dict[SSAValue, _EqualValue] = {
            x: _EqualValue(y, tuple(range(len(self._shape(x))))) for x, y in arguments
        }
        by_size = defaultdict(list)
        # The latest twin gives the smallest piece.
        for value in reversed(self._sources(self._second, b)):
            by_size[self._values[value].size].append((value, _checksum(self._values[value])))
        for value in self._sources(self._first, a):
            ours = self._values[value]
            checksum = _checksum(ours)
            found = (
                _EqualValue(other, order)
                for other, other_checksum in by_size[ours.size]
                if math.isclose(checksum, other_checksum, rel_tol=10 * _ROUNDING)
                for order in _orders(ours, self._values[other])
                if _are_equal(ours.transpose(order).reshape(self._shape(other)), self._values[other])
            )
            if value not in twins and (twin := next(found, None)):
                twins[value] = twin
        return twins

    def _sources(self, specimen: Specimen, result: SSAValue) -> list[SSAValue]:
        """The values that the result is computed from, but for constants, in order."""
        values = [*specimen.function.args, *(value for op in _computing(result, ())[0] for value in op.results)]
        return [each for each in values if is_tensor(each) and each is not result and each not in self._constants]

    def _shape(self, value: SSAValue) -> tuple[int, ...]:
        return np.shape(self._values[value])

    def _agree(self, a: SSAValue, b: SSAValue) -> bool:
        ours, theirs = self._values.get(a), self._values.get(b)
        if ours is None or theirs is None:
            return ours is theirs
        return any(_are_equal(ours.transpose(order), theirs) for order in _orders(ours, theirs))


def _orders(ours: Array, theirs: Array) -> list[tuple[int, ...]]:
    """The orders of our axes that may give their layout, the present one first."""
    plain, *others = islice(permutations(range(ours.ndim)), _MOST_ORDERS)
    return [plain, *(order for order in others if ours.transpose(order).shape == theirs.shape)]


def _take_in_layout(specimen: Specimen, index: int, shape: tuple[int, ...], order: tuple[int, ...]) -> None:
    """Let the second piece take an input as the first does."""
    argument, own = specimen.function.args[index], specimen.inputs[index].shape
    if (shape, order) != (own, tuple(sorted(order))):
        uses, block = list(argument.uses), specimen.function.body.block
        type = tensor_type(shape, element_type(argument))
        build = Builder.before(next(iter(block.ops)))
        moved = build.transpose(Rewriter.replace_value_with_new_type(argument, type), order)
        moved = moved if TensorInfo.of_type(moved.type).shape == own else build.reshape(moved, own)
        for use in uses:
            use.operation.operands[use.index] = moved


def _return_in_layout(specimen: Specimen, ours: Array, theirs: Array) -> None:
    """Let the second piece give its result as the first does: in the layout in which the two are nearest."""
    orders = [
        order for order in _orders(theirs, ours) if theirs.transpose(order).squeeze().shape == ours.squeeze().shape
    ]
    # Else the pieces might differ in nothing but their layout.
    require(orders, "the two layers have different axes")

    def gap(order: tuple[int, ...]) -> float:
        return float(np.nansum(np.abs(theirs.transpose(order).ravel().astype(np.float64) - ours.ravel().astype(float))))

    with np.errstate(all="ignore"):
        order = min(orders, key=gap)
    build = Builder.before(specimen.end)
    moved = build.transpose(specimen.end.operands[0], order)
    specimen.end.operands = [moved if theirs.transpose(order).shape == ours.shape else build.reshape(moved, ours.shape)]


def _checksum(array: Array) -> float:
    """A sum that equal values share, whatever their layout, and whether signless or unsigned."""
    numbers = array.astype(np.uint8) if array.dtype.kind in "biu" else np.abs(array.astype(np.float64))
    return float(numbers[np.isfinite(numbers)].sum())


def _are_equal(ours: Array, theirs: Array) -> bool:
    if ours.shape != theirs.shape:
        return False
    if ours.dtype.kind in "iu" and theirs.dtype.kind in "iu":
        same_width = ours.itemsize == theirs.itemsize or (ours.itemsize, theirs.itemsize) == (8, 4)
        return same_width and np.array_equal(ours, theirs.astype(ours.dtype))
    if ours.dtype != theirs.dtype:
        return False
    near = _ROUNDING * _checksum(ours) / max(1, ours.size)
    return np.allclose(ours.astype(np.float64), theirs.astype(np.float64), _ROUNDING, near, equal_nan=True)


def _is_same_op(ours: Operation, theirs: Operation) -> bool:
    same = (ours.name, ours.properties, len(ours.operands)) == (theirs.name, theirs.properties, len(theirs.operands))
    return same and not ours.regions and ours.name != "func.call"


def _computing(result: SSAValue, given: Collection[SSAValue]) -> tuple[Sequence[Operation], set[SSAValue]]:
    """The ops of the result's block that compute it from the given values, and those of them that they use."""
    needed, ops = {result}, []
    block = result.owner.parent_block() if isinstance(result.owner, Operation) else result.owner
    for op in reversed(block.ops) if block else ():
        if counts_toward_size(op) and any(value in needed and value not in given for value in op.results):
            ops.append(op)
            needed.update(value for inner in op.walk() for value in inner.operands)
    return ops[::-1], {value for value in needed if value in given}
