"""Fitting the scorer to a treebank, by Adam with dropout."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.corpus import cut, shares, shuffled
from fewform.nn.adam import Adam
from fewform.nn.layers import initial_weights
from fewform.parse.scorer import WIDTH, Forward, Scorer, all_spans, rows_of, shapes
from fewform.parse.treebank import MAX_SYMBOLS, Derivations, Skeleton
from fewform.runtime.matrices import softmax

# Enough for quick products of matrices, and few enough for many steps on a small treebank.
_TOKENS_IN_A_STEP = 400
# Adam's top rate.
_RATE = 0.01
# The share of units and of features that each step drops, so that no score rests on a few.
_DROPOUT = 0.2
# A span of n words that is no constituent is looked at with the chance r / n.
_SPANS_SEEN = 4.0
# The first log odds of a label, since few spans are constituents.
_FIRST_LOG_ODDS = -5
# A treebank of n tokens is read (this / n)^¼ times: a larger one needs fewer epochs.
_TOKENS_FOR_ONE_EPOCH = 3e8
# A smaller treebank gets no more epochs than one of this size, since it would be learnt by heart.
_FEWEST_TOKENS = 3000
# Tags alone are learnt in this share of the epochs.
_EPOCHS_FOR_TAGS = 0.4
# Longer sentences are cut, since spans grow with the square of the length.
_LONGEST_SPAN = 200
# Dropout draws among so many masks, which is quicker than making one for each token.
_MASKS = 4096


def train(
    features: Ids,
    size: int,
    skeleton: Skeleton,
    derivations: Derivations,
    with_spans: bool,
    seed: int,
) -> Scorer:
    """`features` has a row for each token, of numbers below `size`."""
    random = np.random.default_rng(seed)
    tables = _initial_tables(size, skeleton, random)
    counts = np.bincount(features.ravel(), minlength=size)
    # A feature is also dropped as often as its next use would be the first of a new one.
    kept = ((1 - _DROPOUT) * counts / (counts + 1)).astype(np.float32)
    noise = (random.random((_MASKS, WIDTH)) > _DROPOUT) / np.float32(1 - _DROPOUT)
    gold = _Constituents(skeleton, derivations)
    batches = list(_batches(derivations.token_bounds, with_spans, random))
    optimisers = {name: Adam(table, len(batches), _RATE) for name, table in tables.items()}
    for tokens, bounds in batches:
        rows, numbers = np.unique(features[tokens], return_inverse=True)
        is_kept = random.random(numbers.shape, np.float32) < kept[features[tokens]]
        members = rows_of(numbers, is_kept / np.float32(1 - _DROPOUT), len(rows))
        firsts, ends = all_spans(bounds if with_spans else bounds[:1])
        low, high = gold.ranges(tokens[firsts], ends - firsts)
        chances = np.where(high > low, 1, np.minimum(1, _SPANS_SEEN / (ends - firsts)))
        seen = np.flatnonzero(random.random(len(firsts)) < chances)
        masks = (noise[random.integers(_MASKS, size=len(tokens))] for _ in count())
        words = members @ tables["features"][rows]
        found = Forward(tables, words, bounds, (firsts[seen], ends[seen]), masks)

        by_tag = softmax(found.tag_scores)
        by_tag[np.arange(len(tokens)), derivations.tags[tokens] - skeleton.phrases] -= 1
        by_span = gold.errors(found.span_scores, low[seen], high[seen])
        by_span /= chances[seen, None].astype(np.float32)
        slopes, by_word = found.gradients(by_tag, by_span)
        optimisers["features"].step(members.T @ by_word, rows)
        for name, slope in slopes.items():
            optimisers[name].step(slope)
    # Rounded as its file will be, so that saving and loading change nothing.
    return Scorer(
        {name: table.astype(np.float16).astype(np.float32) for name, table in tables.items()}
    )


def _initial_tables(
    size: int, skeleton: Skeleton, random: np.random.Generator
) -> dict[str, Floats]:
    wanted = shapes(size, len(skeleton.tags), len(skeleton.span_labels))
    tables = {name: initial_weights(shape, random) for name, shape in wanted.items()}
    # A word has only a few of the features, so their number does not set their size.
    tables["features"] *= np.float32((size / WIDTH) ** 0.5)
    tables["labels"][-1] = _FIRST_LOG_ODDS
    return tables


def _batches(
    token_bounds: Longs, with_spans: bool, random: np.random.Generator
) -> Iterator[tuple[Longs, Longs]]:
    """Each step's tokens, and the bounds of the sentences among them."""
    bounds, total = cut(token_bounds, _LONGEST_SPAN - 1), int(token_bounds[-1])
    epochs = (_TOKENS_FOR_ONE_EPOCH / max(total, _FEWEST_TOKENS)) ** 0.25
    for _ in range(round(epochs if with_spans else _EPOCHS_FOR_TAGS * epochs)):
        tokens, moved = shuffled(bounds, random)
        for part in shares(moved, _TOKENS_IN_A_STEP):
            yield tokens[part[0] : part[-1]], part - part[0]


class _Constituents:
    """The treebank's spans in order, each once for each of its labels."""

    def __init__(self, skeleton: Skeleton, derivations: Derivations) -> None:
        columns = skeleton.span_columns[skeleton.rules[derivations.steps[:, 0], 0]]
        firsts, ends = derivations.spans[columns >= 0].astype(np.int64).T
        labelled = self._keys(firsts, ends - firsts) * MAX_SYMBOLS + columns[columns >= 0]
        self._spans, self._columns = np.divmod(np.unique(labelled), MAX_SYMBOLS)

    @staticmethod
    def _keys(firsts: Longs, lengths: Longs) -> Longs:
        return firsts * (_LONGEST_SPAN + 1) + np.minimum(lengths, _LONGEST_SPAN)

    def ranges(self, firsts: Longs, lengths: Longs) -> tuple[Longs, Longs]:
        """Where each span's labels begin and end. One that is no constituent has none."""
        keys = self._keys(firsts, lengths)
        return np.searchsorted(self._spans, keys), np.searchsorted(self._spans, keys, "right")

    def errors(self, log_odds: Floats, low: Longs, high: Longs) -> Floats:
        """Spans × labels: the slopes of the log loss, for the spans with these `ranges`."""
        errors: Floats = 1 / (1 + np.exp(-log_odds.clip(-20, 20)))
        for extra in 0, 1:  # A span has two symbols at most.
            having = np.flatnonzero(low + extra < high)
            errors[having, self._columns[low[having] + extra]] -= 1
        return errors
