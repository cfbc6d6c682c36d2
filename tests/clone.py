"""A fresh git clone of the course, for the tests that start where a new user does."""

import subprocess
from pathlib import Path

from tools.pairs import ROOT

CONTENTS = ".gitattributes .gitignore LICENSE README.md chapters data lib pyproject.toml tools"


def fresh_clone(folder: Path) -> Path:
    """Clone the working tree as it is now, committed or not, to `folder`/course."""
    origin, clone = folder / "origin.git", folder / "course"

    def git(*arguments):
        settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
        options = [word for setting in settings for word in ("-c", setting)]
        subprocess.run(["git", *options, *arguments], cwd=ROOT, check=True)

    working_tree = [f"--git-dir={origin}", f"--work-tree={ROOT}"]
    git("init", "--quiet", "--bare", "--initial-branch=main", origin)
    git(*working_tree, "add", *CONTENTS.split())
    git(*working_tree, "commit", "--quiet", "--message=The working tree")
    git("clone", "--quiet", origin, clone)
    return clone
