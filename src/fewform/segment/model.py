"""A trained segmenter, whichever method made it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import combining, is_normalized

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.data.bulk import without_collection
from fewform.data.morphs import cut_at
from fewform.errors import InputError
from fewform.model import store
from fewform.runtime.hashing import KeyTable
from fewform.segment.letters import LONGEST_WORD, Letters, codes_of, form_of, lowered
from fewform.segment.student import Student
from fewform.words.casing import Casing

Verdicts = NDArray[np.uint8]
"""For each place, `CUT` if a morph begins there, plus the chance of that in hundredths."""
CUT = 128
# A cut needs this chance. F1 is highest at a cut-off of about half the F1.
THRESHOLD = 0.38

# It bounds the memory that splitting a long list takes.
_WORDS_AT_ONCE = 20_000
# Numbers, addresses and the like stay whole.
_NO_WORD = re.compile(r"[\W\d_]*|.*(?:@|://).*", re.S)
_FIRST_DIACRITIC = 0x300
_TEXT_ONLY = "a word must be a string with no NUL character or half of a surrogate pair."


def is_word(token: str) -> bool:
    return len(token) <= LONGEST_WORD and (token.isalpha() or not _NO_WORD.fullmatch(token))


def verdicts_of(chances: Floats) -> Verdicts:
    return np.asarray(np.rint(100 * chances) + CUT * (chances > THRESHOLD), np.uint8)


@dataclass(frozen=True)
class SegmentModel(store.Uncached):
    words: list[str]
    """In the form that is segmented. Those that were learnt from come first."""
    counts: Longs
    verdicts: Verdicts
    """For those words, laid out as `Letters` lays them out."""
    student: Student

    @without_collection()
    def split(self, words: Sequence[str]) -> list[list[str]]:
        found: list[list[str]] = []
        for first in range(0, len(words), _WORDS_AT_ONCE):
            found += self.split_with_verdicts(words[first : first + _WORDS_AT_ONCE])[0]
        return found

    def split_with_verdicts(self, words: Sequence[str]) -> tuple[list[list[str]], Verdicts]:
        """Each word's morphs, and the verdicts, laid out as `Letters` lays out the words."""
        try:
            text = "\0".join(["", *words, ""])
            codes = codes_of(text)
        except (TypeError, UnicodeEncodeError):
            raise InputError(_TEXT_ONLY) from None
        if text.count("\0") != len(words) + 1:
            raise InputError(_TEXT_ONLY)
        verdicts = self._judge(codes_of(lowered(self._casing.spelt(text))), words)
        if not is_normalized("NFC", text):
            self._judge_other_forms(words, np.flatnonzero(codes == 0) + 1, verdicts)
        if "\1" in text:
            starts, is_cut = (np.flatnonzero(codes == 0) + 1).tolist(), verdicts >= CUT
            return [
                cut_at(word, np.flatnonzero(is_cut[start : start + len(word)]).tolist())
                for word, start in zip(words, starts, strict=False)
            ], verdicts
        separated = (
            np.insert(codes, np.flatnonzero(verdicts >= CUT), 1).tobytes().decode("utf-32-le")
        )
        return [word.split("\1") for word in separated.split("\0")[1:-1]], verdicts

    def _judge(self, codes: Ids, words: Sequence[str]) -> Verdicts:
        letters, verdicts = Letters(codes), np.zeros(len(codes), np.uint8)
        gaps, rows = letters.gaps, self._table.find(letters.word_keys)
        is_learnt = (rows >= 0) & (rows < self._learnt)
        learnt = gaps.only(is_learnt[gaps.words])
        verdicts[learnt.places] = self.verdicts[self._starts[rows[learnt.words]] + learnt.before]
        is_new = ~is_learnt
        if not "".join(words).isalpha():
            is_new &= np.fromiter(map(is_word, words), np.bool_, len(words))
        new = gaps.only(is_new[gaps.words] & may_begin(codes[gaps.places]))
        verdicts[new.places] = verdicts_of(self.student.chances(letters, new, self._table))
        return verdicts

    def _judge_other_forms(self, words: Sequence[str], starts: Longs, verdicts: Verdicts) -> None:
        rows = [row for row, word in enumerate(words) if not is_normalized("NFC", word)]
        forms, offsets = zip(
            *(form_of(self._casing.spelt(words[row])) for row in rows), strict=True
        )
        found = iter(self._judge(codes_of("\0".join(["", *forms, ""])), forms)[1:])
        for row, own in zip(rows, offsets, strict=True):
            verdicts[starts[row] : starts[row + 1]] = 0
            for offset, verdict in zip(own, found, strict=False):
                if offset >= 0:
                    verdicts[starts[row] + offset] = verdict

    @cached_property
    def _casing(self) -> Casing:
        return Casing(self.words)

    @cached_property
    def _letters(self) -> Letters:
        return Letters.of(self.words)

    @property
    def _starts(self) -> Longs:
        return self._letters.starts

    @cached_property
    def _learnt(self) -> int:
        return int(np.searchsorted(self._starts, len(self.verdicts)))

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self._letters.word_keys)

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {
            "words": store.pack(self.words),
            "counts": self.counts,
            "verdicts": self.verdicts,
            "keys": self.student.keys,
            "weights": self.student.weights,
        }

    @classmethod
    def from_stored(cls, stored: store.Stored) -> "SegmentModel":
        arrays, student = stored.arrays, Student(stored.arrays["keys"], stored.arrays["weights"])
        words = store.unpack_strings(arrays["words"])
        model = cls(words, arrays["counts"], arrays["verdicts"], student)
        store.require(
            len(model._starts) == len(words) + 1,
            store.fits(model.counts, np.int64, len(words)),
            store.fits(model.verdicts, np.uint8, int(model._starts[model._learnt])),
            store.fits(student.keys, np.uint64, len(student.weights)),
            store.fits(student.weights, np.float32, len(student.keys)),
        )
        return model


def may_begin(codes: Ids) -> Flags:
    """No morph begins with an accent or a virama."""
    if codes.max(initial=0) < _FIRST_DIACRITIC:
        return np.ones(len(codes), np.bool_)
    present = np.flatnonzero(np.bincount(codes)).tolist()
    return ~np.isin(codes, [code for code in present if combining(chr(code))])
