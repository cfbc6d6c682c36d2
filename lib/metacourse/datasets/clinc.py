"""CLINC150 (Larson and others 2019; CC BY 3.0): requests to an assistant, by intent and domain."""

import json
from collections import defaultdict
from pathlib import Path

from metacourse.datasets.download import DataUnavailable, fetch

URL = (
    "https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data"
)
SHA256 = {
    "data_full.json": "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
    "domains.json": "b947b579d3b8e74b06f93b01083d8efaff2888b43a3e362533bd88a6e1211b3a",
}
DOMAINS, INTENTS, UTTERANCES = 10, 15, 150

Utterances = dict[str, dict[str, list[str]]]  # by domain, then by intent


def fetch_clinc150(may_download: bool = True) -> list[Path]:
    return [fetch("clinc150", f"{URL}/{name}", sha, may_download) for name, sha in SHA256.items()]


def read_clinc150(may_download: bool = True) -> Utterances:
    """Each intent's 150 utterances: those of its `train` part, then `val`, then `test`."""
    paths = fetch_clinc150(may_download)
    try:
        parts, domains = (json.loads(path.read_bytes()) for path in paths)
        texts = defaultdict(list)
        for text, intent in parts["train"] + parts["val"] + parts["test"]:
            texts[intent].append(str(text))
        found = {name: {each: texts[each] for each in own} for name, own in domains.items()}
        counts = [[len(own) for own in intents.values()] for intents in found.values()]
        if counts != [[UTTERANCES] * INTENTS] * DOMAINS:
            raise ValueError("it lacks 10 domains of 15 intents with 150 utterances each")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise DataUnavailable(
            f"{paths[0].parent} is not a usable copy of CLINC150: {error}",
            "Move it away and run `metacourse download clinc150`.",
        ) from None
    return found
