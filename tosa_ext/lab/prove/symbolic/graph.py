"""How each element of a symbolic array was computed.

Every element has a number, and a symbolic array is an array of such numbers, so moving data costs no more than it does
in numpy. Each operation adds one batch of consecutive numbers. Integers and booleans have no type here: they are whole
numbers within a range, and wrapping around is an operation of its own.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.lab.prove.bounds import Range, hull
from tosa_ext.lab.prove.budget import Budget
from tosa_ext.lab.prove.verdict import Undecided
from tosa_ext.limits import PROOF_ELEMENTS

Sort: TypeAlias = Range | np.dtype[Any]
"""What values can be: whole numbers within a range, or floats of a type."""


def check_size(count: int) -> None:
    if count > (most := min(PROOF_ELEMENTS.value, 2**31 - 1)):
        raise Undecided(
            f"it takes more than {most} values to follow; use smaller shapes, "
            f"or set {PROOF_ELEMENTS.variable} to raise the limit"
        )


class TermBatch(NamedTuple):
    """The results of one operation."""

    op: str
    sort: Sort
    first: int
    """The number of its first element."""
    shape: tuple[int, ...]
    operands: Sequence[Array]
    """Element numbers, each with the batch's shape and a last axis that lists one or more operands."""
    parameter: Any = None

    def operands_of(self, numbers: Array) -> list[Array]:
        """For some of the batch's elements, each operand's numbers."""
        offsets, columns = numbers - self.first, list[Array]()
        for operand in self.operands:
            if operand.flags.c_contiguous:
                rows = operand.reshape(-1, operand.shape[-1]).take(offsets, 0)
            elif not any(operand.strides):
                rows = np.full((len(offsets), operand.shape[-1]), operand.flat[0])
            else:
                rows = operand[None][np.unravel_index(offsets, (1, *self.shape))]
            columns += list(np.ascontiguousarray(rows.T))
        return columns


class Graph:
    def __init__(self, budget: Budget, reals: bool = False) -> None:
        self.budget = budget
        self.reals = reals
        """Whether floats stand for real numbers."""
        self.required: list[Any] = []
        """The symbolic conditions that kernels have passed to `require`, until the executor collects them."""
        self.unknown_functions: set[str] = set()
        self._batches: list[TermBatch] = []
        self._firsts: list[int] = []
        self._count = 0

    def add(
        self, op: str, sort: Sort, shape: tuple[int, ...], operands: Sequence[Array] = (), parameter: Any = None
    ) -> Array:
        """Record an operation, and return the numbers of its result's elements."""
        first, size = self._count, math.prod(shape)
        self.budget.check()
        check_size(first + size)
        # The operands are copied, since a kernel may later write to an array that it has computed with.
        kept = [np.broadcast_to(each.copy(), (*shape, each.shape[-1])) for each in operands]
        if size:
            self._batches.append(TermBatch(op, sort, first, shape, kept, parameter))
            self._firsts.append(first)
            self._count += size
        return np.arange(first, first + size, dtype=np.int32).reshape(shape)

    def batch_of(self, numbers: Array) -> TermBatch | None:
        """The batch that all of these elements are in, if there is one."""
        index = bisect_right(self._firsts, int(numbers.min())) - 1
        last = self._firsts[index + 1] if index + 1 < len(self._firsts) else self._count
        return self._batches[index] if numbers.max() < last else None

    def batch_indices(self, numbers: Array) -> Array:
        return np.searchsorted(self._firsts, numbers, "right") - 1

    def batches_of(self, numbers: Array) -> list[TermBatch]:
        if numbers.size and (batch := self.batch_of(numbers)):
            return [batch]
        return [self._batches[index] for index in np.flatnonzero(np.bincount(self.batch_indices(numbers.ravel())))]

    def bounds(self, numbers: Array) -> Range:
        return hull([batch.sort for batch in self.batches_of(numbers) if isinstance(batch.sort, tuple)] or [(0, 0)])

    def constants(self, numbers: Array, dtype: np.dtype[Any]) -> Array | None:
        """The elements' values, if all are constants."""
        batches = self.batches_of(numbers)
        if any(batch.op != "constant" for batch in batches):
            return None
        values = np.empty(numbers.shape, dtype)
        for batch in batches:
            among = (batch.first <= numbers) & (numbers < batch.first + len(batch.parameter))
            values[among] = batch.parameter[numbers[among] - batch.first]
        return values
