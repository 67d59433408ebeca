"""Prefixes, stems and suffixes."""

import random
from itertools import pairwise, product

import numpy as np
import pytest

from fewform.segment import kinds
from fewform.segment.kinds import Kinds


def language():
    """A few short stems take every suffix, so they are commoner than the long suffixes."""
    draw = random.Random(0)
    suffixes = ["iyor", "acak", "di", "mek", "ler", "im", "se", "ken"]
    stems = ["".join(draw.choices("abcdefgiklmnoprstuz", k=5)) for _ in range(300)]
    words = [[stem, suffix] for stem in stems for suffix in draw.sample(suffixes, 2)]
    endings = ["".join(draw.choices("aeimnz", k=2)) for _ in range(14)]
    words += [[stem, "di", ending] for stem, ending in zip(stems, endings * 20, strict=False)]
    return words + [[s, a, b] for s in ("gel", "yap") for a in suffixes for b in endings]


@pytest.mark.parametrize(("step", "affix"), [(1, "suffix"), (-1, "prefix")])
def test_a_short_common_stem_is_a_stem_on_either_side(step, affix):
    found = Kinds([morphs[::step] for morphs in language()], {})
    words = [["gel", "iyor"], ["yap", "acak", "ler"], ["unheard", "acak"], ["gel"]]
    for morphs, own in zip(words, found.of([w[::step] for w in words]), strict=True):
        assert own[::step] == ["stem"] + [affix] * (len(morphs) - 1)


def test_compounds_hyphens_and_listed_morphs():
    found = Kinds(language(), {"prefix": ["gel"]})
    assert found.of([["lantern", "-", "keeper", "ler"], ["gel", "keeper"], [""]]) == [
        ["stem", "suffix", "stem", "suffix"],
        ["prefix", "stem"],
        ["stem"],
    ]
    assert found.of([]) == []


def test_the_chain_agrees_with_enumeration():
    draw = np.random.default_rng(0)
    weights, moves = draw.random((1, 4, 3)), draw.random((4, 4)) * kinds._ALLOWED
    paths = list(product(range(3), repeat=4))
    steps = [list(pairwise([3, *path, 3])) for path in paths]
    chances = np.array(
        [
            weights[0, range(4), path].prod() * np.prod([moves[step] for step in own])
            for path, own in zip(paths, steps, strict=True)
        ]
    )
    shares, taken, found = np.zeros((4, 3)), np.zeros((4, 4)), np.zeros((4, 4))
    for path, own, chance in zip(paths, steps, chances / chances.sum(), strict=True):
        shares[range(4), path] += chance
        np.add.at(taken, tuple(zip(*own, strict=True)), chance)
    assert kinds._posteriors(weights, moves, found)[0] == pytest.approx(shares)
    assert found == pytest.approx(taken)
    assert tuple(kinds._likeliest(weights, moves)[0]) == paths[chances.argmax()]
