"""Naming new images from a folder of a few examples for each class."""

from metacourse.classifying.answers import Answer, answer_each, classify

__all__ = ["Answer", "answer_each", "classify"]
