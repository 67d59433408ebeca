"""What is known of a corpus's labels before training."""

from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Flags, Floats, Ids
from fewform.data.corpus import Corpus
from fewform.data.forms import folded
from fewform.data.prototypes import Prototypes


@dataclass(frozen=True)
class Evidence:
    labels: list[str]
    marks: list[bool | None]
    """For each label, True if it is marked open and False if closed."""
    examples: Ids
    """The words of the corpus that stand for labels."""
    example_labels: Flags
    """Examples × labels."""
    locked: dict[str, list[int]]
    """The labels that each prototype may take, whether or not the corpus has it."""

    @classmethod
    def of(cls, prototypes: Prototypes, corpus: Corpus) -> "Evidence":
        """A prototype that the corpus lacks has its commonest other-case twin stand in for it."""
        locked = dict(prototypes.labels_by_word())
        examples = {corpus.index[word]: at for word, at in locked.items() if word in corpus.index}
        if absent := {folded(word): at for word, at in locked.items() if word not in corpus.index}:
            for number, word in enumerate(corpus.words):
                if positions := absent.pop(folded(word), None):
                    examples.setdefault(number, positions)
        ids = sorted(examples)
        table = np.zeros((len(ids), len(prototypes.labels)), np.bool_)
        for row, number in enumerate(ids):
            table[row, examples[number]] = True
        marks = [label.is_open for label in prototypes.labels.values()]
        return cls(list(prototypes.labels), marks, np.array(ids, np.int32), table, locked)

    @classmethod
    def none(cls, classes: int) -> "Evidence":
        labels = [f"C{number}" for number in range(1, classes + 1)]
        nothing = np.zeros((0, classes), np.bool_)
        return cls(labels, [None] * classes, np.zeros(0, np.int32), nothing, {})

    def lock(self, corpus: Corpus, scores: Floats) -> tuple[list[str], Floats]:
        """Adds the prototypes that the corpus lacks, and holds each prototype to its labels."""
        absent = [word for word in self.locked if word not in corpus.index]
        scores = np.pad(scores, ((0, len(absent)), (0, 0)))
        rows = {word: len(corpus.words) + i for i, word in enumerate(absent)}
        for word, positions in self.locked.items():
            row = rows[word] if word in rows else corpus.index[word]
            kept = scores[row, positions]
            scores[row] = -np.inf
            scores[row, positions] = kept
        return corpus.words + absent, scores
