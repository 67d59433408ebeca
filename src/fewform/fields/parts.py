"""Tokens cut into parts where a value may start or end inside them, as in `400g`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress, count, pairwise
from operator import not_
from typing import Any, NamedTuple

import numpy as np
import regex

from fewform.data.arrays import Ids, Longs
from fewform.data.corpus import Spelt, Vocabulary, cut
from fewform.data.fields import Run
from fewform.data.forms import folded
from fewform.data.privacy import is_private
from fewform.data.sentence import Sentence
from fewform.model import store

# A longer record is labelled in stretches, which bounds the lattice's memory.
LONGEST_RECORD = 100_000
# If listed words end this share of the tokens such as `400g`, all such tokens are cut.
_USUAL_UNITS = 0.2
# A listed word of so few letters is cut from a number even if the text never joins them.
_SHORT_UNIT = 2
# A longer remainder of a labelled token is no affix, and might be someone's name.
_LONGEST_AFFIX = 5
# More words than most texts have that may be cut.
_REMEMBERED = 50_000

_STRETCH = regex.compile(r"(?P<x>[\p{L}\p{M}\p{Cf}]+)|(?P<n>\p{N}+)|.", regex.S)
_AMOUNT = regex.compile(r"[\p{N}.,/]*\p{N}([\p{L}\p{M}]+)")
_BLANK = regex.compile(r"[\0- ]")
_NUMBER_THEN_LETTERS = "9x"


def _gaps(word: str) -> dict[int, str]:
    """The kind of each place where letters, digits and other characters meet, such as `9:`."""
    found = list(_STRETCH.finditer(word))
    kinds = [{"x": "x", "n": "9"}.get(match.lastgroup or "", match[0]) for match in found]
    return {m.start(): a + b for m, (a, b) in zip(found[1:], pairwise(kinds), strict=True)}


class Splitter(NamedTuple):
    """Where words are cut. Too many cuts do little harm, since a value may go on over them."""

    gaps: frozenset[str] = frozenset()
    units: frozenset[str] = frozenset()
    """Words that are cut from a number before them."""
    beginnings: frozenset[str] = frozenset()
    endings: frozenset[str] = frozenset()

    @classmethod
    def learnt(
        cls, labelled: Iterable[Sentence], listed: Collection[str], text: Vocabulary
    ) -> "Splitter":
        """From the edges of labelled values, and from the folded words that are `listed`."""
        amounts = [
            m for m in map(_AMOUNT.fullmatch, text.words) if m and folded(m[0]) not in listed
        ]
        units = [unit for match in amounts if (unit := folded(match[1])) in listed]
        gaps = {_NUMBER_THEN_LETTERS} if len(units) > _USUAL_UNITS * len(amounts) else set()
        units += [word for word in listed if word.isalpha() and len(word) <= _SHORT_UNIT]
        beginnings, endings = (defaultdict[str, set[str]](set) for _ in range(2))
        for record in labelled:
            for run in record.fields or ():
                first, last = record.words[run.first], record.words[run.end - 1]
                for word, place, affixes, affix in (
                    (first, run.skipped, beginnings, first[: run.skipped]),
                    (last, len(last) - run.trimmed, endings, last[len(last) - run.trimmed :]),
                ):
                    if gap := affix and _gaps(word).get(place):
                        gaps.add(gap)
                    elif 0 < len(affix) <= _LONGEST_AFFIX and not is_private(word):
                        affixes[affix].add(word)
        # An affix of one word alone is more likely a slip of the mouse.
        usual = ([k for k, words in own.items() if len(words) > 1] for own in (beginnings, endings))
        return cls(*map(frozenset, (gaps, units, *usual)))

    def cuts_among(self, words: Sequence[str]) -> dict[int, list[int]]:
        """For each word that is cut, by its number."""
        numbers: Iterable[int] = range(len(words) * any(self))
        if not (self.beginnings or self.endings):
            numbers = compress(numbers, map(not_, map(str.isalpha, words)))
        return {n: own for n in numbers if (own := _remembered(self, words[n]))}

    def cuts(self, word: str) -> list[int]:
        found = set[int]()
        if not word.isalpha():
            found.update(place for place, gap in _gaps(word).items() if gap in self.gaps)
            if (amount := _AMOUNT.fullmatch(word)) and folded(amount[1]) in self.units:
                found.add(amount.start(1))
        if self.beginnings or self.endings:
            sizes = range(min(_LONGEST_AFFIX, len(word) - 1), 0, -1)
            found.update([n for n in sizes if word[:n] in self.beginnings][:1])
            found.update([len(word) - n for n in sizes if word[-n:] in self.endings][:1])
        return sorted(found)

    def to_json(self) -> list[list[str]]:
        return list(map(sorted, self))

    @classmethod
    def from_json(cls, stored: Any) -> "Splitter":
        return cls(*(frozenset(store.strings(values)) for values in stored))


_remembered = lru_cache(_REMEMBERED)(Splitter.cuts)


class Placed(NamedTuple):
    """A run of one of several records."""

    record: int
    run: Run


@dataclass(frozen=True)
class Parts:
    """Some records. Sequence `s` is the spellings numbered `ids[bounds[s]:bounds[s + 1]]`."""

    spellings: list[str]
    ids: Ids
    bounds: Longs
    """Of the records, and of stretches of very long ones."""
    token_bounds: Longs
    places: Longs | None = None
    """For each part, its token and the characters before and after it there. None if no cuts."""

    @classmethod
    def of(
        cls, records: Sequence[Sequence[str]], splitter: Splitter, runs: Iterable[Placed] = ()
    ) -> "Parts":
        """Tokens are also cut at the edges of `runs`."""
        bounds = np.fromiter(accumulate(map(len, records), initial=0), np.int64, len(records) + 1)
        spellings, ids = _numbered(chain.from_iterable(records))
        edges = defaultdict[int, set[int]](set)
        for record, run in runs:
            first, last = bounds[record] + run.first, bounds[record] + run.end - 1
            if run.skipped:
                edges[first].add(run.skipped)
            if run.trimmed:
                edges[last].add(len(spellings[ids[last]]) - run.trimmed)
        return cls.cut(spellings, ids, bounds, splitter, edges)

    @classmethod
    def cut(
        cls,
        spellings: list[str],
        ids: Ids,
        bounds: Longs,
        splitter: Splitter,
        edges: Mapping[int, set[int]],
    ) -> "Parts":
        cuts = splitter.cuts_among(spellings)
        if not edges and not cuts:
            return cls(spellings, ids, cut(bounds, LONGEST_RECORD), bounds)
        words, ids = list(spellings), ids.copy()
        # A token with edges of its own gets a number of its own.
        for token, more in edges.items():
            cuts[len(words)] = sorted(more.union(cuts.get(ids[token], ())))
            words.append(words[ids[token]])
            ids[token] = len(words) - 1
        sizes, index = np.ones(len(words), np.int64), dict(zip(spellings, count()))
        sizes[list(cuts)] += np.fromiter(map(len, cuts.values()), np.int64, len(cuts))
        # For each part of each word, its spelling and its margins.
        table = np.zeros((sizes.sum(), 3), np.int64)
        table[:, 0] = np.arange(len(words)).repeat(sizes)
        table[(sizes > 1).repeat(sizes)] = [
            (index.setdefault(words[n][start:end], len(index)), start, len(words[n]) - end)
            for n, own in cuts.items()
            for start, end in pairwise([0, *own, len(words[n])])
        ]
        ends = np.append(0, sizes[ids].cumsum())
        tokens = np.arange(len(ids)).repeat(sizes[ids])
        rows = (sizes.cumsum() - sizes)[ids][tokens] + np.arange(ends[-1]) - ends[tokens]
        places = table.take(rows, axis=0)
        numbers, places[:, 0] = places[:, 0].astype(np.int32), tokens
        return cls(list(index), numbers, cut(ends[bounds], LONGEST_RECORD), bounds, places)

    @property
    def spelt(self) -> Spelt:
        used, ids = np.unique(self.ids, return_inverse=True)
        lengths = np.diff(self.bounds)
        words = [self.spellings[i] for i in used.tolist()]
        return Spelt(words, ids.astype(np.int32), lengths[lengths > 0].tolist())

    @cached_property
    def words(self) -> list[str]:
        """Each part's."""
        return np.array(self.spellings, object)[self.ids].tolist()  # type: ignore[no-any-return]

    @property
    def sequences(self) -> list[list[str]]:
        return [self.words[start:end] for start, end in pairwise(self.bounds.tolist())]

    def records_of(self, parts: Longs) -> Longs:
        tokens = parts if self.places is None else self.places[parts, 0]
        return np.searchsorted(self.token_bounds, tokens, "right") - 1

    def leading(self, in_values: Longs) -> Longs:
        """For each token, its first part among these, or else its last."""
        if self.places is None:
            return np.arange(len(self.ids))
        tokens, leading = self.places[:, 0], np.flatnonzero(self.places[:, 2] == 0)
        found, firsts = np.unique(tokens[in_values], return_index=True)
        leading[found] = in_values[firsts]
        return leading

    def extents(self, runs: Sequence[Placed]) -> tuple[Longs, Longs]:
        """The first part and the end of each run. The tokens were cut at its edges."""
        rows = [(record, run.first, run.skipped, run.end, run.trimmed) for record, run in runs]
        records, firsts, skipped, ends, trimmed = np.array(rows, np.int64).reshape(-1, 5).T
        firsts, ends = firsts + self.token_bounds[records], ends + self.token_bounds[records]
        if self.places is None:
            return firsts, ends
        tokens, before, after = self.places.T
        return (
            np.searchsorted((tokens << 32) + before, (firsts << 32) + skipped),
            np.searchsorted((tokens << 32) - after, (ends - 1 << 32) - trimmed) + 1,
        )

    def texts(self, records: Sequence[Sentence], firsts: Longs, ends: Longs) -> list[str]:
        """Of spans of parts, cut from the records that these parts were made of."""
        text = "".join([record.text for record in records])
        starts, stops = self.offsets(records)
        edges = starts[firsts].tolist(), stops[ends - 1].tolist()
        return [text[start:end] for start, end in zip(*edges, strict=True)]

    def offsets(self, records: Sequence[Sentence]) -> tuple[Longs, Longs]:
        """Where each part starts and stops in the records' texts, joined."""
        text = "".join([record.text for record in records])
        lengths = np.fromiter(map(len, self.spellings), np.int64, len(self.spellings))[self.ids]
        filled = np.flatnonzero(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "u4") > 32)
        has_blanks = "" in self.spellings or _BLANK.search("".join(self.spellings))
        # Nearly always, the parts are all that is not blank.
        if len(filled) == lengths.sum() and not has_blanks:
            return filled[lengths.cumsum() - lengths], filled[lengths.cumsum() - 1] + 1
        bases = accumulate((len(record.text) for record in records), initial=0)
        shifts = [base - record.start for record, base in zip(records, bases, strict=False)]
        starts = np.fromiter(chain.from_iterable(map(Sentence.starts, records)), np.int64)
        starts += np.repeat(shifts, np.diff(self.token_bounds))
        written = chain.from_iterable(record.written or record.words for record in records)
        stops = starts + np.fromiter(map(len, written), np.int64)
        if self.places is None:
            return starts, stops
        tokens, before, after = self.places.T
        return starts[tokens] + before, stops[tokens] - after

    def runs(
        self, firsts: Longs, ends: Longs, labels: Iterable[str], confidences: Iterable[float]
    ) -> list[list[Run]]:
        """For each record, from spans of parts that are in order."""
        margins: list[list[int]] = []
        if self.places is not None:
            margins = [self.places[firsts, 1].tolist(), self.places[ends - 1, 2].tolist()]
            firsts, ends = self.places[firsts, 0], self.places[ends - 1, 0] + 1
        cuts = np.searchsorted(firsts, self.token_bounds)
        starts = self.token_bounds[:-1].repeat(cuts[1:] - cuts[:-1])
        edges = (firsts - starts).tolist(), (ends - starts).tolist()
        found = list(map(Run, labels, *edges, confidences, *margins))
        return [found[start:end] for start, end in pairwise(cuts.tolist())]


def _numbered(words: Iterable[str]) -> tuple[list[str], Ids]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, words), np.int32)
    return list(numbers), ids
