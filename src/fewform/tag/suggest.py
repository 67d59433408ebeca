"""Which words to ask about, and which prototypes to doubt."""

from itertools import islice

import numpy as np

from fewform.data.advice import Doubt, Suggestion
from fewform.data.arrays import Floats, Ids
from fewform.data.privacy import is_private, masked
from fewform.runtime.matrices import softmax
from fewform.tag.model import TagModel
from fewform.tag.regression import RIDGE, Kernel
from fewform.tag.state import TrainingState

# Choosing compares every pair of candidates, so only the words with most at stake take part.
_CANDIDATES = 1500
# As many similar words as fit on a line.
_SIMILAR = 6
# What an answer teaches about other words, against what it settles about its own.
_OTHERS_WEIGHT = 10.0
# The model may be sure and wrong, so a very common word is still worth a question.
_LEAST_DOUBT = 0.03
# In cosines. With a smaller lead, most of the doubted prototypes are right.
_DOUBTED_LEAD = 0.14


def word_scores(model: TagModel, state: TrainingState) -> Floats:
    """The text's words × labels: what the model makes of each, apart from any sentence."""
    if model.crf is None:
        return state.spread.scores
    words = state.needed_space("suggesting").lexicon.words
    return model.scores_alone(words)


def suggestions(
    model: TagModel, state: TrainingState, wanted: int, without: frozenset[str] = frozenset()
) -> list[Suggestion]:
    """The most useful first, each chosen as if those before it had been answered."""
    space, evidence = state.needed_space("suggesting"), state.evidence
    regression = state.spread.regression
    words, counts = space.lexicon.words, space.lexicon.counts
    chances = softmax(word_scores(model, state))
    guesses, sureness = chances.argmax(axis=1).astype(np.int32), chances.max(axis=1)
    stakes = (counts * (1 + _LEAST_DOUBT - sureness)).astype(np.float32)
    is_open = np.ones(len(words), np.bool_)
    is_open[evidence.examples] = is_open[evidence.tallied[evidence.tallied < len(words)]] = False
    order = np.flatnonzero(is_open)[np.argsort(-stakes[is_open], kind="stable")].tolist()
    usable = (row for row in order if words[row] not in without and _can_be_listed(words[row]))
    ranked = np.fromiter(islice(usable, max(wanted, _CANDIDATES)), np.int32)
    if not len(ranked):
        return []

    def suggestion(row: int, similar: Ids) -> Suggestion:
        others = [words[other] for other in similar.tolist() if other != row][:_SIMILAR]
        guess, sure = evidence.labels[guesses[row]], round(float(sureness[row]), 4)
        return Suggestion(words[row], guess, sure, int(counts[row]), others)

    if regression is None:
        return [
            suggestion(row, ranked[guesses[ranked] == guesses[row]])
            for row in _by_turns(ranked, guesses)[:wanted]
        ]
    candidates = ranked[:_CANDIDATES]
    likeness = Kernel(space, state.scorer.kernel, candidates)(candidates)
    across = regression.kernel(candidates)
    covariance = likeness - across.T @ np.linalg.solve(regression.gram, across).astype(np.float32)
    picked = _most_telling(covariance, stakes[candidates], min(wanted, len(candidates)))
    found = [
        suggestion(candidates[i], candidates[np.argsort(-likeness[i])[: _SIMILAR + 1]])
        for i in picked
    ]
    return found + [suggestion(row, ranked[:0]) for row in ranked[_CANDIDATES:wanted]]


def _can_be_listed(word: str) -> bool:
    """A list has no way to write a word with a space, and a masked form is not the text's own."""
    return len(word.split()) == 1 and not (is_private(word) and masked(word) == word)


def _by_turns(ranked: Ids, groups: Ids) -> Ids:
    """Each group's first word, then each group's second, and so on."""
    member = groups[ranked, None] == np.arange(groups.max() + 1)
    return np.asarray(ranked[np.argsort(member.cumsum(axis=0)[member], kind="stable")])


def _most_telling(covariance: Floats, stakes: Floats, wanted: int) -> list[int]:
    """Greedy design for a Gaussian process: each pick most lowers the stake-weighted variance.

    An answer also settles its own word outright. After picking w, C ← C - c cᵀ with
    c = C[w] / √(C[w, w] + ridge); `reach[w]` is Σ_v stake_v C[v, w]².
    """
    variances, reach = covariance.diagonal().copy(), covariance**2 @ stakes
    first_variances = variances.copy()
    taken = np.zeros((wanted, len(stakes)), np.float32)
    picked: list[int] = []
    for step in range(wanted):
        gains = _OTHERS_WEIGHT * reach / (variances + RIDGE) + stakes * variances / first_variances
        gains[picked] = -np.inf
        picked.append(best := int(gains.argmax()))
        earlier = taken[:step]
        column = (covariance[best] - earlier[:, best] @ earlier) / np.sqrt(variances[best] + RIDGE)
        pull = covariance @ (stakes * column) - (earlier @ (stakes * column)) @ earlier
        reach += column * (column * (stakes @ column**2) - 2 * pull)
        variances -= column**2
        taken[step] = column
    return picked


def doubts(state: TrainingState) -> list[Doubt]:
    """Prototypes that are more like another label's examples than their own, clearest first."""
    words, regression = state.needed_space("suggesting").lexicon.words, state.spread.regression
    if regression is None:
        return []
    labels, listed = state.evidence.labels, state.knowledge.prototypes.labels_by_word()
    lengths = np.sqrt(regression.gram.diagonal() - RIDGE)
    cosines = regression.gram / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, 0)
    others = regression.targets.sum(axis=0) - regression.targets
    likeness = cosines @ regression.targets / np.maximum(others, 1e-6)
    found = []
    for i, row in enumerate(regression.examples.tolist()):
        own = listed.get(words[row], [])
        # A label's only example has nothing to be compared with.
        if own and others[i, own].min() > 0.01:
            best, closest = int(likeness[i].argmax()), max(own, key=likeness[i].__getitem__)
            if (lead := likeness[i, best] - likeness[i, closest]) > _DOUBTED_LEAD:
                found.append((-lead, words[row], labels[closest], labels[best]))
    return [Doubt(*doubt) for _, *doubt in sorted(found)]
