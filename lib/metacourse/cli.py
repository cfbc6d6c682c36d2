"""The `metacourse` command."""

import argparse
import json
import re
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from metacourse import studies
from metacourse.classifying import answer_each
from metacourse.datasets import (
    DataUnavailable,
    fetch_clinc150,
    fetch_omniglot,
    read_awa2,
    read_clinc150,
    read_omniglot,
)
from metacourse.datasets.cifar import read_cifar100
from metacourse.datasets.download import copy_from_cache
from metacourse.studies.definition import shipped_studies


def _download_omniglot() -> str:
    characters = read_omniglot()  # reading downloads what is missing, and checks the contents
    folders = sorted({str(source.parent) for source in fetch_omniglot().values()})
    return f"{len(characters.names):,} characters in {' and '.join(folders)}"


def _download_clinc150() -> str:
    return f"{len(read_clinc150())} domains in {fetch_clinc150()[0].parent}"


def _download_awa2() -> str:
    return f"the features of {len(read_awa2().labels):,} images"


def _download_cifar100() -> str:
    return f"{len(read_cifar100().images):,} images"


DOWNLOADS = {  # each set's folder, and what fills it
    "cifar100": ("cifar100", _download_cifar100),
    "omniglot": ("omniglot", _download_omniglot),
    "clinc150": ("clinc150", _download_clinc150),
    "awa2": ("awa", _download_awa2),
}
FOR_CHAPTERS = ("omniglot", "clinc150")


def _download(arguments: argparse.Namespace) -> None:
    for name in arguments.names:
        if name not in DOWNLOADS:
            raise ValueError(f"There is no data set {name!r}. Choose from: {', '.join(DOWNLOADS)}.")
    for name in arguments.names or FOR_CHAPTERS:
        folder, fill = DOWNLOADS[name]
        copy_from_cache(folder)
        print(f"{name}: {fill()}")


def _study(arguments: argparse.Namespace) -> None:
    own: dict[str, object] = {}
    for path in arguments.own:
        sys.path.insert(0, str(path.resolve().parent))  # as for a script: it may import neighbours
        own |= {k: v for k, v in runpy.run_path(str(path)).items() if not k.startswith("_")}
    names = "folder", "methods", "workers", "device", "compile", "scheduler"
    options = {name: vars(arguments)[name] for name in names}
    print(studies.run(arguments.study, own=own, **options))


def _classify(arguments: argparse.Namespace) -> None:
    answers = answer_each(arguments.examples, arguments.images, arguments.model, arguments.device)
    if arguments.json:
        rows = [
            {"path": str(path), "class": label, "probability": round(probability, 4)}
            for path, label, probability in answers
        ]
        print(json.dumps(rows, indent=1))
        return
    for path, label, probability in answers:
        print(_one_cell(str(path)), _one_cell(label), f"{probability:.4f}", sep="\t")


def _one_cell(text: str) -> str:
    """Text that keeps to its column, and that a spreadsheet will not take for a formula."""
    shown = re.sub(r"[\x00-\x1f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
    return "'" * shown.startswith(("=", "+", "-", "@")) + shown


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
        "names",
        nargs="*",
        metavar="NAME",
        help=f"{', '.join(DOWNLOADS)} (default: the chapters' two)",
    )
    download.set_defaults(run=_download)

    study = commands.add_parser(
        "study",
        help="tune and compare methods over seeds",
        description="Run a study and print its results. Run it again to resume.",
    )
    study.add_argument(
        "study", metavar="NAME_OR_FILE", help=f"a TOML file, or {', '.join(shipped_studies())}"
    )
    study.add_argument("--folder", help="where runs are stored (default: study-results/NAME)")
    study.add_argument(
        "--method",
        action="append",
        dest="methods",
        metavar="NAME",
        help="run only this method; may be repeated (default: all)",
    )
    study.add_argument(
        "--own",
        action="append",
        default=[],
        type=Path,
        metavar="FILE.py",
        help="run this Python file, and let the study use the names that it defines",
    )
    study.add_argument("--workers", type=int, help="processes (default: one a GPU, or one a core)")
    study.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if present)")
    study.add_argument(
        "--compile", action=argparse.BooleanOptionalAction, help="(default: when it saves time)"
    )
    study.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    study.set_defaults(run=_study)

    classify = commands.add_parser(
        "classify",
        help="name images from a few examples of each class",
        description="Print each image's path, class and probability, separated by tabs.",
    )
    classify.add_argument("examples", metavar="EXAMPLES_FOLDER", help="a subfolder for each class")
    classify.add_argument("images", nargs="+", metavar="IMAGE", help="a file, or a folder of them")
    classify.add_argument(
        "--model", default="photos", help="photos (the default), characters, or a checkpoint's path"
    )
    classify.add_argument("--json", action="store_true", help="print one JSON list instead")
    classify.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if present)")
    classify.set_defaults(run=_classify)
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
