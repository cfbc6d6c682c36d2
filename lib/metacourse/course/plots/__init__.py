"""The chapters' figures. Each function returns a new figure, and takes tensors from any device."""

from metacourse.course.plots.affinities import affinities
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
from metacourse.course.plots.paper_rows import beside_the_paper
from metacourse.course.plots.policy_steps import gradient_estimates, trust_region
from metacourse.course.plots.predictions import confidences, predictions
from metacourse.course.plots.pushes import pushes
from metacourse.course.plots.rankings import ranked_list
from metacourse.course.plots.ranks import corner_and_bowl, lorenz_gaps, three_ginis, weight_curves
from metacourse.course.plots.regression import fits, quadratics
from metacourse.course.plots.returns import return_curves
from metacourse.course.plots.scores import coverage, histories, score_curves, scores
from metacourse.course.plots.searches import policy, size_front, trial_scores
from metacourse.course.plots.studies import comparison
from metacourse.course.plots.surfaces import descents, first_steps, scaled_surface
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
    "affinities",
    "atkinson_pushes",
    "beside_the_paper",
    "comparison",
    "confidences",
    "corner_and_bowl",
    "coverage",
    "descents",
    "episodes",
    "equivalent_income",
    "escape_route",
    "first_steps",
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
    "policy",
    "predictions",
    "push_profiles",
    "pushes",
    "quadratics",
    "quiz",
    "ranked_list",
    "return_curves",
    "scaled_surface",
    "score_curves",
    "scores",
    "size_front",
    "tail_parts",
    "theil_parts",
    "theil_pushes",
    "three_ginis",
    "transfer",
    "trial_scores",
    "trust_region",
    "turning_point",
    "valley",
    "weight_curves",
    "weight_sweep",
]
