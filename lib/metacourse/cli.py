"""The `metacourse` command."""

import argparse
import sys
from collections.abc import Sequence

from metacourse.datasets import DataUnavailable, fetch_omniglot, read_omniglot


def _download_omniglot() -> str:
    characters = read_omniglot()  # reading downloads what is missing, and checks the contents
    folders = sorted({str(source.parent) for source in fetch_omniglot().values()})
    return f"{len(characters.names):,} characters in {' and '.join(folders)}"


DOWNLOADS = {"omniglot": _download_omniglot}


def _download(arguments: argparse.Namespace) -> None:
    for name in arguments.names:
        if name not in DOWNLOADS:
            raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(DOWNLOADS)}.")
    for name in arguments.names or DOWNLOADS:
        print(f"{name}: {DOWNLOADS[name]()}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="metacourse", description="A course on meta-learning.")
    commands = parser.add_subparsers(dest="command", required=True)

    download = commands.add_parser(
        "download",
        help="download and check data sets",
        description="Download missing data sets to METACOURSE_DATA, or to your cache folder if "
        "that is unset or read-only, and check their contents.",
    )
    download.add_argument(
        "names", nargs="*", metavar="NAME", help=f"{', '.join(DOWNLOADS)} (default: all)"
    )
    download.set_defaults(run=_download)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except (DataUnavailable, OSError, ValueError) as error:
        print(f"metacourse: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("metacourse: interrupted", file=sys.stderr)
        return 130
    return 0
