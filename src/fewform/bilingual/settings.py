"""Every setting of a bilingual tagger."""

from dataclasses import dataclass

from fewform.model.settings import Settings, setting

METHODS = ("projection", "mrf")
SYMMETRISATIONS = (
    *("posterior", "sure", "intersection", "union", "forward", "reverse"),
    *("grow-diag", "grow-diag-final", "grow-diag-final-and"),
)


@dataclass(kw_only=True, eq=False, repr=False)
class BilingualSettings(Settings):
    method: str = setting("projection", choices=METHODS)
    """"projection" is the most accurate; "mrf" is the model of Chen, Dyer, Cohen and Smith."""
    crossing: bool = setting(True)
    """Whether links that cross others are kept."""

    objective: str = setting("contrastive", choices=("contrastive", "likelihood"), method=["mrf"])
    iterations: int = setting(60, least=1, method=["mrf"])
    rate: float = setting(0.2, most=100, method=["mrf"])
    variance: float = setting(3.0, least=1e-6, method=["mrf"])
    """Of the Gaussian prior on each weight."""
