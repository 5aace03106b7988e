"""Resize and Upsample in the same terms for every opset, with their scales as exact fractions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from xdsl.dialects.builtin import f32, i64

from tosa_ext.dialects.base import TensorInfo
from tosa_ext.dialects.base.symbolic import sizes_of, terms_of
from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.dialects.onnx.types import element_name
from tosa_ext.errors import require
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import HALF, simplest_fraction
from tosa_ext.shapes import format_shape
from tosa_ext.shapes.symbols import Size, Sizes, SymbolicSize, as_sizes, product, quotient, unknown_size

NEAREST_MODES = {mode.lower(): mode for mode in NearestMode}


@dataclass(frozen=True)
class Scaling:
    """What a node does to each axis of its input."""

    kind: str
    """Which of "scales" and "sizes" it has."""
    sizes: Sizes
    scales: Sequence[Fraction | None]
    """None where only the run knows."""
    lengths: Sizes
    entries: Sequence[Any]
    """For each axis, its entry in that list as far as it is known, or else 1."""


def attribute(op: OnnxOp, key: str) -> Any:
    """An attribute of a Resize, or of an Upsample, which lacks most of them."""
    return getattr(op, key, None)


def coordinates_of(op: OnnxOp) -> str:
    return attribute(op, "coordinate_transformation_mode") or "asymmetric"


def nearest_mode_of(op: OnnxOp) -> NearestMode | None:
    """None for other modes; and before opset 11, where an axis that grows rounds down and one that shrinks up."""
    return NEAREST_MODES.get(attribute(op, "nearest_mode")) if op.mode == "nearest" else None


def scaling_of(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> Scaling | None:
    """None if the rank is unknown, or the length of the list of scales or sizes."""
    kind, entries = target_of(op, operands)
    sizes, axes = sizes_of(operands[0]) if operands[0] else None, attribute(op, "axes") or ()
    if entries is None or (sizes is None and axes):
        return None
    sizes = as_sizes([None] * len(entries)) if sizes is None else sizes
    positions = _positions(axes, len(sizes))
    require(len(entries) == len(positions), f"{kind} must have {len(positions)} entries, got {len(entries)}")
    policy = attribute(op, "keep_aspect_ratio_policy") or "stretch"
    if kind == "scales":
        ratios = list(map(_scale, entries))
    else:
        ratios = [_ratio(entry, sizes[at]) for entry, at in zip(entries, positions, strict=True)]
        if policy != "stretch":
            known = [ratio for ratio in ratios if ratio is not None]
            choose = min if policy == "not_larger" else max
            ratios = [choose(known) if known and len(known) == len(ratios) else None] * len(ratios)

    scales: list[Fraction | None] = [Fraction(1)] * len(sizes)
    lengths, given = list(sizes), [1] * len(sizes)
    for at, entry, ratio in zip(positions, entries, ratios, strict=True):
        scales[at], given[at] = ratio, entry
        if kind == "sizes" and policy == "stretch":
            lengths[at] = unknown_size() if entry is None else entry
        else:
            lengths[at] = _length(sizes[at], ratio, HALF if kind == "sizes" else Fraction(0))
    require(all(isinstance(each, SymbolicSize) or each < 2**62 for each in lengths), "is too extreme for 64-bit sizes")
    return Scaling(kind, sizes, scales, tuple(lengths), given)


def target_of(op: OnnxOp, operands: Sequence[TensorInfo | None]) -> tuple[str, Sequence[Any] | None]:
    """Which of scales and sizes the node has, and its entries. An empty tensor stands for none."""
    lists = {kind: op.argument(kind, operands) for kind in ("scales", "sizes")}
    if isinstance(lists["scales"], tuple):
        return "scales", lists["scales"]
    given = [(kind, info) for kind, info in lists.items() if info is not None and 0 not in (info.shape or ())]
    if len(given) == 2 and any(info.shape in (None, (None,)) for _, info in given):
        return "sizes", None
    require(len(given) == 1, f"needs exactly one of scales and sizes, got {'both' if given else 'neither'}")
    ((kind, info),) = given
    element = f32 if kind == "scales" else i64
    require(
        info.element == element and info.rank in (None, 1),
        f"{kind} must be a list of {element_name(element)}, "
        f"got {element_name(info.element)} of shape {format_shape(info.shape)}",
    )
    terms = terms_of(info)
    return kind, None if terms is None else terms.tolist()


def _positions(axes: Sequence[int], rank: int) -> Sequence[int]:
    require(all(-rank <= axis < rank for axis in axes), f"axes must be in [{-rank}, {rank}), got {list(axes[:32])}")
    positions = [axis % rank for axis in axes]
    require(len(set(positions)) == len(positions), f"axes must not name an axis twice, got {list(axes[:32])}")
    return positions or range(rank)


def _scale(entry: Any) -> Fraction | None:
    if entry is None or isinstance(entry, SymbolicSize):
        return None
    require(0 < entry < math.inf, f"scales must be positive and finite, got {entry}")
    return simplest_fraction(entry)


def _ratio(entry: Size | None, size: Size) -> Fraction | None:
    if isinstance(entry, int):
        require(entry > 0 or entry == size, f"sizes must be positive, got {entry}")
        if isinstance(size, int):
            require(size or not entry, "input must not be empty")
            return Fraction(entry, size) if size else Fraction(1)
    factor = None if entry is None else quotient(entry, size)
    return Fraction(factor) if isinstance(factor, int) else None


def _length(size: Size, scale: Fraction | None, rounding: Fraction) -> Size:
    if scale is not None and isinstance(size, int):
        return math.floor(size * scale + rounding)
    return product([size, scale.numerator]) if scale is not None and scale.denominator == 1 else unknown_size()
