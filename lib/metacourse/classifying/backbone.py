"""A pretrained ResNet-18 with class means, for photos."""

import safetensors.torch
import torch
from torch import Tensor, nn

from metacourse.datasets.download import DataUnavailable, offline
from metacourse.devices import bring_to
from metacourse.learners import Learner, Predictor, one_hot
from metacourse.learners.embedding import cosines, unit

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"  # Apache 2.0
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of its training images
SHARPNESS = 25  # the best 1-shot log loss on mini-ImageNet's validation classes; modest at 5


class PhotoBackbone(nn.Module):
    """Photos to embeddings of length 1. It is frozen, so each is embedded alone."""

    channels, size = 3, 224

    def __init__(self) -> None:
        from torchvision.models import resnet18  # slow to import

        super().__init__()
        with torch.device("meta"):
            self.network = resnet18()
        self.network.load_state_dict(safetensors.torch.load_file(_weights()), assign=True)
        self.network.fc = nn.Identity()
        self.network.to(memory_format=torch.channels_last)
        self.mean, self.spread = (nn.Buffer(torch.tensor(x)[:, None, None]) for x in (MEAN, SPREAD))
        self.requires_grad_(False).eval()

    def forward(self, photos: Tensor) -> Tensor:
        standard = (bring_to(self, photos) - self.mean) / self.spread
        return unit(self.network(standard.contiguous(memory_format=torch.channels_last)))


class ClassMeans(Learner):
    """By cosine, since a distance would favour the classes with more examples."""

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        sums = one_hot(support_y).to(support_x).T @ support_x
        return lambda query_x: SHARPNESS * cosines(query_x, sums)


def _weights() -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # slow to import

    if isinstance(path := try_to_load_from_cache(REPOSITORY, FILE), str):
        return path  # without asking the hub, which can take long with no network
    if offline():
        raise DataUnavailable(f"{REPOSITORY} is missing and METACOURSE_OFFLINE forbids downloads")
    try:
        return hf_hub_download(REPOSITORY, FILE)
    except Exception as error:  # whose class depends on the hub client's version
        raise DataUnavailable(
            f"{REPOSITORY} could not be downloaded from the Hugging Face hub",
            "It is needed once (47 MB). The model `characters` needs no download.",
        ) from error
