"""A nearest resize that rounds a tie to the even pixel. No shift of the offset can do that, so it lowers by a table."""

import numpy as np

from tosa_ext import proposal as api

proposal = api.Proposal()


@proposal.op
class ResizeHalfToEvenOp(api.ResizeLikeOp):
    """A nearest resize in which a sample halfway between two pixels takes the one with the even index."""

    name = "even.resize"

    def verify_types(self) -> None:
        api.require(self.mode == api.tosa.ResizeMode.NEAREST_NEIGHBOR, "has only the mode NEAREST_NEIGHBOR")
        super().verify_types()


def samples(axis: api.Axis, size: int) -> api.Array:
    """Where each output samples, in steps of 1/n."""
    return np.arange(axis.output_length(size)) * axis.d + axis.offset


@proposal.kernel(ResizeHalfToEvenOp)
def resize(op: ResizeHalfToEvenOp, image: api.Array, *parameters: api.Array) -> api.Array:
    for dim, axis in enumerate(api.split_axes(*(each.tolist() for each in parameters)), start=1):
        nearest = np.rint(samples(axis, image.shape[dim]) / axis.n)  # numpy rounds half to even
        image = image.take(nearest.astype(int), axis=dim, mode="clip")
    return image


@proposal.rewrite("lower-half-to-even", ResizeHalfToEvenOp)
def lower(op: ResizeHalfToEvenOp, build: api.Builder) -> api.SSAValue:
    image, *parameters = map(api.info_of, op.operands)
    axes, tables = api.axes_of(*parameters), []
    api.require(axes, "cannot be lowered: scale, offset and border must be constant")
    for axis, size in zip(axes, image.dims(4)[1:3], strict=True):
        if size is None:
            raise api.Error("cannot be lowered: the height and the width must be static")
        i, r = np.divmod(samples(axis, size), axis.n)
        takes_upper = (2 * r > axis.n) | ((2 * r == axis.n) & (i % 2 == 1))
        tables.append(np.clip(i + takes_upper, 0, size - 1))
    return build.pick_pixels(op.input, *tables)
