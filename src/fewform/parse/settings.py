"""Every setting of a parser."""

from dataclasses import dataclass

from fewform.model.settings import Settings, setting

METHODS = ("product", "split-merge", "latent", "inherit", "pcfg")
WITH_CYCLES = ("product", "split-merge")
_WITH_VALUES = (*WITH_CYCLES, "latent", "inherit")
PATTERNS = ("head", "both", "other", "neither")


@dataclass(kw_only=True, eq=False, repr=False)
class ParserSettings(Settings):
    method: str = setting("product", choices=METHODS)
    """"product" is the most accurate. "latent" is PCFG-LA, and "inherit" Dreyer and Eisner's."""
    grammars: int | None = setting(None, least=1, most=64, method=_WITH_VALUES)
    """How many are multiplied: by default 8 for "product", else 1. For "inherit", its features."""
    cycles: int | None = setting(None, most=6, method=WITH_CYCLES)
    """Of splitting and merging. By default held-out trees decide."""
    horizontal: int | None = setting(None, most=3)
    """How many siblings a partial constituent remembers: by default 1 without cycles, else 0."""
    vertical: int = setting(1, least=1, most=3)
    """With 2, a label also names its parent."""
    smoothing: bool = setting(True, method=_WITH_VALUES)

    values: int | None = setting(None, least=1, most=64, method=["latent", "inherit"])
    """L, the number of values that a feature has: by default 8 for "latent", 16 for "inherit"."""
    iterations: int = setting(40, method=["latent", "inherit"])
    patterns: str = setting(",".join(PATTERNS), method=["inherit"])
    """To which children "inherit" may pass its feature."""
    draws: str = setting("rule", choices=("rule", "symbol"), method=["inherit"])
    """What the value of a child that does not inherit depends on. The paper has "symbol"."""
    split_share: float = setting(0.6, most=1, method=["inherit"])
    """The share of symbols whose rules "inherit" lets depend on the feature."""
