"""What a user knows of the labels, set against the words of one text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import Vocabulary
from fewform.data.forms import folded
from fewform.data.knowledge import BOUNDARY, Knowledge
from fewform.data.patterns import Pattern
from fewform.data.privacy import masked

# A label with patterns alone gets as many examples as a usual list has.
_EXAMPLES_OF_A_PATTERN = 3
# The commonest one in so many matches is passed over as a likely exception, like `The` or `need`.
_EXCEPTIONS = 50
# What being listed under a label is worth, in labelled tokens.
_LISTED = 2.0
# With fewer of its tokens labelled, a file holds corrections, and says nothing of labels' sizes.
_MOSTLY_LABELLED = 0.9


@dataclass(frozen=True)
class Evidence:
    labels: list[str]
    is_unnamed: bool
    marks: list[bool | None]
    """For each label, True if it is marked open and False if closed."""
    words: list[str]
    """The text's words, and then those that only the evidence has."""
    examples: Ids
    """The words of the text that stand for labels."""
    targets: Floats
    """Examples × labels. A row sums to 1."""
    constraints: dict[int, list[int]]
    """For some words, the only labels that they may take."""
    tallied: Ids
    tallies: Floats
    """The words of labelled sentences × labels, as counts."""
    pairs: Floats
    """How often each label followed each in those sentences. The boundary is last."""
    is_a_sample: bool
    """Whether the sentences are so fully labelled that their counts show how common labels are."""
    patterns: list[tuple[Pattern, int]]

    @classmethod
    def of(
        cls, knowledge: Knowledge, vocabulary: Vocabulary, classes: int = 0, rarest: int = 1
    ) -> "Evidence":
        """With no knowledge, the labels are `classes` unnamed ones.

        A word that was labelled fewer than `rarest` times is no example, if its label has others.
        """
        labels = knowledge.labels() or [f"C{number}" for number in range(1, classes + 1)]
        position = {label: i for i, label in enumerate([*labels, BOUNDARY])}
        listed, tallies = knowledge.prototypes.labels_by_word(), knowledge.tallies
        mentioned = {*listed, *knowledge.dictionary, *(word for word, _ in tallies.words)}
        words = vocabulary.words + sorted(
            word for word in mentioned if word not in vocabulary.index
        )
        size = len(vocabulary.words)
        row_of = dict(zip(words[size:], range(size, len(words)), strict=True))
        row_of |= {word: vocabulary.index[word] for word in mentioned if word not in row_of}

        counts = np.zeros((len(words), len(labels)), np.float32)
        for (word, label), count in tallies.words.items():
            counts[row_of[word], position[label]] += count
        tallied = np.unique([row_of[word] for word, _ in tallies.words]).astype(np.int32)
        tallied_counts = counts[tallied]
        pairs = np.zeros((len(position), len(position)), np.float32)
        for (first, second), count in tallies.pairs.items():
            pairs[position[first], position[second]] += count

        # A dictionary has the last word; a prototype also takes the labels of labelled sentences.
        constraints = {}
        for word, positions in listed.items():
            counts[row_of[word], positions] += _LISTED
            constraints[row_of[word]] = np.flatnonzero(counts[row_of[word]]).tolist()
        for word, names in knowledge.dictionary.items():
            row, allowed = row_of[word], sorted(position[name] for name in names)
            kept = counts[row, allowed] + _LISTED / len(allowed) ** 2
            counts[row] = 0
            counts[row, allowed] = kept
            constraints[row] = allowed

        patterns = [
            (pattern, position[label.name])
            for label in knowledge.prototypes.labels.values()
            for pattern in label.patterns
        ]
        _add_stand_ins(counts, words, size, [row_of[word] for word in listed], patterns)
        if rarest > 1:
            is_rare = counts.sum(axis=1) < rarest
            is_rare[list(constraints)] = False
            counts[np.ix_(is_rare, counts[:size][~is_rare[:size]].any(axis=0))] = 0
        examples = np.flatnonzero(counts[:size] @ np.ones(len(labels), np.float32)).astype(np.int32)
        marked = {label.name: label.is_open for label in knowledge.prototypes.labels.values()}
        labelled = tallies.words.total()
        return cls(
            labels=labels,
            is_unnamed=not knowledge.labels(),
            marks=[marked.get(label) for label in labels],
            words=words,
            examples=examples,
            targets=counts[examples] / counts[examples].sum(axis=1, keepdims=True),
            constraints=constraints,
            tallied=tallied,
            tallies=tallied_counts,
            pairs=pairs,
            is_a_sample=labelled > _MOSTLY_LABELLED * (labelled + tallies.unlabelled),
            patterns=patterns,
        )

    def constrained(self, scores: Floats) -> Floats:
        """Scores for all of `words`, with -inf where a label is ruled out. Missing rows are 0."""
        scores = np.pad(scores, ((0, len(self.words) - len(scores)), (0, 0)))
        rows = np.repeat(list(self.constraints), list(map(len, self.constraints.values()))).astype(
            np.int32
        )
        columns = np.array(
            [label for labels in self.constraints.values() for label in labels], np.int32
        )
        kept = scores[rows, columns]
        scores[rows] = -np.inf
        scores[rows, columns] = kept
        return scores


def pattern_matches(
    patterns: Sequence[tuple[Pattern, int]], words: Sequence[str], labels: int
) -> Floats:
    """Words × labels, with a 1 where a pattern of the label matches. The longest affix wins."""
    matches = np.zeros((len(words), labels), np.float32)
    longest = np.zeros(len(words), np.int32)
    for pattern, label in sorted(patterns, key=lambda entry: _reach(entry[0]), reverse=True):
        found = np.fromiter(map(pattern.matches, words), np.bool_, len(words))
        found &= longest <= _reach(pattern)
        matches[found, label], longest[found] = 1, _reach(pattern)
    return matches


def _reach(pattern: Pattern) -> int:
    return 0 if pattern.kind in ("shape", "regex") else len(pattern.value)


def _add_stand_ins(
    counts: Floats,
    words: list[str],
    size: int,
    listed: list[int],
    patterns: list[tuple[Pattern, int]],
) -> None:
    """Gives examples to what has none among the first `size` words, which are the text's.

    For a prototype that is its commonest twin or its masked form. For a label with patterns alone,
    it is a few matches.
    """
    if absent := {folded(masked(words[row])): row for row in listed if row >= size}:
        for row, word in enumerate(words[:size]):
            if (twin := absent.pop(folded(word), None)) and not counts[row].any():
                counts[row] = counts[twin]
    for pattern, label in [entry for entry in patterns if not counts[:size, entry[1]].any()]:
        rows = [row for row in range(size) if pattern.matches(words[row]) and not counts[row].any()]
        counts[rows[len(rows) // _EXCEPTIONS :][:_EXAMPLES_OF_A_PATTERN], label] = _LISTED
