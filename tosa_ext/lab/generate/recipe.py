"""The table of recipes: how to put each op on a value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.ir import Attribute, SSAValue

from tosa_ext.dialects.base import TensorOp
from tosa_ext.lab.generate.block_maker import BlockMaker, shape_of
from tosa_ext.lab.queries import element_type

OpType: TypeAlias = type[TensorOp]
Emitter: TypeAlias = Callable[[BlockMaker, OpType, SSAValue], SSAValue]
"""Emits an op of this type on a value, with whatever else it needs to be valid and defined, and gives its result."""

ANY_RANK = (0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6)
WITH_AXES = ANY_RANK[1:]


@dataclass(frozen=True, eq=False)
class Recipe:
    op_type: OpType
    emitter: Emitter
    elements: Sequence[Attribute]
    """The element types that the value may have."""
    ranks: Sequence[int]
    """The ranks that it may have; one that is listed more often is drawn more often."""
    weight: float
    """Higher for ops with more ways to be rewritten."""

    def takes(self, x: SSAValue) -> bool:
        return len(shape_of(x)) in self.ranks and element_type(x) in self.elements

    def emit(self, maker: BlockMaker, x: SSAValue) -> SSAValue:
        return self.emitter(maker, self.op_type, x)


RECIPES: dict[OpType, Recipe] = {}


def recipe(
    *op_types: OpType, on: Sequence[Attribute], ranks: Sequence[int] = ANY_RANK, weight: float = 1
) -> Callable[[Emitter], Emitter]:
    def register(emitter: Emitter) -> Emitter:
        RECIPES.update({op_type: Recipe(op_type, emitter, on, ranks, weight) for op_type in op_types})
        return emitter

    return register
