"""Where the fields of a row are unlikely to meet, whichever they are."""

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.fields.rows.pieces import Kind

# All in nats. A stop or a bracket belongs to the field of the words that it goes with.
_AT_PUNCTUATION = 4.0
# For each nat by which a word is rarer before a stop than others are, as `of` is.
_DANGLING = 0.65
_RAREST_ENDING = 0.02
# For an edge that follows no stop, where all the others do.
_WITHOUT_A_STOP = 6.0
# The other costs would leave too few edges.
_ANY_EDGE = -0.5


def share_at_stops(kinds: Ids, openings: Floats, bounds: Longs) -> float:
    """Of the edges within records, those after a comma, a full stop or the like."""
    within = np.ones(len(kinds) + 1, np.bool_)
    within[bounds] = False
    openings = openings * within[:-1]
    return float(openings[np.roll(kinds, 1) == Kind.STOP].sum() / max(openings.sum(), 1))


def edge_costs(kinds: Ids, words: Ids, openings: Floats, bounds: Longs) -> Floats:
    """Of opening a field at each token, given its `Kind`, its word, and a first guess."""
    closes, is_word = np.isin(kinds, (Kind.STOP, Kind.CLOSING)), kinds >= Kind.NUMBER
    is_last = np.roll(kinds == Kind.STOP, -1)
    is_last[bounds[1:] - 1] = True
    usual = np.sum(is_last & is_word) / max(is_word.sum(), 1)
    lifts = (np.bincount(words, is_last) + 1) / (np.bincount(words) * usual + 1)
    after = _DANGLING * is_word * np.maximum(-np.log(lifts + _RAREST_ENDING), 0)[words]
    after += _WITHOUT_A_STOP * share_at_stops(kinds, openings, bounds) ** 2 * ~closes
    costs = np.roll(after, 1) + _AT_PUNCTUATION * (closes | np.roll(kinds == Kind.OPENING, 1))
    return np.asarray(costs + _ANY_EDGE, np.float32)
