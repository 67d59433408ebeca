"""Every setting of a field extractor."""

from dataclasses import dataclass

from fewform.data.prototypes import MAX_LABELS
from fewform.formats.names import UNITS
from fewform.model.settings import setting
from fewform.tag.settings import MrfSettings

METHODS = ("runs", "mrf")


@dataclass(kw_only=True, eq=False)
class FieldSettings(MrfSettings):
    method: str = setting("runs", choices=METHODS)
    """"runs" is the most accurate; "mrf" is the model of Haghighi and Klein (2006)."""
    unit: str = setting("line", choices=UNITS)
    coverage: str = setting("auto", choices=("auto", "whole", "part"))
    """Whether the fields cover their records, or leave some text unlabelled."""
    classes: int = setting(12, least=1, most=MAX_LABELS)
    """How many unnamed fields to find when there are no prototypes."""
    boundary: bool = setting(True)
    """Whether "mrf" has a label for the marks between fields (BOUND)."""
    dimensions: int = setting(50, least=1)
