"""The chapters' figures. Each function returns a new figure, and takes tensors from any device."""

from metacourse.course.plots.episodes import episodes, quiz
from metacourse.course.plots.label_bias import label_bias
from metacourse.course.plots.predictions import confidences, predictions
from metacourse.course.plots.regression import fits, quadratics
from metacourse.course.plots.scores import coverage, histories, score_curves, scores

__all__ = [
    "confidences",
    "coverage",
    "episodes",
    "fits",
    "histories",
    "label_bias",
    "predictions",
    "quadratics",
    "quiz",
    "score_curves",
    "scores",
]
