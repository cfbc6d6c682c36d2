import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset
from torchvision.datasets import ImageFolder
from torchvision.transforms.functional import to_tensor

from metacourse.tasks import from_dataset, from_tensors

X = torch.arange(30.0).view(10, 3)
Y = torch.arange(10) % 5


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (np.full((10, 1), 51, np.uint8), torch.tensor(0.2)),
        (np.full((10, 1), 0.5), torch.tensor(0.5)),
        (np.full((10, 1), 0.5, ">f8")[::-1], torch.tensor(0.5)),
        (np.full((10, 1), 2**24 + 1, np.int32), torch.tensor(2**24 + 1)),
        (np.ones((10, 1), bool), torch.tensor(1.0)),
        (torch.ones(10, 1, dtype=torch.bfloat16, requires_grad=True), torch.tensor(1.0)),
        ([[3.0]] * 10, torch.tensor(3.0)),
    ],
)
def test_dtypes(x, expected):
    torch.testing.assert_close(from_tensors(x, Y).sample(1).query_x[0, 0, 0], expected)


@pytest.mark.parametrize(
    ("y", "names"),
    [
        ([100, -7] * 5, ["-7", "100"]),
        (np.array(["dog", "cat"] * 5), ["cat", "dog"]),
        (np.array(["dog", "cat"] * 5, object), ["cat", "dog"]),
        (torch.tensor([[10.0], [9.0]] * 5), ["9", "10"]),
    ],
)
def test_any_label_values(y, names):
    tasks = from_tensors(X, y, ways=2)
    episodes = tasks.sample(20)
    assert tasks.class_names == dict(enumerate(names))
    assert torch.equal(episodes.support_x[..., 0].long() // 3 % 2, 1 - episodes.classes)


def test_later_changes_to_the_input_or_an_episode_do_not_leak_in():
    x = X.clone()
    tasks = from_tensors(x, Y)
    x.zero_()
    tasks.sample(9).query_x.zero_()
    assert torch.equal(tasks.sample(9).query_x, from_tensors(X, Y).sample(9).query_x)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, Y[:9], "10 examples, but y has 9"),
        (X[:, 0], Y, "examples × features"),
        (X[:0], Y[:0], "examples × features"),
        ([[1, 2], [3]], [0, 1], "different shapes"),
        (["some", "text"], [0, 1], "real numbers"),
        (X.where(X != 13, torch.nan), Y, "Example 4 holds NaN"),
        (X.double() * 1e300, Y, "too large for float32"),
        (X, torch.eye(5)[Y], "one whole number or string"),
        (X, Y / 2, "example 1 must be one whole number"),
        (X, [float("nan")] * 10, "not nan"),
        (X, [1, "1"] * 5, "mix numbers and strings"),
        (X, 3, "one label for each example"),
    ],
)
def test_bad_tensors(x, y, message):
    with pytest.raises(ValueError, match=message):
        from_tensors(x, y)


class Stream(IterableDataset):
    def __iter__(self):
        buffer = torch.empty(3)
        return ((buffer.copy_(x), y) for x, y in zip(X, Y, strict=True))


class Endless:
    def __len__(self):
        return 10

    def __getitem__(self, index):
        return X[index % 10].numpy(), index % 5


@pytest.mark.parametrize("dataset", [TensorDataset(X, Y), Stream(), Endless()])
def test_every_kind_of_data_set_gives_the_same_tasks(dataset):
    assert from_dataset(dataset).describe() == from_tensors(X, Y).describe()


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "RGBA", "P", "F"])
def test_pil_images_match_torchvision(mode):
    image = Image.fromarray(np.arange(72, dtype=np.uint8).reshape(4, 6, 3) * 3).convert(mode)
    drawn = from_dataset([(image, 0)] * 2, ways=1).sample(1).query_x[0, 0]
    torch.testing.assert_close(drawn, to_tensor(image.convert("RGB") if mode == "P" else image))


def test_a_subset_of_an_image_folder_keeps_its_class_names(tmp_path):
    for name in ("ant", "bee", "cat"):
        (tmp_path / name).mkdir()
        for number in range(2):
            Image.new("RGB", (6, 4)).save(tmp_path / name / f"{number}.png")
    tasks = from_dataset(Subset(ImageFolder(tmp_path), range(2, 6)), ways=2)
    assert list(tasks.class_names.values()) == ["bee", "cat"]
    assert tasks.name == "ImageFolder"


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ([], "empty"),
        (TensorDataset(X), r"must be an \(example, label\) pair"),
        ([(X[0], 0), (X[1, :2], 0)], r"Example 1 is float32 \(2,\), but example 0 is"),
        (DataLoader(TensorDataset(X, Y)), "not a DataLoader"),
    ],
)
def test_bad_data_sets(dataset, message):
    with pytest.raises(ValueError, match=message):
        from_dataset(dataset)
