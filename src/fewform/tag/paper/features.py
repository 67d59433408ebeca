"""The features of words that both Markov random fields use, and the tagger that weighs them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewform.data.arrays import Doubles, Flags, Floats, Ids
from fewform.runtime.matrices import Sparse, one_hot
from fewform.tag.evidence import Evidence, pattern_matches
from fewform.tag.model import PATTERN_BONUS, TagModel
from fewform.words.spelling import Spellings


@dataclass(frozen=True)
class WordFeatures:
    table: Sparse
    """Words × features: those of spelling come first, and then one for each word."""
    spellings: dict[str, list[str]]
    """For each template, the values that are features."""

    @classmethod
    def of(cls, words: Sequence[str], templates: Sequence[str], seen: Ids) -> "WordFeatures":
        """Only the words numbered in `seen` are trained on, so only theirs are features."""
        spellings, values, blocks = Spellings(words), {}, []
        for template in templates:
            numbers, names = spellings.numbered(template)
            kept = [number for number in np.unique(numbers[seen]).tolist() if names[number]]
            values[template] = [names[number] for number in kept]
            blocks.append(one_hot(numbers)[:, kept])
        blocks.append(one_hot(np.arange(len(words)))[:, seen])
        return cls(sparse.hstack(blocks, "csr"), values)

    def extended(self, columns: Sparse) -> "WordFeatures":
        return replace(self, table=sparse.hstack([self.table, columns], "csr"))

    def tagger(
        self, evidence: Evidence, weights: Floats | Doubles, transitions: Doubles
    ) -> TagModel:
        """`weights` is features × labels. The table's rows are the first of `evidence.words`."""
        weights = weights.astype(np.float32)
        scores = self.table @ weights
        words, labels = evidence.words[: len(scores)], len(evidence.labels)
        scores += PATTERN_BONUS * pattern_matches(evidence.patterns, words, labels)
        return TagModel(
            labels=evidence.labels,
            words=evidence.words,
            word_scores=evidence.constrained(scores),
            # A tagger needs a template, though it may have no values.
            features=self.spellings or {"suffix1": []},
            feature_scores=weights[: sum(map(len, self.spellings.values()))],
            twin_weight=0.0,
            patterns=evidence.patterns,
            transitions=transitions.astype(np.float32),
        )


def allowed_labels(evidence: Evidence) -> Flags:
    """Words × labels."""
    return np.asarray(evidence.constrained(np.zeros((0, len(evidence.labels)), np.float32)) == 0)
