"""Capitals, as the language of some words writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fewform.data.forms import folded

# Among so many of its commonest words, a language with ı has it in this share of those with i.
_COMMONEST, _DOTLESS = 2000, 0.1


@dataclass(frozen=True)
class Casing:
    words: Sequence[str]
    """The commonest first."""

    @cached_property
    def is_dotless(self) -> bool:
        """Whether I is the capital of ı, as in Turkish."""
        common = self.words[:_COMMONEST]
        return sum("ı" in word for word in common) > _DOTLESS * sum("i" in word for word in common)

    def spelt(self, word: str) -> str:
        """So that any way of lowering it gives the right letters. Its length stays."""
        return word.replace("I", "ı") if self.is_dotless else word

    def folded(self, word: str) -> str:
        return folded(self.spelt(word))

    def twin(self, word: str) -> int:
        """The place of the commonest word that differs in case alone, or -1."""
        return self._twins.get(self.folded(word), -1)

    def calmed(self, sentences: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
        """In a sentence that is all in capitals they tell nothing, so it gets the usual ones."""
        # The middle word clears nearly every sentence at once.
        return [s if not s or s[len(s) // 2].islower() else self._calm(s) for s in sentences]

    def _calm(self, sentence: Sequence[str]) -> Sequence[str]:
        if not ("".join(sentence).isupper() and self._is_cased):
            return sentence
        if sum(word.isupper() and word.isalpha() for word in sentence) < 2:
            return sentence
        twins = zip(sentence, map(self.twin, sentence), strict=True)
        return [self.words[twin] if twin >= 0 else self.folded(word) for word, twin in twins]

    @cached_property
    def _is_cased(self) -> bool:
        common = self.words[:_COMMONEST]
        return sum(map(str.islower, common)) > sum(map(str.isupper, common))

    @cached_property
    def _twins(self) -> dict[str, int]:
        places = range(len(self.words))[::-1]
        return dict(zip(map(self.folded, self.words[::-1]), places, strict=True))
