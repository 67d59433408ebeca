"""The default method's core: labels spread from the evidence to every word type of the text.

The first round scores each word for each label by its likeness to the examples. The second scores
it again, given the first guesses for all the other words.
`tag.tokens` makes a tagger of the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.shapes import Shape
from fewform.nn.network import Features, Network, fitted_networks
from fewform.runtime import progress
from fewform.runtime.matrices import softmax
from fewform.tag.evidence import Evidence, pattern_matches
from fewform.tag.features import beliefs, first_features, rareness, second_features
from fewform.tag.model import PATTERN_BONUS
from fewform.tag.regression import KERNEL_WEIGHTS, KernelWeights, Regression
from fewform.words.pretrained import Ridge
from fewform.words.space import PRETRAINED, WordSpace
from fewform.words.vectors import COUNT_POWER

# All of these are in nats. The networks take "closed" as a hint, and this holds off rare words too.
_CLOSED_PENALTY = 2.0
# A label with no example in the text gets a word only where a pattern says so.
_NO_EXAMPLE_PENALTY = 8.0
# A label whose examples are all punctuation is no place for words, however they are used.
_WORD_AS_PUNCTUATION_PENALTY = 5.0
# With no evidence, a word all but keeps the class that it was grouped into.
_OWN_GROUP_SCORE = 6.0

# Each round predicts from the last one's better guesses. The gain ends after these.
_PRETRAINED_ROUNDS = 3
# From the share of the guesses' variance that vectors explain to their weight. Vectors that do not
# know the language explain less than the first figure.
_PRETRAINED_TRUST = (0.36, 0.52), (0.0, 2.5)
# An example's label is known, so it counts for this many guessed words.
_EXAMPLE_WEIGHT = 5
# Guesses are sharpened, or what is predicted from them would be blurred twice.
_SHARPENING = 1.5
# The scores hold the labels' sizes already, so this power of them is divided out.
_SIZE_POWER = 0.5


@dataclass(frozen=True)
class Scorer:
    """What fewform was fitted with. A model saves its own, so that its reasons stay the same."""

    kernel: KernelWeights = KERNEL_WEIGHTS
    networks: Sequence[Network] = field(default_factory=partial(fitted_networks, "tag"))

    def to_json(self) -> dict[str, Any]:
        return {"kernel": self.kernel, "networks": [net.to_json() for net in self.networks]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Scorer":
        networks = list(map(Network.from_json, stored["networks"]))
        return cls(KernelWeights(*stored["kernel"]), networks)


@dataclass(frozen=True)
class Spread:
    scores: Floats
    """Words × labels of log odds."""
    regression: Regression | None = None
    features: Features | None = None
    """Of the second round."""
    pretrained: Floats | None = None
    """The part of the scores that pretrained vectors added, if there are any."""
    unvoted: Floats | None = None
    """The scores before links to a translation changed them, if there are any."""


def spread(space: WordSpace, evidence: Evidence, scorer: Scorer, workers: int | None) -> Spread:
    """Unnamed labels are the space's groups."""
    if not len(evidence.examples):
        own = space.groups[:, None] == np.arange(len(evidence.labels))
        return Spread(np.float32(_OWN_GROUP_SCORE * evidence.is_unnamed) * own)
    first_network, second_network = scorer.networks
    with progress.step("Spreading labels", 2) as advance:
        regression, told = Regression(space, evidence, scorer.kernel), _told(space, evidence)
        first = first_features(space, evidence, regression)
        scores = first_network.scores(first, workers) + told
        advance(1)
        second = second_features(first, space, evidence, scores)
        scores = second_network.scores(second, workers) + told
        pretrained = (
            _pretrained_scores(space, evidence, scores) if PRETRAINED in space.view_widths else None
        )
        return Spread(
            scores if pretrained is None else scores + pretrained, regression, second, pretrained
        )


def _pretrained_scores(space: WordSpace, evidence: Evidence, scores: Floats) -> Floats:
    """What the guesses for other words say through pretrained vectors.

    Vectors that explain little of the guesses do not know the language, and count for little.
    """
    weights = space.lexicon.counts**COUNT_POWER
    weights[evidence.examples] *= _EXAMPLE_WEIGHT
    ridge, added, trust = Ridge(space.view(PRETRAINED), weights), np.zeros_like(scores), None
    for _ in range(_PRETRAINED_ROUNDS):
        guesses = beliefs(softmax(_SHARPENING * (scores + added)), evidence)
        lifts, explained = ridge.lifts(guesses, _SIZE_POWER)
        trust = float(np.interp(explained, *_PRETRAINED_TRUST)) if trust is None else trust
        added = trust * np.log(lifts)
    return added


def pattern_scores(space: WordSpace, evidence: Evidence, rows: slice) -> Floats:
    """A pattern all but settles a rare word, and nudges a common one, such as `need` for -ed."""
    lexicon = space.lexicon
    # A capital that only begins a sentence is no part of a word's shape.
    is_lower = (lexicon.groups["shape"][rows] == Shape.LOWER).tolist()
    words = [
        word.lower() if lower else word
        for word, lower in zip(lexicon.words[rows], is_lower, strict=True)
    ]
    weights = 1 + (PATTERN_BONUS - 1) * rareness(space, rows)[:, None]
    return np.asarray(weights * pattern_matches(evidence.patterns, words, len(evidence.labels)))


def _told(space: WordSpace, evidence: Evidence) -> Floats:
    """What is added to the networks' scores, because the evidence says so outright."""
    told: Floats = np.float32(-_NO_EXAMPLE_PENALTY) * np.asarray(~evidence.targets.any(axis=0))
    is_punctuation = space.lexicon.written_shapes == Shape.PUNCTUATION
    has_no_words = ~evidence.targets[~is_punctuation[evidence.examples]].any(axis=0)
    is_word = space.lexicon.written_shapes >= Shape.UPPER
    told = told - np.float32(_WORD_AS_PUNCTUATION_PENALTY) * np.outer(is_word, has_no_words)
    if any(closed := [mark is False for mark in evidence.marks]):
        told = told - _CLOSED_PENALTY * np.outer(rareness(space, slice(None)) ** 2, closed)
    return told + pattern_scores(space, evidence, slice(None)) if evidence.patterns else told
