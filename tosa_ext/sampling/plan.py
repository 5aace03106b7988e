"""From a table of source pixels to a short sequence of legal TOSA steps along one axis."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tosa_ext.kernels import Array
from tosa_ext.sampling.axis import MAX_NUMERATOR, MAX_SIDE, MAX_UPSCALE, REACH, Axis
from tosa_ext.sampling.shift import index_table
from tosa_ext.sampling.solver import solve

MAX_PIECES = 64
"""The most inputs of one concat at level 8K. Past it, a gather is the shorter program."""

_REPEAT_LAST = Axis(2, 2, -1, 1)
_REPEAT_FIRST = Axis(1, 1, -1, 0)


@dataclass(frozen=True)
class Chain:
    """An optional slice of the input, and then resizes in order."""

    window: range | None
    resizes: tuple[Axis, ...]

    def length(self, size: int) -> int:
        length = len(self.window) if self.window else size
        for axis in self.resizes:
            length = axis.output_length(length)
        return length


@dataclass(frozen=True, eq=False)
class AxisPlan:
    """The chains whose results are concatenated or, if there are none, the table for a gather."""

    pieces: tuple[Chain, ...]
    table: Array | None = None

    @staticmethod
    def single(axis: Axis) -> AxisPlan:
        return AxisPlan((Chain(None, (axis,)),))

    def length(self, size: int | None) -> int | None:
        if self.table is not None:
            return len(self.table)
        return None if size is None else sum(chain.length(size) for chain in self.pieces)


def plan_table(table: Array, size: int, max_n: int = MAX_NUMERATOR) -> AxisPlan:
    """How to pick the pixels in `table`, which must be sorted, from an input of `size` pixels.

    One resize is preferred, then a chain of them, then several pieces, and a gather is the last resort.
    """
    table = np.asarray(table, np.int64)
    if len(table) == size and _is_run(table):
        return AxisPlan((Chain(None, ()),))
    if chain := _chain(table, size, max_n):
        return AxisPlan((chain,))
    if len(table) <= MAX_PIECES * MAX_SIDE:
        pieces: list[Chain] = []
        done = 0
        while done < len(table) and len(pieces) < MAX_PIECES:
            count, chain = _longest_piece(table[done:], size, max_n)
            pieces.append(chain)
            done += count
        if done == len(table):
            return AxisPlan(tuple(pieces))
    return AxisPlan((), table)


def _is_run(table: Array) -> bool:
    return bool((np.diff(table) == 1).all())


def _chain(table: Array, size: int, max_n: int) -> Chain | None:
    """The shortest chain that we can find for the whole table."""
    if resizes := _one_resize(table, size, max_n):
        return Chain(None, resizes)
    window = range(int(table[0]), int(table[-1]) + 1)
    if _is_run(table):
        return Chain(window, ())
    cropped = len(window) < size
    if cropped and (resizes := _one_resize(table - window.start, len(window), max_n)):
        return Chain(window, resizes)
    if resizes := next(_several_resizes(table, size, max_n), None):
        return Chain(None, resizes)
    if cropped and (resizes := next(_several_resizes(table - window.start, len(window), max_n), None)):
        return Chain(window, resizes)
    return None


def _one_resize(table: Array, size: int, max_n: int) -> tuple[Axis, ...] | None:
    axis = solve(size, np.arange(len(table)), table, table, max_n)
    return None if axis is None else (axis,)


def _several_resizes(table: Array, size: int, max_n: int) -> Iterator[tuple[Axis, ...]]:
    """Chains of a simple fixed resize, which absorbs what exceeds TOSA's limits, and one that is solved for."""
    if max(size, len(table)) > MAX_SIDE:
        return
    positions = np.arange(len(table))
    widest_step = int(np.diff(table).max(initial=0))
    if widest_step >= REACH:
        # The step is too long for one resize, so make several outputs for each wanted one, and then drop the extra
        # ones.
        strides = _strides(widest_step // REACH + 1)
        spacing = int(np.prod(strides))
        if first := solve(size, positions * spacing, table, table, max_n):
            yield (first, *(Axis(1, stride, 0, 0) for stride in strides))
        return
    # The upscale is too large, or samples lie too far past an edge. So repeat source pixels first, and let the second
    # resize pick any of the copies.
    copies = int(np.bincount(table - table[0]).max()) // MAX_UPSCALE + 1
    repeat_all = [Axis(copies, 1, -(copies // 2), (copies - 1) // 2)] if copies > 1 else []
    for stage in (*repeat_all, _REPEAT_LAST, _REPEAT_FIRST):
        sources = index_table(stage, size)
        lowest, highest = np.searchsorted(sources, table, "left"), np.searchsorted(sources, table, "right") - 1
        if last := solve(len(sources), positions, lowest, highest, max_n):
            yield (stage, last)


def _strides(product: int) -> list[int]:
    """The fewest legal strides that multiply to `product` or a little more."""
    if product < REACH:
        return [product]
    return [REACH - 1, *_strides(-(-product // (REACH - 1)))]


def _longest_piece(table: Array, size: int, max_n: int) -> tuple[int, Chain]:
    """How many of the table's first entries one chain can pick, and that chain. It is found by bisection."""
    count, best = 1, Chain(range(int(table[0]), int(table[0]) + 1), ())
    too_many = None
    while count < len(table) and too_many != count + 1:
        trial = min(2 * count, len(table)) if too_many is None else (count + too_many) // 2
        if chain := _chain(table[:trial], size, max_n):
            count, best = trial, chain
        else:
            too_many = trial
    return count, best
