"""Deliberately wrong passes, and a few right ones that a careless check would suspect."""

import numpy as np

from tosa_ext import proposal as api
from tosa_ext.proposal import tosa

proposal = api.Proposal()


def like(build, x, value):
    info = api.info_of(x)
    return build.const(np.full([1] * info.rank, value, api.dtype_of(info.element)))


@proposal.rewrite("ignore-mode", api.ExtendedResizeOp)
def ignore_mode(op, build):
    return build.emit(tosa.ResizeOp, *op.operands, mode=op.mode)


@proposal.rewrite("swap-sub", tosa.SubOp)
def swap_sub(op, build):
    return build.emit(tosa.SubOp, *reversed(op.operands))


@proposal.rewrite("drop", tosa.ReverseOp, tosa.ClampOp, tosa.TransposeOp)
def drop(op, build):
    return op.operands[0]


@proposal.rewrite("ignore-nan", tosa.MaximumOp)
def ignore_nan(op, build):
    return build.emit(tosa.MaximumOp, *op.operands, nan_mode="IGNORE")


@proposal.rewrite("add-zero", tosa.ReverseOp)
def add_zero(op, build):
    """It loses the sign of -0."""
    moved = build.emit(tosa.ReverseOp, *op.operands, axis=op.axis)
    return build.emit(tosa.AddOp, moved, like(build, moved, 0))


def scaled(factor):
    def rewrite(op, build):
        value = build.emit(type(op), *op.operands)
        return build.emit(tosa.MulOp, value, like(build, value, factor), build.const(np.zeros(1, np.int8)))

    return rewrite


proposal.rewrite("nudge", tosa.AddOp)(scaled(1 + 2**-22))
proposal.rewrite("shove", tosa.AddOp)(scaled(1.001))


@proposal.rewrite("shift-indices", tosa.GatherOp)
def shift_indices(op, build):
    return build.emit(tosa.GatherOp, op.values, build.emit(tosa.AddOp, op.indices, like(build, op.indices, 1000)))


@proposal.rewrite("first-index", tosa.GatherOp)
def first_index(op, build):
    return build.emit(tosa.GatherOp, op.values, build.emit(tosa.SubOp, op.indices, op.indices))


@proposal.rewrite("swap-far-apart", tosa.IdentityOp)
def swap_far_apart(op, build):
    """On 512 elements it swaps the halves, which a count that wraps at 256 would not see."""
    halves = [build.slice(op.operands[0], [start], [256]) for start in (256, 0)]
    return build.emit(tosa.ConcatOp, *halves, axis=0)


@proposal.custom_kernel("clip")
def clip_positions(op, x):
    return x[np.minimum(np.arange(len(x)), 20)]


@proposal.rewrite("only-up-to-20", tosa.IdentityOp)
def only_up_to_20(op, build):
    names = {"operator_name": "clip", "domain_name": "", "implementation_attrs": ""}
    return build.emit(tosa.CustomOp, *op.operands, result_types=op.result_types, **names)
