"""Accuracy of token labels, overall, by label, and under the mappings for unlabelled classes."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from scipy.optimize import linear_sum_assignment

from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted, warn
from fewform.formats import prototypes as prototype_format
from fewform.formats.reading import Text, describe, read
from fewform.text.tokenizer import Tokenizer

# The one-to-one mapping takes cubic time, and so many labels mean a wrong column.
MAX_LABELS = 2000


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int


@dataclass(frozen=True)
class TagScores:
    """Shares run from 0 to 1."""

    tokens: int
    accuracy: float
    many_to_one: float
    """Accuracy when each predicted label stands for the gold label that it meets most."""
    one_to_one: float
    """Accuracy under the best mapping in which no two predicted labels share a gold one."""
    non_prototype_tokens: int | None
    non_prototype_accuracy: float | None
    labels: dict[str, LabelScore]


def score_tags(
    gold: Text, predicted: Text, prototypes: prototype_format.PrototypeSource | None = None
) -> TagScores:
    """Compares two labellings of the same tokens. Sentence borders may differ."""
    listed: Collection[str] = ()
    if prototypes is not None:
        listed = prototype_format.load(prototypes).labels_by_word()
    pairs: Counter[tuple[str, str]] = Counter()
    unlisted = unlisted_right = 0
    for (word, truth, guess), count in Counter(_aligned(gold, predicted)).items():
        pairs[truth, guess] += count
        if word not in listed:
            unlisted += count
            unlisted_right += count * (truth == guess)
    if not pairs:
        raise InputError("no labelled tokens to score.", describe(gold, "the gold text"))

    names = sorted({label for pair in pairs for label in pair})
    if len(names) > MAX_LABELS:
        raise InputError(f"more than {MAX_LABELS:,} labels, the limit. Are the columns swapped?")
    position = {name: i for i, name in enumerate(names)}
    table = np.zeros((len(names), len(names)), np.int64)
    for (truth, guess), count in pairs.items():
        table[position[truth], position[guess]] = count
    truths, guesses = {truth for truth, _ in pairs}, {guess for _, guess in pairs}
    for guess in sorted(guesses - truths):
        for truth in sorted(truths - guesses):
            if guess.casefold() == truth.casefold():
                warn(f"the labels {truth} and {guess} differ only in case, and count as different.")
    tokens = int(table.sum())
    return TagScores(
        tokens=tokens,
        accuracy=int(table.trace()) / tokens,
        many_to_one=int(table.max(axis=0).sum()) / tokens,
        one_to_one=int(table[linear_sum_assignment(table, maximize=True)].sum()) / tokens,
        non_prototype_tokens=unlisted if listed else None,
        non_prototype_accuracy=unlisted_right / unlisted if listed and unlisted else None,
        labels={
            name: label_score(int(table[i, i]), int(table[i].sum()), int(table[:, i].sum()))
            for name, i in position.items()
        },
    )


def label_score(right: int, gold: int, predicted: int) -> LabelScore:
    precision, recall = right / max(predicted, 1), right / max(gold, 1)
    return LabelScore(precision, recall, 2 * right / max(gold + predicted, 1), gold, predicted)


def _aligned(gold: Text, predicted: Text) -> Iterator[tuple[str, str, str]]:
    """Each token with its two labels. A token that gold leaves unlabelled is left out."""
    gold_name, name = describe(gold, "the gold text"), describe(predicted, "the prediction")
    streams = (
        _tokens(read(text, Tokenizer()), n) for text, n in ((gold, gold_name), (predicted, name))
    )
    for done, (truth, guess) in enumerate(zip_longest(*streams)):
        if truth is None or guess is None:
            ended, other = (gold_name, name) if truth is None else (name, gold_name)
            message = f"ends after {done:,} tokens, but {other} goes on. Both need the same tokens."
            raise InputError(message, ended)
        if truth[0] != guess[0]:
            raise InputError(
                f"found {quoted(guess[0])} where {gold_name}, line {_line(*truth[2:])}, has "
                f"{quoted(truth[0])}. Both need the same tokens: run the model on the gold file.",
                name,
                _line(*guess[2:]),
            )
        if truth[1] and not guess[1]:
            message = f"{quoted(guess[0])} has no label. Score what `fewform run` wrote."
            raise InputError(message, name, _line(*guess[2:]))
        if truth[1]:
            yield truth[0], truth[1], guess[1]


def _tokens(sentences: Iterable[Sentence], name: str) -> Iterator[tuple[str, str, Sentence, int]]:
    for sentence in sentences:
        if sentence.words and sentence.labels is None:
            raise InputError(
                "holds no labels. Give TSV, CoNLL-U or JSON Lines with tokens; if it is one of "
                "them, name the file so or pass --input-format.",
                name,
            )
        for i, (word, label) in enumerate(zip(sentence.words, sentence.labels or (), strict=True)):
            yield canonical(word), canonical(label), sentence, i


def _line(sentence: Sentence, position: int) -> int:
    if sentence.rows:
        word_rows = [i for i, row in enumerate(sentence.rows) if row.partition("\t")[0].isdecimal()]
        return sentence.line + word_rows[position]
    return sentence.line + (position if sentence.record is None else 0)
