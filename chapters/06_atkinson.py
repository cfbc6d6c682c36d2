# %% [markdown]
# # 6. Atkinson: the price of equality
#
# **How much would you give up to make everyone equal?** In 1970 the economist Anthony Atkinson
# turned the answer into an index, and its value is a price. We derive it, catch a misprint in the
# paper's version, and then put the same question to a meta-learner. Pressed hard enough, it pays
# with much of what it knows.
#
# You will learn to
#
# - read Atkinson's index as the part of the total that equality is worth;
# - test a formula without knowing its right answers;
# - say which tasks the index watches when its inputs are losses;
# - prove that an index can be lowered by getting worse, and recognise a run that did so.
#
# **You need** chapters [4](04_lorenz_and_theil.ipynb) and [5](05_generalized_entropy.ipynb).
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

# %% [markdown]
# ## An offer
#
# Four people earn 1, 3, 9 and 27. Tomorrow you will be one of them, and you do not know which. Or
# you can have a sure income instead. What is the least that you would accept? Pick a number before
# you read on.
#
# The mean is 10, yet most people settle for less, because one more coin matters more to the poor
# than to the rich. Economists say that the **utility** $U(x)$ of an income $x$ is concave, and
# call the mean utility a society's **welfare**. Your number is the income $x_e$ that gives the same
# welfare when everybody has it:
#
# $$U(x_e) = \frac{1}{M}\sum_{i=1}^{M} U(x_i).$$
#
# This is the **equally-distributed equivalent**. If your choice is not to depend on the currency,
# $U$ must be a power, $U(x) = x^{1-\varepsilon}/(1-\varepsilon)$, or $\ln x$ at $\varepsilon = 1$.
# The **aversion** $\varepsilon \ge 0$ says how sharply it bends. Solving for $x_e$ gives a *power
# mean*:
#
# $$x_e = \Big(\frac1M \sum_i x_i^{\,1-\varepsilon}\Big)^{1/(1-\varepsilon)}.$$

# %%
plots.equivalent_income([1, 3, 9, 27])

# %% [markdown]
# On the left, average the heights of the four dots, go across to the curve, and drop to the axis:
# with logarithmic utility, a sure 5.2 is as good as the gamble. On the right, find your own number,
# and read off your aversion. At $\varepsilon = 0$ only the total counts. As $\varepsilon$ grows,
# the equivalent sinks towards the lowest income, until nobody else counts at all.
#
# **Atkinson's index** is the shaded gap, as a fraction of the mean $\bar x$:
#
# $$A_\varepsilon = 1 - \frac{x_e}{\bar x}.$$
#
# Here $A_1 = 0.48$. A society with that aversion could burn 48% of its income, share out the rest
# equally, and think itself no worse off.
#
# ## A bug in print
#
# TAML puts the tasks' initial losses $\ell_i$ where the incomes were. At $\varepsilon = 1$ the
# power mean would divide by zero, so the paper's Equation 4 gives that case a line of its own:
#
# $$A_1 \overset{?}{=} 1 - \frac{1}{\bar\ell}\Big(\frac1M \prod_{i=1}^{M} \ell_i\Big)^{1/M}.$$
#
# Here it is, copied faithfully.


# %%
def as_printed(losses):
    M = len(losses)
    return 1 - (losses.prod() / M) ** (1 / M) / losses.mean()


print(f"{as_printed(torch.tensor([1.0, 2.0, 3.0, 4.0])):.3f}")

# %% [markdown]
# A number between 0 and 1, as it should be. It is wrong, but how could you tell, with no right
# answer to compare it with? You test *properties*: things that must be true of any index, whatever
# its value.
#
# ### Exercise 6.1: Write the test that catches it (6 minutes)
#
# `index` maps a tensor of losses to one number. Return whether it keeps three promises, on losses
# of your choice: equal losses give 0, unequal ones give more, and the units of the loss do not
# matter. The check tries your test on true indices and on three impostors. Which promise does
# `as_printed` break?


# %%
def is_an_index(index): ...


check("is-an-index", is_an_index)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Three calls are enough: on some ones, on some unequal losses, and on ten times those. Never ask
# floating-point numbers to be exactly equal.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def is_an_index(index):
#     losses = torch.tensor([1.0, 2.0, 6.0])
#     zero = abs(index(torch.ones(3))) < 1e-5
#     positive = index(losses) > 1e-5
#     scale_free = abs(index(10 * losses) - index(losses)) < 1e-5
#     return zero and positive and scale_free
# ```
#
# It breaks the first. Four equal losses give $1 - 4^{-1/4} = 0.29$.
# </details>
#
# ### Exercise 6.2: Repair it (6 minutes)
#
# Return $A_\varepsilon$ for any aversion, as a tensor that autograd can follow. For
# $\varepsilon = 1$, go back to the definition, with $U = \ln$. `as_printed` has a second fault,
# which is ours and not the paper's: your version must also survive a hundred losses of about 40.


# %%
def atkinson(losses, aversion): ...


check("atkinson", atkinson)

# %% [markdown]
# <details><summary>Hint</summary>
#
# $\ln x_e$ is the mean of $\ln \ell_i$. Compute it just like that: single precision ends at about
# $10^{38}$, and the product is near $10^{160}$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def atkinson(losses, aversion):
#     power = 1 - aversion
#     if power == 0:
#         equivalent = losses.log().mean().exp()
#     else:
#         equivalent = (losses**power).mean() ** (1 / power)
#     return 1 - equivalent / losses.mean()
# ```
# </details>
#
# The equivalent at $\varepsilon = 1$ is the geometric mean, $(\prod_i \ell_i)^{1/M}$, and the
# paper has a stray $1/M$ inside the root. Would that have spoilt a training run? No: it multiplies
# $x_e$, and so the whole gradient, by the constant $M^{-1/M}$, which tuning $\lambda$ absorbs. No
# learning curve would have shown this bug, and a one-line test does.
#
# ## An old friend
#
# In terms of the shares $r_i = \ell_i/\bar\ell$, the index depends on the losses only through the
# mean of $r_i^{\,1-\varepsilon}$. So does chapter 5's generalized entropy, at the order
# $c = 1 - \varepsilon$. For $\varepsilon > 0$, each is a rising function of the other:
#
# $$A_\varepsilon = 1 - \big(1 + c\,(c-1)\,\mathrm{GE}(c)\big)^{1/c}, \qquad
#   A_1 = 1 - \exp\big({-\mathrm{GE}(0)}\big).$$
#
# By the chain rule their gradients point the same way, and differ only in length. At
# $\varepsilon = 1$ the factor is $1 - A_1$.

# %%
example = torch.tensor([1.0, 2.0, 3.0, 4.0])
slopes = torch.func.grad(mc.inequality.atkinson)(example, 1)
slopes_of_ge = torch.func.grad(mc.inequality.generalized_entropy)(example, 0)
print("ratio of the gradients:", slopes / slopes_of_ge)
print(f"1 - A = {1 - mc.inequality.atkinson(example, 1):.4f}")

# %% [markdown]
# So training with Atkinson at $\varepsilon = 1$ is training with GE(0), under a $\lambda$ that
# eases off on very unequal batches. Keep that prediction for the end of the chapter.
#
# ## Who is poor here?
#
# Aversion is concern for the *smallest* values. Among incomes those belong to the poor. Among
# losses they belong to the tasks that the model is already **best** at.
#
# The arrows below are the push, $-w_i = -\partial A/\partial\ell_i$. Make the hardest task harder
# by 0.3 and note the index; go back, and make the easiest task easier by 0.3. Which upsets it more,
# the bad news or the good? Then raise the aversion, and watch where the equivalent goes.


# %%
def draw_concern(easiest, hardest, aversion):
    return plots.atkinson_pushes([easiest, 1.0, 1.3, 1.8, hardest], aversion, top=3.0)


explore(
    draw_concern,
    easiest=slider(0.1, 1.0, 0.4, step=0.1),
    hardest=slider(1.8, 3.0, 2.5, step=0.1),
    aversion=slider(0.0, 5.0, 1.0, step=0.25),
)

# %% [markdown]
# The good news, by far. The longest arrow is on the easiest task, and it points *up*. At a high
# aversion the equivalent settles near the easiest task's loss, and the hardest task gets much the
# same small push as its neighbours. No aversion reverses this, since $c = 1 - \varepsilon$ never
# exceeds 1. The orders that watch the hard tasks are out of this family's reach.
#
# ## Levelling down
#
# Chapter 4 caught a network buying equality by getting worse. Here is why it was able to. At
# $\varepsilon = 1$, differentiating $1 - x_e/\bar\ell$ gives
#
# $$-w_i = \frac{1 - A_1}{M}\Big(\frac{1}{\ell_i} - \frac{1}{\bar\ell}\Big),$$
#
# so every task that is better than average is pushed to be worse. Something like it holds for
# every index in this course. Follow the losses along two lines.
#
# **Multiply them all by $t$.** The index is scale-free, $I(t\ell) = I(\ell)$. Differentiate with
# respect to $t$, at $t = 1$:
#
# $$\sum_i \ell_i\, w_i = 0.$$
#
# The losses are positive, so unless every push is zero, some point up and some down. An index never
# asks for all tasks to improve, and a model that halves every loss earns nothing from it.
#
# **Add $b$ to them all.** The gaps stay, and the mean grows, so each share moves towards 1:
#
# $$r_i - 1 = \frac{\ell_i - \bar\ell}{\bar\ell + b}.$$
#
# The index therefore falls, all the way to 0. Its slope along this line is $\sum_i w_i$, so the
# pushes add up to something positive: *on balance, they point up*. Near equality, where
# $A_\varepsilon \approx \tfrac{\varepsilon}{2}\operatorname{var}(\ell)/\bar\ell^{\,2}$, doubling
# the mean is as good as halving every gap.
#
# ### Exercise 6.3: Cheat (4 minutes)
#
# Given unequal losses of any size, return new ones in which every task is worse, every gap between
# two tasks is *wider*, and yet $A_1$ is less than a tenth of what it was.


# %%
def cheat(losses): ...


check("cheat", cheat)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Use both lines. One of them widens the gaps at no cost.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def cheat(losses):
#     return 2 * losses + 20 * losses.max()
# ```
# </details>
#
# Philosophers call this *levelling down*, and Atkinson is not guilty of it. His society wants a
# high $x_e = \bar x\,(1 - A_\varepsilon)$, which counts the mean as well as the index, and which
# falls whenever anybody gets poorer. TAML borrows only the second factor. Its objective,
#
# $$\frac1M \sum_i L_i^{\text{query}}(\theta_i')
#   \;+\; \lambda\, A_\varepsilon(\ell_1, \dots, \ell_M),$$
#
# does hold a mean, but of the losses *after* the step. The initial losses may be as bad as they
# like, so long as one step repairs the damage. And $\lambda$ is the exchange rate: a unit of the
# index is worth $\lambda$ units of adapted loss.
#
# ## What a network will pay
#
# A regression network can raise its losses without limit, by shifting its curve. What does a
# classifier do? We return to chapter 3's fixed labels, where the initial model memorises its
# classes. Its losses are far more equal than those of the waves, as chapter 4 found, so it takes a
# large $\lambda$ to matter. We train a small network five times from the same weights, at ever
# higher $\lambda$. The first run is plain MAML.

# %%
tasks = mc.tasks.omniglot_or_glyphs(labels="fixed", train_classes=50)


def train(weight):
    torch.manual_seed(0)
    learner = mc.MAML(mc.models.Conv4(ways=5, filters=16), inner_lr=1.0, transductive=True)
    term = mc.Inequality(mc.inequality.atkinson, weight)  # the aversion is 1 by default
    mc.meta_train(learner, tasks.train, 200, tasks_per_step=8, regularizer=term)
    return learner


learners = {weight: train(weight) for weight in [0, 10, 30, 100, 1000]}

# %% [markdown]
# For each, we take the initial model's loss on 200 training episodes, and the accuracy after
# adapting to new classes.

# %%
batch = tasks.train.sample(200, seed=1)


@torch.no_grad()
def initial_logits(learner):
    pairs = zip(batch.support_x, batch.query_x, strict=True)
    return torch.stack([learner.initial_predictor(s)(q) for s, q in pairs]).cpu()


def task_losses(logits):  # episodes × queries × labels
    return F.cross_entropy(logits.mT, batch.query_y, reduction="none").mean(1)


logits = {weight: initial_logits(learner) for weight, learner in learners.items()}
initial = {weight: task_losses(logits[weight]) for weight in learners}
scores = {weight: mc.evaluate(learner, tasks.test, 200) for weight, learner in learners.items()}
plots.weight_sweep(initial, scores, ways=5)

# %% [markdown]
# Each dot on the left is a task. The cloud tightens, as we asked. But it tightens *upwards*: the
# easy tasks rise much further than the hard ones fall, until all sit near $\ln 5$, the loss of
# knowing nothing. On the right, a moderate $\lambda$ does little harm and may help; the largest is
# ruinous. The most equal model of the five is the worst.
#
# Why $\ln 5$? Every episode has one query for each label. So a network that ignores the image, and
# gives one fixed prediction $p$, has the same loss on all of them: chapter 3's
# $\ln 5 + \mathrm{KL}(u \,\|\, p)$, with $u$ the uniform guess. **A blind model is perfectly
# fair.**
#
# ## A control that costs nothing
#
# Perhaps the moderate runs found something subtler. To judge them, we need to know how much
# equality is to be had with no learning at all. Take plain MAML's initial model and turn its volume
# down: multiply its logits by a number that goes from 1 to 0. No answer changes on the way, so it
# is right and wrong on exactly the same queries as before. Yet every loss slides to $\ln 5$.

# %%
muted = torch.stack([task_losses(volume * logits[0]) for volume in torch.linspace(1, 0, 30)])
plots.levelling_down(initial, muted, f"Initial models on {tasks.train.name}")

# %% [markdown]
# A model that had learned to treat its tasks alike, and stayed as good, would lie straight below
# $\lambda = 0$. Ours go down *and to the right*, as the blue curve does. A run that lies below the
# curve found some equality of its own. But most of the equality that these runs bought was
# available at the same price from a volume knob.
#
# That need not make the term useless. With fixed labels, a low initial loss *is* the memorising
# that we wanted to discourage, and turning it down is just what chapter 3's entropy term did. But
# it means that a falling index is no evidence of anything good. Read `history.initial_loss` beside
# `history.index`, and choose $\lambda$ by the score after adapting, on validation tasks.
#
# ## With λ chosen properly
#
# Our sweep was one seed, with weights picked to show the damage. In the recorded study of fixed
# labels (real Omniglot, 200 training classes, a wider network and five times the steps), each
# method had its inner rate and its $\lambda$ chosen on validation, and was then trained with five
# new seeds. Here is Atkinson beside its twin. The middle panel measures both with one yardstick,
# the Theil index.

# %%
study = mc.studies.recorded("fixed-labels")
plots.comparison(study, ["GE(0)", "Atkinson"], ["score", "initial_theil", "initial_loss"])

# %% [markdown]
# Validation chose $\lambda = 1$ for both, gentler than any penalty in our sweep, and a slightly
# smaller inner rate than MAML's. With those settings the initial losses are about a quarter less
# unequal than MAML's, and no rise in their mean shows, although the smaller inner rate could hide a
# slight one. No gain in accuracy shows either, for both intervals on the left cover 0.
#
# And our prediction, that the two are one method? We can subtract them seed by seed, in all three
# studies that hold both. `metacourse study NAME` repeats one.

# %%
for name in ["fixed-labels", "shuffled-labels", "sinusoids"]:
    table = mc.studies.recorded(name).table(baseline="GE(0)").set_index("method")
    unit = "in squared error" if name == "sinusoids" else "points of accuracy"
    print(f"{name}: Atkinson minus GE(0) is {table.loc['Atkinson', 'minus GE(0)']} {unit}")

# %% [markdown]
# No study can tell their scores apart. That is worth remembering when you read a table of indices:
# where the losses are nearly equal, the gap between these two rows is a sample of what luck alone
# can do.
#
# ## Where the paper and this chapter differ
#
# - We drop the stray $1/M$ from Equation 4, and read its undefined $\mu$ as the mean loss.
# - The paper says that at $\varepsilon = 0$ the index is more sensitive to the upper end of the
#   distribution. At $\varepsilon = 0$ it is 0 whatever the losses, as the widget shows.
# - It reports neither its $\varepsilon$ nor its $\lambda$. We use $\varepsilon = 1$, the one value
#   that it singles out. For another, pass `lambda x: mc.inequality.atkinson(x, 2)` as the index.
# - It notes the link to generalized entropy, and lists the two as separate methods: 99.37 ± 0.3%
#   for Atkinson and 99.33 ± 0.31% for GE(0), on Omniglot at 5-way 1-shot with shuffled labels.
# - It reports no initial losses, so we cannot tell how its models came by their equality. The sweep
#   and its control are our experiment.
#
# ## Take-away
#
# Atkinson's index is the part of the mean that you would give up for equality. As a penalty it is
# generalized entropy of order $1 - \varepsilon$ in other units, and on losses it watches the easy
# tasks. Like the other indices it pushes, on balance, upwards, and at a high $\lambda$ a
# network takes the offer. At the $\lambda$ that validation chose, it showed neither that harm nor a
# gain. Never report an index without the mean beside it.
#
# All our indices so far are smooth, and their push fades as the losses draw together. The Gini
# index of [chapter 7](07_gini.ipynb) never lets go.
