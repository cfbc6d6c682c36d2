# %% [markdown]
# # 13. A controller that learns scales and architecture
#
# **Can a network learn how another should be trained, from its marks alone?** In GRE-METL a small
# **controller** proposes a learning rate, an architecture, and a scale for each group of weights in
# each epoch. A model is trained that way and scored, and the score is the controller's reward. It
# sounds as if it must beat guessing. We shall see when it does.
#
# You will learn to
#
# - train a policy over discrete choices by REINFORCE;
# - explore without biasing that gradient;
# - hold a search against its real rival, random search;
# - measure how far a winner's own score overstates it;
# - trade accuracy against size.
#
# **You need** scales from [chapter 12](12_scaling_the_loss_surface.ipynb), and the policy gradient
# from [chapter 10](10_policy_gradient_to_maml_trpo.ipynb). As before, this is our reconstruction of
# the paper.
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
import torch

import metacourse as mc
from metacourse.course import check, explore, plots, slider, use_style
from metacourse.intervals import half_width

use_style()

# %% [markdown]
# ## Watch it learn
#
# We start on chapter 12's ravines, where we know the scales that make the valley round, and the
# controller does not. It has five options for each of five groups, in each of eight epochs. One
# **trial** trains one model from the start. A search has 60 of them.

# %%
ravines = mc.tasks.ravines()
linear, one_rate = mc.models.Additive, {"lr": [0.2], "decay": [1]}
recipe = {"optimizer": "sgd", "batches": 1, "inner_steps": 1}
learned = mc.gre_metl.search(linear, ravines.train, ravines.validation, one_rate, **recipe)


def draw_policy(trial):
    return plots.policy(learned, trial, ravines.train.best_scales)


explore(draw_policy, trial=slider(1, 60, 60))

# %% [markdown]
# Go back to trial 1, where every option has 20%, and move forwards. Which lesson is learned first,
# and where does the policy settle?
#
# <details><summary>What to see</summary>
#
# A scale that is far too large ruins a trial, so the reward speaks of it loudly, and it goes first.
# The ringed scales make the valley round. At this cautious rate, scales three times as large
# descend faster still, so the policy tends to settle on a ring or one place to its right.
# </details>
#
# ## The gradient of a choice
#
# A width or a scale is picked from a list, so nothing can be differentiated through it. But we met
# that problem in chapter 10. If a policy $\pi$ makes the choices $a_1, \dots, a_T$ and earns $R$,
# then for any baseline $b$ that does not depend on those choices,
#
# $$\nabla\, \mathbb{E}[R] = \mathbb{E}\Big[(R - b) \sum_t \nabla \ln \pi(a_t \mid a_1, \dots,
# a_{t-1})\Big].$$
#
# This is REINFORCE, the paper's Equations 6 and 7. They have no $b$. That is right on average, but
# noisy: every sampled choice is pushed up, and the good ones only a little harder.
#
# ### Exercise 13.1: The controller's loss (5 minutes)
#
# `logits` has a row for each decision, and `choices` says which option was taken in each. Return a
# loss whose gradient is minus that estimate.


# %%
def reinforce_loss(logits, choices, reward, baseline): ...


check("reinforce-loss", reinforce_loss)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `table[range(len(choices)), choices]` picks one number from each row.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def reinforce_loss(logits, choices, reward, baseline):
#     taken = logits.log_softmax(1)[range(len(choices)), choices]
#     return -(reward - baseline) * taken.sum()
# ```
# </details>
#
# That is enough for a whole search. This one has the simplest controller, a table of logits, and
# keeps its scales for the whole of a trial.

# %%
torch.manual_seed(0)
options, logits = torch.tensor([0.1, 0.3, 1, 3, 10]), torch.zeros(5, 5, requires_grad=True)
optimizer, rewards = torch.optim.Adam([logits], lr=0.15), [0.0]
for _ in range(120):
    policy = torch.distributions.Categorical(logits=logits)
    picks = policy.sample()
    scales = {f"parts.{i}": options[pick].item() for i, pick in enumerate(picks)}
    models = mc.gre_metl.train(linear, ravines.train, {"lr": 0.2}, scales, epochs=4, **recipe)
    baseline = torch.tensor(rewards[-20:]).mean()
    score = mc.evaluate(models[-1], ravines.validation, episodes=2).mean
    rewards.append(max(-1, score))  # a diverged run must not swamp the baseline
    optimizer.zero_grad()
    (-(rewards[-1] - baseline) * policy.log_prob(picks).sum()).backward()
    optimizer.step()
print("  favourites:", *(f"{scale:4.3g}" for scale in options[logits.argmax(1)]))
print("round valley:", *(f"{scale:4.3g}" for scale in ravines.train.best_scales))

# %% [markdown]
# Compare the two lines. A short, noisy search need not hit every round scale, but it tends to tell
# the steepest group from the flattest.
#
# The library's controller is an LSTM (chapter 9), so that a choice can depend on the earlier ones:
# a wide network may want a lower rate. It also sees how far the trial has come, and how the score
# last moved. A trial then goes like this.
#
# 1. Choose the rate, its decay and the architecture, and build the model from a fixed seed.
# 2. Choose a scale for each group. Train for an epoch: one pass over a few **static** batches,
# which are the same every time.
# 3. Adapt a copy to each validation task, and score it on *half* of the queries. Reward this
# epoch's choices with the change in that score. Go back to 2.
# 4. Take the best epoch's model, and score it on the *other* half. Reward all choices that led to
# it.
#
# The search returns the model with the best score in step 4.
#
# ## Exploring without bias
#
# Now and then, the paper ignores the controller, and draws a trial's opening by lot: step 1, and
# the first epoch's scales. But REINFORCE assumes that choices come from $\pi$. The cure is to weigh
# each trial by how much likelier its opening is under $\pi$ than under what really drew it.
#
# ### Exercise 13.2: Weigh an explored choice (4 minutes)
#
# `pi` holds the policy's probability of each option, and `p_explore` is the chance of a uniform
# lot. Return the weight of each option.


# %%
def exploring_weight(pi, p_explore): ...


check("exploring-weight", exploring_weight)

# %% [markdown]
# <details><summary>Hint</summary>
#
# An option can be drawn in two ways. Add up their probabilities.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def exploring_weight(pi, p_explore):
#     mixture = (1 - p_explore) * pi + p_explore / len(pi)
#     return pi / mixture
# ```
# </details>
#
# ## The rival
#
# A rising reward shows that the controller learns. It does not show that it helps, because **random
# search** keeps its best trial too. Give that the same options and the same number of trials.

# %%
guessed = mc.gre_metl.search(
    linear, ravines.train, ravines.validation, one_rate, **recipe, strategy="random"
)
plots.trial_scores({"controller": learned, "random search": guessed})

# %% [markdown]
# Each unit on this axis is a tenfold lower error. Random search must be lucky 40 times in one trial
# (five groups, eight epochs), while the controller can collect its luck a choice at a time. One
# seed proves little, so the study `ravines` repeats this on ten that were never used before. There
# the controller's winner beat random search's by 1.08 ± 0.18, so its error is a twelfth as large.
# With its rewards shuffled, it gained nothing. A random search that keeps its scales for a whole
# trial needs only five lucky picks, and closes over a third of the gap.
#
# But we built the ravines so that scales would matter. Here is a task that was not built for it:
# ranking the possible meanings of requests to a voice assistant. [Chapter
# 14](14_few_shot_ranking.ipynb) explains the data; for now, it is a small network and an accuracy,
# and each task is a *domain*, such as banking. The controller also picks the width and the depth.
#
# The study `controls` takes the method apart, at equal budgets. The three rows under the controller
# are random searches with less and less freedom: scales that last a whole trial, one scale for all
# groups, and none. The next seven are the controller with one thing changed, such as the chance of
# exploring.

# %%
controls = mc.studies.recorded("controls")
plots.comparison(controls, measures=["score"], baseline="random search")

# %% [markdown]
# The controller is 0.8 ± 1.8 points *behind* random search. Nothing that we took away from it made
# it worse: not its observations, not its true rewards, and not the scales themselves. With one
# validation domain of a few dozen requests, its reward says little about the next domain. Learning
# the scales by gradient, as Meta-SGD does, is three points behind random search.
#
# Two side claims of the paper do no better. It says that scales speed up convergence. They did on
# the ravines, but here the winners without scales were ahead in every epoch. And it says that
# training on fresh batches will not converge. Those runs converged, and scored 2.1 ± 2.1 points
# *more* than the static ones.
#
# ## A reward from the test set
#
# The last line of the paper's Algorithm 2 takes a trial's reward from $D_{\text{test}}$. (Its prose
# says held-out data.) `search` has no place for test data. But nothing stops us from lying to it,
# and passing the test tasks as validation. The best reward is then the figure that one would
# report. How much of it is real? We score each winner again, on new episodes of those same test
# domains.

# %%
tasks = mc.tasks.intents_or_generated()
excess = []
for seed in range(8):
    leaky = mc.gre_metl.search(
        mc.ranking.Ranker, tasks.train, tasks.test, trials=20, epochs=4, seed=seed, progress=False
    )
    excess.append(100 * (leaky.best.score - mc.evaluate(leaky.learner, tasks.test, 100).mean))
print(
    f"inflated by {sum(excess) / 8:.1f} ± {half_width(excess):.1f} points (95% interval, 8 seeds)"
)

# %% [markdown]
# No ranker took a gradient from a test query. Those labels only steered the controller, and picked
# the best of 20 noisy scores. Each score rests on 15 requests from each of two domains, as in the
# paper, and the winner is in good part the luckiest. Compare the result with the 3.7 points by
# which the paper's method leads MAML in its Table 1. We cannot know which reward its authors used;
# we can only see that it could matter. It is also why a search prints "expect less on a test"
# beside its best score.
#
# ## Small models
#
# The paper ends with a wish: a reward that also counts the model's size, for a phone. A reward need
# not be differentiable, so this is easy. `size_penalty=0.05` charges five points for each tenfold
# of size. The options are ours to declare; depth 0 is a linear model, which ignores the width.

# %%
space = {"width": [1, 2, 4, 8, 16, 32, 64], "depth": [0, 1, 2]}
thrifty = mc.gre_metl.search(
    mc.ranking.Ranker,
    tasks.train,
    tasks.validation,
    space,
    trials=40,
    validation_episodes=16,
    size_penalty=0.05,
)
print(thrifty)
for trial in thrifty.front:
    tested = mc.evaluate(thrifty.replay(trial)[trial.best_epoch], tasks.test, episodes=100)
    print(f"{trial.size:5} numbers: validation {trial.score:.0%}, test {tested.mean:.0%}")
plots.size_front(thrifty)

# %% [markdown]
# A model is on the **front** if no other of its size scores higher, and every smaller one scores
# lower. Another penalty would choose another point on it. On the one validation domain, size buys
# little. Nor need the order of the models carry over to the test. The two printed scores come from
# different domains, so a gap between them is not just the winner's luck.
#
# ### Exercise 13.3: Find the front (6 minutes)
#
# `models` is a list of (size, score). Return those on the front, from small to large.


# %%
def size_front(models): ...


check("size-front", size_front)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Walk from the smallest to the largest, and keep each new record. Which of two equal sizes should
# you meet first?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def size_front(models):
#     front = []
#     for size, score in sorted(models, key=lambda model: (model[0], -model[1])):
#         if not front or score > front[-1][1]:
#             front.append((size, score))
#     return front
# ```
# </details>
#
# ## Where the paper and this chapter differ
#
# - The paper gives no controller, no options and no budget. All of those are ours.
# - It changes the scales once a trial, once an epoch or once a batch, depending on the sentence. We
#   do it once an epoch.
# - We add a baseline, the weight for exploring, and a small bonus for staying undecided.
# - Its Equation 6 conditions only on earlier choices, though its introduction speaks of watching
#   the run. `observe=False` gives the former.
# - It rewards an epoch with the accuracy. We use the change in it, standardised.
# - Our last reward comes from validation queries, and never from the test.
#
# ## Take-away
#
# REINFORCE can tune whatever can be listed and scored, architectures and sizes included. It pays
# when there are many choices, and each one shows clearly in the reward. When the reward is mostly
# noise, it has little to add to guessing. So hold every search against random search, and never
# report the score by which you chose.
#
# [Chapter 14](14_few_shot_ranking.ipynb) takes it to ranking, and to models that have no weights at
# all.
