"""The check of every exercise, one module a chapter. Importing a module registers its checks."""

from metacourse.course.exercises import chapter01, chapter02, chapter03

__all__ = ["chapter01", "chapter02", "chapter03"]
