# %% [markdown]
# # 11. TAML in 2D navigation
#
# **What is the fairest thing that an agent can do to its goals?** Run from all of them. Seen from
# far enough away, every goal is equally distant. The TAML paper adds an inequality index to
# MAML-TRPO, and reports a gain. On the way to checking that, we meet this loophole, and a bug that
# is easy to write. It lets the method run without a complaint while doing nothing at all.
#
# You will learn to
#
# - turn returns into losses that an index can take;
# - find a missing gradient, and supply it;
# - recognise an agent that games its penalty;
# - meta-train on a family of tasks of your own;
# - read the paper's Figure 2, rerun with intervals.
#
# **You need** the Theil index and its slopes $w_i$ from [chapter 4](04_lorenz_and_theil.ipynb), and
# [chapter 10](10_policy_gradient_to_maml_trpo.ipynb).
# **Time:** about 60 minutes. The code runs in under a minute on a laptop.

# %% [markdown] tags=["badge"]
# To run this chapter in Colab, upload its `.ipynb` there.

# %% tags=["set-up"]
# Installs the course's library where it is missing, as in Colab.
import glob
import importlib.util

if importlib.util.find_spec("metacourse") is None:
    wheel = max(glob.glob("metacourse-*.whl"), default=None)
    if wheel is None:
        raise ModuleNotFoundError(
            "Run `python -m pip wheel --no-deps .` in your copy of the course, upload the "
            "metacourse-*.whl that it makes beside this notebook, and run this cell again."
        )
    # %pip install --quiet "{wheel}[chapters]"
    importlib.invalidate_caches()

# %%
import warnings

import torch
from torch.distributions import Normal

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style
from metacourse.inequality import theil

use_style()
families = {"uniform": mc.rl.Navigation(), "lopsided": mc.rl.Navigation(crowding=0.8)}

# %% [markdown]
# ## The way to equality
#
# Let task $i$'s loss $\ell_i$ be minus its return before adapting. Here is an agent that learns
# nothing: it walks to a point on the diagonal, and stays there. We try it on goals that are spread
# evenly, and on lopsided ones, four in five of which lie in one corner.


# %%
def losses_of_walking_to(place, family):
    walker = mc.rl.GaussianPolicy(hidden=())  # its mean action is 10 × (place − position)
    walker.set_weights(torch.tensor([-9, -9, -10, 0, 0, -10, 10 * place, 10 * place]))
    return -mc.rl.roll_out(walker, family, family.sample(400), rollouts=1).returns


places = torch.linspace(-1.5, 1.5, 61)
walks = {k: torch.stack([losses_of_walking_to(p, f) for p in places]) for k, f in families.items()}


def draw_walk(stop_at, goals):
    return plots.escape_route(families[goals].sample(400), places, walks[goals], stop_at)


explore(draw_walk, stop_at=slider(-1.5, 1.5, 0.0, step=0.05), goals=choice(families))

# %% [markdown]
# With uniform goals, the centre has the lowest mean loss, and it also sits in a dip of the index. A
# small penalty agrees with good sense there. But move the agent over the rim, and the index falls
# for ever while the loss grows.
#
# Now choose the lopsided goals, and find the lowest mean loss. It is in the crowded corner, almost
# at the *peak* of the index: most tasks are nearly solved, and a few are far away. This is the
# biased start that TAML was made to prevent. Yet from there, walking away from every goal lowers
# the index as surely as returning to the centre does.
#
# ### Exercise 11.1: Losses that an index can take (4 minutes)
#
# An index needs losses that are not negative, and in many worlds the rewards are positive. So a
# family declares a `best_return` that no rollout can beat (here it is 0), and a task's loss is how
# far its mean return falls short of that. Return these losses. `rewards` is tasks × rollouts ×
# steps.


# %%
def losses_from_rewards(rewards, best_return): ...


check("losses-from-rewards", losses_from_rewards)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Sum over one axis, and average over another.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def losses_from_rewards(rewards, best_return):
#     returns = rewards.sum(-1).mean(-1)
#     return best_return - returns
# ```
# </details>
#
# The bound is a real choice. A looser one adds the same amount to every loss, which makes them all
# look more equal.
#
# ## Hunt the bug
#
# The paper's Algorithm 2 adds $\lambda\, I(\ell_1, \dots, \ell_M)$ to the outer objective, and
# differentiates. Let us do that in a world small enough to solve by hand. There is one action, $a
# \sim \mathcal{N}(\mu, 0.5^2)$, and three tasks. Each has a target, and charges the squared
# distance from it. We leave out adaptation, and just minimise the mean cost plus the penalty.

# %%
targets = torch.tensor([[-0.5], [0.2], [1.0]])


def try_actions(mean, tries=2000):
    """Each try's cost and log-probability, tasks × tries."""
    acting = Normal(mean, 0.5)
    actions = acting.sample((len(targets), tries))
    return (actions - targets).square(), acting.log_prob(actions)


def learn_mean(penalty, weight):
    torch.manual_seed(0)
    mean = torch.tensor(0.0, requires_grad=True)
    optimizer = torch.optim.SGD([mean], lr=0.02)
    for _ in range(200):
        costs, log_p = try_actions(mean)
        optimizer.zero_grad()
        ((costs * log_p).mean() + weight * penalty(costs, log_p)).backward()
        optimizer.step()
    return mean.item()


def obvious(costs, log_p):
    return theil(costs.mean(1))


for weight in [0, 1, 10]:
    print(f"λ = {weight:2}: μ ends at {learn_mean(obvious, weight):.6f}")

# %% [markdown]
# It runs, and it learns. Had we logged the objective, we would have seen the penalty in it. But
# look at the three results, and find the fault before you read on. What does `obvious` return, and
# where has it come from?
#
# <details><summary>The fault</summary>
#
# The costs are sampled numbers, with no path back to $\mu$. To autograd, their index is a constant.
# It is added to a term that does have a gradient, so nothing raises an error. In a real run, with
# other seeds for each method, this "TAML" would differ from MAML by luck alone, and would win half
# of the time. The test that catches it is the one above: with the same seed, $\lambda > 0$ must
# *change* the weights.
# </details>
#
# The cure is the chain rule, with chapter 10's trick for its second half:
#
# $$\nabla I = \sum_i w_i\, \nabla \ell_i, \qquad w_i = \frac{\partial I}{\partial \ell_i}, \qquad
# \nabla \ell_i = \mathbb{E}\big[(\text{cost} - \text{baseline})\, \nabla \ln \pi\big].$$
#
# ### Exercise 11.2: Give the index a gradient (8 minutes)
#
# The arguments are those that `try_actions` returns, tasks × tries. Return one number whose
# *gradient* estimates that of the Theil index. Its value does not matter. Use each task's mean cost
# as its baseline.


# %%
def index_surrogate(costs, log_p): ...


check("index-surrogate", index_surrogate)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.func.grad(theil)(losses)` gives the $w_i$. Treat them as constants, and use them to weigh
# each task's policy-gradient loss.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def index_surrogate(costs, log_p):
#     weights = torch.func.grad(theil)(costs.mean(1))
#     surplus = costs - costs.mean(1, keepdim=True)
#     return (weights * (surplus * log_p).mean(1)).sum()
# ```
# </details>
#
# Once that is solved, the next cell gives it to `learn_mean`, and $\lambda$ matters. It also checks
# the estimate, since the true losses are $(\mu - \text{target})^2 + 0.25$. A baseline that includes
# the try itself would shrink the estimate by one part in `tries`, so there we leave each try out.

# %%
if index_surrogate(*try_actions(torch.tensor(0.0))) is not None:
    print("μ for λ = 0, 1, 10:", *(f"{learn_mean(index_surrogate, w):.3f}" for w in [0, 1, 10]))

mean = torch.tensor(0.0, requires_grad=True)
exact = torch.autograd.grad(theil((mean - targets[:, 0]).square() + 0.25), mean)[0]
print(f"exact slope of the index at μ = 0: {exact:.3f}")
for tries in [2000, 20]:
    found = []
    for _ in range(1000):
        costs, log_p = try_actions(mean, tries)
        w = torch.func.grad(theil)(costs.mean(1))[:, None]
        others = (costs.sum(1, keepdim=True) - costs) / (tries - 1)  # a baseline from the rest
        found += torch.autograd.grad((w * (costs - others) * log_p).sum() / tries, mean)
    found = torch.stack(found)
    print(f"{tries:4} tries a task: {found.mean():.3f} ± {1.96 * found.std() / 1000**0.5:.3f}")

# %% [markdown]
# With many tries the estimate is right. With 20 it falls a little short, because the $w_i$ are
# themselves computed from noisy losses. We can live with that.
#
# Call your function's result $P$. The library builds it over whole rollouts, from the rewards to
# go. The inner step discounts and standardises those, but $P$ must not: the $w_i$ say how much each
# task matters, and rescaling a task would overrule them. TRPO then lowers $S + \lambda P$, where
# $S$ is chapter 10's surrogate. It does so in the gradient *and in the line search*. A search that
# judged by $S$ alone would refuse any step that gave up some return for equality.
#
# ## An agent that flees
#
# Now that the penalty has a gradient, the agent can follow it. We train three small policies on the
# lopsided goals.


# %%
def train(family, weight, steps=60):
    torch.manual_seed(0)
    policy = mc.rl.GaussianPolicy(family.observations, family.actions, hidden=(32, 32))
    term = mc.Inequality(theil, weight)
    return policy, mc.rl.meta_train(policy, family, steps, 10, rollouts=10, regularizer=term)


with warnings.catch_warnings(record=True, action="always", category=mc.rl.FleeingWarning) as heard:
    runs = {f"λ = {weight}": train(families["lopsided"], weight) for weight in [0, 0.1, 2]}
print(*(warning.message for warning in heard), sep="\n")
plots.flight({name: history for name, (_, history) in runs.items()})

# %% [markdown]
# Judged by the left panel, $\lambda = 2$ is a triumph. The middle one shows how it was done, and
# the right one that it also adapts worse. $\lambda = 0.1$ lowers the index without fleeing, and
# even plain MAML sheds most of its early inequality. Here is the policy that the library warned of:

# %%
goal = torch.tensor([0.35, 0.35])
plots.paths(mc.rl.adapt(runs["λ = 2"][0], families["lopsided"], goal[None], steps=3), goal)

# %% [markdown]
# This is chapter 6's levelling down. As there, nothing in the objective cares how *large* the
# initial losses are. What is new is that the trust region holds only the adapted policies, so the
# start is free to wander, as long as one update brings it most of the way back. Never read an index
# without the mean loss beside it.
#
# $\lambda$ is in other units than before, too, since $S$ is standardised and $P$ is not. So the
# history records the **pull**, $\lVert \lambda \nabla P \rVert / \lVert \nabla S \rVert$. Above 1,
# the index has the louder voice.

# %%
for name, (_, history) in runs.items():
    pull = torch.tensor(history.pull[:10]).median()
    print(f"{name}: median pull over the first ten steps {pull:.2f}")

# %% [markdown]
# ## Your own tasks
#
# A family needs four numbers: the sizes of a state and of an action, the most steps in a rollout,
# and the best return. It also needs three functions. Each task is a row of numbers, which `draw`
# makes. `start` and `step` then get tensors of tasks × rollouts × numbers, and must treat them all
# at once. `step` returns the new states, the rewards, and which rollouts have ended. In this family
# a car must reach a hidden speed limit.


# %%
class Cruise(mc.rl.TaskFamily):
    observations, actions, horizon, best_return = 1, 1, 30, 0.0

    def draw(self, count):
        return torch.rand(count, 1)

    def start(self, tasks):
        return torch.zeros_like(tasks)

    def step(self, tasks, states, actions):
        speeds = states + 0.2 * actions.clamp(-1, 1)
        rewards = -(speeds - tasks).abs().sum(-1)
        return speeds, rewards, torch.zeros_like(rewards, dtype=torch.bool)  # none ends early


# %% [markdown]
# ### Exercise 11.3: Hover in the wind (10 minutes)
#
# Tasks may differ in their physics as well as in their rewards. Return a family in which a drone
# must stay at the origin of the plane, where it starts, for 30 steps. A task is a steady wind,
# uniform in $[-0.5, 0.5]^2$. The drone sees its position. Each step moves it by 0.1 × (the action,
# clipped to $[-1, 1]$, plus the wind), and then charges its distance from the origin.


# %%
def windy_family(): ...


check("windy-family", windy_family)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Define a class like `Cruise` inside the function, and return an object of it. The rewards have no
# last axis: `norm(dim=-1)` removes it.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def windy_family():
#     class Windy(mc.rl.TaskFamily):
#         observations, actions, horizon = 2, 2, 30
#         best_return = 0.0
#
#         def draw(self, count):
#             return torch.rand(count, 2) - 0.5
#
#         def start(self, tasks):
#             return torch.zeros_like(tasks)
#
#         def step(self, tasks, states, actions):
#             states = states + 0.1 * (actions.clamp(-1, 1) + tasks)
#             rewards = -states.norm(dim=-1)
#             return states, rewards, torch.zeros_like(rewards, dtype=torch.bool)
#
#     return Windy()
# ```
# </details>
#
# The next cell trains TAML on your family, or on the car until you have one. Try both. What can
# each do before the update? The car cannot see its limit. The drone can see its drift and push
# back, but only after it has been blown off. The update lets it lean into the wind from the first
# step.

# %%
own = windy_family() or Cruise()
own_policy, _ = train(own, weight=0.1)
print(*mc.rl.evaluate(own_policy, own, adaptation_steps=1), sep="\n")

# %% [markdown]
# ## Figure 2, with intervals
#
# The paper's Figure 2 shows the return after each update, for Theil and for
# [chapter 5](05_generalized_entropy.ipynb)'s GE(0) and GE(2), beside four comparisons:
#
# - **MAML**, as in chapter 10.
# - **Pretraining:** one policy is trained on all goals at once, and only then asked to adapt.
#   Chapter 2 called this joint training.
# - **Random:** an untrained policy gets the same updates.
# - **The oracle** is told the goal, and shows what is possible.
#
# Its claim is that TAML matches MAML after two updates, and leads from then on. Our study
# `navigation` trains each method for 100 iterations, with five seeds. Each had five tries on
# validation goals to choose $\alpha$, and TAML also $\lambda$. `metacourse study navigation`
# repeats it in about 40 minutes of two cores.

# %%
indices = ["GE(0)", "Theil", "GE(2)"]
plots.return_curves(mc.studies.recorded("navigation"), indices)

# %% [markdown]
# The left axis is logarithmic, and the right panel is the one that tests the claim. **The tie
# nearly holds, and the lead does not.** After two updates, the three indices are 0.2 to 0.5 behind
# MAML. After three, four and five, none is ahead, and GE(0) is clearly behind. We cannot blame the
# index for the lag, though. MAML spent its spare tries on finding $\alpha = 0.005$, which TAML's
# never reached, and the larger a method's $\alpha$, the larger its lag.
#
# Pretraining loses clearly after one and two updates. Later it depends on the seed: by the fifth
# update, three match or beat MAML, and two are far behind.
#
# Tuning chose $\lambda = 0.02$ for all three indices, and it barely moved the Theil index: 0.079,
# against MAML's 0.081. Perhaps there was nothing to cure. With uniform goals the best start is the
# centre, which is also the fairest nearby, as our first picture showed. So the second study trains
# on the lopsided goals, where a bias would pay, and tests on uniform ones, where it would hurt.

# %%
lopsided = mc.studies.recorded("navigation-lopsided")
plots.return_curves(lopsided, indices)

# %% [markdown]
# Now a bias shows, but not where we looked for it. Pretraining settles in the crowded corner, where
# its Theil index is 0.49, and five updates do not repair that. MAML's index is 0.04 with no penalty
# at all. It is scored only after an update, so it has no reason to start near the crowd.
#
# That leaves TAML little to do. From three updates on, GE(0) and GE(2) are 0.3 to 0.6 ahead of
# MAML, which is the paper's pattern, and Theil is as far behind. None of those nine intervals
# excludes zero. GE(2)'s small lead after two updates does, but among fifteen comparisons one may
# well do so by luck.
#
# ## Where the paper and this chapter differ
#
# - Algorithm 2 asks for the index's gradient, and does not say how to estimate it from rollouts.
#   The estimator above is ours, and so are the units of $\lambda$.
# - The algorithm shows a plain gradient step, and the text says TRPO. We use TRPO.
# - Its loss is minus the return, which suits an index only if no return is positive. We declare a
#   bound.
# - It fixes $\alpha = 0.1$, and we tune it for every method. Our runs have 20 goals an iteration.
# - It has no lopsided goals, and no intervals.
#
# ## Take-away
#
# A penalty on sampled returns does nothing until you give it a gradient, and then it may do too
# much: one way to equal losses is to make them all large. So test that $\lambda$ changes the
# weights, and watch the mean beside the index. In our runs TAML roughly ties MAML after two
# updates, as the paper says. A lead after that is absent on the paper's goals, and within the noise
# on lopsided ones.
#
# That is the last of the first paper's methods. [Chapter 12](12_scaling_the_loss_surface.ipynb)
# begins the second paper.
