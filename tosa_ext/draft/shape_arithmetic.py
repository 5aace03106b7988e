"""The ops that compute with shapes entry by entry."""

import operator
from collections.abc import Callable, Sequence
from typing import ClassVar

from tosa_ext import proposal as api
from tosa_ext.draft.base import proposal
from tosa_ext.draft.shape_base import (
    Entries,
    ShapeResultOp,
    common_length,
    entries_of,
    shape_info,
)
from tosa_ext.proposal import TensorInfo, tosa


class EntrywiseOp(ShapeResultOp):
    FUNCTION: ClassVar[Callable[..., int]]
    LEAST: ClassVar[Sequence[int]] = ()
    """The least entry that each operand may have."""

    def infer(self, *shapes: TensorInfo) -> TensorInfo:
        return shape_info(common_length(shapes))

    def infer_entries(self, *shapes: TensorInfo) -> Entries:
        return tuple(map(self._entry, *map(entries_of, shapes)))

    def _entry(self, *entries: int | None) -> int | None:
        for index, (entry, least) in enumerate(zip(entries, self.LEAST, strict=False)):
            api.require(entry is None or entry >= least, f"operand {index} must be at least {least}, got {entry}")
        if None in entries:
            return None
        result = type(self).FUNCTION(*entries)
        api.require(-(2**63) <= result < 2**63, "the result overflows 64 bits")
        return result


class UnaryShapeOp(EntrywiseOp):
    input = api.operand_def(tosa.ShapeType)


class BinaryShapeOp(EntrywiseOp):
    input1 = api.operand_def(tosa.ShapeType)
    input2 = api.operand_def(tosa.ShapeType)


@proposal.op
class AddShapeOp(BinaryShapeOp):
    """The sums of two shapes' entries."""

    name = "tosa.add_shape"
    FUNCTION = operator.add


@proposal.op
class SubShapeOp(BinaryShapeOp):
    """The differences of two shapes' entries."""

    name = "tosa.sub_shape"
    FUNCTION = operator.sub


@proposal.op
class MulShapeOp(BinaryShapeOp):
    """The products of two shapes' entries."""

    name = "tosa.mul_shape"
    FUNCTION = operator.mul


@proposal.op
class DivCeilShapeOp(BinaryShapeOp):
    """The quotients of two shapes' entries, rounded up."""

    name = "tosa.div_ceil_shape"
    FUNCTION = staticmethod(lambda a, b: -(-a // b))
    LEAST = (0, 1)


@proposal.op
class DivFloorShapeOp(BinaryShapeOp):
    """The quotients of two shapes' entries, rounded down."""

    name = "tosa.div_floor_shape"
    FUNCTION = operator.floordiv
    LEAST = (0, 1)


@proposal.op
class ModShapeOp(BinaryShapeOp):
    """The remainders of two shapes' entries."""

    name = "tosa.mod_shape"
    FUNCTION = operator.mod
    LEAST = (0, 1)


@proposal.op
class MaxShapeOp(BinaryShapeOp):
    """The greater of each two entries."""

    name = "tosa.max_shape"
    FUNCTION = staticmethod(max)


@proposal.op
class MinShapeOp(BinaryShapeOp):
    """The lesser of each two entries."""

    name = "tosa.min_shape"
    FUNCTION = staticmethod(min)


@proposal.op
class Exp2ShapeOp(UnaryShapeOp):
    """Two to the power of each entry."""

    name = "tosa.exp2_shape"
    FUNCTION = staticmethod(lambda a: 1 << min(a, 63))
    LEAST = (0,)


@proposal.op
class Log2CeilShapeOp(UnaryShapeOp):
    """The logarithm of each entry to base 2, rounded up."""

    name = "tosa.log2_ceil_shape"
    FUNCTION = staticmethod(lambda a: (a - 1).bit_length())
    LEAST = (1,)


@proposal.op
class Log2FloorShapeOp(UnaryShapeOp):
    """The logarithm of each entry to base 2, rounded down."""

    name = "tosa.log2_floor_shape"
    FUNCTION = staticmethod(lambda a: a.bit_length() - 1)
    LEAST = (1,)
