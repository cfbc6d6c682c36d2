"""Small families and runs, and MAML-TRPO's objective written plainly, one task at a time."""

import torch
from torch.distributions import Normal, kl_divergence

import metacourse as mc
from metacourse.rl.run import Plan, Run

SHORT = mc.rl.Navigation(horizon=6)


class Bandit(mc.rl.TaskFamily):
    """One action, which costs its squared distance from the task's number."""

    observations = actions = horizon = 1
    best_return = 0.0

    def draw(self, count):
        return torch.rand(count, 1) * 2 - 1

    def start(self, tasks):
        return torch.zeros_like(tasks)

    def step(self, tasks, states, actions):
        rewards = -(actions - tasks).square().sum(-1)
        return states, rewards, torch.ones_like(rewards, dtype=torch.bool)


def tiny_policy(seed=0, **settings):
    torch.manual_seed(seed)
    return mc.rl.GaussianPolicy(**{"hidden": (4,)} | settings)


def train(policy, family=SHORT, steps=4, **options):
    options = {"tasks_per_step": 3, "rollouts": 4, "progress": False} | options
    return mc.rl.meta_train(policy, family, steps, **options)


def sampled(regularizer=None, family=SHORT, rollouts=4, **settings):
    """A surrogate in double precision, away from every kink, and its first rollouts."""
    policy = tiny_policy(**settings).double()
    policy.set_weights(policy.weights() + 0.3 * torch.randn_like(policy.weights()))
    surrogate, before, _ = Run(
        policy, family, Plan(1, 3, regularizer, 0, rollouts, 0.01, 1)
    ).sample()
    return surrogate, before


def acting(policy, theta, observations):
    """From the stock layers' own arithmetic."""
    pieces = theta.split([weight.numel() for weight in policy.parameters()])
    x = observations
    for number, layer in enumerate(policy.layers):
        matrix, bias = pieces[1 + 2 * number].view_as(layer.weight), pieces[2 + 2 * number]
        x = torch.nn.functional.linear(x.relu() if number else x, matrix, bias)
    return Normal(x, pieces[0].exp(), validate_args=False)


def adapted(policy, theta, batches, graph=True):
    """The weights after one task's batches of experience."""
    for number, (seen, actions, gains, shares) in enumerate(batches):
        loss = -(shares * gains * acting(policy, theta, seen).log_prob(actions).sum(-1)).sum()
        rate = policy.inner_lr / (2 if number else 1)
        theta = theta - rate * torch.autograd.grad(loss, theta, create_graph=graph)[0]
    return theta


def task_objective(policy, theta, batches, after, old, graph=True):
    """One task's change in S, and its KL divergence from the `old` adapted policy."""
    seen, actions, gains, shares = after
    new = acting(policy, adapted(policy, theta, batches, graph), seen)
    ratios = (new.log_prob(actions) - old.log_prob(actions)).sum(-1).exp()
    return -(shares * gains * (ratios - 1)).sum(), (shares * kl_divergence(old, new).sum(-1)).sum()


def plain_objective(surrogate, theta):
    """Their means over a surrogate's tasks."""
    policy, start, results = surrogate.policy, surrogate.theta.clone().requires_grad_(), []
    for task, after in enumerate(zip(*surrogate.after, strict=True)):
        batches = [[field[task] for field in each.batch] for each in surrogate.updates]
        old = acting(policy, adapted(policy, start, batches).detach(), after[0])
        results.append(torch.stack(task_objective(policy, theta, batches, after, old)))
    return torch.stack(results).mean(0)
