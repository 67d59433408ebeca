"""From the labels of word types to a tagger of tokens: transitions, and spellings for new words."""

from dataclasses import replace

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.shapes import Shape
from fewform.runtime.matrices import one_hot, row_sums, softmax, with_boundary
from fewform.tag.evidence import Evidence
from fewform.tag.features import beliefs
from fewform.tag.model import TagModel
from fewform.tag.state import TrainingState
from fewform.words.lexicon import Lexicon
from fewform.words.space import WordSpace

# Each pair of weights runs from no labelled sentences to many.
# Guessed labels give blurred transitions, which count for less than observed ones.
_CONTEXT_WEIGHTS = 0.4, 0.85
# A known word's score already holds its usual contexts. They are taken off again, so that an
# unusual context is what moves a token.
_USUAL_CONTEXT_WEIGHTS = 1.0, 0.7
# Those two where links make the guesses sharp, so that context counts nearly as with labels.
_VOTED_WEIGHTS = 0.8, 0.5
# In tokens. It keeps a pair of labels that the labelled sentences lack from being ruled out.
_PAIR_PRIORS = 0.0, 0.7
# Measured on dev: so many of the tokens that the model is sure of have another use of their word.
_UNSEEN_USES = 0.07, 0.0
# What the guessed transitions are worth in labelled tokens.
_GUESSED_PAIRS = 300.0
# No label is ruled out for a labelled word, however sure the guess.
_GUESS_FLOOR = 0.002
# Templates overlap, so each counts for a part. A long affix is seldom met, and says more if it is.
# Without any one, new words lose about 0.1 or more on dev.
_SPELLING_WEIGHTS = {
    "shape": 1.0,
    "suffix1": 0.2,
    "suffix2": 0.15,
    "suffix3": 0.3,
    "suffix4": 0.4,
    "prefix1": 0.3,
    "prefix2": 0.2,
    "prefix3": 0.2,
    "prefix5": 0.5,
}


def guessing_model(state: TrainingState) -> TagModel:
    """The spread scores of the text's words as they are, with transitions and spellings."""
    return _guessed(state)[0]


def token_model(state: TrainingState) -> TagModel:
    """The tagger of a model that has no CRF."""
    (model, pooled, prior), evidence, space = _guessed(state), state.evidence, state.space
    assert space
    absent = np.tile(np.log(prior), (len(evidence.words) - len(model.words), 1))
    scores = np.vstack([model.word_scores, absent])
    scores[evidence.tallied] = with_tallies(scores[evidence.tallied], evidence.tallies)
    usual = _VOTED_WEIGHTS[1] if state.is_voted else _by_labels(_USUAL_CONTEXT_WEIGHTS, evidence)
    scores[: len(model.words)] -= usual * _usual_context(space, pooled, model.transitions)
    return replace(
        model,
        words=evidence.words,
        word_scores=evidence.constrained(scores),
        unseen_uses=_by_labels(_UNSEEN_USES, evidence),
    )


def with_tallies(scores: Floats, tallies: Floats) -> Floats:
    """A guess counts as one token, so a label that a word was given once outweighs it."""
    return np.asarray(np.log(tallies + softmax(scores) + np.float32(_GUESS_FLOOR)))


def _guessed(state: TrainingState) -> tuple[TagModel, Floats, Floats]:
    """With the guesses for each column of the surroundings, and the labels' prior."""
    space, evidence, scores = state.space, state.evidence, state.spread.scores
    assert space
    if state.is_voted:
        guesses, weight = softmax(evidence.constrained(scores)[: len(scores)]), _VOTED_WEIGHTS[0]
    else:
        guesses, weight = beliefs(softmax(scores), evidence), _by_labels(_CONTEXT_WEIGHTS, evidence)
    pooled, pair_prior = space.surroundings.pooled(guesses), _by_labels(_PAIR_PRIORS, evidence)
    pairs = with_boundary(guesses).T @ (space.surroundings.sides[1] @ pooled) + np.float32(1)
    pairs = pairs * (_GUESSED_PAIRS / pairs.sum()) + evidence.pairs
    # The log of how much oftener than by chance each label follows each other one.
    by_chance = row_sums(pairs) * (pairs.sum(axis=0) / pairs.sum())
    transitions = weight * np.log((pairs + pair_prior) / (by_chance + pair_prior))
    features, feature_scores, prior = spelling_scores(space.lexicon, guesses)
    model = TagModel(
        evidence.labels,
        space.lexicon.words,
        scores,
        features,
        feature_scores,
        twin_weight=1.0,
        patterns=evidence.patterns,
        transitions=transitions,
    )
    return model, pooled, prior


def _by_labels(weights: tuple[float, float], evidence: Evidence) -> float:
    (none, many), labelled = weights, float(evidence.pairs.sum())
    return none + (many - none) * labelled / (labelled + _GUESSED_PAIRS)


def _usual_context(space: WordSpace, pooled: Floats, transitions: Floats) -> Floats:
    """Words × labels: what the transitions add to a word's scores in its average place."""
    potentials, sides = np.exp(transitions), space.surroundings.sides
    before = sides[-1] @ np.log(pooled @ potentials[:, :-1] + 1e-9)
    after = sides[1] @ np.log(pooled @ potentials[:-1].T + 1e-9)
    return np.asarray((before + after)[:-1] / space.lexicon.counts.astype(np.float32)[:, None])


def spelling_scores(
    lexicon: Lexicon, guesses: Floats
) -> tuple[dict[str, list[str]], Floats, Floats]:
    """Weighted naive Bayes over the word types, and its prior. New words are like the rare ones."""
    weighted = guesses / np.sqrt(lexicon.counts, dtype=np.float32)[:, None]
    sizes = np.ones(len(weighted), np.float32) @ weighted + np.float32(0.01)
    prior = sizes / sizes.sum()
    features, tables = {}, []
    for template, weight in _SPELLING_WEIGHTS.items():
        if template == "shape":
            groups, values = lexicon.written_shapes, [shape.name for shape in Shape]
        else:
            groups, values = lexicon.groups[template], lexicon.values[template]
        sums = one_hot(groups, len(values)).T @ weighted + prior
        table = weight * np.log(sums / row_sums(sums) / prior)
        features[template] = values
        # Every word has a shape, so the shapes' rows can carry the labels' prior.
        tables.append(table + np.log(prior) if template == "shape" else table)
    return features, np.vstack(tables), prior
