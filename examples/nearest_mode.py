"""The TOSA forum's proposal: one more attribute on RESIZE itself, with ONNX's four ways to round."""

from tosa_ext import proposal as api

proposal = api.Proposal()
Mode = api.NearestMode


@proposal.amend
class ResizeOp(api.tosa.ResizeOp):
    """RESIZE, with a choice of how NEAREST_NEIGHBOR rounds."""

    nearest_mode = api.enum_prop(api.NearestModeAttr, default=Mode.ROUND_PREFER_CEIL)

    EXTENSION = proposal.extension("nearest_mode")


# A sample falls r/n of the way from one pixel to the next. Each rule says when it takes the next one.
TAKES_UPPER = {
    Mode.ROUND_PREFER_FLOOR: lambda r, n: 2 * r > n,
    Mode.FLOOR: lambda r, n: r >= n,
    Mode.CEIL: lambda r, n: r > 0,
}


@proposal.kernel(ResizeOp)
def resize(op: ResizeOp, image: api.Array, scale: api.Array, offset: api.Array, border: api.Array) -> api.Array:
    if op.nearest_mode == Mode.ROUND_PREFER_CEIL:
        return api.builtin_kernel(op, image, scale, offset, border)
    return api.resample(op, image, scale, offset, border, TAKES_UPPER[op.nearest_mode])


@proposal.add_to("lower-resize-modes", ResizeOp)
def lower(op: ResizeOp, build: api.Builder) -> api.SSAValue | None:
    """The pass knows how to lower `tosa_ext.resize`, which has the same modes."""
    if op.nearest_mode == Mode.ROUND_PREFER_CEIL:
        return None
    modes = {"mode": op.mode, "nearest_mode": op.nearest_mode}
    return build.emit(api.ExtendedResizeOp, *op.operands, element=op.result_element(), **modes)
