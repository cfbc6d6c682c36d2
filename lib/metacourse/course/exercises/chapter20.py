"""Checks for chapter 20, your own data."""

import torch

from metacourse.course.exercise import Answer, checker, expect


@checker("selective")
def check_selective(selective: Answer) -> None:
    probabilities = torch.tensor([0.9, 0.5, 0.75, 0.25, 1.0, 0.8, 0.6, 0.7])
    right = torch.tensor([1, 0, 1, 1, 1, 0, 0, 0]).bool()
    mistakes = {
        "Keep an answer that is exactly at the threshold too.": (3 / 8, 2 / 3),
        "The accuracy is among the kept answers, not among all.": (0.5, 3 / 8),
        "The share that is kept comes first.": (0.75, 0.5),
    }
    expect(selective(probabilities, right, 0.75), (0.5, 0.75), mistakes)


@checker("training-rows")
def check_training_rows(training_rows: Answer) -> None:
    labels = torch.tensor([7, 1, 9, 4, 1, 7, 4, 9])
    mistakes = {
        "Those are the held-out rows. Return the others.": labels < 7,
        "The labels have gaps, so the first two are not 0 and 1.": labels > 1,
        "That holds out rows, and leaves their classes in training.": torch.arange(8) >= 2,
    }
    expect(training_rows(labels, 2), labels >= 7, mistakes)
