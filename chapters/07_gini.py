# %% [markdown]
# # 7. Gini: a push that never fades
#
# **When the tasks are nearly equal, should the penalty let go?** Every index so far does. The Gini
# index, the one that you meet in the news, does not: it leans on a gap of a thousandth as hard as
# on a gap of a half. We find the reason by writing one number in three ways, and then see what it
# does to the meaning of $\lambda$.
#
# You will learn to
#
# - compute the Gini index from pairs, from an area and from ranks;
# - give tied tasks the same gradient, without a table of all pairs;
# - tell a penalty that shrinks gaps from one that closes them;
# - predict when a $\lambda$ that suits Theil will be too strong for Gini.
#
# **You need** the Lorenz curve and the push of [chapter 4](04_lorenz_and_theil.ipynb), and the
# levelling down of [chapter 6](06_atkinson.ipynb).
# **Time:** about 45 minutes. The code runs in under a minute on a laptop.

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
import pandas as pd
import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
indices = {"Theil": mc.inequality.theil, "Gini": mc.inequality.gini}

# %% [markdown]
# ## A bowl and a corner
#
# Start with the smallest case: two tasks, with the losses $1 - d$ and $1 + d$.

# %%
plots.corner_and_bowl(indices)

# %% [markdown]
# Theil is a bowl, close to $d^2/2$. Near the bottom it is flat, and its push fades to nothing. Any
# smooth index must do the same, since a smooth function has no slope at its minimum. Gini is
# $|d|/2$, a corner. Its push keeps its strength all the way in, and then flips.
#
# To see what that means for training, let the rest of the objective prefer some gap $d_0 > 0$, and
# hold $d$ there like a spring. Together with the penalty, we minimise
#
# $$\tfrac12 (d - d_0)^2 + \lambda\, I(d).$$
#
# ### Exercise 7.1: Where the gap comes to rest (5 minutes)
#
# Return the best $d$ for $I = |d|/2$ and for $I = d^2/2$, in that order, with $d_0$ = `wanted` and
# $\lambda$ = `weight`. This one needs a pencil.


# %%
def resting_gaps(wanted, weight): ...


check("resting-gaps", resting_gaps)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Suppose that $d > 0$, and set the slope to zero. What if the answer comes out negative?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def resting_gaps(wanted, weight):
#     return max(0, wanted - weight / 2), wanted / (1 + weight)
# ```
# </details>
#
# The bowl *divides* the gap by something, so no finite $\lambda$ closes it. The corner *subtracts*
# from it, and closes any gap below $\lambda/2$ completely. If you know ridge regression and the
# lasso, you have met this pair before: one shrinks weights, and the other sets small ones to zero.
#
# ## One number, three ways
#
# Where does the corner come from? Here are six tasks, two of them tied.

# %%
six = torch.tensor([3.0, 1.0, 12.0, 2.0, 2.0, 6.0])
plots.three_ginis(six)

# %% [markdown]
# ### As pairs
#
# Draw two tasks at random, perhaps the same one twice. How far apart are their losses, on average,
# compared with the mean loss? Half of that is the **Gini index**:
#
# $$G = \frac{1}{2\,\bar\ell}\cdot\frac{1}{M^2}\sum_{i=1}^{M}\sum_{j=1}^{M} |\ell_i - \ell_j|.$$
#
# The table on the left holds all 36 gaps. The other indices compare each task with the mean; this
# one compares each with every other, by an absolute value, and there is the corner. The half keeps
# $G$ below 1: when one task has all the loss, it is $1 - 1/M$.


# %%
def gini_from_pairs(losses):
    return (losses[:, None] - losses).abs().mean() / (2 * losses.mean())


print(f"by hand {gini_from_pairs(six):.4f}, library {mc.inequality.gini(six):.4f}")

# %% [markdown]
# ### As an area
#
# The middle picture is the Lorenz curve: the part of all loss that the easiest tasks hold. Equal
# losses would follow the diagonal, and $G$ is **twice the shaded area** between the two. That is
# hardly obvious. Check it first, and we will prove it afterwards.
#
# ### Exercise 7.2: Measure the area (5 minutes)
#
# Return $G$ from the Lorenz curve of `losses`, which come in no particular order.


# %%
def gini_from_area(losses): ...


check("gini-from-area", gini_from_area)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The curve has $M + 1$ points, $1/M$ apart, and the first is at height 0. `torch.trapezoid` gives
# the area under it. The area under the diagonal is a half.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def gini_from_area(losses):
#     held = losses.sort().values.cumsum(0) / losses.sum()
#     curve = F.pad(held, (1, 0))
#     under = torch.trapezoid(curve, dx=1 / len(losses))
#     return 1 - 2 * under
# ```
# </details>
#
# ### As ranks
#
# Each gap in the table is a larger loss minus a smaller one. So $\ell_i$ is added once for every
# task below it, and subtracted once for every task above. Call the balance its **net rank**,
#
# $$k_i = (\text{tasks with a lower loss}) - (\text{tasks with a higher loss}),$$
#
# which the picture on the right shows. The table holds every pair twice, which cancels the half:
#
# $$G = \frac{1}{M}\cdot\frac{\sum_i k_i\,\ell_i}{\sum_i \ell_i}.$$
#
# Now the area. Sort the losses, so that without ties $k_i = (i - 1) - (M - i)$. Task $i$ lifts the
# Lorenz curve by its part of the total, over half of its own strip and all of the $M - i$ strips to
# its right. So the area under the curve is $\sum_i \ell_i\,(M - i + \tfrac12) / (M \sum_i \ell_i)$.
# Take twice that from 1, and each $\ell_i$ is left with the factor $M - 2(M - i + \tfrac12)$, which
# is $k_i$. All three are one number.
#
# Ranks need only a sort, where the table for a million losses would fill four terabytes. Here is
# the usual way to write it. We ask it, and the definition, for the gradient at four *equal* losses.


# %%
def gini_from_sorting(losses):
    M = len(losses)
    net_ranks = 2 * torch.arange(1, M + 1) - M - 1
    return (net_ranks * losses.sort().values).sum() / (M * losses.sum())


for form in [gini_from_pairs, gini_from_sorting]:
    slopes = torch.func.grad(form)(torch.ones(4))
    print(f"{form.__name__:17}  G of the six {form(six):.4f}, gradient at equality {slopes}")

# %% [markdown]
# The values agree, ties and all. The gradients do not. The sort had to put the equal losses in some
# order, and the formula took that order seriously: it pushes identical tasks *apart*, according to
# where they stood in the batch. At a corner several slopes are defensible, but only one treats the
# tasks alike. Nor are exact ties far-fetched: a network whose last layer starts at zero gives every
# classification task the loss $\ln N$.
#
# ### Exercise 7.3: Be fair to ties (8 minutes)
#
# Return $G$ with the value *and the gradient* of `gini_from_pairs`, but build no $M \times M$
# table.


# %%
def gini_from_ranks(losses): ...


check("gini-from-ranks", gini_from_ranks)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Go back to the definition of $k_i$, and count. In a sorted tensor,
# `torch.searchsorted(ordered, ordered)` gives the number of values strictly below each one. With
# `right=True` it counts the equal ones too.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def gini_from_ranks(losses):
#     M, ordered = len(losses), losses.sort().values
#     below = torch.searchsorted(ordered, ordered)
#     above = M - torch.searchsorted(ordered, ordered, right=True)
#     return ((below - above) * ordered).sum() / (M * losses.sum())
# ```
# </details>
#
# That is how `mc.inequality.gini` does it.
#
# ## Only the order matters
#
# A small change in a loss changes no ranks, so the third form is easy to differentiate. Here is the
# result, beside chapter 4's for the Theil index $T$, with the shares $r_i = \ell_i/\bar\ell$:
#
# $$w_i^{\text{Gini}} = \frac{k_i/M - G}{M\,\bar\ell}, \qquad
#   w_i^{\text{Theil}} = \frac{\ln r_i - T}{M\,\bar\ell}.$$
#
# They have the same shape. But where Theil asks *how far* a task is from the mean, Gini asks only
# *how many* tasks it is ahead of. And however close the losses are, somebody comes first and
# somebody last.
#
# Try it; on each bar, Theil's arrow is the left one. Lower `spread`, which draws all the losses
# towards 2: whose arrows survive? Then set `spread` to 1, and walk task 3 from one end to
# the other. Theil's push on it changes smoothly. When does Gini's change?


# %%
def draw_ranks(spread, task_3):
    losses = 2 + spread * (torch.tensor([0.5, 1.25, task_3, 2.5, 3.5]) - 2)
    return plots.pushes(losses, indices, top=4.0)


explore(
    draw_ranks,
    spread=choice([1.0, 0.3, 0.1, 0.01, 0.0], value=0.3),
    task_3=slider(0.25, 4.0, 2.25, step=0.125),
)

# %% [markdown]
# At a spread of 0.01 you cannot see that the bars differ, yet Gini's push, whose size is given
# under the picture, is as strong as ever. Only at exactly 0 does it vanish. As task 3 walks, its
# push drifts a little, with $G$ and the mean, and jumps each time that it passes another task. So
# Gini is calm about outliers, since last is last by any margin, and tireless about trifles.
#
# We can put a number on it. The values $k_i/M$ are spread evenly from about $-1$ to 1, so their
# standard deviation is about $1/\sqrt3$. That of $\ln r_i$ is roughly the losses' **coefficient of
# variation**, CV, their standard deviation divided by their mean. So
#
# $$\frac{\text{Gini's push}}{\text{Theil's push}} \approx \frac{1}{\sqrt3\;\mathrm{CV}}.$$
#
# When losses differ by half their size, the two indices are about equally strong. When they differ
# by 5%, Gini is more than ten times stronger.
#
# ## One λ, two meanings
#
# This course has tasks of both kinds. Waves really differ: a tall one has many times the initial
# loss of a flat one. Characters with shuffled labels do not: as chapter 3 proved, no initial model
# can know their answers, and unless it has loud opinions, every loss is near $\ln 5$. We train
# plain MAML on each, and test the rule of thumb on its initial losses.

# %%
waves = mc.tasks.sinusoids(shots=10, queries=10)
characters = mc.tasks.omniglot_or_glyphs(labels="shuffled", train_classes=50)


def train(tasks, term=None):
    torch.manual_seed(0)
    if tasks is waves:
        learner = mc.MAML(mc.models.MLP(), inner_lr=0.01, loss=F.mse_loss)
        mc.meta_train(learner, tasks.train, 1000, tasks_per_step=25, regularizer=term)
    else:
        learner = mc.MAML(mc.models.Conv4(ways=5, filters=16), inner_lr=1.0, transductive=True)
        mc.meta_train(learner, tasks.train, 200, tasks_per_step=8, regularizer=term)
    return learner


@torch.no_grad()
def initial_losses(learner, tasks):
    batch = tasks.train.sample(200, seed=1)
    episodes = zip(batch.support_x, batch.query_x, batch.query_y, strict=True)
    losses = [learner.loss(learner.initial_predictor(s)(q).cpu(), y) for s, q, y in episodes]
    return torch.stack(losses)


kinds = {"waves": waves, "characters": characters}
learners = {kind: {"MAML": train(tasks)} for kind, tasks in kinds.items()}

# %%
for kind, tasks in kinds.items():
    losses = initial_losses(learners[kind]["MAML"], tasks)
    push = {name: torch.func.grad(index)(losses).norm() for name, index in indices.items()}
    cv = losses.std() / losses.mean()
    ratio, predicted = push["Gini"] / push["Theil"], 1 / (3**0.5 * cv)
    print(f"{kind}: CV {cv:.2f}, Gini's push is {ratio:.1f} × Theil's (predicted {predicted:.1f})")

# %% [markdown]
# On waves the two pushes are of one size, and Gini's is even the weaker. On characters it is
# several times the stronger. So here is a prediction. Give both indices the same $\lambda$, and
# they will do much the same to the waves, but not to the characters.

# %%
for kind, tasks in kinds.items():
    for name, index in indices.items():
        learners[kind][name] = train(tasks, mc.Inequality(index, weight=3.0))

# %% [markdown]
# The characters' Lorenz curves would be hard to tell from the diagonal, so we draw the *gap*
# between the diagonal and each curve. The area under each arch is half of $G$. Mind the two
# vertical scales.

# %%
initial = {
    tasks.train.name: {name: initial_losses(each, tasks) for name, each in learners[kind].items()}
    for kind, tasks in kinds.items()
}
plots.lorenz_gaps(initial)

# %% [markdown]
# On the left, the two penalties flatten the arch by a similar amount, and both pay as chapter 6
# said they would, with a higher mean loss. On the right, where the tasks are nearly equal already,
# Theil eases off sooner, and Gini flattens the arch further.
#
# But pressing on what? With shuffled labels, an episode's initial loss is low when the labels
# happened to fall the way that the model leans. The ranking is a lottery, drawn afresh at each
# step, and Gini takes it in deadly earnest. The only sure way to make such losses equal is to say
# the same about every image. Here is what each penalty did to the score after adapting.

# %%
for kind, tasks in kinds.items():
    scores = {name: mc.evaluate(each, tasks.test, 200) for name, each in learners[kind].items()}
    for name in indices:
        print(f"{kind}, {name} minus MAML:\n  {scores[name] - scores['MAML']}")

# %% [markdown]
# On waves, this much equality is costly with either index. On characters, one short run says
# little. We chose this $\lambda$ to make the effect visible, and not to do well.
#
# ## Each with its own λ
#
# The recorded studies tried four weights for each index, a factor of ten apart, at that index's
# best inner rate. Their runs are longer than ours, and their characters are real Omniglot. The
# validation scores show where each index starts to do damage. Lower is better in the first panel,
# and higher in the others.

# %%
studies = [mc.studies.recorded(name) for name in ["sinusoids", "fixed-labels", "shuffled-labels"]]
plots.weight_curves(studies, ["Theil", "Gini"])

# %% [markdown]
# On waves, both indices are harmless at 0.1 and ruinous at 10. On characters they part: **Gini at
# 10 does more damage than Theil at 100**, and with shuffled labels Gini at 100 is down to chance.
# Fixed labels behave much like shuffled ones here, because their losses too differ by only about a
# tenth of their size.
#
# Each method then went on to the test with its best settings, and new seeds. For waves the figures
# are squared errors, so a negative difference is a gain. For characters they are percentages.

# %%
columns = ["α", "λ", "minus MAML", "worst tenth", "calibration error"]
tables = {study.title: study.table().set_index("method") for study in studies}
shown = pd.concat({title: table.loc[["MAML", *indices]] for title, table in tables.items()})
shown[columns].fillna("")

# %% [markdown]
# On this coarse grid the two indices chose the same $\lambda$ each time, which leaves Gini much
# nearer to its cliff on characters. On waves and with shuffled labels, Gini's difference from MAML
# has an interval that covers 0. (Theil shows a small gain in mean error on waves, but not against
# chapter 5's control, MAML at Theil's own inner rate.)
#
# With fixed labels Gini is ahead by 0.7 ± 0.3 points, where Theil shows no gain. That would fit our
# story, since Gini pushes much the harder when the losses are this close; it also raised the mean
# initial loss, from 1.30 to 1.44, and Theil did not. But hold it loosely. It is one of ten methods
# that were compared with the same baseline, its tuning also chose a larger inner rate, and its
# calibration is worse. `metacourse study fixed-labels` repeats the study.
#
# ## Where the paper and this chapter differ
#
# - Its Equation 5 divides by an $n$ that it never defines. We take $n = M$, which is the usual
#   index. Some statistics packages divide by $M - 1$; in training, $\lambda$ absorbs the
#   difference.
# - It says that Gini is most sensitive around the middle of the distribution. The ranks say when
#   that is true. Moving a little loss from task $i$ to task $j$ changes $G$ in proportion to
#   $k_j - k_i$, which counts the tasks between them. So Gini is most sensitive where the tasks are
#   most *crowded*.
# - It does not mention ties, or the corner.
# - Gini has one row in its tables: 99.3 ± 0.32% on Omniglot at 5-way 1-shot, beside Theil's 99.5 ±
#   0.3%. Those labels are shuffled, so the same $\lambda$ would be far stronger for Gini. The paper
#   tuned $\lambda$ on validation, and does not report the values.
#
# ## Take-away
#
# The Gini index is a mean gap between pairs, an area, and a sum weighted by ranks. The ranks
# explain its gradient: it depends on the order of the tasks and hardly on their distances, so it
# does not fade near equality, even when what is left is noise. A $\lambda$ belongs to one index on
# one kind of task. Change either, and tune it again.
#
# [Chapter 8](08_variance_of_logs.ipynb) adds the paper's last index, and then puts them all side by
# side.
