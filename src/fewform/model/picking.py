"""Choosing the sentences whose labels would teach a model most."""

import heapq
from collections import Counter
from collections.abc import Container, Sequence

from fewform.data.advice import Pick
from fewform.data.forms import folded
from fewform.data.sentence import Sentence

# A doubtful word counts by this power of its uses, since its answer also mends the others.
_USES_POWER = 0.5
# It keeps this share of its worth each time that a picked sentence has it.
_KEPT_WORTH = 0.25
# Every token has some doubt, which would only favour long sentences.
_USUAL_DOUBT = 0.05
# Beyond this many tokens, a sentence costs more to label than its doubts repay.
_EASY_LENGTH = 60


def picks(sentences: Sequence[Sentence], wanted: int, without: Container[int]) -> list[Pick]:
    """Each is chosen as if those before it were labelled. None repeats the words of another."""
    uses = Counter(folded(word) for sentence in sentences for word in sentence.words)
    worth = {word: count**_USES_POWER for word, count in uses.items()}
    numbered = list(enumerate(sentences, 1))
    seen = {tuple(sentence.words) for number, sentence in numbered if number in without} | {()}
    doubts = [_doubts(sentence) for sentence in sentences]

    def entry(place: int) -> tuple[float, int]:
        gain = sum(worth[word] * doubt for word, doubt in doubts[place].items())
        return -gain / max(len(sentences[place]), _EASY_LENGTH), place

    # Gains only fall, so an entry that stays first once it is renewed is the best.
    queue, found = sorted(map(entry, range(len(sentences)))), list[Pick]()
    while queue and len(found) < wanted:
        renewed = entry(heapq.heappop(queue)[1])
        if queue and renewed > queue[0]:
            heapq.heappush(queue, renewed)
        elif (words := tuple(sentences[place := renewed[1]].words)) not in seen:
            seen.add(words)
            found.append(Pick(*numbered[place], round(sum(doubts[place].values()), 2)))
            for word in doubts[place]:
                worth[word] *= _KEPT_WORTH
    return found


def _doubts(sentence: Sentence) -> dict[str, float]:
    """Of each doubtful word. One at a value's edge also has the doubt about that value."""
    sure = list(sentence.confidences or ())
    for run in sentence.fields or ():
        for place in run.first, run.end - 1:
            sure[place] = min(sure[place], run.confidence or 0)
    found: dict[str, float] = {}
    for word, chance in zip(sentence.words, sure, strict=True):
        if (doubt := 1 - _USUAL_DOUBT - chance) > 0:
            found[folded(word)] = max(found.get(folded(word), 0), doubt)
    return found
