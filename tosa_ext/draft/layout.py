"""ROW_GATHER, and the ops that make, cast and move block-scaled tensors."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import AnyFloat, i32, i64
from xdsl.ir import Attribute

from tosa_ext import proposal as api
from tosa_ext.draft import rows
from tosa_ext.draft.base import AddedOp, DraftOp, proposal
from tosa_ext.draft.block_scaled import BLOCK, BlockScaledType, require_whole_blocks
from tosa_ext.proposal import TensorInfo, tosa


@proposal.op
class RowGatherOp(AddedOp, tosa.PureTosaOp):
    """`output[n, w * row_count + r] = values[n, indices[n, w] + r]`."""

    name = "tosa.row_gather"

    values = api.operand_def(api.TENSOR)
    indices = api.operand_def(api.TENSOR)
    row_count = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)

    ROWS = rows.ROW_GATHER
    ROW_FORMAT: ClassVar[str] = "{}[{}] -> {}"
    CONSTANT_OPERANDS: ClassVar[Sequence[str]] = ("row_count",)

    def row_types(self) -> tuple[Attribute, ...]:
        return tosa.stored_elements((self.values.type, self.indices.type, self.output.type))

    def moves_data(self) -> bool:
        return True

    def infer(self, values: TensorInfo, indices: TensorInfo, row_count: TensorInfo) -> TensorInfo:
        require_whole_blocks(values)
        api.require(indices.element in (i32, i64), f"indices must be i32 or i64, got {indices.element}")
        batch, starts, channels = api.builtin_rule(tosa.GatherOp, values, indices).dims(3)
        count = single_i32("row_count", row_count)
        api.require(count is None or count >= 1, f"row_count must be at least 1, got {count}")
        return self.result_like(values, (batch, starts and count and starts * count, channels))


def single_i32(name: str, operand: TensorInfo) -> int | None:
    """The operand's one integer, if it is known."""
    fits = operand.element == i32 and operand.dims(1, name) in ((1,), (None,))
    api.require(fits, f"{name} must be a tensor<1xi32>, got {operand.type()}")
    known = operand.ints()
    return known[0] if known else None


@proposal.kernel(RowGatherOp)
def row_gather(op: RowGatherOp, values: api.Array, indices: api.Array, row_count: api.Array) -> api.Array:
    count, available = int(row_count[0]), values.shape[1]
    inside = (indices >= 0) & (indices <= available - count)
    api.require(inside.all(), f"indices must be from 0 to {available} - row_count = {available - count}")
    each_row = (indices[:, :, None] + np.arange(count, dtype=indices.dtype)).reshape(len(indices), -1)
    return api.builtin_result(tosa.GatherOp, values, each_row)


@proposal.amend
class ConstOp(DraftOp, tosa.ConstOp):
    ROWS = (*tosa.ConstOp.ROWS, *rows.CONST)

    def infer(self) -> TensorInfo:
        shape, element = self.values.type.get_shape(), self.values.type.element_type
        if not isinstance(element, BlockScaledType):
            return super().infer()
        require_whole_blocks(result := TensorInfo(shape, BlockScaledType.of(element.value)))
        blocks, given = self.values.type.element_count() // BLOCK, len(element.scales.data)
        api.require(
            given == blocks, f"the type of its values must list a scale for each of {blocks} blocks, got {given}"
        )
        return result

    def array(self) -> api.Array:
        element = self.values.type.element_type
        if not isinstance(element, BlockScaledType):
            return super().array()
        self.infer()
        return element.numbers(self.values.array())


@proposal.amend
class CastOp(DraftOp, tosa.CastOp):
    ROWS = (*tosa.CastOp.ROWS, *rows.CAST)

    def infer(self, x: TensorInfo) -> TensorInfo:
        require_whole_blocks(x, result := super().infer(x))
        if isinstance(result.element, BlockScaledType):
            api.require(isinstance(x.element, AnyFloat), f"only floats can be cast to blocks, got {x.element}")
        return result


@proposal.kernel(CastOp)
def cast(op: CastOp, x: api.Array) -> api.Array:
    element = op.result_element()
    if isinstance(element, BlockScaledType):
        return element.cast(x)
    return api.builtin_result(tosa.CastOp, x, element=element, input_unsigned=op.input_unsigned)


class BlockMovingOp(DraftOp):
    """An op that moves data, and may not split a block."""

    def inferred_shapes(self, operands: Sequence[TensorInfo | None]) -> Sequence[TensorInfo]:
        results = super().inferred_shapes(operands)
        require_whole_blocks(*filter(None, operands), *results)
        return results


def _moving_blocks(*op_types: type[tosa.TosaOp]) -> list[type[tosa.TosaOp]]:
    return [type(each.__name__, (BlockMovingOp, each), {}) for each in op_types]


proposal.add_rows(
    rows.MOVED, *_moving_blocks(tosa.IdentityOp, tosa.ConcatOp, tosa.ReshapeOp, tosa.ReverseOp, tosa.TileOp)
)
proposal.add_rows(rows.GATHER, *_moving_blocks(tosa.GatherOp, tosa.ScatterOp))


@proposal.amend
class SliceOp(BlockMovingOp, tosa.SliceOp):
    ROWS = (*tosa.SliceOp.ROWS, *rows.MOVED)

    def infer(self, x: TensorInfo, start: TensorInfo, size: TensorInfo) -> TensorInfo:
        if isinstance(x.element, BlockScaledType) and (starts := start.ints()):
            api.require(starts[-1] % BLOCK == 0, f"must start at a block of {BLOCK} on the last axis, got {starts[-1]}")
        return super().infer(x, start, size)


@proposal.amend
class TransposeOp(BlockMovingOp, tosa.TransposeOp):
    ROWS = (*tosa.TransposeOp.ROWS, *rows.MOVED)

    def infer(self, x: TensorInfo) -> TensorInfo:
        result = super().infer(x)
        moves_last = self.perms[-1] != len(self.perms) - 1
        api.require(not (moves_last and isinstance(x.element, BlockScaledType)), "must keep the axis of blocks last")
        return result


@proposal.amend
class ResizeOp(BlockMovingOp, tosa.ResizeOp):
    ROWS = (*tosa.ResizeOp.ROWS, *rows.RESIZE)

    def infer(self, image: TensorInfo, scale: TensorInfo, offset: TensorInfo, border: TensorInfo) -> TensorInfo:
        blends = isinstance(image.element, BlockScaledType) and not self.moves_data()
        api.require(not blends, "must have the mode NEAREST_NEIGHBOR for a block-scaled input")
        return super().infer(image, scale, offset, border)
