# %% [markdown]
# # 10. From policy gradient to MAML-TRPO
#
# **Can an agent find a goal that it is never shown?** Until now, every task came with labelled
# examples. Here there are none. The agent wanders, is charged for every moment that it spends far
# from a hidden point, and must work out from the bill where that point is. MAML still applies. But
# both of its gradient steps need rebuilding, because we cannot differentiate the world.
#
# You will learn to
#
# - get a gradient from sampled rewards, and cut its noise with a baseline;
# - measure a step by how much it changes behaviour, which is the idea of TRPO;
# - write one whole iteration of MAML-TRPO, and train a policy that adapts.
#
# **You need** MAML and its second derivative, from [chapter 2](02_maml_from_scratch.ipynb). No
# reinforcement learning is assumed.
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
import copy

import gymnasium
import torch
from torch.distributions import kl_divergence

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
navigation = mc.rl.Navigation()
goal = torch.tensor([0.4, 0.25])

# %% [markdown]
# Here is where we are going. This agent ships with the course. It makes 40 attempts, takes one
# gradient step on what it earned, and tries again, three times over.

# %%
shipped = mc.pretrained("navigation-maml")
plots.paths(mc.rl.adapt(shipped, navigation, goal[None], steps=3), goal)

# %% [markdown]
# At first it mills about near the start, which is sensible when the goal could be on any side. One
# update later it has moved house. Each update is estimated from random attempts, so a late one can
# also knock it off the goal.
#
# ## The task
#
# The **state** $s_t$ is a position in the plane, and starts at the origin. An **action** $a_t$ is
# two numbers; each is clipped to $[-1, 1]$, and the agent moves by a tenth of the result. The
# **reward** $r_t$ is minus the distance to the goal after the move. An attempt, called a
# **rollout**, ends within 0.01 of the goal on both axes, or after 100 steps. Its **return** $R$ is
# the sum of its rewards, so 0 is perfect.
#
# Each goal is one task. You can play it through Gymnasium, the usual interface for such worlds:

# %%
world = gymnasium.make("metacourse/Navigation-v0", goal=(0.4, 0.25))
world.reset()
for action in [(1, 0), (1, 1), (-1, 0)]:
    position, reward, *_ = world.step(action)
    print(f"action {action!s:7}  position {position.round(2)!s:9}  reward {reward:.3f}")

# %% [markdown]
# A **policy** $\pi_\theta(a \mid s)$ chooses the actions. Ours is a normal distribution: a small
# network turns the position into its mean $\mu$, and its spread $\sigma$ is learned too. Notice
# that the policy sees neither the goal nor the reward. Within a rollout it cannot find out
# anything. All that it ever knows of a task arrives through a change in $\theta$.
#
# Learning takes millions of steps, so the library runs the same rules for all tasks and rollouts at
# once. Its tensors are tasks × rollouts × steps.

# %%
torch.manual_seed(0)
untrained = mc.rl.GaussianPolicy()
batch = mc.rl.roll_out(untrained, navigation, navigation.sample(100), rollouts=20)
print(f"actions {tuple(batch.actions.shape)}, mean return {batch.returns.mean():.0f}")

# %% [markdown]
# Goals are uniform in $[-0.5, 0.5]^2$. Averaged over them, standing still earns about −38, and
# walking straight to the goal about −0.5. A new policy is worse than one that does nothing.
#
# ## A gradient without a derivative
#
# We want the gradient of the expected return. The rewards come from the world, so autograd cannot
# follow them back to $\theta$. But $\theta$ never changes what a given rollout $\tau$ earns. It
# changes only how *likely* that rollout is, and since $\nabla p = p\,\nabla \ln p$,
#
# $$\nabla_\theta\, \mathbb{E}[R] = \int R(\tau)\, \nabla_\theta\, p_\theta(\tau)\, d\tau =
# \mathbb{E}\big[R(\tau)\, \nabla_\theta \ln p_\theta(\tau)\big].$$
#
# A rollout's probability is a product of the policy's choices and the world's responses. The
# logarithm makes that a sum, and the world's terms do not depend on $\theta$. What is left is the
# **policy gradient**, also known as REINFORCE:
#
# $$\nabla_\theta\, \mathbb{E}[R] = \mathbb{E}\Big[\sum_t R(\tau)\, \nabla_\theta \ln \pi_\theta(a_t
# \mid s_t)\Big].$$
#
# It is right on average, and very noisy. Every return here is negative, so every action that was
# taken is made less likely, and we rely on the bad ones being discouraged a little more. Two
# changes help, and neither moves the average.
#
# First, an action cannot affect rewards that came before it. So replace $R$ by the **rewards to
# go**, $G_t = r_t + \gamma\, r_{t+1} + \gamma^2 r_{t+2} + \dots$, with $\gamma = 1$. (In practice
# the **discount** $\gamma$ is 0.99, which accepts a little bias for less noise still.)
#
# ### Exercise 10.1: Rewards to go (5 minutes)
#
# The steps are on the last axis of `rewards`. Return $G_t$ for each of them.


# %%
def to_go(rewards, discount): ...


check("rewards-to-go", to_go)

# %% [markdown]
# <details><summary>Hint</summary>
#
# $G_t = r_t + \gamma\, G_{t+1}$. Start at the end.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def to_go(rewards, discount):
#     sums = rewards.clone()
#     for t in reversed(range(rewards.shape[-1] - 1)):
#         sums[..., t] += discount * sums[..., t + 1]
#     return sums
# ```
# </details>
#
# Second, we may subtract any **baseline** $b(s_t, t)$ that does not depend on the action.
# Probabilities always sum to 1, so $\mathbb{E}[\nabla \ln \pi] = 0$, and the baseline's share
# averages to nothing. A good choice is the average $G_t$ from that place and time. We fit that by
# least squares to the task's own rollouts. (Strictly, that lets an action leak into its own
# baseline; with 20 rollouts the bias is small.) What remains, $A_t = G_t - b$, is the
# **advantage**: how much better than expected the action turned out.
#
# Let us estimate one gradient 200 times, from 20 rollouts each. We watch the network's two output
# biases, which shift every action's mean; for them, $\nabla \ln \pi$ is simply $(a -
# \mu)/\sigma^2$.

# %%
repeats = mc.rl.roll_out(untrained, navigation, goal.expand(200, 2), rollouts=20)
with torch.no_grad():
    acting = untrained(repeats.observations)
slopes = (repeats.actions - acting.mean) / acting.variance * repeats.running[..., None]

following = mc.rl.rewards_to_go(repeats.rewards)
credits = {
    "whole return": following[..., :1],
    "rewards to go": following,
    "minus a baseline": following - mc.rl.linear_baseline(repeats, following),
}
plots.gradient_estimates({k: (c[..., None] * slopes).sum(2).mean(1) for k, c in credits.items()})

# %% [markdown]
# The clouds have about the same centre. But a single estimate from the left one can point almost
# anywhere, and in meta-learning a single estimate is all that a task gets.
#
# ## The inner step
#
# To use autograd, we write a loss whose gradient is minus the estimate, divided by the length of a
# rollout. Its mean is over all steps of all the task's rollouts:
#
# $$L(\theta) = -\operatorname{mean}_t\, A_t \ln \pi_\theta(a_t \mid s_t), \qquad \theta' = \theta -
# \alpha\, \nabla L(\theta).$$
#
# Its *value* means nothing; only its slope does. `mc.rl.advantages` also divides each task's
# advantages by their standard deviation, so that one $\alpha$ suits near goals and far ones.
#
# ### Exercise 10.2: The policy-gradient loss (6 minutes)
#
# Return $L$ for each task. `acting.log_prob(actions)` is tasks × rollouts × steps × 2, one number
# for each coordinate. Rollouts that end early are padded: there `running` is 0 in place of 1, and
# the advantages are 0.


# %%
def policy_gradient_loss(acting, actions, advantages, running): ...


check("policy-gradient-loss", policy_gradient_loss)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The two coordinates are drawn independently. Padding must not count in the mean.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def policy_gradient_loss(acting, actions, advantages, running):
#     log_p = acting.log_prob(actions).sum(-1)
#     return -(advantages * log_p).sum((1, 2)) / running.sum((1, 2))
# ```
# </details>
#
# ## How long is a step?
#
# The outer step has a harder job. A supervised learner that steps too far sees the same data
# afterwards, and recovers. A policy that steps too far *collects worse data*, and may never come
# back. And no learning rate is safe for long: moving $\mu$ by 0.1 hardly shows when $\sigma = 1$,
# and changes everything when $\sigma = 0.1$.
#
# **Trust region policy optimisation** (TRPO) therefore limits the change in behaviour. It asks for
# the best step $d$ whose Kullback-Leibler divergence (chapter 3),
# $\mathrm{KL} = \mathbb{E}_{\text{old}}[\ln \pi_{\text{old}} - \ln \pi_{\text{new}}]$, is at most
# $\delta = 0.01$. For a small step, $\mathrm{KL} \approx \tfrac12\, d^\top F d$, where $F$, the
# Hessian of the KL at $d = 0$, is called the **Fisher matrix**. The allowed steps form an ellipse.
# If the loss is a plane over it, with the gradient $g$, then its lowest point lies along
# $-F^{-1} g$. That is the **natural gradient**.
#
# ### Exercise 10.3: The natural step (5 minutes)
#
# Return the step along $-F^{-1} g$ for which $\tfrac12\, d^\top F d$ equals `max_kl`.


# %%
def natural_step(gradient, fisher, max_kl): ...


check("natural-step", natural_step)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Get $x = F^{-1} g$ from `torch.linalg.solve`. Put $d = -c\,x$ into the condition, and solve for
# $c$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def natural_step(gradient, fisher, max_kl):
#     x = torch.linalg.solve(fisher, gradient)
#     return -(2 * max_kl / (x @ fisher @ x)).sqrt() * x
# ```
# </details>
#
# Take the smallest policy, with the two weights $\mu$ and $\ln \sigma$. Its Fisher matrix is
# diagonal, with $1/\sigma^2$ and 2. The gradient below is always $(1, 1)$. Make the policy more and
# more certain: what becomes of the step with a fixed learning rate?


# %%
def draw_steps(sigma):
    gradient, fisher = torch.ones(2), torch.tensor([1 / sigma**2, 2])
    natural = mc.rl.trpo.natural_step(gradient, lambda v: fisher * v, max_kl=0.01)
    return plots.trust_region(sigma, 0.01, {"fixed rate": -0.07 * gradient, "natural": natural})


explore(draw_steps, sigma=slider(0.1, 2.0, 0.5, step=0.1, label="σ"))

# %% [markdown]
# The fixed step is timid at $\sigma = 2$ and reckless at 0.1. The natural step stays at the edge,
# and turns towards whichever weight is cheap to move. But look at its KL. The shading is the true
# limit, and the ellipse only approximates it, so the step ends a little outside. That is why TRPO
# ends with a **line search**. It shrinks the step by a factor of 0.8 until the true divergence is
# within the limit and the loss has fallen.
#
# Our network has over 10,000 weights, so $F$ has 100 million entries. We never build it.
# Differentiating twice gives the product $Fv$ for any $v$, and the **conjugate gradient** method
# gets close enough to $F^{-1}g$ from ten such products.
#
# ## MAML-TRPO
#
# Now put one inside the other. For each task $i$: roll out with $\theta$, step to $\theta'_i$, and
# roll out again. The second rollouts play the part of the queries. To judge another $\theta$
# without new rollouts, adapt from it on the *same* first rollouts, and weigh each of the second
# ones' advantages by how much likelier its action has become:
#
# $$S(\theta) = -\operatorname{mean}_{i,\,t}\; \frac{\pi_{\theta'_i}(a_t \mid
# s_t)}{\pi_{\text{old},\,i}(a_t \mid s_t)}\, A_t.$$
#
# Here $\pi_{\text{old},\,i}$ is the adapted policy that made the second rollouts, held fixed. At
# the present $\theta$ the ratio is 1, and its gradient is $\nabla \ln \pi$. So $\nabla S$ is just
# the policy gradient, carried back through the inner step. TRPO lowers this **surrogate**, and
# limits the divergence of the *adapted* policies.
#
# Here is a whole iteration, on a small network. `before` and `after` are the first and second
# rollouts, and `old` holds the adapted weights that made `after`. Weights are flat vectors, with a
# row for each task. A task's loss touches only its own row, so one `grad` serves all tasks.
# `shares` turns a sum into each task's mean.

# %%
small = mc.rl.GaussianPolicy(hidden=(16, 16)).double()
theta, goals = small.weights().detach().requires_grad_(), navigation.sample(10, seed=(0, 0))


def log_p(weights, batch):
    return small(batch.observations, weights).log_prob(batch.actions).sum(-1)


def adapted(theta):
    rows = theta.expand(len(goals), -1)
    loss = -(before.shares * mc.rl.advantages(before) * log_p(rows, before)).sum()
    return rows - 0.1 * torch.autograd.grad(loss, rows, create_graph=True)[0]


def surrogate_and_kl(theta):
    new = adapted(theta)
    ratios = (log_p(new, after) - log_p(old, after)).exp()
    kl = kl_divergence(small(after.observations, old), small(after.observations, new)).sum(-1)
    shares = after.shares / len(goals)
    return -(shares * ratios * mc.rl.advantages(after)).sum(), (shares * kl).sum()


before = mc.rl.roll_out(small, navigation, goals, 10, seed=(0, 0, 0))
old = adapted(theta).detach()
after = mc.rl.roll_out(small, navigation, goals, 10, seed=(0, 0, 1), weights=old)

# %% [markdown]
# That was MAML. The rest is TRPO, and knows nothing of tasks.

# %%
loss, kl = surrogate_and_kl(theta)
(g,) = torch.autograd.grad(loss, theta, retain_graph=True)
(kl_slope,) = torch.autograd.grad(kl, theta, create_graph=True)


def fisher(v):  # a little damping keeps the matrix invertible
    return torch.autograd.grad(kl_slope, theta, v, retain_graph=True)[0] + 1e-5 * v


x = mc.rl.conjugate_gradient(fisher, g)  # Fx = g, so xᵀFx = xᵀg
step = -(2 * 0.01 / (x @ g)).sqrt() * x
for _ in range(15):
    new_loss, new_kl = surrogate_and_kl(theta + step)
    print(f"change in the surrogate {new_loss - loss:+.4f}, KL {new_kl:.4f}")
    if new_loss < loss and new_kl <= 0.01:
        break
    step = 0.8 * step

twin = copy.deepcopy(small)
mc.rl.meta_train(twin, navigation, 1, 10, rollouts=10, fisher_share=1, device="cpu", progress=False)
gap = (twin.weights() - theta - step).norm()
print(f"step length {step.norm():.3f}; the library's differs by {gap:.0e}")

# %% [markdown]
# The library takes the same step. By default it has one shortcut, which we turned off here: it
# estimates $F$ from a tenth of the visited positions. That is safe, because the line search checks
# the divergence on all of them.
#
# ## Train it
#
# Thirty iterations of 20 goals, with 20 rollouts before the update and 20 after, are 2.4 million
# steps in the world.

# %%
policy = copy.deepcopy(untrained)
history = mc.rl.meta_train(policy, navigation, steps=30, tasks_per_step=20, rollouts=20)
plots.histories({"MAML": history})

# %% [markdown]
# The solid line is the return after one update, which is our word here for an inner step. The
# dotted one is the return before it, and levels off near that of standing still: no policy that is
# blind to the goal can do much better. The gap above it is what one update is worth. The objective
# never asked for a good start, only for one from which an update works.
#
# Now hide the goal yourself. Compare your policy with the untrained one that it grew from, which
# gets just the same updates. Then put the goal outside the grey square, where no training goal ever
# was.

# %%
policies = {"trained here": policy, "untrained": untrained, "shipped": shipped}


def draw_paths(goal_x, goal_y, agent):
    place = [goal_x, goal_y]
    return plots.paths(mc.rl.adapt(policies[agent], navigation, [place], steps=3), place)


explore(
    draw_paths,
    goal_x=slider(-0.8, 0.8, -0.3, step=0.05),
    goal_y=slider(-0.8, 0.8, 0.4, step=0.05),
    agent=choice(policies),
)

# %% [markdown]
# The trained policy is pulled towards one spot, like a ball in a bowl, and an update slides the
# bowl. The untrained one has no bowl to slide. Now move the goal further out. The *first* slide
# hardly grows, because standardised advantages keep the direction of the goal and forget its
# distance. So a far goal takes several updates, and a near one can be overshot. Later updates only
# correct the first, so `adapt` gives them half the rate.
#
# One goal is an anecdote. Here are 40 new ones.

# %%
scores = {name: mc.rl.evaluate(each, navigation, 3, tasks=40) for name, each in policies.items()}
for name, curve in scores.items():
    print(f"{name:13}", *(f"{score.mean:6.1f} ± {score.half_width:4.1f}" for score in curve))
print("trained here − untrained:", scores["trained here"][1] - scores["untrained"][1])

# %% [markdown]
# The columns are 0 to 3 updates. The shipped policy had 150 iterations with twice the rollouts, and
# $\alpha = 0.01$ where ours has 0.1. MAML's authors recorded −40.4, −11.7, −3.3 and −3.2 on 40
# goals of their own.
#
# ## Where the papers and this chapter differ
#
# - MAML's paper and its code describe slightly different worlds: the paper has a squared distance,
#   and the code a plain one. We follow the code, which made the recorded returns. We keep the
#   papers' $\alpha = 0.1$, where that code has 0.5.
# - That code collects a fixed number of steps for each task, and we collect a fixed number of
#   rollouts. It has 40 tasks an iteration, and takes products with $F$ by finite differences.
# - Changing $\theta$ also changes which *first* rollouts are likely, and the surrogate ignores
#   that, as the original does. So nothing here rewards exploring for its own sake. Later methods,
#   E-MAML and ProMP, add the missing term.
#
# ## Take-away
#
# A sampled reward has no derivative, but its probability has. That gives the inner step, once a
# baseline has made it quiet enough to use. The outer step is measured by how far it moves
# behaviour, and not weights. With those two parts replaced, MAML is what it always was: a search
# for the start from which one step goes a long way.
#
# [Chapter 11](11_taml_in_navigation.ipynb) adds TAML's index to it, and asks whether plain
# pretraining would have done as well.
