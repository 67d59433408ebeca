"""Scaled forward-backward of the first order. `chain.inference` checks what is passed here.

There are K labels and the boundary, which is state K. Every array over states is padded with zeros
to a width W that is a multiple of `LANES`. Token `i` has the potentials `emissions[ids[i]]`, and
its posterior is added to `out[rows[i]]`.
"""

import numpy as np

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, add_to, at, filled, load, store, total

# Three sums in flight hide the latency of each.
_SHAPE = (0, 0, 0)
LANES = len(_SHAPE) * PART


@kernel
def first_order(
    emissions: Floats,
    ids: Ids,
    bounds: Longs,
    forward: Floats,
    backward: Floats,
    rows: Ids,
    out: Floats,
    log_z: Doubles,
    weights: Floats,
    counts: Floats,
    alpha: Floats,
    beta: Floats,
) -> None:
    """`forward[a, b]` and `backward[b, a]` weigh label b after a. K² a token.

    Sequence s adds `weights[s]` times its posteriors. `counts`, unless it is empty, is laid out as
    `forward` and gets the expected counts over T.
    `alpha` and `beta` are scratch of (longest + 3) × W. Position 0 is the boundary.
    """
    boundary, width = len(forward) - 1, forward.shape[1]
    stop = (len(emissions) - 1) * width
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence] - 1, bounds[sequence + 1] - bounds[sequence] + 1
        # α_t(b) = e_t(b) Σ_a α_{t-1}(a) T(a, b), and β_u(a) = e_u(a) Σ_b T(a, b) β_{u+1}(b)
        # Each step waits for the one before it, so the two run together, from opposite ends.
        # Each is divided by the last step's sum. `beta[0]` is the latest β, and `beta[u + 1]` is
        # β_u without e_u.
        for j in range(0, width, LANES):
            store(alpha, j, load(emissions, stop + j, _SHAPE))
            store(beta, j, load(emissions, stop + j, _SHAPE))
        ahead = behind = filled(1.0, _SHAPE)
        product, logs = 1.0, 0.0
        for t in range(1, last + 1):
            u = last - t
            word = ids[first + t] * width if t < last else stop
            other = ids[first + u] * width if t < last else stop
            ahead_mass = behind_mass = filled(0.0, _SHAPE)
            for j in range(0, width, LANES):
                into = out_of = filled(0.0, _SHAPE)
                for s in range(boundary + 1):
                    cell = s * width + j
                    before, after = at(alpha, (t - 1) * width + s), at(beta, s)
                    into += load(forward, cell, _SHAPE) * before
                    out_of += load(backward, cell, _SHAPE) * after
                into = into * ahead * load(emissions, word + j, _SHAPE)
                store(alpha, t * width + j, into)
                store(beta, (u + 1) * width + j, out_of * behind)
                ahead_mass += into
            for j in range(0, width, LANES):
                latest = load(beta, (u + 1) * width + j, _SHAPE) * load(
                    emissions, other + j, _SHAPE
                )
                store(beta, j, latest)
                behind_mass += latest
            scale = total(ahead_mass)
            ahead, behind = filled(1 / scale, _SHAPE), filled(1 / total(behind_mass), _SHAPE)
            product *= scale
            if not 1e-200 < product < 1e200:
                logs, product = logs + np.log(product), 1.0
        log_z[sequence] = logs + np.log(product)
        # counts(a, b) += α_{t-1}(a) e_t(b) β_t(b), over its sum when multiplied by T, which is
        # Σ_a α_{t-1}(a) · Σ_b α_t(b) β_t(b)
        for t in range(1, last + 1 if len(counts) else 0):
            word = ids[first + t] * width if t < last else stop
            mass = mass_before = filled(0.0, _SHAPE)
            for j in range(0, width, LANES):
                onward = filled(1.0, _SHAPE)
                if t < last:
                    onward = load(beta, (t + 1) * width + j, _SHAPE)
                store(beta, j, onward * load(emissions, word + j, _SHAPE))
                mass += onward * load(alpha, t * width + j, _SHAPE)
                mass_before += load(alpha, (t - 1) * width + j, _SHAPE)
            share = weights[sequence] / total(mass) / total(mass_before)
            for s in range(boundary + 1):
                before = at(alpha, (t - 1) * width + s) * share
                for j in range(0, width, LANES):
                    add_to(counts, s * width + j, load(beta, j, _SHAPE) * before)

        for t in range(1, last):
            mass = filled(0.0, _SHAPE)
            for j in range(t * width, (t + 1) * width, LANES):
                store(alpha, j, load(alpha, j, _SHAPE) * load(beta, width + j, _SHAPE))
                mass += load(alpha, j, _SHAPE)
            inverse, row = weights[sequence] / total(mass), rows[first + t] * width
            for j in range(0, width, LANES):
                posterior = load(alpha, t * width + j, _SHAPE) * inverse
                add_to(out, row + j, posterior)


@kernel
def best_labels(posteriors: Floats, labels: Ids, confidences: Doubles) -> None:
    """Each row's likeliest label, and its probability."""
    for i in range(len(posteriors)):
        best, highest = 0, posteriors[i, 0]
        for k in range(1, posteriors.shape[1]):
            is_better = posteriors[i, k] > highest
            best = k if is_better else best
            highest = posteriors[i, k] if is_better else highest
        labels[i] = best
        confidences[i] = min(1.0, highest)


@kernel
def decode(
    emissions: Floats,
    ids: Ids,
    bounds: Longs,
    forward: Floats,
    backward: Floats,
    labels: Ids,
    confidences: Doubles,
) -> bool:
    """`first_order` and `best_labels`, unless the arrays do not fit.

    It checks and allocates for itself: for one sentence NumPy's calls cost more than the work.
    """
    width, count, longest = forward.shape[1], len(bounds) - 1, 0
    fits: bool = emissions.shape[1] == width and bounds[0] == 0 and bounds[count] == len(ids)
    rows, weights = np.zeros(len(ids), np.int32), np.zeros(count, np.float32)
    for s in range(count):
        fits &= bounds[s] <= bounds[s + 1]
        longest, weights[s] = max(longest, bounds[s + 1] - bounds[s]), 1
    for i in range(len(ids)):
        fits &= 0 <= ids[i] < len(emissions) - 1
        rows[i] = i
    if fits:
        out, none = np.zeros((len(ids), width), np.float32), np.zeros((0, width), np.float32)
        alpha = np.zeros((longest + 3, width), np.float32)
        beta, log_z = np.zeros((longest + 3, width), np.float32), np.zeros(count)
        first_order(
            emissions, ids, bounds, forward, backward, rows, out, log_z, weights, none, alpha, beta
        )
        best_labels(out, labels, confidences)
    return fits


@kernel
def viterbi(
    scores: Floats, transitions: Floats, bounds: Longs, path: Ids, best: Floats, sources: Ids
) -> bool:
    """δ_t(b) = s_t(b) + max_a [δ_{t-1}(a) + T(a, b)], in logs. False if a sequence has no path.

    Scratch is `best`, 2 × K, and `sources`, longest × K.
    """
    labels = scores.shape[1]
    before, now = best[0], best[1]
    for sequence in range(len(bounds) - 1):
        first, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        if length == 0:
            continue
        for b in range(labels):
            before[b] = transitions[labels, b] + scores[first, b]
        for t in range(1, length):
            source, highest = sources[t], np.float32(-np.inf)
            for b in range(labels):
                now[b] = -np.inf
            for a in range(labels):
                so_far, row = before[a], transitions[a]
                highest = max(highest, so_far)
                for b in range(labels if so_far > -np.inf else 0):
                    is_better = so_far + row[b] > now[b]
                    source[b] = a if is_better else source[b]
                    now[b] = so_far + row[b] if is_better else now[b]
            if highest == -np.inf:
                return False
            # Sums stay near 0, where single precision is finest.
            for b in range(labels):
                before[b] = now[b] + scores[first + t, b] - highest
        last = 0
        for b in range(labels):
            before[b] += transitions[b, labels]
            last = b if before[b] > before[last] else last
        if before[last] == -np.inf:
            return False
        for t in range(length - 1, -1, -1):
            path[first + t], last = last, sources[t, last]
    return True
