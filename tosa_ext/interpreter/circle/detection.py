"""Choosing among overlapping boxes."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tosa_ext.dialects import circle
from tosa_ext.dialects.quantized_values import affine_of
from tosa_ext.errors import require
from tosa_ext.interpreter.circle.base import KERNELS
from tosa_ext.kernels import Array
from tosa_ext.kernels.boxes import decoded_boxes, detections, suppressed


def _padded(rows: ArrayLike, count: int, dtype: DTypeLike = np.float32) -> Array:
    rows = np.asarray(rows, dtype)
    return np.concatenate([rows, np.zeros((count - len(rows), *rows.shape[1:]), dtype)])


@KERNELS.kernel(circle.NonMaxSuppressionV4Op, circle.NonMaxSuppressionV5Op)
def non_max_suppression(op: circle.SuppressionOp, boxes: Array, scores: Array, *numbers: Array) -> list[Array]:
    most, overlap_limit, score_limit, *sigma = (number.item() for number in numbers)
    require(not sigma or not sigma[0] < 0, "soft_nms_sigma must not be negative")
    chosen, chosen_scores = suppressed(boxes, scores, most, overlap_limit, score_limit, *sigma)
    kept_scores = [_padded(chosen_scores, most)] if sigma else []
    return [_padded(chosen, most, np.int32), *kept_scores, np.array(len(chosen), np.int32)]


@KERNELS.kernel(circle.DetectionPostProcessOp)
def detection_postprocess(op: circle.DetectionPostProcessOp, *operands: Array) -> list[Array]:
    encodings, predictions, anchors = (
        affine_of(value).dequantize(x) for value, x in zip(op.operands, operands, strict=True)
    )
    boxes = decoded_boxes(encodings[0], anchors, op.box_scales())
    require(not (boxes[:, :2] > boxes[:, 2:]).any(), "a decoded box has a negative size")
    scores, most, width = predictions[0, :, -op.num_classes :], op.max_detections, op.max_classes_per_detection
    thresholds = op.nms_iou_threshold, op.nms_score_threshold
    if op.use_regular_nms:
        labels, chosen = detections(boxes, scores.T, most, op.detections_per_class, *thresholds)
        found = [boxes[chosen], labels, scores[chosen, labels]]
    else:
        # A box competes with its best class, and then has `width` places for its best classes.
        _, chosen = detections(boxes, scores.max(1)[None], most, most, *thresholds)
        labels = np.argsort(-scores[chosen], kind="stable")[:, :width]
        rows = np.broadcast_to(chosen[:, None], labels.shape)
        by_rank = [_padded(each.swapaxes(0, 1), width) for each in (boxes[rows], labels, scores[rows, labels])]
        found = [each.swapaxes(0, 1).reshape(-1, *each.shape[2:]) for each in by_rank]
    return [*(_padded(each, most * width)[None] for each in found), np.array([len(chosen)], np.float32)]
