"""The chapters' figures. Each function returns a new figure, and takes tensors from any device."""

from metacourse.course.plots.episodes import episodes, quiz
from metacourse.course.plots.fleeing import escape_route, flight
from metacourse.course.plots.label_bias import label_bias
from metacourse.course.plots.lorenz import (
    index_and_level,
    loss_inequality,
    theil_parts,
    theil_pushes,
)
from metacourse.course.plots.navigation import paths
from metacourse.course.plots.policy_steps import gradient_estimates, trust_region
from metacourse.course.plots.predictions import confidences, predictions
from metacourse.course.plots.pushes import pushes
from metacourse.course.plots.ranks import corner_and_bowl, lorenz_gaps, three_ginis, weight_curves
from metacourse.course.plots.regression import fits, quadratics
from metacourse.course.plots.returns import return_curves
from metacourse.course.plots.scores import coverage, histories, score_curves, scores
from metacourse.course.plots.studies import comparison
from metacourse.course.plots.tails import (
    losses_by_amplitude,
    order_pushes,
    order_verdicts,
    tail_parts,
)
from metacourse.course.plots.transfers import push_profiles, transfer, turning_point
from metacourse.course.plots.update_rules import gates, learned_rates, valley
from metacourse.course.plots.welfare import (
    atkinson_pushes,
    equivalent_income,
    levelling_down,
    weight_sweep,
)

__all__ = [
    "atkinson_pushes",
    "comparison",
    "confidences",
    "corner_and_bowl",
    "coverage",
    "episodes",
    "equivalent_income",
    "escape_route",
    "fits",
    "flight",
    "gates",
    "gradient_estimates",
    "histories",
    "index_and_level",
    "label_bias",
    "learned_rates",
    "levelling_down",
    "lorenz_gaps",
    "loss_inequality",
    "losses_by_amplitude",
    "order_pushes",
    "order_verdicts",
    "paths",
    "predictions",
    "push_profiles",
    "pushes",
    "quadratics",
    "quiz",
    "return_curves",
    "score_curves",
    "scores",
    "tail_parts",
    "theil_parts",
    "theil_pushes",
    "three_ginis",
    "transfer",
    "trust_region",
    "turning_point",
    "valley",
    "weight_curves",
    "weight_sweep",
]
