"""The direction of a policy's update, and its size."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from torch.distributions import Normal, kl_divergence

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import BLUE, GREEN, VERMILION


def gradient_estimates(by_name: Mapping[str, Any]) -> Figure:
    """Repeated estimates of two numbers of a gradient, repeats × 2, on shared axes."""
    figure = Figure(figsize=(7, 3.1))
    axes = figure.subplots(1, len(by_name), sharex=True, sharey=True, squeeze=False)[0]
    for ax, (name, estimates) in zip(axes, by_name.items(), strict=True):
        points = array(estimates)
        ax.axhline(0, color="#CCCCCC", linewidth=0.8, zorder=0)
        ax.axvline(0, color="#CCCCCC", linewidth=0.8, zorder=0)
        ax.scatter(*points.T, s=7, color=BLUE, alpha=0.5, linewidths=0, label="one estimate")
        ax.plot(*points.mean(0), "X", color=VERMILION, mec="white", ms=9, label="their mean")
        spread = np.sqrt(points.var(0, ddof=1).sum())
        ax.set_title(f"{plain(name)}\ntypical error {spread:.0f}", size=10)
        ax.set(xlabel="∂ return / ∂ bias x", aspect="equal")
    axes[0].set_ylabel("∂ return / ∂ bias y")
    axes[-1].legend(loc="lower left", fontsize=8, handletextpad=0)
    return figure


def trust_region(std: float, max_kl: float, steps: Mapping[str, Any]) -> Figure:
    """Changes to the mean and the log spread of N(0, std²), and those within the KL limit."""

    def kl(mean: torch.Tensor, log_change: torch.Tensor) -> torch.Tensor:
        return kl_divergence(Normal(0.0, std), Normal(mean, std * log_change.exp()))

    figure, ax = quick_axes(3.4, left=0.11, right=0.66, bottom=0.15, top=0.9)
    x, y = torch.linspace(-0.36, 0.36, 241), torch.linspace(-0.24, 0.24, 121)
    ax.contourf(x, y, kl(x, y[:, None]), [-1, max_kl], colors=[GREEN], alpha=0.2)
    turn, radius = np.linspace(0, 2 * np.pi, 90), (2 * max_kl) ** 0.5
    ax.plot(radius * std * np.cos(turn), radius * 0.5**0.5 * np.sin(turn), "--", color=GREEN, lw=1)
    for (name, step), shade in zip(steps.items(), (VERMILION, BLUE), strict=False):
        end = torch.as_tensor(step).detach().cpu()
        label = f"{plain(name)}\nKL = {kl(*end):.4f}"
        ax.plot(
            *array(torch.stack([0 * end, end])).T, "-o", color=shade, markevery=[1], label=label
        )
    ax.plot(0, 0, "o", color="black", markersize=4)
    ax.set(xlabel="change in μ", ylabel="change in ln σ", xlim=(-0.36, 0.36), ylim=(-0.24, 0.24))
    ax.set_title(f"σ = {std:g}; shaded: KL ≤ {max_kl:g}; dashed: the ellipse", y=1)
    ax.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), labelspacing=1.2)
    return figure
