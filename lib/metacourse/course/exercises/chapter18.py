"""Checks for chapter 18, natural images."""

import torch

from metacourse.course.exercise import Answer, checker, expect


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


@checker("fade")
def check_fade(fade: Answer) -> None:
    images = torch.rand(2, 3, 4, 4)
    grey = images.mean(1, keepdim=True)
    mistakes = {
        "A strength of 0 must leave the images as they are.": images.lerp(grey, 0.75),
        "That averages over the images. The channels are axis 1.": images.lerp(
            images.mean(0), 0.25
        ),
    }
    expect(fade(images, 0.25), images.lerp(grey, 0.25), mistakes)
