"""The listings in the docs do what they say."""

import re
import tomllib
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from sklearn.datasets import dump_svmlight_file

import metacourse as mc
from metacourse.datasets.generated import make_rows
from metacourse.studies.definition import read_study
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.store import Store
from tests.references import blobs
from tools.pairs import ROOT


def listings(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"^```{language}\n(.+?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("term", ["inequality_taml", "entropy_taml", "task by task"])
def test_the_recipes_for_a_plain_loop_give_meta_trains_gradient(term, monkeypatch):
    torch.manual_seed(0)
    model, batch = mc.models.MLP(6, 3, [5]), blobs().sample(4, (0, 0))
    theta = dict(model.named_parameters())

    def logits(i):
        support_x, support_y, query_x, *_ = batch.task(i)
        loss = F.cross_entropy(model(support_x), support_y)
        slopes = torch.autograd.grad(loss, list(theta.values()), create_graph=True)
        adapted = {k: w - 0.3 * g for (k, w), g in zip(theta.items(), slopes, strict=True)}
        return model(query_x), torch.func.functional_call(model, adapted, query_x)

    before, after = map(torch.stack, zip(*map(logits, range(4)), strict=True))
    names = {"torch": torch, "F": F, "mc": mc, "weight": 2.0, "query_y": batch.query_y}
    names |= {"before": before, "after": after}
    names["losses_of_task"] = lambda i: [F.cross_entropy(z, batch.query_y[i]) for z in logits(i)]
    _, whole_batch, task_by_task = listings("inequality.md", "python")
    exec(whole_batch, names)
    exec(task_by_task, names) if term == "task by task" else names[term].backward()
    found = [weight.grad.clone() for weight in theta.values()]

    expected = []
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda _: expected.extend(w.grad.clone() for w in theta.values())
    )
    taml = mc.Entropy(2) if term == "entropy_taml" else mc.Inequality(mc.inequality.theil, 2)
    mc.meta_train(mc.MAML(model, 0.3), blobs(), 1, 4, taml, clip=None, device="cpu")
    torch.testing.assert_close(found, expected)


def test_the_example_family_trains():
    torch.manual_seed(0)
    exec(listings("reinforcement.md", "python")[1], names := {"mc": mc, "torch": torch})
    before, after = mc.rl.evaluate(names["policy"], names["Dial"](), 1)
    assert after.mean > 0.8 * before.mean


def test_the_example_search_beats_chance():
    exec(listings("gre-metl.md", "python")[0], names := {"mc": mc})
    assert mc.evaluate(names["result"].learner, names["tasks"].test, 20).mean > 0.5


def test_a_file_of_ones_own_leads_to_a_saved_ranker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mc.gre_metl, "search", partial(mc.gre_metl.search, trials=5))
    rows = make_rows(240, 8, 4)
    for name, own in {
        "mine": rows.query_ids % 4 > 0,
        "new-domain": rows.query_ids % 4 == 0,
    }.items():
        x, grades, ids = (field[own] for field in rows)
        dump_svmlight_file(1000 * x, grades, f"{name}.txt", zero_based=False, query_id=ids)
    exec(listings("ranking.md", "python")[0], names := {"mc": mc})
    ours, chance = (mc.ranking.ndcg(k * names["scores"], names["grades"][5:], 5) for k in (1, 0))
    assert ours.nanmean() > chance.nanmean() + 0.1


@pytest.mark.parametrize("listing", [1, 2])
def test_ones_own_files_lead_to_a_saved_learner(listing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(mc, "meta_train", lambda *both, **_: mc.training.meta_train(*both, 5, 2))
    rows = ["label,a,b"]
    for label, drawings in enumerate(mc.datasets.make_glyphs().drawings[:25]):
        (own := tmp_path / "drawings" / str(label)).mkdir(parents=True)
        for number in range(4):
            Image.fromarray(drawings[number]).save(own / f"{number}.png")
            rows.append(f"{label},{label % 5 * 1000 + number},{label // 5}")
    (tmp_path / "table.csv").write_text("\n".join(rows))
    exec(listings("own-data.md", "python")[listing], names := {"mc": mc})
    assert mc.evaluate(mc.load("mine.safetensors"), names["tasks"].test, 16).mean > 0.4


def test_the_example_study_is_valid(tmp_path):
    study = read_study(tomllib.loads(listings("studies.md", "toml")[0]))
    Laboratory(study, {}, Store(tmp_path), None)
    assert [arm.method for arm in study.arms] == ["MAML", "Gini"]
