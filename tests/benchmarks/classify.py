"""How often `classify` is right, on real images saved as ordinary folders. It needs the data."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import metacourse as mc
from metacourse.datasets import fetch_omniglot
from metacourse.datasets.mini_imagenet import read_mini_imagenet
from metacourse.intervals import amount, half_width


def accuracy(classes, shots, model, save):
    """`classes` lists each one's images, of which the first `shots` are its examples."""
    with tempfile.TemporaryDirectory() as scratch:
        for label, images in enumerate(classes):
            for number, image in enumerate(images):
                folder = Path(scratch, "examples" if number < shots else "new", str(label))
                folder.mkdir(parents=True, exist_ok=True)
                save(folder / f"{number}.png", image)
        answers = mc.classify(Path(scratch, "examples"), Path(scratch, "new"), model)
    return np.mean([answer.label == answer.path.parent.name for answer in answers])


def characters(rng):
    """Each evaluation alphabet's mean over three tasks."""
    source = fetch_omniglot()["images_evaluation"]
    root = source if source.is_dir() else zipfile.Path(source, "images_evaluation/")

    def some(folder, count):
        entries = sorted(folder.iterdir(), key=str)
        return [entries[place] for place in rng.permutation(len(entries))[:count]]

    def task(alphabet):
        classes = [some(character, 5) for character in some(alphabet, 20)]
        return accuracy(classes, 1, "characters", lambda path, x: path.write_bytes(x.read_bytes()))

    return [np.mean([task(alphabet) for _ in range(3)]) for alphabet in some(root, 20)]


def photos(rng):
    """Twenty tasks on the test classes."""
    data = read_mini_imagenet()
    test = np.split(data.images.transpose(0, 2, 3, 1), data.sizes.cumsum()[:-1])[-data.parts[2] :]
    for _ in range(20):
        classes = [rng.permutation(test[n])[:10] for n in rng.permutation(len(test))[:5]]
        yield accuracy(classes, 5, "photos", lambda path, x: Image.fromarray(x).save(path))


if __name__ == "__main__":
    for check in (characters, photos):
        scores = np.array([*check(np.random.default_rng(0))])
        print(f"{check.__name__}: {amount(scores.mean(), half_width(scores), True)}%", flush=True)
