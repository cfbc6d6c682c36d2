# %% [markdown]
# # 9. Learned update rules: Meta-SGD and Meta-LSTM
#
# **If the starting point can be learned, why not the step?** Every network so far has adapted by
# plain gradient descent, with one step size that we chose. Here the outer loop gets to design the
# update as well. We open up two such learners to see what they came up with, and then you build a
# third.
#
# You will learn to
#
# - say what the best step size for a weight depends on;
# - write Meta-SGD, and read an LSTM's cell as an optimizer;
# - test whether what a rule has learned matters;
# - build a learner of your own that works with `meta_train`, `evaluate` and TAML.
#
# **You need** [chapter 2](02_maml_from_scratch.ipynb), the Theil index of [chapter
# 4](04_lorenz_and_theil.ipynb), and least squares. You need not know LSTMs.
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
import copy
import math

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.course import check, explore, plots, slider, use_style
from metacourse.course.exercise import grade

use_style()
waves = mc.tasks.sinusoids(shots=10, queries=10)

# %% [markdown]
# ## One step size is a compromise
#
# Try the outer loop's job yourself. Here are 40 tasks for a model with two weights. Each task's
# loss is a valley around its own best weights, with curvature 1 along the valley and 4 across it.
# We draw how far the model *misses* each task's best weights, so a solved task sits on the cross.
# You have one step, and a step size for each weight.
#
# The rates start equal, at about the best value that they can share. Can you bring all 40 tasks
# home? Once you have, add noise, which moves each support set's valley away from the true one, and
# look for the best rates again. Last, take the noise away and tilt the valley.

# %%
torch.manual_seed(0)
draws = torch.linalg.qr(torch.randn(40, 4)).Q * 40**0.5  # uncorrelated columns of mean square 1
misses, jitter = draws[:, :2], draws[:, 2:]


def draw_step(rate_1, rate_2, noise, tilt):
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    turn = torch.tensor([[cos, -sin], [sin, cos]])
    hessian = turn @ torch.diag(torch.tensor([1.0, 4.0])) @ turn.T
    slopes = (misses - noise * jitter) @ hessian  # of the support loss
    return plots.valley(hessian, misses, misses - torch.tensor([rate_1, rate_2]) * slopes)


explore(
    draw_step,
    rate_1=slider(0.0, 1.2, 0.25, step=0.05),
    rate_2=slider(0.0, 0.6, 0.25, step=0.025),
    noise=slider(0.0, 1.0, step=0.25),
    tilt=slider(0, 45, step=15, label="tilt (degrees)"),
)

# %% [markdown]
# A shared rate must be small enough for the steep direction, so it crawls along the shallow one.
# Rates of 1 and ¼, each one over its curvature, solve every task in a single step. With noise, the
# best steps are shorter. And at a tilt of 45° two rates are no better than one, because the steep
# direction is no longer the direction of a weight. We will come back to that.
#
# Take one weight, with curvature $a$. It starts at a miss of $d$, and the support set puts the
# bottom in the wrong place by $n$. The slope is $a(d - n)$, so a step of size $\alpha$ leaves the
# miss
#
# $$d' = (1 - \alpha a)\,d + \alpha a\,n.$$
#
# Over tasks, let $d$ and $n$ be independent with mean 0, and with standard deviations $\sigma$, the
# *spread* of the tasks, and $s$, the *noise*. The expected query loss is then
#
# $$\tfrac12 a\,\big[(1 - \alpha a)^2\sigma^2 + (\alpha a)^2 s^2\big].$$
#
# ### Exercise 9.1: The best step size (5 minutes)
#
# Return the $\alpha$ that minimises this. Each argument has one value for each weight. Check your
# formula in the widget, where the spread is 1.


# %%
def best_rates(curvature, spread, noise): ...


check("best-rates", best_rates)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Solve for $\alpha a$, the fraction of the way to the support set's bottom. Without noise it is 1.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def best_rates(curvature, spread, noise):
#     trust = spread**2 / (spread**2 + noise**2)
#     return trust / curvature
# ```
# </details>
#
# So a good step size is about more than curvature. A weight on which all tasks agree should not
# move at all, since its gradient is pure noise. An optimizer that sees one task cannot know which
# weights those are. A meta-learner can.
#
# ## Meta-SGD: a step size for every weight
#
# **Meta-SGD** (Li, Zhou, Chen and Li, 2017) makes $\alpha$ a vector of the same shape as $\theta$,
# and multiplies element by element:
#
# $$\theta_i' = \theta - \alpha \odot \nabla L_i^{\text{support}}(\theta).$$
#
# The objective is still MAML's. The query loss depends on $\alpha$ through $\theta_i'$, so the
# outer loop learns both at once. `mc.MAML` takes each inner step by calling its method `update`,
# and that is all that we need to replace. It gets the weights and their slopes by name, and also
# the support loss and a `memory`, which only Meta-LSTM will need. `self.theta()` lists the starting
# weights.


# %%
class PerWeightRates(mc.MAML):
    def __init__(self, model, inner_lr, loss):
        super().__init__(model, loss=loss)
        self.rates = torch.nn.ParameterList(torch.full_like(w, inner_lr) for w in self.theta())

    def update(self, weights, slopes, loss, memory):
        pairs = zip(weights, self.rates, strict=True)
        return {name: weights[name] - rate * slopes[name] for name, rate in pairs}


episode, net = waves.test.sample(1, seed=3).task(0), mc.models.MLP()
ours, theirs = (
    torch.autograd.grad(each.outcome(episode).objective, list(each.parameters()))
    for each in (kind(net, 0.01, loss=F.mse_loss) for kind in (PerWeightRates, mc.MetaSGD))
)
torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
print("The meta-gradients agree with mc.MetaSGD's, for the weights and for the rates.")

# %% [markdown]
# We train MAML and Meta-SGD on the waves, from the same weights, with every rate starting at 0.01.


# %%
def train(kind, regularizer=None, **settings):
    torch.manual_seed(0)
    learner = kind(mc.models.MLP(), **settings)
    mc.meta_train(learner, waves.train, steps=600, tasks_per_step=8, regularizer=regularizer)
    return learner


def report(name, learner):
    score = mc.evaluate(learner, waves.test, episodes=320)
    start = mc.evaluate(mc.MAML(learner.model, inner_steps=0, loss=F.mse_loss), waves.test, 320)
    print(
        f"{name:23} squared error {score.mean:5.2f} ± {score.half_width:.2f}   "
        f"(before adapting: {start.mean:.1f}, Theil {mc.inequality.theil(start.values):.2f})"
    )


descent = {"inner_lr": 0.01, "loss": F.mse_loss}
maml, meta_sgd = train(mc.MAML, **descent), train(mc.MetaSGD, **descent)
report("MAML", maml)
report("Meta-SGD", meta_sgd)
rates = dict(zip(dict(meta_sgd.model.named_parameters()), meta_sgd.rates, strict=True))
plots.learned_rates(rates, start=0.01)

# %% [markdown]
# Meta-SGD is well ahead after this short training, and its rates look nothing like a tuned
# constant. Many are over ten times their starting value. Some have not moved: they belong to
# weights that never get a gradient, such as those of a ReLU that is always off. And a good part are
# **negative**, so those weights step *up* the support loss.
#
# Our formula never gives a negative rate. But it treated each weight alone, and in a network one
# weight can cancel the side effects of another's step. Nor does the objective ask the step to lower
# the support loss. It only asks for a low query loss, and the gradient is simply the message that
# says which task this is.
#
# Or is the scatter just noise from the outer optimizer? Damage the rates, keep $\theta$, and see.

# %%
torch.manual_seed(0)
damages = {
    "averaged in each tensor": lambda rate: rate.mean().expand_as(rate),
    "shuffled in each tensor": lambda rate: rate.flatten()[torch.randperm(rate.numel())].view_as(
        rate
    ),
    "negative rates set to 0": lambda rate: rate.clamp(min=0),
}
for name, damage in damages.items():
    damaged = copy.deepcopy(meta_sgd)
    with torch.no_grad():
        for rate in damaged.rates:
            rate.copy_(damage(rate))
    report(name, damaged)

# %% [markdown]
# Each kind of damage leaves it worse than MAML. It matters which weight has which rate, and the
# negative ones do real work. Be careful about what that proves: $\theta$ and $\alpha$ grew up
# together, so *this* $\theta$ needs *these* rates. A learner that was never allowed negative rates
# might have found another way.
#
# ## Meta-LSTM: a step size that looks before it steps
#
# Meta-SGD's rates are fixed once training ends, the same for every task and every step. The
# **Meta-Learner LSTM** (Ravi and Larochelle, 2017) computes them afresh each time. It starts from a
# likeness. An LSTM is a recurrent network that keeps a memory, its *cell* $c$, and rewrites it
# through two *gates*, numbers between 0 and 1:
#
# $$c_t = f_t \odot c_{t-1} + i_t \odot \tilde c_t.$$
#
# The *forget gate* $f_t$ says how much to keep, and the *input gate* $i_t$ (this $i$ is not a task)
# how much of a proposal $\tilde c_t$ to let in. Now let the cell be the model's weights, and the
# proposal the way downhill:
#
# $$\theta_t = f_t \odot \theta_{t-1} - i_t \odot \nabla L^{\text{support}}(\theta_{t-1}).$$
#
# With $f = 1$ and $i = \alpha$ this is gradient descent, and the cell's learned first value is
# MAML's $\theta$. Each gate is the sigmoid of a bias plus a learned function of the weight, its
# gradient, the loss and what happened at earlier steps. Three choices make that affordable:
#
# - **One small network serves every weight**, with a separate memory for each. The rule's size does
#   not grow with the model, though its running cost does.
# - **Gradients are coded** as a logarithm and a sign, since they span many powers of ten.
# - **Gradients enter as constants**, as in first-order MAML, so there is no second derivative.
#
# ### Exercise 9.2: An optimizer in disguise (4 minutes)
#
# Suppose that the learned function is zero, so that each gate is the sigmoid of its bias alone.
# Return the two biases, the forget gate's first, that give descent with weight decay $\gamma$:
# $\theta_t = \theta_{t-1} - \alpha\,(\nabla L + \gamma\,\theta_{t-1})$.


# %%
def gate_biases(inner_lr, decay): ...


check("gate-biases", gate_biases)

# %% [markdown]
# <details><summary>Hint</summary>
#
# Collect the terms in $\theta_{t-1}$ to find $f$. The inverse of the sigmoid is the *logit*,
# $\ln\frac{p}{1-p}$.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# def gate_biases(inner_lr, decay):
#     return torch.tensor([1 - inner_lr * decay, inner_lr]).logit()
# ```
# </details>
#
# `mc.MetaLSTM` starts out much like that, with $f \approx 0.99$ and $i \approx$ `inner_lr`, so that
# training begins from a rule that works. We give it three inner steps. Then we run its inner loop
# ourselves on a test wave, and read the gates from the `memory` that it carries between steps.

# %%
meta_lstm = train(mc.MetaLSTM, inner_steps=3, hidden=8, **descent)
report("Meta-LSTM", meta_lstm)

network = mc.learners.Network(meta_lstm.model)  # the model as a function of weights and x
x, y = (part.to(meta_lstm.gates.device) for part in (episode.support_x, episode.support_y))
weights, memory, seen = network.weights, {}, []
for _ in range(3):
    slopes, loss = mc.learners.gradient(lambda w: F.mse_loss(network(w, x), y), weights)
    weights = meta_lstm.update(weights, slopes, loss, memory)
    seen.append((torch.cat([slope.flatten() for slope in slopes.values()]), memory["gates"]))
plots.gates(seen, start=0.01)

# %% [markdown]
# Each dot is one weight. Plain descent would put them all on the blue lines, and what we see
# instead are tricks that people have designed by hand:
#
# - **Large gradients get small input gates.** That evens out the steps, as gradient clipping and
#   Adam do.
# - **Later steps get larger gates.** The gradients shrink as the fit improves, and the rule makes
#   up for it with a schedule.
# - **The forget gate stays close to 1.** The rule shaves a few percent off some weights, and
#   otherwise keeps the start that it was given.
#
# The gates may also differ by the gradient's sign, which no textbook optimizer does. The rule was
# fitted to this network on these waves, and nothing says that it would work on another. Nor is its
# error a fair comparison with the two above, since it takes three steps to their one.
#
# ## Build a learner: solve, don't step
#
# Back to the tilted valley. A rate for each weight cannot undo a tilt, but a matrix can: Newton's
# step, the inverse Hessian times the gradient, lands on the bottom of any quadratic valley. For all
# the weights of a network that is too dear. For the last layer, with a squared error, it is just
# least squares.
#
# Let $\Phi$ hold the support set's features, the inputs of the last layer, with one row for each
# example. We look for the change $\Delta$ in that layer's weights, leaving its bias alone, that
# best removes the model's errors $e = y - \hat y$. As in exercise 9.1, we should not trust a few
# examples all the way, so we charge $\rho$ for moving:
#
# $$\Delta = \operatorname*{argmin}_\Delta\; \|\Phi\Delta - e\|^2 + \rho\,\|\Delta\|^2
#   = (\Phi^\top\Phi + \rho I)^{-1}\,\Phi^\top e.$$
#
# This is *ridge regression*; here $I$ is the identity matrix. A query with features $\phi$ gets the
# prediction $\hat y + \phi^\top\Delta$. Solving a linear system is differentiable, so the outer
# loop can learn the features and $\rho$. (Bertinetto and others, 2019, build a few-shot classifier
# on this.)
#
# ### Exercise 9.3: A learner of your own (15 minutes)
#
# Finish the class, in under 30 lines. It needs three things:
#
# - one new parameter, $\ln\rho$, starting at 0, which keeps $\rho$ positive;
# - `adapt`, which returns a function from queries to predictions, and leaves the model as it is;
# - `initial_predictor(support_x)`, which returns that function *before* adapting, for TAML.
#
# `model.layers(x)` gives the features. Write it for one task; the library maps it over a batch.


# %%
class RidgeLearner(mc.Learner):
    def __init__(self, model):
        super().__init__(loss=F.mse_loss)
        self.model = model

    def adapt(self, support_x, support_y): ...


check("ridge-learner", RidgeLearner)

# %% [markdown]
# <details><summary>Hint</summary>
#
# `torch.linalg.solve(A, b)` gives $A^{-1}b$. Make the identity matrix on the features' device. A
# module is already a function of its input, so `initial_predictor` takes one line.
# </details>
#
# <details><summary>Solution</summary>
#
# ```python
# class RidgeLearner(mc.Learner):
#     def __init__(self, model):
#         super().__init__(loss=F.mse_loss)
#         self.model = model
#         self.log_penalty = torch.nn.Parameter(torch.zeros(()))
#
#     def adapt(self, support_x, support_y):
#         features = self.model.layers(support_x)
#         errors = support_y - self.model(support_x)
#         identity = torch.eye(features.shape[1], device=features.device)
#         curvature = features.T @ features + self.log_penalty.exp() * identity
#         change = torch.linalg.solve(curvature, features.T @ errors)
#         return lambda x: self.model(x) + self.model.layers(x) @ change
#
#     def initial_predictor(self, support_x):
#         return self.model
# ```
# </details>
#
# Once the check passes, the next cell trains your learner with the same budget as the others.

# %%
solved = grade("ridge-learner", RidgeLearner).status == "correct"
if solved:
    report("ridge", train(RidgeLearner))
else:
    print("Solve exercise 9.3, then run this cell again.")

# %% [markdown]
# Expect a small fraction of Meta-SGD's error. The waves suit this learner perfectly: every one of
# them is a weighted sum of $\sin x$ and $\cos x$, so two good features are enough. A rule with one
# learned number beats a rule with 1,761, because it has the right structure built in.
#
# ## Theil on top
#
# TAML's term looks only at the initial losses $\ell_i$, and never asks how the learner adapts. So
# it goes on top of any of these rules, whose own parameters we call $\psi$:
#
# $$\min_{\theta,\,\psi}\; \frac1M \sum_{i=1}^{M}
#   L_i^{\text{query}}\big(\theta_i'(\theta, \psi)\big)
#   \;+\; \lambda\, I\big(\ell_1(\theta), \dots, \ell_M(\theta)\big).$$
#
# There is no $\psi$ in the second term. The index sends the rule no gradient at all; it moves the
# start, and the rule has to make the best of that.

# %%
term = mc.Inequality(mc.inequality.theil, weight=1.0)
report("Meta-SGD", meta_sgd)
report("Meta-SGD + Theil", train(mc.MetaSGD, term, **descent))
if solved:
    report("ridge + Theil", train(RidgeLearner, term))

# %% [markdown]
# Meta-SGD's initial losses become a little more equal, and on average larger; its error after the
# step does not improve, and may rise. Your ridge learner, once exercise 9.3 is solved, goes much
# further. It drives the index almost to zero by making the initial model *many times worse*, as
# [chapter 6](06_atkinson.ipynb) warned. The only thing that stops TAML from buying equality that
# way is the cost of adapting from a bad start, and for a rule that can undo nearly any start, the
# cost is small.
#
# ## Which rule wins?
#
# Our live runs had one seed and no tuning. In these two recorded studies, each method had seven
# tries on validation and then five seeds. MAML and Meta-SGD take one inner step, and Meta-LSTM
# three. `metacourse study rules-sinusoids` and `metacourse study rules-omniglot` repeat them; the
# second takes hours on a laptop.

# %%
on_waves = mc.studies.recorded("rules-sinusoids")
plots.comparison(on_waves)

# %% [markdown]
# On the waves, Meta-SGD more than halves the error of a tuned MAML. Meta-LSTM varies so much from
# seed to seed that we cannot tell it from MAML. Now real Omniglot, with the fixed labels of chapter
# 3. The third panel is the accuracy on *training* tasks with no inner step, which shows how much
# the start has memorised.

# %%
on_characters = mc.studies.recorded("rules-omniglot")
plots.comparison(on_characters, measures=["score", "calibration_error", "initial_score"])

# %% [markdown]
# Meta-SGD gains about a point. Meta-LSTM is far *behind* MAML, and its start has memorised more.
# The first-order row is a control, added afterwards: three plain steps without second derivatives,
# which is Meta-LSTM with its gates held constant. That alone is 7 points behind MAML, and Meta-LSTM
# is 9 further behind. Perhaps its steps are just too short: in tuning, at $\alpha = 0.3$, the
# control memorised as much and scored as badly.
#
# To judge Theil, compare each rule with itself.

# %%
for study in (on_waves, on_characters):
    print(f"{study.title} ({study.records[0]['metric']})")
    unit = 100 if study is on_characters else 1  # accuracy in points
    start = study.summary("initial_loss").set_index("method")["mean"]
    for rule in ["Meta-SGD", "Meta-LSTM"]:
        gain = study.summary(baseline=rule).set_index("method").loc[f"{rule} + Theil"]
        print(
            f"  {rule} + Theil, λ = {gain.weight:g}: "
            f"{unit * gain.difference:+.3g} ± {unit * gain.difference_half_width:.2g}; "
            f"mean initial loss {start[rule]:.1f} → {start[gain.name]:.1f}"
        )

# %% [markdown]
# Three of the four intervals cover 0. The fourth is by far the largest effect of an index that we
# have seen: **Theil lifts Meta-LSTM by 11 points** on Omniglot, and repairs its calibration.
#
# Look at how. Tuning chose the largest $\lambda$ on offer, and the initial loss rose from 0.7 to
# 11, where a uniform guess would score 1.6. The start is now at chance, and confidently wrong on
# every task alike. This is equality bought by getting worse, and for once it pays, probably because
# a start that bad can no longer answer from memory, so the rule has to learn to use the support
# set. The first-order control arrives at just as bad a start with no index at all, so Theil mostly
# brings Meta-LSTM to where the control already was. It ends only two points ahead of it, and five
# behind MAML. Nor does forgetting always pay: Theil makes Meta-SGD's start forget much too, to no
# gain. Our Meta-LSTM is small and briefly trained. Its tuned rates are also at the top of their
# range, so this does not show what the method can do at its best.
#
# ## Where the papers and this chapter differ
#
# - The TAML paper adds Theil to Meta-SGD on 20-way 1-shot Omniglot, and reports 95.15 ± 0.39%
#   against 93.98 ± 0.43% for its own run of Meta-SGD. Its intervals cover test episodes, not
#   training seeds. Our studies are 5-way and far shorter, so they neither confirm nor refute that.
# - It adds Theil to Meta-LSTM on mini-ImageNet, and reports 46.28 ± 0.79% against the published
#   43.44 ± 0.77% at 1-shot. But it also changes the network, adding dropout and leaky ReLU, so the
#   gain cannot be credited to the index alone. Our pairs share one network.
# - Meta-LSTM's authors use 20 hidden units and 8 to 12 inner steps. We use 8 units and 3 steps,
#   since the cost grows with weights times steps. They start the input gate near 0.01; our studies
#   tune it.
# - Our outer optimizer can move each of Meta-SGD's rates by about 0.005 a step, half its starting
#   value on the waves, which is why they spread so fast.
# - The ridge learner is in none of these three papers.
#
# ## Take-away
#
# The outer loop can learn any part of adaptation that we can differentiate: a step size for each
# weight, a network that sets the step, or the penalty of a solver. More freedom is not always
# better. Meta-SGD beat MAML in both studies, for little extra work, and the far more flexible
# Meta-LSTM did in neither. TAML fits on top of any rule that has an initial model, and it helped
# the one whose start leaned most on memory.
#
# [Chapter 10](10_policy_gradient_to_maml_trpo.ipynb) leaves labelled examples behind, and takes
# MAML to an agent that must learn from rewards.
