"""Every setting of a tagger. `--set KEY=VALUE` reaches each of them."""

from dataclasses import dataclass

from fewform.data.prototypes import MAX_LABELS
from fewform.model.settings import Settings, setting

METHODS = ("spread", "mrf", "hmm")


@dataclass(kw_only=True, eq=False)
class MrfSettings(Settings):
    """Of Haghighi and Klein's model. They default to the paper's values."""

    similarity: bool = setting(True)
    """Whether words get features for the prototypes that they resemble (PROTO+SIM, else PROTO)."""
    variance: float = setting(0.5, least=1e-6, most=1e6)
    """Of the Gaussian prior on each weight."""
    iterations: int = setting(100, least=1)
    """The most steps of L-BFGS."""
    max_length: int = setting(100, least=1, most=500)
    """The partition function sums over sentences up to this length. Longer ones are cut."""
    context_words: int = setting(500, least=1, most=2000)
    """How many of the commonest words are counted as contexts."""
    dimensions: int = setting(250, least=1)
    """How many singular vectors are kept."""
    nearest: int = setting(5, least=1)
    """The most prototypes that a word can resemble."""
    threshold: float = setting(0.35, least=-1, most=1)
    """The cosine above which a word resembles a prototype."""


@dataclass(kw_only=True, eq=False)
class TaggerSettings(MrfSettings):
    method: str = setting("spread", choices=METHODS)
    """"spread" is the most accurate; "mrf" is the model of Haghighi and Klein (2006)."""
    classes: int = setting(17, least=1, most=MAX_LABELS)
    """How many unnamed classes to find when there are no prototypes."""
