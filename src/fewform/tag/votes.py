"""From the noisy labels that links bring, to a score for each word and label.

The surest words of each label stand as its prototypes, and are spread as usual. A softmax
regression on all the linked words then corrects that, allowing that a link may be wrong.

A saved model computes these scores again to explain and to suggest, so a change to any number
here needs a new model format.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewform.data.arrays import Doubles, Floats
from fewform.data.knowledge import Knowledge
from fewform.data.shapes import Shape
from fewform.nn.lbfgs import minimise
from fewform.runtime.matrices import one_hot, row_sums, softmax
from fewform.tag.evidence import Evidence
from fewform.tag.spread import Spread
from fewform.words.space import WordSpace

# Links add nothing to a dictionary that covers this share of the tokens.
_FULL_DICTIONARY = 0.98
# A smaller dictionary's own scores get at least this weight, and more as it covers more.
_DICTIONARY_TRUST = 0.6

# A label that seldom has links is one that the language expresses otherwise, if at all. Its votes
# are scaled by this power of its rate of links.
_RATE_POWER = 1.2
# And its score falls by so much of the rate's log, also for words with no links.
_RATE_PENALTY = 0.7
# A list that names this share of the source's labels says that the language lacks the others.
_NEARLY_ALL = 0.75
# What such a label loses, in log odds. Many votes can still outweigh it.
_UNLISTED_PENALTY = 3.0
# Stray links bring a word's lesser labels, so its shares of votes are sharpened by this power.
_SHARE_POWER = 1.3

# A word whose tokens seldom have links has no counterpart, and its few links are mostly wrong.
# Its reliability is its links for each token, drawn toward this rate by one token's worth.
_USUAL_LINK_RATE = 0.6
# Several links for each token make a word no more reliable than this many.
_HIGHEST_LINK_RATE = 2
# Above 1, since a missing link casts doubt on the links that there are.
_RELIABILITY_POWER = 1.4

# How many words stand as prototypes of each label: about as many as a user would list.
_EXAMPLES = 8
# A prototype should have one label, so its votes count by this power of the label's share.
_PURITY_POWER = 6
# Nor does a word stand for a label with a smaller share of its votes than this.
_LEAST_SHARE = 0.6
# Or with less than this much of a vote, once those are weighed.
_LEAST_STAKE = 0.5
# The spread's log chances count so much in the regression, since its examples may be wrong.
_SPREAD_WEIGHT = 0.6
# Added to those chances, so that votes can bring back a label that the spread ruled out.
_SPREAD_FLOOR = 0.003

# The share of links that bring a label by chance.
_NOISE = 0.3
# On the regression's squared weights, or each word would just repeat its votes.
_PENALTY = 2.0
# Steps of L-BFGS. Each is a pass over all the linked words.
_ITERATIONS = 20
# Under one penalty, a feature with a larger scale is freer to move a word's scores.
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
# Likewise for a word's clusters, which say most about its use.
_CLASS_SCALE = 3
# And for its traits, which range more widely than the other features.
_TRAIT_SCALE = 0.4

# What one link is worth beside the regression's guess, which lets a word be an exception.
_OWN_VOTES = 0.3
# A word's links repeat each other's errors, so they count by this power of their number.
_OWN_VOTES_POWER = 0.6
# Multiplies the final log chances, which noisy votes leave too flat.
_SHARPNESS = 1.4


@dataclass(frozen=True)
class _Ballot:
    """The votes, set against the words of the text and the labels of the evidence."""

    counts: Floats
    """Words × labels."""
    shares: Floats
    """Each word's shares of the labels that it may take."""
    reliability: Floats
    """A column with a weight for each word."""
    bias: Floats
    """Log odds for each label, whatever the word."""

    @classmethod
    def of(cls, space: WordSpace, evidence: Evidence, knowledge: Knowledge) -> "_Ballot":
        votes, size, labels = knowledge.votes, len(space.groups), evidence.labels
        rows = np.array([space.lexicon.index[word] for word in votes.words], np.int64)
        columns = np.array(list(map(labels.index, votes.labels)))
        voted_words, voted_labels, amounts = votes.cells
        counts, tokens = np.zeros((size, len(labels)), np.float32), np.zeros((size, 1), np.float32)
        counts[rows[np.array(voted_words, int)], columns[np.array(voted_labels, int)]] = amounts
        tokens[rows, 0] = votes.chances

        rates = np.ones(len(labels), np.float32)
        rates[columns] = np.clip(votes.link_rates, 1e-3, 1)
        is_allowed = np.isfinite(evidence.constrained(counts)[:size])
        shares = _normalised((counts * is_allowed * rates**_RATE_POWER) ** _SHARE_POWER)
        links_per_token = (row_sums(counts) + _USUAL_LINK_RATE) / (tokens + 1)
        reliability = np.minimum(links_per_token, _HIGHEST_LINK_RATE) ** _RELIABILITY_POWER
        unlisted = _unlisted(space, knowledge, counts, labels)
        bias = np.float32(_RATE_PENALTY) * np.log(rates) - unlisted
        return cls(counts, shares, reliability, bias)


def spread_votes(
    space: WordSpace, evidence: Evidence, knowledge: Knowledge, spread: Callable[[Evidence], Spread]
) -> Spread:
    covered = space.lexicon.counts[evidence.examples].sum() / space.lexicon.counts.sum()
    if knowledge.dictionary and covered > _FULL_DICTIONARY:
        first = spread(evidence)
        return replace(first, unvoted=first.scores)
    ballot = _Ballot.of(space, evidence, knowledge)
    widened = _with_surest_words(evidence, ballot)
    first = spread(widened)
    # With no examples, the spread's labels are unnamed groups, which say nothing of these.
    chances = softmax(first.scores * bool(len(widened.examples)))
    offsets = ballot.bias + _SPREAD_WEIGHT * np.log(chances + _SPREAD_FLOOR)

    noise = _NOISE * _normalised(ballot.counts.sum(axis=0, keepdims=True)) + np.float32(1e-6)
    guesses = _regression(space, offsets, _targets(space, evidence, ballot), noise)
    own_votes = _own_votes(ballot, guesses, noise)
    scores = _SHARPNESS * np.log(_normalised(guesses + own_votes) + np.float32(1e-4))
    if knowledge.dictionary:
        trust = _DICTIONARY_TRUST + (1 - _DICTIONARY_TRUST) * covered**2
        scores += trust * (np.log(softmax(first.scores) + np.float32(1e-4)) - scores)
    return replace(first, scores=scores.astype(np.float32), unvoted=first.scores)


def _with_surest_words(evidence: Evidence, ballot: _Ballot) -> Evidence:
    """With the words that have most votes for a label, and few for others, among its examples."""
    is_eligible = (ballot.bias > -_UNLISTED_PENALTY) & (ballot.shares > _LEAST_SHARE)
    stakes = ballot.counts * ballot.shares**_PURITY_POWER * ballot.reliability * is_eligible
    stakes[evidence.examples] = 0
    best = np.argsort(-stakes, axis=0, kind="stable")[:_EXAMPLES]
    ranks, labels = np.nonzero(np.take_along_axis(stakes, best, axis=0) > _LEAST_STAKE)
    examples = np.append(evidence.examples, best[ranks, labels]).astype(np.int32)
    targets = np.vstack([evidence.targets, np.eye(len(evidence.labels), dtype=np.float32)[labels]])
    order = np.argsort(examples)
    return replace(evidence, examples=examples[order], targets=targets[order])


def _targets(space: WordSpace, evidence: Evidence, ballot: _Ballot) -> Floats:
    """Words × labels, weighted. Evidence overrules the votes where it leaves them no choice."""
    weights, taught = np.sqrt(row_sums(ballot.counts)) * ballot.reliability, ballot.shares.copy()
    has_no_vote = row_sums(ballot.shares)[evidence.examples, 0] == 0
    is_settled = (evidence.targets.max(axis=1) == 1) | has_no_vote
    settled = evidence.examples[is_settled]
    taught[settled] = evidence.targets[is_settled]
    weights[settled, 0] = np.sqrt(space.lexicon.counts[settled])
    return np.asarray(weights * taught)


def _own_votes(ballot: _Ballot, guesses: Floats, noise: Floats) -> Floats:
    """Each word's votes, as far as the guesses say that they did not come by chance."""
    trusted = np.sqrt((1 - _NOISE) * guesses / ((1 - _NOISE) * guesses + noise))
    weights = _OWN_VOTES * row_sums(ballot.counts) ** _OWN_VOTES_POWER * ballot.reliability
    return np.asarray(weights * ballot.shares * trusted)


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
    classes = _CLASS_SCALE * space.classes
    spelt = sparse.hstack([*blocks, classes, lexicon.alternations], "csr", np.float32)
    dense = np.hstack([space.vectors, _TRAIT_SCALE * np.array(list(space.traits.values())).T])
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
