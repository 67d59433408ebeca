"""What a tagger was learnt from. Relearning, suggesting and explaining need it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from fewform.data.knowledge import Knowledge
from fewform.errors import InputError
from fewform.model import store
from fewform.runtime.parallel import single_threaded_blas
from fewform.tag.evidence import Evidence
from fewform.tag.spread import Spread, spread
from fewform.words.space import WordSpace


@dataclass(frozen=True)
class TrainingState(store.Uncached):
    knowledge: Knowledge
    space: WordSpace | None = None
    """Only the default method has one."""
    origin: str = ""
    """Identifies the text and the settings that the space was learnt from."""
    workers: int | None = None

    def needed_space(self, purpose: str) -> WordSpace:
        if self.space is None:
            raise InputError(
                f"{purpose} needs a model of the default method. Train one with no --method."
            )
        return self.space

    @cached_property
    def evidence(self) -> Evidence:
        assert self.space
        return Evidence.of(self.knowledge, self.space.lexicon, int(self.space.groups.max()) + 1)

    @cached_property
    def spread(self) -> Spread:
        assert self.space
        with single_threaded_blas():
            if self.knowledge.votes.labels:
                from fewform.tag.votes import spread_votes

                return spread_votes(self.space, self.evidence, self.knowledge, self.workers)
            return spread(self.space, self.evidence, self.workers)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays: dict[str, NDArray[Any]] = {"knowledge": store.pack(self.knowledge.to_json())}
        if self.space is None:
            return {}, arrays
        values, described = self.space.to_stored()
        arrays |= store.within("space", described)
        return {"space": values, "origin": self.origin}, arrays

    @classmethod
    def from_stored(
        cls, stored: store.Stored, words: list[str], workers: int | None
    ) -> "TrainingState":
        try:
            knowledge = Knowledge.from_json(store.unpack(stored.arrays["knowledge"]))
            if "space" not in stored.values:
                return cls(knowledge)
            arrays = store.under("space", stored.arrays)
            space = WordSpace.from_stored(words, stored.values["space"], arrays)
            return cls(knowledge, space, stored.values["origin"], workers)
        except (LookupError, TypeError, ValueError):
            raise store.damaged("", "its parts do not fit together") from None
