# %% [markdown]
# # 5. Generalized entropy: a dial for the tails
#
# **Which is more unequal: a batch with one very easy task, or a batch with one very hard one?** The
# Theil index gives an answer, but it is one of a whole family of indices, and they disagree. A
# single number, the *order*, says which end of the losses an index watches. That sounds like a way
# to tell TAML "look after the hard tasks". We shall see whether it listens.
#
# You will learn to
#
# - compute generalized entropy of any order, with its limits at 0 and 1;
# - say which tail an order watches, and what it is blind to;
# - find the loss below which a task is pushed up;
# - tell the tasks that an index watches from those that training moves.
#
# **You need** [chapter 4](04_lorenz_and_theil.ipynb): shares, the push, and the TAML objective.
# **Time:** about 40 minutes. The code runs in under a minute on a laptop.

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
from functools import partial

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, explore, plots, slider, use_style
from metacourse.inequality import generalized_entropy, theil

use_style()

# %% [markdown]
# ## Two batches, and no verdict
#
# In both of these batches, seven tasks have an initial loss of 2. The eighth has 0.1 in batch A,
# and 6 in batch B. Decide for yourself which is the more unequal before you look at the curves.

# %%
one_easy, one_hard = torch.tensor([0.1] + 7 * [2.0]), torch.tensor(7 * [2.0] + [6.0])
print(f"Theil: A {theil(one_easy):.2f}, B {theil(one_hard):.2f}")
plots.order_verdicts(one_easy, one_hard)

# %% [markdown]
# Theil calls it a draw. If you think in ratios, A is worse: its outlier is off by a factor of 20,
# and B's only by 3. If you think in differences, B is worse: 4 against 1.9. Neither view is a
# mistake, and the right-hand panel has an index for each, and for everything in between.
#
# With the shares $r_i = \ell_i / \bar\ell$, **generalized entropy** of order $c$ is
#
# $$\mathrm{GE}(c) = \frac{1}{c\,(c-1)}\cdot\frac{1}{M}\sum_{i=1}^{M} \big(r_i^{\,c} - 1\big).$$
#
# The power does the work. A large $c$ magnifies the shares above 1, which are the hard tasks. A
# negative $c$ magnifies the shares near 0, the easy ones. The factor in front keeps the index
# positive, and puts all the orders on one scale when the losses are nearly equal.
#
# ## Two holes in the dial
#
# At $c = 0$ every $r^c$ is 1. At $c = 1$ the shares average to 1. Either way the formula reads
# $0/0$, and yet the curves above pass through both places smoothly. Since $r^c = e^{c \ln r}$,
#
# $$r^c \approx 1 + c \ln r \;\text{ near } c = 0, \qquad
#   r^c \approx r + (c - 1)\, r \ln r \;\text{ near } c = 1.$$
#
# Put these into the formula, and the factor that was going to 0 cancels. That fills in two of the
# three orders which have names:
#
# | Order | $\mathrm{GE}(c)$ | Known as |
# |---|---|---|
# | 0 | the mean of $-\ln r_i$ | the mean log deviation, or Theil's L |
# | 1 | the mean of $r_i \ln r_i$ | the Theil index |
# | 2 | half the mean of $(r_i - 1)^2$ | half the squared coefficient of variation |
#
# The *coefficient of variation* is the losses' standard deviation divided by their mean. The first
# two rows are chapter 3's two divergences again. With $p$ for the tasks' fractions of the total
# loss and $u$ for equal fractions, they are $\mathrm{KL}(u \,\|\, p)$ and
# $\mathrm{KL}(p \,\|\, u)$.
#
# ### Exercise 5.1: The whole dial (6 minutes)
#
# Return $\mathrm{GE}(c)$ of a vector of positive losses, for any `order`, 0 and 1 included.


# %%
def my_entropy(losses, order): ...


check("generalized-entropy", my_entropy)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Three cases: the first two rows of the table, and the general formula.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_entropy(losses, order):
#     shares = losses / losses.mean()
#     if order == 0:
#         return -shares.log().mean()
#     if order == 1:
#         return (shares * shares.log()).mean()
#     return (shares**order - 1).mean() / (order * (order - 1))
# ```
# </details>
#
# Let us walk up to one of the holes, with the formula as it is printed and with the library's.

# %%
shares = one_hard / one_hard.mean()
for order in [2, 1.1, 1.001, 1.00001, 1.0000001]:
    printed = (shares**order - 1).mean() / (order * (order - 1))
    library = generalized_entropy(one_hard, order)
    print(f"c = {order:<9}  formula {printed:7.4f}, library {library:.4f}")
print(f"Theil {theil(one_hard):.4f}")

# %% [markdown]
# The two agree and head for Theil, until the formula is dividing one rounding error by a tiny
# number. The library rearranges it so that nothing cancels, and any order is safe.
#
# ## Which tail does an order watch?
#
# We want to say how much of the index is due to each task, but some of the terms $r_i^c - 1$ are
# negative. The cure is to subtract $c\,(r_i - 1)$ from each, which changes nothing because those
# amounts average to 0. Then $\mathrm{GE}(c)$ is the mean of
#
# $$b_c(r) = \frac{r^c - 1 - c\,(r - 1)}{c\,(c - 1)},$$
#
# a bowl with its bottom at the fair share, $b_c(1) = 0$. Its curvature is simply
# $b_c''(r) = r^{\,c-2}$. So at order 2 the bowl is a parabola, and a gap between two losses
# counts the same wherever it lies. Below 2 the bowl curves most among the easy tasks, and above 2
# among the hard ones.
#
# To see this on real losses we need a model, and we give it some freedom. In chapter 4 one curve
# had to serve every wave, so the network could hardly change one task's loss without changing them
# all. Now we **tell it the amplitude**, as a second input, and leave only the phase for the support
# set to reveal. Its start can then treat low and tall waves differently.


# %%
class WavesWithAmplitude(mc.tasks.Sinusoids):
    def sample(self, count, seed=0):
        batch = super().sample(count, seed)
        amplitude = self.waves(count, seed).amplitude.view(-1, 1, 1)
        support_x, query_x = (
            torch.cat([x, amplitude.expand_as(x)], -1) for x in (batch.support_x, batch.query_x)
        )
        return batch._replace(support_x=support_x, query_x=query_x)


training, testing = WavesWithAmplitude(10, 10, "train"), WavesWithAmplitude(10, 10, "test")
test = testing.sample(2000)


def train(regularizer=None):
    torch.manual_seed(0)
    learner = mc.MAML(mc.models.MLP(inputs=2), inner_lr=0.01, loss=F.mse_loss)
    mc.meta_train(learner, training, 1000, tasks_per_step=25, regularizer=regularizer)
    return learner


def initial_losses(learner):
    predictions = learner.initial_predictor(test.support_x)(test.query_x).detach().cpu()
    return (predictions - test.query_y).square().mean((1, 2))


maml = train()
maml_losses = initial_losses(maml)

# %% [markdown]
# Here is $b_c$ for each of 2,000 test waves under MAML's start, at 60 orders that miss the two
# holes. The losses stay the same throughout. Only the index changes.

# %%
r = (maml_losses / maml_losses.mean()).double()
c = torch.linspace(-2, 4, 60).double()[:, None]
terms = (r**c - 1 - c * (r - 1)) / (c * (c - 1))  # orders × tasks
plots.tail_parts(c[:, 0], maml_losses, terms)

# %% [markdown]
# At the left end, the index is a report on the easiest tenth of the tasks and little else. At
# the right end it is a report on the hardest tenth. Only towards the middle do the other four
# fifths have much of a say, and that is where the paper stays, with orders 0, 1 and 2.
#
# The ends differ in one more way. As a loss goes to 0, $b_c$ stays below $1/c$ for a positive
# order, but grows without limit at order 0 and below. One task that happens to be solved almost
# perfectly can then take over the index, and the gradient with it.
#
# ### Exercise 5.2: A blind spot (5 minutes)
#
# No formula this time. Invent a batch of positive losses, as many as you like, that order 0 finds
# very unequal and order 2 almost equal: $\mathrm{GE}(0) > 1$ and $\mathrm{GE}(2) < 0.1$.


# %%
def blind_spot(): ...


check("blind-spot", blind_spot)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Start from batch A. However small its outlier gets, $b_2$ of it stays below $1/2$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def blind_spot():
#     return torch.tensor([1e-6] + 9 * [1.0])
# ```
# </details>
#
# ## Who gets pushed up?
#
# Training feels an index only through its slopes. For $c \ne 1$ they are
#
# $$w_i = \frac{\partial\,\mathrm{GE}(c)}{\partial \ell_i}
#   = \frac{r_i^{\,c-1} - \frac1M \sum_j r_j^{\,c}}{(c - 1)\, M\, \bar\ell},$$
#
# and the push on task $i$ is $-w_i$. Turn the order from one end to the other, and watch where the
# longest arrow goes. Then count: **does a high order push fewer losses up, or more?** Last, at
# orders −1 and 3, move each outlier, and see which one has more hold on the index.


# %%
def draw_dial(order, easiest, hardest):
    losses = torch.tensor([easiest, 1.5, 2.0, 3.0, 4.0, 5.0, hardest])
    return plots.order_pushes(losses, order, top=10)


explore(
    draw_dial,
    order=slider(-2.0, 4.0, 3.0, step=0.5),
    easiest=slider(0.1, 1.5, 0.5, step=0.1),
    hardest=slider(5.0, 10.0, 9.0, step=0.5),
)

# %% [markdown]
# A negative order puts nearly all of its effort into raising the easiest loss. A high order pushes
# the hardest one down, as promised. But it also pushes *more* losses up, even some that are above
# the mean, and it pushes the easy ones all about equally. Seen from the hardest task, everybody
# else is doing too well.
#
# ### Exercise 5.3: The break-even loss (5 minutes)
#
# Between the tasks that are pushed up and those that are pushed down lies a loss that would feel no
# push. Return it, for an `order` other than 1. At order 0 you should find the mean.


# %%
def break_even(losses, order): ...


check("break-even", break_even)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Set the numerator of $w_i$ to 0, solve for the share, and turn the share back into a loss.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def break_even(losses, order):
#     shares = losses / losses.mean()
#     return losses.mean() * (shares**order).mean() ** (1 / (order - 1))
# ```
#
# It rises with the order, from the smallest loss towards the largest.
# </details>
#
# ## Which losses move?
#
# A push is a request, and the network may be unable to grant it. We train with a low order and a
# high one, at the same $\lambda$, and compare their initial losses with MAML's on the same waves.
#
# It helps to know how low a loss *could* be. A start that knows the amplitude $A$ but not the phase
# does best, on average, to predict the mean of $A \sin(x - \varphi)$ over the phases from 0 to
# $\pi$, which is $-\frac{2}{\pi} A \cos x$.

# %%
learners = {
    order: train(mc.Inequality(partial(generalized_entropy, order=order), weight=0.3))
    for order in [-1, 3]
}
losses = {order: initial_losses(learner) for order, learner in learners.items()}

x, amplitude = test.query_x.split(1, dim=-1)
best = (-2 / math.pi * amplitude * x.cos() - test.query_y).square().mean((1, 2))
plots.losses_by_amplitude(amplitude[:, 0, 0], maml_losses, losses, best)

# %% [markdown]
# **Order −1 did what it asked for.** It lifted the easiest tasks to about the level of the
# middling ones, and left the hard ones where they were.
#
# **Order 3 watches the hard tasks, and it too moved the easy ones**, further than order −1 did. The
# dotted line says why. MAML's start was already about as good on tall waves as any start can be, so
# the push down on them had nowhere to go. The push up on the others met little resistance, for a
# network can always be more wrong. Nor does that push fade soon, as it does at order −1: it goes on
# until a loss reaches the break-even point, which a high order puts well above the mean.
#
# So each run has lowered both indices, with a higher mean loss and no real help for tall waves:

# %%
tall = amplitude[:, 0, 0] > 4
print("          GE(-1)   GE(3)   mean loss   tall waves   error after one step")
for name, learner in {"MAML": maml, "GE(-1)": learners[-1], "GE(3)": learners[3]}.items():
    before, after = initial_losses(learner), mc.evaluate(learner, testing)
    low, high = generalized_entropy(before, -1), generalized_entropy(before, 3)
    print(
        f"{name:7}{low:9.2f}{high:8.2f}{before.mean():12.2f}{before[tall].mean():13.2f}"
        f"{after.mean:16.2f} ± {after.half_width:.2f}"
    )

# %% [markdown]
# Neither run beats MAML after the step. One $\lambda$ is not equally strong at every order, so the
# *size* of these changes is not a property of the orders alone. Raise the weight for order −1, and
# it lifts more tasks, further. What no weight can do is take the tall waves below the dotted line.
#
# ## Does the order matter in the end?
#
# Chapter 4's recorded studies also hold orders 0 and 2, tuned in the same way. These are ordinary
# waves, with no amplitude for an input. If raising the order helped the hard tasks, GE(2) would
# lead the three in the worst tenth.

# %%
orders = ["GE(0)", "Theil", "GE(2)"]
on_waves = mc.studies.recorded("sinusoids")
plots.comparison(on_waves, orders, ["score", "worst_tenth"])

# %% [markdown]
# It does not. The three are close together, and GE(2) is, if anything, last. All three lie on the
# good side of MAML, although GE(2)'s interval for the mean error covers 0. To see what is behind
# that, open the tuning runs. Here is the validation error at each $\lambda$, for one seed and
# $\alpha = 0.01$, the rate that all three orders chose.

# %%
tries = on_waves.runs.query("stage == 'tuning' and inner_lr == 0.01")
print(f"MAML: {tries[tries.method == 'MAML'].validation.item():.2f}")
tries.pivot(index="weight", columns="method", values="validation")[orders].dropna().round(2)

# %% [markdown]
# Going across a row changes little, and going down a column changes a lot: the weight matters far
# more than the order. From $\lambda = 1$ on, every order does harm. GE(0) and GE(2) chose the
# smallest weight on offer, which is as near as the tuning can come to switching the term off.
#
# That bears on the question which chapter 4 left open. GE(0), almost switched off, gains as much
# over MAML as Theil does. What they have in common is the inner rate, and MAML's own tuning chose
# another. So perhaps the gain comes from a luckier $\alpha$, and not from the index. To find out we
# added a control to the study: plain MAML at that same rate, with the same seeds.

# %%
plots.comparison(on_waves, orders, ["score", "worst_tenth"], baseline="MAML at α = 0.01")

# %% [markdown]
# Most of the gain is gone, and every interval for the mean error now covers 0. For the worst tenth,
# two still just miss it, with gains of 2 to 3%: a hint at most, among so many
# comparisons. Tuning on one seed is itself a random draw, and an interval over the test seeds does
# not include it.
#
# On Omniglot with fixed labels, there is no gain in accuracy to explain:

# %%
plots.comparison(mc.studies.recorded("fixed-labels"), orders, ["score", "worst_tenth"])

# %% [markdown]
# Every interval covers 0. We should not expect the orders to part here. The initial losses are
# nearly equal, so there are no tails to watch, and near $r = 1$ every bowl $b_c$ has the same
# curvature, 1.
#
# ## Where the paper and this chapter differ
#
# - The paper calls the order $\alpha$, which is also its inner rate. We write $c$.
# - It says that a larger order is more sensitive to the upper part of the distribution. That is so,
#   but its largest order, 2, is the one that weighs a gap equally everywhere. Orders −1 and 3, and
#   the waves with a known amplitude, are our experiment.
# - It concludes that GE(0) and Theil do better than GE(2). At 20-way 1-shot on Omniglot they do,
#   with 92.95%, 92.61% and 91.78%, each ± 0.5. At 5-way 1-shot the three have 99.33%, 99.5% and
#   99.47%, each about ± 0.3. Our shorter studies do not rank them.
#
# ## Take-away
#
# Generalized entropy is one formula with a dial. Low orders watch the easy tasks, high orders the
# hard ones, and Theil lies between. But what an index watches is not what training moves. Where the
# hard tasks cannot be helped, a high order lowers its index as a low one does, by making the easy
# ones worse.
#
# A GE of 0.3 has no everyday meaning. [Chapter 6](06_atkinson.ipynb) turns the lower part of the
# dial into an index that has one.
