"""Non-maximum suppression, written straight from its definition."""

import numpy as np


def suppressed(boxes, scores, iou, min_score=-np.inf):
    """The rows of `tensor nms`, in the type of `boxes`."""
    scores = scores[:, None] if scores.ndim == 1 else scores
    best, classes = scores.max(1), scores.argmax(1)
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    is_alive, kept = best >= min_score, []
    for row in np.argsort(-best, kind="stable"):
        if not is_alive[row]:
            continue
        kept.append(row)
        sides = np.minimum(boxes[row, 2:], boxes[:, 2:]) - np.maximum(boxes[row, :2], boxes[:, :2])
        shared = np.maximum(sides, 0).prod(1)
        with np.errstate(invalid="ignore"):
            overlaps = (shared / (areas[row] + areas - shared)).astype(float) > iou
        is_alive &= ~(overlaps & (classes == classes[row]))
    return np.column_stack([boxes, best, classes])[kept].astype(boxes.dtype)
