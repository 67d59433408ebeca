"""Choosing the sentences whose labels would teach a model most."""

import heapq
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from fewform.data.advice import Pick
from fewform.data.fields import OUTSIDE
from fewform.data.forms import folded
from fewform.data.sentence import Sentence

# A doubt counts by this power of its subject's uses, since its answer also mends the others.
_USES_POWER = 0.4
# A subject keeps this share of its worth each time that a picked sentence has it.
_KEPT_WORTH = 0.25
# Every token has some doubt, which would only favour long sentences.
_USUAL_DOUBT = 0.05
# A model is often sure of what it never saw labelled, and wrong. These are added for such a word.
_IF_NEW, _IF_NEW_IN_A_VALUE = 0.05, 0.2
# A token's doubt also falls, at this weight, on its label beside each of its neighbours.
_BESIDE = 0.5
# Beyond this many tokens, a sentence costs more to label than its doubts repay.
_EASY_LENGTH = 60


_Subject = str | tuple[int, str, str]
"""What a sentence can teach about: a word, or a label on one side of a word."""


def picks(
    sentences: Sequence[Sentence],
    wanted: int,
    without: Container[int],
    labelled: Container[str],
    trained: Iterable[tuple[str, int]],
) -> list[Pick]:
    """Each is chosen as if those before it were labelled. None repeats the words of another.

    `labelled` has the folded words that the model has seen labelled. `trained` counts the words of
    its own text, which tells better what is common if there are few sentences to choose from.
    """
    numbered, uses, doubts = list(enumerate(sentences, 1)), Counter[_Subject](), []
    seen = {tuple(sentence.words) for number, sentence in numbered if number in without} | {()}
    for sentence in sentences:
        doubts.append(own := dict[_Subject, float]())
        for subject, doubt in _subjects(sentence, labelled):
            uses[subject] += 1
            if doubt > own.get(subject, 0):
                own[subject] = doubt
    in_training, worth = Counter[str](), {}
    for word, count in trained:
        in_training[folded(word)] += count
    for subject, count in uses.items():
        word = subject if isinstance(subject, str) else subject[1]
        worth[subject] = (count * max(in_training[word] / max(uses[word], 1), 1)) ** _USES_POWER

    def entry(place: int) -> tuple[float, int]:
        gain = sum(worth[subject] * doubt for subject, doubt in doubts[place].items())
        return -gain / max(len(sentences[place]), _EASY_LENGTH), place

    # Gains only fall, so an entry that stays first once it is renewed is the best.
    queue, found = sorted(map(entry, range(len(sentences)))), list[Pick]()
    while queue and len(found) < wanted:
        renewed = entry(heapq.heappop(queue)[1])
        if queue and renewed > queue[0]:
            heapq.heappush(queue, renewed)
        elif (words := tuple(sentences[place := renewed[1]].words)) not in seen:
            seen.add(words)
            found.append(Pick(*numbered[place], round(sum(_doubts(sentences[place])), 2)))
            for subject in doubts[place]:
                worth[subject] *= _KEPT_WORTH
    return found


def _subjects(sentence: Sentence, labelled: Container[str]) -> Iterator[tuple[_Subject, float]]:
    """With the doubt about each."""
    words, has_fields = ["", *map(folded, sentence.words), ""], sentence.fields is not None
    for place, (label, doubt) in enumerate(
        zip(sentence.labels or (), _doubts(sentence), strict=True), 1
    ):
        added = _IF_NEW + _IF_NEW_IN_A_VALUE * (has_fields and label != OUTSIDE)
        yield words[place], doubt + added * (words[place] not in labelled)
        for side in -1, 1:
            yield (side, words[place + side], label), _BESIDE * doubt


def _doubts(sentence: Sentence) -> list[float]:
    """Of each token. One at a value's edge also has the doubt about that value."""
    sure = list(sentence.confidences or ())
    for run in sentence.fields or ():
        for place in run.first, run.end - 1:
            sure[place] = min(sure[place], run.confidence or 0)
    return [max(1 - _USUAL_DOUBT - chance, 0) for chance in sure]
