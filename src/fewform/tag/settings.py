"""Every setting of a tagger. `--set KEY=VALUE` reaches each of them."""

from dataclasses import dataclass
from typing import Any

from fewform.data.prototypes import MAX_CLASSES
from fewform.model.settings import Settings, setting

METHODS = ("spread", "mrf", "hmm")
COMPARING: dict[str, Any] = {"method": ["mrf"], "similarity": [True]}


@dataclass(kw_only=True, eq=False, repr=False)
class MrfSettings(Settings):
    """Of Haghighi and Klein's model. They default to the paper's values."""

    similarity: bool = setting(True, method=["mrf"])
    """Whether words get features for the prototypes that they resemble (PROTO+SIM, else PROTO)."""
    variance: float = setting(0.5, least=1e-6, most=1e6, method=["mrf"])
    """Of the Gaussian prior on each weight."""
    iterations: int = setting(100, least=1, method=["mrf", "hmm"])
    """The most steps of each run of L-BFGS, or of the HMM's expectation maximisation."""
    max_length: int = setting(100, least=1, most=500, method=["mrf"])
    """Longer sentences are cut for training."""
    context_words: int = setting(500, least=1, most=2000, **COMPARING)
    """How many of the commonest words are counted as contexts."""
    dimensions: int = setting(250, least=1, **COMPARING)
    """How many singular vectors are kept."""
    nearest: int = setting(5, least=1, **COMPARING)
    """The most prototypes that a word can resemble."""
    threshold: float = setting(0.35, least=-1, most=1, **COMPARING)
    """The cosine above which a word resembles a prototype."""


@dataclass(kw_only=True, eq=False, repr=False)
class TaggerSettings(MrfSettings):
    method: str = setting("spread", choices=METHODS)
    """"spread" is the most accurate; "mrf" is the model of Haghighi and Klein (2006)."""
    classes: int = setting(17, least=1, most=MAX_CLASSES)
    """How many unnamed classes to find when there are no prototypes."""
