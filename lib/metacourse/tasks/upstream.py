"""What an assistant's earlier stages would hand to its ranker: a short list of scored intents."""

from typing import NamedTuple

import numpy as np

from metacourse.datasets.clinc import Utterances

CANDIDATES = 6
FITTED_ON, REQUESTS = 5, 40  # utterances of each intent: its last few, and its first
SEMANTIC, ATTRIBUTES, YES_OR_NO = 12, 110, 40
TRAITS = 4


class Shortlists(NamedTuple):
    """Requests whose true intent made the list. Candidates are in the upstream models' order."""

    texts: np.ndarray  # requests
    domains: np.ndarray  # requests
    intents: np.ndarray  # requests × candidates
    grades: np.ndarray  # 2 for the true intent, 1 for another of its domain, and otherwise 0
    features: np.ndarray  # requests × candidates × (semantic features, then attributes)
    asked: int  # requests before those with a hopeless list were left out


def make_shortlists(utterances: Utterances) -> Shortlists:
    by_intent = [(d, i, own) for d, intents in utterances.items() for i, own in intents.items()]
    homes, names = (np.array([each[part] for each in by_intent]) for part in (0, 1))
    texts = np.array([text for *_, own in by_intent for text in own[:REQUESTS]])
    truth = np.arange(len(names)).repeat(REQUESTS)
    scores = _text_scores([t for *_, own in by_intent for t in own[-FITTED_ON:]], names, texts)

    listed = np.argsort(-scores.mean(-1), axis=1, kind="stable")[:, :CANDIDATES]
    scores = np.take_along_axis(scores, listed[..., None], 1)
    grades = (listed == truth[:, None]).astype(int) + (homes[listed] == homes[truth, None])
    lengths = np.log1p(np.char.count(texts, " "))[:, None]
    context = np.broadcast_arrays(1 / np.arange(1, CANDIDATES + 1), lengths - 2)
    semantic = np.dstack([scores / 3, scores - scores.max(1, keepdims=True), *context])
    state = _user_state(np.unique(homes[truth], return_inverse=True)[1], grades == 2)
    fields = texts, homes[truth], names[listed], grades, np.dstack([semantic, state]).astype("f4")
    kept = (grades == 2).any(1)
    return Shortlists._make([*(field[kept] for field in fields), len(texts)])


def _text_scores(known: list[str], names: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """requests × intents × five weak models, each standardised over a request's intents."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    scores = []
    for reader in (TfidfVectorizer(), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))):
        examples, asked = reader.fit_transform(known), reader.transform(texts)
        likeness = (asked @ examples.T).toarray().reshape(len(texts), len(names), FITTED_ON)
        scores += [likeness.mean(-1), likeness.max(-1)]
    scores.append((asked @ reader.transform(np.char.replace(names, "_", " ")).T).toarray())
    stacked = np.dstack(scores)
    return (stacked - stacked.mean(1, keepdims=True)) / (stacked.std(1, keepdims=True) + 1e-3)


def _user_state(domains: np.ndarray, is_true: np.ndarray) -> np.ndarray:
    """Simulated. A few traits of a candidate show through many noisy attributes.

    The true intent's traits are shifted, half in a way that all domains share and half in the
    domain's own way. So there is something to meta-learn, and something to adapt to.
    """
    rng = np.random.default_rng(0)
    shifts = rng.normal(size=(domains.max() + 2, TRAITS))
    shifts /= np.linalg.norm(shifts, axis=1, keepdims=True)
    traits = rng.normal(size=(*is_true.shape, TRAITS))
    traits += is_true[..., None] * (shifts[0] + shifts[1:][domains])[:, None]
    state = traits @ rng.normal(size=(TRAITS, ATTRIBUTES)) / TRAITS**0.5
    state = (state + rng.normal(size=state.shape)) / 2**0.5
    state[..., -YES_OR_NO:] = np.sign(state[..., -YES_OR_NO:])
    return state
