"""Precision, recall and F1 of the boundaries inside words, summed over word types."""

from dataclasses import dataclass

from fewform.data.forms import canonical
from fewform.data.morphs import cuts_of
from fewform.errors import InputError, quoted
from fewform.formats.morphs import SegmentedSource, segmented
from fewform.score.tags import label_score


@dataclass(frozen=True)
class MorphScores:
    words: int
    precision: float
    recall: float
    f1: float
    word_accuracy: float
    """The share of words with every boundary right."""
    gold: int
    predicted: int


def score_morphs(gold: SegmentedSource, predicted: SegmentedSource) -> MorphScores:
    """Of gold's alternatives, the one with the fewest errors counts, and the first on a tie."""
    truths, guesses = _boundaries(gold), _boundaries(predicted)
    if not truths:
        raise InputError("the gold file has no words to score.")
    if missing := [word for word in truths if word not in guesses]:
        raise InputError(
            f"the prediction lacks {len(missing):,} of gold's words, such as {quoted(missing[0])}. "
            "Run the model on the gold file."
        )
    right = wanted = made = whole = 0
    for word, alternatives in truths.items():
        guess = guesses[word][0]
        truth = min(alternatives, key=lambda cuts: len(cuts ^ guess))
        right, wanted, made = right + len(truth & guess), wanted + len(truth), made + len(guess)
        whole += truth == guess
    found = label_score(right, wanted, made)
    shares = found.precision, found.recall, found.f1, whole / len(truths)
    return MorphScores(len(truths), *shares, wanted, made)


def _boundaries(source: SegmentedSource) -> dict[str, list[set[int]]]:
    found: dict[str, list[set[int]]] = {}
    for word, alternatives in segmented(source):
        cuts = [set(cuts_of(map(canonical, morphs))) for morphs in alternatives]
        found.setdefault(canonical(word), []).extend(cuts)
    return found
