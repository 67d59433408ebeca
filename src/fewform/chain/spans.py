"""Forward-backward over the ways to cut sequences into labelled spans. K² a token for K labels.

A token opens a span or goes on with one, and either way it may close it:

    α_t(b) = α_{t-1}(b) going_t(b) + opening_t(b) Σ_a α_{t-1}(a) closing_{t-1}(a) T(a, b)

That says all that BIOES labels do, at a sixteenth of their cost.
"""

from typing import NamedTuple

import numpy as np

from fewform.chain.inference import NO_PATH, check_bounds
from fewform.data.arrays import Doubles, Flags, Floats, Longs
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, Shape, add_to, at, filled, load, shape_for, store, total

OPENING, GOING, CLOSING = range(3)
# Potentials are kept within this many nats of 1, so that no step leaves single precision.
_RANGE = 20.0


class Expected(NamedTuple):
    log_z: float
    roles: Floats
    """Tokens × 3 × padded labels: the chance of opening, going on with and closing a span."""
    transitions: Floats


def width_for(labels: int) -> int:
    return labels + -labels % PART


def expected(scores: Floats, transitions: Floats, bounds: Longs) -> Expected:
    """From log scores, laid out as `Expected.roles`. -inf forbids a role or a transition.

    The boundary is last in `transitions`. The padding of `scores` is not read.
    """
    labels = len(transitions) - 1
    width = width_for(labels)
    if scores.shape[1:] != (3, width) or transitions.shape != (labels + 1,) * 2:
        raise ValueError("the scores and the transitions do not fit together")
    check_bounds(bounds, len(scores))
    roles, moves = np.zeros(scores.shape, np.float32), np.zeros((2, labels + 1, width), np.float32)
    shifts = _shift(np.ascontiguousarray(scores, np.float32), labels, roles)
    np.exp(roles, out=roles)
    potentials = np.exp(transitions.clip(-_RANGE / 2, _RANGE / 2)) * (transitions > -np.inf)
    moves[0, :, :labels], moves[1, :, :labels] = potentials[:, :-1], potentials[:-1].T
    counts, log_z = np.zeros((labels + 2, width), np.float32), np.zeros(len(bounds) - 1)
    scratch = np.zeros((int(np.diff(bounds).max(initial=0)) + 1, 3, width), np.float32)
    _forward_backward(shape_for(labels), roles, moves[0], moves[1], bounds, counts, log_z, scratch)
    if not np.isfinite(total_log_z := float(log_z.sum() + shifts)):
        raise ValueError(NO_PATH)
    pairs = np.zeros(transitions.shape, np.float32)
    pairs[:, :-1], pairs[:-1, -1] = counts[:-1, :labels], counts[-1, :labels]
    return Expected(total_log_z, roles, pairs * potentials)


@kernel
def _shift(scores: Floats, labels: int, shifted: Floats) -> float:
    """Every path has one opening or going on for each token, so their largest can be taken out."""
    width, shifts = scores.shape[2], 0.0
    for t in range(len(scores)):
        top = np.float32(-np.inf)
        for k in range(labels):
            top = max(top, scores[t, OPENING, k], scores[t, GOING, k])
        shifts += float(top)
        for role in range(3):
            base = np.float32(0) if role == CLOSING else top
            reach = np.float32(_RANGE / 2 if role == CLOSING else _RANGE)
            for k in range(width):
                score = scores[t, role, k]
                allowed = (k < labels) & (score > -np.inf)
                shifted[t, role, k] = min(max(score - base, -reach), reach) if allowed else -np.inf
    return shifts


@kernel
def _forward_backward(
    shape: Shape,
    roles: Floats,
    forward: Floats,
    backward: Floats,
    bounds: Longs,
    counts: Floats,
    log_z: Doubles,
    scratch: Floats,
) -> None:
    """Replaces the potentials in `roles` by posteriors. `backward` is `forward` transposed.

    `counts` gets the transitions' counts over T. Its last two rows are the starts and the ends.
    """
    labels, width = len(forward) - 1, forward.shape[1]
    step, going, closing = 3 * width, GOING * width, CLOSING * width
    spare = (len(scratch) - 1) * step
    for sequence in range(len(bounds) - 1):
        first, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        if not length:
            continue
        # `scratch` keeps the parts of α that open, go on and close. The first two sum to 1, and
        # the potentials of those roles are divided likewise.
        alpha, into = filled(0.0, shape), load(forward, labels * width, shape)
        product, logs = 1.0, 0.0
        for t in range(length):
            own, cell = (first + t) * step, t * step
            opens, goes = load(roles, own, shape), load(roles, own + going, shape)
            mass = total(into * opens + alpha * goes)
            opens, goes = opens * (np.float32(1) / mass), goes * (np.float32(1) / mass)
            store(roles, own, opens)
            store(roles, own + going, goes)
            store(scratch, cell, into * opens)
            store(scratch, cell + going, alpha * goes)
            alpha = into * opens + alpha * goes
            store(scratch, cell + closing, alpha * load(roles, own + closing, shape))
            into = filled(0.0, shape)
            for a in range(labels):
                into += load(forward, a * width, shape) * at(scratch, cell + closing + a)
            product *= mass
            if not 1e-200 < product < 1e200:
                logs, product = logs + np.log(product), 1.0
        # β_t(a) = going_{t+1}(a) β_{t+1}(a) + closing_t(a) Σ_b T(a, b) opening_{t+1}(b) β_{t+1}(b)
        closed = load(scratch, (length - 1) * step + closing, shape)
        onward = load(backward, labels * width, shape)
        mass = total(closed * onward)
        log_z[sequence] = logs + np.log(product * mass)
        add_to(counts, (labels + 1) * width, closed * (np.float32(1) / mass))
        onward, staying = onward * (np.float32(1) / mass), filled(0.0, shape)
        for t in range(length - 1, -1, -1):
            own, cell = (first + t) * step, t * step
            beta = staying + onward * load(roles, own + closing, shape)
            entering = beta * load(roles, own, shape)
            staying = beta * load(roles, own + going, shape)
            store(roles, own, beta * load(scratch, cell, shape))
            store(roles, own + going, beta * load(scratch, cell + going, shape))
            store(roles, own + closing, onward * load(scratch, cell + closing, shape))
            store(scratch, spare, entering)
            onward = filled(0.0, shape)
            for k in range(labels if t else 0):
                onward += load(backward, k * width, shape) * at(scratch, spare + k)
                add_to(counts, k * width, entering * at(scratch, cell - step + closing + k))
        add_to(counts, labels * width, load(scratch, spare, shape))


class Spans(NamedTuple):
    """Each covers the tokens from its first up to, but without, its end."""

    firsts: Longs
    ends: Longs
    labels: Longs
    chances: Doubles
    """That there is a span with just these edges and this label."""


def best_spans(roles: Floats, bounds: Longs, labels: int, least: float) -> Spans:
    """Those of the first `labels` that do not overlap and have most chance above `least`.

    F1 gains from a span if its chance is above half of F1, so that is the place for `least`.
    """
    if roles.ndim != 3 or roles.shape[1] != 3 or roles.shape[2] < labels:
        raise ValueError("the roles do not fit the labels")
    check_bounds(bounds, len(roles))
    gains, chances = np.zeros(len(roles) + 1), np.zeros(len(roles) + 1)
    last, chosen = np.zeros((len(roles) + 1, 2), np.int64), np.zeros(len(roles) + 1, np.bool_)
    _best_spans(np.ascontiguousarray(roles), bounds, labels, least, gains, chances, last, chosen)
    ends = np.flatnonzero(chosen)
    return Spans(last[ends, 0], ends, last[ends, 1], chances[ends])


@kernel
def _best_spans(
    roles: Floats,
    bounds: Longs,
    labels: int,
    least: float,
    gains: Doubles,
    chances: Doubles,
    last: Longs,
    chosen: Flags,
) -> None:
    """gain(end) = max(gain(end - 1), max over spans [gain(first) + chance - least]).

    The posterior is a Markov chain, so a span's chance is that of its opening, times that of each
    later role given the label before. `last` has the start and label of the span at each end.
    """
    for sequence in range(len(bounds) - 1):
        start, stop = bounds[sequence], bounds[sequence + 1]
        gains[start : stop + 1], last[start + 1 : stop + 1] = -np.inf, -1
        gains[start] = 0
        for first in range(start, stop):
            if gains[first] >= gains[first + 1]:
                gains[first + 1], last[first + 1] = gains[first], -1
            for label in range(labels):
                reach, t = float(roles[first, OPENING, label]), first
                while reach > least:
                    inside = float(roles[t, OPENING, label] + roles[t, GOING, label])
                    chance, t = reach * roles[t, CLOSING, label] / inside, t + 1
                    if gains[first] + chance - least > gains[t]:
                        gains[t], chances[t] = gains[first] + chance - least, min(chance, 1.0)
                        last[t, 0], last[t, 1] = first, label
                    reach = reach * roles[t, GOING, label] / inside if t < stop else 0.0
        end = stop
        while end > start:
            chosen[end] = last[end, 1] >= 0
            end = last[end, 0] if chosen[end] else end - 1


def likeliest_runs(roles: Floats, bounds: Longs, labels: int) -> Spans:
    """Spans that cover all tokens, each of which has its likeliest of the first `labels`."""
    inside = roles[:, OPENING, :labels] + roles[:, GOING, :labels]
    best, tokens = inside.argmax(axis=1), np.arange(len(roles))
    own, inside = roles[tokens, :, best], inside[tokens, best] + 1e-30
    opens = np.append(own[:, OPENING] > own[:, GOING], True)
    opens[1:-1] |= best[1:] != best[:-1]
    opens[bounds] = True
    firsts, ends = np.flatnonzero(opens[:-1]), np.flatnonzero(opens)[1:]
    steps = np.where(opens[:-1], own[:, OPENING], own[:, GOING]) / inside
    chances = np.multiply.reduceat(steps.astype(float), firsts) if len(firsts) else np.zeros(0)
    return Spans(firsts, ends, best[firsts], np.minimum(chances * own[ends - 1, CLOSING], 1))
