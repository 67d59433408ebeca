"""A segmenter's morphs with their kinds, and which words to ask about."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, combinations

import numpy as np

from fewform.data.advice import Suggestion
from fewform.data.morphs import Analysis, Morph, cut_at
from fewform.segment.evidence import JOINER, Evidence
from fewform.segment.kinds import Kinds
from fewform.segment.letters import Letters, form_of
from fewform.segment.model import CUT, SegmentModel

# Morphs are counted in the first so many words, which bounds the time to open a model.
_COUNTED_WORDS = 20_000
# How many words are shown with a morph.
_EXAMPLES = 5

# Questions are picked among the first so many words, so that the next comes without a wait.
_CANDIDATES = 8000
# An answer teaches about the gaps that have one of these contexts in common with its own.
_CONTEXTS = [(1, 1), (2, 1), (1, 2), (3, 0), (0, 3)]
# The share of a context's worth that is left each time that a labelled or picked word has it.
_SETTLED = 0.3
# How many words are shown with a question, at most.
_SIMILAR_WORDS = 7
# One for each digit key.
_CHOICES = 9
# A choice differs from the guess in at most so many of so many of its least sure gaps.
_MOST_FLIPS = 3
_UNSURE_GAPS = 6
# Of equally likely choices, that with fewer differences comes first.
_COST_OF_A_FLIP = 0.01


class Inventory:
    def __init__(self, model: SegmentModel, known: Mapping[str, Sequence[str]]) -> None:
        self._model = model
        self._kinds = Kinds(model.split(model.words[:_COUNTED_WORDS]), known)

    def _kinds_of(self, words: Sequence[Sequence[str]]) -> list[list[str]]:
        forms = {morph: form_of(morph)[0] for morph in set(chain.from_iterable(words))}
        return self._kinds.of([[forms[morph] for morph in morphs] for morphs in words])

    def analyses(self, words: Sequence[str]) -> list[Analysis]:
        morphs, verdicts = self._model.split_with_verdicts(words)
        sure, found, done = ((verdicts[verdicts >= CUT] - CUT) / 100).tolist(), [], 0
        for own, kinds in zip(morphs, self._kinds_of(morphs), strict=True):
            found.append(Analysis(own, kinds, sure[done : done + len(own) - 1]))
            done += len(own) - 1
        return found

    def morphs(self) -> list[Morph]:
        """Commonest first, each with the commonest words that have it."""
        model, having = self._model, dict[tuple[str, str], list[list[str]]]()
        words = [model.words[i] for i in np.argsort(-model.counts, kind="stable").tolist()]
        split = model.split(words)
        for morphs, kinds in zip(split, self._kinds.of(split), strict=True):
            for key in dict.fromkeys(zip(morphs, kinds, strict=True)):
                having.setdefault(key, []).append(morphs)
        found = [
            Morph(text, kind, len(own), list(map(JOINER.join, own[:_EXAMPLES])))
            for (text, kind), own in having.items()
        ]
        return sorted(found, key=lambda morph: (-morph.words, morph.text, morph.kind))


def suggestions(
    model: SegmentModel, evidence: Evidence, wanted: int, without: frozenset[str]
) -> list[Suggestion]:
    """Each pick is the word whose gaps share their contexts with the most doubt in the list.

    A context that a labelled or picked word has counts for less from then on.
    """
    words = model.words[: max(_CANDIDATES, wanted)]
    letters, (morphs, verdicts) = Letters.of(words), model.split_with_verdicts(words)
    gaps, chances = letters.gaps, verdicts[letters.gaps.places] % CUT / 100
    doubt = chances * (1 - chances)
    groups = np.array([letters.groups(*context) for context in _CONTEXTS], np.int64)
    groups += (len(doubt) * np.arange(len(groups)))[:, None]
    worth = np.sqrt(np.bincount(groups.ravel(), np.tile(doubt, len(groups)), groups.size))
    is_open = np.array([w not in evidence.labelled and w not in without for w in words])
    is_open &= np.array([JOINER not in word and len(word.split()) == 1 for word in words])
    np.multiply.at(worth, groups[:, evidence.given(words, letters) >= 0], _SETTLED)
    sure = np.exp(np.bincount(gaps.words, np.log(np.maximum(chances, 1 - chances)), len(words)))
    found = []
    for _ in range(min(wanted, int(is_open.sum()))):
        gains = np.bincount(gaps.words, np.sqrt(doubt) * worth[groups].sum(axis=0), len(words))
        best = int(np.where(is_open, gains / np.sqrt(letters.lengths), -1).argmax())
        own, is_open[best] = np.flatnonzero(gaps.words == best), False
        worth[groups[:, own]] *= _SETTLED
        alike = np.isin(groups[-1], groups[-1, own[doubt[own].argsort()[-1:]]])
        rows = np.unique(gaps.words[alike])[:_SIMILAR_WORDS].tolist()
        similar = [words[row] for row in rows if row != best]
        guess, count = JOINER.join(morphs[best]), int(model.counts[best])
        found.append(Suggestion(words[best], guess, round(float(sure[best]), 4), count, similar))
    return found


def choices(model: SegmentModel, word: str) -> list[str]:
    """The guess, and the segmentations that differ from it at its least sure gaps."""
    verdicts = model.split_with_verdicts([word])[1][1:-1].astype(int)
    cuts, margins = set(np.flatnonzero(verdicts >= CUT).tolist()), np.abs(verdicts % CUT - 50)
    unsure = sorted(range(1, len(word)), key=margins.__getitem__)[:_UNSURE_GAPS]
    flips = [set(gaps) for size in range(_MOST_FLIPS + 1) for gaps in combinations(unsure, size)]
    # Half the log odds, from hundredths. Dividing by 51 keeps it finite.
    costs = {gap: math.atanh(margins[gap] / 51) + _COST_OF_A_FLIP for gap in unsure}
    flips.sort(key=lambda gaps: sum(costs[gap] for gap in gaps))
    return [JOINER.join(cut_at(word, sorted(cuts ^ gaps))) for gaps in flips[:_CHOICES]]
