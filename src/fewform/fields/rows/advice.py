"""What a chain knows of its words, and why it puts a token in a field."""

from collections.abc import Sequence

import numpy as np

from fewform.data.advice import Explanation, Usage, ranked_reasons
from fewform.data.arrays import Floats
from fewform.fields.rows.model import RowModel
from fewform.fields.rows.pieces import IS_WORD, SHAPES

_TINY = 1e-30


def usage_in(model: RowModel) -> Usage:
    counts = model.counts @ model.states.members.T
    shares = counts / (counts.sum(axis=1, keepdims=True) + _TINY)
    is_word = (model.uses > 0) & IS_WORD[model.structure.key_shapes[model.keys]]
    return Usage(model.words, model.uses, model.counts.sum(axis=1) * is_word, shares, model.labels)


def explain(model: RowModel, words: Sequence[str], position: int) -> Explanation:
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
