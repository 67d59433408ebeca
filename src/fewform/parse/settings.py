"""Every setting of a parser."""

from dataclasses import dataclass

from fewform.model.settings import Settings, setting

METHODS = ("product", "split-merge", "latent", "inherit", "pcfg")
PATTERNS = ("head", "both", "other", "neither")


@dataclass(kw_only=True, eq=False)
class ParserSettings(Settings):
    method: str = setting("product", choices=METHODS)
    """"product" is the most accurate. "latent" is PCFG-LA, and "inherit" Dreyer and Eisner's."""
    grammars: int | None = setting(None, least=1, most=64)
    """How many are multiplied: by default 8 for "product", else 1. For "inherit", its features."""
    cycles: int | None = setting(None, most=6)
    """Of splitting and merging. By default held-out trees decide."""
    horizontal: int | None = setting(None, most=3)
    """How many siblings a partial constituent remembers: by default 1 without cycles, else 0."""
    vertical: int = setting(1, least=1, most=3)
    """With 2, a label also names its parent."""
    smoothing: bool = setting(True)

    # The rest belong to "latent" and "inherit".
    values: int = setting(8, least=1, most=64)
    """L, the number of values that a feature has."""
    iterations: int = setting(40)
    patterns: str = setting(",".join(PATTERNS))
    """To which children "inherit" may pass its feature."""
    split_share: float = setting(0.6, most=1)
    """The share of symbols whose rules "inherit" lets depend on the feature."""
