"""What the networks are shown of each gap. The features mean the same in every language.

They need no scale or offset of their own: fitting standardises them, and folds that into the
weights. After any change here or to the lattice, `benchmarks/tune_segmenter.py` must fit the
networks again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.nn.network import Network
from fewform.runtime.hashing import KeyTable
from fewform.segment.lattice import PREFIX, STEM, SUFFIX, Lattice
from fewform.segment.letters import ALL, Letters

Features = dict[str, NDArray[Any]]

# How many characters before and after a gap make the contexts in which it is compared with others.
_CONTEXTS = [(0, ALL), (ALL, 0), (1, 1), (2, 0), (0, 2), (3, 0), (0, 3)]
_WIDER_CONTEXTS = [(2, 2), (5, 0), (0, 5), (1, ALL), (ALL, 1)]
# The networks met no list much smaller than this, so a smaller one is shown as this long.
_FEWEST_WORDS = 300
SUREST = 6.0
"""Log odds are kept within this, so that no one guess outweighs all else, or overflows."""
# The lattice's second run weighs each gap's own log odds and each context's. They say much the
# same, so neither counts in full.
_OWN_WEIGHT = 0.5
_CONTEXT_WEIGHT = 0.25


def stacked(features: Features) -> dict[str, Floats]:
    """As a network takes them: a gap is a word with one label."""
    pairs = np.array(list(features.values()), np.float32)[:, None]
    return {"pairs": pairs, "words": pairs[:0, 0], "labels": np.ones((1, 1), np.float32)}


def scores(network: Network, features: Features) -> Floats:
    """Each gap's log odds of being a boundary."""
    assert list(features) == network.names["pairs"], (
        "the features have changed: fit the networks again"
    )
    return network.output(network.hidden(stacked(features))).ravel()


def first_features(letters: Letters, counts: Longs, chances: Doubles) -> Features:
    """What the list's strings say by themselves."""
    gaps, mean_length = letters.gaps, letters.lengths.mean()
    frequency = np.log(np.maximum(counts, 1))
    frequency -= frequency.mean()
    features: Features = {
        "length": np.log(letters.lengths / mean_length)[gaps.words],
        "mean length": np.full(len(gaps.words), np.log(mean_length)),
        "words": np.full(len(gaps.words), np.log(max(len(counts), _FEWEST_WORDS))),
        "frequency": frequency[gaps.words],
        "pair": (chances[1] - chances[0])[gaps.places],
        "triple": (chances[2] - chances[1])[gaps.places],
    }
    parts = letters.parts_in(KeyTable(letters.word_keys), gaps)
    for side, sizes, words in zip(("left", "right"), gaps[2:], parts, strict=True):
        found = _side(letters, side == "left", sizes, words >= 0)
        found["frequency"] = (words >= 0) * (frequency[words] - frequency[gaps.words])
        features |= {f"{side} {name}": values for name, values in found.items()}
    return features


def _side(letters: Letters, is_left: bool, sizes: Longs, is_word: NDArray[np.bool_]) -> Features:
    """Of the part of the word on one side of the gap, and of what may come next to it."""

    def groups(own: int, other: int) -> Ids:
        return letters.groups(own, other) if is_left else letters.groups(other, own)

    def branching(reach: int) -> tuple[Doubles, Longs, Doubles]:
        """The entropy of the next character, how common the context is, and this one's surprise."""
        context, longer = groups(reach, 0), groups(reach, 1)
        common = np.bincount(context)[context]
        # A part that is a word may also end there.
        total = common + (is_word if reach == ALL else 0)
        surprise = np.log(total / np.bincount(longer)[longer])
        ending = (total - common) * np.log(total)
        return (np.bincount(context, surprise)[context] + ending) / total, total, surprise

    def usual(values: NDArray[Any]) -> Doubles:
        return np.asarray((np.bincount(sizes, values) / (np.bincount(sizes) + 1e-9))[sizes])

    entropy, common, surprise = branching(ALL)
    partners, inward = groups(0, ALL), 1 if is_left else -1
    with_words, by_chance = (_of_others(partners, values) for values in (is_word, usual(is_word)))
    short = [branching(reach)[0] for reach in (2, 3)]
    return {
        "size": np.log(sizes),
        **{f"size {size}": sizes == size for size in (1, 2, 3)},
        "is a word": is_word,
        "is a long word": is_word * (sizes - 1),
        "shorter is a word": _beside(letters, is_word, inward),
        "longer is a word": _beside(letters, is_word, -inward),
        "entropy": entropy,
        "entropy for its size": entropy - usual(entropy),
        "shorter's entropy": _beside(letters, entropy, inward),
        "longer's entropy": _beside(letters, entropy, -inward),
        "entropy of 2": short[0] - short[0].mean(),
        "entropy of 3": short[1] - short[1].mean(),
        "count": np.log(common),
        "count for its size": np.log(common) - usual(np.log(common)),
        "surprise": surprise,
        "shorter's surprise": _beside(letters, surprise, inward),
        # Half a word on both sides is Jeffreys' prior.
        "partner takes words": np.log((with_words + 0.5) / (by_chance + 0.5)),
        "partner's words": np.log1p(with_words),
        "partner's entropies": _others_mean(partners, entropy - usual(entropy), 0.0),
    }


def second_features(
    first: Features, letters: Letters, lattice: Lattice, log_odds: Floats
) -> Features:
    """What the guesses for all the other words say about each gap."""
    log_odds = log_odds.clip(-SUREST, SUREST)
    cuts = lattice.cuts(log_odds)
    # The lattice runs again, told how often it cut in the same contexts of other words.
    pooled = _pooled(letters, cuts.sum(axis=(1, 2)), _CONTEXTS)
    cuts = lattice.cuts(_OWN_WEIGHT * log_odds + _CONTEXT_WEIGHT * np.sum(pooled, axis=0))
    guesses = {"guess": expit(log_odds), "lattice": cuts.sum(axis=(1, 2))}
    by_kind = {
        "lattice": guesses["lattice"],
        "after a prefix": cuts[:, PREFIX].sum(axis=1),
        "after a stem": cuts[:, STEM, SUFFIX],
        "between suffixes": cuts[:, SUFFIX, SUFFIX],
        "before a further stem": cuts[:, STEM:, STEM].sum(axis=1),
    }
    prefixing = by_kind["after a prefix"].sum() / (by_kind["lattice"].sum() + 1e-9)
    features = first | {"guess": log_odds, "prefixing": np.full(len(cuts), prefixing)}
    features |= {name: _logit(values) for name, values in by_kind.items()}
    for name, chances in guesses.items():
        features[f"{name} before"] = _beside(letters, chances, 1)
        features[f"{name} after"] = _beside(letters, chances, -1)
        contexts = _CONTEXTS + _WIDER_CONTEXTS if name == "guess" else _CONTEXTS
        for (left, right), odds in zip(contexts, _pooled(letters, chances, contexts), strict=True):
            features[f"{name} in {left}:{right}"] = odds
    return features


def _pooled(letters: Letters, chances: Floats, contexts: list[tuple[int, int]]) -> list[Floats]:
    """For each context, the log odds of a cut at the other gaps that share it, over the usual."""
    usual = chances.mean(keepdims=True)
    means = (_others_mean(letters.groups(*context), chances, usual.item()) for context in contexts)
    return [_logit(own) - _logit(usual) for own in means]


def _logit(chances: Floats) -> Floats:
    margin = float(expit(-SUREST))
    chances = chances.clip(margin, 1 - margin)
    return np.asarray(np.log(chances / (1 - chances)))


def _beside(letters: Letters, values: NDArray[Any], step: int) -> NDArray[Any]:
    """The value `step` gaps earlier, or 0 at the word's edge."""
    room = letters.gaps.before if step > 0 else letters.gaps.after
    return np.asarray(np.roll(values, step) * (room > 1))


def _of_others(groups: Ids, values: NDArray[Any]) -> Doubles:
    return np.asarray(np.bincount(groups, values)[groups] - values)


def _others_mean(groups: Ids, values: NDArray[Any], prior: float) -> Floats:
    """The mean over each gap's group, in which the prior takes the place of its own value."""
    means = (_of_others(groups, values) + prior) / np.bincount(groups)[groups]
    return np.asarray(means, np.float32)
