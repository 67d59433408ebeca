"""A training text as pieces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, count

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.corpus import Corpus, cut, shares
from fewform.data.forms import folded
from fewform.data.knowledge import Knowledge
from fewform.fields.rows.evidence import Steps, is_withheld
from fewform.fields.rows.lexicon import Lexicon
from fewform.fields.rows.pieces import IS_WORD, SHAPES, Stream, pieces_of, shapes_of

# The structure is learnt from this many tokens. The rest of a longer text teaches only its words.
_SAMPLE = 400_000
# At most so many words learn for themselves whether they open a field. The rest go by shape.
_COMMON_WORDS = 150
# Such a word is in this many records, or its counts would say little.
_FEWEST_RECORDS = 8
# And in this share of them, or in a long text of short records the values would count as cues.
_LEAST_SHARE = 0.015
# A model needs a piece, even if its text has only private ones.
_ANY_PIECE = "."


class Text:
    """A corpus as pieces, and a sample of its records."""

    def __init__(
        self,
        corpus: Corpus,
        knowledge: Knowledge,
        steps: Steps,
        seed: int,
        pretrained: Floats | None = None,
    ) -> None:
        self.corpus, self.knowledge, self.steps = corpus, knowledge, steps
        index: defaultdict[str, int] = defaultdict(count().__next__)
        split = list(map(pieces_of, corpus.words))
        self._pieces = np.fromiter(map(index.__getitem__, chain.from_iterable(split)), np.int32)
        self._starts = np.fromiter(accumulate(map(len, split), initial=0), np.int64)
        listed = [word for word in knowledge.prototypes.labels_by_word() if not pieces_of(word)[1:]]
        self._given = {_ANY_PIECE, *listed, *(step[-1] for step in steps if step[-1])}
        for piece in sorted(self._given):
            index[piece]
        self.index, self.words, self.shapes = dict(index), list(index), shapes_of(list(index))
        self.counts = np.bincount(
            self._pieces, corpus.counts.repeat(np.diff(self._starts)), len(index)
        ).astype(np.int64)

        self._bounds = cut(corpus.bounds, _SAMPLE // 4)
        order = np.random.default_rng(seed).permutation(len(self._bounds) - 1)
        chosen = np.diff(self._bounds)[order].cumsum() <= _SAMPLE
        self._others = np.sort(order[~chosen])
        self.sample = self._stream(np.sort(order[chosen]))
        self.slot_records, self.slot_words, self.slots = self.slots_of(self.sample)
        self.records = np.bincount(self.slot_words, minlength=len(index))
        self.vectors = None
        if pretrained is not None:
            rows = [corpus.index.get(word, -1) for word in self.words]
            self.vectors = np.pad(pretrained, ((0, 1), (0, 0)))[rows]
        self.lexicon = Lexicon(self.words, self.shapes, self.records, self.vectors)

        least = max(_FEWEST_RECORDS, _LEAST_SHARE * (len(self.sample.bounds) - 1))
        common = np.argsort(-self.records, kind="stable")[:_COMMON_WORDS]
        common = common[(self.records[common] >= least) & IS_WORD[self.shapes[common]]]
        self.keys = self.shapes.copy()
        self.keys[common] = len(SHAPES) + np.arange(len(common))
        self.key_shapes = np.append(np.arange(len(SHAPES)), self.shapes[common]).astype(np.int32)

    def shareable(self) -> Longs:
        """The pieces that a model may hold, commonest first.

        Left out are those that only rare private tokens have, unless the user listed them. Ties go
        by spelling, since the order met would tell which pieces stood together.
        """
        withheld = np.fromiter(
            map(is_withheld, self.corpus.words, self.corpus.counts.tolist()), np.bool_
        )
        is_kept = np.zeros(len(self.words), np.bool_)
        is_kept[self._pieces[~withheld.repeat(np.diff(self._starts))]] = True
        is_kept[[self.index[piece] for piece in self._given]] = True
        prototypes = self.knowledge.prototypes.labels_by_word()
        listed = {folded(piece) for word in prototypes for piece in pieces_of(word)}
        for row in np.flatnonzero(~is_kept).tolist():
            is_kept[row] = folded(self.words[row]) in listed
        rows = np.array(sorted(np.flatnonzero(is_kept).tolist(), key=self.words.__getitem__))
        return rows[np.argsort(-self.counts[rows], kind="stable")]

    def _stream(self, records: Longs) -> Stream:
        firsts, lengths = self._bounds[records], self._bounds[records + 1] - self._bounds[records]
        bounds = np.append(0, lengths.cumsum())
        tokens = self.corpus.ids[(firsts - bounds[:-1]).repeat(lengths) + np.arange(bounds[-1])]
        return Stream.of(tokens, bounds, self._pieces, self._starts)

    def slots_of(self, stream: Stream) -> tuple[Longs, Ids, Ids]:
        """Each slot's record and word, and each piece's slot."""
        records = np.arange(len(stream.bounds) - 1).repeat(np.diff(stream.bounds))
        slots, numbers = np.unique(records * len(self.words) + stream.ids, return_inverse=True)
        records, words = np.divmod(slots, len(self.words))
        return records, words.astype(np.int32), numbers.astype(np.int32)

    @property
    def has_rest(self) -> bool:
        return len(self._others) > 0

    def rest(self) -> Iterator[Stream]:
        """The records that are not in the sample."""
        ends = np.append(0, np.diff(self._bounds)[self._others].cumsum())
        for part in shares(ends, _SAMPLE):
            yield self._stream(self._others[slice(*np.searchsorted(ends, part[[0, -1]]))])
