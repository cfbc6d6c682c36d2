"""What holds for all methods alike."""

import copy

import pytest
import torch

import metacourse as mc
from metacourse.devices import bring_to, choose_device
from metacourse.training.engines import can_record, recorded
from metacourse.training.isolation import seeded
from metacourse.training.objective import Objective
from tests.methods.examples import METHODS, build, pictures
from tests.references import needs_gpu, weights_of

every_method = pytest.mark.parametrize("name", METHODS)
RANDOM = {"MANN", "SNAIL", "NeuralStatistician", "LLAMA", "MAML with LeakyConv4"}  # in training


@every_method
def test_it_says_that_it_is_inductive_and_answers_a_lone_query_alike(name):
    learner, episode = build(name).double(), pictures().sample(1).task(0)
    predict = learner.adapt(*episode[:2])
    alone = torch.cat([predict(query[None]) for query in episode.query_x])
    torch.testing.assert_close(alone, predict(episode.query_x))
    assert not learner.transductive
    assert "; inductive" in repr(mc.evaluate(learner, pictures(), 2))


@every_method
def test_its_predictions_cannot_see_the_query_labels(name):
    learner, episode = build(name).train(), pictures().sample(1).task(0)
    outcomes = []
    for labels in (episode.query_y, (episode.query_y + 1) % 3):
        with seeded(0, torch.device("cpu")):
            outcomes.append(learner.outcome(episode._replace(query_y=labels)))
    assert torch.equal(outcomes[0].predictions, outcomes[1].predictions)
    assert outcomes[0].loss != outcomes[1].loss


@every_method
def test_evaluation_equals_a_plain_loop_over_adapt(name):
    learner, tasks = build(name).double(), pictures()
    batch = tasks.sample(16, (0, 0, 0))
    right = [
        (learner.adapt(*task[:2])(task.query_x).argmax(1) == task.query_y).float().mean().item()
        for task in map(batch.task, range(4))
    ]
    assert mc.evaluate(learner, tasks, 4).values.tolist() == pytest.approx(right)


@every_method
def test_it_is_mapped_and_recorded_with_the_gradient_of_a_plain_loop(name):
    learner, tasks = build(name).double().to(choose_device()).train(), pictures()
    batch = bring_to(learner, tasks.sample(2))
    objective = Objective(learner, None, tasks, batch)
    assert objective.over_tasks.vectorised and can_record(objective)
    with recorded(objective, batch, compile=False) as engine:
        _, *found = objective.sums(batch, engine)
    assert all(each.isfinite().all() for each in found) and any(each.any() for each in found)
    if name not in RANDOM:
        total = sum(learner.outcome(batch.task(i)).objective for i in range(2))
        weights = list(learner.parameters())
        torch.testing.assert_close(
            found, torch.autograd.grad(total, weights, materialize_grads=True)
        )


@every_method
def test_training_lowers_its_objective_and_a_checkpoint_gives_it_back(name, tmp_path):
    learner, tasks = build(name), pictures()
    before = copy.deepcopy(learner)
    mc.meta_train(learner, tasks, 20, 2, lr=0.01, progress=False)
    batch = tasks.sample(6, 99)

    def objective(each):
        with seeded(0, torch.device("cpu")):
            episodes = bring_to(each, batch)
            return sum(each.outcome(episodes.task(i)).objective.item() for i in range(6))

    assert (
        objective(learner) < objective(before) or name == "MemoryModule" and not objective(learner)
    )
    mc.save(learner, tmp_path / "saved")
    episode = batch.task(0)
    answers = [
        x.adapt(*episode[:2])(episode.query_x) for x in (learner, mc.load(tmp_path / "saved"))
    ]
    torch.testing.assert_close(*answers)


@needs_gpu
@pytest.mark.parametrize("name", [name for name in METHODS if name not in RANDOM])
def test_training_by_graphs_on_the_gpu_ends_where_the_cpu_does(name):
    learners = {device: build(name).double() for device in ("cpu", "cuda")}
    for device, learner in learners.items():
        mc.meta_train(learner, pictures(), 30, 2, lr=1e-3, device=device, progress=False)
    torch.testing.assert_close(*map(weights_of, learners.values()), rtol=1e-4, atol=1e-4)


@every_method
def test_classes_may_differ_in_size_and_come_in_any_order(name):
    episode, kept = pictures().sample(1).task(0), [5, 0, 2, 1]
    logits = build(name).adapt(episode.support_x[kept], episode.support_y[kept])(episode.query_x)
    assert logits.shape == (6, 3) and logits.isfinite().all()


@pytest.mark.parametrize(
    "name", ["Prototypical", "Matching", "Siamese", "Relation", "GraphNetwork"]
)
def test_attention_is_a_share_of_each_example(name):
    shares = build(name).attention(*pictures().sample(1).task(0)[:3])
    assert shares.shape == (6, 6) and (shares >= 0).all()
    torch.testing.assert_close(shares.sum(1), torch.ones(6))


@pytest.mark.parametrize(
    "name", ["Prototypical", "Matching", "Siamese", "Relation", "MemoryModule"]
)
def test_a_label_with_no_example_is_never_the_answer(name):
    episode = pictures().sample(1).task(0)
    logits = build(name).adapt(episode.support_x, 2 * episode.support_y)(episode.query_x)
    assert logits.softmax(1)[:, [1, 3]].max() < 1e-6


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda x, y: build("SNAIL").adapt(x, 2 * y), "built for 3 ways"),
        (lambda x, y: build("Prototypical").adapt(x, y - 1), "count from 0"),
        (lambda x, y: build("Prototypical").adapt(x, y / 2), "whole numbers"),
        (lambda x, y: build("Prototypical").adapt(x, y[1:]), "6 examples, but 5 labels"),
        (lambda x, y: mc.Siamese(torch.nn.Flatten()), "features="),
        (lambda x, y: mc.Siamese(torch.nn.Flatten(), features=9).adapt(x, y), "features=256"),
        (lambda x, y: mc.Relation(mc.models.Encoder()), "halvings=2"),
        (lambda x, y: mc.MemoryModule(torch.nn.Flatten(), 2).adapt(x, y), "2 slots"),
    ],
)
def test_a_misfit_is_named(act, words):
    with pytest.raises(ValueError, match=words):
        act(*pictures().sample(1).task(0)[:2])


def test_relation_does_not_mind_how_often_an_example_is_given():
    learner, (x, y, queries, *_) = build("Relation").double(), pictures().sample(1).task(0)
    twice = learner.adapt(torch.cat([x, x]), torch.cat([y, y]))(queries)
    torch.testing.assert_close(twice, learner.adapt(x, y)(queries))


def test_pretraining_needs_an_output_for_every_class():
    learner = mc.NearestNeighbours(mc.models.Encoder(4, size=16), classes=3)
    with pytest.raises(ValueError, match="classes=8"):
        mc.meta_train(learner, pictures(), 1, progress=False)


@pytest.mark.parametrize("name", ["Prototypical", "Siamese", "TransferLearning"])
def test_taml_is_refused_where_there_is_no_initial_model_to_be_fair(name):
    with pytest.raises((TypeError, NotImplementedError), match="regularizer"):
        mc.meta_train(build(name), pictures(), 1, 2, mc.Entropy(), progress=False)
