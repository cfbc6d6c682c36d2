"""The files that ship with the library: checkpoints and recorded results."""

from pathlib import Path


def shipped_path(*parts: str) -> Path:
    """The path of a file under `data/`, such as `shipped_path("results", "a.json")`."""
    package = Path(__file__).resolve().parent
    # A wheel carries data/ inside the package; a checkout keeps it beside lib/.
    home = package if (package / "data").is_dir() else package.parent.parent
    return home.joinpath("data", *parts)


def shipped_file(folder: str, name: str, what: str) -> Path:
    """The file in a folder of `data/` that is called `name`, but for its ending."""
    paths = {path.stem: path for path in shipped_path(folder).glob("[!.]*.*")}
    if name not in paths:
        raise ValueError(f"No {what} is called {name!r}. Choose from {sorted(paths)}.")
    return paths[name]
