# %% [markdown]
# # 18. Natural images
#
# **Does what works on letters work on photos?** Two drawings of a character differ by a wobble. Two
# photos of a lion differ in nearly every pixel: pose, light, distance and whatever else was in the
# frame. Both of our papers test on **mini-ImageNet**, 100 classes of photos at 84 × 84 pixels. From
# one example of each of five classes, the TAML paper's best method names about half the queries. We
# run their rows at a size that a laptop can bear. Then we ask what this benchmark does not: what if
# the queries come from another camera?
#
# You will learn to
#
# - hold a large set of images in a quarter of the memory;
# - see why 64 training classes invite overfitting;
# - read the TAML paper's Figure 1 and Table 3, and GRE-METL's Table 3, beside ours;
# - tell a shift of domain that batch norm absorbs from one that breaks it.
#
# **You need** [chapter 16](16_learning_to_compare.ipynb). The papers' rows use the methods of
# chapters 3, 4, 9 and 13. **Time:** about 50 minutes. The code runs in about a minute on a laptop,
# after a first download or decoding.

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
torch.manual_seed(0)
photos = mc.tasks.photos_or_stand_in(ways=5, shots=5, queries=5)

# %% [markdown]
# mini-ImageNet cannot download itself, because of ImageNet's terms; [the
# manual](../docs/tasks.md#photos) says where to put it. Without it, the live cells use CIFAR-100 as
# a stand-in, and without the internet, generated **emblems**. All three are 32 pixels wide here.
#
# Those terms also keep us from printing photos, so every picture in this chapter is an emblem. Each
# row is one class. What varies along it is what a learner must learn to ignore.

# %%
emblems = mc.tasks.emblems(ways=3, shots=10, size=32).train.sample(1, seed=2).support_x[0]
plots.colour_grid(emblems, 10, "Generated emblems, a stand-in for photos")

# %% [markdown]
# ## Decode once, and keep bytes
#
# An episode draws its images from anywhere in the set, so decoding JPEGs as we go would cost more
# than the network does. Better to decode them all once. As `float32`, 60,000 × 3 × 84 × 84 numbers
# take 5.1 GB. But a pixel has only 256 shades, so as bytes they take 1.3 GB. We convert only the
# few that an episode draws.
#
# ### Exercise 18.1: From bytes to a batch (4 minutes)
#
# Decoders give images × height × width × channels, as `uint8`. Return the images at `rows` as a
# network wants them: images × channels × height × width, from 0 to 1.


# %%
def draw_images(stored, rows): ...


check("draw-images", draw_images)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Pick the rows first, or you convert the whole set. `reshape` would give the right shape and the
# wrong picture.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def draw_images(stored, rows):
#     return stored[rows].permute(0, 3, 1, 2) / 255
# ```
# </details>
#
# ## The same learner, a harder world
#
# Here is chapter 16's learner, with three channels and five shots.

# %%
at_home = mc.Prototypical(mc.models.Encoder(filters=32, channels=3, size=32))
untrained = copy.deepcopy(at_home)
history = mc.meta_train(at_home, photos.train, steps=600, tasks_per_step=1, lr=3e-3)

rows = {
    "pixels": (mc.Prototypical(torch.nn.Flatten()), photos.test),
    "untrained encoder": (untrained, photos.test),
    "Prototypical Networks, new classes": (at_home, photos.test),
    "Prototypical Networks, training classes": (at_home, photos.train),
}
plots.scores({name: mc.evaluate(*row, episodes=100) for name, row in rows.items()}, chance=0.2)

# %% [markdown]
# Training helps, but on real photos the scores are nothing like those on characters. (Emblems are
# far easier.) Compare the last two bars. Omniglot has thousands of training classes, and this set
# has 64. An encoder can get ahead by learning *those 64*, which helps less with the next five. Part
# of a gap can be luck in which classes were held out. It tends to widen with training, which is why
# the validation classes matter.
#
# ## The TAML paper's rows
#
# The study `mini-imagenet` has real photos: a third of the set, at 42 pixels, with one inner step
# and 3,000 updates where the paper has five and 60,000. Each row has three seeds, and each with an
# inner rate had three short tries on validation. MAML, both TAMLs and Meta-SGD are transductive, as
# in the code that the paper follows, and the rest inductive. The paper's Figure 1 shows both kinds
# of TAML above MAML on validation, all through training. Here is ours.

# %%
table_3 = mc.studies.recorded("mini-imagenet")
plots.validation_curves(table_3, ["MAML", "entropy TAML"], ["MAML", "Theil"])

# %%
plots.beside_published(table_3, mc.papers.quoted("TAML", 3, "5-way 1-shot"))

# %% [markdown]
# Our TAML curves do lie above MAML's, by up to about half a point. But MAML's own three seeds
# differ by over two points on the test, and there all seven methods end between 34 and 35.2%. (The
# three seeds of entropy TAML happened to agree, so its bar is far too short.) No meta-learner is
# ahead of nearest neighbours on a pretrained encoder.
#
# The curves of MAML and its relatives were still rising when the runs ended, 14 to 17 points under
# the published figures. Those of the two pretrained baselines had levelled off, so a longer run may
# well part them. Notice that our fine-tuning is six points *above* its published figure: a borrowed
# row may understate what a baseline can do.
#
# ## The GRE-METL paper's rows
#
# That paper uses a **ResNet**: each of its blocks *adds* its result to its input, so that a
# gradient has a short way back through a deep network. It does not say which ResNet, nor whether it
# was pretrained. We use a small one, from scratch. The usual pretrained weights come from ImageNet,
# which contains mini-ImageNet's *test* classes, with their labels. A score from those weights would
# not be few-shot learning at all.

# %%
plots.beside_published(mc.studies.recorded("resnet"), mc.papers.quoted("GRE-METL", 3, "accuracy"))

# %% [markdown]
# Every row of the study `resnet` had 3,000 updates and a few minutes of one core, at 5-way 5-shot,
# with one seed and a brief search for its inner rate. All lie far below the paper's, and every
# validation curve that we recorded was still rising. The order differs too: prototypes and the
# baseline, which is plain fine-tuning, lead, and GRE-METL trails that baseline, where the paper has
# it 19 points ahead. GRE-METL's search divides its updates among five trials, so a small budget
# hits it hardest. One short seed cannot refute the paper. Nor is this the limit of so small a
# machine: in the study `mini-imagenet-5-shot`, prototypes on the four-block encoder reach 58%, with
# 64 pixels, more ways in training, and images that are mirrored and shifted at random.
#
# ## Away from home
#
# So far the test classes were new, but came from the same collection as the training classes. Your
# own images will not. That is a **shift of domain**, and it comes in two kinds. The whole task may
# move, as when you photograph both examples and queries in a dim room. Or only the queries may: the
# examples come from a catalogue, and the queries from your phone.
#
# We can make both by hand. Before you use the menu, guess which hurts more, for dimming the light
# to a tenth, for a colour cast, and for losing the detail.

# %%
changes = {
    "dim": lambda x: x / 10,
    "colour cast": lambda x: x * x.new_tensor([1, 0.6, 0.1])[:, None, None],
    "blur": lambda x: F.interpolate(F.avg_pool2d(x, 8), size=32, mode="bilinear"),
}
strengths = [0, 0.5, 0.75, 1]


class Through(mc.Learner):
    """A learner that sees the queries through `change`, and the support set too if `both`."""

    def __init__(self, learner, change, both=True):
        super().__init__()
        self.learner, self.change, self.both = learner, change, both

    def adapt(self, support_x, support_y):
        predict = self.learner.adapt(self.change(support_x) if self.both else support_x, support_y)
        return lambda query_x: predict(self.change(query_x))


def partly(name, strength):
    return lambda x: x.lerp(changes[name](x), strength)


def curve(name, both):
    shifted = (Through(at_home, partly(name, strength), both) for strength in strengths[1:])
    return [unchanged] + [mc.evaluate(learner, photos.test, 48) for learner in shifted]


unchanged = mc.evaluate(at_home, photos.test, 48)
found = {
    name: {"the whole task": curve(name, True), "the queries alone": curve(name, False)}
    for name in changes
}


def draw_shift(change, step):
    preview = partly(change, strengths[step])(emblems[::8])
    return plots.shifted(strengths, found[change], step, preview, change)


explore(draw_shift, change=choice(changes), step=slider(0, 3, 2))

# %% [markdown]
# Dimming the whole task costs next to nothing, though the network never trained on it. Its batch
# norm measures each task's own support set, and so divides the dimming out again: a small
# adaptation that every network with batch norm gets for free here. Dim the queries alone, and the
# same mechanism fails. They are standardised by the statistics of bright images, so all of them
# look like "something very dark", and the score drops towards chance.
#
# The transductive protocol of chapter 2 would survive that, since it measures the queries
# themselves. But it needs a batch of them. A lone query needs an answer that uses only itself.
#
# ### Exercise 18.2: An automatic exposure (6 minutes)
#
# Write a step that goes in front of the encoder, and makes dimming irrelevant. Give each image a
# mean of 0 and a standard deviation of 1, over all its pixels and channels together. No image may
# affect another, and a blank one must come out as zeros: add `1e-6` to the standard deviation.


# %%
def expose(images): ...  # images × channels × height × width


check("expose", expose)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `mean` and `std` take a tuple of axes, and `keepdim=True`.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def expose(images):
#     axes = (1, 2, 3)
#     centred = images - images.mean(axes, keepdim=True)
#     return centred / (centred.std(axes, keepdim=True) + 1e-6)
# ```
#
# To use it, meta-train `Through(copy.deepcopy(untrained), expose)`. It cures the one shift that we
# thought of. A colour cast gets through, and so does blur.
# </details>
#
# Now a large shift. Train the same encoder on characters, padded to the photos' shape, and let each
# of the two visit the other's domain.

# %%
characters = mc.tasks.omniglot_or_glyphs(ways=5, shots=5, queries=5)


def as_photos(learner):
    return Through(learner, lambda x: F.pad(x, (2, 2, 2, 2)).expand(-1, 3, -1, -1))


reader = copy.deepcopy(untrained)
mc.meta_train(as_photos(reader), characters.train, steps=300, tasks_per_step=1, lr=3e-3)
by_training = {"untrained": untrained, "trained on colour": at_home, "trained on letters": reader}
plots.domain_table(
    {
        name: {
            "tested on colour images": mc.evaluate(learner, photos.test, 48),
            "tested on letters": mc.evaluate(as_photos(learner), characters.test, 48),
        }
        for name, learner in by_training.items()
    }
)

# %% [markdown]
# In each column the native wins. Judge the visitor against the top row, an encoder that learned
# nothing: what training gained stays at home, and away from it, it may even do harm. "Learning to
# learn" promises a general skill, but what these methods learn is what matters *in one family of
# tasks*.
#
# ## Where the papers and this chapter differ
#
# - They have all 600 photos of a class, at 84 pixels. Our studies have 200, at 42, and the live
#   cells 32.
# - For 1-shot tasks the TAML paper widens its network to 64 filters, with dropout and leaky ReLU:
#   that is `mc.models.LeakyConv4`. It gives its own rows that network, and borrows most other rows
#   from papers with 32 filters. With 64, its MAML has 49.5% in place of the 48.7 shown above. Ours
#   all have 32.
# - It counts 12 validation classes, but the split that it cites has 16. That is too few for 20-way
#   episodes, so `mini_imagenet(ways=20)` validates on 16 of the 20 outputs.
# - With AwA2's photos, `mc.tasks.animal_photos` runs the same five ResNet rows for GRE-METL's
#   Table 4. We did not have them.
#
# ## Take-away
#
# On photos, short runs end far below the published scores, by much more than any penalty moves
# them. A change of domain can undo all that training gained, and a change between examples and
# queries can undo more. Before you trust a few-shot score, ask how your images differ from those
# that the learner was trained on, and from each other, and test it on yours.
#
# [Chapter 19](19_do_the_claims_hold.ipynb) gathers the evidence on both papers' claims.
