"""From counts to the tables of how fields open, go on and follow each other.

Each estimate is drawn toward a coarser one. With no counts at all, that leaves what is known
beforehand: the prototypes' shapes, and that fields tend to end at punctuation.
"""

from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.fields.rows.inference import width_for
from fewform.fields.rows.kernel import Counts, Structure
from fewform.fields.rows.pieces import IS_WORD, KINDS, SHAPES, Kind
from fewform.runtime.lanes import padded
from fewform.runtime.matrices import one_hot

_SIZE = len(SHAPES)
# What the coarser estimate of a state's shapes is worth beside its counts, in pieces.
_SHAPE_PRIOR = 5.0
# Likewise for the shapes that open it, which have fewer counts to go on.
_OPENING_PRIOR = 10.0
# Likewise for its pairs of shapes. It is large, or states would turn into patterns of shapes.
_PAIR_PRIOR = 1000.0
# Likewise for the chance that a field ends after a shape, or opens with a word.
_EDGE_PRIOR = 2.0
# Likewise for each state that may follow one, so that no order is ruled out early.
_MOVE_PRIOR = 4.3
# Sharpens the order of fields, which many words' worth of evidence would otherwise drown.
_MOVE_POWER = 1.38
# With this many breaks for each field, fields need end nowhere else. They then start as long as
# the stretches between punctuation, or a field would shrink to its first word.
_ENOUGH_BREAKS = 1.4
# The share of a field's words that is first taken to look like its prototypes.
_OWN_SHAPES = 0.93
# The log odds that a field ends at a break, such as after a comma, against between two words.
_AT_A_BREAK = 3.1
# Likewise where punctuation binds, such as around a hyphen or before a comma.
_AT_A_JOIN = -4.5
# Steps of scaling the odds of an end toward a state's mean. Each takes them closer.
_SCALING_STEPS = 12

_BEFORE, _AFTER = np.ix_(KINDS, KINDS)
_BREAKS = np.isin(_BEFORE, (Kind.STOP, Kind.CLOSING)) * 1 + (_AFTER == Kind.OPENING)
_JOINS = np.isin(_AFTER, (Kind.STOP, Kind.CLOSING, Kind.JOINER)) | np.isin(
    _BEFORE, (Kind.OPENING, Kind.JOINER)
)
# The odds of a field's end differ between gaps in only a few ways.
_LOG_ODDS, _LEVELS = np.unique(_AT_A_BREAK * _BREAKS + _AT_A_JOIN * _JOINS, return_inverse=True)
_LEVELS = _LEVELS.reshape(_SIZE, _SIZE)
_BY_LEVEL = one_hot(_LEVELS.ravel()).T.toarray()


def shares(table: Floats, axis: int = -1) -> Floats:
    return np.asarray(table / table.sum(axis=axis, keepdims=True))


@dataclass(frozen=True)
class Priors:
    key_shapes: Ids
    gaps: Floats
    """How often each shape follows each in the text. A record's first follows the edge."""
    shapes: Floats
    """Shapes × states: the shares among each state's prototypes, if it has any."""
    hazard: float
    """The first guess of the chance that a field ends at a gap."""
    matched: Floats
    fields: float
    """The first guess of the number of fields in the text."""

    @property
    def unpunctuated(self) -> float:
        """How far fields need to end where no punctuation is, from 0 to 1."""
        breaks = (self.gaps * (_BREAKS > 0)).sum()
        return float(np.clip(_ENOUGH_BREAKS - breaks / self.fields, 0, 1))

    def likely_shapes(self, own: float = _OWN_SHAPES) -> Floats:
        """Shapes × states. Prototypes say nothing about punctuation."""
        usual = shares(self.gaps.sum(axis=0))[:, None]
        in_words = usual * IS_WORD[:, None]
        seen = shares(self.shapes + 1e-6 * in_words, axis=0)
        by_kind = shares((KINDS[:, None] == KINDS) * usual, axis=0) @ seen
        # A few prototypes miss some lengths, so half goes to the other shapes of their kinds.
        guessed = (seen + by_kind) / 2 * in_words.sum()
        return np.asarray(own * guessed + (1 - own) * in_words + (usual - in_words))


def estimate(
    counts: Counts,
    priors: Priors,
    held: Floats,
    favour: Floats,
    eagerness: Floats,
    stay: float,
    usual_ends: float,
) -> tuple[Structure, Floats]:
    """The tables, and each state's shares of shapes.

    `held` is how far each state's shapes are held to its prototypes'. `favour` multiplies each
    piece of a state, `eagerness` each opening, and `stay` each going on. `usual_ends` is what
    the usual places for a field to end are worth, against the state's own.
    """
    states = len(favour)
    by_shape = one_hot(priors.key_shapes, _SIZE).T
    key_counts, key_openings = counts.keys[:, :states], counts.openings[:, :states]
    pieces, openings = by_shape @ key_counts, by_shape @ key_openings
    inner, within = counts.stays[:, :states].reshape(2, _SIZE, _SIZE, states)
    leaves, stays = counts.leaves[:, :states], inner.sum(axis=1)

    shapes = shares(pieces + _SHAPE_PRIOR * priors.likely_shapes(), axis=0)
    shapes += held * (priors.likely_shapes(1.0) - shapes) + 1e-9
    in_text = priors.gaps.sum(axis=0)
    # How the state's shapes would follow each other if only their shares differed from the text's.
    expected = priors.gaps[:, :, None] * (shapes / in_text[:, None])
    mean_hazard = (leaves.sum(axis=0) + priors.hazard) / ((leaves + stays).sum(axis=0) + 1)
    ending = expected * _hazards(expected[1:], mean_hazard)
    hazards = ending.sum(axis=1) / expected.sum(axis=1)
    weight = _EDGE_PRIOR + usual_ends * (leaves + stays)
    hazards = (leaves + weight * hazards) / (leaves + stays + weight)
    going_on = shares(inner + within + _PAIR_PRIOR * shares(expected - ending, axis=1), axis=1)
    ending[0] = expected[0]
    opening = shares(openings + _OPENING_PRIOR * shares(ending.sum(axis=0), axis=0), axis=0)

    # A common word may be likelier than its shape to open a field.
    usual = ((openings + mean_hazard) / (pieces + 1)).clip(1e-3, 0.999)[priors.key_shapes]
    own = (key_openings + _EDGE_PRIOR * usual) / (key_counts + _EDGE_PRIOR)
    own[:_SIZE] = usual[:_SIZE]

    moves: Floats = np.zeros((states + 1, states + 1))
    moves[:, :-1], moves[:-1, -1] = counts.moves[:-1, :states], counts.moves[-1, :states]
    anywhere = shares((moves.sum(axis=0) + 1e-3) * (1 - np.eye(states + 1)))
    moves = shares(moves + _MOVE_PRIOR * states * anywhere) ** _MOVE_POWER

    # Any factor that all states share is free. This one keeps the tables near 1.
    scale = shares(in_text)[:, None]
    staying = (1 - hazards)[:, None] * stay ** np.where(_BREAKS, 1, priors.unpunctuated)[..., None]
    tables = (
        (opening / scale)[priors.key_shapes] * own / usual * eagerness * favour,
        (1 - own) / (1 - usual) * favour,
        (np.stack([staying * going_on, going_on]) / scale).reshape(-1, states),
        hazards,
        moves[:, :-1],
        moves.T[:, :-1],
        priors.matched,
    )
    width = width_for(states)
    return Structure(priors.key_shapes, *(padded(table, width) for table in tables)), shapes


def _hazards(weights: Floats, means: Floats) -> Floats:
    """Shapes × shapes × states: the usual odds of an end, scaled to give each state's mean."""
    by_level = _BY_LEVEL[:, _SIZE:] @ weights.reshape(-1, len(means))
    odds, wanted = np.exp(_LOG_ODDS)[:, None] * means, means * by_level.sum(axis=0)
    for _ in range(_SCALING_STEPS):
        odds *= wanted / (odds / (1 + odds) * by_level).sum(axis=0)
    return np.asarray((odds / (1 + odds)).clip(1e-7, 1 - 1e-4)[_LEVELS])
