"""What makes each method the method that it is, against values found in other ways."""

import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from torch import nn
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

import metacourse as mc
from metacourse.learners.llama import kronecker_log_det, log_det_curvature
from metacourse.learners.network import Network
from metacourse.learners.statistician import Gaussian
from metacourse.models.lstm import LSTMStep
from tests.methods.examples import CLASSES, build, pictures

quick = settings(max_examples=10, derandomize=True, deadline=None)
seeds = st.integers(0, 1000)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def points(seed=0, shots=3):
    torch.manual_seed(seed)
    return torch.randn(3 * shots, 4), torch.arange(3).repeat(shots), torch.randn(12, 4)


def answers(learner, x, y, queries):
    return learner.adapt(x, y)(queries).argmax(1).tolist()


@quick
@given(seeds)
def test_prototypes_and_neighbours_agree_with_scikit_learn(seed):
    x, y, queries = task = points(seed)
    centroids = NearestCentroid().fit(x, y).predict(queries)
    assert answers(mc.Prototypical(nn.Identity()), *task) == centroids.tolist()
    nearest = KNeighborsClassifier(1, metric="cosine").fit(x, y).predict(queries)
    assert answers(mc.NearestNeighbours(nn.Identity(), 3, features=4), *task) == nearest.tolist()


def test_prototypes_take_a_softmax_of_squared_distances():
    logits = mc.Prototypical(nn.Identity()).adapt([[1.0], [-2.0]], [0, 1])([[0.0]])
    assert logits.softmax(1)[0].tolist() == pytest.approx([0.952574, 0.047426], abs=1e-6)


@quick
@given(seeds)
def test_on_one_unit_vector_a_class_four_methods_are_one(seed):
    x, y, queries = points(seed, shots=1)
    task, plain = (F.normalize(x), y, F.normalize(queries)), nn.Identity()
    expected = answers(mc.Prototypical(plain), *task)
    assert answers(mc.Matching(plain, full_context=False), *task) == expected
    assert answers(mc.NearestNeighbours(plain, 3, features=4), *task) == expected
    assert answers(mc.MemoryModule(plain), *task) == expected


def test_matching_adds_up_attention_by_label():
    x, y, queries = points()
    attention = (10 * F.cosine_similarity(queries[:, None], x, -1)).softmax(1)
    logits = mc.Matching(nn.Identity(), full_context=False).adapt(x, y)(queries)
    assert_close(logits.softmax(1), attention @ F.one_hot(y).float())


@pytest.mark.parametrize("full_context", [False, True])
def test_only_with_full_context_does_a_third_class_change_the_odds_of_two(full_context):
    (x, y, queries), learner = points(), mc.Matching(nn.Identity(), full_context, features=4)
    first, second = (learner.adapt(s, y)(queries) for s in (x, x + (y == 2)[:, None]))
    assert torch.allclose(first[:, :2], second[:, :2], atol=1e-5) != full_context


def test_the_lstm_step_is_pytorchs():
    ours, stock, sequence = LSTMStep(3, 2), nn.LSTM(3, 2), torch.randn(4, 3)
    stock.weight_ih_l0, stock.weight_hh_l0 = ours.read.weight, ours.recall.weight
    stock.bias_ih_l0, stock.bias_hh_l0 = ours.read.bias, nn.Parameter(torch.zeros(8))
    assert_close(ours.scan(sequence), stock(sequence)[0])


def test_siamese_scores_weighted_differences_and_takes_the_best_match():
    learner = mc.Siamese(nn.Identity(), features=2)
    learner.alphas.data, learner.bias.data = torch.tensor([-1.0, -3.0]), torch.tensor(0.5)
    logits = learner.adapt([[1.0, 0], [0, 2], [0, -1]], [0, 1, 1])([[0.0, 0]])
    assert logits.tolist() == [[-0.5, -2.5]]


def test_siamese_trains_on_balanced_pairs():
    learner, episode = build("Siamese"), pictures().sample(1).task(0)
    support, _, queries, _ = learner.embedded(episode)
    both, y = torch.cat([support, queries]), torch.cat([episode.support_y, episode.query_y])
    first, second = torch.triu_indices(12, 12, 1)
    logits, same = learner.same(both, both)[first, second], y[first] == y[second]
    losses = F.binary_cross_entropy_with_logits(logits, same.float(), reduction="none")
    assert_close(
        learner.outcome(episode).objective, (losses[same].mean() + losses[~same].mean()) / 2
    )


def test_relation_scores_joined_maps_and_trains_on_squared_error():
    learner, episode = build("Relation"), pictures().sample(1).task(0)
    support, _, queries, truth = learner.embedded(episode)
    classes = torch.stack([support[episode.support_y == k].mean(0) for k in range(3)])
    kernel = torch.cat([learner.of_query.weight, learner.of_class.weight], 2).permute(3, 2, 0, 1)

    def convolved(maps):
        joined = torch.stack([torch.cat([one, other]) for one in maps for other in classes])
        return F.conv2d(joined, kernel, padding=1)

    relate = Network(learner.relate).fitted(convolved(support))[1]
    scores, outcome = relate(convolved(queries)).view(6, 3).sigmoid(), learner.outcome(episode)
    assert_close(outcome.predictions.exp(), scores)
    assert_close(outcome.objective, F.mse_loss(scores, truth))


@pytest.mark.parametrize("name", ["GraphNetwork", "NeuralStatistician", "Relation"])
def test_the_order_of_the_support_set_does_not_matter(name):
    learner, (x, y, queries, *_) = build(name).double(), pictures().sample(1).task(0)
    order = torch.randperm(6)
    assert_close(learner.adapt(x[order], y[order])(queries), learner.adapt(x, y)(queries))
    assert not torch.allclose(learner.adapt(x, y.flip(0))(queries), learner.adapt(x, y)(queries))


def test_a_graph_has_no_edge_from_a_node_to_itself():
    edges = build("GraphNetwork").hidden[0].edges(torch.randn(1, 5, 19))[0]
    assert not edges.diagonal().any()
    assert_close(edges.sum(1), torch.ones(5))


def test_snail_is_causal_and_each_query_comes_next():
    learner, steps = mc.SNAIL(nn.Identity(), 3, 3, 4, features=4), torch.randn(10, 7)
    slopes = torch.autograd.functional.jacobian(lambda x: learner.read(x, 10), steps)
    assert torch.equal(slopes.abs().sum((1, 3)) > 0, torch.ones(10, 10).tril().bool())
    x, y, queries = points()
    known = torch.cat([x, F.one_hot(y)], 1)
    one_by_one = [learner.read(torch.cat([known, F.pad(q, (0, 3))[None]]), 10)[-1] for q in queries]
    assert_close(learner.adapt(x, y)(queries), torch.stack(one_by_one))


def test_mann_sees_neither_later_examples_nor_the_current_label():
    learner, (x, y, _) = mc.MANN(nn.Identity(), 3, 8, 12, 4, 2, features=4), points()
    by_x, by_label = torch.autograd.functional.jacobian(
        lambda *sequence: learner.read(*sequence)[0], (x, F.one_hot(y).float())
    )
    past = torch.ones(9, 9).bool()
    assert torch.equal(by_x.abs().sum((1, 3)) > 0, past.tril())
    assert torch.equal(by_label.abs().sum((1, 3)) > 0, past.tril(-1))


def test_mann_clears_and_writes_the_least_used_slots():
    learner = mc.MANN(nn.Identity(), 3, 8, 4, 4, 2, features=4)
    learner.gates.bias.data.fill_(-50)
    _, (state, last) = learner.read(torch.randn(1, 4), torch.eye(3)[:1])
    state = state._replace(memory=torch.ones(4, 4), usage=torch.tensor([3.0, 0.1, 2, 0.5]))
    after = learner.step(state, torch.randn(4), last)[1]
    keys = learner.keys(after.controller[0]).view(2, 4)
    assert_close(after.memory, torch.stack([torch.ones(4), keys[0], torch.ones(4), 1 + keys[1]]))


def test_the_memory_module_merges_when_right_and_replaces_the_oldest_when_wrong():
    x = torch.tensor([[1.0, 0], [-1, 0], [0.6, 0.8], [0.8, -0.6]])
    store = mc.MemoryModule(nn.Identity(), 2).remember(x, torch.eye(2)[[0, 1, 0, 1]])
    assert_close(store.keys, torch.tensor([[2 / 5**0.5, 1 / 5**0.5], [0.8, -0.6]]))
    assert (store.labels.argmax(1).tolist(), store.ages.tolist()) == ([0, 1], [1, 0])


def test_the_memory_modules_hinge_sends_no_gradient_into_the_keys():
    support, query = torch.eye(2).requires_grad_(), torch.tensor([[0.6, 0.8]], requires_grad=True)
    episode = mc.tasks.Episodes(support, torch.arange(2), query, torch.tensor([0]), torch.arange(2))
    hinge = mc.MemoryModule(nn.Identity()).outcome(episode).objective
    hinge.backward()
    assert hinge.item() == pytest.approx(0.8 - 0.6 + 0.1)
    assert support.grad is None and query.grad.any()


def test_meta_networks_make_fast_weights_from_each_examples_gradient():
    learner, (x, y, queries) = mc.MetaNetworks(nn.Identity(), 3, 5, features=4), points()
    layers = learner.classifier
    weights = [layers.first.weight, layers.second.weight]
    for row, example, label in zip(layers.gradients(x, F.one_hot(y)), x, y, strict=True):
        loss = F.cross_entropy(layers(example[None], torch.zeros(35)), label[None])
        assert_close(row, torch.cat([g.flatten() for g in torch.autograd.grad(loss, weights)]))
    assert not torch.allclose(*(learner.adapt(x, each)(queries) for each in (y, y.roll(1))))
    for weight in learner.for_example[-1].parameters():
        nn.init.zeros_(weight)
    assert_close(learner.adapt(x, y)(queries), layers.second(layers.first(queries).relu()))


@torch.no_grad()
def test_the_statistician_answers_with_the_least_divergence():
    learner, (x, y, queries) = mc.NeuralStatistician(nn.Identity(), 4, features=4), points()

    def belief(own):
        mean, log_variance = learner.summarise(learner.instance(own), torch.ones(len(own), 1))
        return Normal(mean, (log_variance / 2).exp())

    expected = [
        [-kl_divergence(belief(x[y == k]), belief(query[None])).sum() for k in range(3)]
        for query in queries
    ]
    assert_close(learner.adapt(x, y)(queries), torch.tensor(expected))


def test_the_statisticians_bound_is_exact_for_a_decoder_that_knows_nothing():
    learner, episode = build("NeuralStatistician"), pictures().sample(1).task(0)
    for layer in (
        learner.statistic[-1],
        learner.inference[-1],
        learner.prior[-1],
        learner.decoder[-2],
    ):
        for weight in layer.parameters():
            nn.init.zeros_(weight)
    learner.statistic[-1].bias.data[0] = 2  # which costs each of three sets 2 nats
    assert learner.outcome(episode).objective.item() == pytest.approx(math.log(2) + 6 / (12 * 256))
    spread = Gaussian(torch.zeros(20_000), torch.tensor(math.log(9))).sample().std()
    assert spread.item() == pytest.approx(3, abs=0.1)


def test_the_log_determinant_of_a_kronecker_product():
    a = torch.linalg.cholesky(torch.tensor([[2.0, 1], [1, 2]]) - 0.5 * torch.eye(2)).T
    g = (torch.tensor([1.0, 2, 3]) - 0.5).sqrt().diag()
    assert kronecker_log_det(a, g, 0.5).item() == pytest.approx(6.879356, abs=1e-5)


@pytest.mark.parametrize("kind", ["linear", "stock convolution", "our convolution"])
def test_for_one_example_k_fac_is_the_fisher_matrix(kind):
    layer, x = {
        "linear": (nn.Linear(9, 3, bias=False), torch.randn(1, 9)),
        "stock convolution": (nn.Conv2d(1, 3, 3, bias=False), torch.randn(1, 1, 3, 3)),
        "our convolution": (mc.models.convolution.Conv3x3(1, 3, 2), torch.randn(1, 1, 2, 2)),
    }[kind]
    f, label = Network(nn.Sequential(layer, nn.Flatten())), torch.tensor([1])
    error = (f.model(x).softmax(1) - F.one_hot(label, 3))[0]
    inputs = F.pad(x.flatten(), (0, 9 - x.numel()))
    factors = [torch.outer(v, v) + 0.1 * torch.eye(len(v)) for v in (inputs, error)]
    assert_close(log_det_curvature(f, f.weights, x, 0.01, label), torch.kron(*factors).logdet())


def test_the_curvatures_gradient_matches_finite_differences():
    f = Network(nn.Sequential(nn.Linear(4, 3), nn.Tanh(), nn.Linear(3, 3)).double())
    x, y, _ = points()

    def log_det(*weights):
        return log_det_curvature(f, dict(zip(f.weights, weights, strict=True)), x.double(), 0.01, y)

    assert torch.autograd.gradcheck(log_det, [*f.weights.values()])


def test_llama_without_eta_is_maml():
    model, episode = mc.models.Conv4(3, 4, size=16), pictures().sample(1).task(0)
    maml, without, with_eta = (
        torch.autograd.grad(each.outcome(episode).objective, [*model.parameters()])
        for each in (mc.MAML(model), mc.LLAMA(model, eta=0), mc.LLAMA(model, eta=0.01))
    )
    assert_close(without, maml)
    assert not torch.allclose(with_eta[0], maml[0])


@pytest.mark.parametrize("name", ["TransferLearning", "NearestNeighbours"])
def test_pretraining_learns_the_classes_behind_the_labels(name):
    learner, episode = build(name), pictures().sample(1).task(0)
    learner.classifier.weight.data.zero_()
    learner.classifier.bias.data = (bias := torch.randn(CLASSES))
    expected = -bias.log_softmax(0)[episode.classes].mean()
    assert_close(learner.outcome(episode).objective, expected)


def test_fine_tuning_is_sgd_from_a_head_that_stays_zero():
    learner = build("TransferLearning")
    mc.meta_train(learner, pictures(), 3, 2, device="cpu", progress=False)
    x, y, *_ = pictures().sample(1).task(0)
    ours, model = learner.adapt(x, y)(x), learner.model
    assert not model.head.weight.any()
    optimizer = torch.optim.SGD(model.parameters(), 0.5)
    for _ in range(3):
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
    assert_close(ours, model(x), atol=1e-4, rtol=1e-4)


def test_a_graphs_edges_are_those_of_all_ordered_pairs_however_queries_are_grouped(monkeypatch):
    torch.manual_seed(0)
    learner, x = mc.GraphNetwork(torch.nn.Flatten(), 3, 4, features=6), torch.randn(11, 6)
    nodes, layer = torch.randn(2, 5, 9), learner.hidden[0]
    scores = layer.affinity((nodes[:, :, None] - nodes[:, None]).abs())[..., 0]
    expected = (scores + torch.full([5], -torch.inf).diag()).softmax(-1)
    torch.testing.assert_close(layer.edges(nodes), expected)
    torch.testing.assert_close(layer.edges(nodes, rows=1), expected[:, :1])
    predict = learner.adapt(x[:6], torch.arange(6) % 3)
    together = predict(x[6:])
    monkeypatch.setattr("metacourse.learners.graph.EDGES_AT_ONCE", 1)
    torch.testing.assert_close(predict(x[6:]), together)
