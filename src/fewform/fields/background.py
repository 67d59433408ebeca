"""The tagger's guess of each word's field, against kinds of word that no example resembles."""

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.knowledge import Knowledge
from fewform.data.prototypes import Prototypes
from fewform.runtime.matrices import row_sums, softmax
from fewform.tag.evidence import Evidence
from fewform.tag.features import beliefs
from fewform.tag.spread import Scorer, spread
from fewform.words.space import WordSpace

# A word stands for a label if the evidence gives it this share of its uses, and not `of` in a name.
_TYPICAL = 0.05
# More would cost time, and the tagger's networks know lists of a few words.
_MOST_PROTOTYPES = 30
# So many of the commonest words of each coarse class stand for its background.
_BACKGROUND_WORDS = 4
# They share at most so many of their classes with any word of a field.
_SHARED_CLASSES = 1


def word_guesses(space: WordSpace, shares: Floats, workers: int | None) -> Floats:
    """Words × labels of probabilities, from `Examples.shares`. The last label is OUTSIDE.

    The background is one label for each coarse class, since the tagger expects labels whose words
    are alike.
    """
    words, fields, prototypes = space.lexicon.words, shares.shape[1] - 1, Prototypes()
    is_typical = shares >= np.minimum(_TYPICAL, shares.max(axis=0).clip(1e-6))
    for field in np.flatnonzero(is_typical[:, :fields].any(axis=0)).tolist():
        rows = np.flatnonzero(is_typical[:, field])[:_MOST_PROTOTYPES]
        prototypes.add(str(field), [words[row] for row in rows.tolist()], None)
    present = list(map(int, prototypes.labels))

    in_a_field, shared = is_typical[:, :fields].any(axis=1), np.zeros(len(words), np.int8)
    for classes in np.unique(space.clusters[:, in_a_field], axis=1).T:
        same = (space.clusters == classes[:, None]).sum(axis=0, dtype=np.int8)
        np.maximum(shared, same, out=shared)
    is_background = ((shared <= _SHARED_CLASSES) | is_typical[:, fields]) & ~in_a_field
    coarse = space.clusters[-1]
    for kind in np.unique(coarse[is_background]).tolist():
        rows = np.flatnonzero(is_background & (coarse == kind))[:_BACKGROUND_WORDS]
        prototypes.add(f"background{kind}", [words[row] for row in rows.tolist()], None)

    guesses = np.zeros_like(shares)
    if len(prototypes.labels) < 2:
        return guesses + np.float32(1 / shares.shape[1])
    evidence = Evidence.of(Knowledge(prototypes), space.lexicon)
    found = beliefs(softmax(spread(space, evidence, Scorer(), workers).scores), evidence)
    guesses[:, present] = found[:, : len(present)]
    guesses[:, fields:] = row_sums(found[:, len(present) :])
    return guesses
