"""Boxes, as rows of `y1, x1, y2, x2`, and the choice among those that overlap."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from tosa_ext import limits
from tosa_ext.kernels import Array


def decoded_boxes(encodings: Array, anchors: Array, scales: tuple[float, ...]) -> Array:
    """An encoding and an anchor both hold a centre and then a size."""
    relative, anchors = encodings[:, :4] / np.array(scales), anchors[: len(encodings)]
    centres = (relative[:, :2] * anchors[:, 2:] + anchors[:, :2]).astype(np.float32)
    halves = (0.5 * np.exp(relative[:, 2:]) * anchors[:, 2:]).astype(np.float32)
    return np.concatenate([centres - halves, centres + halves], 1)


def upright(boxes: Array) -> Array:
    """With the lower corner first."""
    return np.sort(boxes.reshape(-1, 2, 2), 1).reshape(-1, 4)


def overlaps(box: Array, others: Array) -> Array:
    """Intersection over union, of upright boxes. It is 0 if either has no area."""
    area, areas = ((each[..., 2] - each[..., 0]) * (each[..., 3] - each[..., 1]) for each in (box, others))
    sides = np.maximum(np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2]), 0)
    shared = sides[:, 0] * sides[:, 1]
    return np.where((area <= 0) | (areas <= 0), 0, shared / (area + areas - shared))


@dataclass(order=True, slots=True)
class _CandidateBox:
    cost: float
    """The negated score. Nothing else is compared, so that ties leave the heap in the order of the runtime's."""
    index: int = field(compare=False)
    compared: int = field(default=0, compare=False)
    """How many of the chosen boxes it has been compared with."""


def suppressed(
    boxes: Array, scores: Array, most: int, overlap_limit: float, score_limit: float, sigma: float = 0
) -> tuple[list[int], list[float]]:
    """TFLite's non-max suppression: the chosen boxes' indices and their scores."""
    boxes, heap, chosen, chosen_scores = upright(boxes), list[_CandidateBox](), list[int](), list[float]()
    for index in np.flatnonzero(scores > score_limit).tolist():
        heapq.heappush(heap, _CandidateBox(-scores[index].item(), index))
    most = min(most, len(heap))
    limits.WORK.check(most * len(heap))
    while heap and len(chosen) < most:
        best = heapq.heappop(heap)
        shares = overlaps(boxes[best.index], boxes[chosen[best.compared :][::-1]])
        if (shares >= overlap_limit).any():
            continue
        score = np.float32(-best.cost)
        if sigma > 0:
            decays = np.exp(np.float32(-0.5 / sigma) * shares * shares, dtype=np.float64).astype(np.float32)
            score = np.multiply.accumulate(np.append(score, decays))[-1]
        # A chosen box goes back too. Its overlap with itself then drops it, unless it has no area.
        if score > score_limit:
            heapq.heappush(heap, _CandidateBox(-score.item(), best.index, len(chosen)))
        if score == -best.cost:
            chosen.append(best.index)
            chosen_scores.append(score.item())
    return chosen, chosen_scores


def detections(
    boxes: Array, scores: Array, most: int, most_of_a_class: int, overlap_limit: float, score_limit: float
) -> tuple[Array, Array]:
    """The classes and the boxes of the best of `scores[class, box]`. A box drops only others of its own class."""
    limits.WORK.check(most * scores.size)
    order = np.flatnonzero(scores >= score_limit)
    order = order[np.argsort(-scores.ravel()[order], kind="stable")]
    left, chosen = np.stack(np.unravel_index(order, scores.shape)), list[list[int]]()
    counts = np.zeros(len(scores), int)
    while left.size and len(chosen) < most:
        (label, box), left = left[:, 0].tolist(), left[:, 1:]
        chosen.append([label, box])
        counts[label] += 1
        is_dropped = (overlaps(boxes[box], boxes) > overlap_limit) | (counts[label] == most_of_a_class)
        left = left[:, (left[0] != label) | ~is_dropped[left[1]]]
    labels, indices = np.array(chosen, int).reshape(-1, 2).T
    return labels, indices
