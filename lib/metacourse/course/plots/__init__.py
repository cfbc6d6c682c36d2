"""The chapters' figures. Each function returns a new figure, and takes tensors from any device."""

from metacourse.course.plots.affinities import affinities
from metacourse.course.plots.claims import claimed_gains, false_gains, seed_scores, tries
from metacourse.course.plots.embeddings import attention, embeddings
from metacourse.course.plots.episodes import episodes, quiz
from metacourse.course.plots.files import named_files
from metacourse.course.plots.fleeing import escape_route, flight
from metacourse.course.plots.label_bias import label_bias
from metacourse.course.plots.lorenz import (
    index_and_level,
    loss_inequality,
    theil_parts,
    theil_pushes,
)
from metacourse.course.plots.memories import key_store, memory_reads
from metacourse.course.plots.methods import beside_published, cost_map, validation_curves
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
from metacourse.course.plots.shifts import colour_grid, domain_table, shifted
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
    "attention",
    "beside_published",
    "beside_the_paper",
    "claimed_gains",
    "colour_grid",
    "comparison",
    "confidences",
    "corner_and_bowl",
    "cost_map",
    "coverage",
    "descents",
    "domain_table",
    "embeddings",
    "episodes",
    "equivalent_income",
    "escape_route",
    "false_gains",
    "first_steps",
    "fits",
    "flight",
    "gates",
    "gradient_estimates",
    "histories",
    "index_and_level",
    "key_store",
    "label_bias",
    "learned_rates",
    "levelling_down",
    "lorenz_gaps",
    "loss_inequality",
    "losses_by_amplitude",
    "memory_reads",
    "named_files",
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
    "seed_scores",
    "shifted",
    "size_front",
    "tail_parts",
    "theil_parts",
    "theil_pushes",
    "three_ginis",
    "transfer",
    "trial_scores",
    "tries",
    "trust_region",
    "turning_point",
    "validation_curves",
    "valley",
    "weight_curves",
    "weight_sweep",
]
