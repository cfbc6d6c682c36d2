# %% [markdown]
# # 15. Dual encoder, affinity decoder
#
# **Can you name an animal that you have never seen, from its description?** Striped, hoofed, lives
# in herds: you would manage. You hold two kinds of evidence, what you see and what you were told,
# and ask how well they go together. The GRE-METL paper has a network for that. It encodes each kind
# of feature apart, and then decodes their **affinity**. The obvious way to feed such a network is a
# trap, which gives a perfect score to a model that never looks at the picture.
#
# You will learn to
#
# - build the paper's network, with its own kind of GRU;
# - see what stopping a gradient really leaves behind;
# - catch a label that leaks through side information;
# - read the paper's Tables 1 and 4 beside ours.
#
# **You need** [chapter 14](14_few_shot_ranking.ipynb). This is our reconstruction of the paper.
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
import copy

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()
intents = mc.tasks.intents_or_generated()

# %% [markdown]
# ## A state that reads
#
# Chapter 14's candidates have 12 semantic features and 110 attributes of the user's (simulated)
# state. A plain network would pour them all into one layer. The paper's **DEnc-ADec** keeps them
# apart:
#
# 1. A small network encodes the semantic features. We cut its output into four **tokens**.
# 2. A convolutional one encodes the attributes. One more layer turns that code into the first
# **state** of a recurrent cell.
# 3. The cell reads the tokens, forwards and backwards. Its two last states are the affinity, from
# which a last network makes the score.
#
# The cell is a **gated recurrent unit** (GRU). With the state $h$ and a token $x$, the paper's
# Equations 8 to 11 are
#
# $$G_1 = \sigma(W_1 [h, x]), \quad G_2 = \sigma(W_2 [h, x]), \quad \tilde h = \tanh(W [G_2 \odot
# h,\, x]), \quad h' = (1 - G_1) \odot h + G_1 \odot \tilde h.$$
#
# Brackets join vectors, and $\odot$ multiplies them number by number. Those products are the point.
# A gate that depends on the token multiplies a state that came from the attributes, so one kind of
# evidence can decide how much the other counts.
#
# ### Exercise 15.1: The paper's GRU (7 minutes)
#
# Return $h'$, for vectors `h` and `x`, and the matrices $W_1$, $W_2$ and $W$. Do not reach for
# `nn.GRU`: it applies $G_2$ after the matrix, and its update gate is $1 - G_1$.


# %%
def paper_gru(h, x, w1, w2, w): ...


check("paper-gru", paper_gru)

# %% [markdown]
# <details><summary>Hint</summary>
#
# $W[h, x]$ is `w @ torch.cat([h, x])`, and $\sigma$ is `.sigmoid()`.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def paper_gru(h, x, w1, w2, w):
#     g1, g2 = (w1 @ torch.cat([h, x])).sigmoid(), (w2 @ torch.cat([h, x])).sigmoid()
#     new = (w @ torch.cat([g2 * h, x])).tanh()
#     return (1 - g1) * h + g1 * new
# ```
# </details>
#
# Here is the whole network for one request, written out with the library's layers. It contains the
# exercise's answer, so try that first. (Its matrices are transposed, and $W_1$ and $W_2$ lie side
# by side.)

# %%
torch.manual_seed(0)
model = mc.models.DualEncoder(groups=[12, 110], width=16).requires_grad_()
x, grades = (part[0] for part in intents.train.sample(1).pooled())

tokens = model.encoders[0](x[:, :12]).view(6, 4, -1).unbind(1)
start = model.gru.start(model.attribute_encoder(x[:, 12:]).detach()).tanh()
ends = []
for way, order in enumerate([tokens, tokens[::-1]]):
    h = start
    for token in order:
        g1, g2 = (torch.cat([h, token], 1) @ model.gru.gates[way]).sigmoid().chunk(2, 1)
        h = (1 - g1) * h + g1 * (torch.cat([g2 * h, token], 1) @ model.gru.candidate[way]).tanh()
    ends.append(h)
scores = model.output(torch.cat(ends, 1))[:, 0]
print(f"differs from the library's by {(scores - model(x)).abs().max():.0e}")

# %% [markdown]
# Did you notice the `detach`? The paper makes the first state trainable, but sends no gradient back
# into the attribute encoder, and reports that this helps. Let us see who gets one.

# %%
mc.ranking.pair_loss(scores, grades).backward(retain_graph=True)
for name, part in model.named_children():
    print(f"{name:18}", "learns" if any(w.grad is not None for w in part.parameters()) else "never")

# %% [markdown]
# Nothing else trains that encoder. So it stays the **fixed random map** that it began as, from 110
# numbers to 16. That can be useful, since it leaves fewer weights to overfit. It also throws away
# whatever the map happens to miss. Try both, on the same batches. (`examples="all"` trains on
# support sets and queries alike.)

# %%
tested = {}
for name, stop in [("DEnc-ADec", True), ("not stopped", False)]:
    choices = {"lr": 0.003, "width": 16, "stop_gradient": stop}
    *_, learner = mc.gre_metl.train(mc.models.DualEncoder, intents.train, choices, examples="all")
    tested[name] = mc.evaluate(learner, intents.test, episodes=100)
print("stopped − not stopped:", tested["DEnc-ADec"] - tested["not stopped"])

# %% [markdown]
# That interval covers the episodes, but only one seed and one split, and one run can favour either.
# The study `intents` has five splits, and all nine rows of the paper's Table 1; HypRank is an LSTM
# that reads the whole list. Each row gets 800 steps, tuning included, and 100 graded requests from
# each training domain. Remember that our data is a stand-in: compare the *gaps* between the rows,
# and not their level.

# %%
table_1 = mc.studies.recorded("intents")
plots.beside_the_paper(table_1, table=1)

# %%
table_1.table().iloc[:, :3]  # with the differences within each split

# %% [markdown]
# The paper's rows climb through 31 points. Ours lie within five, and none differs from plain
# DEnc-ADec by more than its paired interval. GRE-METL adds 0.1 ± 2.1 points to that network. With
# the gradient not stopped, that pair scores 76.9% against 75.4%, which is also within the noise.
# And chapter 14's `Upstream`, which learns nothing, scores 79.5% on these same episodes: more than
# any row. So this stand-in leaves little to win from 300 requests, and says little against the
# paper. It does say what to ask of such a table: how good was the list before it was reranked?
#
# ## Animals, and a leak
#
# The paper's second use is *Animals with Attributes 2* (AwA2): photos of 50 species, each of which
# is described by 85 numbers, such as how striped it is. Few readers have the photos, so the live
# cells use **generated creatures** as a stand-in. A few hidden traits decide both a creature's
# attributes and its 32 "image" features.
#
# The paper feeds the network an image's features and its attributes. But attributes belong to a
# *class*. Which class's should an image get? The obvious answer is its own. Let us try that, with
# the laziest of learners, and for good measure with the image blanked out.

# %%
both = mc.tasks.animals(source="generated", view="both")
episode = both.test.sample(1).task(0)
described = both.test.attributes[episode.classes]  # 5 classes × 85

nearest = mc.Prototypical(torch.nn.Identity())  # picks the class with the closest mean
guesses = nearest.adapt(described[episode.support_y], episode.support_y)(described[episode.query_y])
print(f"accuracy with no image at all: {(guesses.argmax(1) == episode.query_y).float().mean():.0%}")

# %% [markdown]
# To look up a query's attributes, we used `query_y`. They are its label in another spelling. We
# cannot tell from the paper what its authors did, but a sound way is to treat the classes as
# *candidates*, as in ranking. Pair the image with each class's attributes in turn, score every
# pair, and take a softmax over the scores.
#
# ### Exercise 15.2: Pair each image with each class (5 minutes)
#
# From images × features and classes × attributes, make images × classes × (features + attributes).


# %%
def candidate_pairs(images, attributes): ...


check("candidate-pairs", candidate_pairs)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Give each tensor the axis that it lacks, `expand` both, and join them on the last.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def candidate_pairs(images, attributes):
#     left = images[:, None].expand(-1, len(attributes), -1)
#     right = attributes.expand(len(images), -1, -1)
#     return torch.cat([left, right], -1)
# ```
# </details>
#
# That is what `view="both"` gives. Your function never saw a label, so it cannot leak one. Still,
# test it: without the image, the attributes alone must leave the model at chance. And to see
# whether the attributes' *meaning* matters, give each class another's.

# %%
kinds = {"true": "both", "shuffled": "shuffled", "no image": "attributes"}
views = {name: mc.tasks.animals(source="generated", view=view) for name, view in kinds.items()}
trained = {
    view: mc.gre_metl.train(mc.models.DualEncoder, tasks.train, epochs=4, batches=25)[-1]
    for view, tasks in views.items()
}


def after(view, steps):
    learner = copy.copy(trained[view])
    learner.inner_steps = steps
    return learner


rows = {
    "DEnc-ADec, 5 shots": ("true", 10),
    "DEnc-ADec, no shots": ("true", 0),
    "shuffled attributes, 5 shots": ("shuffled", 10),
    "shuffled attributes, no shots": ("shuffled", 0),
    "no image, 5 shots": ("no image", 10),
}
found = {name: mc.evaluate(after(*row), views[row[0]].test, 48) for name, row in rows.items()}
images = mc.tasks.animals(source="generated").test
plots.scores(
    {"nearest class mean, images only": mc.evaluate(nearest, images, 48)} | found, chance=0.2
)

# %% [markdown]
# With true attributes, the model names new creatures well above chance before it has seen a single
# one. That is **zero-shot** learning, and no method that sees only images can do it. With shuffled
# ones it falls to near chance (with only 15 test creatures, a wrong description can fit by luck).
# The attributes are then mere name tags, which the five shots must give a meaning. But look at the
# top bar: once there *are* five shots, their plain average is hard to beat.
#
# Watch one episode adapt. With no steps, which creatures does it confuse? Does adapting cure just
# those?

# %%
names = [images.class_names[number] for number in episode.classes.tolist()]


@torch.no_grad()
def answers(view, steps):
    support_x, support_y, query_x, query_y, _ = views[view].test.sample(1).task(0)
    return after(view, steps).adapt(support_x, support_y)(query_x), query_y


answered = {(view, steps): answers(view, steps) for view in views for steps in range(13)}


def draw_affinities(steps, view):
    logits, query_y = answered[view, steps]
    loss = F.cross_entropy(logits.cpu(), query_y)
    return plots.affinities(logits, query_y, names, f"Generated creatures: loss {loss:.2f}")


explore(draw_affinities, steps=slider(0, 12, 0), view=choice(views, label="attributes"))

# %% [markdown]
# ## The paper's Table 4
#
# The paper has AwA2's photos and a ResNet. Our recorded study has the real animals and their real
# attributes, but the hand-crafted image features of the data set's **version 1**, which are far
# weaker, under a small network. With AwA2's features, set `source = "AwA2"` in the study's file;
# they download themselves. Those have a leak of their own, since their ResNet has seen many of the
# test animals; `outside_imagenet = true` avoids it. Prototypical Networks, the subject of the next
# chapter, take the nearest class mean of learned features.

# %%
plots.beside_the_paper(mc.studies.recorded("animals"), table=4)

# %% [markdown]
# Without the image, the model is at chance, so the attributes do not leak the label. Our opening
# question has its answer too. The figure is for five shots, but the study also tests with none. The
# model then names 34.5% of the new animals, against 19.5% with shuffled attributes.
#
# But of the paper's six rows, its best is our worst. GRE-METL + DEnc-ADec is 7 ± 4 points behind
# the baseline, a network that is simply fine-tuned on the five shots. MAML and Meta-LSTM gain one
# or two points on that baseline, and GRE-METL none, where the paper has 30. Ours is a short run on
# weak features, and cannot refute that. It shows only that on these features a tuned baseline is
# not far behind anything.
#
# ## Where the paper and this chapter differ
#
# - The paper's GRU reads a "sequence", but its encoder gives a vector. We cut that into four
#   tokens, and score each candidate alone. With more than two groups of features, each further one
#   adds four tokens.
# - It gives no sizes, and no number of ways. We use five. It trains on five images of each class,
#   and we on many more.
# - It does not say whose attributes an image gets. We score all candidates.
# - Its ResNet is a small network on fixed features here, in every row alike.
#
# ## Take-away
#
# Scoring how well two things go together turns classification into ranking, and lets a description
# stand in for examples. Side information is also where labels leak. Ask of every input how you
# would get it for a query whose answer you do not know, and then take the real evidence away and
# see the score fall to chance.
#
# That is the last of the second paper's methods. [Chapter 16](16_learning_to_compare.ipynb) turns
# to the rivals in both papers' tables, and begins with the nearest class mean that was so hard to
# beat.
