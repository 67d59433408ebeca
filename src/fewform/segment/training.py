"""The default method: a network guesses, a lattice of morphs refines, and a network decides."""

import numpy as np
from scipy.special import expit

from fewform.data.arrays import Floats, Longs
from fewform.nn.network import fitted_networks
from fewform.runtime import progress
from fewform.segment import features
from fewform.segment.evidence import Evidence
from fewform.segment.lattice import Lattice, letter_chances
from fewform.segment.letters import Letters, codes_of

# What a morph that the user gave adds to the log odds of a cut. It may occur by chance too.
_KNOWN_MORPH = 1.5
# A cut beside one of these is as sure as any.
_SEPARATORS = codes_of("-‐‑–=_/ ")


def cut_chances(words: list[str], letters: Letters, counts: Longs, evidence: Evidence) -> Floats:
    """The chance that each gap is a boundary."""
    first_network, *later_networks = fitted_networks("segment")
    with progress.step("Finding morphs", 1 + len(later_networks)) as advance:
        chances, places = letter_chances(letters), letters.gaps.places
        is_separator = np.isin(letters.codes, _SEPARATORS)
        offsets = _KNOWN_MORPH * evidence.votes(letters)
        offsets += features.SUREST * (is_separator[places] | is_separator[places - 1])
        first = found = features.first_features(letters, counts, chances)
        log_odds = features.scores(first_network, first) + offsets
        lattice = Lattice(letters, chances, evidence.known)
        for network in later_networks:
            advance(1)
            found = features.second_features(first, letters, lattice, log_odds)
            log_odds = features.scores(network, found) + offsets
    if (given := evidence.given(words, letters)).max() < 0:
        return expit(log_odds)
    from fewform.segment import supervised

    return supervised.cut_chances(letters, features.stacked(found)["pairs"][:, 0], log_odds, given)
