"""Write the repository's address into every Colab badge and set-up cell."""

import argparse
import json
import subprocess
from pathlib import Path

from tools import pairs
from tools.colab import Address, stamp_cells, stamp_readme

ADDRESS_FILE = "tools/address.json"


def read_address(root: Path = pairs.ROOT) -> Address | None:
    """The address that was last stamped, if any."""
    fields = json.loads((root / ADDRESS_FILE).read_text(encoding="utf-8"))
    return Address(**fields) if fields else None


def stamp(address: Address | None, root: Path = pairs.ROOT) -> None:
    """Record `address`, and rewrite the README and both files of each chapter. Outputs stay."""
    readme = root / "README.md"
    readme_text = stamp_readme(readme.read_text(encoding="utf-8"), address)
    notebooks = {chapter: pairs.read_pair(chapter) for chapter in pairs.find_chapters(root=root)}
    for chapter, notebook in notebooks.items():
        stamp_cells(notebook, chapter.stem, address)
    # Nothing is written until every chapter has proved sound.
    for chapter, notebook in notebooks.items():
        pairs.write_source(chapter, notebook)
        pairs.write_stored(chapter, pairs.read_pair(chapter))
    pairs.write_text(readme, readme_text)
    pairs.write_text(root / ADDRESS_FILE, json.dumps(address._asdict() if address else {}) + "\n")


def _origin() -> str:
    command = ["git", "config", "--get", "remote.origin.url"]
    remote = subprocess.run(command, cwd=pairs.ROOT, capture_output=True, text=True).stdout.strip()
    if not remote:
        raise ValueError("There is no git remote called origin. Give the address with --url.")
    return remote


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.stamp", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--url", help="the repository's address (default: the remote origin)")
    source.add_argument("--clear", action="store_true", help="go back to having no address")
    parser.add_argument("--tag", default="main", help="a tag or a branch (default: main)")
    options = parser.parse_args()
    try:
        address = None if options.clear else Address.parse(options.url or _origin(), options.tag)
        stamp(address)
    except ValueError as error:
        parser.error(str(error))
    print(f"Stamped {address.url} at {address.tag}." if address else "Cleared the address.")


if __name__ == "__main__":
    main()
