"""A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001).

    score(y) = Σ_t [offset_t(y_t) + Σ sparse[f, y_t] over t's features f + x_t · dense[:, y_t]]
               + Σ_t transitions[y_{t-1}, y_t]

Training maximises the chance of all the paths that agree with the labels given, so a token may have
one label, some or none. With K labels and D dense features, a token costs K·(K + D) operations.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.chain.inference import NO_PATH, Chain, best_path, emission_table
from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.nn.adagrad import AdaGrad
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, add_to, at, filled, load, padded, store, zeros

NO_FEATURE = -1
_ONE = (0,)


class Tokens(NamedTuple):
    """Some sequences. Sequence s is the rows from `bounds[s]` up to `bounds[s + 1]`."""

    sparse: Ids
    """Tokens × slots, each the number of a feature or `NO_FEATURE`."""
    dense: Floats
    offsets: Floats
    """Tokens × labels: what is known beforehand, as log scores. -inf forbids a label."""
    bounds: Longs


class Gradient(NamedTuple):
    loss: float
    features: Ids
    """The sparse features that the tokens have. `sparse` has a row for each."""
    sparse: Floats
    dense: Floats
    transitions: Floats


class _Counts(NamedTuple):
    """Over a set of paths."""

    log_z: float
    labels: NDArray[Any]
    transitions: NDArray[Any]


class Crf(NamedTuple):
    sparse: Floats
    """Sparse features × labels, padded with zeros to whole vectors."""
    dense: Floats
    transitions: Floats
    """From each label to each, with the boundary last. -inf forbids a transition, for good."""

    @classmethod
    def of(cls, sparse: Floats, dense: Floats, transitions: Floats) -> "Crf":
        """From tables with no padding."""
        width = sparse.shape[1] + -sparse.shape[1] % PART
        return cls(padded(sparse, width), dense.astype(np.float32), transitions.astype(np.float32))

    @classmethod
    def untrained(cls, sparse: int, dense: int, transitions: Floats, columns: int = 0) -> "Crf":
        """It labels by the offsets and these transitions alone."""
        columns = columns or len(transitions) - 1
        return cls.of(zeros(sparse, columns), zeros(dense, columns), transitions)

    @property
    def labels(self) -> int:
        """How many scores a token gets. A CRF over spans has several for each label."""
        return int(self.dense.shape[1])

    def scores(self, tokens: Tokens) -> Floats:
        """Tokens × labels, without the transitions."""
        scores = sum_of_rows(self.sparse, tokens.sparse)[:, : self.labels] + tokens.offsets
        scores += tokens.dense @ self.dense
        return scores

    def marginals(self, tokens: Tokens) -> Floats:
        """Tokens × labels of probabilities."""
        return _expectations(Chain(self.transitions), self.scores(tokens), tokens.bounds).labels

    def best_path(self, tokens: Tokens) -> Ids:
        return best_path(self.scores(tokens), self.transitions, tokens.bounds)

    def gradient(self, tokens: Tokens, allowed: Flags) -> Gradient:
        """Of -log P(every token has a label that `allowed`, tokens × labels, gives it).

        It is what the model expects of all paths, less what it expects of those allowed.
        """
        chain, scores = Chain(self.transitions), self.scores(tokens)
        free = _expectations(chain, scores, tokens.bounds)
        if np.count_nonzero(allowed) == len(allowed):
            held = self._counts_of_one_path(scores, allowed, tokens.bounds)
        else:
            held = _expectations(chain, np.where(allowed, scores, -np.inf), tokens.bounds)
        moves = np.subtract(free.transitions, held.transitions, dtype=np.float32)
        return self.through(tokens, free.log_z - held.log_z, free.labels - held.labels, moves)

    def through(self, tokens: Tokens, loss: float, slopes: Floats, moves: Floats) -> Gradient:
        """The weights' gradient, from those of the tokens' scores and of the transitions."""
        slopes = padded(slopes, self.sparse.shape[1])
        by_feature = _sum_by_feature(tokens.sparse, slopes, len(self.sparse))
        return Gradient(loss, *by_feature, tokens.dense.T @ slopes[:, : self.labels], moves)

    def _counts_of_one_path(self, scores: Floats, allowed: Flags, bounds: Longs) -> _Counts:
        """Where every token has its label, there is nothing to infer."""
        labels, boundary = allowed.argmax(axis=1), self.labels
        path = np.full(len(labels) + len(bounds), boundary)
        path[np.arange(len(labels)) + np.arange(1, len(bounds)).repeat(np.diff(bounds))] = labels
        steps = path[:-1] * (boundary + 1) + path[1:]
        score = scores[allowed].sum(dtype=float) + self.transitions.take(steps).sum(dtype=float)
        if not np.isfinite(score):
            raise ValueError(NO_PATH)
        transitions = np.bincount(steps, minlength=self.transitions.size)
        return _Counts(score, allowed, transitions.reshape(self.transitions.shape))


class Schedule(NamedTuple):
    passes: int
    sparse_rate: float
    dense_rate: float
    transition_rate: float
    dropout: float
    """The chance that a token loses each of its sparse features in a step."""


def train(
    start: Crf,
    one_pass: Callable[[], Iterable[tuple[Tokens, Any]]],
    schedule: Schedule,
    random: np.random.Generator,
    gradient: Callable[[Crf, Tokens, Any], Gradient] = Crf.gradient,
) -> Crf:
    """AdaGrad, with a step for each batch of tokens and what `gradient` is told of their labels.

    The weights have no penalty. Dropout and few passes hold them back, and the result is their mean
    over the second half of the passes.
    """
    crf = Crf(*(padded(table, table.shape[1]) for table in start))
    rates = schedule.sparse_rate, schedule.dense_rate, schedule.transition_rate
    sparse, dense, transitions = map(AdaGrad, crf, rates)
    sums, averaged = [np.zeros_like(table) for table in crf], -(-schedule.passes // 2)
    for left in range(schedule.passes, 0, -1):
        for tokens, given in one_pass():
            kept = _dropped(tokens.sparse, schedule.dropout, random)
            found = gradient(crf, tokens._replace(sparse=kept), given)
            sparse.step(found.sparse, found.features)
            dense.step(found.dense)
            transitions.step(found.transitions)
        for total, table in zip(sums, crf, strict=True) if left <= averaged else ():
            total += table
    means = [total / np.float32(averaged) for total in sums]
    return Crf.of(means[0][:, : crf.labels] * np.float32(1 - schedule.dropout), *means[1:])


def _dropped(features: Ids, chance: float, random: np.random.Generator) -> Ids:
    """Each raw number of the generator serves eight features."""
    draws = random.bit_generator.random_raw(features.size // 8 + 1).view(np.uint8)
    draws = draws[: features.size].reshape(features.shape)
    return features | (draws < round(256 * chance)).view(np.int8) * np.int8(NO_FEATURE)


def _expectations(chain: Chain, scores: Floats, bounds: Longs) -> _Counts:
    emissions, offsets = emission_table(scores)
    ids, weights = np.arange(len(scores), dtype=np.int32), np.ones(len(bounds) - 1, np.float32)
    found = chain.marginals(emissions, ids, bounds, weights=weights)
    log_z = float(found.log_z.sum() + offsets.sum())
    if not np.isfinite(log_z):
        raise ValueError(NO_PATH)
    return _Counts(log_z, found.posteriors[:, : scores.shape[1]], found.transition_counts)


def sum_of_rows(table: Floats, features: Ids, groups: Longs | None = None) -> Floats:
    """For each row of `features`, the sum of the rows of `table` that it names.

    With `groups`, the bounds of some runs of columns, a row has each run's sum, side by side.
    """
    groups = np.array([0, features.shape[1]]) if groups is None else groups
    if table.shape[1] % PART or not table.flags.c_contiguous or groups[-1] != features.shape[1]:
        raise ValueError("the weights are not in whole vectors, or the groups do not fit")
    sums = np.zeros((len(features), (len(groups) - 1) * table.shape[1]), np.float32)
    if not _gather(table, np.ascontiguousarray(features, np.int32), groups, sums):
        raise ValueError("a feature has no weights")
    return sums


def _sum_by_feature(features: Ids, slopes: Floats, size: int) -> tuple[Ids, Floats]:
    """The features that occur, and the sum of their tokens' slopes."""
    rows, met = np.zeros(features.shape, np.int32), np.zeros(features.size + 2, np.int32)
    count = _renumber(
        np.ascontiguousarray(features, np.int32), np.full(size + 1, -1, np.int32), rows, met
    )
    sums = zeros(count, slopes.shape[1])
    _scatter(rows, slopes, sums)
    return met[1:count], sums[1:]


@kernel
def _gather(table: Floats, features: Ids, groups: Longs, sums: Floats) -> bool:
    """False, with nothing done, if a feature has no row."""
    (size, width), fits = table.shape, True
    for i in range(features.size):
        fits &= (at(features, i) >= NO_FEATURE) & (at(features, i) < size)
    for token in range(len(features) if fits and size else 0):
        first = token * features.shape[1]
        for group in range(len(groups) - 1):
            for k in range(0, width, PART):
                total = filled(0.0, _ONE)
                for slot in range(first + groups[group], first + groups[group + 1]):
                    # A branch would often be mispredicted, so no feature adds 0 times row 0.
                    feature = at(features, slot)
                    share = np.float32(feature >= 0)
                    total += load(table, max(feature, 0) * width + k, _ONE) * share
                store(sums, token * sums.shape[1] + group * width + k, total)
    return fits


@kernel
def _renumber(features: Ids, numbers: Ids, rows: Ids, met: Ids) -> int:
    """`rows` numbers the features from 1 in the order `met`, with 0 for no feature."""
    count, numbers[NO_FEATURE] = 1, 0
    for token in range(len(features)):
        for slot in range(features.shape[1]):
            feature = met[count] = features[token, slot]
            is_new = numbers[feature] < 0
            rows[token, slot] = numbers[feature] = count if is_new else numbers[feature]
            count += is_new
    return count


@kernel
def _scatter(rows: Ids, slopes: Floats, sums: Floats) -> None:
    width = slopes.shape[1]
    for token in range(len(rows)):
        for k in range(0, width, PART):
            own = load(slopes, token * width + k, _ONE)
            for slot in range(token * rows.shape[1], (token + 1) * rows.shape[1]):
                add_to(sums, at(rows, slot) * width + k, own)
