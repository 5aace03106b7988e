"""Wrong rewrites that need several ops, for the shrinker to find again."""

import numpy as np

from tosa_ext import proposal as api
from tosa_ext.proposal import tosa

proposal = api.Proposal()


@proposal.rewrite("drop-activation", tosa.ClampOp)
def drop_activation(op, build):
    x = op.operands[0]
    return x if isinstance(x.owner, tosa.Conv2DOp) and x.has_one_use() else None


@proposal.rewrite("round-once", tosa.RescaleOp)
def round_once(op, build):
    if isinstance(op.input.owner, tosa.Conv2DOp) and op.input.has_one_use() and op.rounding_mode == "DOUBLE_ROUND":
        flags = {key: getattr(op, key) for key in ("scale32", "per_channel", "input_unsigned", "output_unsigned")}
        return build.emit(type(op), *op.operands, element=op.result_element(), rounding_mode="SINGLE_ROUND", **flags)
    return None


@proposal.rewrite("skip-shared-abs", tosa.CeilOp)
def skip_shared_abs(op, build):
    x = op.operands[0]
    return build.emit(tosa.CeilOp, x.owner.input1) if isinstance(x.owner, tosa.AbsOp) and not x.has_one_use() else None


@proposal.rewrite("reverse-after-moves", tosa.ReverseOp)
def reverse_after_moves(op, build):
    return op.input1 if isinstance(op.input1.owner, tosa.ReshapeOp | tosa.ConcatOp) else None


@proposal.rewrite("ceil-plus-zero", tosa.CeilOp)
def ceil_plus_zero(op, build):
    """It loses the sign of -0."""
    result = build.emit(tosa.CeilOp, op.input1)
    info = api.info_of(result)
    return build.emit(tosa.AddOp, result, build.const(np.zeros([1] * info.rank, api.dtype_of(info.element))))
