"""From a file's sparse tensor to the attributes of a sparse constant, and back."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from tosa_ext import limits
from tosa_ext.dialects import circle
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.notes import Notes
from tosa_ext.formats.circle.tables import Table, enum_numbers, new_table, numbers
from tosa_ext.kernels import Array

_DENSE, _COMPRESSED = 0, 1
_VECTORS = {"uint8": "Uint8Vector", "uint16": "Uint16Vector", "int32": "Int32Vector"}


def sparse_layout(sparsity: Table) -> dict[str, Any]:
    """As the attributes of a sparse constant have it."""
    return {
        "traversal_order": tuple(numbers(sparsity.traversalOrder)),
        "block_map": tuple(numbers(sparsity.blockMap)) or None,
        "levels": [_level(each) for each in sparsity.dimMetadata or ()],
    }


def stored_count(layout: Mapping[str, Any]) -> int:
    """There is a value for each index of the last compressed level, times the sizes of the dense ones after it."""
    levels = layout["levels"]
    limits.RANK.check(len(levels) // 2)
    last = max((step for step, level in enumerate(levels) if isinstance(level, list)), default=0)
    return math.prod(level if isinstance(level, int) else level[1].size for level in levels[last:])


def _level(level: Table) -> int | list[Array]:
    if level.format == _DENSE:
        return int(level.denseSize)
    require(level.format == _COMPRESSED, f"a sparse tensor has a level of the unknown format {level.format}")
    vectors = [level.arraySegments, level.arrayIndices]
    if any(each is None or each.values is None for each in vectors):
        raise Error("a compressed level of a sparse tensor lacks its segments or its indices")
    return [each.values for each in vectors]


def sparsity_table(layout: Notes) -> Table:
    return new_table(
        "SparsityParameters",
        traversalOrder=numbers(layout.numbers("traversal_order", np.int32)),
        blockMap=numbers(layout.numbers("block_map", np.int32)) or None,
        dimMetadata=[_level_table(circle.sparse_level(each)) for each in layout.items("levels", Attribute, "levels")],
    )


def _level_table(level: int | circle.CompressedLevel) -> Table:
    if isinstance(level, int):
        require(0 <= level < 2**31, f"a sparse tensor cannot have a level of size {level}")
        return new_table("DimensionMetadata", format=_DENSE, denseSize=level)
    table = new_table("DimensionMetadata", format=_COMPRESSED)
    table.arraySegmentsType, table.arraySegments = _vector(level.segments)
    table.arrayIndicesType, table.arrayIndices = _vector(level.indices)
    return table


def _vector(values: Array) -> tuple[int, Table]:
    values = np.ascontiguousarray(values, values.dtype if values.dtype.name in _VECTORS else np.int32)
    name = _VECTORS[values.dtype.name]
    return enum_numbers("SparseIndexVector")[name], new_table(name, values=values)
