"""From a file's sparse tensor to a sparse constant, and back."""

import math

import numpy as np
from xdsl.ir import Attribute

from tosa_ext.dialects import circle
from tosa_ext.dialects.base import DenseAttr, tensor_type
from tosa_ext.errors import Error, require
from tosa_ext.formats.circle.model_file import Table, enum_numbers, new_table, numbers
from tosa_ext.formats.circle.notes import as_attribute
from tosa_ext.formats.circle.tensors import ModelTensors
from tosa_ext.kernels import Array

_DENSE, _COMPRESSED = 0, 1
_VECTORS = {"uint8": "Uint8Vector", "uint16": "Uint16Vector", "int32": "Int32Vector"}


def sparse_constant(tensors: ModelTensors, tensor: Table, element: Attribute) -> circle.PseudoSparseConstOp:
    sparsity = tensor.sparsity
    levels = [_level(each) for each in sparsity.dimMetadata or ()]
    # There is a value for each index of the last compressed level, times the sizes of the dense ones after it.
    last = max((step for step, level in enumerate(levels) if isinstance(level, list)), default=0)
    count = math.prod(level if isinstance(level, int) else level[1].size for level in levels[last:][:64])
    values = tensors.values(tensor, (count,))
    require(isinstance(values, DenseAttr) and levels, "a sparse tensor lacks its values or its levels")
    blocks = {"block_map": numbers(sparsity.blockMap)} if numbers(sparsity.blockMap) else {}
    op = circle.PseudoSparseConstOp.make(
        value=values,
        traversal_order=numbers(sparsity.traversalOrder),
        levels=as_attribute(levels),
        result_types=[tensor_type(tuple(numbers(tensor.shape)), element)],
        **blocks,
    )
    op.dense()  # This checks the indices.
    return op


def _level(level: Table) -> int | list[Array]:
    if level.format == _DENSE:
        return int(level.denseSize)
    require(level.format == _COMPRESSED, f"a sparse tensor has a level of the unknown format {level.format}")
    vectors = [level.arraySegments, level.arrayIndices]
    if any(each is None or each.values is None for each in vectors):
        raise Error("a compressed level of a sparse tensor lacks its segments or its indices")
    return [each.values for each in vectors]


def sparsity_table(op: circle.PseudoSparseConstOp) -> Table:
    return new_table(
        "SparsityParameters",
        traversalOrder=list(op.traversal_order),
        blockMap=list(op.block_map) or None,
        dimMetadata=[_level_table(level) for level in op.level_list()],
    )


def _level_table(level: int | circle.CompressedLevel) -> Table:
    if isinstance(level, int):
        return new_table("DimensionMetadata", format=_DENSE, denseSize=level)
    table = new_table("DimensionMetadata", format=_COMPRESSED)
    table.arraySegmentsType, table.arraySegments = _vector(level.segments)
    table.arrayIndicesType, table.arrayIndices = _vector(level.indices)
    return table


def _vector(values: Array) -> tuple[int, Table]:
    values = np.ascontiguousarray(values, values.dtype if values.dtype.name in _VECTORS else np.int32)
    name = _VECTORS[values.dtype.name]
    return enum_numbers("SparseIndexVector")[name], new_table(name, values=values)
