# %% [markdown]
# # 17. Learning to remember and to infer
#
# **When a network has learned a task, where has it put it?** MAML puts it in the weights, and
# Prototypical Networks in five points. There are other places: a memory that the network writes to,
# the activations of a sequence model, a second set of weights, a probability distribution. Six
# methods from the TAML paper's tables try those. We will find that the first three of these are
# closer than they look, and set a task that picking the best match cannot solve.
#
# You will learn to
#
# - write one learner as a memory, as attention and as fast weights;
# - train a network to bind an example to a label that comes a step later;
# - follow a memory as it fills, merges and forgets;
# - classify by comparing two beliefs, with a model that never trained to classify;
# - choose a method by accuracy, training cost and adaptation cost.
#
# **You need** [chapter 16](16_learning_to_compare.ipynb), and the LSTM's gates from [chapter
# 9](09_learned_update_rules.ipynb). **Time:** about 60 minutes. The code runs in under a minute on
# a laptop.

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
from metacourse.course import check, explore, plots, slider, use_style
from metacourse.learners.llama import kronecker_log_det

torch.manual_seed(0)
use_style()

# %% [markdown]
# To see a memory at work, we first take seeing out of the problem. A **symbol** is a class of 16
# random numbers, and its examples are those with some noise. Any two are easy to tell apart. All
# that is hard is to remember which had which label.

# %%
examples = torch.randn(1000, 1, 16) + 0.3 * torch.randn(1000, 4, 16)
names = torch.arange(1000).repeat_interleave(4)
symbols = mc.tasks.from_tensors(
    examples.flatten(0, 1), names, ways=5, shots=1, queries=2, name="symbols"
).split()
no_encoder = torch.nn.Flatten()

# %% [markdown]
# ## One trick, three names
#
# Take an episode's examples $x_i$, their one-hot labels $y_i$ and a query $q$. We can answer in
# three ways, which sound quite unlike each other. The third makes **fast weights**: weights that
# last for one task, where the outer loop's *slow* ones last for all.

# %%
x, y, queries, truth, _ = symbols.test.sample(1, seed=1).task(0)
y = F.one_hot(y).float()

# A memory: write each pair into one matrix, and read it with the query.
memory = torch.zeros(16, 5)
for example, label in zip(x, y, strict=True):
    memory += torch.outer(example, label)
remembered = queries @ memory

# Attention: keep the examples, and let each vote with its likeness to the query.
attended = (queries @ x.T) @ y

# Fast weights: one gradient step on a linear layer that starts at zero.
weights = torch.zeros(16, 5, requires_grad=True)
(slope,) = torch.autograd.grad((x @ weights - y).square().sum() / 2, weights)
stepped = queries @ (weights - slope).detach()

torch.testing.assert_close(remembered, attended)
torch.testing.assert_close(remembered, stepped)
print("answers:", remembered.argmax(1).tolist(), "\ntruth:  ", truth.tolist())

# %% [markdown]
# All three are $\sum_i (q \cdot x_i)\, y_i$, with the brackets in different places. But in each we
# wrote the rule, and someone had to hand over each example *with* its label. The next four methods
# each take one of these views, and leave parts of the rule to the outer loop.
#
# ## In a memory that it learns to use: MANN
#
# A *memory-augmented neural network* (Santoro and others, 2016) meets an episode as a stream. At
# each step an LSTM sees one example and guesses its class. The true label arrives with the *next*
# example. So it must keep the example for a step, join it to its label, and store the pair until
# that class returns.
#
# ### Exercise 17.1: Late labels (4 minutes)
#
# From steps × features and steps × classes (one-hot), make the LSTM's inputs, steps × (features +
# classes). Each row is an example, joined to the label of the one before it. The first step gets
# zeros for that label.


# %%
def late_labels(x, labels): ...


check("late-labels", late_labels)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Put a row of zeros on top of the labels, and drop their last row.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def late_labels(x, labels):
#     late = torch.cat([torch.zeros_like(labels[:1]), labels[:-1]])
#     return torch.cat([x, late], 1)
# ```
# </details>
#
# The memory is a matrix $M$ with one row for each **slot**. At each step, each of a few **heads**
# (as on a tape recorder, not a network's last layer) makes a key $k$ from the LSTM's output. It
# adds that key to the memory, and then reads by attention, with one cosine for each row:
#
# $$M \leftarrow M + w^{\text{write}} k^\top, \qquad w^{\text{read}} = \operatorname{softmax} \beta
# \cos(k, M), \qquad \text{what it reads} = M^\top w^{\text{read}}.$$
#
# As in chapter 16, $\beta$ is learned. So is a gate that sets $w^{\text{write}}$ between two
# choices: a least used slot, for something new, or the slots just read, for an afterthought such as
# a late label. (Before each write, the least used slot of all is cleared.) Reading and writing have
# gradients, so the outer loop can train the network to use them.

# %%
mann = mc.MANN(no_encoder, ways=5, hidden=64, slots=24, width=24, heads=2, features=16)
curves = {"MANN": mc.meta_train(mann, symbols.train, steps=150, tasks_per_step=24)}

x, y = symbols.test.sample(1).pooled()
place, reads = None, []
for example, label in zip(x.to(mann.head.weight), F.one_hot(y).to(mann.head.weight), strict=True):
    _, place = mann.read(example[None], label[None], place)
    reads.append(place[0].reading[0])
plots.memory_reads(torch.stack(reads), y)

# %% [markdown]
# The slots are sorted by their first use, so the diagonal is each step reading the slot that it has
# just written. The first five steps are the support set. The queries continue the stream, and here,
# as in training, each one's label follows it. (No score uses those labels.) In their columns, look
# above the diagonal: each also lights up slots from earlier steps *of the same class*. That is
# where the label is waiting.
#
# We helped it. Our MANN starts with one head inclined to file examples and one to add labels, so
# this pattern is there before training. Its last layer also starts with a rough way to read those
# labels back. Training must make the parts work together reliably. From plain random weights the
# parts are useless until all of them work, and training stays near chance for a long time.
#
# ## In a memory with fixed rules: the Memory Module
#
# The *Memory Module* (Kaiser and others, 2017) learns only the encoder, and fixes the rules. A slot
# holds a key of length 1, a label, and an age: the steps since it last changed. A query gets the
# label of the nearest key. Once its true label is known:
#
# - if the nearest key was right, that key moves halfway towards the example;
# - if it was wrong, the example takes an empty slot, or else that of the oldest key.
#
# So it spends slots only on its mistakes. Here the embeddings lie in a plane, each filled slot's
# key is an arrow, and the newest example has a ring. Class 0 has two clusters. Go back to the start
# and step through the stream: when does class 0 get a second key? How few slots can hold all that
# it needs, and what happens with one less?

# %%
cluster = torch.randint(4, (30,))
angles = 1.57 * cluster + 0.4 + 0.2 * torch.randn(30)
stream, stream_y = torch.stack([angles.cos(), angles.sin()], 1), torch.tensor([0, 1, 0, 2])[cluster]


def draw_store(seen, slots):
    points, labels = stream[:seen], stream_y[:seen]
    store = mc.MemoryModule(no_encoder, slots).remember(points, F.one_hot(labels, 3).float())
    right = (store.likeness(points).argmax(1) == labels).sum()
    title = f"Examples so far that its {slots} slots name rightly: {right} of {seen}"
    return plots.key_store(points, labels, store.keys, store.labels, title)


explore(draw_store, seen=slider(1, 30, 30), slots=slider(3, 6, 5))

# %% [markdown]
# Class 0 gets its second key when an example from its other cluster is nearest to a wrong one. Four
# slots, one for each cluster, are enough. With three, each mistake evicts a key that will be needed
# again.
#
# ## In activations, or in fast weights
#
# *SNAIL* (Mishra and others, 2018) takes the second view, attention, and has no memory but the
# sequence itself. It reads each support example with its label, and then the query with none.
# Attention lets a step fetch from any earlier one by content, and convolutions over time tell it
# what came just before. Both are **causal**: no step sees a later one. We start its attention as
# likeness, but it must learn for itself to copy a label. With $h_t$ for all that step $t$ holds so
# far, and learned matrices $P$, $K$ and $V$, an attention block appends to $h_t$
#
# $$\sum_{s \le t} \operatorname{softmax}_s\big(P h_t \cdot K h_s\big) \, V h_s.$$
#
# That is chapter 16's vote, in which what is compared and what is handed over are both learned.
#
# *Meta Networks* (Munkhdalai and Yu, 2017) take the third. They compute each support example's
# gradient, but take no step. Small networks turn those gradients into fast weights, which work
# beside the slow ones. A query attends to the support examples, and is classified with that mixture
# of their fast weights. With attention $a_i$, and a learned function $m$ that acts on each entry of
# a gradient, a hidden layer with slow weights $W$ computes
#
# $$\operatorname{relu}(W q) + \operatorname{relu}(W^* q), \qquad
# W^* = \sum_i a_i \, m(\nabla_W L_i).$$

# %%
others = {
    "SNAIL": mc.SNAIL(no_encoder, ways=5, shots=1, width=16, features=16),
    "Meta Networks": mc.MetaNetworks(no_encoder, ways=5, hidden=16, features=16),
}
for name, learner in others.items():
    curves[name] = mc.meta_train(learner, symbols.train, steps=150, tasks_per_step=24)
plots.histories(curves, chance=0.2)

# %% [markdown]
# All three start near chance, on a task that the nearest neighbour solves with no training at all.
# Meta Networks have comparing built in, and learn first. SNAIL follows. MANN must also bind each
# late label, and ends well short of the other two. That is the price of generality. What does it
# buy?
#
# ## A task that comparing cannot solve
#
# Show a child a ball and a whisk, ask for "the dax", and she picks the whisk: the ball has a name
# already. Let us ask that of our learners. We hide the example of label 4, so a query of that class
# can only be named by ruling the others out. Prototypes have no point for it, and can reach 80% at
# most, with any encoder. For SNAIL we change nothing but the episodes, and train it further.


# %%
class OneHidden(mc.Learner):
    def __init__(self, learner):
        super().__init__()
        self.learner = learner

    def adapt(self, support_x, support_y):
        return self.learner.adapt(support_x[:4], support_y[:4])  # they come sorted by label


eliminating = OneHidden(copy.deepcopy(others["SNAIL"]))
mc.meta_train(eliminating, symbols.train, steps=150, tasks_per_step=24, seed=1)
rivals = {
    "Prototypical Networks": OneHidden(mc.Prototypical(no_encoder)),
    "SNAIL, as it was": OneHidden(others["SNAIL"]),
    "SNAIL, trained on this task": eliminating,
}
plots.scores({name: mc.evaluate(each, symbols.test, 200) for name, each in rivals.items()}, 0.2)

# %% [markdown]
# As it was, SNAIL did little better than the prototypes. Now it has learned a new *rule*: if
# nothing matches, say 4. We could add that to prototypes by hand, with a threshold on the distance,
# but we would have to think of it. A general learner needs only examples of the behaviour.
#
# ## In a belief: the Neural Statistician
#
# One drawing does not settle what a character looks like. So keep a *distribution* over what it
# might be. The *Neural Statistician* (Edwards and Storkey, 2017) supposes that each class has a
# hidden vector $c$, its **context**, from which its images are generated. One network reads a set
# of images and gives a Gaussian belief about $c$. Another draws the images back from a sample of
# that belief, and a small code of each image's own. They train together, as a variational
# autoencoder: redraw the set well, while claiming to know as little about $c$ and those codes as
# possible.
#
# To classify, it forms one belief $p$ from each class's support set, and one belief $q$ from the
# query alone. (So $q$ is now a distribution, not an embedding.) The answer is the class with the
# least Kullback-Leibler divergence (chapter 3), which for Gaussians with independent coordinates
# $j$, means $\mu$ and standard deviations $\sigma$ is
#
# $$\mathrm{KL}(p \,\|\, q) = \sum_j \left[ \ln\frac{\sigma_{q,j}}{\sigma_{p,j}} +
# \frac{\sigma_{p,j}^2 + (\mu_{p,j} - \mu_{q,j})^2}{2\sigma_{q,j}^2} - \frac12 \right].$$
#
# The part with the means is chapter 16's squared distance, in which a coordinate that the query is
# unsure of counts for less. The rest compares the two spreads.
#
# ### Exercise 17.2: Compare two beliefs (5 minutes)
#
# Return that number, from four vectors of means and standard deviations.


# %%
def divergence(mean_p, std_p, mean_q, std_q): ...


check("divergence", divergence)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Write the bracket for whole vectors, and sum at the end. With $p = q$ you must get 0.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def divergence(mean_p, std_p, mean_q, std_q):
#     spread = (std_p**2 + (mean_p - mean_q) ** 2) / (2 * std_q**2)
#     return ((std_q / std_p).log() + spread - 0.5).sum()
# ```
# </details>
#
# The Statistician draws, so it needs images and not symbols. Its loss never asks it to name a
# class. It knows only which images belong together.

# %%
characters = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=4)
statistician = mc.NeuralStatistician(mc.models.Encoder(16, pooled=False), context=32, hidden=96)
mc.meta_train(statistician, characters.train, steps=300, tasks_per_step=2)
print(mc.evaluate(statistician, characters.test, episodes=100))

# %% [markdown]
# That is well above chance, but it learns slowly, as the recorded curves below show. Most of its
# effort goes on drawing pixels, and only some of that helps to tell classes apart.
#
# ## In a belief about the weights: LLAMA
#
# MAML's adapted weights are one guess. *LLAMA* (Grant and others, 2018) asks how many *other*
# weights would have done nearly as well. Near a minimum, a loss is a bowl with a curvature matrix
# $H$ (a Hessian, not chapter 3's entropy). Its determinant is the product of the curvatures along
# the bowl's axes, so the volume of good weights is proportional to $\det(H)^{-1/2}$. That bowl is a
# Gaussian belief about the weights, with covariance $H^{-1}$. LLAMA adapts just as MAML does, but
# in training it adds $\eta \ln\det H$ to MAML's query loss, with a small weight $\eta$. That
# favours wide bowls. For $H$ it takes a Fisher matrix (chapter 10), of the adapted network on the
# queries: unlike a Hessian, that never curves downwards.
#
# For one layer of 576 inputs and 64 outputs, $H$ would have over a billion entries. **K-FAC**
# approximates it by a Kronecker product $A \otimes G$ (each entry of $A$ times the whole of $G$),
# where $A$ is the second moment of the layer's inputs (the mean of $x x^\top$) and $G$ that of the
# gradients at its outputs. If those have $m$ and $n$ rows, then
# $\ln\det(A \otimes G) = n \ln\det A + m \ln\det G$, and the product is never formed. A little
# damping, added to their diagonals, keeps both from being singular.

# %%
inputs, slopes = torch.randn(20, 12).double(), torch.randn(20, 4).double()
A, G = inputs.T @ inputs + 0.03 * torch.eye(12), slopes.T @ slopes + 0.03 * torch.eye(4)
print(f"the whole product: {torch.kron(A, G).logdet():.4f}")
print(f"from its factors:  {4 * A.logdet() + 12 * G.logdet():.4f}")
print(f"the library's:     {kronecker_log_det(inputs, slopes, damping=0.03):.4f}")

# %% [markdown]
# ## The map
#
# The recorded study `methods` tests 21 of the course's methods on the same episodes of real
# Omniglot. First, how far had this chapter's six come when their time was up?

# %%
recorded = mc.studies.recorded("methods")
remembering = ["MANN", "Memory Module", "SNAIL", "Meta Networks"]
plots.validation_curves(recorded, remembering, ["Neural Statistician", "LLAMA", "MAML"])

# %% [markdown]
# MANN and the Statistician learn slowly, and got twice the steps. On the test classes the
# Statistician scores 91%, against its paper's 98%, after 0.8 million images where the paper has
# many millions. Every curve flattens at its end, but that need not be its limit: the learning rate
# falls to zero there. LLAMA follows MAML: with the paper's $\eta = 10^{-6}$, its penalty changes
# nothing that we can measure.

# %%
plots.cost_map(recorded)

# %% [markdown]
# Adaptation is timed on an episode of 5 examples and 20 queries. The times are rough, and each
# score is one seed with little or no tuning, so read the large gaps only.
#
# The methods that compare are at the top. Most gradient-based ones have MAML's network, which
# halves the image by its stride and not by pooling. That may cost accuracy, but it is cheaper: here
# MAML, with its one step, adapts faster than the prototypes. What makes adapting dear is taking
# several gradient steps, as four of the bottom five do. LLAMA's penalty makes training five times
# dearer than MAML's.
#
# MAML reaches 95% with a wider network, a longer run and three steps at test time, as chapter 1's
# shipped one shows. Reptile and Meta-LSTM had the fewest meta-training steps, and GRE-METL divides
# its own among six trials. Their places say what a few untuned minutes buy, and not what they can
# do.
#
# ## Where the papers and this chapter differ
#
# - All our learners are inductive, and smaller than the papers'. [The manual](../docs/methods.md)
#   lists the changes, and `data/studies/methods.toml` the sizes.
# - MANN's paper reads bare pixels, and reports accuracy on a class's second appearance in a long
#   stream. Ours has an encoder and a helpful start, and is tested like every other method.
# - The Memory Module was made to be kept for life. In few-shot tests it is emptied for each task.
# - Our Meta Networks have fast weights in two layers after a shared encoder.
#
# ## Take-away
#
# A task can live in weights, slots, activations or a belief, and the first three can be one sum in
# different brackets. What separates the methods is how much of the learning algorithm the designer
# wrote, and how much the outer loop must find. On this task and budget, meta-learning an embedding
# for a simple comparison wins. Before you pay for a general method, make sure that your tasks need
# something that comparing cannot do.
#
# [Chapter 18](18_natural_images.ipynb) asks how much of this holds on photos.
