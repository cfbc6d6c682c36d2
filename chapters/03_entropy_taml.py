# %% [markdown]
# # 3. Entropy TAML
#
# **Can a model know too much before it has seen the task?** MAML scores the starting weights only
# by where a gradient step takes them. *Task-agnostic meta-learning* (TAML; Jamal and Qi) adds a
# demand on the start itself: until it has seen the support set, it should have no opinion. We catch
# MAML having one, derive the term that is meant to remove it, and then ask when that term has any
# work to do.
#
# You will learn to
#
# - recognise an initial model that is biased towards its training tasks;
# - derive TAML's entropy term, and add it to MAML;
# - prove that with shuffled labels no initial model can know the answers;
# - read a comparison of two methods over several seeds.
#
# **You need** [chapter 2](02_maml_from_scratch.ipynb), softmax and cross-entropy.
# **Time:** about 45 minutes. The code runs in about a minute on a laptop.
#
# (Two unrelated methods have almost the same name: Bayesian TAML, where TA means task-*adaptive*,
# and iTAML, for continual learning.)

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
import math

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
tasks = {
    labels: mc.tasks.omniglot_or_glyphs(labels=labels, train_classes=50)
    for labels in ["fixed", "shuffled"]
}
learners = {}

# %% [markdown]
# ## A model with opinions
#
# So far, every episode has dealt its labels afresh. Now let each of 50 training classes **keep one
# label** for ever: ten classes are always 0, ten always 1, and so on, and an episode takes one from
# each group. This happens whenever tasks are cut from one labelled data set without renumbering.
#
# Test episodes are as before, with new classes and unrelated labels. We train MAML, transductively
# as its authors' code does.


# %%
def train(labels, regularizer=None):
    torch.manual_seed(0)
    learner = mc.MAML(mc.models.Conv4(ways=5, filters=32), inner_lr=1.0, transductive=True)
    mc.meta_train(learner, tasks[labels].train, 250, tasks_per_step=8, regularizer=regularizer)
    return learner


def before_and_after(learner, episode):
    """The logits of the queries under θ, and under the adapted weights θ'."""
    before = learner.initial_predictor(episode.support_x)(episode.query_x)
    after = learner.adapt(episode.support_x, episode.support_y)(episode.query_x)
    return before, after


def unadapted(learner):
    return mc.MAML(learner.model, inner_steps=0, transductive=True)


learners["MAML", "fixed"] = train("fixed")

# %% [markdown]
# What does the **initial model**, the network with weights $\theta$ and no inner step, say about a
# training episode? In each grid a row holds one query's five probabilities, the softmax of its
# logits. The rows are sorted by true label, so right answers make a bright diagonal. We also score
# the initial model on many such episodes.

# %%
familiar = tasks["fixed"].train.sample(1, seed=0).task(0)
before, after = before_and_after(learners["MAML", "fixed"], familiar)
print(
    "No inner step:", mc.evaluate(unadapted(learners["MAML", "fixed"]), tasks["fixed"].train, 200)
)
plots.predictions(familiar, {"before the step": before, "after": after}, tasks["fixed"].train.name)

# %% [markdown]
# There is a faint diagonal already *before* the step, and the score is far above the 20% of chance.
# The network has not been shown a single label from these episodes, so it must have memorised the
# classes. That was a good way to lower the query loss, and nothing in MAML's objective forbids it.
#
# If new tasks used the labels in the same way, that knowledge would be welcome. Ours do not. The
# same weights will hold an opinion about a new class too, the opinion will be unfounded, and the
# one inner step has to undo it as well as teach the truth. The paper calls such an initial model
# *biased* towards its training tasks.
#
# ## Measuring an opinion
#
# We want a number that is large when a prediction commits to nothing, like the one printed above
# each grid. For probabilities $p_1, \dots, p_N$ over the $N$ labels, the **entropy** is
#
# $$H(p) = -\sum_{n=1}^{N} p_n \ln p_n.$$
#
# It is 0 when one label has all the probability. To find its largest value, compare $p$ with the
# uniform guess $u_n = 1/N$ by the Kullback-Leibler divergence, which is positive unless the two are
# equal:
#
# $$\mathrm{KL}(p \,\|\, u) = \sum_n p_n \ln \frac{p_n}{1/N} = \ln N - H(p).$$
#
# So $H(p) \le \ln N$, which is 1.61 for five labels, and raising the entropy is exactly pulling the
# prediction towards uniform. For a task $i$ and weights $\theta$, write $H_i(\theta)$ for the
# entropy of each query's prediction, averaged over the queries. It needs no labels.
#
# The order matters: entropy first, then the mean. A model that is certain of five different labels
# for five queries has a uniform *mean* prediction, and is as opinionated as a model can be.
#
# ### Exercise 3.1: Entropy that survives certainty (5 minutes)
#
# `logits` has one row for each query. Return the mean entropy of the predictions. Its value and its
# gradient must both stay finite when one logit is 200 above the others.


# %%
def safe_entropy(logits): ...


check("safe-entropy", safe_entropy)

# %% [markdown]
# <details><summary>Hint</summary>
#
# In floating point, $e^{-200}$ is 0, and $0 \times \ln 0$ is NaN. `log_softmax` gives $\ln p$
# without forming $p$ first.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def safe_entropy(logits):
#     log_p = logits.log_softmax(-1)
#     return -(log_p.exp() * log_p).sum(-1).mean()
# ```
# </details>
#
# ## The objective
#
# TAML wants two things. Before the step, the model should be unsure: $H_i(\theta)$ high. After the
# step, it should have made up its mind: $H_i(\theta_i')$ low. Together they ask for a large
# **entropy reduction**, $H_i(\theta) - H_i(\theta_i')$, which you can read as the certainty that
# came from the support set and not from memory. Since we minimise, it is subtracted from MAML's
# loss, with a weight $\lambda > 0$:
#
# $$\min_\theta\; \frac{1}{M}\sum_{i=1}^{M} \Big[\, L_i^{\text{query}}(\theta_i')
#   \;-\; \lambda\,\big(H_i(\theta) - H_i(\theta_i')\big) \Big].$$
#
# The inner loop is untouched, so a trained TAML model adapts exactly as MAML does and costs the
# same to use. Both entropies send a gradient to $\theta$: the first directly, and the second back
# through the inner step.
#
# ### Exercise 3.2: The objective for one task (5 minutes)
#
# `before` and `after` are the logits of the queries under $\theta$ and $\theta_i'$. Return the
# expression in the square brackets, with $\lambda$ = `weight`. You may use `mc.entropy`, the
# library's answer to exercise 3.1.


# %%
def taml_objective(before, after, labels, weight): ...


check("taml-objective", taml_objective)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Only `after` is scored against the labels. To check your signs: a higher entropy before the step
# should make the objective smaller.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def taml_objective(before, after, labels, weight):
#     reduction = mc.entropy(before) - mc.entropy(after)
#     return F.cross_entropy(after, labels) - weight * reduction
# ```
# </details>
#
# In the library the term is a *regularizer*, `mc.Entropy(weight)`. To be sure that it is the same
# thing, we write the objective out for eight episodes, and compare it with what `meta_train`
# reports for them at its first step.


# %%
def by_hand(learner, episode, weight):
    before, after = before_and_after(learner, episode)
    h_before, h_after = (-(z.softmax(1) * z.log_softmax(1)).sum(1).mean() for z in (before, after))
    loss = F.cross_entropy(after, episode.query_y.to(after.device))
    return (loss - weight * (h_before - h_after)).item()


maml, training = learners["MAML", "fixed"], tasks["fixed"].train
batch = training.sample(8, seed=(0, 0))  # the episodes of seed 0, step 0
ours = sum(by_hand(maml, batch.task(i), weight=1.0) for i in range(8)) / 8
history = mc.meta_train(copy.deepcopy(maml), training, 1, 8, mc.Entropy(1.0), progress=False)
assert math.isclose(ours, history.objective[0], abs_tol=0.01)
print(f"by hand {ours:.3f}, library {history.objective[0]:.3f}")

# %% [markdown]
# ## What the term does
#
# Now we train with the term, at a strong $\lambda = 1$ so that its effect is easy to see. We also
# train both methods on the same 50 classes with shuffled labels. All four runs start from the same
# weights.

# %%
learners["entropy TAML", "fixed"] = train("fixed", mc.Entropy(weight=1.0))
learners["MAML", "shuffled"] = train("shuffled")
learners["entropy TAML", "shuffled"] = train("shuffled", mc.Entropy(weight=1.0))

# %% [markdown]
# Step through a few episodes, and compare the two "before" grids and their entropies. Switch to
# the test split, where whatever the initial model believes is unfounded. Then switch to shuffled
# labels: can you still tell the two methods apart before the step?


# %%
def draw_beliefs(labels, split, episode):
    source = getattr(tasks[labels], split)
    shown = source.sample(10, seed=0).task(episode - 1)
    maml, taml = (before_and_after(learners[m, labels], shown) for m in ["MAML", "entropy TAML"])
    grids = {"MAML, before": maml[0], "TAML, before": taml[0]}
    grids |= {"MAML, after": maml[1], "TAML, after": taml[1]}
    return plots.predictions(shown, grids, source.name)


explore(draw_beliefs, labels=choice(tasks), split=choice(["train", "test"]), episode=slider(1, 10))

# %% [markdown]
# One episode is an anecdote. Here is how sure each initial model is, over 500 training queries. A
# model with no opinion would give its favourite label a probability of 0.2.

# %%
beliefs = {"fixed labels": {}, "shuffled labels": {}}
for (method, labels), learner in learners.items():
    batch = tasks[labels].train.sample(100, seed=1)
    pairs = zip(batch.support_x, batch.query_x, strict=True)
    with torch.no_grad():
        logits = torch.cat([learner.initial_predictor(support)(query) for support, query in pairs])
    beliefs[f"{labels} labels"][method] = logits
plots.confidences(beliefs, f"Initial models on {tasks['shuffled'].train.name}")

# %% [markdown]
# On the left, the term does what it was built for: it pulls the initial model towards the uniform
# guess. On the right there is hardly anything to pull, since plain MAML is already close to
# uniform.
#
# Has TAML made the model *forget* the training classes? We ask all four initial models to classify
# them with no inner step.

# %%
for (method, labels), learner in learners.items():
    score = mc.evaluate(unadapted(learner), tasks[labels].train, episodes=200)
    print(f"{method}, {labels} labels:\n  {score}")

# %% [markdown]
# Only a little. With fixed labels, TAML's initial model is still far above the 20% of chance.
# Entropy measures how *loud* an opinion is, and the cheapest way to raise it is to shrink all the
# logits, which leaves the favourite label where it was. The hope is that one step overrules a quiet
# opinion more easily. But the opinion is still there.
#
# With shuffled labels both initial models are at chance. That is no accident of this run.
#
# ## What shuffling guarantees
#
# Take any initial model and any query, with prediction $p$. The labels are dealt at random, and the
# model has not seen them, so the query's true label is equally likely to be any of the $N$.
# Whatever the model's favourite is, it is right with probability **exactly $1/N$**. No initial
# model can do better on some classes than on others.
#
# Its expected loss is the mean of $-\ln p_n$ over the labels. A divergence turns up again, this
# time with $u$ first; the order changes its value, but it is still zero only for $p = u$.
#
# $$-\frac{1}{N}\sum_{n=1}^{N} \ln p_n \;=\; \ln N + \sum_n \frac1N \ln\frac{1/N}{p_n}
#   \;=\; \ln N + \mathrm{KL}(u \,\|\, p).$$
#
# So with shuffled labels an opinion is never right on average, and always costs something. MAML
# does not score the initial loss, so this does not force it to stay neutral; but it has nothing to
# gain from memorised answers, and in our run it did stay neutral. We can watch the formula work on
# our most opinionated model, by scoring its training queries against random labels.

# %%
logits = beliefs["fixed labels"]["MAML"].cpu().repeat(200, 1)
random_labels = torch.randint(5, (len(logits),), generator=torch.Generator().manual_seed(0))
uniform = torch.full_like(logits, 1 / 5)
divergence = F.kl_div(logits.log_softmax(1), uniform, reduction="batchmean")  # KL(u ‖ p)
print(f"accuracy {(logits.argmax(1) == random_labels).float().mean():.2f}")
print(f"loss {F.cross_entropy(logits, random_labels):.2f}")
print(f"ln 5 + KL = {math.log(5):.2f} + {divergence:.2f}")

# %% [markdown]
# ### Exercise 3.3: The price of an opinion (3 minutes)
#
# Return the exact expected cross-entropy of `logits`, one row a query, when the labels are
# shuffled. Draw no random labels, and do not assume that $N$ is 5.


# %%
def shuffled_loss(logits): ...


check("shuffled-loss", shuffled_loss)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Use the left-hand side of the formula above, averaged over the queries too.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def shuffled_loss(logits):
#     return -logits.log_softmax(-1).mean()
# ```
# </details>
#
# ## Does it help?
#
# We expect TAML to help with fixed labels, and to have little to offer with shuffled ones. Our four
# quick runs cannot test that: they have one seed, and nobody tuned them. So here is a recorded
# study on real Omniglot, with 200 training classes and 1,000 steps of 8 tasks.
#
# For each labelling, each method had seven tries on the validation split. MAML tried seven inner
# rates; TAML tried four, and then three more values of $\lambda$. The best try of each was trained
# with five new seeds, and all were tested on the same episodes. `metacourse study fixed-labels` and
# `metacourse study shuffled-labels` repeat this, along with methods that you will meet later; each
# takes hours on a laptop.

# %%
study = {f"{labels} labels": mc.results.recorded(f"{labels}-labels") for labels in tasks}
plots.label_bias(study)

# %% [markdown]
# Each grey line joins the two methods for one seed, which share their initial weights and their
# training episodes. The slopes are the paired differences.
#
# **With fixed labels, TAML helps**, with every seed. Fixing the labels costs MAML accuracy on new
# classes, as a comparison of the two blue points shows, and TAML wins that back.
#
# **With shuffled labels it helps too**, by about half as much, which our story did not predict.
# There were no memorised answers to quieten, so that part of the gain has another cause. Before we
# credit the paper's idea, we should ask whether something simpler does as well. The same studies,
# with the same tuning, hold three rivals:
#
# - **MAML+L2** only penalises large weights (`mc.L2`).
# - A **zero head** starts the last layer at zero, which gives the largest entropy for free, though
#   only at the start of training (`mc.models.zero_head`).
# - **Entropy maximisation** keeps the first half of the term, and asks nothing of the predictions
#   after the step (`mc.MaxEntropy`).
#
# Beside accuracy we plot the **calibration error**. Sort the answers into ten bins by confidence,
# the probability of the favourite label. In each bin take the gap between mean confidence and
# accuracy, and average the gaps, weighted by the bins' sizes. It is 0 if the answers given at 80%
# are right 80% of the time, and so on for every bin. Each row of the figures is a method minus
# MAML, seed by seed, so MAML itself is the blue line.

# %%
rivals = ["MAML+L2", "zero head", "entropy TAML", "entropy maximisation"]
plots.comparison(mc.studies.recorded("fixed-labels"), rivals, ["score", "calibration_error"])

# %%
plots.comparison(mc.studies.recorded("shuffled-labels"), rivals, ["score", "calibration_error"])

# %% [markdown]
# With fixed labels, the first half *alone* gains about twice as much as the whole term, and is the
# best calibrated. Its tuning chose ten times the weight, $\lambda = 3$ against 0.3, and half the
# inner rate. With those settings the model does partly forget: with no inner step it gets 31% of
# its training queries right, and MAML 55%. A plain L2 penalty gains nearly as much as the whole
# term. A zero head is no substitute: it does a little worse than MAML.
#
# With shuffled labels, a plain L2 penalty gains about as much as either entropy term. With only 200
# classes to learn from, it may be that almost any restraint helps. And here the second half shows
# its price: it rewards being sure, right or wrong, and entropy TAML is the worst calibrated of all.
# A result can favour a method without confirming the reason that was given for it. These runs are
# also short, and a method that only learns faster would look the same.
#
# Two larger networks ship with the course, trained alike on all the training classes with shuffled
# labels, one of them with $\lambda = 0.1$. They are inductive, so you can use them on single
# images: `mc.pretrained("omniglot-maml")` and `mc.pretrained("omniglot-entropy")`. Their recorded
# scores are one seed each, so they do not rank the methods.

# %%
for name in ["omniglot-maml", "omniglot-entropy"]:
    print(name, mc.results.summary(mc.results.recorded(name)[0]), sep="\n  ")

# %% [markdown]
# ## Where the paper and this chapter differ
#
# - On the standard benchmark, with shuffled labels, the paper reports 99.23 ± 0.35% for entropy
#   TAML at 5-way 1-shot. Beside it stand 98.7 ± 0.4% for MAML, quoted from MAML's authors on their
#   own split, and 98.77 ± 0.5% for MAML with an L2 penalty. At 20-way 1-shot its gap is far larger:
#   95.62%, against 90.81% for its own run of MAML and 90.93% with L2. Yet our one run of plain MAML
#   at that size reached 95.0% (`paper-size-20-way`). The paper trains on over a hundred times as
#   many episodes as our comparisons, so they neither confirm nor refute its gains. Fixed labels are
#   our experiment.
# - Our network's last layer starts with small weights, so it starts close to uniform. MAML's own
#   code starts that layer with large random weights, and so with loud opinions. There, TAML may
#   have more work to do even with shuffling.
# - The paper does not give its $\lambda$, and we found no code by its authors.
# - Its Equation 1 takes the entropy on any examples of the task, and its Algorithm 1 points to the
#   queries. We use the queries for both entropies, so that the reduction compares like with like.
# - It describes entropy maximisation too, but reports a single row for "entropy", and no
#   calibration.
#
# ## Take-away
#
# When training tasks can be solved from memory, MAML's starting point learns the answers. Entropy
# TAML turns the volume of that opinion down, at no cost when the model is used, and that is where
# it helped most, above all through the first half of its term. Shuffled labels leave no answers to
# learn, so any gain on such a benchmark needs another explanation.
#
# Entropy needs predicted classes. Waves have none, and no labels to shuffle either. For such tasks
# the paper has a second idea, which it borrows from economics: the inequality between the tasks'
# losses, in [chapter 4](04_lorenz_and_theil.ipynb).
