"""From files to classes, a batch at a time."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from metacourse.classifying.backbone import ClassMeans, PhotoBackbone
from metacourse.datasets.class_folders import class_files, images_in
from metacourse.datasets.pictures import read_pictures
from metacourse.devices import Device, choose_device
from metacourse.learners import Learner, Predictor
from metacourse.training import load, pretrained
from metacourse.training.files import PathLike
from metacourse.training.fit import has_initial_model

BATCH = 16
MOST_SUPPORT_PIXELS = 20_000_000  # a learner takes all its examples in one pass


class Answer(NamedTuple):
    path: Path
    label: str
    probability: float  # given that the image is of one of the classes


def classify(
    examples: PathLike,
    images: PathLike | Iterable[PathLike],
    model: PathLike | Learner = "photos",
    *,
    device: Device | None = None,
) -> list[Answer]:
    """Name each of `images`, from a folder of `examples` with a subfolder for each class.

    Args:
        images: Files, or folders of them. Each is answered as if it were alone.
        model: "photos", "characters", or an inductive learner of your own or its checkpoint.
    """
    return list(answer_each(examples, images, model, device))


def answer_each(
    examples: PathLike,
    images: PathLike | Iterable[PathLike],
    model: PathLike | Learner,
    device: Device | None,
) -> Iterator[Answer]:
    """`classify`, as the answers come."""
    classes, paths = class_files(examples), _files(images)
    names, reader = list(classes), _Reader(model, device)
    labels = torch.tensor([n for n, own in enumerate(classes.values()) for _ in own])
    predict = reader.learn([file for own in classes.values() for file in own], labels)
    for batch in _batches(paths):
        with torch.no_grad():
            chances = predict(reader.read(batch)).softmax(1)
        _check_head(chances.shape[1], len(names))
        if not chances.isfinite().all():
            raise ValueError("The model diverged on these examples. Lower its inner_lr.")
        for path, chance, label in zip(batch, *(x.tolist() for x in chances.max(1)), strict=True):
            yield Answer(path, names[label], chance)


class _Reader:
    """A learner, and how files become its inputs."""

    def __init__(self, model: PathLike | Learner, device: Device | None) -> None:
        self.front: nn.Module = nn.Identity()
        network: nn.Module
        if model == "photos":
            self.front = network = PhotoBackbone().to(choose_device(device))
            self.learner: Learner = ClassMeans()
        else:
            self.learner = _learner(model, device)
            network = getattr(self.learner, "model", self.learner)
        channels, self.size = getattr(network, "channels", None), getattr(network, "size", 0)
        if channels not in (1, 3) or not isinstance(self.size, int) or not self.size:
            raise ValueError(
                f"This {type(network).__name__} does not say that it takes images. It needs the "
                "attributes `channels`, 1 for drawings or 3 for photos, and `size`."
            )
        self.kind = "drawing" if channels == 1 else "photo"

    def read(self, files: list[Path]) -> Tensor:
        return self.front(torch.from_numpy(read_pictures(files, self.size, self.kind)) / 255)

    @torch.no_grad()
    def learn(self, files: list[Path], labels: Tensor) -> Predictor:
        learner, ways = self.learner, int(labels.max()) + 1
        if isinstance(self.front, nn.Identity) and len(files) * self.size**2 > MOST_SUPPORT_PIXELS:
            most = MOST_SUPPORT_PIXELS // self.size**2
            raise ValueError(f"This model takes at most {most:,} examples, not {len(files):,}.")
        support = torch.cat([self.read(batch) for batch in _batches(files)])
        outputs = getattr(learner, "ways", None)
        if has_initial_model(learner):
            outputs = learner.initial_predictor(support)(support[:2]).shape[-1]
        _check_head(outputs, ways)
        return learner.adapt(support, labels)


def _check_head(outputs: int | None, ways: int) -> None:
    if outputs not in (None, ways):
        raise ValueError(
            f"The model's head is for {outputs} classes, but the examples have {ways}. Train one "
            f"with ways={ways}, or one such as Prototypical, which takes any number."
        )


def _learner(model: PathLike | Learner, device: Device | None) -> Learner:
    learner: object = model
    if model == "characters":
        learner = pretrained("characters", device=device)
    elif isinstance(model, str | os.PathLike):
        if not Path(model).expanduser().is_file():
            raise ValueError(f'The model must be "photos", "characters" or a file, not {model}.')
        learner = load(model, device=device)
    if not isinstance(learner, Learner):
        raise ValueError(f"A {type(learner).__name__} is not a learner of images.")
    if learner.transductive:
        raise ValueError(
            "This learner is transductive, so an image's answer would depend on the other images. "
            "Train one with transductive=False."
        )
    return learner.eval()


def _files(images: PathLike | Iterable[PathLike]) -> list[Path]:
    found = []
    for given in [images] if isinstance(images, str | os.PathLike) else images:
        if not (path := Path(given).expanduser()).exists():
            raise FileNotFoundError(f"There is no image at {path}.")
        if not (own := images_in(path) if path.is_dir() else [path]):
            raise ValueError(f"The folder {path} has no images.")
        found += own
    return found


def _batches(files: list[Path]) -> Iterator[list[Path]]:
    return (files[start : start + BATCH] for start in range(0, len(files), BATCH))
