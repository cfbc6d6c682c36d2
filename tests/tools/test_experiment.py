from dataclasses import replace

import metacourse as mc
from metacourse.results import read_results
from tools import experiment
from tools.experiment import Logbook, Settings

TINY = Settings(2, 2, lr=1e-3, inner_lr=0.5, test_steps=1, filters=2, compile=False)


def test_runs_are_stored_once_and_tested_only_when_asked(tmp_path, monkeypatch):
    def logbook():
        return Logbook(tmp_path / "results.json", tmp_path / "runs", mc.tasks.glyphs)

    monkeypatch.setattr(experiment, "EPISODES", 8)
    tuned = logbook().run(TINY, test=False)
    final = logbook().run(replace(TINY, seed=1), test=True, ship_to=tmp_path / "shipped")
    assert "test" not in tuned
    score = mc.evaluate(mc.load(tmp_path / "shipped"), mc.tasks.glyphs().test, 8)
    assert final["test"]["mean"] == round(score.mean, 5)
    assert read_results(tmp_path / "results.json") == [tuned, final]

    monkeypatch.delattr(mc, "meta_train")
    again = logbook()
    assert again.run(TINY, test=False) == tuned
    again.drop_unused()
    assert read_results(tmp_path / "results.json") == [tuned]
