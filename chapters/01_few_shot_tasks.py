# %% [markdown]
# # 1. Few-shot tasks
#
# **Can you recognise a letter that you have seen only once?** You can, as you will find in a
# moment, while a freshly made neural network mostly cannot. The difference is experience: you have
# met thousands of other letters, and they taught you what to look at. *Meta-learning* gives a
# network that kind of experience. Before we try any method, we need a fair way to tell whether it
# worked, and this chapter builds one.
#
# You will learn to
#
# - describe a few-shot task in *ways*, *shots*, a *support set* and *queries*;
# - write a learner of your own in a few lines;
# - explain why the test must use classes that training never saw;
# - put an interval on a score, and compare two learners on the same episodes.
#
# **You need** Python, a little PyTorch, and the mean and standard deviation.
# **Time:** about 40 minutes. The code runs in about a minute on a laptop.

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
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
tasks = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=1)

# %% [markdown]
# Omniglot holds 1,623 characters from 50 alphabets, each drawn by 20 people. To get more classes,
# each character is also turned by 90°, 180° and 270°, and every turn counts as a class of its own.
# The set downloads itself once. If that fails, the course goes on with a stand-in made of distorted
# font letters, and the line above and every result say so.
#
# ## You first
#
# Below are five characters, numbered 0 to 4, and then a second drawing of one of them. Pick your
# answer from the menu. Set it back to "?" before you move to the next puzzle, and try five or so.

# %%
puzzles = tasks.test.sample(20, seed=1)


def draw_puzzle(puzzle, answer):
    return plots.quiz(puzzles.task(puzzle - 1), answer, tasks.test.name)


explore(draw_puzzle, puzzle=slider(1, 20), answer=choice(["?", 0, 1, 2, 3, 4]))

# %% [markdown]
# Notice how you did it. You probably counted strokes and looked for loops, and you ignored slant,
# size and position. Nothing in those five pictures told you to. You brought that knowledge from
# other alphabets, and it is what we want a network to acquire.
#
# ## Episodes
#
# A **task** here is to tell a few particular classes apart. An **episode** is one go at a task, and
# it has two halves:
#
# - the **support set**: $K$ labelled examples of each of $N$ classes, to learn from;
# - the **queries**: other examples of the same classes, on which the learner is scored.
#
# This is called *$N$-way $K$-shot* classification. Your puzzles were 5-way 1-shot, so guessing gets
# one in five right. Like `shots`, the `queries=1` above counts examples of each class, so an
# episode has five. `sample` draws a batch of episodes, and the first axis counts them.

# %%
batch = tasks.train.sample(3, seed=0)
print("support:", batch.support_x.shape, " queries:", batch.query_x.shape)
plots.episodes(batch, tasks.train.name)

# %% [markdown]
# Read down the column of label 0: it is a different character in every row. Labels are dealt
# afresh for each episode, so remembering "this shape is a 0" is useless, and the only way to answer
# is to consult the support set. Chapter 3 shows what happens without this shuffle.
#
# A query must never be one of the support drawings. If it were, matching pixels would be enough,
# and we would be measuring memory.
#
# ### Exercise 1.1: Pick the drawings (4 minutes)
#
# A class has `available` drawings, numbered from 0. Return two lists or tensors of positions,
# chosen at random: `shots` for the support set, and `queries` for the queries. Replace the `...`
# and run the cell. Later cells do not depend on your answers.


# %%
def pick_drawings(available, shots, queries): ...


check("pick-drawings", pick_drawings)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Two separate draws can pick the same drawing. Shuffle once, with `torch.randperm`, and cut twice.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def pick_drawings(available, shots, queries):
#     order = torch.randperm(available)
#     return order[:shots], order[shots : shots + queries]
# ```
# </details>
#
# ## A learner
#
# An ordinary model maps an image to a label. A **learner** is one level up: it maps a support set
# to a model. In this course that step is always called `adapt`. It returns a *predictor*, a
# function that gives each query one number, a **logit**, for each label. The largest is the answer.
#
# Here is about the simplest learner there is. It answers with the label of the support drawing
# whose pixels are nearest.


# %%
class NearestNeighbour(mc.Learner):
    def adapt(self, support_x, support_y):
        votes = torch.nn.functional.one_hot(support_y, 5).float()  # support × labels
        pixels = support_x.flatten(1)
        return lambda query_x: votes[torch.cdist(query_x.flatten(1), pixels).argmin(1)]


nearest = mc.evaluate(NearestNeighbour(), tasks.test, episodes=600)
nearest

# %% [markdown]
# `evaluate` drew 600 episodes, adapted to each from nothing, and averaged the accuracy on their
# queries. Pixels beat guessing, but they are far behind you: move a thin stroke a little to one
# side and it no longer overlaps itself. (The ± is explained below. The last word, *inductive*, says
# that each query was answered on its own; chapter 2 shows the alternative.)
#
# ### Exercise 1.2: A learner for more shots (6 minutes)
#
# With several shots, it is steadier to compare a query with the *mean* of each class. Write that
# `adapt` as a plain function. `support_x` has one row of features for each example. Return a
# predictor whose logits are minus the distances to the class means, with labels as columns.


# %%
def adapt_by_means(support_x, support_y): ...


check("class-means", adapt_by_means)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `support_x[support_y == label]` holds one class, and `support_y.unique()` lists the labels.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def adapt_by_means(support_x, support_y):
#     means = torch.stack([support_x[support_y == label].mean(0) for label in support_y.unique()])
#     return lambda query_x: -torch.cdist(query_x, means)
# ```
# </details>
#
# Would a neural network do better? The next learner takes a small convolutional network with
# random weights, and adapts by gradient descent on the five support images. (The class is called
# `MAML` for reasons that chapter 2 explains. Until it is meta-trained, it is just that descent.)

# %%
torch.manual_seed(0)
novice = mc.MAML(mc.models.Conv4(ways=5, filters=32), inner_lr=0.4, inner_steps=3)
from_scratch = mc.evaluate(novice, tasks.test, episodes=600)
from_scratch

# %% [markdown]
# It is in the same league as the pixels. Five images cannot settle some 28,000 weights: countless
# settings fit them, and nothing leads descent to one that also fits the queries.
#
# ## Experience, and how to test it
#
# **Meta-training** lets the network practise. It adapts to an episode, is scored on the queries,
# and has its *starting* weights nudged so that it would have scored better. Then comes the next
# episode. For now, treat `meta_train` as a box that does this.
#
# We give it only 50 classes to practise on. That is too few, on purpose.

# %%
few = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=1, train_classes=50)
torch.manual_seed(0)
practised = mc.MAML(mc.models.Conv4(ways=5, filters=32), inner_lr=1.0)
history = mc.meta_train(practised, few.train, steps=300, tasks_per_step=8)

# %% [markdown]
# How should we score it? New episodes from the same 50 classes look like a fair test, since their
# combinations and labels are new. Let us try that, and also classes that it has never seen. For
# comparison we add a larger network that ships with the course, meta-trained for much longer on
# 4,400 classes of Omniglot.

# %%
on_new_classes = mc.evaluate(practised, tasks.test, episodes=600)
results = {
    "from scratch": from_scratch,
    "nearest neighbour": nearest,
    "MAML, 50 classes: on those": mc.evaluate(practised, few.train, episodes=600),
    "MAML, 50 classes: on new ones": on_new_classes,
    "MAML, shipped": mc.evaluate(mc.pretrained("omniglot-maml"), tasks.test, episodes=600),
}
plots.scores(results, chance=1 / 5)

# %% [markdown]
# That answers the opening question for a network. With a few seconds of practice it handles unseen
# characters better than either baseline. The last bar shows what more of everything can do: a
# wider network, more classes, more practice and three steps of adaptation. (On the stand-in it is
# reading a kind of writing that it has never met.)
#
# Now compare the third and fourth bars. They are *one* learner, and the higher bar is a false
# promise: part of what it learned was to recognise those 50 classes and their drawings. Ordinary
# machine learning holds out examples, which here would still leave the characters familiar.
# Meta-learning promises to handle new classes, so it must **hold out classes**:
#
# | Split | Omniglot characters | Use |
# |---|---|---|
# | `tasks.train` | 1,100 | Meta-training |
# | `tasks.validation` | 100 | Choosing settings, as often as you like |
# | `tasks.test` | 423 | The final score, after all choices are made |
#
# We split the characters first and turn them afterwards. The other way round, a test class would
# often be a training character lying on its side.
#
# Keep the two pairs of words apart. *Support* and *query* divide an episode; *train*, *validation*
# and *test* divide the classes. A test episode has a support set too, and the learner does learn
# from it.
#
# ## How sure is a score?
#
# Other episodes would have given another score. If $n$ episodes have accuracies with standard
# deviation $s$, their mean has a standard error of $s/\sqrt{n}$, and the **95% interval** is
#
# $$\text{mean} \pm 1.96\,\frac{s}{\sqrt{n}}.$$
#
# (For small $n$ the factor should be a little larger, and the library takes it from Student's $t$
# distribution.) "95%" means that if you repeat the evaluation many times, about 19 intervals in 20
# will contain the learner's true accuracy.
#
# The picture simulates 40 such repeats, by drawing from the episodes that we have just scored. The
# black line is the accuracy of that whole pool. Move the slider from 25 episodes to 100, and then
# to 400. What happens to the width? What happens to the number of misses?


# %%
def draw_repeats(episodes):
    return plots.coverage(on_new_classes, episodes)


explore(draw_repeats, episodes=slider(25, 600, 25, step=25))

# %% [markdown]
# Four times the episodes halve the width, while the misses stay at two in forty on average. With 25
# episodes, two evaluations of one learner can lie ten points apart, which is more than separates
# most published methods.
#
# ### Exercise 1.3: An interval (3 minutes)
#
# `values` is a NumPy array with one accuracy for each episode, like `nearest.values`. Return half
# the width of the 95% interval: the number after the ±.


# %%
def interval(values): ...


check("interval", interval)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `values.std(ddof=1)` is $s$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def interval(values):
#     return 1.96 * values.std(ddof=1) / len(values) ** 0.5
# ```
# </details>
#
# ## Comparing two learners
#
# Much of a score's noise comes from the episodes: some hold five distinct shapes and others hold
# near twins. Two learners that face the **same** episodes share that luck. If we subtract their
# accuracies episode by episode, the shared part cancels. This is a **paired difference**.
#
# In this library the episodes depend only on the tasks and on `evaluate`'s `seed`, so scores are
# paired unless you ask otherwise, and you can subtract them. Let us ask a fine question: does our
# practised network gain from adapting for three steps instead of one? It is a choice of setting, so
# we put it to the validation split.

# %%
patient = mc.MAML(practised.model, inner_lr=1.0, inner_steps=3)
one_step = mc.evaluate(practised, tasks.validation, episodes=600)
three_steps = mc.evaluate(patient, tasks.validation, episodes=600)
print(one_step, three_steps, three_steps - one_step, sep="\n")

# %% [markdown]
# The difference has a narrower interval than either score. Had the episodes been independent, it
# would have been about 1.4 times *wider* than theirs. So never judge a comparison by whether two
# error bars overlap: look at whether the interval of the difference contains zero. If it does, the
# honest report is "no difference found".
#
# ### Exercise 1.4: A paired interval (3 minutes)
#
# `first` and `second` are NumPy arrays of two learners' accuracies on the same episodes. Return
# half the width of the 95% interval for the difference between the learners.


# %%
def paired_interval(first, second): ...


check("paired-interval", paired_interval)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Make one array out of the two. Then it is exercise 1.3 again.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def paired_interval(first, second):
#     gaps = first - second
#     return 1.96 * gaps.std(ddof=1) / len(gaps) ** 0.5
# ```
# </details>
#
# All these intervals cover one kind of luck, the draw of episodes. Train again with another seed
# and you get another network, with another true accuracy. A claim about two *methods*, not two
# networks, therefore needs several training seeds. Chapter 3 makes such a claim.
#
# ## Where the paper and this chapter differ
#
# The paper that the next chapters follow is *Task Agnostic Meta-Learning for Few-Shot Learning*
# (TAML), by Jamal and Qi.
#
# - It splits Omniglot into the same three sizes, but at random, and does not publish the split.
#   Ours is fixed, and is not theirs, so scores can differ for that reason alone.
# - Both splits are by character, so a test character usually has relatives from its alphabet in
#   training. Omniglot's authors hold out whole alphabets, which is harder.
# - Its ± covers test episodes only, and it reports neither paired differences nor several seeds.
#
# ## Take-away
#
# A learner turns a support set into a predictor, and is scored on queries. What a few examples
# cannot supply must come from practice on other tasks. A score deserves trust when it comes from
# held-out classes and has an interval; a comparison, when it is also paired.
#
# Next, [chapter 2](02_maml_from_scratch.ipynb) opens the box called `meta_train`.
