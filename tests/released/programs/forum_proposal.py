"""RESIZE with a `nearest_mode`, with the very rounding that was proposed on the TOSA forum. It has two mistakes.

The proposal means to give ONNX's four modes, which `tosa_ext.resize` has. So the pass swaps one op for the other, and
`tosa-ext check` finds where they differ.
"""

import numpy as np

from tosa_ext import proposal as api

proposal = api.Proposal()


@proposal.op
class ForumResizeOp(api.ResizeLikeOp):
    """RESIZE as proposed."""

    name = "forum.resize"
    nearest_mode = api.enum_prop(api.NearestModeAttr, default=api.NearestMode.ROUND_PREFER_CEIL)


@proposal.kernel(ForumResizeOp)
def resize(op: ForumResizeOp, image: api.Array, scale: api.Array, offset: api.Array, border: api.Array) -> api.Array:
    def takes_upper(r: api.Array, n: int) -> api.Array:
        # The proposal's float branch compares r/n with 0.5, and its integer branch 2r with n.
        distance, half = (2 * r, n) if image.dtype.kind == "i" else (r / n, 0.5)
        return {
            api.NearestMode.ROUND_PREFER_CEIL: distance >= half,
            api.NearestMode.ROUND_PREFER_FLOOR: distance < half,  # a mistake: it takes the farther neighbour
            api.NearestMode.CEIL: np.full(r.shape, True),  # a mistake: it steps up from a sample that is on a pixel
            api.NearestMode.FLOOR: np.full(r.shape, False),
        }[op.nearest_mode]

    return api.resample(op, image, scale, offset, border, takes_upper)


@proposal.rewrite("forum-to-onnx-modes", ForumResizeOp)
def as_intended(op: ForumResizeOp, build: api.Builder) -> api.SSAValue:
    return build.emit(
        api.ExtendedResizeOp, *op.operands, mode=op.mode, nearest_mode=op.nearest_mode, element=op.result_element()
    )
