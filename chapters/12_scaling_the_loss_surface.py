# %% [markdown]
# # 12. Scaling the loss surface
#
# **If a valley is hard to walk, can we change the valley?** That is the idea of our second paper,
# *Generalized Reinforcement Meta Learning for Few-Shot Optimization* (GRE-METL). Related tasks have
# loss surfaces of a similar shape. So learn once how to reshape them, leaving every minimum where
# it is, and each new task becomes easier to descend. This chapter finds out what such a reshaping
# can do. The next one learns it.
#
# You will learn to
#
# - see why one function of the loss cannot turn the gradient, and why a scale for each group of
#   weights can;
# - read scaled descent as plain descent on a stretched surface;
# - notice when Adam silently undoes your scales;
# - scale the parts of any network.
#
# **You need** gradient descent and the chain rule. [Chapter 9](09_learned_update_rules.ipynb)
# helps, but is not required.
# **Time:** about 45 minutes. The code runs in seconds.
#
# The paper leaves much unsaid, and has no public code. Chapters 12 to 15 are our
# **reconstruction**, and each ends with the choices that we had to make.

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
from torch import nn

import metacourse as mc
from metacourse.course import check, choice, explore, plots, slider, use_style

use_style()

# %% [markdown]
# ## A narrow valley
#
# This loss has two weights. It is 16 times as curved along $\theta_2$ as along $\theta_1$, and a
# little tilted. One learning rate $\alpha$ must serve both: small enough not to be thrown out of
# the valley, and so too small to get along it.
#
# Now give each weight a **scale** $\lambda_i > 0$ of its own (this $\lambda$ has nothing to do with
# TAML's, and $i$ now counts weights, not tasks):
#
# $$\theta_i \leftarrow \theta_i - \alpha\, \lambda_i\, \frac{\partial L}{\partial \theta_i}.$$
#
# The function below takes 15 such steps. Its options `kind`, `scale_step` and `phi` come later;
# with their defaults it is just this rule.

# %%
curvature = torch.tensor([[0.5, 0.4], [0.4, 8.0]])


def valley(theta):
    return (theta @ curvature * theta).sum(-1) / 2


def descend(scales, kind=torch.optim.SGD, scale_step=False, phi=lambda loss: loss):
    theta = torch.tensor([-2.0, 1.0], requires_grad=True)
    optimizer, path = kind([theta], lr=0.2), [theta.detach().clone()]
    for _ in range(15):
        (gradient,) = torch.autograd.grad(phi(valley(theta)), theta)
        theta.grad = gradient if scale_step else scales * gradient
        optimizer.step()
        if scale_step:
            theta.data = path[-1] + scales * (theta.data - path[-1])
        path.append(theta.detach().clone())
    return torch.stack(path)


# %% [markdown]
# Drag the scales, and leave the menu on SGD. Can you end a thousand times lower than the unscaled
# walk? What is the shape of the right-hand surface when you do? And how large may $\lambda_2$ be?

# %%
optimizers = {
    "SGD": (torch.optim.SGD, False),
    "Adam, gradient scaled": (torch.optim.Adam, False),
    "Adam, step scaled": (torch.optim.Adam, True),
}


def draw(across, up, rule):
    paths = [
        descend(scales, *optimizers[rule]) for scales in (torch.ones(2), torch.tensor([across, up]))
    ]
    return plots.scaled_surface(valley, [across, up], *paths)


explore(
    draw,
    across=slider(0.5, 8.0, 2.0, step=0.25, label="λ₁"),
    up=slider(0.1, 1.5, 0.4, step=0.05, label="λ₂"),
    rule=choice(optimizers, label="optimizer"),
)

# %% [markdown]
# Both panels show the same scaled walk. On the right, each weight is measured in a new unit, $u_i =
# \theta_i / \sqrt{\lambda_i}$. The chain rule gives $\partial L / \partial u_i = \sqrt{\lambda_i}\;
# \partial L / \partial \theta_i$. A plain step in $u_i$ is therefore a step of $\lambda_i\,
# \partial L / \partial \theta_i$ in $\theta_i$. So scaled descent *is* plain descent, on a surface
# that has been stretched along its axes. Under SGD, each step on the right sets off at a right
# angle to its contour. This is our reading of the paper's Figure 1, a transformed surface with the
# same general properties: the same minimum, in a rounder bowl.
#
# ### Exercise 12.1: The scales that make a bowl round (4 minutes)
#
# Suppose that there is no tilt, so that $L = \frac12 \sum_i a_i \theta_i^2$, with the curvatures
# $a_i$. Return the scales with which one step of SGD, at the rate `lr`, lands on the minimum.


# %%
def round_scales(curvatures, lr): ...


check("round-scales", round_scales)

# %% [markdown]
# <details><summary>Hint</summary>
#
# The gradient is $a_i \theta_i$. By what does one step multiply $\theta_i$?
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def round_scales(curvatures, lr):
#     return 1 / (lr * curvatures)
# ```
# </details>
#
# Twice those scales is the limit: beyond it, each step overshoots by more than it gains. That is
# the cliff near $\lambda_2 = 1.25$. Notice also what scales cannot do. They stretch along the axes
# only, so a valley that runs diagonally stays narrow.
#
# ## Algorithm 1: transform the loss
#
# The paper arrives at scales by another road. Its Algorithm 1 descends $\phi(L)$ in place of $L$,
# for a function $\phi$ that it never specifies. (It writes $\phi(L; \lambda_1, \dots, \lambda_n)$.
# But while $\phi$ sees only the one number $L$, those cannot act on different weights.) If $\phi$
# is increasing, the minima stay put.
#
# ### Exercise 12.2: The gradient of a transformed loss (3 minutes)
#
# Given the value of $L$ and its gradient, return the gradient of $\phi(L) = \ln(1 + L)$.


# %%
def transformed_gradient(loss, gradient): ...


check("transformed-gradient", transformed_gradient)

# %% [markdown]
# <details><summary>Hint</summary>
#
# $\nabla \phi(L) = \phi'(L)\, \nabla L$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def transformed_gradient(loss, gradient):
#     return gradient / (1 + loss)
# ```
# </details>
#
# Every component is multiplied by the same number. Whatever $\phi$ is, it changes the *length* of a
# step, and never its direction: it is a learning rate that depends on the height. Here are two such
# functions beside a pair of scales.

# %%
ones = torch.ones(2)
walks = {
    "no scales": descend(ones),
    "φ = ln(1 + L)": descend(ones, phi=torch.log1p),
    "φ = √L": descend(ones, phi=torch.sqrt),
    "GRE-METL, λ = (4, 0.5)": descend(torch.tensor([4, 0.5])),
}
for name, path in walks.items():
    print(f"{name:24} loss after 15 steps {valley(path[-1]):.2g}")
plots.first_steps(valley, walks)

# %% [markdown]
# Three of the steps lie on one line. Both transforms shorten the step, and end higher than the
# plain walk. Lengthening it gains little: at a quarter more, the walk bounces from wall to wall and
# never settles. One number cannot be large along the valley and small across it.
#
# The paper's Algorithm 2 is the rule that we began with, a scale for each group of weights. It is
# offered as an approximation of Algorithm 1, but it does turn the gradient. It too leaves the
# minima in place: with positive scales, a short enough step goes downhill, and it is zero only
# where the gradient is.
#
# ## And with Adam?
#
# The paper writes its update for SGD, and runs its experiments with Adam. Adam keeps a running mean
# $m$ of each weight's gradient, and one $v$ of its square, and steps by $-\alpha\, m / \sqrt{v}$.
#
# ### Exercise 12.3: Adam's first step (3 minutes)
#
# Return the change that Adam's very first step makes to the weights, when each mean holds just one
# value. Try it on some gradient, and then on ten times that gradient.


# %%
def adam_first_step(gradient, lr): ...


check("adam-first-step", adam_first_step)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Everything happens weight by weight. No gradient here is zero.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def adam_first_step(gradient, lr):
#     return -lr * gradient / gradient.square().sqrt()
# ```
# </details>
#
# A constant scale multiplies $m$ and $\sqrt{v}$ alike, and cancels, at every step. Go back to the
# picture, and choose *Adam, gradient scaled*: the surface on the right still changes, but the walk
# on the left hides the grey one exactly. The paper changes its scales as training goes on. Read
# literally, then, a scale acts only through its *ratio* to the earlier ones, and fades as $v$
# catches up.
#
# So we scale the **step** that the optimizer proposes. Under SGD that is the same thing, and under
# Adam it keeps its meaning. The library's `ScaledOptimizer` does either, for any module. Let us
# check it against our own walk.

# %%
scales = torch.tensor([4, 0.5])
for rule, options in [
    ("SGD", {"optimizer": "sgd"}),
    ("Adam, gradient scaled", {"scaling": "gradient"}),
    ("Adam, step scaled", {}),
]:
    point = nn.ParameterDict({"across": torch.tensor(-2.0), "up": torch.tensor(1.0)})
    optimizer = mc.gre_metl.ScaledOptimizer(point, lr=0.2, **options)
    for _ in range(15):
        optimizer.step(valley(torch.stack([*point.values()])), {"across": 4, "up": 0.5})
    end, ours = torch.stack([*point.values()]), descend(scales, *optimizers[rule])[-1]
    moved = (ours - descend(ones, *optimizers[rule])[-1]).norm()
    print(
        f"{rule:22} scales moved the end by {moved:.0e}; library off by {(end - ours).norm():.0e}"
    )

# %% [markdown]
# ## A scale for each part of a network
#
# Chapter 9's Meta-SGD can afford a scale for each weight, because it has their gradients. GRE-METL
# searches by trial, and can afford only a handful. So weights that do one job share one: a layer,
# an encoder, a head. `parameter_groups` makes up to six groups from any module, and takes your own
# list of names too. Here is how many weights share each scale.

# %%
for model in [mc.models.MLP(), mc.models.Conv4(ways=5)]:
    groups = mc.gre_metl.parameter_groups(model)
    print({name: sum(weight.numel() for weight in own) for name, own in groups.items()})

# %% [markdown]
# Can one set of scales serve a whole family? The **ravines** are a family of regression tasks that
# we built for the purpose. Their inputs come in five groups, whose curvatures differ a hundredfold.
# Each task has slightly different weights, but all have the same curvatures, so scales that suit
# one suit the next.
#
# The model, `Additive`, is linear, with one part for each group. `mc.gre_metl.train` trains it on
# one fixed batch, and returns the learner after each pass. On a new task, that learner takes one
# more scaled step. The tasks are nearly alike, so this measures the speed of descent. Their score
# is $-\log_{10}$ of the squared error: higher is better. The known scales get a rate of 0.3, and
# plain descent the best of four, chosen on validation tasks.

# %%
ravines = mc.tasks.ravines()
known = {f"parts.{i}": scale for i, scale in enumerate(ravines.train.best_scales)}


def learning_curve(tasks, lr, scales=None):
    recipe = {"optimizer": "sgd", "epochs": 12, "batches": 1, "inner_steps": 1}
    learners = mc.gre_metl.train(mc.models.Additive, ravines.train, {"lr": lr}, scales, **recipe)
    return [mc.evaluate(learner, tasks, episodes=32).mean for learner in learners]


best_rate = max([0.05, 0.1, 0.15, 0.2], key=lambda lr: learning_curve(ravines.validation, lr)[-1])
wrong = {group: 1 / scale for group, scale in known.items()}
curves = {
    "GRE-METL, known scales": learning_curve(ravines.test, 0.3, known),
    f"no scales, rate {best_rate}": learning_curve(ravines.test, best_rate),
    "inverse scales": learning_curve(ravines.test, 0.03, wrong)[:3],
}
errors = {name: 10 ** -torch.tensor(curve) for name, curve in curves.items()}
plots.descents(errors, "passes over the batch", "squared error on new tasks")

# %% [markdown]
# With the right scales, a dozen passes cut the error several hundredfold. The best single rate is
# still creeping along the flattest groups. And the inverse scales wreck the run even at a tenth of
# the rate; we drew only three passes. That is both the promise and the difficulty: here we *knew*
# the scales, because we had built the valley.
#
# ## Where the paper and this chapter differ
#
# - The paper never defines $\phi$. We accept any increasing function, as `transform=`.
# - It says that scaling keeps the gradient's direction. That holds for Algorithm 1 alone.
# - It scales gradients and uses Adam, which cancels a constant scale. We scale the step, and keep
#   `scaling="gradient"` to test the literal reading.
# - It promises to say how weights are grouped, and does not. We take a model's top-level parts.
# - It gives no procedure for a new task. Ours is a few scaled steps on the support set.
#
# ## Take-away
#
# A scale for each group of weights is a change of units, and good units make a narrow valley round.
# A function of the loss cannot do that, and Adam cancels a constant scale that you put on its
# gradients. Meta-SGD learned such numbers by differentiating through the steps. GRE-METL finds them
# by trial and reward, which needs no derivative through the steps, so the reward may be an
# accuracy. That is [chapter 13](13_the_controller.ipynb).
