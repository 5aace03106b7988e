"""Choosing among overlapping boxes: each round takes the best that is left, and drops those that it overlaps."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import Operation, SSAValue

from tosa_ext.dialects import circle, tosa
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import require
from tosa_ext.kernels import Array
from tosa_ext.kernels import boxes as on_arrays
from tosa_ext.transforms.builder import dims_of
from tosa_ext.transforms.conversion import Lowering, Operand, PatternSet
from tosa_ext.transforms.inexact import Inexactness
from tosa_ext.transforms.to_tosa.functions import quotient
from tosa_ext.transforms.to_tosa.gather import take
from tosa_ext.transforms.to_tosa.indices import positions_along
from tosa_ext.transforms.to_tosa.inexact import EPS, Rule, is_extreme
from tosa_ext.transforms.to_tosa.loops import repeated
from tosa_ext.transforms.to_tosa.quantization import dequantized_value
from tosa_ext.transforms.to_tosa.ranking import first_largest
from tosa_ext.transforms.to_tosa.shorthand import add, greater, mul, select, sub

PATTERNS = PatternSet()

_CLOSE_CALL = "an overlap next to its threshold may fall on the other side"


def _halves(build: Lowering, rows: SSAValue) -> list[SSAValue]:
    """The first two columns, and the next two."""
    return [build.slice_axis(rows, 1, start, 2) for start in (0, 2)]


def _area(build: Lowering, low: SSAValue, high: SSAValue) -> SSAValue:
    sides = build.clamp(sub(build, high, low), 0, math.inf)
    return build.reshape(build.emit(tosa.ReduceProductOp, sides, axis=1), (None,))


def _overlaps(build: Lowering, corners: Sequence[SSAValue], areas: SSAValue, box: SSAValue) -> SSAValue:
    """Each box's intersection over union with one of them."""
    pairs = zip((tosa.MaximumOp, tosa.MinimumOp), corners, strict=True)
    shared = _area(build, *(build.elementwise(inner, each, take(build, each, box, 0)) for inner, each in pairs))
    union = sub(build, add(build, areas, take(build, areas, box, 0)), shared)
    return select(build, greater(build, shared, 0), quotient(build, shared, union), 0)


def _chosen(
    build: Lowering, scores: SSAValue, count: int, drops: Callable[[Lowering, SSAValue, SSAValue], SSAValue]
) -> list[SSAValue]:
    """For each round, the index of the best of the scores that are left, and whether any was left.

    A score of -inf is out. `drops` takes the index and a mask of all chosen so far, and gives a mask of what is out.
    """
    positions = positions_along(build, dims_of(scores), 0)

    def choose(build: Lowering, _: SSAValue, carried: Sequence[SSAValue]) -> tuple[list[SSAValue], list[SSAValue]]:
        left, taken = carried
        best = first_largest(build, left, 0)
        taken = build.elementwise(tosa.LogicalOrOp, taken, build.elementwise(tosa.EqualOp, positions, best))
        is_found = greater(build, take(build, left, best, 0), -math.inf)
        return [select(build, drops(build, best, taken), -math.inf, left), taken], [best, is_found]

    _, rounds = repeated(build, count, [scores, build.const(np.zeros(1, bool))], choose)
    return [build.reshape(each, (count,)) for each in rounds]


def _count(build: Lowering, mask: SSAValue, axis: int = 0) -> SSAValue:
    return build.emit(tosa.ReduceSumOp, build.cast(mask, i32), axis=axis)


@PATTERNS.add(circle.NonMaxSuppressionV4Op, circle.NonMaxSuppressionV5Op)
def _non_max_suppression(
    op: circle.SuppressionOp, build: Lowering, boxes: Operand, scores: Operand, most: Operand, *numbers: Operand
) -> list[SSAValue]:
    is_hard = all(sigma.constant is not None and sigma.constant == 0 for sigma in numbers[2:])
    require(is_hard, "soft suppression is not lowered, so soft_nms_sigma must be a constant 0")
    overlap_limit, score_limit = (build.reshape(number.value, ()) for number in numbers[:2])
    corners = [build.elementwise(each, *_halves(build, boxes.value)) for each in (tosa.MinimumOp, tosa.MaximumOp)]
    areas, (count,) = _area(build, *corners), most.ints("max_output_size")
    require(count, "TOSA has no empty tensors")

    def drops(build: Lowering, best: SSAValue, taken: SSAValue) -> SSAValue:
        return build.elementwise(tosa.GreaterEqualOp, _overlaps(build, corners, areas, best), overlap_limit)

    competes = greater(build, scores.value, score_limit)
    indices, is_found = _chosen(build, select(build, competes, scores.value, -math.inf), count, drops)
    # A box with no area does not drop itself, so the runtime chooses it again, up to the number of candidates.
    has_room = greater(build, _count(build, competes), positions_along(build, (count,), 0))
    is_found = build.elementwise(tosa.LogicalAndOp, is_found, has_room)
    found = [indices, take(build, scores.value, indices, 0)][: len(op.results) - 1]
    return [*(select(build, is_found, each, 0) for each in found), build.reshape(_count(build, is_found), ())]


def _decoded(
    op: circle.DetectionPostProcessOp, build: Lowering, encodings: Operand, anchors: Operand
) -> list[SSAValue]:
    """The boxes' lower corners, and their upper ones."""
    count = encodings.size(1)
    rows = build.slice_axis(build.reshape(dequantized_value(build, encodings), (count, None)), 1, 0, 4)
    shifts, logarithms = _halves(build, quotient(build, rows, build.const(np.array(op.box_scales(), np.float32))))
    middles, sizes = _halves(build, build.slice_axis(dequantized_value(build, anchors), 0, 0, count))
    centres = add(build, mul(build, shifts, sizes), middles)
    halves = mul(build, mul(build, build.emit(tosa.ExpOp, logarithms), 0.5), sizes)
    return [sub(build, centres, halves), add(build, centres, halves)]


@PATTERNS.add(circle.DetectionPostProcessOp)
def _detection_postprocess(
    op: circle.DetectionPostProcessOp, build: Lowering, encodings: Operand, predictions: Operand, anchors: Operand
) -> list[SSAValue]:
    require(op.max_classes_per_detection == 1, "it is lowered only with a max_classes_per_detection of 1")
    corners, count = _decoded(op, build, encodings, anchors), encodings.size(1)
    areas, by_box = _area(build, *corners), build.reshape(dequantized_value(build, predictions), (count, None))
    by_box = build.slice_axis(by_box, 1, predictions.size(2) - op.num_classes, op.num_classes)
    # Each class competes apart from the others, or else all boxes compete as one class with their best scores.
    groups, quota = (op.num_classes, op.detections_per_class) if op.use_regular_nms else (1, op.max_detections)
    scores = build.transpose(by_box, (1, 0)) if op.use_regular_nms else build.emit(tosa.ReduceMaxOp, by_box, axis=1)
    scores = build.reshape(scores, (groups * count,))

    def split(build: Lowering, index: SSAValue) -> tuple[SSAValue, SSAValue]:
        group = build.elementwise(tosa.IntDivOp, index, count)
        return group, sub(build, index, mul(build, group, count))

    def drops(build: Lowering, best: SSAValue, taken: SSAValue) -> SSAValue:
        group, box = split(build, best)
        is_rival = build.elementwise(tosa.EqualOp, positions_along(build, (groups, 1), 0), group)
        is_close = greater(build, _overlaps(build, corners, areas, box), op.nms_iou_threshold)
        is_full = greater(build, _count(build, build.reshape(taken, (groups, count)), 1), quota - 1)
        out = build.elementwise(tosa.LogicalOrOp, build.elementwise(tosa.LogicalAndOp, is_rival, is_close), is_full)
        return build.elementwise(tosa.LogicalOrOp, build.reshape(out, (groups * count,)), taken)

    competes = build.elementwise(tosa.GreaterEqualOp, scores, op.nms_score_threshold)
    indices, is_found = _chosen(build, select(build, competes, scores, -math.inf), op.max_detections, drops)
    labels, chosen = split(build, indices)
    if not op.use_regular_nms:
        labels = first_largest(build, take(build, by_box, chosen, 0), 1)
    found = take(build, build.concat(corners, 1), chosen, 0), build.cast(labels, f32), take(build, scores, indices, 0)
    mask = build.reshape(is_found, (None, 1))
    kept = [select(build, mask, build.reshape(each, (op.max_detections, None)), 0) for each in found]
    results = *kept, build.cast(_count(build, is_found), f32)
    return [build.reshape(value, result.dims) for value, result in zip(results, build.results, strict=True)]


def _has_odd_areas(boxes: Array) -> bool:
    """Whether a product of two sides could leave the range of floats."""
    sizes = np.abs(boxes)
    return is_extreme(boxes) or bool(((sizes > 0) & (sizes < 2.0**-36)).any())


def _of_suppression(op: circle.SuppressionOp) -> Iterator[Inexactness]:
    def is_close(result: Array, boxes: Array, scores: Array, *numbers: Array) -> bool:
        most, overlap_limit, score_limit = (number.item() for number in numbers[:3])
        limits = [overlap_limit * (1 + error) for error in (-4 * EPS, 4 * EPS)]
        first, second = (on_arrays.suppressed(boxes, scores, most, limit, score_limit) for limit in limits)
        return first != second or _has_odd_areas(boxes[scores > score_limit])

    def has_ties(result: Array, boxes: Array, scores: Array, *numbers: Array) -> bool:
        candidates = scores[scores > numbers[2].item()]
        return len(np.unique(candidates)) < len(candidates)

    yield Inexactness(_CLOSE_CALL, any_value=True, where=is_close)
    yield Inexactness("of boxes with equal scores, the first is chosen", any_value=True, where=has_ties)


def _of_detection(op: circle.DetectionPostProcessOp) -> Iterator[Inexactness]:
    def decoded(operands: Sequence[Array]) -> tuple[Array, Array, Array]:
        """The boxes, the scores as they compete, and how far the corners of each box that competes may be off."""
        encodings, predictions, anchors = (
            affine_of(v).dequantize(x) for v, x in zip(op.operands, operands, strict=True)
        )
        boxes, scores = (
            on_arrays.decoded_boxes(encodings[0], anchors, op.box_scales()),
            predictions[0].T[-op.num_classes :],
        )
        steepness = 4 + np.abs(encodings[0, :, :4] / op.box_scales()).max(1)
        errors = 2 * EPS * steepness * (np.abs(boxes).max(1) + np.abs(anchors[: len(boxes)]).max(1))
        competes = (scores >= op.nms_score_threshold).any(0)
        return boxes, scores if op.use_regular_nms else scores.max(0)[None], np.where(competes, errors, 0)

    def is_close(result: Array, *operands: Array) -> bool:
        boxes, scores, errors = decoded(operands)
        if is_extreme(scores) or not np.isfinite(errors).all() or _has_odd_areas(boxes[errors > 0]):
            return True
        margin = 16 * (errors / (boxes[:, 2:] - boxes[:, :2]).min(1)).max(initial=0, where=errors > 0)
        quota = op.detections_per_class if op.use_regular_nms else op.max_detections
        first, second = (
            on_arrays.detections(
                boxes, scores, op.max_detections, quota, op.nms_iou_threshold + shift, op.nms_score_threshold
            )
            for shift in (-margin, margin)
        )
        return not np.array_equal(first, second)

    yield Inexactness(
        "decodes the boxes in f32",
        absolute=lambda result, *operands: decoded(operands)[2].max(initial=0),
        where=lambda result, *_: result.ndim == 3,
    )
    yield Inexactness(_CLOSE_CALL, any_value=True, where=is_close)


INEXACT: Mapping[tuple[type[Operation], ...], Rule] = {
    (circle.SuppressionOp,): _of_suppression,
    (circle.DetectionPostProcessOp,): _of_detection,
}
