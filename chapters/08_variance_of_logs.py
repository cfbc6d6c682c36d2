# %% [markdown]
# # 8. Variance of logarithms, and all indices side by side
#
# **Two tasks move closer together, and nothing else changes. Can inequality go up?** The last of
# TAML's five indices says that it can. We find out why, and whether that matters in training. Then
# we line up all the indices, first on paper and then in experiments, and you enter one of your own.
#
# You will learn to
#
# - test any index against the transfer principle, from its gradient alone;
# - say when the choice of index matters, and when it only rescales $\lambda$;
# - read a study of many methods without fooling yourself;
# - design an index, and run a study of it.
#
# **You need** [chapter 4](04_lorenz_and_theil.ipynb), and the indices of chapters
# [5](05_generalized_entropy.ipynb), [6](06_atkinson.ipynb) and [7](07_gini.ipynb).
# **Time:** about 55 minutes. The code runs in under a minute on a laptop.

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
import math
import tempfile
from functools import partial

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, explore, plots, slider, use_style
from metacourse.course.exercise import grade
from metacourse.intervals import half_width

use_style()
indices = {
    "GE(0)": partial(mc.inequality.generalized_entropy, order=0),
    "Theil": mc.inequality.theil,
    "GE(2)": partial(mc.inequality.generalized_entropy, order=2),
    "Atkinson": partial(mc.inequality.atkinson, aversion=1),
    "Gini": mc.inequality.gini,
    "variance of logs": mc.inequality.variance_of_logs,
}

# %% [markdown]
# ## One dissenting vote
#
# Eight easy tasks have an initial loss of 1, and two hard ones have 30 and 60. The hardest now
# hands loss to the other, bit by bit, until both stand at 45. The total stays the same and a gap
# closes.
#
# Economists call this a *Pigou-Dalton transfer*, and the demand that it must never raise an index
# the **transfer principle**. It is close to being the definition of "more equal". Let the indices
# vote. There are six ballots, since generalized entropy votes at two orders.

# %%
path = torch.tensor([[1.0] * 8 + [30 + moved, 60 - moved] for moved in range(16)])
plots.transfer(path, indices)

# %% [markdown]
# Five curves go down, by different amounts. One goes up.
#
# The dissenter looks harmless. A plain variance would not do as an index, since doubling every loss
# multiplies it by four. But doubling only *shifts* the logarithms, and a variance ignores shifts.
# So take the **variance of logarithms**:
#
# $$V = \frac1M \sum_{i=1}^{M} (\ln \ell_i - \ln g)^2,
#   \qquad \ln g = \frac1M \sum_{i=1}^{M} \ln \ell_i.$$
#
# Here $g$ is the geometric mean of the losses, chapter 6's $x_e$ at aversion 1. $V$ is 0 for equal
# losses and has no upper limit, and it counts half of $g$ as just as far off as twice $g$.
#
# ### Exercise 8.1: Variance of logarithms (4 minutes)
#
# Return $V$ over the last axis of `losses`, so that a table like `path` gets one value for each
# row.


# %%
def log_variance(losses): ...


check("log-variance", log_variance)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Take the logarithms first, and their mean second. If you use `var`, look up what it divides by.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def log_variance(losses):
#     logs = losses.log()
#     centre = logs.mean(-1, keepdim=True)
#     return (logs - centre).square().mean(-1)
# ```
# </details>
#
# ## Where it turns
#
# Hand a small amount $\delta$ from task $j$ to an easier task $i$. Any index then changes by
# $\delta\,(w_i - w_j)$, where $w_i = \partial I/\partial\ell_i$ is its slope. So the transfer
# principle is a statement about gradients: **a harder task must never have a smaller slope.** In
# training, it must be pushed down at least as hard.
#
# Now differentiate $V$. The deviations from $\ln g$ add up to zero, so the change in $g$ drops out:
#
# $$w_i = \frac{2}{M}\,\frac{\ln(\ell_i / g)}{\ell_i}.$$
#
# The logarithm on top grows ever more slowly, and the loss below does not. The slope of this curve
# has the sign of $1 - \ln(\ell/g)$, so it peaks at $\ell = e\,g$, about 2.7 times the geometric
# mean, and then sinks back towards zero. Past that point, the worse a task gets, the less $V$
# cares.
#
# Here is the push $-w_i$ on our ten tasks. **Can you get the hardest task pushed down harder than
# the next one?** Try it by moving the two hard tasks. Then put them back, and try it by moving only
# the easy ones.


# %%
def draw_turn(easy, hard, hardest):
    return plots.turning_point([easy] * 8 + [hard, hardest])


explore(
    draw_turn,
    easy=slider(1.0, 20.0, step=0.5, label="eight easy tasks"),
    hard=slider(1.0, 60.0, 30.0, step=0.5, label="task 9"),
    hardest=slider(1.0, 100.0, 60.0, step=0.5, label="task 10"),
)

# %% [markdown]
# While both hard tasks are in the grey region you cannot: they are always in the wrong order. You
# can bring them down out of it, or make the easy tasks *worse*, which raises $g$ and moves the
# region out of the way. Notice also how little the hard tasks are pushed at all, beside the upward
# push on the easy ones.
#
# ### Exercise 8.2: A detector for any index (6 minutes)
#
# Return the number of pairs of tasks that `index` has backwards: one task has a strictly larger
# loss than the other, and a strictly smaller slope. `losses` is a vector.


# %%
def backward_pairs(index, losses): ...


check("backward-pairs", backward_pairs)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.func.grad(index)(losses)` gives the slopes, and `losses[:, None] > losses` compares every
# task with every other.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def backward_pairs(index, losses):
#     slopes = torch.func.grad(index)(losses)
#     harder = losses[:, None] > losses
#     gentler = slopes[:, None] < slopes
#     return (harder & gentler).sum()
# ```
# </details>
#
# ## Does it happen to real tasks?
#
# We built that example to break the index. Do real losses ever reach so far above their geometric
# mean? We train on the waves without the term and with it, and count the tasks past the turning
# point.

# %%
waves = mc.tasks.sinusoids(shots=10, queries=10)
initial = {}
for name, term in {"MAML": None, "with V": mc.Inequality(indices["variance of logs"], 1.0)}.items():
    torch.manual_seed(0)
    learner = mc.MAML(mc.models.MLP(), inner_lr=0.01, loss=F.mse_loss)
    mc.meta_train(learner, waves.train, steps=600, tasks_per_step=25, regularizer=term)
    unadapted = mc.MAML(learner.model, inner_steps=0, loss=F.mse_loss)
    losses = initial[name] = torch.tensor(mc.evaluate(unadapted, waves.train, 400).values)
    turn = math.e * losses.log().mean().exp()
    past = losses[losses > turn]
    print(
        f"{name}: V = {mc.inequality.variance_of_logs(losses):.2f}; initial losses from "
        f"{losses.min():.2f} to {losses.max():.1f}, mean {losses.mean():.1f}\n"
        f"  past the turning point at {turn:.1f}: {len(past) / len(losses):.0%} of the tasks, "
        f"with {past.sum() / losses.sum():.0%} of the loss"
    )

# %% [markdown]
# This is no corner case. Under MAML's initial model a sizeable minority of the waves lie past the
# turning point, and they are the very tasks that a fair start was supposed to help.
#
# Training with $V$ nearly empties that region, and it does so by your second method. The hardest
# task has not come down. The easiest has gone up many times over, and has taken the turning point
# with it.
#
# ## Near equality they are all one
#
# Six indices seem to offer six choices. Do they? Write each share as
# $r_i = \ell_i/\bar\ell = 1 + d_i$, and let $v$ be the mean of $d_i^2$, the variance of the shares.
# When the $d_i$ are small,
#
# $$r^c \approx 1 + c\,d + \tfrac12 c(c-1)\,d^2, \qquad \ln r \approx d - \tfrac12 d^2.$$
#
# The $d_i$ average to zero, so the linear terms vanish from every mean, and the order $c$ cancels
# against the $c(c-1)$ in the definition of generalized entropy. With $A_\varepsilon$ for Atkinson's
# index, what is left is
#
# $$\mathrm{GE}(c) \approx \frac v2 \;\text{ for every } c, \qquad
#   A_\varepsilon \approx \varepsilon\,\frac v2, \qquad V \approx v.$$
#
# Only Gini escapes: its absolute values make it grow like $\sqrt v$. To test this, take 25 evenly
# spaced quantiles of MAML's initial losses, and make a nearly equal batch from them by adding a
# constant.

# %%
typical = initial["MAML"].quantile(torch.linspace(0.02, 0.98, 25).double())
batches = {"nearly equal": typical + 300, "real waves": typical}
print(f"{'index / (v/2)':18}", *(f"{name:>13}" for name in batches))
for name, index in indices.items():
    ratios = [index(x) / ((x / x.mean()).var(correction=0) / 2) for x in batches.values()]
    print(f"{name:18}", *(f"{ratio:13.2f}" for ratio in ratios))
plots.push_profiles(batches, indices)

# %% [markdown]
# The table compares sizes, and the figure directions. Each index's pushes are scaled to the same
# length, because $\lambda$ can make up any difference in size.
#
# **On the left, five indices lie on one line.** Choosing among them is only another way of choosing
# $\lambda$. Gini, which goes by rank, is far larger and draws a curve of its own. Five-way
# classification with shuffled labels is close to this case: an initial model with no loud opinions
# has a loss near $\ln 5$ on every task.
#
# **On the right they part.** GE(2) is still a straight line. The lower the order, the more of the
# push goes into making the easiest tasks worse, and $V$ is the most extreme of all. Atkinson still
# hides GE(0): at aversion 1 it is a function of GE(0), so the two always push the same way.
#
# So we have a prediction. If the choice among the five smooth indices matters anywhere, it should
# be on the waves, and not with shuffled labels. (Gini is much stronger near equality, as chapter 7
# showed, but tuning $\lambda$ can make up for that.)
#
# ## All of them, measured
#
# Here, in full, are the three recorded studies that chapters 3 to 7 drew on. Every method had seven
# tries on validation to pick its inner rate and its $\lambda$, and was then trained with new seeds
# and tested on shared episodes. `metacourse study NAME` repeats one; those on Omniglot take hours
# on a laptop.

# %%
studies = {n: mc.studies.recorded(n) for n in ["sinusoids", "fixed-labels", "shuffled-labels"]}
studies["sinusoids"]

# %% [markdown]
# Even on the waves, the six indices end within 0.02 of each other. The $\lambda$ column suggests
# why. They push in different directions, but hardly push at all: tuning turned every one of them
# down to 0.1 or 0.01, the lowest values on offer. Three beat MAML by more than their interval. But
# all six also chose another $\alpha$ than MAML did. The second row is chapter 5's control, MAML at
# their $\alpha$, and against that no index has a clear gain in mean error: see
# `studies["sinusoids"].table("MAML at α = 0.01")`.
#
# On Omniglot, the entropy terms of chapter 3 join in.

# %%
measures = ["score", "worst_tenth", "calibration_error"]
plots.comparison(studies["fixed-labels"], measures=measures)

# %%
plots.comparison(studies["shuffled-labels"], measures=measures)

# %% [markdown]
# - **Accuracy.** With fixed labels, the five smooth indices cannot be told from MAML, and Gini
#   gains 0.7 points. With shuffled labels, all six lie together on MAML's line, as near-equal
#   losses led us to expect. In both, the two entropy terms and the plain L2 penalty have a higher
#   mean than any index.
# - **The worst tenth**, where a method about fairness ought to shine, mostly repeats the first
#   panel with wider intervals. No index improves it clearly.
# - **Calibration** moves both ways, and for the indices it seems to follow $\alpha$. With shuffled
#   labels, GE(0) and Atkinson are almost the same function and chose the same $\lambda$. Yet GE(0),
#   which drew $\alpha = 1$ in the tuning, is worse calibrated than MAML, and Atkinson, at MAML's
#   0.5, is not.
#
# Those two figures hold sixty intervals. Each has a 5% chance of missing the truth, so about three
# would exclude 0 even if no method did anything. The simplest guard, *Bonferroni's correction*,
# shares the 5% out among the methods of a study. Which differences in the mean score survive it? A
# loss counts too, like the zero head's.

# %%
for name, recorded in studies.items():
    tested = recorded.runs.query("stage == 'test'")
    scores = tested.pivot(index="seed", columns="method", values="score")
    gaps = scores.drop(columns="MAML").sub(scores["MAML"], axis=0)
    print(name)
    for label, risk in {"one at a time": 0.05, "corrected": 0.05 / len(gaps.columns)}.items():
        clear = gaps.mean().abs() > gaps.apply(half_width, confidence=1 - risk)
        print(f"  {label}:", ", ".join(gaps.columns[clear]))

# %% [markdown]
# The lists shrink. Of eighteen trials of an index, two are left: Gini with fixed labels, narrowly,
# and variance of logs on the waves. And the second of those did not survive the control: the
# correction guards against luck in the seeds, not against luck in the tuning. Nor does dropping off
# the list show that a method does nothing: five seeds cannot see a gain of a few tenths of a point.
#
# ## Enter your own index
#
# You now know enough to design a seventh. A safe recipe is to take the shares, which makes it
# scale-free, and apply a *convex* function that treats all tasks alike. The slope of a convex
# function never falls, which is the transfer principle. That is what $V$ lacks: $(\ln x)^2$ stops
# being convex at $x = e$.
#
# ### Exercise 8.3: Design an index (8 minutes)
#
# Write an index of a vector of losses. There is no single answer: the check tries your function on
# random batches. It must be 0 with a finite gradient for equal losses and positive otherwise,
# ignore scale and the order of the tasks, and obey the transfer principle.


# %%
def my_index(losses): ...


check("own-index", my_index)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Which tasks should it watch? You might try the distance of the shares from 1, or the mean share of
# the hardest quarter of the tasks, less 1.
# </details>
#
# <details><summary>Solution</summary>
#
# One answer is the *Hoover index*: the fraction of all loss that would have to be handed over to
# make the tasks equal.
#
# ```python
# def my_index(losses):
#     shares = losses / losses.mean()
#     return (shares - 1).abs().mean() / 2
# ```
# </details>
#
# A study is a TOML file or, as here, a dictionary, and `own` supplies the names that the library
# does not know. Until exercise 8.3 is solved, the entrant is a soft maximum of the shares, which
# watches the hardest tasks as $V$ does not.
# The runs go to a temporary folder; name a lasting one, and a second call repeats only what has
# changed.


# %%
def soft_maximum(losses):
    return (losses / losses.mean() - 1).exp().mean().log()


solved = grade("own-index", my_index).status == "correct"
entrant, label = (my_index, "your index") if solved else (soft_maximum, "soft maximum")
study = {
    "title": "A new index on sinusoids, untuned",
    "seeds": 3,
    "episodes": 200,
    "data": "sinusoids",
    "model": "MLP",
    "learner": {"inner_lr": 0.01, "loss": "mse_loss"},
    "training": {"steps": 300, "tasks_per_step": 10},
    "methods": {
        "MAML": {},
        "variance of logs": {"regularizer": {"name": "variance_of_logs", "weight": 1.0}},
        label: {"regularizer": {"name": "entrant", "weight": 1.0}},
    },
}
with tempfile.TemporaryDirectory() as folder:
    results = mc.studies.run(study, folder, own={"entrant": entrant}, workers=2)
results

# %% [markdown]
# Read the "minus MAML" column, and its interval before its sign. With three seeds a 95% interval
# reaches 4.3 standard errors to each side, so only a large effect can show. These runs are also
# short, and nobody tuned $\lambda$, whose meaning changes with the index. For a fair trial, remove
# `inner_lr` and both weights, add `"tuning": {"inner_lr": [0.01, 0.03], "weight": [0.01, 0.1, 1]}`,
# and raise the steps and the seeds. Settle on your index *before* that run: if you try ten and
# report the best, you have tuned on the test set.
#
# ## Where the paper and this chapter differ
#
# - The paper calls variance of logarithms a common measure, and does not mention that it breaks the
#   transfer principle.
# - It reads an order from its tables: variance of logs, GE(0) and Theil ahead of GE(2). On 20-way
#   1-shot Omniglot they are, with 93.38, 92.95 and 92.61% against 91.78%, each about ± 0.5. At
#   5-way 1-shot, where it calls the margins negligible, variance of logs is the last of the six, at
#   99.1 ± 0.36%, and GE(2) is second, at 99.47 ± 0.25%. These intervals cover test episodes, not
#   training seeds.
# - It tunes $\lambda$ on validation, as we do, but does not give the values. Its benchmarks shuffle
#   their labels, where we expect the smooth indices to differ in little but scale.
# - It trains for 60,000 steps, and our Omniglot studies for 1,000. It reports mean accuracy; the
#   worst tenth, calibration, fixed labels and the waves are our additions.
#
# ## Take-away
#
# An index is its gradient. Variance of logarithms gives the hardest tasks less push the harder they
# get, and spends itself on the easiest. Near equality all the smooth indices are one index at
# different strengths. Once each was tuned, the choice among them hardly showed in our studies, and
# on Omniglot none gained as much accuracy as an entropy term or a plain L2 penalty.
#
# So far we have changed only what is asked of the start. [Chapter 9](09_learned_update_rules.ipynb)
# changes the step, and meets a learner for which an index makes a large difference.
