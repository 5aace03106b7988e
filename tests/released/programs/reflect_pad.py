"""A reflect mode for PAD, along one axis: 1 2 3, padded by two on the left, is 3 2 1 2 3."""

import numpy as np

from tosa_ext import proposal as api

proposal = api.Proposal()


@proposal.op
class ReflectPadOp(api.TensorOp):
    name = "tosa_ext.reflect_pad"
    input = api.operand_def(api.TENSOR)
    output = api.result_def(api.TENSOR)
    axis = api.int_prop()
    padding = api.ints_prop(length=2)  # before and after

    def moves_data(self) -> bool:
        return True

    def infer(self, x: api.TensorInfo) -> api.TensorInfo:
        shape = list(x.shape or ())
        size = shape[self.axis] if 0 <= self.axis < len(shape) else None
        if size is None or not all(0 <= count < size for count in self.padding):
            raise api.Error(f"needs a static axis {self.axis} that is longer than the padding, {self.padding}")
        shape[self.axis] = size + sum(self.padding)
        return x.with_shape(tuple(shape))


@proposal.kernel(ReflectPadOp)
def reflect_pad(op: ReflectPadOp, x: api.Array) -> api.Array:
    return np.pad(x, [op.padding if axis == op.axis else (0, 0) for axis in range(x.ndim)], mode="reflect")


@proposal.rewrite("lower-reflect-pad", ReflectPadOp)
def lower(op: ReflectPadOp, build: api.Builder) -> api.SSAValue:
    (before, after), shape = op.padding, api.info_of(op.input).shape or ()

    def mirrored(first: int, count: int) -> list[api.SSAValue]:
        start, size = [0] * len(shape), list(shape)
        start[op.axis], size[op.axis] = first, count
        return [build.emit(api.tosa.ReverseOp, build.slice(op.input, start, size), axis=op.axis)] if count else []

    return build.concat([*mirrored(1, before), op.input, *mirrored((shape[op.axis] or 0) - 1 - after, after)], op.axis)
