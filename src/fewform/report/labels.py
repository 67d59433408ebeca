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
from fewform.report import doubts
from fewform.report.mistakes import Comparison
from fewform.report.sections import Section, by_size, grid, samples, some
from fewform.review.adapters import adapter_for

_WORDS, _UNSURE = 14, 25


def sections(model: Any, text: list[Sentence], gold: Any, source: Text | None) -> Iterator[Section]:
    """`text` is the beginning of `source`, annotated."""
    is_fields = model.LAYER == "fields"
    truths = evidence.load(None, gold, None, is_fields, model.tokenizer, source)[1]
    guesses = list(model.annotate(truths))
    comparison = Comparison(model, truths, guesses) if truths else None
    if comparison:
        yield from comparison.opening()
        yield from comparison.tables()
    else:
        yield from doubts.sections(model, text)
    if text := text or guesses:
        shown, note = samples(text)
        hint = "Each label is under its text. A dashed border and a ? mean less than half sure."
        yield Section("Sample text", hint + note, "sentences", shown, total=len(text))
    yield _words(model)
    yield _following(model, guesses or text, truths)
    if text:
        yield _least_sure(text)


def _following(model: Any, text: list[Sentence], truths: list[Sentence]) -> Section:
    by_runs = model.LAYER == "fields"
    if text:
        pairs, title = _pairs(text, by_runs), "The model"
        where = "gold's text" if truths else "the text"
        hint = (
            f"Out of 100 in {where}: how often the label on the left is followed by the one above."
        )
    else:
        pairs, title = _learnt_pairs(model), "The model's leanings, not counts"
        hint = (
            "Out of 100: how much the model favours the label above after the one on the left, "
            "before it sees any words. In a text the figures differ much: give `--text` for those."
        )
    theirs = _pairs(truths, by_runs)
    order = list(dict.fromkeys([*by_size(pairs + theirs), *model.labels_]))
    grids = [grid(title, pairs, order), *([grid("Gold", theirs, order)] if truths else [])]
    return Section("What follows what", f"{hint} A dot is under a half.", "grids", grids)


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
        if count and not (label in listed and word in listed[label].words):
            own.append(word)
    rows = [
        (
            label,
            some(listed[label].entries() if label in listed else (), _WORDS),
            some(own, _WORDS),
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
    return Section("Least sure", hint, "rows", rows, ["In the text", "Label", "Sure"], len(worst))
