"""Whether two pieces of IR are the same program.

xDSL's `is_structurally_equivalent` passes over the types of results, and `==` on attributes is Python's on their data,
for which 0.0 equals -0.0 and two constants whose data was left out are equal.
"""

import dataclasses
import struct
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.ir import Attribute, Block, Data, Operation, ParametrizedAttribute, Region, SSAValue

from tosa_ext.dialects.base import DenseAttr


def same_program(a: Operation, b: Operation) -> bool:
    """Whether two ops, functions or modules differ in nothing but locations and the names of values.

    A symbol counts by its name, so compare the modules if the functions call others.
    """
    keys = ProgramKeys()
    return keys.of_op(a) == keys.of_op(b)


class ProgramKeys:
    """Keys that are equal only for the same program. They compare only with keys from the same instance."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._seen: dict[int, tuple[Attribute, int]] = {}
        """By identity; holding the attribute keeps its identity from being used again."""

    def of_op(self, op: Operation) -> Hashable:
        """What the op defines inside itself counts by its position, and what it takes from outside as itself."""
        return self._of_op(op, _positions(op.regions))

    def of_region(self, region: Region) -> Hashable:
        inner = _positions([region])
        return tuple(self._of_block(block, inner) for block in region.blocks)

    def _of_op(self, op: Operation, inner: Mapping[SSAValue | Block, int]) -> Hashable:
        return (
            op.name,
            tuple(inner.get(used, used) for used in (*op.operands, *op.successors)),
            len(op.successors),
            tuple(map(self.of_attribute, op.result_types)),
            self._of_data(op.properties),
            self._of_data(op.attributes),
            tuple(tuple(self._of_block(block, inner) for block in region.blocks) for region in op.regions),
        )

    def _of_block(self, block: Block, inner: Mapping[SSAValue | Block, int]) -> Hashable:
        return tuple(map(self.of_attribute, block.arg_types)), tuple(self._of_op(op, inner) for op in block.ops)

    def of_attribute(self, attribute: Attribute) -> int:
        if id(attribute) not in self._seen:
            key = type(attribute), self._of_contents(attribute)
            self._seen[id(attribute)] = attribute, self._numbers.setdefault(key, len(self._numbers))
        return self._seen[id(attribute)][1]

    def _of_contents(self, attribute: Attribute) -> Hashable:
        if isinstance(attribute, DenseAttr) and attribute.is_elided:
            return id(attribute)
        if isinstance(attribute, ParametrizedAttribute):
            return tuple(map(self.of_attribute, attribute.parameters))
        return self._of_data(attribute.data) if isinstance(attribute, Data) else id(attribute)

    def _of_data(self, data: Any) -> Any:
        if isinstance(data, Attribute):
            return self.of_attribute(data)
        if isinstance(data, Mapping):
            return frozenset((self._of_data(key), self._of_data(value)) for key, value in data.items())
        if isinstance(data, str):
            return data
        if isinstance(data, np.ndarray | np.generic):
            return data.dtype, data.shape, data.tobytes()
        if isinstance(data, float | complex):
            return type(data), struct.pack("dd", data.real, data.imag)
        if isinstance(data, tuple | list):
            return type(data), tuple(map(self._of_data, data))
        if dataclasses.is_dataclass(data):
            return type(data), tuple(self._of_data(getattr(data, field.name)) for field in dataclasses.fields(data))
        return type(data), data if isinstance(data, Hashable) else id(data)


def _positions(regions: Sequence[Region]) -> dict[SSAValue | Block, int]:
    """A number for each block and value that the regions define."""
    blocks = [block for region in regions for block in region.blocks]
    defined: list[SSAValue | Block] = []
    for block in blocks:
        defined += [block, *block.args, *(result for op in block.ops for result in op.results)]
        blocks += [inner for op in block.ops for region in op.regions for inner in region.blocks]
    return {each: position for position, each in enumerate(defined)}
