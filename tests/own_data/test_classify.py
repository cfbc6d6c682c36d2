"""`classify`, from Python and from the command line."""

import json

import huggingface_hub
import pytest
import safetensors.torch
import torch
from PIL import Image
from torchvision.models import resnet18
from torchvision.transforms.functional import normalize, to_tensor

import metacourse as mc
from metacourse.classifying import backbone
from metacourse.cli import main
from metacourse.datasets import make_glyphs
from metacourse.models import Conv4, Encoder

NAMES = ["=A1", "b c", "é"]


@pytest.fixture
def files(tmp_path):
    """Examples of three letters, in classes of 1, 2 and 3, and then six new drawings of each."""
    new = []
    for count, (name, drawings) in enumerate(zip(NAMES, make_glyphs().drawings, strict=False), 1):
        (own := tmp_path / "examples" / name).mkdir(parents=True)
        new += (later := [tmp_path / f"new {count}{n}.png" for n in range(6)])
        paths = [own / f"{n}.png" for n in range(count)] + later
        for path, drawing in zip(paths, drawings, strict=False):
            Image.fromarray(255 - drawing).resize((60, 60)).save(path)
    return tmp_path / "examples", new


def test_the_character_model_names_new_drawings_each_as_if_alone(files):
    examples, new = files
    answers = mc.classify(examples, new, "characters")
    assert [answer.path for answer in answers] == new
    assert sum(a.label == NAMES[place // 6] for place, a in enumerate(answers)) >= 17
    (alone,) = mc.classify(examples, new[17], "characters")
    assert alone == (new[17], answers[17].label, pytest.approx(answers[17].probability, abs=1e-4))
    assert mc.pretrained("characters").provenance["data"] == "Omniglot's 30 background alphabets"


def test_the_command_prints_tabs_or_json(files, capsys):
    examples, new = files
    command = ["classify", str(examples), str(new[0]), str(new[-1]), "--model", "characters"]
    assert main(command) == 0
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [row[:2] for row in rows] == [[str(new[0]), "'=A1"], [str(new[-1]), "é"]]
    assert main([*command, "--json"]) == 0
    first = {"path": str(new[0]), "class": "=A1", "probability": float(rows[0][2])}
    assert json.loads(capsys.readouterr().out)[0] == first


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (lambda: mc.MAML(Conv4(3, 4), transductive=True), "transductive"),
        (lambda: mc.MAML(Conv4(5, 4)), "head is for 5 classes, but the examples have 3"),
        (lambda: mc.SNAIL(Encoder(4), 2, 1, 4), "head is for 2 classes"),
        (lambda: mc.Prototypical(mc.models.MLP()), "takes images"),
        (mc.rl.GaussianPolicy, "not a learner"),
    ],
)
def test_an_unfit_checkpoint_is_one_clear_line(learner, words, files, tmp_path, capsys):
    mc.save(learner(), saved := tmp_path / "saved")
    assert main(["classify", str(files[0]), str(files[1][0]), "--model", str(saved)]) == 1
    assert words in capsys.readouterr().err


def test_a_checkpoint_answers_as_its_learner_does(files, tmp_path):
    torch.manual_seed(0)
    mc.save(learner := mc.MAML(Conv4(3, 4), 0.3), tmp_path / "saved")
    paths = [*sorted(files[0].glob("*/*.png")), files[1][0]]
    x = torch.from_numpy(mc.datasets.pictures.read_pictures(paths, 28, "drawing")) / 255
    chance, label = learner.adapt(x[:6], [0, 1, 1, 2, 2, 2])(x[6:]).softmax(1).max(1)
    (answer,) = mc.classify(files[0], files[1][0], tmp_path / "saved")
    assert answer[1:] == (NAMES[label], pytest.approx(chance.item(), abs=1e-3))


def test_missing_things_are_named(files, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    with pytest.raises(mc.tasks.DataUnavailable, match="resnet18.*OFFLINE"):
        mc.classify(*files)
    with pytest.raises(FileNotFoundError, match="none.png"):
        mc.classify(files[0], "none.png")
    with pytest.raises(ValueError, match='"photos", "characters" or a file'):
        mc.classify(*files, "photo")


def test_photos_are_compared_by_cosine_with_class_means(tmp_path, monkeypatch):
    torch.manual_seed(0)
    network = resnet18().eval()
    safetensors.torch.save_file(network.state_dict(), tmp_path / "weights")
    monkeypatch.setattr(backbone, "_weights", lambda: str(tmp_path / "weights"))
    network.fc, points = torch.nn.Identity(), []
    for name in ("known/a/1", "known/a/2", "known/b/1", "new"):
        image = Image.fromarray(torch.randint(256, (2, 2, 3)).byte().numpy()).resize((224, 224))
        (path := tmp_path / f"{name}.png").parent.mkdir(parents=True, exist_ok=True)
        image.save(path)
        point = network(normalize(to_tensor(image), backbone.MEAN, backbone.SPREAD)[None])[0]
        points.append(point.detach() / point.detach().norm())
    means = torch.stack([points[0] + points[1], points[2]])
    chances = (backbone.SHARPNESS * torch.cosine_similarity(means, points[3])).softmax(0)
    (answer,) = mc.classify(tmp_path / "known", path)
    assert answer[1:] == ("ab"[chances.argmax()], pytest.approx(chances.max().item(), abs=1e-3))
