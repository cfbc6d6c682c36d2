"""The last part of `make bench`: each public feature on a small input, and on ten times as much."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import metacourse as mc
from tests.benchmarks.timing import seconds

FEATURES = {}
SCRATCH = tempfile.TemporaryDirectory()
_numbers = itertools.count()


def feature(name, small, unit):
    """Registers a function that prepares an input of size n, and returns the work to be timed."""
    return lambda prepare: FEATURES.setdefault(name, (prepare, small, unit))[0]


def new_path(suffix=""):
    return Path(SCRATCH.name, f"{next(_numbers)}{suffix}")


def labelled(n, features=32):
    return torch.randn(n, features), torch.arange(n) // 20


def drawings(n, per_class=10):
    folder, glyphs = new_path(), mc.datasets.make_glyphs().drawings
    for place in range(n):
        label, number = divmod(place, per_class)
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(glyphs[label % 200, number % 20]).resize((105, 105))
        image.save(folder / str(label) / f"{number}.png")
    return folder


def maml():
    return mc.MAML(mc.models.Conv4(5, 32))


@feature("`from_tensors`, `split`", 20_000, "examples")
def _(n):
    x, y = labelled(n)
    return lambda: mc.tasks.from_tensors(x, y).split()


@feature("`from_dataset`", 5000, "examples")
def _(n):
    return partial(mc.tasks.from_dataset, torch.utils.data.TensorDataset(*labelled(n)))


@feature("`from_csv`", 10_000, "rows of 32")
def _(n):
    x, y = labelled(n)
    header = ",".join([*(f"x{column}" for column in range(32)), "label"])
    np.savetxt(path := new_path(), np.c_[x, y], "%.5g", ",", header=header, comments="")
    return partial(mc.tasks.from_csv, path)


@feature("`image_folder`", 200, "drawings")
def _(n):
    return partial(mc.tasks.image_folder, drawings(n), kind="drawing")


@feature("`sample`", 20_000, "examples to draw 1,000 episodes from")
def _(n):
    return partial(mc.tasks.from_tensors(*labelled(n)).sample, 1000)


@feature("`meta_train`", 10, "steps of 4 tasks")
def _(n):
    return partial(mc.meta_train, maml(), mc.tasks.glyphs().train, n, 4, progress=False)


@feature("`meta_train` with Gini", 8, "tasks in each of 5 steps")
def _(n):
    gini = mc.Inequality(mc.inequality.gini)
    return partial(mc.meta_train, maml(), mc.tasks.glyphs().train, 5, n, gini, progress=False)


@feature("`evaluate`", 100, "episodes")
def _(n):
    return partial(mc.evaluate, maml(), mc.tasks.glyphs().test, n)


def adapting(build, n):
    learner, x = build(), torch.rand(2 * n, 1, 28, 28)
    return torch.no_grad()(lambda: learner.adapt(x[:n], torch.arange(n) % 5)(x[n:]))


def encoder(**options):
    return mc.models.Encoder(32, **options)


ADAPTING = {
    "MAML": maml,
    "MetaLSTM": lambda: mc.MetaLSTM(mc.models.Conv4(5, 32)),
    "Prototypical": lambda: mc.Prototypical(encoder()),
    "Matching": lambda: mc.Matching(encoder()),
    "Siamese": lambda: mc.Siamese(encoder()),
    "Relation": lambda: mc.Relation(encoder(halvings=2)),
    "GraphNetwork": lambda: mc.GraphNetwork(encoder(), 5, 16),
    "MANN": lambda: mc.MANN(encoder(), 5),
    "MemoryModule": lambda: mc.MemoryModule(encoder()),
    "MetaNetworks": lambda: mc.MetaNetworks(encoder(), 5),
    "NeuralStatistician": lambda: mc.NeuralStatistician(encoder()),
}
for kind, build in ADAPTING.items():
    feature(f"`{kind}.adapt`", 10, "examples, and as many queries")(partial(adapting, build))


@feature("`save`, `load`", 10**6, "weights")
def _(n):
    learner, path = mc.MAML(mc.models.MLP(999, 1, [n // 1000])), new_path()
    return lambda: (mc.save(learner, path), mc.load(path))


@feature("The five indices, with gradients", 10**5, "values")
def _(n):
    x, of = torch.rand(n, requires_grad=True), mc.inequality
    indices = of.theil, of.atkinson, of.gini, of.variance_of_logs
    return lambda: sum((index(x) for index in indices), of.generalized_entropy(x, 2)).backward()


@feature("`rl.meta_train`", 4, "tasks in one iteration")
def _(n):
    policy = mc.rl.GaussianPolicy()
    return partial(mc.rl.meta_train, policy, mc.rl.Navigation(), 1, n, progress=False)


@feature("`rl.evaluate`", 10, "tasks")
def _(n):
    return partial(mc.rl.evaluate, mc.rl.GaussianPolicy(), mc.rl.Navigation(), 3, n)


@feature("`gre_metl.search`", 2, "trials")
def _(n):
    both = mc.tasks.generated_intents()[:2]
    return partial(mc.gre_metl.search, mc.ranking.Ranker, *both, trials=n, progress=False)


@feature("`gre_metl.search`, in two trials", 8, "epochs")
def _(n):
    both = mc.tasks.generated_intents()[:2]
    return partial(mc.gre_metl.search, mc.ranking.Ranker, *both, None, 2, epochs=n, progress=False)


@feature("`studies.run`", 4, "tiny runs")
def _(n):
    study = {"seeds": n, "episodes": 20, "data": "sinusoids", "model": "MLP", "methods": {"a": {}}}
    study |= {"learner": {"inner_lr": 0.01, "loss": "mse_loss"}, "training": {"steps": 5}}
    return lambda: mc.studies.run(study, new_path(), progress=False)


@feature("A study's `table`", 11, "methods")
def _(n):
    runs = mc.results.recorded("fixed-labels")
    copies = [x | {"method": f"{x['method']} {k}"} for k in range(n // 11) for x in runs]
    return lambda: mc.studies.Results("", copies).table()


@feature("`classify`, with `characters`", 200, "images")
def _(n):
    return partial(mc.classify, drawings(50), drawings(n), "characters")


def import_seconds():
    code = "import torch, time; s = time.time(); import metacourse; print(time.time() - s)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the features whose names have one")
    words = parser.parse_args().words
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads\n")
    print("| Feature | Small input | ms | Ten times it | Ratio |\n" + "|---" * 5 + "|")
    for name, (prepare, n, unit) in FEATURES.items():
        if words and not any(word in name for word in words):
            continue
        work = prepare(n)
        small = 1000 * min(seconds(work), seconds(work))  # the first may import, or fill a cache
        large = 1000 * seconds(prepare(10 * n))
        cells = name, f"{n:,} {unit}", f"{small:,.0f}", f"{large:,.0f}", f"{large / small:.0f}"
        print(f"| {' | '.join(cells)} |", flush=True)
    if not words:
        print(f"\nAfter torch, importing metacourse takes {import_seconds():.2f} s.")


if __name__ == "__main__":
    main()
