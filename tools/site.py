"""Build the chapters, with their stored outputs, and the manual into a static site."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from tools import pairs

SETTINGS = Path(__file__).with_name("site_settings")
MARK = ".buildinfo"  # which Sphinx leaves in each site


def build(target: Path) -> None:
    """Any warning, such as one of a broken link, fails the build and leaves `target` as it was."""
    if target.exists() and any(target.iterdir()) and not (target / MARK).exists():
        raise ValueError(f"{target} holds something other than a site. Name another folder.")
    if (target / ".git").exists():
        raise ValueError(f"{target} is a git checkout, and a build would replace all of it.")
    with tempfile.TemporaryDirectory() as scratch:
        source, site = Path(scratch, "source"), Path(scratch, "site")
        _gather(source)
        options = ["--quiet", "--fail-on-warning", f"--doctree-dir={scratch}/trees"]
        # In a process of its own, since autodoc rewrites the signatures of what it documents.
        command = [sys.executable, "-m", "sphinx", *options, f"--conf-dir={SETTINGS}"]
        if subprocess.run([*command, source, site]).returncode:
            raise ValueError("The site was not built: see the warnings above.")
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(site, target)


def _gather(source: Path) -> None:
    shutil.copytree(pairs.ROOT / "docs", source / "docs")
    for path in (pairs.ROOT / "CHANGELOG.md", pairs.ROOT / "LICENSE", SETTINGS / "reference.rst"):
        shutil.copy(path, source)
    (source / "chapters").mkdir()
    for chapter in pairs.find_chapters():
        notebook = pairs.read_stored(chapter)
        notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "python"}
        notebook.cells = [
            x for x in notebook.cells if pairs.SET_UP not in x.metadata.get("tags", [])
        ]
        nbformat.write(notebook, source / "chapters" / f"{chapter.stem}.ipynb")
    readme = (pairs.ROOT / "README.md").read_text(encoding="utf-8")
    manual = re.findall(r"^\| \[.+?\]\((docs/[\w-]+)\.md\)", readme, re.MULTILINE)
    menus = _menu("Chapters", ["chapters/*"]) + _menu("Manual", [*manual, "reference", "CHANGELOG"])
    pairs.write_text(source / "index.md", readme + menus)


def _menu(caption: str, pages: list[str]) -> str:
    return "\n".join(
        ["\n```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```\n"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.site", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/site"))
    folder = parser.parse_args().folder
    try:
        build(folder)
    except (OSError, ValueError) as error:
        raise SystemExit(str(error)) from error
    print(f"Open {folder / 'index.html'}.")


if __name__ == "__main__":
    main()
