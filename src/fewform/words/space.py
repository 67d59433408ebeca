"""Everything that is learnt about a text's words before any label is looked at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import Corpus
from fewform.data.shapes import Shape
from fewform.data.vectors import WordVectors, as_bytes, from_bytes
from fewform.runtime import progress
from fewform.runtime.matrices import Sparse, one_hot
from fewform.words.clusters import clusterings
from fewform.words.lexicon import Lexicon, inner_counts, written_shapes
from fewform.words.neighbours import Surroundings, neighbours_of
from fewform.words.traits import word_traits
from fewform.words.vectors import word_views

PRETRAINED = "pretrained"

# Clusterings of many sizes err in different places, so their mean is steadier than any one.
_CLASS_COUNTS = (96, 64, 48, 32, 24, 16)
# Which of them describe an adjacent word, and one a step further, which says less.
_NEAR, _FAR = 64, 24


@dataclass(frozen=True)
class WordSpace:
    """It is kept as it is saved, so a loaded one leads to the very same model."""

    lexicon: Lexicon
    surroundings: Surroundings
    clusters: Ids
    """Clusterings × words."""
    groups: Ids
    """One more clustering, into as many classes as the user may want to name."""
    view_bytes: NDArray[np.int8]
    """Words × the dimensions of all the views, side by side."""
    view_widths: dict[str, int]
    traits: dict[str, Floats]

    @classmethod
    def of(
        cls, corpus: Corpus, seed: int = 0, workers: int | None = 1, groups: int = 1
    ) -> "WordSpace":
        with progress.step("Counting neighbours"):
            neighbours, shapes = neighbours_of(corpus), written_shapes(corpus.words)
            lexicon = Lexicon.of(
                corpus.words, corpus.counts, shapes, inner_counts(neighbours, shapes)
            )
        *found, named = clusterings(lexicon, neighbours, (*_CLASS_COUNTS, groups), seed, workers)
        with progress.step("Describing words"):
            by_size = dict(zip(_CLASS_COUNTS, found, strict=True))
            classes = _side_by_side(np.array(found))
            views = word_views(lexicon, neighbours, classes, by_size[_NEAR], by_size[_FAR])
            return cls(
                lexicon,
                Surroundings.of(neighbours, corpus.counts, by_size[max(by_size)]),
                np.array(found),
                named,
                np.hstack([as_bytes(view) for view in views.values()]),
                {name: view.shape[1] for name, view in views.items()},
                word_traits(corpus, lexicon, neighbours, classes),
            )

    def with_pretrained(self, vectors: WordVectors | None) -> "WordSpace":
        """With these as its last view, in place of any that it had."""
        widths = {name: width for name, width in self.view_widths.items() if name != PRETRAINED}
        if vectors is None and widths == self.view_widths:
            return self
        views = self.view_bytes[:, : sum(widths.values())]
        if vectors is not None:
            views = np.hstack([views, as_bytes(vectors.of(self.lexicon.words))])
            widths[PRETRAINED] = vectors.table.shape[1]
        return replace(self, view_bytes=views, view_widths=widths)

    @property
    def pretrained(self) -> WordVectors | None:
        if PRETRAINED not in self.view_widths:
            return None
        return WordVectors(self.lexicon.words, self.view_bytes[:, self.columns[PRETRAINED]])

    @cached_property
    def classes(self) -> Sparse:
        """Words × the classes of all the clusterings. A row sums to 1."""
        return _side_by_side(self.clusters)

    @cached_property
    def vectors(self) -> Floats:
        return from_bytes(self.view_bytes)

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Where each view lies in `vectors`."""
        ends = np.cumsum(list(self.view_widths.values())).tolist()
        widths = self.view_widths.items()
        return {
            name: slice(end - width, end) for (name, width), end in zip(widths, ends, strict=True)
        }

    def view(self, name: str) -> Floats:
        return self.vectors[:, self.columns[name]]

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """All but the words, which the model holds."""
        return {"views": list(self.view_widths.items()), "traits": list(self.traits)}, {
            "counts": self.lexicon.counts,
            "shapes": self.lexicon.written_shapes,
            "inner_counts": self.lexicon.inner_counts,
            "clusters": self.clusters,
            "groups": self.groups,
            "views": self.view_bytes,
            "traits": np.array(list(self.traits.values())),
            **self.surroundings.to_stored(),
        }

    @classmethod
    def from_stored(
        cls, words: list[str], values: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
    ) -> "WordSpace":
        """Raises ValueError, LookupError or TypeError unless the parts fit together."""
        counts, widths = arrays["counts"], dict(values["views"])
        size = len(counts)
        if not (
            0 < size <= len(words)
            and counts.min() > 0
            and all(arrays[name].shape == (size,) for name in ("shapes", "inner_counts", "groups"))
            and arrays["inner_counts"].min() >= 0
            and arrays["clusters"].shape == (len(_CLASS_COUNTS), size)
            and arrays["traits"].shape[1:] == (size,)
            and arrays["views"].shape == (size, sum(widths.values()))
            and all(
                0 <= arrays[name].min() <= arrays[name].max() < 1000
                for name in ("clusters", "groups")
            )
            and 0 <= arrays["shapes"].min() <= arrays["shapes"].max() < len(Shape)
        ):
            raise ValueError("the word descriptions do not fit together")
        return cls(
            Lexicon.of(words[:size], counts, arrays["shapes"], arrays["inner_counts"]),
            Surroundings.from_stored(arrays, counts),
            arrays["clusters"],
            arrays["groups"],
            arrays["views"],
            widths,
            dict(zip(values["traits"], arrays["traits"], strict=True)),
        )


def _side_by_side(clusters: Ids) -> Sparse:
    classes: Sparse = sparse.hstack(list(map(one_hot, clusters)), "csr")
    classes.data /= len(clusters)
    return classes
