"""From the noisy labels that links bring, to a score for each word and label.

The surest words of each label stand as its prototypes, and are spread as usual. A softmax
regression on all the linked words then corrects that, allowing that a link may be wrong.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewform.data.arrays import Doubles, Floats
from fewform.data.knowledge import Knowledge
from fewform.data.shapes import Shape
from fewform.nn.lbfgs import minimise
from fewform.runtime.matrices import one_hot, row_sums, softmax
from fewform.tag.evidence import Evidence
from fewform.tag.spread import Spread, spread
from fewform.words.space import WordSpace

_EXAMPLES = 8
_SPREAD_WEIGHT = 0.6
# The more of the text a dictionary covers, the less the links add to it.
_DICTIONARY_TRUST, _FULL_DICTIONARY = 0.6, 0.98
_NOISE = 0.3
_PENALTY, _ITERATIONS = 2.0, 20
_OWN_VOTES, _SHARPNESS = 0.3, 1.4
# A list that names this share of the source's labels says that the language lacks the others.
_NEARLY_ALL, _UNLISTED_PENALTY = 0.75, 3.0
_RATE_POWER, _RATE_PENALTY = 1.2, 0.7
_GROUP_SCALES = {
    "shape": 1.5,
    "folded": 1.0,
    "prefix2": 0.3,
    "prefix4": 0.4,
    "suffix1": 0.7,
    "suffix2": 0.7,
    "suffix3": 0.7,
    "suffix4": 0.5,
}


def spread_votes(
    space: WordSpace, evidence: Evidence, knowledge: Knowledge, workers: int | None
) -> Spread:
    votes, size, labels = knowledge.votes, len(space.groups), evidence.labels
    covered = space.lexicon.counts[evidence.examples].sum() / space.lexicon.counts.sum()
    if knowledge.dictionary and covered > _FULL_DICTIONARY:
        first = spread(space, evidence, workers)
        return replace(first, unvoted=first.scores)
    rows = np.array([space.lexicon.index[word] for word in votes.words], np.int64)
    columns = np.array(list(map(labels.index, votes.labels)))
    counts, chances = np.zeros((size, len(labels)), np.float32), np.zeros((size, 1), np.float32)
    cells = rows[np.array(votes.cells[0], int)], columns[np.array(votes.cells[1], int)]
    counts[cells], chances[rows, 0] = votes.cells[2], votes.chances
    # A label that seldom has links is one that the language expresses otherwise, if at all.
    rates = np.ones(len(labels), np.float32)
    rates[columns] = np.clip(votes.link_rates, 1e-3, 1)
    bias = np.float32(_RATE_PENALTY) * np.log(rates) - _unlisted(space, knowledge, counts, labels)
    links = row_sums(counts)
    reliability = np.minimum((links + 0.6) / (chances + 1), 2) ** 1.4
    is_allowed = np.isfinite(evidence.constrained(counts)[:size])
    shares = _normalised((counts * is_allowed * rates**_RATE_POWER) ** 1.3)

    stakes = counts * shares**6 * reliability * (bias > -_UNLISTED_PENALTY) * (shares > 0.6)
    stakes[evidence.examples] = 0
    best = np.argsort(-stakes, axis=0, kind="stable")[:_EXAMPLES]
    ranks, own = np.nonzero(np.take_along_axis(stakes, best, axis=0) > 0.5)
    examples = np.append(evidence.examples, best[ranks, own]).astype(np.int32)
    targets = np.vstack([evidence.targets, np.eye(len(labels), dtype=np.float32)[own]])
    order = np.argsort(examples)
    first = spread(
        space, replace(evidence, examples=examples[order], targets=targets[order]), workers
    )
    offsets = bias + _SPREAD_WEIGHT * np.log(softmax(first.scores * bool(len(order))) + 0.003)

    weights, taught = np.sqrt(links) * reliability, shares.copy()
    is_settled = (evidence.targets.max(axis=1) == 1) | (row_sums(shares)[evidence.examples, 0] == 0)
    settled = evidence.examples[is_settled]
    taught[settled] = evidence.targets[is_settled]
    weights[settled, 0] = np.sqrt(space.lexicon.counts[settled])
    noise = _NOISE * _normalised(counts.sum(axis=0, keepdims=True)) + np.float32(1e-6)
    guesses = _regression(space, offsets, weights * taught, noise)
    trusted = np.sqrt((1 - _NOISE) * guesses / ((1 - _NOISE) * guesses + noise))
    own_votes = _OWN_VOTES * links**0.6 * reliability * shares * trusted
    scores = _SHARPNESS * np.log(_normalised(guesses + own_votes) + np.float32(1e-4))
    if knowledge.dictionary:
        trust = _DICTIONARY_TRUST + (1 - _DICTIONARY_TRUST) * covered**2
        scores += trust * (np.log(softmax(first.scores) + np.float32(1e-4)) - scores)
    return replace(first, scores=scores.astype(np.float32), unvoted=first.scores)


def _unlisted(space: WordSpace, knowledge: Knowledge, counts: Floats, labels: list[str]) -> Floats:
    """A penalty for each label. Punctuation keeps its label, listed or not."""
    listed = knowledge.prototypes.labels.keys()
    if len(listed & set(knowledge.votes.labels)) < _NEARLY_ALL * len(knowledge.votes.labels):
        return np.zeros(len(labels), np.float32)
    is_unlisted = np.array([label not in listed for label in labels])
    is_unlisted[((space.lexicon.written_shapes == Shape.PUNCTUATION) @ counts).argmax()] = False
    return np.asarray(_UNLISTED_PENALTY * is_unlisted, np.float32)


def _normalised(table: Floats) -> Floats:
    return table / (row_sums(table) + np.float32(1e-20))


def _regression(space: WordSpace, offsets: Floats, targets: Floats, noise: Floats) -> Floats:
    """Maximises Σ targets · log((1 - share of noise) · softmax + noise)."""
    lexicon, labels = space.lexicon, targets.shape[1]
    blocks = [one_hot(lexicon.groups[name]) * scale for name, scale in _GROUP_SCALES.items()]
    spelt = sparse.hstack([*blocks, 3 * space.classes, lexicon.alternations], "csr", np.float32)
    dense = np.hstack([space.vectors, 0.4 * np.array(list(space.traits.values())).T])
    rows = np.flatnonzero(row_sums(targets))
    spelt = spelt[:, np.unique(spelt[rows].indices)]
    own_spelt, own_dense, own_offsets, targets = (x[rows] for x in (spelt, dense, offsets, targets))

    def unpacked(weights: Doubles) -> list[Floats]:
        return np.vsplit(weights.reshape(-1, labels).astype(np.float32), [spelt.shape[1]])

    def objective(weights: Doubles) -> tuple[float, Doubles]:
        for_spelt, for_dense = unpacked(weights)
        chances = softmax(own_spelt @ for_spelt + own_dense @ for_dense + own_offsets)
        mixed = (1 - _NOISE) * chances + noise
        pulls = targets * (1 - _NOISE) * chances / mixed
        slopes = chances * row_sums(pulls) - pulls
        value = _PENALTY / 2 * weights @ weights - np.sum(targets * np.log(mixed), dtype=float)
        gradient = np.vstack([own_spelt.T @ slopes, own_dense.T @ slopes]).ravel()
        return float(value), gradient + _PENALTY * weights

    start = np.zeros((spelt.shape[1] + dense.shape[1]) * labels)
    for_spelt, for_dense = unpacked(minimise(objective, start, _ITERATIONS))
    return softmax(spelt @ for_spelt + dense @ for_dense + offsets)
