# %% [markdown]
# # 14. Few-shot ranking
#
# **What did the speaker mean?** A voice assistant's first stages offer a few guesses at what each
# request asks for, its **intent**. Something must then put the right one on top. When the assistant
# takes on a new domain, such as banking, only a handful of requests have been graded. This is the
# problem that GRE-METL was made for. The answer is an *order*, so we need a new score, a new loss,
# and a model that has no weights.
#
# You will learn to
#
# - score an order by NDCG, and see how much its conventions matter;
# - learn from pairs, weighed by what is at stake;
# - read boosted trees as gradient descent, and meta-learn them in three ways;
# - run all this on your own file.
#
# **You need** the search of [chapter 13](13_the_controller.ipynb). No ranking or boosting is
# assumed. This is our reconstruction of the paper.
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
from metacourse.course import check, choice, explore, plots, slider, use_style
from metacourse.ranking import ndcg

use_style()
tasks = mc.tasks.intents_or_generated()
lists = tasks.shortlists

# %% [markdown]
# ## Requests and candidates
#
# The paper's requests are private, so we build a **stand-in** of the same shape. The requests are
# real ones, from CLINC150 (or made-up words, if that cannot be had). Five weak text models, which
# know five examples of each intent, propose six **candidates** for each. A candidate's **grade** is
# 2 if it is the true intent, 1 if it is at least in the right domain, and otherwise 0. We drop the
# requests whose true intent missed the list, so all accuracies are of the rest. Here is a request
# on which those models slip.

# %%
number = (lists.grades[:, 2] == 2).argmax()
names, grades = lists.intents[number], torch.tensor(lists.grades[number])
upstream = 3 * torch.tensor(lists.features[number, :, :5]).mean(1)
plots.ranked_list(names, upstream, grades, f"“{lists.texts[number]}”")

# %% [markdown]
# A candidate has 122 features. Twelve are *semantic*: the text models' scores, and the like. The
# other 110 describe the user's state, such as whether there is a card to freeze. CLINC150 has no
# such thing, so **we simulate them**: they hint at the true intent, half in a way that all domains
# share, and half in each domain's own way.
#
# A task is a domain. Its support set is five graded requests, and its queries are further requests
# to be ranked. (Search engines call a request a query. We keep that word for the second half of an
# episode.)

# %%
print(f"{len(lists.texts):,} of {lists.asked:,} requests have the true intent on their list")
for split in tasks:
    print(split.name.split(", ")[-1], list(split.domains))
episode = tasks.test.sample(1).task(0)
print("support features", tuple(episode.support_x.shape), "grades", tuple(episode.support_y.shape))

# %% [markdown]
# ## Scoring an order
#
# An assistant acts on one guess, so its measure is simply how often the top one is right. A search
# engine shows a page, and needs a finer one. Each candidate has a **gain**, $2^{\text{grade}} - 1$,
# which is **discounted** by its rank $r$:
#
# $$\mathrm{DCG}@k = \sum_{r=1}^{k} \frac{2^{\text{grade}_r} - 1}{\log_2(1 + r)}.$$
#
# Divided by the DCG of the best possible order, this is the **normalised** DCG, from 0 to 1.
#
# ### Exercise 14.1: NDCG (7 minutes)
#
# Return NDCG@k for one request. No two scores are equal.


# %%
def my_ndcg(scores, grades, k): ...


check("ndcg", my_ndcg)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Write a function that gives the DCG of an order, and call it twice.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_ndcg(scores, grades, k):
#     gains = 2.0**grades - 1
#
#     def dcg(order):
#         top = gains[order[:k]]
#         return (top / torch.log2(2.0 + torch.arange(len(top)))).sum()
#
#     return dcg((-scores).argsort()) / dcg((-gains).argsort())
# ```
# </details>
#
# The formula leaves two things open. Tied scores could stand in any order; we take the mean over
# all of them. And a request with no relevant candidate gives 0/0. We leave it out, but scikit-learn
# counts it as 0, and XGBoost as 1. (scikit-learn also takes the grade itself as the gain.) That is
# no detail. In MQ2008, a public set of web searches, 28% of the requests are like that. Here is
# NDCG@1 on such a mixture. All the scores tie, which by our rule is the mean of a random order.

# %%
relevance = torch.tensor(lists.grades[:1000])
relevance[:280] = 0
for who, empty in [("counted as 0", 0), ("left out", torch.nan), ("counted as 1", 1)]:
    print(f"{who:13} {ndcg(torch.zeros(1000, 6), relevance, k=1, empty=empty).nanmean():.0%}")

# %% [markdown]
# The paper does not say which convention it used. Never compare two NDCGs without knowing that, and
# always show a random ranker.
#
# ## Learning from pairs
#
# NDCG changes only when two candidates swap, so its gradient is zero almost everywhere. **RankNet**
# learns from pairs instead. Write $s_i$ for the score that the model gives to candidate $i$. If $i$
# has a higher grade than $j$, the model pays $\ln(1 + e^{-(s_i - s_j)})$, which is small once $i$
# is well ahead.
#
# ### Exercise 14.2: The pair loss (6 minutes)
#
# Return its mean over those of a request's pairs that have unequal grades.


# %%
def my_pair_loss(scores, grades): ...


check("pair-loss", my_pair_loss)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `scores[:, None] - scores` holds every gap. A mask of the same shape picks the pairs.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def my_pair_loss(scores, grades):
#     gaps = (scores[:, None] - scores)[grades[:, None] > grades]
#     return torch.nn.functional.softplus(-gaps).mean()
# ```
# </details>
#
# This cares as much about fifth and sixth place as about first and second. **LambdaRank** weighs
# each pair by $\Delta$, the change in NDCG if the two swapped:
#
# $$L = \sum_{\text{grade}_i > \text{grade}_j} |\Delta_{ij}| \ln\big(1 + e^{-(s_i - s_j)}\big).$$
#
# With $\Delta$ held still, let $g_i$ and $h_i$ be its first and second derivatives by the score
# $s_i$. The $g_i$ are called *lambdas* (no relation to chapter 12's scales), and each score is
# pushed by $-g_i$. Move the true intent up and down the list. Under each loss, which rivals are
# pushed hardest? Compare arrows within a loss, not between the two.

# %%
losses = {"LambdaRank": mc.ranking.lambda_loss, "RankNet": mc.ranking.pair_loss}


def draw_pushes(true_score, loss):
    scores = upstream.where(grades < 2, true_score).requires_grad_()
    (slopes,) = torch.autograd.grad(losses[loss](scores, grades), scores)
    title = f"“{lists.texts[number]}”\nNDCG@5 is {ndcg(scores, grades, 5):.2f}"
    return plots.ranked_list(names, scores, grades, title, pushes=-3 * slopes)


explore(draw_pushes, true_score=slider(0.0, 8.0, 1.0, step=0.25), loss=choice(losses))

# %% [markdown]
# The pushes always sum to zero, since only gaps count. LambdaRank spends most of its effort on
# whatever wrongly holds the top.
#
# ## Trees that descend
#
# **LambdaMART** follows the lambdas without any weights. It fits a small regression tree to them,
# which sorts the candidates into leaves by their features, and adds one value to all the scores in
# each leaf. Then it works out the new lambdas, and grows the next tree. That is gradient descent on
# the scores themselves, with a tree as each step. The step's rate is called the **shrinkage**.
#
# ### Exercise 14.3: The value of a leaf (4 minutes)
#
# The candidates in a leaf have the slopes $g_i$ and the curvatures $h_i$. Adding $v$ to all their
# scores changes the loss by about $\sum_i (g_i v + \frac12 h_i v^2)$, and we add a penalty of
# $\frac12\, \texttt{l2}\, v^2$. Return the best $v$.


# %%
def leaf_value(slopes, curvatures, l2): ...


check("leaf-value", leaf_value)

# %% [markdown]
# <details><summary>Hint</summary>
#
# It is a parabola in $v$. Set its derivative to zero.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def leaf_value(slopes, curvatures, l2):
#     return -slopes.sum() / (curvatures.sum() + l2)
# ```
# </details>
#
# XGBoost finds the splits for us. Let us grow one tree with `l2` = 1. Once you have solved the
# exercise, your values appear beside its leaves.

# %%
x, y = tasks.train.sample(3).pooled()
tree = mc.ranking.LambdaMART(inputs=122, depth=2).fit(x, y, trees=1, lr=1.0).forest
g, h = mc.ranking.lambdas(torch.zeros(y.shape), y)
for value in tree(x).unique():
    inside = tree(x) == value
    print(f"{inside.sum():3} candidates: {value:+.4f}, yours", leaf_value(g[inside], h[inside], 1))

# %% [markdown]
# ## Three ways to meta-learn a forest
#
# The paper has LambdaMART under GRE-METL, MAML and Meta-LSTM, and its only hint is that MAML
# follows first-order lambdas. All three act on weights, and trees have none. Here is our reading.
#
# - **Alone,** it adapts by growing five more trees on the support set.
# - **GRE-METL** scales steps, and here a step is a tree. So it learns a schedule of shrinkages,
#   with one more for those five trees, and picks the depth and the penalty.
# - **MAML** and **Meta-LSTM** need a $\theta$. Freeze the splits, and take the leaves' values as
#   $\theta$: a forest is then a linear model of which leaves a candidate falls in.
#
# Beside them runs `Ranker`, a small network that scores each candidate alone, trained on the pair
# loss.

# %%
trees = mc.gre_metl.search(mc.ranking.LambdaMART, tasks.train, tasks.validation, trials=12)
network = mc.gre_metl.search(mc.ranking.Ranker, tasks.train, tasks.validation, trials=12)

forest = mc.ranking.grow_forest(tasks.train, episodes=4)
maml = mc.MAML(forest, 0.1, 3, loss=mc.ranking.lambda_loss, first_order=True)
history = mc.meta_train(maml, tasks.train, steps=100, tasks_per_step=3, lr=1e-3)


# %% [markdown]
# One more rival costs nothing: trust the text models, and keep their order.


# %%
class Upstream(mc.Learner):
    def adapt(self, support_x, support_y):
        return lambda query_x: query_x[..., :5].mean(-1)


learners = {
    "upstream order": Upstream(),
    "LambdaMART": mc.ranking.LambdaMART(inputs=122).fit(*tasks.train.sample(4).pooled()),
    "MAML + LambdaMART": maml,
    "GRE-METL + LambdaMART": trees.learner,
    "GRE-METL + neural ranker": network.learner,
}
plots.scores({k: mc.evaluate(v, tasks.test, 60) for k, v in learners.items()}, chance=1 / 6)

# %% [markdown]
# Compare each bar with the top one, not with chance. The better the given order, the harder it is
# to add to; a search can even end below it, since it picks its winner on a few dozen validation
# requests. The budgets here are small and unequal: the searches and plain LambdaMART see about 130
# requests, and MAML's leaves see all of them. This is also just one split of the domains. For a
# verdict we need a study.
#
# ## The paper's Table 2
#
# The paper ranks web pages from MQ2007. We have its sister, MQ2008, which has the same 46 features.
# Neither has domains, so the paper makes ten by k-means. We describe a request by the mean and the
# spread of its pages' features, and take the most clusters that leave each one enough requests for
# an episode. That is five. On each of five splits, every method gets about 800 steps, where a tree
# counts as a step. MAML and Meta-LSTM spend theirs on three tries and a final run, of 200 each.

# %%
mq2008 = mc.studies.recorded("mq2008")
plots.beside_the_paper(mq2008, table=2)

# %%
plots.comparison(
    mq2008, methods=list(mq2008.summary()["method"][:-1]), measures=["score", "NDCG@1"]
)

# %% [markdown]
# The first figure's intervals are wide because domains differ: some have short lists, on which even
# chance scores well. The second takes differences within each split, which removes that. All three
# meta-learners are about a point above plain LambdaMART in NDCG@5. So is a plain network with no
# meta-learning, and no interval excludes zero. So we see neither the paper's gain of ten points for
# GRE-METL, nor its loss of fifteen for Meta-LSTM. Our Meta-LSTM starts from LambdaMART's trees, and
# has no reason to fall so far. The paper does not say how it joined the two.
#
# There is a reason to expect little. The clusters' **silhouette**, from −1 to 1, says how much
# nearer a request is to its own cluster than to the next. The paper asks for 0.5, and ours is 0.12:
# these domains differ in how hard they are, but their features overlap heavily. There is little to
# adapt to: LambdaMART scores 65.6% before adapting, and 65.1% after.
#
# ## Your own requests
#
# A file in LETOR's format has a line for each candidate, such as `2 qid:7 1:0.31 2:0.9`. From there
# to a saved model:
#
# ```python
# tasks = mc.tasks.letor("mine.txt")  # or "MQ2007", once you have it
# result = mc.gre_metl.search(mc.ranking.Ranker, tasks.train, tasks.validation)
# mc.save(result.learner, "ranker.safetensors")
#
# x, grades = mc.ranking.pad(*mc.ranking.read_letor("new-domain.txt"))
# scores = mc.load("ranker.safetensors").adapt(x[:5], grades[:5])(x[5:])
# ```
#
# ## Where the paper and this chapter differ
#
# - Both data sets are stand-ins, so its figures are quotations and not targets.
# - Read literally, it trains on five requests of each domain in all. That is `batches=1`, with
#   `tasks_per_batch` the number of domains; we draw more.
# - Its NDCG, what it clusters, and nearly all of the three ways of wrapping the trees are our
#   guesses.
#
# ## Take-away
#
# An order has no gradient, but pairs do, and $\Delta$ tells them what matters. Boosting is descent
# too, so it can be scaled and meta-learned like a network. And a ranking score means nothing alone:
# give its convention, a random ranker, and the order that you started from.
#
# [Chapter 15](15_dual_encoder.ipynb) builds the paper's own network for two kinds of feature.
