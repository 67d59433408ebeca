"""Fitting the scorer to a treebank, by Adam with dropout."""

from itertools import count

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import cut, shares
from fewform.parse.scorer import WIDTH, Forward, Scorer, all_spans, rows_of, shapes
from fewform.parse.treebank import Derivations, Skeleton
from fewform.runtime.jit import kernel
from fewform.runtime.matrices import softmax

_TOKENS_IN_A_STEP = 400
_RATE, _FEATURE_RATE, _DECAY = 0.006, 0.025, 0.05
_DROPOUT, _FEATURE_DROPOUT = 0.2, 0.15
# A feature seen n times is also dropped with the chance r / (r + n), as a new one would be.
_RARITY = 0.7
# A span of n words that is no constituent is looked at with the chance r / n.
_SPANS_SEEN = 4.0
_SPAN_WEIGHT = 1.0
_EPOCHS = 10
_LONGEST_SPAN = 200


def train(
    features: Ids,
    size: int,
    skeleton: Skeleton,
    derivations: Derivations,
    with_spans: bool,
    seed: int,
) -> Scorer:
    """`features` has a row for each token, of numbers below `size`."""
    random, tokens = np.random.default_rng(seed), len(features)
    wanted = shapes(size, len(skeleton.tags), len(skeleton.span_labels))
    tables = {
        name: random.standard_normal(shape, np.float32) * np.float32(0.7 * shape[0] ** -0.5)
        for name, shape in wanted.items()
    }
    tables["features"] *= np.float32(0.07 * size**0.5)
    tables["labels"][-1] = -5
    moments = {name: np.zeros((2, *shape), np.float32) for name, shape in wanted.items()}
    counts = np.bincount(features.ravel(), minlength=size)
    kept = ((1 - _FEATURE_DROPOUT) * counts / (counts + _RARITY)).astype(np.float32)
    noise = (random.random((4096, WIDTH)) > _DROPOUT) / np.float32(1 - _DROPOUT)

    columns = skeleton.span_columns[skeleton.rules[derivations.steps[:, 0], 0]]
    firsts, ends = derivations.spans[columns >= 0].astype(np.int64).T
    gold = np.unique(
        (firsts * (_LONGEST_SPAN + 1) + np.minimum(ends - firsts, _LONGEST_SPAN)) * 8192
        + columns[columns >= 0]
    )
    gold_spans, gold_columns = np.divmod(gold, 8192)
    bounds = cut(derivations.token_bounds, _LONGEST_SPAN - 1)
    epochs = round(_EPOCHS * (30_000 / max(tokens, 3000)) ** 0.25 * (1 if with_spans else 0.4))
    plan = []
    for _ in range(epochs):
        order = random.permutation(len(bounds) - 1)
        shuffled = np.append(0, np.diff(bounds)[order].cumsum())
        places = (bounds[order] - shuffled[:-1]).repeat(np.diff(shuffled)) + np.arange(tokens)
        plan += [(places[p[0] : p[-1]], p - p[0]) for p in shares(shuffled, _TOKENS_IN_A_STEP)]
    for step, (places, own_bounds) in enumerate(plan):
        rows, numbers = np.unique(features[places], return_inverse=True)
        is_kept = random.random(numbers.shape, np.float32) < kept[features[places]]
        members = rows_of(numbers, is_kept / np.float32(1 - _FEATURE_DROPOUT), len(rows))
        firsts, ends = all_spans(own_bounds if with_spans else own_bounds[:1])
        keys = places[firsts] * (_LONGEST_SPAN + 1) + ends - firsts
        low, high = (np.searchsorted(gold_spans, keys, side) for side in ("left", "right"))
        chances = np.where(high > low, 1, np.minimum(1, _SPANS_SEEN / (ends - firsts)))
        seen = np.flatnonzero(random.random(len(keys)) < chances)
        masks = (noise[random.integers(len(noise), size=len(places))] for _ in count())
        words = members @ tables["features"][rows]
        found = Forward(tables, words, own_bounds, (firsts[seen], ends[seen]), masks)

        by_tag = softmax(found.tag_scores)
        by_tag[np.arange(len(places)), derivations.tags[places] - skeleton.phrases] -= 1
        by_span = 1 / (1 + np.exp(-found.span_scores.clip(-20, 20)))
        for extra in 0, 1:  # A span has two symbols at most.
            having = np.flatnonzero(low[seen] + extra < high[seen])
            by_span[having, gold_columns[low[seen][having] + extra]] -= 1
        by_span *= (_SPAN_WEIGHT / chances[seen, None]).astype(np.float32)
        slopes, by_word = found.gradients(by_tag, by_span)
        slopes["features"] = members.T @ by_word
        pace = min(1, (step + 1) / 50) * (1 - step / len(plan))
        for name, slope in slopes.items():
            own = rows if name == "features" else np.arange(len(slope), dtype=rows.dtype)
            rate = pace * (_FEATURE_RATE if name == "features" else _RATE)
            _adam(tables[name], moments[name], own, np.ascontiguousarray(slope), rate, _DECAY)
    return Scorer(
        {name: table.astype(np.float16).astype(np.float32) for name, table in tables.items()}
    )


@kernel
def _adam(
    table: Floats, moments: Floats, rows: Ids, slopes: Floats, rate: float, decay: float
) -> None:
    """Only the given rows move."""
    step, kept = np.float32(rate), np.float32(1 - rate * decay)
    for i in range(len(rows)):
        values, means, squares, own = (
            table[rows[i]],
            moments[0, rows[i]],
            moments[1, rows[i]],
            slopes[i],
        )
        for j in range(len(own)):
            means[j] += np.float32(0.15) * (own[j] + np.float32(1e-12) - means[j])
            squares[j] += np.float32(0.02) * (own[j] * own[j] + np.float32(1e-6) - squares[j])
            values[j] = kept * values[j] - step * means[j] / np.sqrt(squares[j])
