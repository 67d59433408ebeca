"""The log-linear model of Poon, Cherry and Toutanova (2009).

    log u(W, S) = Σ θ[morph or whole word] + Σ θ[its context]
                - α · (the characters of the distinct prefixes, stems and suffixes)
                - β · Σ over words of (morphs / characters)

Contrastive estimation raises Σ_S u(W, S) against the same sum over all lists in which each word
may have two adjacent characters swapped (TRANS1). Both expectations come from Gibbs sampling,
because the lexicon ties all words together. A word has at most five morphs, and its stem is the
first longest one, of two characters or more.
"""

from copy import deepcopy
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.data.morphs import KINDS, Cuts
from fewform.nn.adagrad import AdaGrad
from fewform.runtime import progress
from fewform.runtime.hashing import KeyTable
from fewform.runtime.jit import inlined, kernel
from fewform.segment.evidence import Evidence
from fewform.segment.letters import LONGEST_WORD, Letters
from fewform.segment.settings import SegmenterSettings

# The paper's limits on a word's morphs, and the temperatures between which it anneals.
MOST_MORPHS = 5
_SHORTEST_STEM = 2
_FIRST_TEMPERATURE = 10
_LAST_TEMPERATURE = 0.1
# In a longer word, no affix is longer than the shortest stem. That bounds its segmentations.
_LONGEST_FREE_WORD = 16
# A segmentation so many nats below the best is never drawn, which spares its exponential.
_HOPELESS = 20
# No step is longer than this over the iterations. A common morph's slope is in the hundreds, and
# steps in proportion to it swing whole classes of words from one analysis to another.
_REACH = 15


@cache
def segmentations(length: int) -> list[Cuts]:
    """The first leaves the word whole."""
    places = range(1, length)
    longest_affix = length if length <= _LONGEST_FREE_WORD else _SHORTEST_STEM
    near = [p for p in places if min(p, length - p) <= longest_affix * (MOST_MORPHS - 1)]
    found = [cuts for size in range(MOST_MORPHS) for cuts in combinations(near, size)]
    sizes = [sorted(b - a for a, b in pairwise((0, *cuts, length))) for cuts in found]
    return [
        cuts
        for cuts, own in zip(found, sizes, strict=True)
        if not cuts or (own[-1] >= _SHORTEST_STEM and own[-2] <= longest_affix)
    ]


def _items(cuts: Cuts, length: int) -> list[int]:
    """For each morph, 3 × the place of its span among the word's, plus its kind."""
    spans = list(pairwise((0, *cuts, length)))
    stem = max(range(len(spans)), key=lambda i: spans[i][1] - spans[i][0])
    return [
        3 * (i * length - i * (i - 1) // 2 + j - i - 1) + (place > stem) + (place >= stem)
        for place, (i, j) in enumerate(spans)
    ]


class Space(NamedTuple):
    """Word w's variants begin at `variants[w]`, with the word itself."""

    variants: Longs
    lengths: Longs
    spans: Longs
    """Where each variant's spans begin in the next three."""
    morphs: Ids
    contexts: Ids
    """Numbered on from the morphs, or -1."""
    sizes: Ids
    items: Ids
    """Segmentation s has `items[item_bounds[s]:item_bounds[s + 1]]`."""
    item_bounds: Longs
    is_known: Flags
    """Morphs × kinds, flat: whether the lexicon has it for free."""


class Chain(NamedTuple):
    options: Longs
    """Words × 2: the range of each word's segmentations."""
    variant: Longs
    choice: Longs
    uses: Ids
    """Morphs × kinds, flat."""


class Sampler:
    def __init__(self, words: list[str], evidence: Evidence, settings: SegmenterSettings) -> None:
        self.settings, self.random = settings, np.random.default_rng(settings.seed)
        groups = [
            list(
                dict.fromkeys(
                    [w, *(w[:i] + w[i + 1] + w[i] + w[i + 2 :] for i in range(len(w) - 1))]
                )
            )
            for w in words
        ]
        self.neighbours = [variant for group in groups for variant in group]
        letters, lengths = Letters.of(self.neighbours), np.array(list(map(len, words)))
        spans = letters.spans
        self.features = len(spans.firsts)
        contexts: Ids = np.full(len(spans.morphs), -1, np.int32)
        if settings.context:
            owners = np.arange(len(self.neighbours)).repeat(np.diff(spans.bounds))
            left = np.maximum(spans.starts - settings.context, letters.starts[owners])
            right = np.minimum(spans.ends + settings.context, letters.starts[owners + 1] - 1)
            keys = letters.keys(left, spans.starts) * np.uint64(0x9E3779B97F4A7C15)
            table = KeyTable(keys + letters.keys(spans.ends, right))
            contexts, self.features = table.numbers + self.features, self.features + len(table.keys)

        # The segmentations of each length, and then each labelled word's own.
        self.cuts: list[Cuts] = []
        items, ranges = [], {}
        for key in [*sorted(set(lengths.tolist())), *evidence.labelled]:
            length = key if isinstance(key, int) else len(key)
            own = segmentations(key) if isinstance(key, int) else [evidence.labelled[key]]
            ranges[key] = len(self.cuts), len(self.cuts) + len(own)
            self.cuts += own
            items += [_items(cuts, length) for cuts in own]
        self._free = np.array([ranges[len(word)] for word in words])
        self._held = np.array([ranges.get(word, ranges[len(word)]) for word in words])

        is_known = np.zeros((len(spans.firsts), len(KINDS)), np.bool_)
        morphs = KeyTable(letters.keys(spans.starts[spans.firsts], spans.ends[spans.firsts]))
        for kind, listed in evidence.known.items():
            found = morphs.find(Letters.of(listed).word_keys)
            is_known[found[found >= 0], KINDS.index(kind)] = True
        self.space = Space(
            np.cumsum([0, *map(len, groups)]),
            lengths,
            spans.bounds,
            spans.morphs,
            contexts,
            (spans.ends - spans.starts).astype(np.int32),
            np.array([item for own in items for item in own], np.int32),
            np.cumsum([0, *map(len, items)]),
            is_known.ravel(),
        )
        self.weights = np.zeros(self.features)

    def chain(self, held: bool) -> Chain:
        """With all words whole. If `held`, labelled words have and keep their segmentations."""
        options, space = self._held if held else self._free, self.space
        chain = Chain(
            options,
            space.variants[:-1].copy(),
            options[:, 0].copy(),
            space.is_known.astype(np.int32),
        )
        _start(space, chain)
        return chain

    def sweep(self, chain: Chain, swaps: bool, temperature: float = 1.0) -> Doubles:
        """Draws each word anew, and returns the counts of the features."""
        counts, words = np.zeros(self.features), len(chain.choice)
        priors = self.settings.lexicon_weight, self.settings.corpus_weight
        scratch = np.zeros((2, max(2 * int(np.ptp(self._free, axis=1).max()), 3 * LONGEST_WORD**2)))
        draws = self.random.random((words, 2))
        _sweep(self.space, chain, self.weights, *priors, swaps, temperature, draws, counts, scratch)
        return counts

    def gradient(self, observed: Chain, neighbourhood: Chain, samples: int) -> Doubles:
        """Of the log of the contrastive likelihood, less the weights' prior."""
        total = np.zeros(self.features)
        for _ in range(samples):
            total += self.sweep(observed, swaps=False) - self.sweep(neighbourhood, swaps=True)
        return total / samples - self.weights / self.settings.variance

    def anneal(self, chain: Chain) -> None:
        steps = self.settings.annealing + 1
        for temperature in np.linspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, steps)[1:]:
            self.sweep(chain, swaps=False, temperature=temperature)

    def cut_flags(self, chain: Chain, letters: Letters) -> Flags:
        flags = np.zeros(len(letters.codes), np.bool_)
        pairs = zip(letters.starts.tolist(), chain.choice.tolist(), strict=False)
        flags[[start + cut for start, choice in pairs for cut in self.cuts[choice]]] = True
        return flags[letters.gaps.places]


def train(
    words: list[str], letters: Letters, evidence: Evidence, settings: SegmenterSettings
) -> Floats:
    """For each gap, the share of the annealed segmentations that cut it."""
    sampler = Sampler(words, evidence, settings)
    observed, neighbourhood = sampler.chain(held=True), sampler.chain(held=False)
    # A small slope moves its weight by `rate` times itself, as in plain gradient ascent.
    longest_step = _REACH / max(settings.iterations, 1)
    first_square = (longest_step / max(settings.rate, 1e-12)) ** 2
    optimiser = AdaGrad(sampler.weights[None], longest_step, first_square)
    with progress.step("Fitting weights", settings.iterations) as advance:
        sampler.anneal(observed)
        if not evidence.labelled:
            neighbourhood = deepcopy(observed)
        for _ in range(settings.iterations):
            optimiser.step(-sampler.gradient(observed, neighbourhood, settings.samples)[None])
            advance(1)
    found = []
    for _ in range(settings.decodings):
        sampler.anneal(observed)
        found.append(sampler.cut_flags(observed, letters))
    return np.asarray(np.mean(found, axis=0, dtype=np.float32))


@inlined
def _count_uses(space: Space, chain: Chain, word: int, change: int) -> None:
    first, choice = space.spans[chain.variant[word]], chain.choice[word]
    for i in range(space.item_bounds[choice], space.item_bounds[choice + 1]):
        item = space.items[i]
        chain.uses[3 * space.morphs[first + item // 3] + item % 3] += change


@kernel
def _start(space: Space, chain: Chain) -> None:
    for word in range(len(chain.choice)):
        _count_uses(space, chain, word, 1)


@kernel
def _sweep(
    space: Space,
    chain: Chain,
    weights: Doubles,
    lexicon_weight: float,
    corpus_weight: float,
    swaps: bool,
    temperature: float,
    draws: Doubles,
    counts: Doubles,
    scratch: Doubles,
) -> None:
    """Each word draws among all the segmentations of its variant, given the other words.

    With `swaps` it also draws among those of one other variant, chosen evenly. That keeps the same
    distribution as drawing among all variants would.
    """
    variants, lengths, spans, morphs, contexts, sizes, items, item_bounds, _ = space
    options, current, choice, uses = chain
    scores, by_item = scratch[0], scratch[1]
    for word in range(len(choice)):
        _count_uses(space, chain, word, -1)
        length, others = lengths[word], variants[word + 1] - variants[word] - 1
        pair = (current[word], current[word])
        if swaps and others:
            other = variants[word] + int(draws[word, 0] * others)
            pair = (current[word], other + (other >= current[word]))
        count, best = 0, -np.inf
        for side in range(1 + (pair[0] != pair[1])):
            first, whole = spans[pair[side]], 0.0
            for span in range(length * (length + 1) // 2):
                morph, context = morphs[first + span], contexts[first + span]
                score = weights[morph] + (weights[context] if context >= 0 else 0.0)
                whole += score if span == length - 1 else 0.0
                for kind in range(3):
                    cost = lexicon_weight * sizes[first + span] * (uses[3 * morph + kind] == 0)
                    by_item[3 * span + kind] = score - cost - corpus_weight / length
            for option in range(options[word, 0], options[word, 1]):
                score = whole
                for i in range(item_bounds[option], item_bounds[option + 1]):
                    score += by_item[items[i]]
                    # An affix that comes twice in the word enters the lexicon once.
                    for j in range(item_bounds[option], i):
                        own, earlier = first + items[i] // 3, first + items[j] // 3
                        if morphs[own] == morphs[earlier] and items[i] % 3 == items[j] % 3:
                            is_new = uses[3 * morphs[own] + items[i] % 3] == 0
                            score += lexicon_weight * sizes[own] * is_new
                            break
                scores[count], best = score, max(best, score)
                count += 1
        total = 0.0
        for i in range(count):
            gap = (scores[i] - best) / temperature
            total += np.exp(gap) if gap > -_HOPELESS else 0.0
            scores[i] = total
        drawn, each = 0, options[word, 1] - options[word, 0]
        while drawn < count - 1 and scores[drawn] <= draws[word, 1] * total:
            drawn += 1
        current[word], choice[word] = pair[drawn // each], options[word, 0] + drawn % each
        _count_uses(space, chain, word, 1)
        first = spans[current[word]]
        for i in range(item_bounds[choice[word]] - 1, item_bounds[choice[word] + 1]):
            span = first + (items[i] // 3 if i >= item_bounds[choice[word]] else length - 1)
            counts[morphs[span]] += 1
            if contexts[span] >= 0:
                counts[contexts[span]] += 1
