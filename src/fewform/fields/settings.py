"""Every setting of a field extractor."""

from dataclasses import dataclass

from fewform.data.prototypes import MAX_CLASSES
from fewform.formats.names import UNITS
from fewform.model.settings import setting
from fewform.tag.settings import COMPARING, MrfSettings

METHODS = ("runs", "mrf")


@dataclass(kw_only=True, eq=False, repr=False)
class FieldSettings(MrfSettings):
    method: str = setting("runs", choices=METHODS)
    """"runs" is the most accurate; "mrf" is the model of Haghighi and Klein (2006)."""
    unit: str = setting("line", choices=UNITS)
    coverage: str = setting("auto", choices=("auto", "whole", "part"), method=["runs"])
    """Whether the fields cover their records, or leave some text unlabelled."""
    classes: int = setting(12, least=1, most=MAX_CLASSES)
    """How many unnamed fields to find when there are no prototypes."""
    boundary: bool = setting(True, method=["mrf"])
    """Whether "mrf" has a label for the punctuation between fields (BOUND)."""
    iterations: int = setting(100, least=1, method=["mrf"])
    dimensions: int = setting(50, least=1, **COMPARING)
