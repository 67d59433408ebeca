"""A column of text in and a table of fields out, in the manner of scikit-learn's transformers."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewform.errors import InputError
from fewform.formats.reading import is_data_frame, items_of
from fewform.formats.table import BETWEEN_VALUES
from fewform.model.estimator import Estimator

_CONTAINERS = "default", "pandas", "polars"


class Transformer(Estimator, ABC):
    def transform(self, column: Any) -> Any:
        """A pandas table with a row for each cell of `column`, and a column for each field."""
        fields, cells = list(self.get_feature_names_out()), as_column(column)
        found = self._values_by_cell(cells)
        rows = [{k: BETWEEN_VALUES.join(v) for k, v in record.items()} for record in found]
        if self._container() == "polars":
            import polars

            return polars.DataFrame(rows, dict.fromkeys(fields, polars.String))
        import pandas

        index = column.index if isinstance(column, pandas.Series | pandas.DataFrame) else None
        # scikit-learn takes NaN for a missing value, and refuses pandas' own.
        return pandas.DataFrame(rows, index, fields, pandas.StringDtype(na_value=np.nan))

    def fit_transform(self, column: Any, y: Any = None, **evidence: Any) -> Any:
        """`fit`, with any of its keywords, and then `transform`."""
        column = list(column) if hasattr(column, "__next__") else column
        return self.fit(column, y, **evidence).transform(column)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The columns of what `transform` gives."""
        return np.array(self.labels_, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "polars", `transform` gives that library's table. None changes nothing."""
        if transform not in (None, *_CONTAINERS):
            raise InputError(f"transform must be one of {', '.join(_CONTAINERS)}.")
        return self._choose(container=transform) if transform else self

    def _container(self) -> Any:
        sklearn = sys.modules.get("sklearn")
        return self._choices.get("container", sklearn and sklearn.get_config()["transform_output"])

    @property
    @abstractmethod
    def labels_(self) -> list[str]: ...

    @abstractmethod
    def _values_by_cell(self, cells: Any) -> Sequence[Mapping[str, list[str]]]: ...


def as_column(text: Any) -> Any:
    """The cells of an array, a list or a table of one column, with "" for each missing one."""
    if getattr(text, "shape", ())[1:] == (1,):
        text = text.iloc[:, 0] if is_data_frame(text) else np.asarray(text)[:, 0]
    if isinstance(text, list | tuple) or len(getattr(text, "shape", ())) == 1:
        return ["" if _is_missing(cell) else cell for cell in items_of(text)]
    return text


def _is_missing(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isnan(cell)
    return cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None)


def token_labels(y: Any, text: Any) -> list[Any] | None:
    """None if `y` is the target of a later step, which a pipeline gives to every step."""
    holds_strings = getattr(getattr(y, "dtype", None), "kind", None) in ("O", "U")
    if y is None or (len(getattr(y, "shape", ())) == 2 and not holds_strings):
        return None
    items = list(y)
    if any(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return items
    if not isinstance(text, list) or len(text) != len(items):
        raise InputError("y needs a list of labels for each list of tokens, or a target for each.")
    return None
