"""Training CRFs over the parts of a sample."""

from collections.abc import Iterator

import numpy as np

from fewform.chain import span_crf
from fewform.chain.crf import Crf, Schedule, Tokens, train
from fewform.data.arrays import Flags, Floats, Longs
from fewform.data.corpus import shares
from fewform.data.privacy import COMMON
from fewform.fields import features
from fewform.fields.features import BOUNDARY, LAYOUT
from fewform.fields.listed import covered
from fewform.fields.sample import Sample
from fewform.runtime.hashing import Keys, KeyTable
from fewform.words.features import FOLDED, NO_CLASS, NO_KEY, classes_in, common_keys, windows
from fewform.words.traits import RARE_COUNT

# A word has many dense features. Unscaled, they would outrun the sparse ones.
VECTOR_SCALE = 0.7
# The share of records in each pass whose rare words pose as new.
_POSING = 0.1
# An affix of fewer tokens only repeats what their words say, and would swell the model.
_RAREST_AFFIX = 3
_TOKENS_AT_ONCE = 20_000
_FEWEST_PASSES = 2


def shortened(schedule: Schedule, enough: int, tokens: int) -> Schedule:
    """With fewer passes over these tokens, if those are enough to see so many."""
    return schedule._replace(passes=int(np.clip(enough // tokens, _FEWEST_PASSES, schedule.passes)))


class Described:
    """The features of a sample's parts. A row is a word, the boundary, or a rare word as if new."""

    def __init__(self, sample: Sample) -> None:
        self.sample, space = sample, sample.space
        lexicon, size = space.lexicon, len(space.lexicon.words)
        uses = np.bincount(sample.ids, minlength=size)
        rare = np.flatnonzero((lexicon.counts <= RARE_COUNT) & (uses > 0))
        self._as_new = np.arange(size, dtype=np.int32)
        self._as_new[rare] = size + 1 + np.arange(len(rare))
        words = [*lexicon.words, BOUNDARY, *(lexicon.words[row] for row in rare.tolist())]
        more = ((0, len(words) - size), (0, 0))
        classes = np.pad(classes_in(space), more, constant_values=NO_CLASS)
        self.dense = np.pad(np.float32(VECTOR_SCALE) * space.vectors, more)
        keys, described = features.word_keys(words, classes)
        self._windows = windows(sample.ids, sample.parts.bounds, size)
        in_context = features.context_keys(described, self._windows, sample.matched)
        self.keys = self._worth_weights(keys[: size + 1], in_context)
        table = KeyTable(self.keys)
        self._by_place = list(map(table.find, LAYOUT.by_place(keys)))
        self._in_context = table.find(in_context)

    def _worth_weights(self, keys: Keys, in_context: Keys) -> Keys:
        """A feature of a neighbour must be common, or its weights would tell which words met."""
        own, *beside = LAYOUT.by_place(keys)
        times = [np.bincount(rows, minlength=len(keys)) for rows in self._windows.T]
        labelled = np.unique(self.sample.ids[: len(self.sample.owners)])
        found = [
            own[labelled].ravel(),
            own[times[0] > 0, FOLDED],
            common_keys(in_context, None, COMMON),
        ]
        least = [_RAREST_AFFIX, *[COMMON] * len(beside)]
        for table, counts, rarest in zip([own, *beside], times, least, strict=True):
            found.append(common_keys(table, counts.repeat(table.shape[1]), rarest))
        kept = KeyTable(np.concatenate(found)).keys
        # In the order met, they would spell out the records.
        return np.sort(kept[kept != NO_KEY])

    def tokens(
        self, places: Longs, bounds: Longs, offsets: Floats, poses: Flags | None = None
    ) -> Tokens:
        rows = self._windows.take(places, axis=0).T
        own = rows[0] if poses is None else np.where(poses, self._as_new[rows[0]], rows[0])
        by_place = zip(self._by_place, (own, *rows[1:]), strict=True)
        sparse = [ids.take(words, axis=0) for ids, words in by_place]
        sparse.append(self._in_context.take(places, axis=0))
        return Tokens(np.hstack(sparse), self.dense.take(own, axis=0), offsets, bounds)

    def learnt(
        self,
        sequences: Longs,
        wanted: Floats,
        offsets: Floats | None,
        schedule: Schedule,
        batch: int,
        random: np.random.Generator,
    ) -> Crf:
        """From these sequences, which may repeat. `wanted` and `offsets` have all parts."""
        bounds, nothing = self.sample.parts.bounds, self.sample.no_scores(1)

        def one_pass() -> Iterator[tuple[Tokens, Floats]]:
            order = random.permutation(sequences)
            lengths = bounds[order + 1] - bounds[order]
            places = covered(bounds[order], bounds[order + 1])
            poses = (random.random(len(order)) < _POSING).repeat(lengths)
            for part in shares(np.append(0, lengths.cumsum()), batch):
                span = slice(part[0], part[-1])
                own = places[span]
                given = nothing if offsets is None else offsets.take(own, axis=0)
                yield self.tokens(own, part - part[0], given, poses[span]), wanted.take(own, axis=0)

        start = span_crf.untrained(len(self.keys), self.dense.shape[1], len(self.sample.labels))
        return train(start, one_pass, schedule, random, span_crf.gradient)

    def scores(self, crf: Crf, offsets: Floats) -> Floats:
        """Of every part's roles."""
        scores = np.zeros_like(offsets)
        for first in range(0, len(offsets), _TOKENS_AT_ONCE):
            places = np.arange(first, min(first + _TOKENS_AT_ONCE, len(offsets)))
            scores[places] = span_crf.role_scores(crf, self.tokens(places, places, offsets[places]))
        return scores
