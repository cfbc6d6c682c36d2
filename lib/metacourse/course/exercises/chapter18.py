"""Checks for chapter 18, natural images."""

import torch

from metacourse.course.exercise import Answer, checker, expect, require


@checker("draw-images")
def check_draw_images(draw_images: Answer) -> None:
    stored, rows = torch.randint(256, (6, 4, 4, 3), dtype=torch.uint8), torch.tensor([4, 1])
    right = stored[rows].movedim(-1, 1) / 255
    mistakes = {
        "The shape is right but the pixels are scrambled: reshaping moves no axis.": (
            stored[rows].reshape(2, 3, 4, 4) / 255
        ),
        "Height and width have changed places.": right.mT,
        "Scale the pixels to 0..1.": right * 255,
    }
    expect(draw_images(stored, rows), right, mistakes)


@checker("expose")
def check_expose(expose: Answer) -> None:
    images = torch.rand(3, 3, 32, 32) * torch.tensor([1, 0.1, 0])[:, None, None, None]
    images[:2, 0] += 0.3

    def over(*axes: int) -> torch.Tensor:
        spread, mean = torch.std_mean(images, axes, keepdim=True)
        return (images - mean) / (spread + 1e-6)

    result = expose(images)
    require(not torch.as_tensor(result).isnan().any(), "A blank image divides 0 by 0. Add 1e-6.")
    mistakes = {
        "That measures all images together, so each depends on the others.": over(0, 1, 2, 3),
        "That is batch norm: each image depends on the others.": over(0, 2, 3),
        "That measures each channel apart, and so loses the image's colour.": over(2, 3),
    }
    expect(result, over(1, 2, 3), mistakes, tolerance=1e-3)
