"""What scikit-learn asks of an estimator besides its settings. Only its own calls import it."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, Self

from fewform.errors import InputError
from fewform.model.settings import Settings


class Estimator(Settings):
    fit: Callable[..., Self]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            None,
            TargetTags(required=False),
            TransformerTags(preserves_dtype=[]) if hasattr(self, "transform") else None,
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())._choose(**self._choices)

    def get_metadata_routing(self) -> Any:
        """`fit` asks for each of its keywords, unless `set_fit_request` says otherwise."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name, alias in self._requests().items():
            request.fit.add_request(param=name, alias=alias)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Says under which name a meta-estimator is given a keyword of `fit`, or False for none."""
        requests = self._requests()
        for name in aliases.keys() - requests.keys():
            raise InputError(f"fit has no keyword {name!r}. It has {', '.join(requests)}.")
        return self._choose(requests=requests | aliases)

    def _requests(self) -> dict[str, Any]:
        parameters = inspect.signature(self.fit).parameters.values()
        keywords = {one.name: True for one in parameters if one.kind is one.KEYWORD_ONLY}
        return dict(self._choices.get("requests", keywords))

    @property
    def _choices(self) -> dict[str, Any]:
        """What a clone keeps and a saved model does not."""
        return dict(vars(self).get("_chosen", {}))

    def _choose(self, **choices: Any) -> Self:
        if choices:
            self._chosen = self._choices | choices
        return self

    def _not_fitted(self) -> Exception:
        """An AttributeError, and scikit-learn's kind of one for a program that could catch that."""
        kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
        return kind(f"this {type(self).__name__} is not fitted. Call fit, or use fewform.load.")
