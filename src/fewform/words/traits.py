"""Numbers that describe a word in the same way in every language.

A bare factor only brings its trait to about -3 to 3, and a bare sum steadies a quotient of small
counts. Neither is tuned, since the tagger's networks are fitted to whatever comes out.
"""

import numpy as np

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.data.corpus import Corpus
from fewform.data.shapes import Shape
from fewform.runtime.matrices import Sparse
from fewform.words.lexicon import INITIAL, Lexicon
from fewform.words.neighbours import Neighbours

# Words seen no oftener behave like words never seen.
RARE_COUNT = 2
# In tokens: about a paragraph, which keeps to one topic.
_BURST_WINDOW = 200
# This bounds the time and memory of sorting.
_BURST_SAMPLE = 2_000_000


def word_traits(
    corpus: Corpus, lexicon: Lexicon, neighbours: Neighbours, classes: Sparse
) -> dict[str, Floats]:
    counts, folded, shapes = lexicon.counts, lexicon.groups["folded"], lexicon.written_shapes
    joint_counts = np.bincount(folded, counts).astype(np.int64)[folded]
    is_rare = joint_counts <= RARE_COUNT
    rare_share = (counts @ is_rare + 1) / (counts.sum() + 1)
    class_tokens, class_types = classes.T @ counts, classes.sum(axis=0) + 1e-3
    length = np.log(np.minimum(list(map(len, lexicon.words)), 30))
    length -= length.mean()
    is_capital = np.isin(shapes, (Shape.UPPER, Shape.CAPITALISED))
    inner = lexicon.inner_counts
    burstiness = _burstiness(folded[corpus.ids[:_BURST_SAMPLE]], folded)
    burstiness = (burstiness - burstiness @ ~is_rare / max(1, int(np.sum(~is_rare)))) * ~is_rare
    traits = {
        "count": np.log(counts) / 3,
        "count in any case": np.log(joint_counts) / 3,
        "rarity": 3 * _share_of_commoner_tokens(joint_counts, counts),
        "rare words in class": classes
        @ np.log((classes.T @ (counts * is_rare)) / (class_tokens + 1) / rare_share + 0.02),
        "mean count in class": classes @ np.log(class_tokens / class_types + 1e-3) / 2,
        "length": 2 * length,
        "length in class": classes @ (classes.T @ (2 * length) / class_types),
        "burstiness": burstiness,
        "burstiness in class": 2
        * (classes @ (classes.T @ burstiness / (classes.T @ ~is_rare + 2))),
        "number": shapes == Shape.NUMBER,
        "punctuation": shapes == Shape.PUNCTUATION,
        "symbol": shapes == Shape.SYMBOL,
        "letters and digits": shapes == Shape.MIXED,
        "capital": is_capital,
        "only initial": lexicon.groups["shape"] == INITIAL,
        "capital inside": (
            np.bincount(folded, inner * is_capital) / (np.bincount(folded, inner) + 0.5)
        )[folded],
    }
    is_break = np.append(np.isin(shapes, (Shape.PUNCTUATION, Shape.SYMBOL)), True)
    for side, offset in ("before", -1), ("after", 1):
        beside = neighbours[offset]
        rare, breaks = (beside @ np.stack([np.append(is_rare, False), is_break], 1))[:-1].T
        traits[f"variety {side}"] = np.log(np.diff(beside.indptr)[:-1] / counts)
        traits[f"rare words {side}"] = np.log((rare / rare_share + 2) / (counts + 2) + 0.1) * 2
        traits[f"breaks {side}"] = 4 * (breaks + 0.3) / (counts + 2)
    return {name: np.asarray(values, np.float32) for name, values in traits.items()}


def _share_of_commoner_tokens(joint_counts: Longs, counts: Longs) -> Doubles:
    _, level = np.unique(-joint_counts, return_inverse=True)
    tokens = np.bincount(level, counts)
    return np.asarray((tokens.cumsum() - tokens)[level] / tokens.sum())


def _burstiness(stream: Ids, folded: Ids) -> Doubles:
    """The log of how much oftener than by chance a word soon comes again, as nouns do."""
    places = np.sort(stream.astype(np.int64) << 32 | np.arange(len(stream)))
    size = folded.max() + 1
    soon = np.bincount(places[1:][np.diff(places) < _BURST_WINDOW] >> 32, minlength=size)
    gaps = np.maximum(np.bincount(stream, minlength=size) - 1, 0)
    by_chance = gaps * -np.expm1(-_BURST_WINDOW * gaps / len(stream))
    return np.asarray(np.log((soon + 0.5) / (by_chance + 0.5))[folded])
