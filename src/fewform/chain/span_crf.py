"""A CRF whose scores are those of the roles in `chain.spans`, and which learns from posteriors.

While it learns, a label has weights for being inside a span, opening it and closing it, so that
few examples teach all three roles. The last label is that of single tokens outside all spans. It
needs only the first, and the other two are shared by all the other labels.
"""

import numpy as np

from fewform.chain.crf import Crf, Gradient, Tokens
from fewform.chain.spans import CLOSING, GOING, OPENING, expected, width_for
from fewform.data.arrays import Floats, Longs
from fewform.runtime.matrices import row_sums


def untrained(sparse: int, dense: int, labels: int) -> Crf:
    transitions = np.zeros((labels + 1, labels + 1), np.float32)
    return Crf.untrained(sparse, dense, transitions, 3 * width_for(labels))


def as_roles(tied: Floats, labels: int) -> Floats:
    """Rows × 3 × padded labels, from weights or scores as they are learnt."""
    roles = tied.reshape(len(tied), 3, width_for(labels)).copy()
    shared = roles[:, ::CLOSING, labels - 1 : labels].copy()
    roles[:, ::CLOSING, : labels - 1] += shared
    roles[:, ::CLOSING, labels - 1] = 0
    roles[:, OPENING] += roles[:, GOING]
    return roles


def role_scores(crf: Crf, tokens: Tokens) -> Floats:
    """The offsets are scores of roles too."""
    tied = crf.scores(tokens._replace(offsets=np.zeros(1, np.float32)))
    scores = as_roles(tied, len(crf.transitions) - 1)
    scores += tokens.offsets
    return scores


def gradient(crf: Crf, tokens: Tokens, wanted: Floats) -> Gradient:
    """Of the cross-entropy with the posteriors `wanted`, which are laid out as roles."""
    scores, labels = role_scores(crf, tokens), len(crf.transitions) - 1
    found = expected(scores, crf.transitions, tokens.bounds)
    slopes, moves = found.roles - wanted, _moves(wanted[:, :, :labels], tokens.bounds)
    slopes[:, GOING] += slopes[:, OPENING]
    slopes[:, ::CLOSING, labels - 1] = slopes[:, ::CLOSING, : labels - 1].sum(axis=2)
    is_wanted = wanted > 0
    loss = found.log_z - scores[is_wanted] @ wanted[is_wanted] - np.vdot(moves, crf.transitions)
    flat = slopes.reshape(len(slopes), -1)
    return crf.through(tokens, float(loss), flat, found.transitions - moves)


def _moves(roles: Floats, bounds: Longs) -> Floats:
    """The transitions' counts, as if the labels on the two sides of an edge were independent."""
    labels, starts = roles.shape[2], bounds[:-1][np.diff(bounds) > 0]
    opening = roles[:, OPENING] / (row_sums(roles[:, OPENING]) + np.float32(1e-9))
    moves = np.zeros((labels + 1, labels + 1), np.float32)
    moves[-1, :-1], moves[:-1, -1] = (
        opening[starts].sum(axis=0),
        roles[starts - 1, CLOSING].sum(axis=0),
    )
    opening[starts] = 0
    moves[:-1, :-1] = roles[:-1, CLOSING].T @ opening[1:]
    return moves


def scores_of(roles: Floats, bounds: Longs, floor: float) -> Floats:
    """Scores that give back these posteriors, nearly, but with no chance under `floor`."""
    roles = roles + np.float32(floor)
    inside = roles[:, OPENING] + roles[:, GOING]
    before = np.roll(inside, 1, axis=0)
    before[bounds[:-1][np.diff(bounds) > 0]] = 1
    edge = np.minimum(row_sums(roles[:, CLOSING]), 1)
    roles[:, GOING] /= before
    roles[:, CLOSING] /= inside * edge
    return np.log(roles, out=roles)
