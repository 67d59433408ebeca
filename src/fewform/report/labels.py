"""The sections for a tagger or a field extractor."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from fewform.data.contexts import context_of
from fewform.data.sentence import Sentence
from fewform.errors import InputError
from fewform.formats import evidence
from fewform.formats.reading import Text
from fewform.report.sections import Section, grid, samples
from fewform.review.adapters import adapter_for

_WORDS, _UNSURE = 14, 25


def sections(model: Any, text: list[Sentence], gold: Any, source: Text | None) -> Iterator[Section]:
    """`text` is the beginning of `source`, annotated."""
    is_fields = model.LAYER == "fields"
    truths = evidence.load(None, gold, None, is_fields, model.tokenizer, source)[1]
    guesses = list(model.annotate(truths))
    text = text or guesses
    if text:
        hint = "Each label is under its text. A dashed border and a ? mean less than half sure."
        yield Section("Sample text", hint, "sentences", samples(text, 250 if is_fields else 70))
    yield _words(model)
    # Beside gold's table stands the model's for the same sentences.
    pairs = _pairs(guesses or text, is_fields) if text else _learnt_pairs(model)
    order = [
        label
        for label, _ in Counter(
            a for a, _ in (_pairs(truths, is_fields) + pairs).elements()
        ).most_common()
    ]
    grids = [grid("The model", pairs, order)]
    grids += [grid("Gold", _pairs(truths, is_fields), order)] if truths else []
    hint = "Out of 100: how often the label on the left is followed by the one above."
    yield Section("What follows what", hint, "grids", grids)
    if text:
        yield _least_sure(text)
    if truths:
        met = Counter(
            pair
            for truth, guess in zip(truths, guesses, strict=True)
            for pair in zip(truth.labels or (), guess.labels or (), strict=True)
            if pair[0]
        )
        right = sum(count for (truth, guess), count in met.items() if truth == guess) / met.total()
        hint = (
            f"{right:.1%} of {met.total():,} tokens have the right label. A row is the right label "
            "and a column the model's, so counts off the diagonal are mistakes."
        )
        sizes = Counter(label for pair in met.elements() for label in pair)
        table = grid("Confusion matrix", met, [label for label, _ in sizes.most_common()], True)
        yield Section("Mistakes", hint, "grids", [table])


def _words(model: Any) -> Section:
    counts: Counter[tuple[str, str]] = Counter()
    try:
        words, uses, labels = adapter_for(model).guesses()
        counts.update(dict(zip(zip(labels, words, strict=True), uses.tolist(), strict=True)))
    except InputError:  # The papers' methods keep no counts, but their words are commonest first.
        chain = getattr(model.fitted, "chain", model.fitted)
        pairs = zip(chain.word_scores.argmax(axis=1).tolist(), chain.words, strict=True)
        counts.update(
            {(chain.labels[k], word): 10**9 // rank for rank, (k, word) in enumerate(pairs, 1)}
        )
    found: dict[str, list[str]] = {label: [] for label in model.labels_}
    listed = model.knowledge_.prototypes.labels
    for (label, word), count in counts.most_common():
        own = found.setdefault(label, [])
        if count and len(own) < _WORDS and not (label in listed and word in listed[label].words):
            own.append(word)
    rows = [
        (
            label,
            list(listed[label].entries())[:_WORDS] if label in listed else [],
            own,
        )
        for label, own in found.items()
    ]
    hint = "The prototypes that you gave, and the commonest other words that mostly get the label."
    return Section(
        "Labels and their words", hint, "rows", rows, ["Label", "Prototypes", "Learnt words"]
    )


def _pairs(sentences: Iterable[Sentence], by_runs: bool) -> Counter[tuple[str, str]]:
    found: Counter[tuple[str, str]] = Counter()
    for sentence in sentences:
        labels = sentence.labels or ()
        found.update(filter(all, pairwise([k for k, _ in groupby(labels)] if by_runs else labels)))
    return found


def _learnt_pairs(model: Any) -> Counter[tuple[str, str]]:
    """Out of ten thousand, from the model's own tables."""
    fitted = getattr(model.fitted, "chain", model.fitted)
    if hasattr(fitted, "structure"):
        members = fitted.states.members
        table = members @ fitted.structure.moves[:-1, : members.shape[1]] @ members.T
    else:
        if hasattr(fitted, "shares"):
            sizes = fitted.uses @ fitted.shares.astype(float)
        else:
            ranks = np.arange(5, len(fitted.words) + 5)
            sizes = np.bincount(fitted.word_scores.argmax(axis=1), 1 / ranks, len(fitted.labels))
        weights = np.exp(fitted.transitions - fitted.transitions.max())
        table = weights.reshape(-1, *weights.shape[-2:]).mean(axis=0)[:-1, :-1] * np.outer(
            sizes, sizes
        )
    counts = np.rint(1e4 * table / (table.sum() or 1)).astype(int)
    return Counter(
        {(fitted.labels[a], fitted.labels[b]): int(counts[a, b]) for a, b in np.argwhere(counts)}
    )


def _least_sure(text: list[Sentence]) -> Section:
    worst: dict[str, tuple[float, int, int]] = {}
    for number, sentence in enumerate(text):
        for position, (word, sure) in enumerate(
            zip(sentence.words, sentence.confidences or (), strict=True)
        ):
            if word not in worst or sure < worst[word][0]:
                worst[word] = sure, number, position
    rows = [
        (context_of(text[n], text[n].starts(), i), (text[n].labels or ())[i], float(sure))
        for sure, n, i in heapq.nsmallest(_UNSURE, worst.values())
    ]
    hint = "The words that the model is least sure of. Listing one is a quick way to help it."
    return Section("Least sure", hint, "rows", rows, ["In the text", "Label", "Sure"])
