"""Why a token got its label: its log odds against the runner-up, split into named parts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fewform.data.advice import NEGLIGIBLE, Explanation, Influence, ranked_reasons
from fewform.data.arrays import Floats
from fewform.data.forms import canonical
from fewform.nn.network import fitted_networks
from fewform.tag.model import TagModel
from fewform.tag.spread import pattern_scores
from fewform.tag.state import TrainingState

_PROTOTYPES_SHOWN = 5
_TINY = 1e-30
_FEATURE_MEANINGS = {
    "first round": "likeness to the prototypes",
    "words in its classes": "words used like it",
    "words' context": "words used like it",
    "words' company": "words used like it",
    "context's lead": "words used like it",
    "words' suffix": "words that end like it",
    "words' paradigm": "the affixes that it takes",
    "words' alternation": "the affixes that it takes",
    "its twins": "the same word in another case",
    "labels before": "the labels usually before it",
    "labels after": "the labels usually after it",
}
_SIZES = "how common the labels are among words like it"


def explain(
    model: TagModel, state: TrainingState, words: Sequence[str], position: int
) -> Explanation:
    posterior = model.posteriors(words)[position]
    word = canonical(words[position])
    row = model.index.get(word)
    parts = (
        model.guess_parts(word)
        if row is None
        else {"the word's own scores": model.word_scores[row]}
    )
    scores = np.sum(list(parts.values()), axis=0)
    ranked = [k for k in np.lexsort((-scores, -posterior)).tolist() if scores[k] > -np.inf]
    best, names, limit = ranked[0], model.labels, _limit(state, word)
    confidence = float(model.confidences(np.minimum(1.0, posterior, dtype=np.float64))[best])
    if len(ranked) == 1:
        return Explanation(words[position], names[best], confidence, None, limit, [], [])

    pair = [best, ranked[1]]
    weights = {cause: _lead(values, pair) for cause, values in parts.items()}
    own, prototypes = sum(weights.values()), []
    if row is not None and state.space and row < len(state.space.groups) and state.spread.features:
        weights, prototypes = _spread_parts(state, row, pair), _influences(state, row, pair)
        if row in state.evidence.tallied:
            tallies = state.evidence.tallies[state.evidence.tallied == row][0]
            cause = "labelled sentences: " + ", ".join(
                f"{tallies[k]:.0f}× {names[k]}" for k in pair
            )
            weights[cause] = own - sum(weights.values())
        own = sum(weights.values())
    elif row is not None and state.space is None:
        spelt = {cause: _lead(values, pair) for cause, values in model.guess_parts(word).items()}
        weights = spelt | {
            "the word itself, and the prototypes it resembles": own - sum(spelt.values())
        }
    odds = float(np.log(posterior[pair[0]] + _TINY) - np.log(posterior[pair[1]] + _TINY))
    weights["its neighbours in this sentence"] = odds - own
    reasons = ranked_reasons(weights)
    return Explanation(
        words[position], names[best], confidence, names[pair[1]], limit, reasons, prototypes
    )


def _limit(state: TrainingState, word: str) -> str | None:
    knowledge = state.knowledge
    if word in knowledge.dictionary:
        return "the dictionary allows " + ", ".join(knowledge.dictionary[word])
    listed = [label.name for label in knowledge.prototypes.labels.values() if word in label.words]
    return "it is a prototype of " + ", ".join(listed) if listed else None


def _spread_parts(state: TrainingState, row: int, pair: list[int]) -> dict[str, float]:
    """The network is linear around one word and label, so each feature's part is exact."""
    assert state.space and state.spread.features
    network = fitted_networks("tag")[-1]
    names, features = state.spread.features.arrays(slice(row, row + 1))
    active = network.hidden(features)[:, pair, 0] != 0
    slopes = network.weights["pairs"] @ (network.weights["output"][:, None] * active)
    weights: defaultdict[str, float] = defaultdict(float)
    for name, part in zip(names["pairs"], slopes * features["pairs"][:, pair, 0], strict=True):
        if name in _FEATURE_MEANINGS:
            weights[_FEATURE_MEANINGS[name]] += float(part[0] - part[1])
    if state.evidence.patterns:
        weights["a pattern in the list"] = _lead(
            pattern_scores(state.space, state.evidence, slice(row, row + 1))[0], pair
        )
    if state.spread.pretrained is not None:
        weights["its pretrained vector"] = _lead(state.spread.pretrained[row], pair)
    if state.spread.unvoted is not None:
        change = state.spread.scores[row] - state.spread.unvoted[row]
        weights["its translations, and those of words like it"] = _lead(change, pair)
    weights[_SIZES] = _lead(state.spread.scores[row], pair) - sum(weights.values())
    return dict(weights)


def _influences(state: TrainingState, row: int, pair: list[int]) -> list[Influence]:
    regression = state.spread.regression
    assert state.space and regression
    # The regression's scores are a weighted sum of the examples' labels; these are the weights.
    shares = np.linalg.solve(regression.gram, regression.kernel(slice(row, row + 1))[:, 0])
    weights = shares * (regression.targets[:, pair[0]] - regression.targets[:, pair[1]])
    return [
        Influence(
            state.space.lexicon.words[regression.examples[i]],
            state.evidence.labels[pair[int(weights[i] < 0)]],
            float(weights[i]),
        )
        for i in np.argsort(-np.abs(weights), kind="stable")[:_PROTOTYPES_SHOWN]
        if shares[i] > 0 and abs(weights[i]) >= NEGLIGIBLE
    ]


def _lead(scores: Floats, pair: list[int]) -> float:
    return float(scores[pair[0]] - scores[pair[1]])
