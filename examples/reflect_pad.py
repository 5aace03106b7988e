"""A reflect mode for PAD: 1 2 3, padded by two on the left, is 3 2 1 2 3."""

import numpy as np

from tosa_ext import proposal as api

proposal = api.Proposal()


@proposal.op
class ReflectPadOp(api.TensorOp):
    """Pads each axis with the mirror image of the input, without repeating the edge."""

    name = "tosa_ext.reflect_pad"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    padding = api.ints_prop()  # before and after, for each axis

    def moves_data(self) -> bool:
        return True

    def pairs(self) -> list[tuple[int, int]]:
        api.require(len(self.padding) % 2 == 0, "padding must have two values for each axis")
        return list(zip(self.padding[::2], self.padding[1::2], strict=True))

    def infer(self, x: api.TensorInfo) -> api.TensorInfo:
        sides = list(zip(x.dims(len(self.pairs())), self.pairs(), strict=True))
        for size, pair in sides:
            api.require(min(pair) >= 0, f"padding must not be negative, got {pair}")
            api.require(size is None or max(pair) < size, f"padding {pair} must be less than the size, {size}")
        return x.with_shape(tuple(None if size is None else size + sum(pair) for size, pair in sides))


@proposal.kernel(ReflectPadOp)
def reflect_pad(op: ReflectPadOp, x: api.Array) -> api.Array:
    return np.pad(x, op.pairs(), mode="reflect")


@proposal.rewrite("lower-reflect-pad", ReflectPadOp)
def lower(op: ReflectPadOp, build: api.Builder) -> api.SSAValue:
    def mirrored(x: api.SSAValue, axis: int, first: int, count: int) -> list[api.SSAValue]:
        start, size = [0] * len(op.pairs()), list(api.info_of(x).dims(len(op.pairs())))
        start[axis], size[axis] = first, count
        return [build.emit(api.tosa.ReverseOp, build.slice(x, start, size), axis=axis)] if count else []

    x = op.input
    for axis, (before, after) in enumerate(op.pairs()):
        if before or after:
            size = api.info_of(x).dims(len(op.pairs()))[axis]
            if size is None:
                raise api.Error(f"cannot be lowered: axis {axis} is padded, so its size must be static")
            pieces = [*mirrored(x, axis, 1, before), x, *mirrored(x, axis, size - 1 - after, after)]
            x = build.emit(api.tosa.ConcatOp, *pieces, axis=axis)
    return x
