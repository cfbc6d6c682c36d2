"""Commands for the course's authors. Run them from the top folder: `python -m tools.NAME`."""
