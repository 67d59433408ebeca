"""The default tagger: labels spread from the prototypes to every word type.

1. Describe each word type from the text alone (`learn.space`).
2. Score each word for each label by its likeness to the prototypes (`cues.first_cues`).
3. Score it again, given the first guesses for all the other words (`cues.second_cues`).
4. From those guesses, learn what spellings and neighbouring labels say about a token.
"""

import numpy as np

from fewform import progress
from fewform.data.arrays import Floats
from fewform.data.corpus import Corpus
from fewform.learn.clusters import clusterings
from fewform.learn.lexicon import Lexicon
from fewform.learn.matrices import one_hot, row_sums, with_boundary
from fewform.learn.space import WordSpace
from fewform.learn.spelling import Shape
from fewform.tag.cues import beliefs, first_cues, second_cues
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.network import fitted_networks
from fewform.tag.settings import TaggerSettings

_CONTEXT_WEIGHT = 0.4
# A known word's score already holds its usual contexts. They are taken off again, a little more
# than once, so that only an unusual context moves a token.
_USUAL_CONTEXT_WEIGHT = 1.3
_CLOSED_PENALTY = 2.0
_TWIN_WEIGHT = 0.5
_SPELLING_WEIGHTS = {
    "shape": 0.8,
    "suffix1": 0.2,
    "suffix2": 0.15,
    "suffix3": 0.3,
    "suffix4": 0.4,
    "prefix1": 0.3,
    "prefix2": 0.2,
    "prefix3": 0.2,
    "prefix5": 0.5,
}
_SPELLING_PRIOR = 2.0
_OWN_CLASS_SCORE = 6.0


def train(corpus: Corpus, evidence: Evidence, settings: TaggerSettings) -> TagModel:
    if len(evidence.examples):
        space = WordSpace.of(corpus, settings.seed, settings.workers)
        lexicon, scores = space.lexicon, _spread(space, evidence, settings.workers)
    else:
        lexicon = Lexicon.of(corpus)
        (classes,) = clusterings(lexicon, [len(evidence.labels)], settings.seed, 1)
        scores = _OWN_CLASS_SCORE * one_hot(classes, len(evidence.labels)).toarray()
    guesses = with_boundary(beliefs(scores, evidence))
    transitions = _CONTEXT_WEIGHT * _affinities(lexicon, guesses)
    scores -= _USUAL_CONTEXT_WEIGHT * _usual_context(lexicon, guesses, transitions)
    words, word_scores = evidence.lock(corpus, scores)
    features, feature_scores = _spelling_scores(lexicon, guesses[:-1, :-1])
    return TagModel(
        evidence.labels, words, word_scores, features, feature_scores, _TWIN_WEIGHT, transitions
    )


def _spread(space: WordSpace, evidence: Evidence, workers: int | None) -> Floats:
    """Words × labels of log odds."""
    first_network, second_network = fitted_networks()
    # The networks take "closed" as a hint. Where the user says so, rare words are held off too.
    closed = np.array([mark is False for mark in evidence.marks], np.float32)
    penalty = _CLOSED_PENALTY * np.outer((space.traits["rarity"] / 3) ** 4, closed)
    with progress.step("Spreading labels", 2) as advance:
        first = first_cues(space, evidence)
        scores = first_network.scores(first, workers) - penalty
        advance(1)
        return second_network.scores(second_cues(first, space, evidence, scores), workers) - penalty


def _affinities(lexicon: Lexicon, guesses: Floats) -> Floats:
    """The log of how much oftener than by chance each label follows each other one."""
    pairs = guesses.T @ (lexicon.neighbours[1] @ guesses) + np.float32(0.5)
    return np.asarray(np.log(pairs / row_sums(pairs) / (pairs.sum(axis=0) / pairs.sum())))


def _usual_context(lexicon: Lexicon, guesses: Floats, transitions: Floats) -> Floats:
    """Words × labels: what the transitions add to a word's scores in its average place."""
    potentials = np.exp(transitions)
    before = lexicon.neighbours[-1] @ np.log(guesses @ potentials)
    after = lexicon.neighbours[1] @ np.log(guesses @ potentials.T)
    return np.asarray((before + after)[:-1, :-1] / lexicon.counts[:, None], np.float32)


def _spelling_scores(lexicon: Lexicon, guesses: Floats) -> tuple[dict[str, list[str]], Floats]:
    """Weighted naive Bayes for new words, from the word types, of which the rare count most."""
    weighted = guesses / np.sqrt(lexicon.counts, dtype=np.float32)[:, None]
    prior = (weighted.sum(axis=0) + 0.01) / (weighted.sum() + 0.01 * weighted.shape[1])
    features, tables = {}, []
    for template, weight in _SPELLING_WEIGHTS.items():
        if template == "shape":
            groups, values = lexicon.written_shapes, [shape.name for shape in Shape]
        else:
            groups, values = lexicon.groups[template], lexicon.values[template]
        sums = one_hot(groups, len(values)).T @ weighted + _SPELLING_PRIOR * prior
        table = weight * np.log(sums / row_sums(sums) / prior)
        features[template] = values
        # Every word has a shape, so the shapes' rows can carry the labels' prior.
        tables.append(table + np.log(prior) if template == "shape" else table)
    return features, np.vstack(tables)
