"""Whether a review has all the labelled data that its model learnt from.

A model holds only counts of it, and relearning from corrections replaces what it taught.
"""

import hashlib
from collections import Counter
from dataclasses import replace
from typing import Any

from fewform.data.knowledge import Knowledge
from fewform.data.privacy import kept_form
from fewform.errors import InputError, quoted
from fewform.formats import evidence
from fewform.formats.reading import Text, TextFile
from fewform.model.base import Refinable
from fewform.review.marks import key_of
from fewform.review.work import Work
from fewform.text.orthography import UNLEARNT


class Earlier:
    def __init__(self, model: Refinable[Any], text: Text, work: Work) -> None:
        self._model, self._text = model, text
        self._words, self.keys = self._read(work.earlier)
        """Those of the sentences that are labelled already."""
        given = self._words + self._read(work.corrections.as_labelled())[0]
        lacking = _words_in(model.knowledge_) - given
        # The user may have taken back corrections since this model was saved from them.
        self.is_complete = not lacking or work.saved_from == self.source_of(model)
        self.notice = ""
        if not self.is_complete:
            self.notice = (
                f"The model learnt from {lacking.total():,} labelled tokens that it does not hold, "
                f"such as {quoted(lacking.most_common()[-1][0])}. To correct whole sentences "
                "without losing them, start again with --labeled before each file that it was "
                "trained with."
            )
            if work.earlier:
                raise InputError(self.notice)

    def source_of(self, model: Refinable[Any]) -> str:
        """Identifies a model's labelled data together with the earlier files."""
        both = sorted(_words_in(model.knowledge_).items()), sorted(self._words.items())
        return hashlib.sha256(repr(both).encode()).hexdigest()

    def _read(self, files: list[TextFile]) -> tuple[Counter[str], set[str]]:
        model, words, keys = self._model, Counter[str](), set[str]()
        listed, as_fields = model.knowledge_.prototypes, model.LAYER == "fields"
        # A first training splits labelled records before it has learnt its text's orthography.
        for tokenizer in model.tokenizer, replace(model.tokenizer, orthography=UNLEARNT):
            found, sentences = evidence.load(listed, files, None, as_fields, tokenizer, self._text)
            words |= _words_in(found)
            keys.update(map(key_of, sentences))
        return words, keys


def _words_in(knowledge: Knowledge) -> Counter[str]:
    words = Counter[str]()
    for (word, _), count in knowledge.tallies.words.items():
        words[kept_form(word, ())] += count
    return words
