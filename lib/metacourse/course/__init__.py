"""What the chapters share: plots, widgets and checked exercises."""

from metacourse.course import exercises, plots
from metacourse.course.exercise import check
from metacourse.course.style import colour, use_style
from metacourse.course.widgets import choice, explore, slider

__all__ = ["check", "choice", "colour", "exercises", "explore", "plots", "slider", "use_style"]
