"""Training the tagger's CRF on labelled sentences, on top of the scores spread over words.

The CRF must learn how far to trust its offsets on tokens that did not teach them. So a sentence
gets its offsets from the other sentences, and now and then its rare words pose as new ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from fewform.chain.crf import Crf, Schedule, Tokens, train
from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.data.corpus import Spelt, cut, shares, shuffled
from fewform.data.forms import canonical
from fewform.data.knowledge import Tallies
from fewform.data.privacy import COMMON, kept_form
from fewform.data.sentence import Sentence
from fewform.runtime import progress
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.matrices import row_sums, softmax
from fewform.tag.crf import BOUNDARY, TaggerCrf, offsets_of
from fewform.tag.features import beliefs
from fewform.tag.model import LONGEST_SEQUENCE, TagModel
from fewform.tag.state import TrainingState
from fewform.tag.tokens import guessing_model, with_tallies
from fewform.words import features
from fewform.words.features import FOLDED, FOR_TAGS, NO_CLASS, NO_KEY
from fewform.words.space import WordSpace
from fewform.words.traits import RARE_COUNT

# With few labels, every labelled word spreads its label, and each of these folds gets its offsets
# from the others. More would be closer to the final offsets, and each costs one more spreading.
_FOLDS = 4
# With many, that costs more than it gains. Only the words that were labelled often spread, and no
# one token matters to them.
_MANY_LABELS, _OFTEN_LABELLED = 10_000, 3
# Chosen on dev. More passes cost time and gain under 0.1, and so do smaller batches.
_SCHEDULE = Schedule(passes=8, sparse_rate=0.17, dense_rate=0.08, transition_rate=0.1, dropout=0.3)
_TOKENS_IN_A_BATCH = 300
# Few labels are soon learnt by heart, and in large batches they would give few steps.
_DROPOUT_WITH_FEW, _BATCH_WITH_FEW = 0.5, 100
# A word has many dense features. Unscaled, they would outrun the sparse ones.
_VECTOR_SCALE = 0.7
# The share of sentences in each pass whose rare words pose as new.
_POSING = 0.2
# An unlabelled token may have any label whose offset is within this many nats of its best.
_PLAUSIBLE = 2.0
# A common word's weights as a neighbour start from the guesses beside it in the raw text. Those are
# mixed with so many tokens' worth of what is usual beside its label. Dropout scales them down.
_LIFT_WEIGHT, _LIFT_PRIOR = 1.1, 3
# Guesses blur the uses of the words beside it, so they only mislead once it is labelled this often.
_WELL_LABELLED = 30
# A trained CRF is too sure of itself. Scaled by this, its confidence is the chance of being right.
_TEMPERING = 0.82


def rarest_example(tallies: Tallies) -> int:
    """How often a word must be labelled to spread its label."""
    return _OFTEN_LABELLED if tallies.words.total() > _MANY_LABELS else 1


def learnt(state: TrainingState, sentences: Sequence[Sentence], seed: int) -> TagModel:
    """The sentences are those that the state has counted."""
    model = guessing_model(state)
    examples = _Examples.of(model, state, sentences)
    hints, lifts = _neighbour_lifts(model, state)
    keys = examples.keys(hints)
    table = KeyTable(keys)
    numbered = examples.numbered(table)
    start = Crf.untrained(len(keys), examples.dense.shape[1], model.transitions)
    start.sparse[table.find(hints), : start.labels] = _LIFT_WEIGHT * lifts
    random = np.random.default_rng(seed)
    schedule, size = _SCHEDULE, _TOKENS_IN_A_BATCH
    if state.rarest_example == 1:
        schedule, size = schedule._replace(dropout=_DROPOUT_WITH_FEW), _BATCH_WITH_FEW
    with progress.step("Learning from labelled sentences"):
        weights = train(start, partial(numbered.batches, size, random), schedule, random)
    tempered = Crf(*(table * np.float32(_TEMPERING) for table in weights))
    return _with_weights(model, state, keys, tempered)


def carried_over(state: TrainingState, old: TagModel) -> TagModel:
    """New offsets under the CRF of `old`, which has the same text. A new label has no weights."""
    assert old.crf
    model = guessing_model(state)
    weights, places = old.crf.weights, {label: k for k, label in enumerate(old.labels)}
    ours = [k for k, label in enumerate(model.labels) if label in places]
    theirs = [places[model.labels[k]] for k in ours]
    new = Crf.untrained(len(weights.sparse), len(weights.dense), model.transitions)
    new.sparse[:, ours], new.dense[:, ours] = weights.sparse[:, theirs], weights.dense[:, theirs]
    ours, theirs = [*ours, -1], [*theirs, -1]
    new.transitions[np.ix_(ours, ours)] = weights.transitions[np.ix_(theirs, theirs)]
    return _with_weights(model, state, old.crf.keys, new)


def _with_weights(model: TagModel, state: TrainingState, keys: Keys, weights: Crf) -> TagModel:
    assert state.space
    words = state.evidence.words
    rows = np.arange(len(words))
    rows[len(model.words) :] = -1
    guessed, evidence = _scores(model, words, rows), state.evidence
    # A labelled word that the text lacks was no example, so its scores do not yet know its labels.
    absent = evidence.tallied >= len(model.words)
    own = evidence.tallied[absent]
    guessed[own] = with_tallies(guessed[own], evidence.tallies[absent])
    scores: Floats = offsets_of(guessed) + _dense_features(state.space, rows) @ weights.dense
    classes = np.column_stack([_classes(state.space, rows), guessed.argmax(axis=1)])
    scores, crf = (
        state.evidence.constrained(scores),
        TaggerCrf(keys, weights, classes.astype(np.int32)),
    )
    crf = crf.with_ready(words, scores, model.label_keys)
    return replace(model, words=words, word_scores=scores, transitions=weights.transitions, crf=crf)


def _neighbour_lifts(model: TagModel, state: TrainingState) -> tuple[Keys, Floats]:
    """For each common word before a token, and after one: that feature's key, and its log lifts.

    A lift is how much likelier a label is beside the word than beside others of the word's label.
    """
    assert state.space
    lexicon, surroundings = state.space.lexicon, state.space.surroundings
    guesses, twins = beliefs(softmax(model.word_scores), state.evidence), lexicon.groups["folded"]
    # Twins share a feature, and the commonest speaks for them.
    rows = np.unique(twins[lexicon.counts >= COMMON], return_index=True)[1]
    evidence = state.evidence
    rows = np.setdiff1d(rows, evidence.tallied[evidence.tallies.sum(axis=1) >= _WELL_LABELLED])
    own = FOR_TAGS.keys([lexicon.words[i] for i in rows], _classes(state.space, rows))
    pooled, keys, lifts = surroundings.pooled(guesses), [], []
    for place in -1, 1:
        beside = (surroundings.sides[-place] @ pooled)[:-1, : guesses.shape[1]]
        by_label = guesses.T @ beside + np.float32(0.1)
        usual, beside = guesses[rows] @ (by_label / row_sums(by_label)), beside[rows]
        keys.append(own[:, FOR_TAGS.columns.index((place, "folded"))])
        lifts.append(np.log((beside / usual + _LIFT_PRIOR) / (row_sums(beside) + _LIFT_PRIOR)))
    return np.concatenate(keys), np.vstack(lifts)


def _dense_features(space: WordSpace, rows: Longs) -> Floats:
    """Of some words of the space. Row -1 is a word that it lacks."""
    found = np.float32(_VECTOR_SCALE) * space.vectors[rows]
    found[rows < 0] = 0
    return found


def _classes(space: WordSpace, rows: Longs) -> Ids:
    found = features.classes_in(space)[rows]
    found[rows < 0] = NO_CLASS
    return found


@dataclass(frozen=True)
class _Examples:
    """The labelled tokens. A row is a word as it is, or a rare one as if new, or the boundary."""

    word_keys: Keys
    dense: Floats
    offsets: Floats
    """Folds × rows × labels."""
    windows: Ids
    """2 × tokens × `PLACES`: the rows as they are, and with rare words as if new."""
    pairs: Keys
    """2 × tokens × pairs."""
    folds: Longs
    allowed: Flags
    bounds: Longs

    @classmethod
    def of(
        cls, model: TagModel, state: TrainingState, sentences: Sequence[Sentence]
    ) -> "_Examples":
        assert state.space
        lexicon, spelt = state.space.lexicon, Spelt.of(sentence.words for sentence in sentences)
        words = [kept_form(canonical(word), lexicon.index) for word in spelt.spellings]
        rows = np.array([lexicon.index.get(word, -1) for word in words])
        rare = np.flatnonzero((rows >= 0) & (lexicon.counts[rows] <= RARE_COUNT))
        as_new = np.arange(len(rows), dtype=np.int32)
        as_new[rare] = len(rows) + np.arange(len(rare))
        words = [*words, *(words[i] for i in rare.tolist()), BOUNDARY]
        rows = np.append(rows, np.full(len(rare) + 1, -1))
        keys = FOR_TAGS.keys(words, _classes(state.space, rows))

        labels = [label for sentence in sentences for label in sentence.labels or ()]
        if state.rarest_example > 1:
            folds, models = np.zeros(len(labels), np.int64), [model]
        else:
            folds = (np.arange(len(sentences)) % _FOLDS).repeat(spelt.lengths)
            tokens = list(zip(map(words.__getitem__, spelt.ids.tolist()), labels, strict=True))
            models = [
                guessing_model(state.without(compress(tokens, folds == fold)))
                for fold in range(folds.max() + 1)
            ]
        scores = np.stack([_scores(own, words, rows) for own in models])
        guesses = model.label_keys[scores.argmax(axis=2)]
        guesses[:, -1] = model.label_keys[-1]
        bounds = cut(np.cumsum([0, *spelt.lengths]), LONGEST_SEQUENCE)
        windows = np.stack(
            [
                features.windows(ids, bounds, len(words) - 1)
                for ids in (spelt.ids, as_new[spelt.ids])
            ]
        )
        by_fold = np.column_stack([np.tile(keys[:, FOLDED], len(models)), guesses.ravel()])
        pairs = [features.pair_keys(by_fold, own + len(words) * folds[:, None]) for own in windows]
        offsets = np.stack(list(map(offsets_of, scores))) / np.float32(_TEMPERING)
        allowed = _allowed(model.labels, labels, offsets[folds, spelt.ids])
        dense = _dense_features(state.space, rows)
        return cls(keys, dense, offsets, windows, np.stack(pairs), folds, allowed, bounds)

    def keys(self, more: Keys) -> Keys:
        """The features that get weights, with `more`.

        One of a neighbour must be common. A rare one would only learn its token by heart, and its
        weights would tell which word that was.
        """
        own, *beside = FOR_TAGS.by_place(self.word_keys)
        found = [more, own.ravel(), features.common_keys(self.pairs[0], None, COMMON)]
        for rows, keys in zip(self.windows[0].T[1:], beside, strict=True):
            times = np.bincount(rows, minlength=len(keys)).repeat(keys.shape[1])
            found.append(features.common_keys(keys, times, COMMON))
        keys = KeyTable(np.concatenate(found)).keys
        # In the order met, they would spell out the sentences.
        return np.sort(keys[keys != NO_KEY])

    def numbered(self, table: KeyTable) -> "_Numbered":
        by_place = list(map(table.find, FOR_TAGS.by_place(self.word_keys)))
        return _Numbered(self, by_place, table.find(self.pairs))


@dataclass(frozen=True)
class _Numbered:
    examples: _Examples
    by_place: list[Ids]
    pairs: Ids

    def batches(self, size: int, random: np.random.Generator) -> Iterator[tuple[Tokens, Flags]]:
        """One pass, in batches of about so many tokens."""
        examples = self.examples
        tokens, bounds = shuffled(examples.bounds, random)
        poses = (random.random(len(bounds) - 1) < _POSING).astype(np.int64).repeat(np.diff(bounds))
        all_windows, pairs = examples.windows[poses, tokens], self.pairs[poses, tokens]
        for part in shares(bounds, size):
            span = slice(part[0], part[-1])
            own, windows = tokens[span], all_windows[span].T
            sparse = [
                ids.take(rows, axis=0) for ids, rows in zip(self.by_place, windows, strict=True)
            ]
            yield (
                Tokens(
                    np.hstack([*sparse, pairs[span]]),
                    examples.dense.take(windows[0], axis=0),
                    examples.offsets[examples.folds[own], windows[0]],
                    part - part[0],
                ),
                examples.allowed[own],
            )


def _scores(model: TagModel, words: list[str], rows: Longs) -> Floats:
    scores, new = model.word_scores[rows], np.flatnonzero(rows < 0)
    if len(new):
        scores[new] = model.guess([words[i] for i in new.tolist()])
    return scores


def _allowed(names: list[str], labels: list[str], offsets: Floats) -> Flags:
    """Tokens × labels. A token with no label may have any that its offsets find plausible.

    People label the tokens that were wrong. Left free, the others would follow them.
    """
    position = {label: k for k, label in enumerate(names)}
    given = np.array([position.get(label, -1) for label in labels])[:, None]
    return np.asarray(np.where(given < 0, offsets > -_PLAUSIBLE, given == np.arange(len(names))))
