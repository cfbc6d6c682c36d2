"""The input check that the image networks share."""

from torch import Tensor


def check_images(network: str, images: Tensor, channels: int, size: int) -> None:
    """Refuse anything but a batch of floating-point images of the network's size."""
    if images.shape[1:] != (channels, size, size):
        given = "×".join(map(str, images.shape))
        raise ValueError(
            f"This {network} takes images of shape N×{channels}×{size}×{size}, but got {given}. "
            f"Reshape them, or build it with other channels= and size=."
        )
    if not images.is_floating_point():
        raise ValueError(f"{network} takes floating-point images in 0..1, not {images.dtype}.")
