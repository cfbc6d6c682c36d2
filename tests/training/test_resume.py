import os
import signal
import subprocess
import sys

import pytest
import torch

import metacourse as mc
from metacourse.training import driver, files, loop
from tests.references import assert_same, blobs, small_learner, weights_of


def train(learner, tasks=None, **changes):
    settings = {"steps": 8, "tasks_per_step": 2, "regularizer": mc.Entropy(0.1), "seed": 3}
    settings |= {"validation": blobs(seed=1), "validate_every": 2, "validation_episodes": 4}
    return mc.meta_train(learner, tasks or blobs(), progress=False, **settings | changes)


def troubled(step, trouble):
    """`blobs()`, except that `trouble` gets the episodes of one training step."""
    tasks = blobs()
    sample = tasks.sample
    tasks.sample = lambda n, seed: (
        trouble(sample(n, seed)) if seed[-1] == step - 1 else sample(n, seed)
    )
    return tasks


def press_stop(episodes):
    signal.raise_signal(signal.SIGINT)
    return episodes


def crash(episodes):
    raise KeyboardInterrupt


def die(episodes):
    os._exit(9)


def train_until_killed(path):
    driver.SECONDS_BETWEEN_SAVES = -1
    train(small_learner(), troubled(6, die), checkpoint=path)


@pytest.fixture(scope="module")
def unbroken():
    learner = small_learner()
    history = train(learner)
    return weights_of(learner), [history.objective, history.validation, history.validation_steps]


def assert_ends_like(unbroken, learner, history):
    assert_same(weights_of(learner), unbroken[0])
    assert_same([history.objective, history.validation, history.validation_steps], unbroken[1])


@pytest.mark.parametrize(("trouble", "kept"), [(press_stop, 4), (crash, 3)])
@pytest.mark.parametrize("on_disk", [False, True])
def test_an_interrupted_run_ends_where_an_unbroken_one_does(
    trouble, kept, on_disk, unbroken, tmp_path
):
    learner, path = small_learner(), tmp_path / "runs" / "a" if on_disk else None
    with pytest.raises(KeyboardInterrupt, match=f"after {kept} of 8 steps"):
        train(learner, troubled(4, trouble), checkpoint=path)
    assert learner.provenance["steps_taken"] == kept
    assert not learner.training
    learner = small_learner(seed=9) if on_disk else learner
    history = train(learner, troubled(2, crash), checkpoint=path)  # step 2 is not redone
    assert_ends_like(unbroken, learner, history)


def test_a_killed_process_resumes_from_its_last_save(unbroken, tmp_path, pytestconfig):
    code = "import sys, tests.training.test_resume as t; t.train_until_killed(sys.argv[1])"
    killed = subprocess.run([sys.executable, "-c", code, tmp_path / "a"], cwd=pytestconfig.rootpath)
    assert killed.returncode == 9
    learner = small_learner(seed=9)
    history = train(learner, troubled(3, crash), checkpoint=tmp_path / "a")  # step 3 is not redone
    assert_ends_like(unbroken, learner, history)


def test_a_finished_run_is_loaded_not_repeated(unbroken, tmp_path):
    train(small_learner(), checkpoint=tmp_path / "a")
    learner = small_learner(seed=9)
    assert_ends_like(
        unbroken, learner, train(learner, troubled(8, crash), checkpoint=tmp_path / "a")
    )
    assert_same(weights_of(mc.load(tmp_path / "a", small_learner().model)), unbroken[0])


def test_a_learner_that_was_reset_after_an_interrupt_starts_afresh(unbroken):
    learner = small_learner()
    with pytest.raises(KeyboardInterrupt):
        train(learner, troubled(4, crash))
    learner.load_state_dict(small_learner(seed=9).state_dict())
    assert train(learner).loss == train(small_learner(seed=9)).loss


@pytest.mark.parametrize(
    ("learner", "changes", "named"),
    [
        ({}, {"seed": 4}, "seed=3"),
        ({}, {"steps": 9}, "steps=8"),
        ({}, {"regularizer": mc.MaxEntropy(0.1)}, "MaxEntropy"),
        ({}, {"validation": blobs(seed=2)}, "validation"),
        ({"loss": torch.nn.CrossEntropyLoss(label_smoothing=0.1)}, {}, "loss"),
        ({}, {"tasks": blobs(seed=5)}, "tasks"),
        ({"inner_lr": 0.25}, {}, "inner_lr"),
    ],
)
def test_other_settings_never_resume_or_overwrite_a_run(learner, changes, named, tmp_path):
    train(small_learner(), checkpoint=tmp_path / "a")
    stored = (tmp_path / "a").read_bytes()
    with pytest.raises(mc.CheckpointError, match=named):
        train(small_learner(**learner), checkpoint=tmp_path / "a", **changes)
    assert (tmp_path / "a").read_bytes() == stored


def test_another_layer_in_an_own_module_is_another_run(tmp_path):
    train(small_learner(), checkpoint=tmp_path / "a")
    learner = small_learner()
    learner.model[3].p = 0.9
    with pytest.raises(mc.CheckpointError, match=r"Dropout\(p=0.2"):
        train(learner, checkpoint=tmp_path / "a")


def test_a_stop_during_the_last_validation_repeats_no_step(unbroken, monkeypatch):
    learner, scores = small_learner(), iter([mc.evaluate] * 3 + [lambda *_: crash(None)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "evaluate", lambda *arguments: next(scores)(*arguments))
        train(learner)
    assert_ends_like(unbroken, learner, train(learner))


def test_a_full_disk_loses_nothing_and_a_finished_run_needs_no_write(
    unbroken, tmp_path, monkeypatch
):
    def fill_disk(episodes):
        monkeypatch.setattr(files, "write", lambda *_: (tmp_path / "absent" / "a").write_text(""))
        return episodes

    learner = small_learner()
    with pytest.raises(OSError):
        train(learner, troubled(4, fill_disk), checkpoint=tmp_path / "a")
    monkeypatch.undo()
    assert_ends_like(
        unbroken, learner, train(learner, troubled(4, crash), checkpoint=tmp_path / "a")
    )
    fill_disk(None)
    assert len(train(small_learner(), checkpoint=tmp_path / "a")) == 8


def test_a_run_that_failed_at_once_does_not_block_its_path(tmp_path):
    with pytest.raises(FloatingPointError, match="at step 1"):
        train(small_learner(inner_lr=1e38), checkpoint=tmp_path / "a")
    assert len(train(small_learner(), checkpoint=tmp_path / "a")) == 8


def test_other_files_are_never_overwritten(tmp_path):
    mc.save(small_learner(), tmp_path / "learner")
    (tmp_path / "thesis").write_text("years of work")
    for path in tmp_path.iterdir():
        stored = path.read_bytes()
        with pytest.raises(mc.CheckpointError):
            train(small_learner(), checkpoint=path)
        assert path.read_bytes() == stored


def test_nan_names_its_step_and_keeps_the_steps_before(tmp_path):
    stopped, poisoned = small_learner(), small_learner()
    with pytest.raises(KeyboardInterrupt):
        train(stopped, troubled(6, crash))
    tasks = troubled(6, lambda episodes: episodes._replace(query_x=episodes.query_x * torch.nan))
    with pytest.raises(FloatingPointError, match="at step 6"):
        train(poisoned, tasks, checkpoint=tmp_path / "a")
    assert_same(weights_of(poisoned), weights_of(stopped))
    assert_same(weights_of(mc.load(tmp_path / "a", small_learner().model)), weights_of(stopped))
