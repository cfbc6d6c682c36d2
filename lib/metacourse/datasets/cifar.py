"""CIFAR-100 (Krizhevsky 2009), read by torchvision, as a stand-in for mini-ImageNet."""

import tempfile

import numpy as np

from metacourse.datasets.download import DataUnavailable, fetch
from metacourse.datasets.photos import Photos, decoded_once

SIDE = 32


def read_cifar100(may_download: bool = True) -> Photos:
    """All 600 images of each class, downloaded if they are missing (169 MB)."""
    from torchvision.datasets import CIFAR100, utils  # slow to import

    archive = fetch("cifar100", CIFAR100.url, f"md5:{CIFAR100.tgz_md5}", may_download)

    def decode() -> Photos:
        # It holds pickles, so nothing is unpacked but the very file that torchvision knows.
        if not utils.check_integrity(archive, CIFAR100.tgz_md5):
            raise DataUnavailable(f"{archive} is not the original CIFAR-100", "Delete it.")
        with tempfile.TemporaryDirectory() as folder:
            utils.extract_archive(archive, folder)
            halves = [CIFAR100(folder, train) for train in (True, False)]
        labels = np.concatenate([half.targets for half in halves])
        images = np.concatenate([half.data for half in halves]).transpose(0, 3, 1, 2)
        images = np.ascontiguousarray(images[np.argsort(labels, kind="stable")])
        return Photos(tuple(halves[0].classes), images, np.bincount(labels), np.array([]))

    return decoded_once("cifar100", SIDE, [archive], decode)
