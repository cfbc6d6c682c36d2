"""The library's version. The build reads it from here too."""

__version__ = "0.4.0"
