"""Every setting of a segmenter."""

from dataclasses import dataclass

from fewform.formats.names import UNITS
from fewform.model.settings import Settings, setting

METHODS = ("lattice", "loglinear")


@dataclass(kw_only=True, eq=False, repr=False)
class SegmenterSettings(Settings):
    method: str = setting("lattice", choices=METHODS)
    """"lattice" is the most accurate; "loglinear" is the model of Poon, Cherry and Toutanova."""
    unit: str = setting("line", choices=UNITS)
    max_words: int = setting(20_000, least=1)
    """How many words are learnt from. The others only show which strings are words."""

    lexicon_weight: float = setting(0.4, most=100, method=["loglinear"])
    """The cost of each character of the distinct morphs."""
    corpus_weight: float = setting(30.0, most=200, method=["loglinear"])
    """The cost of a word's number of morphs over its length."""
    context: int = setting(3, most=5, method=["loglinear"])
    """How many characters on each side of a morph make its context. 0 is for none."""
    rate: float = setting(0.003, most=10, method=["loglinear"])
    variance: float = setting(0.08, least=1e-6, method=["loglinear"])
    """Of the Gaussian prior on each weight."""
    iterations: int = setting(100, method=["loglinear"])
    samples: int = setting(1, least=1, method=["loglinear"])
    """Sweeps of each Gibbs sampler for one gradient."""
    annealing: int = setting(25, least=1, method=["loglinear"])
    """Sweeps in which the temperature falls from 10 to 0.1."""
    decodings: int = setting(7, least=1, method=["loglinear"])
    """How many annealed segmentations vote on the cuts."""
