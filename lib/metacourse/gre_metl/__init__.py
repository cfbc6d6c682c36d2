"""GRE-METL (Anantha, Pulman and Chappidi), as we reconstruct it. See docs/gre-metl.md."""

from metacourse.gre_metl.controller import Controller
from metacourse.gre_metl.loop import search
from metacourse.gre_metl.optimizer import ScaledOptimizer
from metacourse.gre_metl.result import SearchResult, Trial
from metacourse.gre_metl.workshop import train
from metacourse.models.groups import parameter_groups

__all__ = [
    "Controller",
    "ScaledOptimizer",
    "SearchResult",
    "Trial",
    "parameter_groups",
    "search",
    "train",
]
