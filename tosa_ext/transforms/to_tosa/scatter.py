"""Writing elements to chosen places. TOSA's scatter neither combines values nor allows an index twice."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import info_of
from tosa_ext.kernels import Array
from tosa_ext.shapes import element_count
from tosa_ext.shapes.axes import replaced
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering
from tosa_ext.transforms.conversion.values import known_size
from tosa_ext.transforms.to_tosa.functions import where_negative
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.layout import tiled
from tosa_ext.transforms.to_tosa.loops import MOST_UNROLLED, item, repeated

Combine: TypeAlias = Callable[[Lowering, SSAValue, SSAValue], SSAValue]
"""From what a place holds and a new row to what it then holds."""


def spread(build: Lowering, x: SSAValue, axis: int, step: int, fill: float) -> SSAValue:
    """With the elements `step` places apart along an axis."""
    dims = dims_of(x)
    if step == 1 or (size := known_size(dims, axis)) == 1:
        return x
    rows = build.reshape(x, (element_count(dims[: axis + 1]), 1, element_count(dims[axis + 1 :])))
    whole = build.reshape(build.pad(rows, [(0, 0), (0, step - 1), (0, 0)], fill), replaced(dims, axis, size * step))
    return build.slice_axis(whole, axis, 0, (size - 1) * step + 1)


def combined_rows(
    build: Lowering, rows: SSAValue, places: SSAValue, count: int, initial: SSAValue, combine: Combine
) -> SSAValue:
    """`count` rows of the one element `initial`, into which each of `rows` is combined in turn at its place.

    A row with a negative place is left out. `initial` combined with itself must stay as it is.
    """
    length, width = (known_size(dims_of(rows), axis) for axis in (0, 1))
    initial = build.reshape(initial, (1, 1))
    if (known := info_of(places).value) is not None and (rounds := _rounds(known, count)) is not None:
        padded, result = build.concat([rows, tiled(build, initial, (1, width))], 0), initial
        for picks in rounds:
            result = combine(build, result, take(build, padded, build.const(picks), 0))
        return result
    # One more row takes what is left out.
    places = where_negative(build, places, count, places)

    def write(build: Lowering, number: SSAValue, carried: Sequence[SSAValue]) -> tuple[list[SSAValue], list[SSAValue]]:
        place = build.reshape(item(build, places, number), (1, 1))
        row = combine(build, build.emit(tosa.GatherOp, *carried, place), build.with_rank(item(build, rows, number), 3))
        return [build.emit(tosa.ScatterOp, *carried, place, row)], []

    (table,), _ = repeated(build, length, [tiled(build, build.with_rank(initial, 3), (1, count + 1, width))], write)
    return build.reshape(build.slice_axis(table, 1, 0, count), (count, width))


def _rounds(places: Array, count: int) -> Array | None:
    """For each round, the row that each place takes. One that has fewer rows starts with the row past the last."""
    order = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
    shares = np.bincount(places[order], minlength=count)
    if shares.max() > MOST_UNROLLED:
        return None
    rounds = np.full((max(shares.max(), 1), count), len(places), np.int32)
    rounds[np.arange(len(order)) - np.cumsum(shares)[places[order]], places[order]] = order
    return rounds
