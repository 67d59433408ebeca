"""What the user's lists say of each part of some records."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from fewform.chain.spans import GOING, OPENING
from fewform.data.arrays import Flags, Floats, Longs
from fewform.data.fields import OUTSIDE
from fewform.data.knowledge import Knowledge
from fewform.data.patterns import Pattern
from fewform.data.prototypes import Cue, Prototypes
from fewform.data.sentence import Sentence
from fewform.fields.finder import NO_ENTRY, Finder
from fewform.fields.parts import Parts, Placed, Splitter
from fewform.formats.spans import runs_at
from fewform.model import store

# A label with more words than this has a list of known values, which nobody checked one by one.
MOST_EXAMPLES = 200
# What may stand between a cue and its value, as in `port = 22`.
_AFTER_A_CUE = frozenset(":=#-–>([<\"'“)]”：")
_MOST_AFTER_A_CUE = 3

Entry = str | Pattern | Cue
_Key = TypeVar("_Key", bound=Entry)
_Value = TypeVar("_Value")


class Matches(NamedTuple):
    """For each part. Matches do not overlap."""

    entries: Longs
    """The number of the entry that matches, or `NO_ENTRY`."""
    groups: Longs
    """The row of `Listed.members` with its labels. Row 0 has none."""
    opens: Flags
    closes: Flags

    @classmethod
    def none(cls, size: int) -> "Matches":
        edges = np.zeros((2, size), np.bool_)
        return cls(np.full(size, NO_ENTRY), np.zeros(size, np.int64), *edges)

    def add(self, firsts: Longs, ends: Longs, entries: Longs, groups: Longs) -> None:
        """Those that overlap no earlier match. They do not overlap each other."""
        taken = np.append(0, (self.entries != NO_ENTRY).cumsum())
        kept = taken[ends] == taken[firsts]
        firsts, ends = firsts[kept], ends[kept]
        inside = covered(firsts, ends)
        self.entries[inside] = entries[kept].repeat(ends - firsts)
        self.groups[inside] = groups[kept].repeat(ends - firsts)
        self.opens[firsts] = self.closes[ends - 1] = True


def covered(firsts: Longs, ends: Longs) -> Longs:
    """The places in these spans."""
    sizes = ends - firsts
    return np.asarray((ends - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum()))


class Matched(NamedTuple):
    parts: Parts
    examples: Matches
    known: Matches


@dataclass(frozen=True)
class Listed(store.Uncached):
    """Examples and cues settle a label. Known values and broad patterns only suggest one."""

    knowledge: Knowledge
    labels: list[str]
    """OUTSIDE is last."""
    lowered: frozenset[str]
    """Listed words with a capital that also match in lower case."""
    splitter: Splitter

    def __call__(self, records: Sequence[Sentence], runs: Sequence[Placed] = ()) -> Matched:
        """Tokens are also cut at the edges of `runs`."""
        by_expression = {
            number: _runs_of(entry, records)
            for number, entry in enumerate(self.examples)
            if isinstance(entry, Pattern) and entry.kind == "regex"
        }
        edges = [*runs, *(run for found in by_expression.values() for run in found)]
        parts = Parts.of([record.words for record in records], self.splitter, edges)
        examples, known = Matches.none(len(parts.ids)), Matches.none(len(parts.ids))
        example_groups, known_groups = self._groups[1:]
        for number, found in by_expression.items():
            entries = np.full(len(found), number)
            examples.add(*parts.extents(found), entries, example_groups[entries])
        value_finder, cue_finder, known_finder = self._finders
        for matches, finder, groups in (
            (examples, value_finder, example_groups),
            (known, known_finder, known_groups),
        ):
            if len(groups):
                firsts, ends, entries = finder(parts)
                matches.add(firsts, ends, entries, groups[entries])
        if self._cues:
            self._add_cues(examples, parts, *cue_finder(parts))
        return Matched(parts, examples, known)

    def _add_cues(
        self, matches: Matches, parts: Parts, firsts: Longs, ends: Longs, cues: Longs
    ) -> None:
        """A cue is in no field. It labels the word on its side, which may begin a name."""
        is_between = np.array([word in _AFTER_A_CUE for word in parts.spellings])[parts.ids]
        is_value = np.array([any(map(str.isalnum, word)) for word in parts.spellings])[parts.ids]
        is_name = np.array([w.istitle() and w.isalpha() for w in parts.spellings])[parts.ids]
        sequences = np.searchsorted(parts.bounds, firsts, "right")
        low, high = parts.bounds[sequences - 1], parts.bounds[sequences] - 1
        cued = np.zeros(len(firsts), np.bool_), np.zeros(len(firsts), np.int64)
        sides = (1, matches.closes), (-1, matches.opens)
        for (step, open_edges), numbers in zip(sides, self._cue_numbers, strict=True):
            entries, places = numbers[cues], ends if step > 0 else firsts - 1
            for _ in range(_MOST_AFTER_A_CUE):
                places = places + step * is_between[places.clip(low, high)]
            kept = (entries != NO_ENTRY) & (low <= places) & (places <= high)
            kept &= is_value[places.clip(low, high)] & ~np.isin(places, covered(firsts, ends))
            cued[0][kept], cued[1][kept] = True, entries[kept]
            places, entries = places[kept], entries[kept]
            is_new = matches.entries[places] == NO_ENTRY
            matches.add(places, places + 1, entries, self._groups[1][entries])
            goes_on = is_name[places] & is_name[(places + step).clip(low[kept], high[kept])]
            open_edges[places[is_new & goes_on]] = False
        outside = np.full(np.count_nonzero(cued[0]), _ONLY_OUTSIDE)
        matches.add(firsts[cued[0]], ends[cued[0]], cued[1][cued[0]], outside)

    def pin(self, scores: Floats, matches: Matches, is_firm: Flags | None = None) -> None:
        """Rules out the roles that go against the matches, or against those that are firm."""
        places = np.flatnonzero(matches.entries != NO_ENTRY)
        if is_firm is not None:
            places = places[is_firm[matches.entries[places]]]
        allowed = np.zeros((len(places), 2, scores.shape[2]), np.bool_)
        allowed[:, :, : len(self.labels)] = self.members[matches.groups[places], None]
        # A phrase stays in one piece, and a regular expression also gives both edges.
        is_exact, opens = self.is_exact[matches.entries[places]], matches.opens[places]
        follows = (matches.entries[places - 1] == matches.entries[places]) & (places > 0)
        follows &= ~opens & ~matches.closes[places - 1]
        allowed[follows, OPENING, : len(self.labels) - 1] = False
        allowed[opens & is_exact, GOING] = False
        scores[places, :2] = np.where(allowed, scores[places, :2], -np.inf)
        after = places[is_exact & matches.closes[places]] + 1
        scores[after[after < len(scores)], GOING] = -np.inf

    def only(self, entries: Container[Entry]) -> "Listed":
        """With all the labels, and just these of their entries."""
        prototypes = Prototypes()
        for name, label in self.knowledge.prototypes.labels.items():
            prototypes.labels[name] = replace(
                label,
                words=_among(label.words, entries),
                patterns=_among(label.patterns, entries),
                cues=_among(label.cues, entries),
            )
        dictionary = _among(self.knowledge.dictionary, entries)
        return replace(self, knowledge=Knowledge(prototypes, dictionary))

    @property
    def members(self) -> Flags:
        """Groups × labels."""
        return self._groups[0]

    @cached_property
    def _entries(self) -> tuple[dict[Entry, set[str]], dict[Entry, set[str]]]:
        """The labels of each example, and of each known value."""
        examples: dict[Entry, set[str]] = {}
        known: dict[Entry, set[str]] = {k: set(v) for k, v in self.knowledge.dictionary.items()}
        for label in self.knowledge.prototypes.labels.values():
            is_long = len(label.words) > MOST_EXAMPLES and label.name != OUTSIDE
            for entry in label.entries():
                is_known = is_long if isinstance(entry, str) else _is_broad(entry)
                (known if is_known else examples).setdefault(entry, set()).add(label.name)
        return examples, known

    @cached_property
    def examples(self) -> list[Entry]:
        return list(self._entries[0])

    @cached_property
    def known(self) -> list[Entry]:
        return list(self._entries[1])

    @cached_property
    def _groups(self) -> tuple[Flags, Longs, Longs]:
        """`members`, and the row of each example and of each known value."""
        rows = {frozenset[str](): 0, frozenset([OUTSIDE]): _ONLY_OUTSIDE}
        examples, known = (
            np.array([rows.setdefault(frozenset(own), len(rows)) for own in kind.values()], int)
            for kind in self._entries
        )
        return np.array([[name in own for name in self.labels] for own in rows]), examples, known

    @cached_property
    def is_exact(self) -> Flags:
        """For each example, whether it is a regular expression."""
        return np.array([getattr(entry, "kind", "") == "regex" for entry in self.examples], bool)

    @cached_property
    def _cues(self) -> list[str]:
        return list(dict.fromkeys(e.text for e in self.examples if isinstance(e, Cue)))

    @cached_property
    def _cue_numbers(self) -> Longs:
        """2 × cues: the entry of each for the value after it, and for the one before it."""
        numbers = {entry: n for n, entry in enumerate(self.examples) if isinstance(entry, Cue)}
        sides = [[Cue(side, text) for text in self._cues] for side in ("after", "before")]
        return np.array([[numbers.get(cue, NO_ENTRY) for cue in side] for side in sides], int)

    @cached_property
    def _finders(self) -> list[Finder]:
        kinds: list[Sequence[Entry]] = [self.examples, self._cues, self.known]
        return [Finder(list(_without_cues(entries)), self.lowered) for entries in kinds]


_ONLY_OUTSIDE = 1


def _among(table: Mapping[_Key, _Value], kept: Container[Entry]) -> dict[_Key, _Value]:
    return {key: value for key, value in table.items() if key in kept}


def _without_cues(entries: Iterable[Entry]) -> Iterable[str | Pattern]:
    """Each cue gives way to what matches nothing, so that the numbers stay."""
    return ("" if isinstance(entry, Cue) else entry for entry in entries)


def _is_broad(entry: Pattern | Cue) -> bool:
    """The shape of a plain word, such as Xx, fits the start of every sentence too."""
    return isinstance(entry, Pattern) and entry.kind == "shape" and entry.value.isalpha()


def _runs_of(pattern: Pattern, records: Sequence[Sentence]) -> list[Placed]:
    spans = pattern.spans_in([record.text for record in records])
    return [
        Placed(number, run)
        for number, own in groupby(spans, itemgetter(0))
        for run in runs_at(records[number], [(pattern.value, span[1:]) for span in own], ())
    ]
