"""What the networks are shown of each gap. The features mean the same in every language.

After any change here or to the lattice, `benchmarks/tune_segmenter.py` must fit the networks again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.nn.network import Network
from fewform.runtime.hashing import KeyTable
from fewform.segment.lattice import PREFIX, STEM, SUFFIX, Lattice
from fewform.segment.letters import ALL, Letters

Features = dict[str, NDArray[Any]]

_CONTEXTS = [
    *((0, ALL), (ALL, 0), (1, 1), (2, 0), (0, 2), (3, 0), (0, 3)),
    *((2, 2), (5, 0), (0, 5), (1, ALL), (ALL, 1)),
]
_FARTHEST = 12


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
    everywhere, frequency = np.ones(len(gaps.words), np.float32), np.log(np.maximum(counts, 1)) / 2
    frequency -= frequency.mean()
    features: Features = {
        "length": 2 * np.log(letters.lengths / mean_length)[gaps.words],
        "mean length": everywhere * 2 * np.log(mean_length / 8),
        "words": everywhere * np.log(max(len(counts), 300) / 1e4),
        "frequency": frequency[gaps.words],
        "pair": (chances[1] - chances[0])[gaps.places],
        "triple": (chances[2] - chances[1])[gaps.places],
    }
    parts = letters.parts_in(KeyTable(letters.word_keys), gaps)
    for side, sizes, words in zip(("left", "right"), gaps[2:], parts, strict=True):
        found = _side(letters, side == "left", np.minimum(sizes, _FARTHEST), words >= 0)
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
        "size": np.log(sizes) - 1,
        **{f"size {size}": sizes == size for size in (1, 2, 3)},
        "is a word": is_word,
        "is a long word": is_word * np.minimum(sizes - 1, 4) / 2,
        "shorter is a word": _beside(letters, is_word, inward),
        "longer is a word": _beside(letters, is_word, -inward),
        "entropy": entropy,
        "entropy for its size": entropy - usual(entropy),
        "shorter's entropy": _beside(letters, entropy, inward),
        "longer's entropy": _beside(letters, entropy, -inward),
        "entropy of 2": short[0] - short[0].mean(),
        "entropy of 3": short[1] - short[1].mean(),
        "count": np.log(common) / 3,
        "count for its size": (np.log(common) - usual(np.log(common))) / 2,
        "surprise": surprise / 2,
        "shorter's surprise": _beside(letters, surprise / 2, inward),
        "partner takes words": np.log((with_words + 0.5) / (by_chance + 0.5)),
        "partner's words": np.log1p(with_words) / 2,
        "partner's entropies": 2 * _others_mean(partners, entropy - usual(entropy), 0.0, 2.0),
    }


def second_features(
    first: Features, letters: Letters, lattice: Lattice, log_odds: Floats
) -> Features:
    """What the guesses for all the other words say about each gap."""
    log_odds = log_odds.clip(-5.8, 5.8)
    cuts = lattice.cuts(0.8 * log_odds + 0.2)
    # The lattice runs again, told how often it cut in the same contexts of other words.
    pooled = _pooled(letters, cuts.sum(axis=(1, 2)), _CONTEXTS[:7])
    cuts = lattice.cuts(0.55 * log_odds + 0.22 * np.sum(pooled, axis=0) + 0.2)
    guesses = {"guess": expit(log_odds), "lattice": cuts.sum(axis=(1, 2))}
    by_kind = {
        "lattice": guesses["lattice"],
        "after a prefix": cuts[:, PREFIX].sum(axis=1),
        "after a stem": cuts[:, STEM, SUFFIX],
        "between suffixes": cuts[:, SUFFIX, SUFFIX],
        "before a further stem": cuts[:, STEM:, STEM].sum(axis=1),
    }
    prefixing = by_kind["after a prefix"].sum() / (by_kind["lattice"].sum() + 1e-9)
    features = first | {"guess": log_odds / 2, "prefixing": np.full(len(cuts), 3 * prefixing - 1)}
    features |= {name: _logit(values, 0.002) / 3 + 1 for name, values in by_kind.items()}
    for name, chances in guesses.items():
        features[f"{name} before"], features[f"{name} after"] = (
            2 * _beside(letters, chances, step) for step in (1, -1)
        )
        contexts = _CONTEXTS if name == "guess" else _CONTEXTS[:7]
        for (left, right), odds in zip(contexts, _pooled(letters, chances, contexts), strict=True):
            features[f"{name} in {left}:{right}"] = odds / 2
    return features


def _pooled(letters: Letters, chances: Floats, contexts: list[tuple[int, int]]) -> list[Floats]:
    """For each context, the log odds of a cut at the other gaps that share it, over the usual."""
    mean = float(chances.mean().clip(0.02, 0.98))
    means = [_others_mean(letters.groups(*context), chances, mean, 0.7) for context in contexts]
    return [_logit(own, 0.015) - float(logit(mean)) for own in means]


def _logit(chances: Floats, margin: float) -> Floats:
    chances = chances.clip(margin, 1 - margin)
    return np.asarray(np.log(chances / (1 - chances)))


def _beside(letters: Letters, values: NDArray[Any], step: int) -> NDArray[Any]:
    """The value `step` gaps earlier, or 0 at the word's edge."""
    return np.asarray(np.roll(values, step) * (letters.gaps[2 if step > 0 else 3] > 1))


def _of_others(groups: Ids, values: NDArray[Any]) -> Doubles:
    return np.asarray(np.bincount(groups, values)[groups] - values)


def _others_mean(groups: Ids, values: NDArray[Any], prior: float, strength: float) -> Floats:
    others = np.bincount(groups)[groups] - 1
    means = (_of_others(groups, values) + strength * prior) / (others + strength)
    return np.asarray(means, np.float32)
