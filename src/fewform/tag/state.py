"""What a tagger was learnt from. Relearning, suggesting and explaining need it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from fewform.data.knowledge import Knowledge
from fewform.errors import InputError
from fewform.model import store
from fewform.runtime.parallel import single_threaded_blas
from fewform.tag.evidence import Evidence
from fewform.tag.spread import Scorer, Spread, spread
from fewform.words.space import WordSpace


@dataclass(frozen=True)
class TrainingState(store.Uncached):
    knowledge: Knowledge
    space: WordSpace | None = None
    """Only the default method has one."""
    origin: str = ""
    """Identifies the text and the settings that the space was learnt from."""
    workers: int | None = None
    rarest_example: int = 1
    """How often a word must be labelled to spread its label to others."""
    scorer: Scorer = field(default_factory=Scorer)

    @property
    def is_voted(self) -> bool:
        return bool(self.knowledge.votes.labels)

    def without(self, tokens: Iterable[tuple[str, str]]) -> "TrainingState":
        """As if these words had not been given these labels. The labels all stay."""
        words = self.knowledge.tallies.words.copy()
        words.subtract(token for token in tokens if token[1])
        tallies = replace(self.knowledge.tallies, words=words)
        return replace(self, knowledge=replace(self.knowledge, tallies=tallies))

    def needed_space(self, purpose: str) -> WordSpace:
        if self.space is None:
            raise InputError(
                f"{purpose} needs a model of the default method. Train one with no --method."
            )
        return self.space

    @cached_property
    def evidence(self) -> Evidence:
        assert self.space
        classes = int(self.space.groups.max()) + 1
        return Evidence.of(self.knowledge, self.space.lexicon, classes, self.rarest_example)

    @cached_property
    def spread(self) -> Spread:
        assert self.space
        with single_threaded_blas():
            if self.is_voted:
                from fewform.tag.votes import spread_votes

                return spread_votes(self.space, self.evidence, self.knowledge, self._spreader)
            return self._spreader(self.evidence)

    def _spreader(self, evidence: Evidence) -> Spread:
        assert self.space
        return spread(self.space, evidence, self.scorer, self.workers)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays: dict[str, NDArray[Any]] = {"knowledge": store.pack(self.knowledge.to_json())}
        if self.space is None:
            return {}, arrays
        values, described = self.space.to_stored()
        arrays |= store.within("space", described)
        arrays["scorer"] = store.pack(self.scorer.to_json(), in_order=True)
        return {"space": values, "origin": self.origin, "rarest": self.rarest_example}, arrays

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
            scorer = Scorer.from_json(store.unpack(stored.arrays["scorer"]))
            origin, rarest = stored.values["origin"], int(stored.values["rarest"])
            return cls(knowledge, space, origin, workers, rarest, scorer)
        except (LookupError, TypeError, ValueError):
            raise store.damaged("", "its parts do not fit together") from None
