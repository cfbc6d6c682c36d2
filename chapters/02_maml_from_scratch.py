# %% [markdown]
# # 2. MAML from scratch
#
# **Is there a starting point from which one gradient step solves a new task?** In chapter 1,
# descent from random weights did about as well as comparing pixels. *Model-agnostic meta-learning*
# (MAML; Finn, Abbeel and Levine, 2017) keeps the descent and learns the place where it starts. We
# build it on sine waves, where we can see everything that the network believes, and then take the
# same code to characters.
#
# You will learn to
#
# - write MAML's inner and outer loops in plain PyTorch;
# - say where the second derivative comes from, and what it buys;
# - tell MAML from first-order MAML, Reptile and ordinary training;
# - spot the way in which batch norm lets queries help each other.
#
# **You need** [chapter 1](01_few_shot_tasks.ipynb), the chain rule, and `torch.autograd.grad`.
# **Time:** about 50 minutes. The code runs in about a minute on a laptop.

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
import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, explore, plots, slider, use_style

use_style()
waves = mc.tasks.sinusoids(shots=10, queries=10)

# %% [markdown]
# ## Why not just train on everything?
#
# Each task is a wave, $y = A\sin(x - \varphi)$, with its own amplitude $A$ between 0.1 and 5 and
# phase $\varphi$ between 0 and $\pi$. The support set is ten points on it, and the loss is the mean
# squared error.
#
# The obvious plan is **joint training**: fit one network to all the waves at once, then fine-tune
# it on the new one. But at each $x$ the waves disagree, so the best that a single network can do is
# their average. It is trained to be good *as it is*, and nothing asks it to be easy to change.
#
# ## Two loops
#
# MAML asks exactly that. Call the starting weights $\theta$. For task $i$, the **inner loop** takes
# a gradient step on the support set. Its size $\alpha$ is the **inner rate**, `inner_lr` in code:
#
# $$\theta_i' = \theta - \alpha\,\nabla L_i^{\text{support}}(\theta).$$
#
# The **outer loop** changes $\theta$ so that the *adapted* weights do well on the queries, on
# average over a batch of $M$ tasks:
#
# $$\min_\theta\; \frac{1}{M}\sum_{i=1}^{M} L_i^{\text{query}}(\theta_i').$$
#
# So $\theta$ is never scored itself. It is scored by where one step takes it.
#
# An optimizer overwrites weights, and that would erase the path from $\theta$ to $\theta_i'$. So we
# treat the network as a function $f(\text{weights}, x)$, and make the adapted weights new tensors.

# %%
torch.manual_seed(0)
net = mc.models.MLP()  # 1 → 40 → 40 → 1, with ReLU
theta = dict(net.named_parameters())


def f(weights, x):
    return torch.func.functional_call(net, weights, x)


def query_loss_after_a_step(episode, alpha=0.01):
    support_loss = F.mse_loss(f(theta, episode.support_x), episode.support_y)
    slopes = torch.autograd.grad(support_loss, list(theta.values()), create_graph=True)
    adapted = {name: theta[name] - alpha * g for name, g in zip(theta, slopes, strict=True)}
    return F.mse_loss(f(adapted, episode.query_x), episode.query_y)


# %% [markdown]
# `create_graph=True` keeps the slopes differentiable, since they too depend on $\theta$. The outer
# loop is then ordinary training, with whole tasks in place of examples:

# %%
optimizer = torch.optim.Adam(net.parameters(), lr=0.005)
for step in range(50):
    batch = waves.train.sample(8, seed=step)
    loss = sum(query_loss_after_a_step(batch.task(i)) for i in range(8)) / 8
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

# %% [markdown]
# That is the whole algorithm. The library's `mc.MAML` is the same thing, and `meta_train` runs it
# on all the tasks of a batch at once. Let us make sure, by comparing the gradient that each of them
# gives to $\theta$, the **meta-gradient**. (A learner's `outcome` for an episode holds the
# `objective` that meta-training lowers.)

# %%
episode = waves.train.sample(1, seed=99).task(0)
library = mc.MAML(net, inner_lr=0.01, loss=F.mse_loss)

by_hand = torch.autograd.grad(query_loss_after_a_step(episode), list(net.parameters()))
by_library = torch.autograd.grad(library.outcome(episode).objective, list(net.parameters()))
torch.testing.assert_close(by_hand, by_library)
print("The meta-gradients agree.")

# %% [markdown]
# Now we train properly, with MAML and with joint training, which is MAML with no inner step. Both
# start from the same weights and see the same episodes.


# %%
def train_on_waves(kind, **settings):
    torch.manual_seed(0)
    learner = kind(mc.models.MLP(), inner_lr=0.01, loss=F.mse_loss, **settings)
    mc.meta_train(learner, waves.train, steps=1500, tasks_per_step=25)
    return learner.model


def descent(model, steps):
    """A learner that takes `steps` gradient steps from the weights of `model`."""
    return mc.MAML(model, inner_lr=0.01, inner_steps=steps, loss=F.mse_loss)


starts = {
    "MAML": train_on_waves(mc.MAML, inner_steps=1),
    "joint training": train_on_waves(mc.MAML, inner_steps=0),
}

# %% [markdown]
# Here is a new wave, and both networks after one step on its ten points. Set the steps to 0 to see
# where each one starts, then raise them. Change the wave. Last, push the amplitude past 5, beyond
# anything that they met in training.

# %% tags=["readme"]
grid = torch.linspace(-5, 5, 200)[:, None]
points = torch.tensor([-4.6, -3.7, -2.9, -1.6, -0.8, 0.3, 1.2, 2.4, 3.1, 4.3])[:, None]


def draw_wave(steps, amplitude, phase):
    support = points, amplitude * torch.sin(points - phase)
    names = ["joint training", "MAML"]
    curves = {name: descent(starts[name], steps).adapt(*support)(grid) for name in names}
    truth = amplitude * torch.sin(grid - phase)
    return plots.fits(grid, truth, support, curves, f"Inner steps taken: {steps}")


explore(
    draw_wave,
    steps=slider(0, 10, 1),
    amplitude=slider(0.5, 9.0, 4.0, step=0.5),
    phase=slider(0.0, 3.0, 0.4, step=0.2),
)

# %% [markdown]
# Before any step, neither network knows which wave is coming. After one, MAML has moved its whole
# curve most of the way to the right one, while the jointly trained network has barely responded.
# The same ten points and the same step size did both; only the start differs. With an amplitude far
# outside the training range, one step is no longer enough: what MAML learned is a prior about
# *these* tasks.
#
# ## A gradient through a gradient
#
# What did `backward` compute? By the chain rule, with $I$ for the identity matrix and $\nabla^2$
# for the matrix of second derivatives (the Hessian) of the support loss at $\theta$,
#
# $$\nabla_\theta\, L_i^{\text{query}}(\theta_i')
#   = \underbrace{\big(I - \alpha\,\nabla^2 L_i^{\text{support}}(\theta)\big)}
#     _{\partial\theta_i'/\partial\theta}\;
#     \nabla L_i^{\text{query}}(\theta_i').$$
#
# The right-hand factor says which way the adapted weights should move. The left one says how they
# respond when $\theta$ moves. Autograd never builds the Hessian; it only multiplies a vector by it,
# at the cost of one more pass back through the network.
#
# ### Exercise 2.1: The silent bug (5 minutes)
#
# This function, for a single weight, runs without complaint, and training with it even works to a
# degree. But it does not return MAML's gradient. Write a correct one.
#
# ```python
# def meta_gradient(theta, support_loss, query_loss, inner_lr):
#     (slope,) = torch.autograd.grad(support_loss(theta), theta)
#     adapted = theta - inner_lr * slope
#     return torch.autograd.grad(query_loss(adapted), theta)[0]
# ```


# %%
def meta_gradient(theta, support_loss, query_loss, inner_lr): ...


check("meta-gradient", meta_gradient)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `adapted` depends on `theta` along two paths. Does autograd know about both?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def meta_gradient(theta, support_loss, query_loss, inner_lr):
#     (slope,) = torch.autograd.grad(support_loss(theta), theta, create_graph=True)
#     adapted = theta - inner_lr * slope
#     return torch.autograd.grad(query_loss(adapted), theta)[0]
# ```
# </details>
#
# ## Two cheaper relatives
#
# Made on purpose, that bug has a name. **First-order MAML** drops the left-hand factor, and
# applies the query gradient at $\theta_i'$ straight to $\theta$.
#
# **Reptile** (Nichol, Achiam and Schulman, 2018) needs no queries at all. It takes several inner
# steps on each task, and moves $\theta$ a little towards where they ended:
# $\theta \leftarrow \theta + \beta\,\text{mean}_i(\theta_i' - \theta)$.
#
# ### Exercise 2.2: Reptile's update (3 minutes)
#
# `theta` is a vector of weights, and `adapted` has one row of adapted weights for each task. Return
# the new $\theta$, with $\beta$ = `outer_lr`.


# %%
def reptile_update(theta, adapted, outer_lr): ...


check("reptile-update", reptile_update)

# %% [markdown]
# <details><summary>Hint</summary>
#
# With `outer_lr` at 1 the result is the mean of the rows; at 0 it is `theta`.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def reptile_update(theta, adapted, outer_lr):
#     return theta + outer_lr * (adapted - theta).mean(0)
# ```
# </details>
#
# Are these rough ways to reach the same $\theta$? A problem with one weight settles it. Let task
# $i$ have the loss $\tfrac12 a_i(\theta - c_i)^2$ on both support and queries: a bowl with its
# bottom at $c_i$ and curvature $a_i$. Each inner step multiplies the distance to $c_i$ by
# $1 - \alpha a_i$, so $k$ steps leave the fraction $q_i = (1 - \alpha a_i)^k$ of it:
#
# $$\theta_i' - c_i = q_i\,(\theta - c_i).$$
#
# Every method's gradient then has the form $w_i(\theta - c_i)$, a pull towards $c_i$ of strength
# $w_i$. Training comes to rest where the pulls cancel, at $\theta = \sum w_i c_i / \sum w_i$.
#
# | Method | Its gradient for task $i$ | Strength $w_i$ |
# |---|---|---|
# | Joint training | the slope at $\theta$ | $a_i$ |
# | Reptile | $\theta - \theta_i'$ | $1 - q_i$ |
# | First-order MAML | the slope at $\theta_i'$ | $a_i q_i$ |
# | MAML | that slope, times $\partial\theta_i'/\partial\theta$ | exercise 2.3 |
#
# We can also find the four resting points by experiment. A one-weight model $\theta x$, fitted to
# the single point $(x, cx)$, has the squared error $x^2(\theta - c)^2$, which is our bowl when
# $x^2 = a/2$. We follow each learner's gradient on three such tasks.

# %%
curvatures, centres = torch.tensor([1.0, 2.0, 4.0]), torch.tensor([-1.0, 0.5, 2.0])
bowls = [
    mc.tasks.Episodes(support_x=x, support_y=c * x, query_x=x, query_y=c * x, classes=None)
    for x, c in zip((curvatures / 2).sqrt().view(3, 1, 1), centres, strict=True)
]


def comes_to_rest(kind, **settings):
    learner = kind(torch.nn.Linear(1, 1, bias=False), inner_lr=0.1, loss=F.mse_loss, **settings)
    optimizer = torch.optim.SGD(learner.parameters(), lr=0.2)
    for _ in range(60):
        optimizer.zero_grad()
        sum(learner.outcome(bowl).objective for bowl in bowls).backward()
        optimizer.step()
    return learner.model.weight.item()


resting = {
    "MAML": comes_to_rest(mc.MAML, inner_steps=3),
    "first-order MAML": comes_to_rest(mc.MAML, inner_steps=3, first_order=True),
    "Reptile": comes_to_rest(mc.Reptile, inner_steps=3),
    "joint training": comes_to_rest(mc.MAML, inner_steps=0),
}
plots.quadratics(curvatures, centres, resting)

# %% [markdown]
# Four methods, four answers. Joint training is drawn to the steep bowl on the right, where being
# wrong costs most. MAML leans the other way. Three steps cover four fifths of the way down the
# steep bowl but only a quarter of the shallow one, so it gives the head start to the task that
# needs it. The cheaper methods land in between: they do not reach MAML's answer slowly, they reach
# another.
#
# ### Exercise 2.3: Where MAML rests (6 minutes)
#
# Fill in the last row of the table, and return MAML's resting point. `curvatures` and `centres` are
# tensors with one value for each task.


# %%
def resting_point(curvatures, centres, inner_lr, steps): ...


check("resting-point", resting_point)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Put $\theta_i' - c_i = q_i(\theta - c_i)$ into the loss, and differentiate with respect to
# $\theta$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def resting_point(curvatures, centres, inner_lr, steps):
#     q = (1 - inner_lr * curvatures) ** steps
#     strengths = curvatures * q**2
#     return (strengths * centres).sum() / strengths.sum()
# ```
# </details>
#
# Back to the waves. We train the two relatives on the same episodes, then let all four starts take
# up to ten steps on test waves.

# %%
starts["first-order MAML"] = train_on_waves(mc.MAML, inner_steps=1, first_order=True)
starts["Reptile"] = train_on_waves(mc.Reptile, inner_steps=5)

step_counts = [0, 1, 2, 5, 10]
errors = {
    name: [mc.evaluate(descent(model, steps), waves.test, episodes=160) for steps in step_counts]
    for name, model in starts.items()
}
plots.score_curves(step_counts, errors)

# %% [markdown]
# At zero steps MAML is no better than joint training, and first-order MAML is worse. Nobody scored
# those starting points, so nothing obliges them to be good. The error collapses at the first step,
# the one that MAML was trained for, and goes on falling after it. Both cheaper methods also find a
# start that adapts. To compare two of them, subtract their scores as in chapter 1; a negative
# difference favours MAML.

# %%
for steps, ours, theirs in zip(step_counts, errors["MAML"], errors["Reptile"], strict=True):
    gap = ours - theirs
    print(
        f"{steps:2} steps: MAML's error minus Reptile's is {gap.mean:+.2f} ± {gap.half_width:.2f}"
    )

# %% [markdown]
# This is one seed, with one set of rates for all, so it does not rank the methods at their best.
#
# ## Characters
#
# "Model-agnostic" means that nothing above depended on the network or the loss. For characters we
# swap in a convolutional network and the default loss, cross-entropy. Watch the validation classes
# as it trains.

# %%
characters = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=1)
torch.manual_seed(0)
reader = mc.MAML(mc.models.Conv4(ways=5, filters=32), inner_lr=1.0, transductive=True)
history = mc.meta_train(
    reader, characters.train, steps=300, tasks_per_step=8, validation=characters.validation
)
plots.histories({"MAML": history})

# %% [markdown]
# The validation points rise with the training curve, so what is being learned carries over to new
# classes.
#
# We slipped in one setting, `transductive=True`. This network uses *batch norm*, which standardises
# each feature by its mean and spread over a batch. Which batch? The MAML paper's code uses whatever
# is passing through, so the five queries are standardised *together*, and each one's answer depends
# on the other four. A learner that looks at the queries as a group is called **transductive**.
#
# Our five queries are always one of each class, so the group holds a clue: no two share an answer.
# Someone with a single image to classify has no such clue. An **inductive** learner answers each
# query alone; here it does so by reusing the support set's mean and spread. Let us score the same
# weights both ways.

# %%
together = mc.evaluate(reader, characters.test)
alone = mc.evaluate(mc.MAML(reader.model, inner_lr=1.0), characters.test)
print(together, alone, together - alone, sep="\n")

# %% [markdown]
# The same weights, on the same episodes, score higher when the queries come together. Part of that
# gap is habit, since this network was trained that way, but it shows that the two kinds of score
# cannot be compared. This library is inductive unless you ask, and each score says which it was.
#
# Our run was short. These longer ones, with 64 filters, were recorded on real Omniglot. The last is
# the network that you met in chapter 1. `make record ARGS="NAME --afresh"` repeats one, in 10 to 40
# minutes of one core.

# %%
for name in ["transductive-short", "transductive-long", "omniglot-maml"]:
    print(name, mc.results.summary(mc.results.recorded(name)[0]), sep="\n  ")

# %% [markdown]
# ## Where the papers and this chapter differ
#
# - The TAML paper quotes 98.7 ± 0.4% for MAML on this problem. That figure is transductive, and
#   comes from 60,000 steps of 32 tasks.
# - MAML's code uses an inner rate of 0.4 on a loss that is *summed* over the five classes. Our loss
#   is a mean, so the same step would be `inner_lr=2.0` here.
# - It runs Adam at a constant 0.001. `meta_train` starts higher and lowers the rate to zero along a
#   cosine, which suits short runs, and it clips unusually large meta-gradients.
# - Our Reptile hands $\theta - \theta'$ to Adam as if it were a gradient, and adapts by plain
#   descent. Its authors use the update of exercise 2.2, and on images adapt with Adam.
#
# ## Take-away
#
# MAML trains a starting point by the loss *after* adapting, which takes a gradient through a
# gradient. Dropping the second derivative is cheaper, and changes where training ends. Nothing in
# the objective says how the starting point itself should behave, and that freedom is the subject of
# [chapter 3](03_entropy_taml.ipynb).
