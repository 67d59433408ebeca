"""Everything that is learnt about a text's words before any label is looked at."""

from dataclasses import dataclass

from scipy import sparse

from fewform import progress
from fewform.data.arrays import Floats
from fewform.data.corpus import Corpus
from fewform.learn.clusters import clusterings
from fewform.learn.lexicon import Lexicon
from fewform.learn.matrices import Sparse, one_hot
from fewform.learn.traits import word_traits
from fewform.learn.vectors import word_views

_CLASS_COUNTS = (96, 64, 48, 32, 24, 16)


@dataclass(frozen=True)
class WordSpace:
    lexicon: Lexicon
    classes: Sparse
    """Words × the classes of all the clusterings. A row sums to 1."""
    views: dict[str, Floats]
    traits: dict[str, Floats]

    @classmethod
    def of(cls, corpus: Corpus, seed: int = 0, workers: int | None = 1) -> "WordSpace":
        with progress.step("Counting neighbours"):
            lexicon = Lexicon.of(corpus)
        found = clusterings(lexicon, _CLASS_COUNTS, seed, workers)
        with progress.step("Describing words"):
            classes = sparse.hstack(list(map(one_hot, found)), "csr")
            classes.data /= len(found)
            views = word_views(lexicon, classes, near=found[1], far=found[4])
            return cls(lexicon, classes, views, word_traits(corpus, lexicon, classes))
