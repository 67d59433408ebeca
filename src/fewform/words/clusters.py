"""Word classes by the exchange algorithm: class-bigram likelihood, with a model of spelling.

    score = Σ_ab N_ab log N_ab - 2 Σ_a N_a log N_a + Σ_words Σ_j weight_j log p(spelling_j | class)

N counts tokens. The spelling term counts each word type once, so it decides for rare words and
gives way for common ones (as in Clark 2003).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime import progress
from fewform.runtime.jit import inlined, kernel
from fewform.runtime.parallel import ordered_map
from fewform.words.lexicon import Lexicon
from fewform.words.neighbours import Neighbours

# Few words move after these.
_PASSES = 4
# A word that is rare by both measures barely changes a class, so a linear score serves for it.
_RARE_COUNT, _RARE_SHARE = 48, 4e-4
# In tokens. A pair of classes that was never seen must be unlikely, or rare words drift.
_BIGRAM_PRIOR = 0.2
# A class's spellings are mixed with so many words' worth of the whole text's, as it starts empty.
_SPELLING_PRIOR = 20.0
# Templates of one kind overlap, so each counts for a part. Endings say more than beginnings.
# Rounder weights and fewer passes together cost 0.1 to 0.3 on dev.
_SPELLING_WEIGHTS = {
    "shape": 1.5,
    "suffix1": 0.4,
    "suffix2": 0.5,
    "suffix3": 0.5,
    "prefix1": 0.2,
    "prefix2": 0.3,
    "prefix3": 0.3,
    "folded": 0.7,
}
# On a word's log count. It varies the order in which words join, so that each seed gives its own.
_ORDER_NOISE = 0.5
# x log x is looked up below this, in a table that still fits the cache.
_TABLE_SIZE = 1 << 17


def clusterings(
    lexicon: Lexicon, neighbours: Neighbours, sizes: Sequence[int], seed: int, workers: int | None
) -> list[Ids]:
    """For each number of classes, each word's class. Several together err less than any one."""
    clusterer = _Clusterer.of(lexicon, neighbours)

    def cluster(position: int) -> Ids:
        return clusterer.cluster(sizes[position], np.random.default_rng([seed, position]))

    found = []
    with progress.step("Grouping words", len(sizes)) as advance:
        for classes in ordered_map(cluster, range(len(sizes)), workers):
            found.append(classes)
            advance(1)
    return found


@dataclass(frozen=True)
class _Clusterer:
    """What all clusterings of one text share."""

    starts: Longs
    """Word w's successors are `others[starts[2w]:starts[2w + 1]]`, and its predecessors follow."""
    others: Ids
    times: Ids
    counts: Longs
    spellings: Ids
    """Words × templates, numbered through all the templates."""
    weights: Floats
    spelling_priors: Floats
    x_log_x: Doubles

    @classmethod
    def of(cls, lexicon: Lexicon, neighbours: Neighbours) -> "_Clusterer":
        words = len(lexicon.counts)
        interleaved = np.add.outer(np.arange(words), [0, words + 1]).ravel()
        both = sparse.vstack([neighbours[1], neighbours[-1]], "csr")[interleaved]
        features = np.stack([lexicon.groups[template] for template in _SPELLING_WEIGHTS], axis=1)
        features[:, 1:] += np.cumsum(features.max(axis=0) + 1)[:-1]
        numbers = np.arange(_TABLE_SIZE, dtype=np.float64)
        return cls(
            both.indptr.astype(np.int64),
            both.indices.astype(np.int32),
            both.data.astype(np.int32),
            lexicon.counts,
            features,
            np.array(list(_SPELLING_WEIGHTS.values()), np.float32),
            (np.bincount(features.ravel()) * (_SPELLING_PRIOR / words)).astype(np.float32),
            numbers * np.log(np.maximum(numbers, 1)),
        )

    def cluster(self, classes: int, random: np.random.Generator) -> Ids:
        """Words join one by one, each choosing a class given those before it, then choose again."""
        # Common words go first.
        noise = random.normal(0, _ORDER_NOISE, len(self.counts))
        order = np.argsort(noise - np.log(self.counts)).astype(np.int32)
        words, states = len(self.counts), classes + 2
        # Two more states: the sentence boundary, and the words that are not placed yet.
        assigned = np.append(np.full(words, classes + 1), classes).astype(np.int32)
        bigrams = np.zeros((2, states, states), np.int64)
        sentences = int(self.times[self.others == words].sum()) // 2
        bigrams[:, classes + 1, classes + 1] = self.counts.sum() - sentences
        bigrams[:, classes, classes + 1] = bigrams[:, classes + 1, classes] = sentences
        _exchange(
            self.starts,
            self.others,
            self.times,
            self.counts,
            self.spellings,
            self.weights,
            self.spelling_priors,
            self.x_log_x,
            np.tile(order, _PASSES),
            assigned,
            bigrams,
            np.log(bigrams + _BIGRAM_PRIOR).astype(np.float32),
            np.zeros((len(self.spelling_priors), classes), np.float32),
            np.log(self.spelling_priors + 1e-9)[:, None].repeat(classes, axis=1),
            np.zeros((2, states), np.int64),
            np.zeros((2, states), np.float32),
            np.zeros((2, states), np.int64),
            np.zeros((2, 2 * states + 1), np.int32),
            np.zeros(classes, np.float32),
            min(_RARE_COUNT, int(_RARE_SHARE * self.counts.sum())),
        )
        return assigned[:-1]


@inlined
def _x_log_x(table: Doubles, x: int) -> float:
    return table[np.uint64(x)] if x < _TABLE_SIZE else x * np.log(x)  # type: ignore[no-any-return]


@inlined
def _class_terms(tokens: int, types: int, classes: int, weight: float) -> tuple[float, float]:
    """What a class's size adds to a rare word's score for each token, and to any word's once."""
    for_each_token = -2 * np.log(np.float32(tokens + _BIGRAM_PRIOR * classes))
    once = np.log(np.float32(types + 1)) - weight * np.log(np.float32(types + _SPELLING_PRIOR))
    return for_each_token, once


@kernel
def _exchange(
    starts: Longs,
    others: Ids,
    times: Ids,
    counts: Longs,
    spellings: Ids,
    weights: Floats,
    priors: Floats,
    table: Doubles,
    visits: Ids,
    assigned: Ids,
    bigrams: Longs,
    log_bigrams: Floats,
    spelt: Floats,
    log_spelt: Floats,
    sizes: Longs,
    size_terms: Floats,
    near: Longs,
    met: Ids,
    scores: Floats,
    rare: int,
) -> None:
    """`bigrams[0, b, a]` and `bigrams[1, a, b]` both count class a followed by class b.

    `near[side, c]` counts the visited word's neighbours in class c, and `met` lists the (side, c)
    that are not 0. `sizes` holds each class's tokens and types.
    """
    classes, templates = len(scores), len(weights)
    weight = 0.0
    for j in range(templates):
        weight += weights[j]
    for k in range(classes):
        size_terms[0, k], size_terms[1, k] = _class_terms(0, 0, classes, weight)
    for word in visits:
        count, old, repeats, found = counts[word], assigned[word], 0, 0
        for side in range(2):
            for edge in range(starts[2 * word + side], starts[2 * word + side + 1]):
                if others[edge] == word:
                    repeats = times[edge]
                    continue
                c = assigned[others[edge]]
                met[0, found], met[1, found] = side, c
                found += near[side, c] == 0
                near[side, c] += times[edge]

        # Take the word out, score every class, and put it into the best.
        new = old
        for sign in range(-1, 2, 2):
            if sign == 1:
                tokens = np.float32(count - repeats if count <= rare else 0)
                for k in range(classes):
                    scores[k] = size_terms[1, k] + tokens * size_terms[0, k]
                for j in range(templates):
                    feature, share = spellings[word, j], weights[j]
                    for k in range(classes):
                        scores[k] += share * log_spelt[feature, k]
                if count <= rare:
                    for i in range(found):
                        side, c = met[0, i], met[1, i]
                        share = np.float32(near[side, c])
                        for k in range(classes):
                            scores[k] += share * log_bigrams[side, c, k]
                else:
                    for k in range(classes):
                        gain = 2 * (
                            _x_log_x(table, sizes[0, k]) - _x_log_x(table, sizes[0, k] + count)
                        )
                        for i in range(found):
                            side, c = met[0, i], met[1, i]
                            if c != k:
                                cell = bigrams[1 - side, k, c]
                                gain += _x_log_x(table, cell + near[side, c]) - _x_log_x(
                                    table, cell
                                )
                        cell, within = bigrams[0, k, k], near[0, k] + near[1, k] + repeats
                        scores[k] += gain + _x_log_x(table, cell + within) - _x_log_x(table, cell)
                new = 0
                for k in range(1, classes):
                    new = k if scores[k] > scores[new] else new
                assigned[word] = new
            for i in range(found + 1):
                side, c = (met[0, i], met[1, i]) if i < found else (0, new)
                cell = bigrams[side, c, new] + sign * (near[side, c] if i < found else repeats)
                bigrams[side, c, new] = bigrams[1 - side, new, c] = cell
                log = np.log(np.float32(cell + _BIGRAM_PRIOR))
                log_bigrams[side, c, new] = log_bigrams[1 - side, new, c] = log
            if new < classes:
                sizes[0, new] += sign * count
                sizes[1, new] += sign
                terms = _class_terms(sizes[0, new], sizes[1, new], classes, weight)
                size_terms[0, new], size_terms[1, new] = terms
                for j in range(templates):
                    feature = spellings[word, j]
                    spelt[feature, new] += sign
                    log_spelt[feature, new] = np.log(spelt[feature, new] + priors[feature])
        for i in range(found):
            near[met[0, i], met[1, i]] = 0
