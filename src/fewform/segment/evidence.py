"""What the user knows of the morphs: affixes, stems and segmented words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.morphs import KINDS, Cuts, cuts_of
from fewform.data.prototypes import Prototypes
from fewform.errors import InputError, quoted
from fewform.formats.morphs import Segmented
from fewform.runtime.hashing import KeyTable
from fewform.segment.letters import LONGEST_WORD, Letters, form_of

WORD = "word"
JOINER = "+"

_NAMES = {name: kind for kind in (*KINDS, WORD) for name in (kind, kind + "s", kind + "es")}


def labelled_cuts(words: Iterable[Segmented]) -> dict[str, Cuts]:
    """By form. Of several segmentations, the first counts."""
    found: dict[str, Cuts] = {}
    for _, (morphs, *_) in words:
        forms = [form_of(morph)[0] for morph in morphs if morph]
        if 0 < len(form := "".join(forms)) <= LONGEST_WORD:
            found.setdefault(form, cuts_of(forms))
    return found


@dataclass(frozen=True)
class Evidence:
    known: dict[str, list[str]]
    """The morphs of each kind."""
    labelled: dict[str, Cuts]

    @classmethod
    def of(cls, prototypes: Prototypes, labelled: Mapping[str, Cuts]) -> "Evidence":
        listed: dict[str, list[str]] = {}
        prototypes.refuse_cues("a segmenter")
        for label in prototypes.labels.values():
            if label.name.lower() not in _NAMES:
                message = (
                    f"a segmenter has no {quoted(label.name)}. Write prefix, stem, suffix or word."
                )
                raise InputError(message, prototypes.source, label.line)
            for pattern, line in label.patterns.items():
                if pattern.kind == "regex":
                    message = "a segmenter cannot use (regex). List the morphs themselves."
                    raise InputError(message, prototypes.source, line)
            entries = [*label.words, *(pattern.value for pattern in label.patterns)]
            listed.setdefault(_NAMES[label.name.lower()], []).extend(entries)
        words = labelled_cuts((word, [word.split(JOINER)]) for word in listed.pop(WORD, ()))
        known = {
            kind: sorted({form_of(morph.strip("-=") or morph)[0] for morph in morphs})
            for kind, morphs in listed.items()
        }
        return cls(known, {**labelled, **words})

    def given(self, words: list[str], letters: Letters) -> Floats:
        """For each gap of a labelled word, 1 or 0, and -1 for the others."""
        given = np.full(len(letters.codes), -1, np.float32)
        for word, start in zip(words, letters.starts.tolist(), strict=False):
            if (cuts := self.labelled.get(word)) is not None:
                given[start : start + len(word)] = 0
                given[[start + cut for cut in cuts]] = 1
        return given[letters.gaps.places]

    def votes(self, letters: Letters) -> Floats:
        """1 at a gap that splits a known morph off its word's edge, and -1 inside a known stem."""
        gaps = letters.gaps
        votes = np.zeros(len(gaps.words), np.float32)
        for kind, morphs in self.known.items():
            table = KeyTable(Letters.of(morphs).word_keys)
            left, right = letters.parts_in(table, gaps)
            if kind == "stem":
                ends = np.zeros(len(letters.lengths), np.int64)
                ends[gaps.words[left >= 0]] = gaps.before[left >= 0]
                is_stem = table.find(letters.word_keys) >= 0
                ends[is_stem] = letters.lengths[is_stem]
                votes += gaps.before == ends[gaps.words]
                # This outweighs an affix that seems to begin there.
                votes -= 2 * (gaps.before < ends[gaps.words])
            elif kind == "prefix":
                votes += left >= 0
            else:
                votes += right >= 0
        return votes.clip(-1, 1)
