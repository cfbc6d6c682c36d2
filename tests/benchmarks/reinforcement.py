"""The third part of `make bench`: an iteration of MAML-TRPO, beside a plain loop over tasks."""

import argparse
import copy
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import torch

import metacourse as mc
from metacourse.rl.adaptation import Experience
from metacourse.rl.run import Plan, Run
from metacourse.rl.trpo import line_search, natural_step
from metacourse.training.isolation import seeded
from tests.benchmarks.timing import race
from tests.rl.examples import acting, adapted, task_objective

# Tasks, rollouts, steps and widths.
SHAPES = {
    "standard": (20, 20, 100, (100, 100)),
    "small": (10, 10, 50, (32, 32)),
}


def experience(policy, theta, family, task, noise):
    """One task's rollouts, which are stepped together."""
    tasks, steps = task.expand(noise.shape[1], -1), []
    states, running = family.start(tasks), torch.ones_like(tasks[:, 0])
    with torch.no_grad():
        for jitter in noise:
            acts = acting(policy, theta, states)
            actions = acts.mean + acts.stddev * jitter
            following, rewards, ends = family.step(tasks, states, actions)
            steps.append((states, actions, rewards * running, running))
            states, running = following, running * ~ends
    batch = mc.rl.Rollouts(*(torch.stack(field, 1)[None] for field in zip(*steps, strict=True)))
    return Experience.of(batch, policy.discount), batch.returns.item()


def plain_iteration(policy, family, plan, step):
    """The same tasks and noise as ours. Autograd differentiates the KL divergence twice."""
    theta, noises = policy.weights().detach().requires_grad_(), []
    for number in range(2):
        with seeded((plan.seed, step, number), theta.device):
            size = family.horizon, plan.tasks_per_step, plan.rollouts, family.actions
            noises.append(torch.randn(size).to(theta))
    parts, returns = [], []
    for index, task in enumerate(family.sample(plan.tasks_per_step, (plan.seed, step)).to(theta)):
        before, _ = experience(policy, theta, family, task, noises[0][:, index])
        weights = adapted(policy, theta, [before], graph=False)
        after, reached = experience(policy, weights, family, task, noises[1][:, index])
        parts.append(([before], after, acting(policy, weights.detach(), after.observations)))
        returns.append(reached)

    def objective(theta, graph=False):
        each = [
            task_objective(policy, theta.requires_grad_(), *part, graph=graph) for part in parts
        ]
        return map(torch.mean, map(torch.stack, zip(*each, strict=True)))

    loss, kl = objective(theta, graph=True)
    (gradient,) = torch.autograd.grad(loss, theta, retain_graph=True)
    (kl_slope,) = torch.autograd.grad(kl, theta, create_graph=True)
    direction = natural_step(
        gradient,
        lambda vector: torch.autograd.grad(kl_slope, theta, vector, retain_graph=True)[0],
        plan.max_kl,
    )
    policy.set_weights(
        line_search(
            lambda new: map(torch.detach, objective(new)), theta.detach(), direction, plan.max_kl
        )[0]
    )
    return -sum(returns) / len(returns)


def plain_loop(policy, family, plan):
    policy, losses = copy.deepcopy(policy), []

    def take_step():
        losses.append(plain_iteration(policy, family, plan, len(losses)))

    return partial(nullcontext, take_step), losses


def ours(policy, family, plan, **changes):
    run = Run(copy.deepcopy(policy), family, replace(plan, **changes))
    return partial(nullcontext, run.advance), run.history.loss


def times(shape, device):
    tasks, rollouts, horizon, hidden = SHAPES[shape]
    torch.manual_seed(0)
    setting = (
        mc.rl.GaussianPolicy(hidden=hidden).to(device),
        mc.rl.Navigation(horizon=horizon),
        Plan(1, tasks, None, 0, rollouts, max_kl=0.01, fisher_share=0.1),
    )
    contenders = {
        "Plain loop": plain_loop(*setting),
        "Whole Fisher": ours(*setting, fisher_share=1),
        "Default": ours(*setting),
        "With Theil": ours(*setting, regularizer=mc.Inequality(mc.inequality.theil)),
    }
    medians = race(contenders, same_losses=False)
    # The second loss shows that the two exact methods took the same first step.
    plain, exact = (losses[:2] for _, losses in list(contenders.values())[:2])
    torch.testing.assert_close(exact, plain, rtol=0.02, atol=0)
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    print(f"torch {torch.__version__}, {options.device}; median ms an iteration\n")
    print("| Shape | Plain loop | Whole Fisher | Default | With Theil |\n" + "|---" * 5 + "|")
    for shape in options.shapes:
        plain, *others = times(shape, options.device).values()
        cells = (f"{ms:,.0f} ({plain / ms:.1f}) |" for ms in others)
        print(f"| `{shape}` | {plain:,.0f} |", *cells, flush=True)


if __name__ == "__main__":
    main()
