"""The files that ship with the library: checkpoints and recorded results."""

from pathlib import Path


def shipped_path(*parts: str) -> Path:
    """The path of a file under `data/`, such as `shipped_path("results", "a.json")`."""
    package = Path(__file__).resolve().parent
    # A wheel carries data/ inside the package; a checkout keeps it beside lib/.
    home = package if (package / "data").is_dir() else package.parent.parent
    return home.joinpath("data", *parts)
