import shutil

import pytest
import torch
from torch import nn

import metacourse as mc
from metacourse.training.description import fingerprint
from tests.references import assert_same, blobs, small_learner, weights_of

needs_compiler = pytest.mark.skipif(
    not any(map(shutil.which, ["g++", "clang++", "cl"])), reason="compile=True needs a C++ compiler"
)


@needs_compiler
def test_compiled_training_matches_eager_training_and_repeats_itself():
    def train(compile):
        torch.manual_seed(0)
        learner = mc.MAML(mc.models.Conv4(3, filters=4, size=10), 0.3).double()
        tasks = blobs((1, 10, 10))
        history = mc.meta_train(learner, tasks, 3, 6, mc.Entropy(0.5), compile=compile)
        return weights_of(learner), history.objective

    threads, compiled = torch.get_num_threads(), train(True)
    assert torch.get_num_threads() == threads
    torch.testing.assert_close(compiled, train(False), rtol=1e-6, atol=1e-6)
    assert_same(train(True), compiled)


@needs_compiler
def test_compiled_dropout_follows_the_seed():
    def losses():
        return mc.meta_train(small_learner(), blobs(), 3, 4, compile=True).loss

    assert_same(losses(), losses())


def test_a_model_that_vmap_rejects_cannot_be_compiled():
    class Branching(nn.Linear):
        def forward(self, x):
            return super().forward(x if x.sum() > 0 else -x)

    with pytest.raises(ValueError, match="compile=True needs a model that vmap accepts"):
        mc.meta_train(mc.MAML(Branching(6, 3)), blobs(), 1, 2, compile=True)


def test_a_program_is_reused_only_for_the_same_computation():
    def key(regularizer=None, **settings):
        return fingerprint(mc.MAML(mc.models.MLP(), **settings), regularizer)

    assert key() == key()
    others = [key(inner_lr=0.5), key(first_order=True), key(mc.Entropy(1)), key(mc.Entropy(2))]
    assert len({key(), *others}) == 5
    assert key(loss=lambda predictions, labels: predictions.sum()) is None
    assert key(loss=nn.CrossEntropyLoss(label_smoothing=0.1)) is None
