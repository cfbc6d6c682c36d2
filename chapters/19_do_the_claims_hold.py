# %% [markdown]
# # 19. Do the claims hold?
#
# **A table says 95.6 against 90.8. Would you bet on it?** That is the TAML paper's largest gain on
# Omniglot, for entropy TAML over MAML at 20-way 1-shot. Neither of our papers has public code, and
# we found no replication of either. We have now built both, so we can check. First we win a
# comparison with a method that does nothing, to see how that happens to honest people. Then we take
# each paper's claims in turn.
#
# You will learn to
#
# - ask five questions of any table: on seeds, pairing, selection, tuning and protocol;
# - tell "we found no gain" from "we could not have found it";
# - say which claims of the two papers held for us, and what a larger run could change.
#
# **You need** the studies of chapters [4](04_lorenz_and_theil.ipynb) and
# [8](08_variance_of_logs.ipynb). The verdicts draw on chapters 3 to 18, but you can read them
# first. **Time:** about 55 minutes. The code runs in under a minute on a laptop.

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

use_style()
tasks = mc.tasks.omniglot_or_glyphs(ways=5, shots=1, queries=5)

# %% [markdown]
# ## 1. What does the ± cover?
#
# Here are eight "methods". All are MAML, with the same settings. They differ in the seed, which
# decides the initial weights and the training episodes. All face the same test episodes.


# %%
def train(seed):
    torch.manual_seed(seed)
    learner = mc.MAML(mc.models.Conv4(ways=5, filters=16), inner_lr=1.0, transductive=True)
    mc.meta_train(learner, tasks.train, steps=100, tasks_per_step=4, seed=seed, progress=False)
    return learner


learners = [train(seed) for seed in range(8)]
scores = [mc.evaluate(learner, tasks.test, episodes=400) for learner in learners]
plots.seed_scores(scores)

# %%
worst, *_, best = sorted(scores, key=lambda score: score.mean)
best - worst

# %% [markdown]
# Call the worst run "MAML" and the best one "ours", and there is a paper: a paired difference whose
# interval excludes 0. That interval is not wrong. These two *networks* do differ. But the claim is
# about *methods*, and the grey band is what we know of the method. The TAML paper's ± covers
# episodes only, like our blue bars. Our runs are very short, which widens the spread of seeds; how
# wide it is in a paper's setting, only several seeds can tell.
#
# ## 2. Is the comparison paired?
#
# Chapter 1 paired episodes. Seeds pair in the same way: two methods that start from the same
# weights and meet the same episodes share some luck, which cancels when we subtract.
#
# ### Exercise 19.1: A gain over seeds (5 minutes)
#
# `method` and `baseline` are NumPy arrays with one score for each seed. Return the mean gain, and
# half the width of its 95% interval. With $n$ seeds, the 1.96 of chapter 1 becomes the point of
# Student's $t$ distribution, with $n - 1$ degrees of freedom, that leaves 2.5% above it.
# `stats.t.ppf(p, degrees)` is the point that has the share `p` below it.

# %%
from scipy import stats

print(f"With 3 seeds: {stats.t.ppf(0.975, 2):.2f}")


def paired_gain(method, baseline): ...


check("paired-gain", paired_gain)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Subtract first. The standard error is then `std(ddof=1)` over the root of $n$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def paired_gain(method, baseline):
#     gains, n = method - baseline, len(method)
#     return gains.mean(), stats.t.ppf(0.975, n - 1) * gains.std(ddof=1) / n**0.5
# ```
# </details>
#
# With three seeds that factor is 4.3, with five 2.8, and with two 12.7. Few seeds can show only a
# large gain or a very steady one.
#
# ## 3. How many were tried, and who chose?
#
# The TAML paper has up to nine variants of its method in one table. It prints the weak ones too,
# but a reader remembers the best. Once the test scores pick the winner, the test has **leaked**
# into the choice. GRE-METL's Algorithm 2 has a plainer leak: its last line takes the controller's
# reward from the test data, though the paper's prose says held-out data. Chapter 13 measured what
# that could be worth.
#
# Let us simulate many papers whose variants all do nothing. Each run's score is a normal draw with
# the spread that our eight seeds had. Raise the variants, and then try to repair the damage with
# more seeds.

# %%
spread = 100 * torch.tensor([score.mean for score in scores]).std().item()


def draw_papers(variants, seeds):
    generator = torch.Generator().manual_seed(0)

    def mean_scores(count):  # papers × count, each a mean over seeds
        return spread * torch.randn(4000, count, seeds, generator=generator).mean(2)

    reported = mean_scores(variants).amax(1, keepdim=True) - mean_scores(1)
    repeated = mean_scores(1) - mean_scores(1)  # the winner is just another variant
    return plots.false_gains(reported, repeated, reach=6 * spread)


explore(draw_papers, variants=slider(1, 20, 9), seeds=slider(1, 10))

# %% [markdown]
# With one variant, a false gain is as likely as a false loss. With nine, nine papers in ten report
# a gain. More seeds shrink it, but it stays a gain. What removes it is the blue picture: choose
# first, then *train again* with new seeds and report only that. Our studies choose on validation
# with seed 0, and test with seeds 1, 2 and so on.
#
# ## 4. Was the baseline tuned as hard?
#
# A new method has a new knob, and turning it is a search that the baseline did not get. The TAML
# paper tunes $\lambda$ on validation, and reports no search for MAML's inner rate at 20-way. In our
# study of that claim each method has five tries. All try the same three rates. Then entropy TAML
# tries two more values of $\lambda$, and the other two methods two more rates.

# %%
twenty_way = mc.studies.recorded("twenty-way")
plots.tries(twenty_way)

# %% [markdown]
# The rate alone moves each method by two or three points. Leave MAML at 2.5, and TAML's best leads
# it by five. Give each its best, and half of that lead is gone: an untuned baseline lends the new
# method whatever tuning was worth. It cuts both ways. Had we tried only the smallest $\lambda$, we
# would have found a tie. And the best one is the largest that we tried, so more might be better.
#
# ## 5. Is it the same game?
#
# Tables often borrow rows from other papers, which had other splits, networks and protocols. In the
# TAML paper's tables, transductive MAML and TAML stand beside inductive methods. Chapter 2 showed
# that answering the queries together is worth some points. It can also cost many. A benchmark's
# queries come evenly from all classes, but a user may well bring five pictures of one thing.

# %%
batch = tasks.test.sample(100, seed=0)


@torch.no_grad()
def accuracy(learner, one_class_at_a_time):
    hits = []
    for x, y, query_x, query_y, _ in map(batch.task, range(100)):
        predict = learner.adapt(x, y)
        groups = query_y if one_class_at_a_time else torch.zeros_like(query_y)
        for group in groups.unique():
            asked = groups == group
            hits.append(predict(query_x[asked]).argmax(1).cpu() == query_y[asked])
    return torch.cat(hits).float().mean()


for name, mode in {"transductive": True, "inductive": False}.items():
    same_weights = mc.MAML(learners[0].model, inner_lr=1.0, transductive=mode)
    mixed, apart = accuracy(same_weights, False), accuracy(same_weights, True)
    print(f"{name}: {mixed:.0%} on mixed queries, {apart:.0%} on one class at a time")

# %% [markdown]
# Batch norm subtracts what the queries have in common, which is now their class. The transductive
# score falls most of the way to chance, and the inductive one cannot move. So a transductive figure
# belongs to the learner *and* to the way that it was asked.
#
# ## Four verdicts
#
# "Not significant" covers two very different results. Set our interval for the gain against both 0
# and the paper's gain:
#
# | Our interval | reaches the paper's gain | stays below it |
# |---|---|---|
# | **lies above 0** | holds | smaller |
# | **does not** | undecided | not found |
#
# Each is a verdict *at our budget*. Where we lack the paper's data, or a like comparison, the claim
# itself **cannot be checked**, and a verdict on a stand-in is only a hint. Where a paper gives no
# figure, we ask only whether a gain shows.
#
# ### Exercise 19.2: Pass judgement (4 minutes)
#
# Return one of the table's four entries, as a string. Our interval is `gain` ± `width`, and
# `claimed` is positive.


# %%
def verdict(claimed, gain, width): ...


check("verdict", verdict)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The row depends on the interval's lower end, and the column on its upper end.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def verdict(claimed, gain, width):
#     reaches = gain + width >= claimed
#     if gain - width > 0:
#         return "holds" if reaches else "smaller"
#     return "undecided" if reaches else "not found"
# ```
# </details>
#
# ## The TAML paper
#
# Its main claim first.

# %%
twenty_way

# %% [markdown]
# The paper's order is MAML, then Meta-SGD 3.2 points higher, then entropy TAML 4.8 points higher.
# Our means have that order. Entropy TAML's interval lies above 0, but well below the paper's gain,
# so the verdict is **smaller**. It pays with a larger calibration error. And the gain is sensitive:
# with half the batch and tries of 400 steps, tuning picks $\alpha = 1$ and $\lambda = 0.1$, and the
# gain is too small to tell from 0.
#
# But we took 1,000 steps, and the paper 60,000. So early, a method that merely learns faster is
# ahead too. How much is left to gain at the end? We ran just the baseline at full size, once, on a
# GPU:

# %%
mc.studies.recorded("paper-size-20-way")

# %% [markdown]
# Plain MAML, which the paper has at 90.8%, comes within a point of its best TAML. (MAML's own
# authors report 95.8%, with five inner steps.) That is one seed, on another split, and we did not
# run TAML at that size. Only five points are left above it, so TAML can hardly add 4.8 to *this*
# baseline. Much of that gap may have been the paper's baseline, and not its method.
#
# Now its other gains beside ours. Each is a difference between two rows of one column.


# %% tags=["readme"]
def claim(paper, table, setting, study, method, baseline, their_baseline=None):
    quoted = mc.papers.quoted(paper, table, setting)["mean"]
    ours = mc.studies.recorded(study).summary(baseline=baseline)
    row = ours[ours["method"] == method].iloc[0]  # with a grid, its first cell: 1-shot
    claimed = quoted[method] - quoted[their_baseline or baseline]
    return claimed, 100 * row["difference"], 100 * row["difference_half_width"]


columns = {
    "20-way": (2, "20-way 1-shot", "twenty-way"),
    "5-way": (1, "5-way 1-shot", "shuffled-labels"),
    "no convolutions": (1, "5-way 1-shot, no convolutions", "no-convolution"),
    "mini-ImageNet": (3, "5-way 1-shot", "mini-imagenet"),
}
asked_of_taml = [
    ("20-way", "entropy TAML", "MAML"),
    ("20-way", "entropy TAML", "Meta-SGD"),
    ("5-way", "entropy TAML", "MAML"),
    ("5-way", "Theil", "MAML"),
    ("5-way", "entropy TAML", "MAML+L2"),
    ("no convolutions", "entropy TAML", "MAML"),
    ("no convolutions", "Atkinson", "MAML"),
    ("mini-ImageNet", "entropy TAML", "MAML", "MAML with 64 filters"),
    ("mini-ImageNet", "Theil", "MAML", "MAML with 64 filters"),
]
plots.claimed_gains(
    {f"{a} − {b}, {at}": claim("TAML", *columns[at], a, b, *c) for at, a, b, *c in asked_of_taml},
    "All 1-shot and transductive. Ours: paired 95% intervals over 3 seeds (5-way: over 5), after "
    "1,000 to 3,000 steps where the paper has 60,000. Omniglot unless named; at 5-way, 200 "
    "training classes and 32 filters. mini-ImageNet: a third of it, at 42 pixels. The paper "
    "borrows its MAML at 5-way and without convolutions.",
)

# %% [markdown]
# - **4.8 points over MAML at 20-way: smaller.** We find 1.9. The 1.6 over Meta-SGD holds, narrowly.
#   Full-size runs of all three, each tuned, would show whether the lead lasts, and MAML+L2 whether
#   it needs entropy.
# - **Half a point at 5-way from the entropy term: holds.** But a plain L2 penalty gains most of it,
#   and the lead over L2 is undecided. We train on 200 classes and reach 91%, where the paper has
#   99%, so a longer run may leave less to gain.
# - **The inequality indices gain as much: not found** for Theil, at 5-way or on mini-ImageNet. Of
#   the other five at 5-way, only Gini is undecided. We ran none at 20-way. With shuffled labels the
#   tasks start almost equal, so there is little to even out (chapter 8). A model that overfits for
#   longer might differ.
# - **1.5 to 2 points without convolutions: undecided** for entropy, and narrowly not found for
#   Atkinson. Three seeds are too few for scores that vary so much. More seeds would help before
#   more steps.
# - **2 points on mini-ImageNet from the entropy term: undecided.** Our runs end long before the
#   overfitting that a penalty might prevent, so this is where a larger run could change most.
# - **It helps any meta-learner: holds for Meta-LSTM, not found for Meta-SGD.** Theil adds 11 points
#   to our weak Meta-LSTM, and nothing to Meta-SGD (chapter 9). Both are hints, from 5-way Omniglot:
#   the paper tests them on harder tasks. A well-trained Meta-LSTM might need no help.
# - **It adapts better in 2D navigation: not found** (chapter 11). On the paper's goals no index
#   leads MAML, and some trail it. A longer search for their inner rates could remove that lag.
# - **It works by removing a bias: undecided.** With fixed labels, entropy TAML gains twice as much
#   as with shuffled ones. But its initial model keeps much of its bias, and L2 gains nearly as much
#   (chapter 3). The paper's benchmarks shuffle, so this does not explain its tables, at any size.
# - **It is the state of the art: cannot be checked.** Most rivals in its tables are borrowed, and
#   some are inductive. Only rerunning them under one protocol would tell.
#
# ## The GRE-METL paper
#
# This paper gives no design for its controller, no network sizes and no budget, so what we test is
# our reconstruction. A failure may be ours. And of its four data sets we had a part of one.

# %%
asked_of_gre_metl = [
    ("intents*", 1, "top-intent accuracy", "intents", "GRE-METL + DEnc-ADec", "LambdaMART"),
    ("intents*", 1, "top-intent accuracy", "intents", "DEnc-ADec", "feed-forward"),
    ("MQ2008*", 2, "NDCG@5", "mq2008", "GRE-METL + LambdaMART", "MAML + LambdaMART"),
    ("mini-ImageNet", 3, "accuracy", "resnet", "GRE-METL", "Prototypical Networks"),
    ("animals*", 4, "accuracy", "animals", "GRE-METL + DEnc-ADec", "Prototypical Networks"),
]
plots.claimed_gains(
    {f"{x[3]} − {x[4]},\n{at}": claim("GRE-METL", *x) for at, *x in asked_of_gre_metl},
    "* A stand-in for the paper's data. Ours: paired 95% intervals over 5 splits, after about 800 "
    "steps. mini-ImageNet: a third of it, at 42 pixels, after 3,000 steps.",
)

# %% [markdown]
# - **21 points over LambdaMART on the authors' requests: cannot be checked.** The data is private.
#   Our stand-in shows no gain, but it leaves little to win (chapter 14). In the paper's own table
#   the best rival, MAML, is only 3.7 points behind. No larger run can settle this.
# - **The dual encoder beats a plain network: cannot be checked.** On the stand-in it gains far less
#   than the paper's 11 points, if anything. But our users' attributes are simulated.
# - **8 points of NDCG@5 over MAML on MQ2007: cannot be checked.** On its sibling, MQ2008, the gain
#   is not found: all learned rankers end within a point of each other. With MQ2007's files,
#   `gre-metl-table-2` tests the claim itself.
# - **1.7 points over prototypes on mini-ImageNet: undecided.** The paper's abstract claims only
#   "comparable results". Ours trails by 4, but one seed gives no interval over seeds. A search
#   divides its steps among trials, so a small budget hurts it most, and a large one could well
#   close the gap.
# - **4 points over prototypes on AwA2: cannot be checked.** On the older features of those animals
#   it is not found: the row with attributes came last of the six (chapter 15). AwA2's far better
#   features could change that. Without the attributes, which prototypes never see, the paper's own
#   lead is 1.1 points.
# - **The controller learns useful scales: holds on ravines, not found on intents.** It beats random
#   search only on the task that we built for it (chapter 13). More trials might favour it.
# - **Batches must be static to converge: not found.** On our stand-in, resampled ones converged and
#   did no worse (chapter 13). We see no reason why a longer run should differ.
# - **It extends to architecture search: cannot be checked.** The paper gives no result. Our
#   controller does choose widths and depths.
#
# ## Where the papers and this chapter differ
#
# - Our runs are tens to hundreds of times shorter than the TAML paper's, and a method that only
#   learns faster looks best in a short run, while one that only overfits less looks worst.
# - Our splits are not theirs, and our networks start as PyTorch's do. The code that the TAML paper
#   builds on starts its last layer far larger, so its initial model is very confident: just what
#   TAML penalises. That alone might give the penalty more to repair.
# - We tuned on one seed, in short tries, one setting at a time, which can miss a good *pair* of
#   $\alpha$ and $\lambda$. And we made many comparisons without correcting for them. The five
#   questions apply to us too.
#
# [One table](../docs/replication.md) sets our result, or the cost of getting one, beside every cell
# of both papers. Each row has a study at full size, so with a GPU you can overturn us:
#
# ```sh
# metacourse study taml-table-2 --method MAML --method "entropy TAML"
# ```
#
# ## Take-away
#
# Before you believe a gain, ask what its ± covers, whether it is paired, how many variants were
# tried, how hard the baseline was tuned, and whether both played the same game. Then rerun the
# *baseline*: it is the cheapest experiment, and it was our most telling one. And report what you
# could not have seen as plainly as what you saw.
#
# Last, [chapter 20](20_your_own_data.ipynb) turns to the table that matters most: your own.
