# %% [markdown]
# # 16. Learning to compare
#
# **Can a network learn a new task without changing a single weight?** Nearly every meta-learner so
# far took gradient steps on the support set. But in chapter 1 you did nothing of the kind. You held
# the query beside five drawings and picked the most similar. The nearest neighbour on pixels did
# the same, and did it badly, because pixels are a poor place to compare. This chapter meta-learns a
# better place, and then adapting costs one forward pass.
#
# You will learn to
#
# - write Prototypical Networks in a few lines, and find the linear classifier inside them;
# - tell five ways of comparing apart, by what each query attends to;
# - catch a bug that lets the queries see each other;
# - judge them against two baselines that never meta-learn.
#
# **You need** chapters [1](01_few_shot_tasks.ipynb) and [2](02_maml_from_scratch.ipynb);
# [9](09_learned_update_rules.ipynb) explains LSTMs, which appear once. **Time:** about 50 minutes.
# The code runs in about a minute on a laptop.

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

import torch

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
torch.manual_seed(0)
tasks = mc.tasks.omniglot_or_glyphs(ways=5, shots=2, queries=3, train_classes=200)

# %% [markdown]
# ## One point for each class
#
# An **encoder** $f_\theta$ turns an image into a vector, its **embedding**. Ours is chapter 2's
# four-block convolutional network without its **head**, the last layer. Each block halves the image
# by **pooling**, which keeps the largest value of each 2 × 2 patch. (Chapter 2's did it by a
# **stride** of 2, which skips every other position.) That leaves 32 numbers.
#
# *Prototypical Networks* (Snell, Swersky and Zemel, 2017) average the embeddings of each class's
# support examples $S_k$ into a **prototype** $c_k$, and score a query $x$ by its distance from
# each:
#
# $$c_k = \frac{1}{|S_k|} \sum_{x_i \in S_k} f_\theta(x_i), \qquad p(y = k \mid x) =
# \operatorname{softmax}_k\big({-\lVert f_\theta(x) - c_k \rVert^2}\big).$$
#
# The outer loop is the one that you know: lower the cross-entropy on the queries. Its gradient
# pulls each query towards its own prototype and away from the others. There is no inner loop, so
# there is no second derivative and no inner rate to tune.


# %%
def prototype_logits(support, labels, queries):  # embeddings, one row for each example
    prototypes = torch.stack([support[labels == k].mean(0) for k in labels.unique()])
    return -torch.cdist(queries, prototypes).square()


support, names, queries = torch.randn(6, 32), torch.tensor([0, 0, 1, 1, 2, 2]), torch.randn(4, 32)
by_library = mc.Prototypical(torch.nn.Identity()).adapt(support, names)(queries)
torch.testing.assert_close(prototype_logits(support, names, queries), by_library)
print("The logits agree.")

# %% [markdown]
# That is exercise 1.2 with the distances squared. With an encoder in front, it is all of
# `mc.Prototypical`. We train it on just 200 classes, and then embed five test characters, which it
# has never met.

# %%
prototypical = mc.Prototypical(mc.models.Encoder(filters=32))
untrained = copy.deepcopy(prototypical)
history = mc.meta_train(prototypical, tasks.train, steps=300, tasks_per_step=3)

drawings, labels, *_ = tasks.test.resized(shots=19, queries=1).sample(1, seed=1).task(0)
spaces = {
    "pixels": drawings,
    "untrained encoder": untrained.embed(drawings, labels)[0],
    "trained encoder": prototypical.embed(drawings, labels)[0],
}
plots.embeddings(spaces, labels, tasks.test.name)

# %% [markdown]
# Each panel flattens its space to the two directions in which these drawings differ the most, so
# classes that touch here may lie apart in another direction. On the right, each class has gathered
# into a cluster. The encoder never saw *these* characters. What it learned is which differences
# between two drawings are only handwriting.
#
# ### Exercise 16.1: The head that nobody trained (6 minutes)
#
# Chapter 9's ridge learner *solved* for a linear head. Prototypes do so too, in disguise. Multiply
# out $-\lVert q - c_k \rVert^2$ for a query's embedding $q$. Return a `weight` (classes × features)
# and a `bias` such that `queries @ weight.T + bias` gives the same probabilities.


# %%
def linear_head(prototypes): ...


check("linear-head", linear_head)

# %% [markdown]
# <details><summary>Hint</summary>
#
# One of the three terms is the same for every class, so the softmax ignores it.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def linear_head(prototypes):
#     return 2 * prototypes, -prototypes.square().sum(1)
# ```
#
# So the borders between classes are flat. Whatever is curved about "the same character", the
# encoder must straighten out.
# </details>
#
# ## Is it training to compare that helps?
#
# Perhaps any network that has seen many characters would do. Two baselines test that. Both are
# **pretrained**: they learn, as an ordinary classifier, to name all the training classes at once.
# Then *nearest neighbours* gives a query the label of the support embedding with the greatest
# **cosine** to its own: the dot product of the two, once each is scaled to length 1. (Chapter 1's
# nearest neighbour had only pixels.) *Fine-tuning* adds a new head, and takes gradient steps on the
# support set. Their batches are the meta-learner's episodes, so all see exactly the same images. We
# train only the first here, and set it beside the nearest class mean on bare pixels, and on the
# untrained encoder's embeddings.

# %%
classes = tasks.train.model_sizes["classes"]  # the outputs that pretraining needs
learners = {
    "pixels, nearest mean": mc.Prototypical(torch.nn.Flatten()),
    "untrained encoder": untrained,
    "nearest neighbours": mc.NearestNeighbours(mc.models.Encoder(filters=32), classes),
    "Prototypical Networks": prototypical,
}
mc.meta_train(learners["nearest neighbours"], tasks.train, steps=300, tasks_per_step=3)
found = {name: mc.evaluate(each, tasks.test, 100) for name, each in learners.items()}
plots.scores(found, chance=0.2)

# %% [markdown]
# The architecture alone does little. Merely having seen many characters is worth most of the gain
# over pixels. Prototypes add to it. They were trained to compare, and they also average the two
# shots, which this baseline does not. Remember this baseline when a paper reports only
# meta-learners. Fine-tuning, which is `mc.TransferLearning`, joins in the recorded study below.
#
# ## Four more ways to compare
#
# The other methods keep the encoder, and change what happens after it. Write $q$ for the query's
# embedding and $s_i$ for a support example's.
#
# | Method | Compares the query with | By | Trains on |
# |---|---|---|---|
# | Prototypical | each class's mean | squared distance | cross-entropy |
# | Siamese | each example; the best wins | a weighted $\lvert q - s_i \rvert$ | "same or not" |
# | Matching | each example; all vote | cosine | cross-entropy |
# | Relation | each class's feature maps | a convolutional network | squared error |
# | Graph | each example, in rounds | a network on $\lvert q - s_i \rvert$ | cross-entropy |
#
# A *Siamese network* (Koch and others, 2015) learns to say whether two images are of one class. To
# it, an episode is only a supply of pairs. A *Relation Network* (Sung and others, 2018) learns the
# distance itself: it stacks the query's **feature maps**, the encoder's last grids of activations,
# on a class's, and scores the pair from 0 to 1. A *graph network* (Garcia and Bruna, 2018) makes a
# node of each example, holding its embedding and its label, and one for the query, with a label
# that is spread evenly over the classes. In each layer every node takes in a mean of the others,
# with learned weights, its **edges**. So labels flow to the query.
#
# *Matching Networks* (Vinyals and others, 2016) bring the word that ties them together. The softmax
# of the query's cosines is its **attention**: weights on the support examples that sum to 1. Each
# example then votes for its own label $y_i$, a **one-hot** vector, with 1 for its class and 0 for
# the rest:
#
# $$a_i = \operatorname{softmax}_i \beta \cos(q, s_i), \qquad p(y \mid x) = \sum_i a_i \, y_i.$$
#
# The factor $\beta$ is learned. With **full context**, which `mc.Matching` has by default, LSTMs
# first adjust every embedding in the light of the whole support set. If two classes look alike,
# what tells those two apart can then count for more.
#
# ### Exercise 16.2: A silent bug (6 minutes)
#
# `likeness` holds $\beta \cos(q, s_i)$, as queries × examples. `members` holds the one-hot labels,
# as examples × classes. This vote runs, has the right shape, and often even picks the right class:
#
# ```python
# likeness.softmax(0) @ members
# ```
#
# Find out what happens when there is only one query. Then write the right vote.


# %%
def vote(likeness, members): ...


check("vote", vote)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Along which axis must the attention sum to 1?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def vote(likeness, members):
#     return likeness.softmax(1) @ members
# ```
#
# The bug shares each *example* out among the queries. That makes the method transductive, and it
# can even raise the score, since it exploits that every class has equally many queries. A lone
# query gets the same vote from every example.
# </details>
#
# The Siamese, Relation and graph networks replace the fixed distance with a learned one. Here is
# that idea in its smallest form, a Relation Network on vectors. `EmbeddingLearner` runs the
# encoder, and hands `learn` the support set's embeddings and one-hot labels. We return a function
# from the queries' embeddings to logits, which is trained by cross-entropy.


# %%
class LearnedDistance(mc.learners.EmbeddingLearner):
    def __init__(self, encoder):
        super().__init__(encoder)
        self.judge = mc.models.MLP(inputs=2 * encoder.outputs, outputs=1, hidden=[64])

    def learn(self, support, members):
        means = members.T @ support / members.sum(0)[:, None]

        def answer(queries):
            pairs = torch.broadcast_tensors(queries[:, None], means)  # queries × classes × features
            return self.judge(torch.cat(pairs, -1))[..., 0]

        return answer


judged = LearnedDistance(copy.deepcopy(prototypical.model))
mc.meta_train(judged, tasks.train, steps=100, tasks_per_step=3)
mc.evaluate(judged, tasks.test, 100) - found["Prototypical Networks"]

# %% [markdown]
# It started from the prototypes' encoder and trained on, yet it is far behind them. A learned
# distance can express more, but it must first discover what the fixed one is given: that near
# things are alike.
#
# Every learner in this chapter is inductive: a query gets the same answer alone as among others. To
# see how they differ, we give three of them a copy of the trained encoder, and a short run of their
# own. The fourth, a Relation Network, needs larger feature maps, so it starts afresh. The runs are
# brief and unequal, so expect scores below the prototypes'. Do not rank the methods by these runs.

# %%
trained = prototypical.model
comparers = {
    "Siamese network": mc.Siamese(copy.deepcopy(trained)),
    "Matching Networks": mc.Matching(copy.deepcopy(trained)),
    "graph network": mc.GraphNetwork(copy.deepcopy(trained), ways=5, width=16),
    "Relation Network": mc.Relation(mc.models.Encoder(filters=16, halvings=2)),
}
for name, learner in comparers.items():
    steps = {"graph network": 320, "Relation Network": 160}.get(name, 40)
    mc.meta_train(learner, tasks.train, steps, tasks_per_step=2, progress=False)
    found[name] = mc.evaluate(learner, tasks.test, 100)
comparers |= {name: learners[name] for name in ("Prototypical Networks", "nearest neighbours")}
plots.scores({name: found[name] for name in comparers}, chance=0.2)

# %% [markdown]
# Now watch them look. Find a query where the two drawings of its class get unequal bars: is the
# taller one the better likeness? Which two methods *cannot* give unequal bars within a class, and
# why? Which one only ever has one bar?

# %%
episode = tasks.test.sample(1, seed=3).task(0)
with torch.no_grad():
    shares = {name: learner.attention(*episode[:3]) for name, learner in comparers.items()}


def draw_attention(method, query):
    title = f"{method}: {tasks.test.name}"
    return plots.attention(episode, query, shares[method][query], title)


explore(draw_attention, method=choice(comparers, "Matching Networks"), query=slider(0, 14, 0))

# %% [markdown]
# Nearest neighbours has one bar. The Siamese bars are a softmax of its match scores, of which only
# the tallest decides. Prototypes and relations merge a class before they compare, so its examples
# share the class's probability equally. The graph network's bars are the query's edges in its last
# layer. Nothing forces those to point at the right class: labels may already have reached the query
# in an earlier layer, and an edge can also carry the news "not this one". Attention shows where a
# network reads, which is not always why it answers as it does.
#
# ## With a fair budget
#
# The recorded study `methods` trains each from scratch on real Omniglot at 5-way 1-shot, for a few
# minutes of one core. `metacourse study methods` repeats it, with fourteen other methods, in about
# 100 minutes of one core.

# %%
shown = [*comparers, "fine-tuning"]
plots.beside_published(mc.studies.recorded("methods"), mc.papers.omniglot(), shown)

# %% [markdown]
# All five meta-learners lie between 96 and 99%, and within three points of the published figures,
# which come from far longer runs. (The Siamese one is a rerun by the authors of Matching Networks,
# and the Relation one is transductive.) The two baselines are 17 to 20 points behind. Do not make
# much of the order among the five: each is one seed, and the Relation Network had twice the steps.
# The gap to the baselines is wider than in our live run, and part of it is the budget. Here they
# have one shot and not two, and must name 4,400 classes and not 200, in a run that shows them each
# image about five times. The published baselines lie far behind too.
#
# ## Where the papers and this chapter differ
#
# - Our encoder has 32 filters, and theirs 64. The first Siamese network read 105 pixels, not 28.
# - Prototypical Networks were trained on 60-way episodes. We train as we test, on 5.
# - Our batch norm measures the support set. The Relation Network's own code measures the queries
#   together, and sums a class's maps where we average them. The graph network has layer norm, which
#   standardises each example over its own features, in place of batch norm.
# - The factor $\beta$ is ours. Cosines lie between −1 and 1, so without it, no answer could be
#   confident.
#
# ## Take-away
#
# Meta-learning need not mean learning to take gradient steps. It can mean learning a space in which
# a rule as simple as "nearest mean" is right. Try that first: it is cheap, it has nothing to tune
# at test time, and it accepts any number of classes. Its price is that all it can ever do is
# compare, in a space that was fixed before your task arrived. [Chapter 18](18_natural_images.ipynb)
# takes it to images for which that space was not made.
#
# First, [chapter 17](17_remember_and_infer.ipynb) looks at other places where a learner can keep a
# task.
