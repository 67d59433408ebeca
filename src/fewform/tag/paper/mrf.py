"""Training the trigram Markov random field of Haghighi and Klein (2006).

The likelihood has many optima, and the highest are not the best labellings. So where L-BFGS starts
decides the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Doubles, Ids
from fewform.data.corpus import Corpus, cut
from fewform.errors import InputError
from fewform.nn.lbfgs import minimise
from fewform.runtime import progress
from fewform.runtime.matrices import Sparse
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.paper.features import WordFeatures, allowed_labels
from fewform.tag.paper.likelihood import Likelihood, Weights
from fewform.tag.paper.similarity import resemblances
from fewform.tag.settings import MrfSettings

# A token costs the cube of the number of labels.
MAX_LABELS = 100

# Each is a feature, and is compared with every word. A dictionary would bring too many.
_MOST_PROTOTYPES = 2000
# The spread of the first weights. Without it, labels with no prototypes would stay alike.
_STARTING_NOISE = 0.01
# A feature's labels are smoothed with so many words of the usual labels.
_USUAL_EXAMPLES = 2.0
# A word's features overlap, so each starts with only a share of its log lift.
_SHARE_OF_LIFT = 0.5


@dataclass(frozen=True)
class Recipe:
    """What differs between tags and fields. The defaults are for tags."""

    templates: Sequence[str] = ("suffix1", "suffix2", "suffix3", "capital", "hyphen", "digit")
    """The features of spelling, as in the paper."""
    is_topical: bool = False
    """Whether words are compared by topic, and not by syntax."""
    keeps_apart: bool = False
    """Whether a prototype resembles itself alone, as in the authors' program."""
    lean: float = 0.0
    """The first weight of resembling a prototype, for that prototype's label."""
    trigrams: Doubles | None = None
    """Their first weights. By default a model of bigrams is fitted, and gives all first weights.

    From zero each trigram gets so little of the gradient that words settle before any order does.
    """


def train(
    corpus: Corpus,
    sentences: int,
    evidence: Evidence,
    given: Sequence[str],
    settings: MrfSettings,
    recipe: Recipe | None = None,
) -> TagModel:
    """Fits the first `sentences` of the corpus. The others serve similarity only.

    `given` holds the labels of the corpus's first tokens, and is empty for one that has none.
    """
    labels, recipe = len(evidence.labels), recipe or Recipe()
    check_labels(labels)
    seen = np.unique(corpus.ids[: corpus.bounds[sentences]])
    features = WordFeatures.of(corpus.words, recipe.templates, seen)
    prototypes = evidence.examples[: _MOST_PROTOTYPES if settings.similarity else 0]
    if len(prototypes):
        with progress.step("Comparing words"):
            similar = resemblances(
                corpus, prototypes, settings, recipe.is_topical, recipe.keeps_apart
            )
        features = features.extended(similar)
    random = np.random.default_rng(settings.seed)
    nodes = random.normal(0, _STARTING_NOISE, (features.table.shape[1], labels))
    nodes[len(nodes) - len(prototypes) :] += recipe.lean * evidence.targets[: len(prototypes)]
    if len(evidence.tallied):
        nodes += _from_examples(features.table, evidence)

    likelihood = _likelihood(corpus, sentences, seen, features.table, evidence, given, settings)
    trigrams = recipe.trigrams
    if trigrams is None:
        start = Weights(nodes, np.zeros((labels + 1,) * 2))
        nodes, bigrams = _fitted(likelihood, start, settings.iterations)
        trigrams = np.tile(bigrams, (labels + 1, 1, 1))
    weights = _fitted(likelihood, Weights(nodes, trigrams), settings.iterations)
    return features.tagger(evidence, *weights)


def check_labels(labels: int) -> None:
    if labels > MAX_LABELS:
        raise InputError(f"mrf takes at most {MAX_LABELS} labels. Merge some, or use the default.")


def _likelihood(
    corpus: Corpus,
    sentences: int,
    seen: Ids,
    features: Sparse,
    evidence: Evidence,
    given: Sequence[str],
    settings: MrfSettings,
) -> Likelihood:
    """Each word that is `seen` in the sentences has a row, and each labelled token its own."""
    bounds = cut(corpus.bounds[: sentences + 1], settings.max_length)
    ids = np.searchsorted(seen, corpus.ids[: bounds[-1]]).astype(np.int32)
    positions = [i for i, label in enumerate(given) if label]
    row_words = np.append(np.arange(len(seen), dtype=np.int32), ids[positions])
    ids[positions] = len(seen) + np.arange(len(positions))
    numbers = [evidence.labels.index(given[i]) for i in positions]
    held = np.eye(len(evidence.labels), dtype=np.bool_)[numbers]
    allowed = np.vstack([allowed_labels(evidence)[seen], held])
    return Likelihood(
        features[seen], row_words, allowed, ids, bounds, settings.variance, settings.workers
    )


def _from_examples(features: Sparse, evidence: Evidence) -> Doubles:
    """First weights, from each feature's lift for each label among the labelled words.

    In the likelihood itself, the rest of the text drowns a few labelled sentences.
    """
    usual = (evidence.targets.sum(axis=0) + 1) / (len(evidence.targets) + len(evidence.labels))
    counts = features[evidence.examples].T @ evidence.targets + _USUAL_EXAMPLES * usual
    return np.asarray(_SHARE_OF_LIFT * np.log(counts / counts.sum(axis=1, keepdims=True) / usual))


def _fitted(likelihood: Likelihood, start: Weights, iterations: int) -> Weights:
    """Steps are not scaled by curvature: that reaches higher likelihoods, and worse tags."""
    found = minimise(lambda flat: likelihood(start.with_values(flat)), start.flat(), iterations)
    return start.with_values(found)
