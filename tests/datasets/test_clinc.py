import hashlib
import json

import numpy as np
import pytest

import metacourse as mc
from metacourse.datasets import clinc
from metacourse.datasets.generated import make_utterances
from metacourse.tasks import upstream


def test_it_downloads_once_and_a_damaged_copy_is_named(server, tmp_path, monkeypatch):
    domains = {f"d{d}": [f"i{d}.{i}" for i in range(15)] for d in range(10)}
    parts = {
        part: [
            [f"{part} {n}", each] for own in domains.values() for each in own for n in range(count)
        ]
        for part, count in {"test": 30, "train": 100, "val": 20}.items()
    }
    for name, content in {"data_full.json": parts, "domains.json": domains}.items():
        server.pages[f"/{name}"] = (body := json.dumps(content).encode()), len(body)
        monkeypatch.setitem(clinc.SHA256, name, hashlib.sha256(body).hexdigest())
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path))
    for _ in range(2):
        assert clinc.read_clinc150()["d3"]["i3.2"][99:101] == ["train 99", "val 0"]
    assert len(server.requests) == 2
    (tmp_path / "clinc150" / "domains.json").write_text("{}")
    with pytest.raises(mc.tasks.DataUnavailable, match="not a usable copy"):
        clinc.read_clinc150()


def test_no_request_is_an_utterance_that_the_upstream_models_know(monkeypatch):
    utterances, calls, scores = make_utterances(3), [], upstream._text_scores
    monkeypatch.setattr(
        upstream, "_text_scores", lambda *given: calls.append(given) or scores(*given)
    )
    lists = upstream.make_shortlists(utterances)
    assert not set(calls[0][0]) & set(lists.texts)
    assert lists.features.shape[1:] == (6, 122) and ((lists.grades == 2).sum(1) == 1).all()
    for text, domain, intents, grades in list(zip(*lists[:4], strict=True))[::50]:
        assert text in utterances[domain][intents[grades.argmax()]]
        np.testing.assert_array_equal(grades > 0, np.isin(intents, list(utterances[domain])))
