"""The partition function, for sentences of every length in one forward and one backward pass.

Every position offers every word, so the words sum out into one potential for each label. All
lengths then share their forward sums, and a sentence may end after any of them.
"""

import numpy as np

from fewform.data.arrays import Doubles, Longs


def partition(trigrams: Doubles, any_word: Doubles, by_length: Longs) -> tuple[float, Doubles]:
    """Σ log Z over some sentences, and how often each trigram is expected in them all.

    `trigrams` and `any_word` are potentials. The last state of `trigrams` is the boundary.
    There are `by_length[n]` sentences of n words, and the Z of each is that of its own length.
    """
    boundary, positions = len(any_word), len(by_length)
    by_middle = np.ascontiguousarray(trigrams.transpose(1, 0, 2))
    goes_on = np.append(any_word, 0)

    # α_{n+1}(b, c) = e(c) Σ_a α_n(a, b) T(a, b, c) / s_n, and Z_n = z_n Π_{m<n} s_m
    alpha = np.zeros((positions + 1, boundary + 1, boundary + 1))
    alpha[0, boundary, boundary] = 1
    scales, endings = np.zeros((2, positions))
    for n in range(positions):
        following = (alpha[n].T[:, None, :] @ by_middle)[:, 0]
        endings[n] = following[:, boundary].sum()
        following *= goes_on
        scales[n] = following.sum()
        alpha[n + 1] = following / scales[n]
    log_z = np.log(endings / scales) + np.log(scales).cumsum()

    # γ_n(b, c) is the derivative of Σ log Z by Σ_a α_n(a, b) T(a, b, c).
    gamma, beta = np.zeros_like(alpha[:-1]), np.zeros_like(alpha[0])
    for n in reversed(range(positions)):
        gamma[n] = beta * goes_on / scales[n]
        gamma[n, :, boundary] = by_length[n] / endings[n]
        beta = (by_middle @ gamma[n, :, :, None])[:, :, 0].T
    counts = alpha[:-1].transpose(2, 1, 0) @ gamma.transpose(1, 0, 2)
    return float(by_length @ log_z), counts.transpose(1, 0, 2) * trigrams
