"""Why a token got its label: its log odds against the runner-up, split into named parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from fewform.data.advice import NEGLIGIBLE, Explanation, Influence, ranked_reasons
from fewform.data.arrays import Floats
from fewform.data.forms import canonical
from fewform.tag.crf import BOUNDARY, OFFSET_WEIGHT
from fewform.tag.model import TagModel
from fewform.tag.spread import pattern_scores
from fewform.tag.state import TrainingState
from fewform.words.features import (
    FOLDED,
    FOR_TAGS,
    NO_CLASS,
    PLACES,
    pair_keys,
)
from fewform.words.spelling import describe

_PROTOTYPES_SHOWN = 5
_TINY = 1e-30
_USE = "words used like it"
_FEATURE_MEANINGS = {
    "first round": "likeness to the prototypes",
    "words in its classes": _USE,
    "words' context": _USE,
    "words' company": _USE,
    "context's lead": _USE,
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
    position = range(len(words))[position]
    posterior, token = model.posteriors(words)[position], words[position]
    (words,) = model.casing.calmed([words])
    (word,), (row,), (scores,) = model.described([words[position]])
    ranked = [k for k in np.lexsort((-scores, -posterior)).tolist() if scores[k] > -np.inf]
    best, names, limit = ranked[0], model.labels, _limit(state, word)
    confidence = float(model.confidences(np.minimum(1.0, posterior, dtype=np.float64))[best])
    if len(ranked) == 1:
        return Explanation(token, names[best], confidence, None, limit, [], [])

    pair, prototypes = [best, ranked[1]], []
    if state.space and 0 <= row < len(state.space.groups) and state.spread.features:
        prototypes = _influences(state, row, pair)
    weights = _word_parts(model, state, canonical(words[position]), row, pair, _lead(scores, pair))
    if model.crf:
        for cause, values in _feature_parts(model, words, position):
            weights[cause] = weights.get(cause, 0) + _lead(values, pair)
    odds = float(np.log(posterior[pair[0]] + _TINY) - np.log(posterior[pair[1]] + _TINY))
    rest = "the labels around it" if model.crf else "its neighbours in this sentence"
    weights[rest] = odds - sum(weights.values())
    reasons = ranked_reasons(weights)
    return Explanation(token, names[best], confidence, names[pair[1]], limit, reasons, prototypes)


def _word_parts(
    model: TagModel, state: TrainingState, word: str, row: int, pair: list[int], lead: float
) -> dict[str, float]:
    """They add up to `lead`, which is that of the word's scores as the model has them."""
    size, share = len(state.space.groups) if state.space else 0, OFFSET_WEIGHT if model.crf else 1
    if 0 <= row < size and state.spread.features:
        parts, rest = _spread_parts(state, row, pair), ""
    elif row < 0 or state.space is None or model.crf:
        parts = {cause: _lead(values, pair) for cause, values in model.guess_parts(word).items()}
        rest = "the word itself, and the prototypes it resembles" * (state.space is None)
    else:
        parts, rest = {}, "the word's own scores"
    parts = {cause: share * weight for cause, weight in parts.items()}
    if model.crf:
        rest = _USE
    elif parts and 0 <= row < size and row in state.evidence.tallied:
        tallies = state.evidence.tallies[state.evidence.tallied == row][0]
        counts = (f"{tallies[k]:.0f}× {model.labels[k]}" for k in pair)
        rest = "labelled sentences: " + ", ".join(counts)
    if rest:
        parts[rest] = parts.get(rest, 0) + lead - sum(parts.values())
    return parts


def _feature_parts(
    model: TagModel, words: Sequence[str], position: int
) -> Iterator[tuple[str, Floats]]:
    """What each sparse feature of the CRF adds to the token's scores, with its name."""
    assert model.crf
    places = [position + place for place in PLACES]
    tokens = [words[i] if 0 <= i < len(words) else BOUNDARY for i in places]
    forms, rows, scores = model.described(tokens)
    classes = model.crf.classes_of(rows, scores)
    classes[[token == BOUNDARY for token in tokens]] = NO_CLASS
    keys = FOR_TAGS.keys(forms, classes[:, :-1])
    for column, (place, template) in enumerate(FOR_TAGS.columns):
        row = PLACES.index(place)
        cause = _neighbour(tokens[row], place) if place else _own_feature(template, tokens[0])
        yield cause, model.crf.scores(keys[row, column].reshape(1, 1))[0]
    windows = np.arange(len(PLACES), dtype=np.int32)[None]
    pairs = pair_keys(np.column_stack([keys[:, FOLDED], model.label_keys[classes[:, -1]]]), windows)
    before, after = (f"{tokens[1] or '^'} {tokens[0]}", f"{tokens[0]} {tokens[2] or '$'}")
    for text, values in zip([before, after] * 2, model.crf.scores(pairs.T), strict=True):
        yield f"the pair {text!r}", values


def _own_feature(column: str, word: str) -> str:
    if column.startswith(("prefix", "suffix")):
        return describe(column, word)
    if column.startswith(("inside", "stem")):
        return "its stem and inner letters"
    if column in ("folded", "written"):
        return "this word in labelled sentences"
    return describe("shape", word) if column in ("outline", "use") else _USE


def _neighbour(token: str, place: int) -> str:
    side = "before" if place < 0 else "after"
    if token == BOUNDARY:
        return f"the sentence's {'start' if place < 0 else 'end'}"
    return (
        f"the word {side}, {token!r}" if abs(place) == 1 else f"the second word {side}, {token!r}"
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
    network = state.scorer.networks[-1]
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
