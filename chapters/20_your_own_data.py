# %% [markdown]
# # 20. Your own data
#
# **You have three pictures of each thing. What do you type?** So far the data came in tidy
# episodes. Yours comes as a folder, a spreadsheet or a log of searches. What to do with it depends
# on one number, and it is not how many examples you have. It is how many *classes*.
#
# | You have | Do | Section |
# |---|---|---|
# | A few classes of photos or drawings | Borrow a trained model | 1 |
# | Dozens of classes or more, and new ones to come | Meta-train your own, and compare | 2 and 3 |
# | A few fixed classes, with many examples of each | Ordinary training | |
#
# You will learn to
#
# - name new images from a folder of examples, and know how far to trust the probability;
# - go from a folder or a CSV to a tested, saved learner;
# - avoid the split that makes any learner look good.
#
# **You need** chapters [1](01_few_shot_tasks.ipynb) and [16](16_learning_to_compare.ipynb).
# **Time:** about 45 minutes. The code runs in under a minute on a laptop.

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
import tempfile
from pathlib import Path

import pandas as pd
import torch
from PIL import Image
from sklearn.datasets import load_digits

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

torch.manual_seed(0)
use_style()
scratch = tempfile.TemporaryDirectory()
home = Path(scratch.name)

# %% [markdown]
# ## 1. A few examples, and no training
#
# We need some files to play your part. These are the course's built-in glyphs, which are distorted
# font letters, saved as a scanner might: dark ink on white, in several sizes and formats. The
# layout is the only thing that you must copy. There is **one folder for each class**, and its name
# is the class's.

# %%
glyphs = mc.datasets.make_glyphs().drawings  # classes × 20 drawings


def save(drawing, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    side = int(torch.randint(50, 90, ()))
    Image.fromarray(255 - drawing).resize((side, side)).save(path)
    return path


for name, drawings in zip(["first", "second", "third", "fourth"], glyphs[:4], strict=True):
    for number, ending in enumerate(["png", "JPG", "webp"]):
        save(drawings[number], home / "examples" / name / f"{number}.{ending}")
new = [save(glyphs[n, 10], home / "new" / f"{n}.png") for n in range(6)]

answers = mc.classify(home / "examples", new, model="characters")
plots.named_files(answers, "New built-in glyphs: the last two are of none of the four classes")

# %% [markdown]
# In a terminal, that is `metacourse classify examples new --model characters`. The model is a
# Prototypical Network, as in chapter 16, that was trained on 30 alphabets of Omniglot. For photos,
# leave `model` out. You then get a ResNet that was pretrained on ImageNet, with class means on top;
# it downloads itself once.
#
# Look at the last two. They belong to no class, and still get one, perhaps with great confidence.
# The probability means "*if* this is one of your classes, then which?" If strangers can turn up,
# give them a class of their own, with varied examples. Or refuse the unsure answers, and find out
# on labelled images what that buys.
#
# ### Exercise 20.1: Know when to pass (5 minutes)
#
# `probabilities` has one number for each answer, and `right` says whether that answer was right.
# Keep the answers whose probability is at least `threshold`. Return the share that is kept, and the
# accuracy among those.


# %%
def selective(probabilities, right, threshold): ...


check("selective", selective)

# %% [markdown]
# <details><summary>Hint</summary>
#
# A mask of booleans has a mean once it is `.float()`, and can index another tensor.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def selective(probabilities, right, threshold):
#     kept = probabilities >= threshold
#     return kept.float().mean(), right[kept].float().mean()
# ```
# </details>
#
# A borrowed model also brings its teacher's opinions. This one was taught that a turned character
# is another character. Try each of the four letters. How far can you turn it before the answer
# changes? Does the probability warn you first?

# %%
characters = mc.pretrained("characters")
support = torch.from_numpy(glyphs[:4, :3]).flatten(0, 1)[:, None] / 255
with torch.no_grad():
    predict = characters.adapt(support, torch.arange(4).repeat_interleave(3))


def draw_turned(letter, degrees):
    turned = Image.fromarray(glyphs[letter, 10]).rotate(degrees, Image.Resampling.BILINEAR)
    query = torch.tensor(list(turned.tobytes())).view(1, 1, 28, 28) / 255
    with torch.no_grad():
        chances = predict(query).softmax(1)[0]
    episode = mc.tasks.Episodes(support[::3], torch.arange(4), query, torch.tensor([letter]), None)
    return plots.attention(episode, 0, chances, "Built-in glyphs", "probability")


explore(draw_turned, letter=choice(range(4), 2), degrees=slider(0, 90, 60, step=5))

# %% [markdown]
# It depends on the letter. A round one can survive a quarter turn. Another passes through doubt,
# and then lands in a wrong class as confidently as it sat in the right one. So a threshold catches
# only some mistakes.
#
# ## 2. Many classes: train your own
#
# If your images are unlike anything that a public model has seen, and you have many classes of
# them, meta-train. Here are 80 classes of 8 drawings. `image_folder` reads them, and `split` sets
# whole classes aside.

# %%
for label, drawings in enumerate(glyphs[20:100]):
    for number in range(8):
        save(drawings[number], home / "my glyphs" / f"letter {label}" / f"{number}.png")

tasks = mc.tasks.image_folder(
    home / "my glyphs", ways=5, shots=1, queries=3, kind="drawing"
).split()
mine = mc.Prototypical(mc.models.Encoder(filters=32))
history = mc.meta_train(mine, tasks.train, steps=200, tasks_per_step=2, validation=tasks.validation)

rivals = {"pixels": mc.Prototypical(torch.nn.Flatten()), "borrowed": characters, "our own": mine}
plots.scores({name: mc.evaluate(each, tasks.test, 100) for name, each in rivals.items()}, 0.2)

# %% [markdown]
# Always draw this figure: the simplest method, the borrowed model, and yours, on the same episodes.
# Training your own is worth it only if it beats both. Here it does not: it had 48 training classes,
# and the borrowed model thousands of a similar kind. If you go on to try other settings, compare
# them on `tasks.validation`, and keep the test for the end.
#
# A saved learner is a model for `classify` like any other. A Prototypical Network takes any number
# of classes, whereas MAML's head fixes that number.

# %%
mc.save(mine, home / "mine.safetensors")
for answer in mc.classify(home / "examples", new[:4], model=home / "mine.safetensors"):
    print(answer.path.name, answer.label, f"{answer.probability:.2f}")

# %% [markdown]
# ## 3. A spreadsheet
#
# Any table with a label column and numbers will do. Ours is scikit-learn's copy of 1,797
# handwritten digits (Alpaydin and Kaynak, 1998), each as 64 counts of ink. We save it as a German
# spreadsheet would, with semicolons and decimal commas. `ScaledMLP` standardises each column by the
# training classes, and keeps those numbers in its checkpoint, so you can give it raw rows later.

# %%
digits = load_digits()
table = pd.DataFrame(digits.data / 16).add_prefix("cell ").assign(Digit=digits.target)
table.to_csv(home / "digits.csv", sep=";", decimal=",", index=False)

rows = mc.tasks.from_csv(home / "digits.csv", ways=3, shots=2, queries=10, label="digit")
by_class = rows.split(validation=3, test=3)
learner = mc.Prototypical(mc.models.ScaledMLP(by_class.train.moments, outputs=16))
history = mc.meta_train(learner, by_class.train, steps=300, tasks_per_step=4)

shown = {
    "our own, on the training digits": (learner, by_class.train),
    "our own, on new digits": (learner, by_class.test),
    "pixels, on new digits": (rivals["pixels"], by_class.test),
}
plots.scores({name: mc.evaluate(*pair, 200) for name, pair in shown.items()}, chance=1 / 3)

# %% [markdown]
# This is the most useful figure in the chapter. On its four training digits the learner is nearly
# perfect. On new digits it is *worse than no learning at all*. It had hundreds of rows but only
# four classes, so it learned those four, and threw away whatever else a digit can be. In
# meta-learning, a class is one training example.
#
# Had we split the *rows* at random, as in ordinary machine learning, every test class would have
# been a training class. We would have reported something like the top bar.
#
# ### Exercise 20.2: A split that does not leak (6 minutes)
#
# `labels` has each row's class. Return a mask of booleans that is true for the training rows, so
# that the first `count` different labels, in sorted order, are held out whole. The labels need not
# be consecutive.


# %%
def training_rows(labels, count): ...


check("training-rows", training_rows)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `labels.unique()` is sorted, and `torch.isin(a, b)` says which entries of `a` occur in `b`.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def training_rows(labels, count):
#     return ~torch.isin(labels, labels.unique()[:count])
# ```
# </details>
#
# `split` does that for you. It cannot see subtler leaks: two frames of one video as support and
# query, one patient in two classes, or a column that was filled in after the label was known. For
# each, ask what will really be new on the day that the learner is used, and hold *that* out.
#
# ## From one run to a finding
#
# Every score above is one seed on one split. Before you believe a difference, write it as a
# [study](../docs/studies.md), which tunes all methods alike and repeats them. Your files can be its
# data:
#
# ```toml
# seeds = 5
# resplit = true  # each seed holds out other classes
# data = { name = "image_folder", path = "my glyphs", kind = "drawing", queries = 3 }
# training = { steps = 1000, tasks_per_step = 4 }
#
# [methods.prototypes]
# learner = "Prototypical"
# model = "Encoder"
#
# [methods.MAML]
# model = "Conv4"
# tuning.inner_lr = [0.1, 0.3, 1]
# ```
#
# `metacourse study mine.toml` runs it, on your cores or on a cluster. Graded search results work
# the same way, from a LETOR file: see [chapter 14](14_few_shot_ranking.ipynb) and [the
# manual](../docs/ranking.md).
#
# ## Where the papers and this chapter differ
#
# - The TAML paper follows MAML's protocol, which is transductive, and needs the queries in balanced
#   batches. Your images come one at a time, so `classify` refuses such a learner.
# - In the papers' episodes the classes are equally large, and every query belongs to one.
#   `classify` takes classes of any size, but it too has no answer "none of these".
# - A model that was pretrained on ImageNet would be cheating on mini-ImageNet. On your photos it is
#   just good sense.
#
# ## Take-away
#
# Count your classes. With few, borrow an embedding and compare. With many, meta-train, hold out
# whole classes, and keep the result only if it beats both the borrowed model and no learning at
# all.
#
# That is the end of the course. For a method of your own, start from exercise 9.3 or
# [the manual](../docs/learners.md), and test it as [chapter 1](01_few_shot_tasks.ipynb) taught: on
# new classes, in pairs, with an interval.
