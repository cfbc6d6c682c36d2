"""The text of the badges and set-up cells, which follows from the repository's address."""

import re
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from nbformat import NotebookNode

from tools.pairs import BADGE, SET_UP

_BADGE_IMAGE = "https://colab.research.google.com/assets/colab-badge.svg"
_README_SLOT = re.compile(r"(<!-- colab (\w+) -->).*?(<!-- /colab -->)")

_FROM_GIT = """\
# Installs the course's library where it is missing, as in Colab.
import importlib.util

if importlib.util.find_spec("metacourse") is None:
    %pip install --quiet "metacourse[{extras}] @ git+{address.url}@{address.tag}"
    importlib.invalidate_caches()"""

_FROM_WHEEL = """\
# Installs the course's library where it is missing, as in Colab.
import glob
import importlib.util

if importlib.util.find_spec("metacourse") is None:
    wheel = max(glob.glob("metacourse-*.whl"), default=None)
    if wheel is None:
        raise ModuleNotFoundError(
            "Run `python -m pip wheel --no-deps .` in your copy of the course, upload the "
            "metacourse-*.whl that it makes beside this notebook, and run this cell again."
        )
    %pip install --quiet "{{wheel}}[{extras}]"
    importlib.invalidate_caches()"""


class Address(NamedTuple):
    """Where anyone can install the course from."""

    url: str
    tag: str

    @classmethod
    def parse(cls, remote: str, tag: str) -> Self:
        """The public form of a git remote: https in place of ssh, and no name or password."""
        # git@host:owner/name is git's short way to write ssh://git@host/owner/name.
        parts = urlsplit(re.sub(r"^([^/:]{2,}):(?!//)/?", r"ssh://\1/", remote))
        path = parts.path.rstrip("/")
        if parts.scheme == "file":
            url = f"file://{path}"
        elif parts.scheme in ("https", "ssh") and parts.hostname and path:
            host = parts.netloc.rpartition("@")[2] if parts.scheme == "https" else parts.hostname
            url = f"https://{host.lower()}{path.removesuffix('.git')}"
        else:
            url = ""
        # Both end up in a shell command. The message leaves out the remote, which may hold a token.
        if not re.fullmatch(r"[\w.:/~%-]+", url):
            raise ValueError("The address must look like https://github.com/OWNER/NAME.")
        if not re.fullmatch(r"\w[\w./-]*", tag):
            raise ValueError(f"{tag!r} is not the name of a tag or a branch.")
        return cls(url, tag)


def badge(chapter_name: str, address: Address | None) -> str:
    """A link that opens the chapter in Colab; empty unless it is on GitHub, where Colab looks."""
    if address is None or not address.url.startswith("https://github.com/"):
        return ""
    home = address.url.replace("github.com", "colab.research.google.com/github", 1)
    target = f"{home}/blob/{address.tag}/chapters/{chapter_name}.ipynb"
    return f"[![Open in Colab]({_BADGE_IMAGE})]({target})"


def stamp_cells(notebook: NotebookNode, chapter_name: str, address: Address | None) -> None:
    """Fill in the notebook's badge cell and set-up cell."""
    _tagged(notebook, BADGE, chapter_name).source = (
        badge(chapter_name, address) or "To run this chapter in Colab, upload its `.ipynb` there."
    )
    set_up = _tagged(notebook, SET_UP, chapter_name)
    # The cell's other tags name the extras that this chapter needs beyond what all of them do.
    extras = ",".join(["chapters", *(tag for tag in set_up.metadata.tags if tag != SET_UP)])
    set_up.source = (_FROM_GIT if address else _FROM_WHEEL).format(extras=extras, address=address)


def stamp_readme(text: str, address: Address | None) -> str:
    """Put a badge into each `<!-- colab NN_name --><!-- /colab -->`."""
    return _README_SLOT.sub(lambda slot: slot[1] + badge(slot[2], address) + slot[3], text)


def _tagged(notebook: NotebookNode, tag: str, chapter_name: str) -> NotebookNode:
    cells = [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]
    if len(cells) != 1:
        raise ValueError(f"{chapter_name} needs one cell tagged {tag!r}, and has {len(cells)}.")
    cells[0].metadata.pop("lines_to_next_cell", None)  # jupytext's count for the cell while empty
    return cells[0]
