# %% [markdown]
# # 4. Task bias as inequality: Lorenz and Theil
#
# **Does MAML's starting point treat its tasks alike?** Entropy could catch a classifier with
# opinions, but a wave has no classes to be sure of. What every task has is a loss. TAML's second
# idea is to read each task's loss under the initial model as an *income*, and to call the model
# biased when those incomes are unequal. Economists have measured that for a century, so we borrow
# their tools. We shall make the start much more equal, and then look at the bill.
#
# You will learn to
#
# - draw a Lorenz curve, and compute the Theil index;
# - add an index to MAML, and say why it ties a step's tasks together;
# - split inequality into a part between groups of tasks and a part within them;
# - notice when equality was bought by getting worse;
# - read a study: tuning, seeds, the worst tenth and calibration.
#
# **You need** [chapter 2](02_maml_from_scratch.ipynb), and entropy from [chapter
# 3](03_entropy_taml.ipynb).
# **Time:** about 50 minutes. The code runs in under a minute on a laptop.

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
from metacourse.inequality import theil

use_style()
waves = mc.tasks.sinusoids(shots=10, queries=10)

# %% [markdown]
# ## Who bears the loss?
#
# Write $\ell_i = L_i^{\text{query}}(\theta)$ for task $i$'s **initial loss**: its query loss under
# the starting weights, with no inner step. MAML never looks at it. We do, for 2,000 new waves.
#
# (`train` adds this chapter's term with a weight $\lambda$. At 0 it is plain MAML, and the term is
# only logged.)


# %%
def new_learner():
    torch.manual_seed(0)
    return mc.MAML(mc.models.MLP(), inner_lr=0.01, loss=F.mse_loss)


learners, histories, initial = {}, {}, {}  # each by λ
test, amplitudes = waves.test.sample(2000), waves.test.waves(2000).amplitude


def start(learner, x):
    """What the initial model predicts at x."""
    return learner.initial_predictor(x)(x).detach().cpu()


def train(weight):
    learner = learners[weight] = new_learner()
    histories[weight] = mc.meta_train(learner, waves.train, 1000, 25, mc.Inequality(theil, weight))
    initial[weight] = (start(learner, test.query_x) - test.query_y).square().mean((1, 2))


train(0)
plots.loss_inequality(amplitudes, initial[0], "MAML")

# %% [markdown]
# The start is far from even-handed. Some waves find it almost right already, and others, mostly
# tall ones, begin with many times the usual loss.
#
# The right-hand picture is the economists' way to see this. Line the tasks up from the easiest to
# the hardest, walk along the line, and plot the part of the total loss that you have passed. That
# is the **Lorenz curve**. If all losses were equal, half of the tasks would bear half of the loss,
# and the curve would be the diagonal. The more it sags, the more the loss is concentrated on a few.
#
# One thing is upside down, and stays so through the next chapters: people want income, and tasks
# do not want loss. The "rich" at the right-hand end are the tasks that are worst off.
#
# ## From a curve to a number
#
# To train on inequality we need one differentiable number, an **index**. Chapter 3 has the
# ingredients. Among $M$ tasks, the fractions $p_i = \ell_i / \sum_j \ell_j$ are positive and add up
# to 1, like probabilities. Their entropy $H(p)$ is largest, $\ln M$, when they are equal. The
# **Theil index** is the shortfall:
#
# $$T = \ln M - H(p) = \frac{1}{M}\sum_{i=1}^{M} r_i \ln r_i,
#   \qquad r_i = M p_i = \frac{\ell_i}{\bar\ell}.$$
#
# Here $\bar\ell$ is the mean loss, and we call $r_i$ the task's **share**: 1 is a fair share, and 2
# is twice that. The shares are the slopes of the Lorenz curve. $T$ is 0 when they are all 1, and
# reaches $\ln M$ when a single task bears everything.
#
# ### Exercise 4.1: The Theil index (5 minutes)
#
# `losses` is a vector. Return $T$ as a tensor that autograd can follow. A loss of exactly 0 is
# allowed, and adds nothing to the sum.


# %%
def my_theil(losses): ...


check("theil", my_theil)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.xlogy(a, b)` is $a \ln b$, but gives 0 where $a$ is 0.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_theil(losses):
#     shares = losses / losses.mean()
#     return torch.xlogy(shares, shares).mean()
# ```
#
# At a loss of 0 its gradient is still not finite. The library's `theil` takes care of that too.
# </details>
#
# What would gradient descent on $T$ do to the losses? Each one appears in its own share, and
# through $\bar\ell$ in everybody else's. Adding both effects gives the slope
#
# $$w_i = \frac{\partial T}{\partial \ell_i} = \frac{\ln r_i - T}{M\,\bar\ell}.$$
#
# Descent moves $\ell_i$ along $-w_i$, which we call the **push** on the task. A task with a large
# share is pushed down, as we would hope. A task with a small one is pushed *up*, and the smaller
# its share, the harder. The push changes sign at $\ln r_i = T$, somewhat above the mean.
#
# Here are five tasks. First lower the hardest one's loss, and watch the index and the curve. Then
# put it back, and try this: **can you halve the index without helping any task?**


# %%
def draw_five(hardest, multiply_all, add_to_all):
    five = multiply_all * torch.tensor([0.5, 1.0, 2.0, 3.0, hardest]) + add_to_all
    return plots.theil_pushes(five, top=max(12, five.max().item()))


explore(
    draw_five,
    hardest=slider(3.0, 8.0, 8.0, step=0.5),
    multiply_all=slider(0.5, 1.5, 1.0, step=0.25),
    add_to_all=slider(0.0, 4.0, step=0.5),
)

# %% [markdown]
# Multiplying alone changes neither the index nor the curve, since it leaves the shares as they
# were. An index is **scale-free**: a country is no more unequal in cents than in euros. But adding
# the same amount to every loss brings all the shares closer to 1. Every task is worse off, and the
# index applauds. Keep that in mind.
#
# ## The objective
#
# Inequality TAML adds an index $I$ of the *initial* losses to MAML's mean loss *after* the step:
#
# $$\min_\theta\; \frac{1}{M}\sum_{i=1}^{M} L_i^{\text{query}}(\theta_i')
#   \;+\; \lambda\, I(\ell_1, \dots, \ell_M).$$
#
# The hope is that a start which favours no training task will be a better start for a new one. In
# this chapter $I$ is $T$; the next four try others.
#
# ### Exercise 4.2: The term that did nothing (4 minutes)
#
# `before` and `after` hold each task's query loss under $\theta$ and $\theta_i'$. This objective
# treats the index as chapter 3 treated entropy. It runs, and whatever the weight, it trains exactly
# as MAML does. Say why, and repair it.
#
# ```python
# def objective(before, after, weight):
#     tasks = range(len(before))
#     return sum(after[i] + weight * theil(before[i : i + 1]) for i in tasks) / len(tasks)
# ```


# %%
def objective(before, after, weight): ...


check("inequality-objective", objective)

# %% [markdown]
# <details><summary>Hint</summary>
#
# How unequal is a country with one inhabitant?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def objective(before, after, weight):
#     return after.mean() + weight * theil(before)
# ```
# </details>
#
# The index **couples** the tasks of a step. Whether a task is pushed up or down depends on the
# company it is in, so we must know all $M$ losses before we can ask for a gradient. Calling
# `backward` task by task, as many MAML programs do, loses the term. Here are five whole steps in
# plain PyTorch, beside five of the library's.

# %%
by_hand, ours = new_learner(), []
optimizer = torch.optim.Adam(by_hand.parameters(), lr=0.005)
for step in range(5):
    batch = waves.train.sample(8, seed=(0, step))  # the episodes that meta_train draws
    before, after = [], []
    for task in map(batch.task, range(8)):
        adapted = by_hand.adapt(task.support_x, task.support_y)
        before.append(F.mse_loss(by_hand.model(task.query_x), task.query_y))
        after.append(F.mse_loss(adapted(task.query_x), task.query_y))
    shares = torch.stack(before) / torch.stack(before).mean()
    total = torch.stack(after).mean() + 10 * (shares * shares.log()).mean()
    optimizer.zero_grad()
    total.backward()
    optimizer.step()
    ours.append(total.item())

plain_adam = {"schedule": "constant", "clip": None, "progress": False}
library = mc.meta_train(new_learner(), waves.train, 5, 8, mc.Inequality(theil, 10), **plain_adam)
torch.testing.assert_close(ours, library.objective, rtol=0.01, atol=0)
print("by hand", *(f"{value:.3f}" for value in ours))
print("library", *(f"{value:.3f}" for value in library.objective))

# %% [markdown]
# Each step's objective depends on the updates before it, so the gradients agree as well. When the
# tasks do not fit in memory together, the library measures all the $\ell_i$ first, and then adds up
# $\nabla I = \sum_i w_i \nabla \ell_i$ a few tasks at a time.
#
# ## Between groups, and within them
#
# Where does the inequality come from? The first figure suggests amplitude, and Theil's index can
# say how much. Sort the tasks into groups, and let group $g$ have the mean loss $\bar\ell_g$. A
# share is then a product of two comparisons, the group with everyone and the task with its group,
# and the logarithm turns the product into a sum:
#
# $$\ln r_i = \ln\frac{\bar\ell_g}{\bar\ell} + \ln\frac{\ell_i}{\bar\ell_g}
#   \qquad\Longrightarrow\qquad
#   T = T_{\text{between}} + \underbrace{\sum_g s_g\, T_g}_{T_{\text{within}}}.$$
#
# $T_{\text{between}}$ is the index that would remain if every task had its group's mean loss. $T_g$
# is the index inside group $g$, and $s_g$ is that group's part of the total loss. Nothing is left
# over, which is why economists use this index to ask how much of the world's inequality lies
# between countries. Our countries are five bands of amplitude.

# %%
groups = amplitudes.long().clamp(max=4)  # 0 to 1, 1 to 2, ..., 4 to 5


def between_and_within(losses):
    means = torch.stack([losses[groups == group].mean() for group in range(5)])
    between = theil(means[groups])
    return between, theil(losses) - between


between, within = between_and_within(initial[0])
print(f"MAML: Theil {theil(initial[0]):.3f} = {between:.3f} between + {within:.3f} within")

# %% [markdown]
# More than half of the inequality lies between the bands. The rest comes from the phase, from the
# range of amplitudes in a band, and from the luck of which ten points were the queries.
#
# ### Exercise 4.3: Nothing left over (6 minutes)
#
# We took the within part by subtraction, on trust. Compute $\sum_g s_g T_g$ directly. `groups`
# holds a whole number for each task, and the groups may differ in size. Then try your function on
# `initial[0]`, the 2,000 initial losses at $\lambda = 0$, and `groups`: it should give the within
# part above.


# %%
def theil_within(losses, groups): ...


check("theil-within", theil_within)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `losses[groups == g]` is one group. Its weight is its part of the *loss*, so a few hard tasks can
# outweigh many easy ones.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def theil_within(losses, groups):
#     parts = [losses[groups == g] for g in groups.unique()]
#     return sum(part.sum() / losses.sum() * theil(part) for part in parts)
# ```
# </details>
#
# ## Equality, and its price
#
# Now we train with the term, at $\lambda = 1$ and at a heavy $\lambda = 10$, from the same weights
# and on the same episodes. Before you run it, guess: to close the gap between the bands, will the
# tall waves get better or the low ones worse?

# %%
train(1)
train(10)
parts = {weight: between_and_within(values) for weight, values in initial.items()}
plots.theil_parts(parts, initial, groups)

# %% [markdown]
# On the left, a success. At $\lambda = 1$ the index falls, and most of the fall is between the
# bands. At $\lambda = 10$ hardly any inequality is left.
#
# On the right, the bill. At $\lambda = 1$ the low waves got much worse, and the tall ones changed
# little. At $\lambda = 10$ *every* band is worse off than MAML's worst. The training logs show it
# too, provided that you look at `history.initial_loss` beside `history.index`.

# %%
grid = torch.linspace(-5, 5, 200)[:, None]
starts = {weight: start(learner, grid) for weight, learner in learners.items()}
plots.index_and_level(histories, grid, starts, waves.test.waves(25)(grid))

# %% [markdown]
# The network has found the slider "add to all". It must give one curve for all the waves, and
# they disagree, so it cannot come close to all the tall ones. But it can move *away* from all of
# them. A curve that is shifted by a large $d$ adds about $d^2$ to every squared error, and the
# shares close in on 1. The index has no objection, since it cannot see the level of the losses.
# **Equality can be bought by getting worse.**
#
# That need not be a disaster. Nobody uses the initial model, and an offset is an easy thing for a
# gradient step to work on. What counts is the error after the step:

# %%
scores = {weight: mc.evaluate(learner, waves.test) for weight, learner in learners.items()}
for weight, score in scores.items():
    print(
        f"λ = {weight:2}: initial loss {initial[weight].mean():5.2f}, after one step "
        f"{score.mean:.2f} ± {score.half_width:.2f}, worst tenth {score.worst_tenth:.2f}"
    )

# %% [markdown]
# The step repairs most of the damage, but at $\lambda = 10$ far from all of it. The last column is
# the **worst tenth**, the mean over the 10% of test tasks that ended worst. A method that is about
# fairness might lose on the mean and win there. Here it does not.
#
# ## Does it help?
#
# We chose those weights to make the effect visible, and ran one seed. A fair trial needs a
# **study** like chapter 3's, which follows three rules.
#
# 1. **Equal tuning.** Every method gets seven tries on the validation split: first the inner rate
#    $\alpha$, then $\lambda$. A method with no $\lambda$ spends all seven on $\alpha$.
# 2. **Fresh seeds.** The best try is trained again with new seeds, and only then tested.
# 3. **Pairs.** For each seed the methods share their episodes, so we subtract MAML's score seed by
#    seed. An interval that covers 0 is not a finding.
#
# Two of chapter 3's rivals run too, the L2 penalty and the zero head, in case any restraint would
# do. These results are recorded. `metacourse study sinusoids` repeats them, in about an hour of one
# core.

# %%
methods = ["MAML", "MAML+L2", "zero head", "Theil"]
on_waves = mc.studies.recorded("sinusoids")
plots.comparison(on_waves, methods, ["score", "worst_tenth"])

# %% [markdown]
# Theil's error is about 5% below MAML's, its worst tenth is better too, and both intervals miss 0.
# Before we cheer, let us see what the tuning chose, and how equal the starts became.


# %%
def starts_in(study):
    table = study.summary("initial_theil").set_index("method").loc[methods]
    table = table[["inner_lr", "weight", "mean"]].set_axis(["α", "λ", "Theil at θ"], axis=1)
    return table.round(4).fillna(0)


starts_in(on_waves)

# %% [markdown]
# Validation picked $\lambda = 0.1$, so weak that the index fell only from 0.40 to 0.39. It is hard
# to credit the gain to equality when there is hardly more of it. And the methods differ in a second
# way: Theil's tuning chose $\alpha = 0.01$ and MAML's a larger rate, on the evidence of one seed.
# The study compares two tuned *methods*, and cannot say which difference did it. Chapter 5 adds a
# control.
#
# Next, real Omniglot with fixed labels, where entropy TAML helped (`metacourse study fixed-labels`,
# hours on a laptop). For a classifier we also report chapter 3's calibration error.

# %%
on_characters = mc.studies.recorded("fixed-labels")
plots.comparison(on_characters, methods, ["score", "worst_tenth", "calibration_error"])

# %%
starts_in(on_characters)

# %% [markdown]
# Theil cannot be told from MAML on any of the three. The plain L2 penalty gains about a point of
# accuracy, at some cost in calibration.
#
# The table suggests why the index had little to offer: MAML's initial losses are already a hundred
# times more equal than on waves. This model *is* biased, since it has memorised its training
# classes. But it has memorised them for all training tasks alike, and an index sees only
# differences between tasks. A bias that they all share is invisible to it.
#
# ## Where the paper and this chapter differ
#
# - The paper spells the name "Thiel". The index is Henri Theil's.
# - Its Algorithm 1 can be read as taking the initial losses on the support set or on the queries.
#   We use the queries, as its Meta-LSTM experiment does. `mc.Inequality(theil, examples="support")`
#   is the other reading.
# - It reports clear gains for Theil on Omniglot with shuffled labels: 92.61 ± 0.46% at 20-way
#   1-shot, against 90.81 ± 0.5% for its own run of MAML. Our runs are 5-way and far shorter, so
#   they neither confirm nor refute that.
# - It has no sinusoids, no Lorenz curves and no decomposition. It reports neither its $\lambda$ nor
#   what happened to the initial losses.
# - The index of a step's $M$ tasks is not that of all tasks. It tends to be smaller, and is at most
#   $\ln M$. The paper uses from 4 to 32 tasks a step; keep $M$ fixed when you compare.
#
# ## Take-away
#
# Inequality TAML asks the initial model to do equally well on all of a step's tasks, and needs
# nothing but their losses. The Theil index measures that, and splits exactly into parts between and
# within groups. But it sees only shares, so doing equally *badly* satisfies it too: always log the
# mean initial loss beside it. In our studies, tuning kept the term weak, and we found no gain that
# we could credit to equality.
#
# Among our five tasks, Theil pushed hardest on the easiest. Would an index that watches the hard
# tasks do better? [Chapter 5](05_generalized_entropy.ipynb) has a dial for that.
