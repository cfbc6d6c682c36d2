"""Every method at a tiny size, for 3-way 2-shot tasks on 16-pixel images."""

import torch

import metacourse as mc
from metacourse.models import Conv4, Encoder, LeakyConv4, ResNet

WAYS, SHOTS, CLASSES = 3, 2, 8


def encoder(**options):
    return Encoder(4, size=16, **{"halvings": 3} | options)


def classifier():
    return Conv4(WAYS, 4, size=16)


METHODS = {
    "TransferLearning": lambda: mc.TransferLearning(classifier(), CLASSES, 0.5, 3),
    "NearestNeighbours": lambda: mc.NearestNeighbours(encoder(), CLASSES),
    "Siamese": lambda: mc.Siamese(encoder()),
    "Matching": lambda: mc.Matching(encoder()),
    "Prototypical": lambda: mc.Prototypical(encoder()),
    "Relation": lambda: mc.Relation(encoder(halvings=2)),
    "GraphNetwork": lambda: mc.GraphNetwork(encoder(), WAYS, 4),
    "MANN": lambda: mc.MANN(encoder(), WAYS, 8, 6, 4, 2),
    "MemoryModule": lambda: mc.MemoryModule(encoder(), 8),
    "MetaNetworks": lambda: mc.MetaNetworks(encoder(), WAYS, 4),
    "SNAIL": lambda: mc.SNAIL(encoder(), WAYS, SHOTS, 4),
    "NeuralStatistician": lambda: mc.NeuralStatistician(encoder(), 4, 2, 8, size=16),
    "LLAMA": lambda: mc.LLAMA(classifier(), eta=1e-3),
    "MAML with ResNet": lambda: mc.MAML(ResNet(WAYS, [4, 6], 2, 1, 16), 0.1),
    "MAML with LeakyConv4": lambda: mc.MAML(LeakyConv4(WAYS, 4, 1, 16), 0.1),
}


def build(name):
    torch.manual_seed(0)
    return METHODS[name]()


def pictures():
    generator = torch.Generator().manual_seed(0)
    centres = torch.rand(CLASSES, 1, 1, 16, 16, generator=generator)
    x = 0.7 * centres + 0.3 * torch.rand(CLASSES, 6, 1, 16, 16, generator=generator)
    return mc.tasks.from_tensors(
        x.flatten(0, 1), torch.arange(CLASSES).repeat_interleave(6), WAYS, SHOTS, 2
    )
