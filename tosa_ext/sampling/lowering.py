"""Choosing the legal TOSA form for one axis of a `tosa_ext.resize`."""

from tosa_ext import limits
from tosa_ext.errors import Error
from tosa_ext.sampling.axis import Axis, side_faults
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.plan import AxisPlan, plan_table
from tosa_ext.sampling.shift import index_table, legal_shift


def plan_nearest(axis: Axis, mode: NearestMode, size: int | None, max_n: int, label: str) -> AxisPlan:
    """One shifted resize if that is legal, and otherwise steps that pick the same pixels at this input size."""
    length = None if size is None else axis.output_length(size, label)
    if not any(side_faults(size, length)) and (shifted := legal_shift(axis, mode, max_n)):
        return AxisPlan.single(shifted)
    if size is None or length is None:
        fault = next(axis.reduced().shifted(mode).faults(label, max_n))
        raise Error(
            f"cannot be lowered at a dynamic size: after the shift for {mode}, {fault}; "
            "with a static size (--input-shape, infer-shapes) every nearest resize can be lowered"
        )
    limits.RESIZE_SIDE.check(length)
    return plan_table(index_table(axis, size, mode), size, max_n)


def legal_bilinear(axis: Axis, size: int | None, is_float: bool, label: str) -> Axis:
    """Legal parameters that give the same weights to the same pixels."""
    length = None if size is None else axis.output_length(size, label)
    candidates = [axis]
    if size is not None and length == 1:
        # With one output the step is never used, so it can be replaced by a legal one.
        candidates.append(Axis(axis.n, axis.n, axis.offset, axis.border))
    # An integer result is left multiplied by n, so only a float resize may change it.
    if is_float:
        candidates += [candidate.reduced() for candidate in candidates]
        if size == 1 and length is not None:
            candidates.append(Axis(length, 1, 0, length - 1))
    legal = next((candidate for candidate in candidates if candidate.is_legal()), None)
    if legal and not any(side_faults(size, length)):
        return legal
    fault = next(side_faults(size, length), None) or next((axis.reduced() if is_float else axis).faults(label))
    raise Error(
        f"cannot be lowered: {fault}, and no sequence of legal ops is known to give a BILINEAR result exactly; "
        "change the sizes or the scale, resize in two steps (which blends differently), or use NEAREST_NEIGHBOR"
    )
