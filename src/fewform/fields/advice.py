"""Which words to ask about, and why a token is in its field."""

from collections.abc import Sequence

import numpy as np

from fewform.data.advice import Explanation, Suggestion, ranked_reasons
from fewform.data.arrays import Floats
from fewform.data.forms import folded
from fewform.fields.model import FieldModel
from fewform.fields.pieces import IS_WORD, SHAPES

# How many words with the same guess a suggestion shows: a line's worth.
_SIMILAR = 6
# Added to the doubt about a word, since one that seems sure may still be wrong.
_LEAST_DOUBT = 0.15
_TINY = 1e-30


def label_shares(model: FieldModel) -> Floats:
    """Pieces × labels."""
    counts = model.counts @ model.states.members.T
    return np.asarray(counts / (counts.sum(axis=1, keepdims=True) + _TINY))


def suggestions(model: FieldModel, wanted: int, without: frozenset[str]) -> list[Suggestion]:
    """Words of many records that are not surely in one field, but not spread over all either.

    Each pick makes the others with its guess worth less, so that the fields take turns.
    """
    shares, shapes = label_shares(model), model.structure.key_shapes[model.keys]
    guesses, sure = shares.argmax(axis=1), shares.max(axis=1)
    is_a_word = (model.uses > 0) & IS_WORD[shapes]
    stakes = model.counts.sum(axis=1) * (1 + _LEAST_DOUBT - sure) * sure**2 * is_a_word
    listed = set(map(folded, model.prototypes.labels_by_word()))
    groups: dict[int, list[int]] = {}
    for row in np.argsort(-stakes, kind="stable")[: np.count_nonzero(stakes)].tolist():
        if model.words[row] not in without and folded(model.words[row]) not in listed:
            groups.setdefault(int(guesses[row]), []).append(row)
    ranked = sorted(
        (-stakes[row] / np.sqrt(turn), row)
        for rows in groups.values()
        for turn, row in enumerate(rows[:wanted], 1)
    )
    return [
        Suggestion(
            model.words[row],
            model.labels[guesses[row]],
            round(float(sure[row]), 4),
            int(model.uses[row]),
            [model.words[i] for i in groups[guesses[row]][: _SIMILAR + 1] if i != row][:_SIMILAR],
        )
        for _, row in ranked[:wanted]
    ]


def explain(model: FieldModel, words: Sequence[str], position: int) -> Explanation:
    lattice, members = model.lattice([words]), model.states.spread
    position = range(len(words))[position]
    posterior, confidence = model.posteriors(lattice)[position], model.decode([words])[1][position]
    pair = np.argsort(-posterior, kind="stable")[:2]
    best, second = (model.labels[k] for k in pair)
    listed = [k.name for k in model.prototypes.labels.values() if words[position] in k.words]
    limit = "it is a prototype of " + ", ".join(listed) if listed else None
    if not members[pair[1]].any():
        return Explanation(words[position], best, float(confidence), None, limit, [], [])

    def lead(by_state: Floats) -> float:
        found = np.log(members[pair] @ by_state[: members.shape[1]] + _TINY)
        return float(found[0] - found[1])

    rows, matches, inside, _ = lattice.records
    weights = dict.fromkeys(["the word itself", "a phrase or pattern in the list"], 0.0)
    for place in np.flatnonzero(np.cumsum(~inside) == position + 1):
        row, shape = rows[place], model.structure.key_shapes[lattice.keys[rows[place]]]
        by_shape = lead(model.by_shape[0, shape]) - lead(model.counts.sum(axis=0))
        cause = f"its shape, {SHAPES[shape]}"
        weights[cause] = weights.get(cause, 0) + by_shape
        cause = "the word itself" if lattice.is_known[row] else "its beginning and ending"
        weights[cause] = weights.get(cause, 0) + lead(lattice.lifts[row])
        weights["a phrase or pattern in the list"] += lead(model.structure.matched[matches[place]])
    odds = float(np.log(posterior[pair[0]] + _TINY) - np.log(posterior[pair[1]] + _TINY))
    weights["the rest of the record"] = odds - sum(weights.values())
    reasons = ranked_reasons(weights)
    return Explanation(words[position], best, float(confidence), second, limit, reasons, [])
