"""Classification tasks on your own examples."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset, IterableDataset, Subset

from metacourse.tasks.classes import Classes
from metacourse.tasks.classification import Classification, Labels


def from_tensors(
    x: Any,
    y: Any,
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    labels: Labels = "shuffled",
    name: str = "your data",
) -> Classification:
    """Tasks over a copy of the examples `x` (examples × ...), with one label each in `y`.

    Labels are whole numbers or strings. Examples keep their shape. uint8 is taken for pixels and
    scaled to 0..1, other integers (token ids) become int64, and the rest becomes float32.
    """
    return Classification(_group(_as_array(x, "x"), y, []), ways, shots, queries, labels, name)


def from_dataset(
    dataset: Dataset | Iterable,
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    labels: Labels = "shuffled",
    name: str | None = None,
) -> Classification:
    """Tasks over a data set of (example, label) pairs, which is read into memory once.

    A PIL image becomes channels × height × width; all else is treated as in `from_tensors`.
    """
    examples: list[np.ndarray] = []
    y = []
    for index, item in enumerate(_items(dataset)):
        if not isinstance(item, tuple | list) or len(item) != 2:
            found = f"{len(item)} values" if isinstance(item, tuple | list) else type(item).__name__
            raise ValueError(f"Item {index} must be an (example, label) pair, not {found}.")
        examples.append(_as_example(item[0], f"Example {index}"))
        y.append(_as_label(item[1], index))
        first, last = examples[0], examples[-1]
        if (last.dtype, last.shape) != (first.dtype, first.shape):
            raise ValueError(
                f"Example {index} is {last.dtype} {last.shape}, but example 0 is {first.dtype} "
                f"{first.shape}. Give the data set a transform that resizes, pads or converts "
                "them all alike."
            )
    if not examples:
        raise ValueError("The data set is empty.")
    while isinstance(dataset, Subset):
        dataset = dataset.dataset
    classes = _group(np.stack(examples), y, _class_names(dataset))
    return Classification(classes, ways, shots, queries, labels, name or type(dataset).__name__)


def _items(dataset: Any) -> Iterator:
    if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__len__"):
        return iter(dataset)
    if not hasattr(dataset, "__getitem__"):
        raise ValueError(f"Pass a data set, not a {type(dataset).__name__}.")
    # By index: many data sets never raise the IndexError that would end a plain loop.
    return (dataset[index] for index in range(len(dataset)))


def _class_names(dataset: Any) -> list[str]:
    """torchvision's names for the labels 0, 1, 2..., unless a transform has changed the labels."""
    if getattr(dataset, "target_transform", None) is not None:
        return []
    names = getattr(dataset, "classes", None)
    return names if isinstance(names, list) else []


def _as_example(example: Any, what: str) -> np.ndarray:
    from PIL import Image  # here, so that importing the library stays quick

    if not isinstance(example, Image.Image):
        return _as_array(example, what).copy()  # a stream may fill the same buffer again
    if example.mode.startswith("I;16"):
        return np.asarray(example, np.float32)[None] / 65535
    if example.mode in ("I", "F"):  # these have no fixed range
        return np.asarray(example, np.float32)[None]
    if example.mode not in ("L", "LA", "RGB", "RGBA"):
        example = example.convert("L" if example.mode == "1" else "RGB")
    return np.moveaxis(np.atleast_3d(example), -1, 0)


def _as_array(values: Any, what: str) -> np.ndarray:
    """`values` as uint8, int64 or float32."""
    if isinstance(values, torch.Tensor):  # NumPy has no bfloat16
        values = (values.float() if values.is_floating_point() else values).numpy(force=True)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{what} has rows of different shapes. Resize or pad them.") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{what} must be an array of real numbers, not of {array.dtype.name}.")
    if array.dtype in (np.uint8, np.float32):
        return array
    with np.errstate(over="ignore"):  # infinities are reported later, with their row
        return array.astype(np.int64 if array.dtype.kind in "iu" else np.float32, copy=False)


def _as_label(label: Any, index: int) -> int | str:
    if isinstance(label, (torch.Tensor, np.ndarray, np.generic)) and math.prod(label.shape) == 1:
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        return int(label)
    if not isinstance(label, int | str):
        raise ValueError(
            f"The label of example {index} must be one whole number or string, not {label!r:.60}."
        )
    return label


def _group(x: np.ndarray, y: Any, known_names: list[str]) -> Classes:
    """Sort the examples by class. Classes are numbered in the order of their labels."""
    y = y.tolist() if hasattr(y, "tolist") else y
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise ValueError(f"y must hold one label for each example, not {y!r:.60}.")
    y = [
        _as_label(label[0] if isinstance(label, list) and len(label) == 1 else label, index)
        for index, label in enumerate(y)
    ]
    if x.ndim < 2 or x.size == 0:
        raise ValueError(f"x must be examples × features (or more axes), not of shape {x.shape}.")
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} examples, but y has {len(y)} labels.")
    finite = np.isfinite(x).all(axis=tuple(range(1, x.ndim)))
    if not finite.all():
        raise ValueError(f"Example {finite.argmin()} holds NaN, or a value too large for float32.")
    if len({isinstance(label, str) for label in y}) > 1:
        raise ValueError("The labels mix numbers and strings. Use one or the other.")

    values = sorted(set(y))
    numbers = {value: number for number, value in enumerate(values)}
    classes = np.array([numbers[label] for label in y])
    named: dict[int | str, str] = dict(enumerate(known_names))
    return Classes(
        examples=np.ascontiguousarray(x[np.argsort(classes, kind="stable")]),
        sizes=np.bincount(classes),
        ids=np.arange(len(values)),
        names=tuple(str(named.get(value, value)) for value in values),
    )
