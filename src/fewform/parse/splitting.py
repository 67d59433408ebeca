"""Training full grammars: expectation maximisation, with splitting and merging of values."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.model import store
from fewform.parse import tables
from fewform.parse.forest import Pass, forest_of
from fewform.parse.grammar import FullGrammar
from fewform.parse.lexicon import Entries, Lexicon
from fewform.parse.tables import Layout
from fewform.parse.treebank import TOP, Derivations, Skeleton
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import zeros
from fewform.runtime.matrices import one_hot, row_sums

# Stepwise EM updates the grammar so many times in a pass, and so needs few passes.
_BATCHES = 6
# A batch that holds the share s of a rule's uses replaces this times s of its counts.
_TURNOVER = 4.0
# Passes over the trees after a split, for the halves to grow apart, and after a merge, to settle.
_SPLIT_PASSES = 6
_MERGED_PASSES = 2
# The share of the splits that is undone, as in the Berkeley Parser.
_MERGED_SHARE = 0.5
# A split must also gain this much for each weight that it adds, which bounds the grammar.
_LEAST_GAIN = 0.0015
# A rule that is seen less often has too few uses for a full table, and gets one of rank one.
_RANK_ONE_BELOW = 20
# A rule's table is drawn toward independent children, as by so many uses.
_APART_PRIOR = 10.0
# A value's rules are drawn toward those of its symbol at large, as by so many uses.
_SHARED_PRIOR = 1.0
# A rule's children are drawn toward the values that they have anywhere, as by so many uses.
_CHILD_PRIOR = 2.5
# A split cycles through so many random factors. It is a prime, so that no two tables share them.
_FACTORS = 100_003


@dataclass(frozen=True)
class Treebank(store.Uncached):
    skeleton: Skeleton
    derivations: Derivations
    entries: Entries
    token_entries: Ids
    smooths: bool

    @property
    def trees(self) -> Longs:
        return np.arange(len(self.derivations.token_bounds) - 1)

    @cached_property
    def entry_counts(self) -> Floats:
        return np.bincount(self.token_entries).astype(np.float32)


class Batch:
    def __init__(self, treebank: Treebank, trees: Longs) -> None:
        self.forest = forest_of(treebank.derivations, trees)
        entries = treebank.token_entries[self.forest.leaf_tokens]
        self.entries, self.rows, self.entry_counts = np.unique(
            entries, return_inverse=True, return_counts=True
        )
        self.by_entry = one_hot(self.rows).T
        self.rule_counts = np.bincount(
            self.forest.edges[:, 1], minlength=len(treebank.skeleton.rules)
        )

    def leaves(self, treebank: Treebank, lexicon: Lexicon) -> Floats:
        entries = treebank.entries
        lifts = lexicon.lifts(entries.groups[self.entries], entries.tags[self.entries])
        return lifts[self.rows]

    def word_counts(self, found: Pass) -> Floats:
        leaves = slice(1, len(self.rows) + 1)
        return np.asarray(self.by_entry @ (found.insides[leaves] * found.outsides[leaves]))


@dataclass
class Counts:
    """Each rule's and each entry's add up to its count in the treebank."""

    layout: Layout
    rules: Floats
    words: Floats

    @classmethod
    def plain(cls, treebank: Treebank, factorises: bool = False) -> "Counts":
        skeleton = treebank.skeleton
        is_rank_one = factorises & (skeleton.counts < _RANK_ONE_BELOW)
        layout = Layout(skeleton.rules, np.ones(len(skeleton.names), np.int32), is_rank_one)
        counts = cls(layout, layout.empty(), zeros(len(treebank.entry_counts), layout.width))
        firsts = layout.offsets[:-1]
        counts.rules[firsts], counts.words[:, 0] = skeleton.counts, treebank.entry_counts
        for row in 1, 2:
            counts.rules[firsts[is_rank_one] + row * layout.width] = skeleton.counts[is_rank_one]
        return counts

    def split(self, treebank: Treebank, ways: int, random: np.random.Generator) -> "Counts":
        sizes = self.layout.sizes * np.where(np.arange(len(self.layout.sizes)) > TOP, ways, 1)
        layout = replace(self.layout, sizes=sizes.astype(np.int32))
        parents = np.tile(np.arange(layout.width, dtype=np.int32) // ways, (len(sizes), 1))
        noise = np.exp(random.standard_normal(_FACTORS, np.float32))
        rules = layout.regridded(self.layout, parents, self.rules, noise)
        sums = np.add.reduceat(rules, layout.offsets[:-1]) / (1 + 2 * layout.is_rank_one)
        rules *= (
            (treebank.skeleton.counts / sums).astype(np.float32).repeat(np.diff(layout.offsets))
        )
        words = np.pad(self.words, ((0, 0), (0, layout.width)))[:, parents[0]]
        words *= random.choice(noise, words.shape)
        words *= treebank.entry_counts[:, None] / row_sums(words)
        return Counts(layout, rules, np.ascontiguousarray(words))

    def merged(self, treebank: Treebank, losses: Doubles) -> "Counts":
        """`losses` is symbols × pairs of values. The pairs that matter least become one again."""
        sizes, width = self.layout.sizes, self.layout.width
        is_pair = 2 * np.arange(width // 2) + 1 < sizes[:, None]
        full = self.layout.rules[~self.layout.is_rank_one, :3]
        costs = np.bincount(full.ravel(), sizes[full].prod(axis=1).repeat(3), len(sizes)) / sizes
        least = np.maximum(np.quantile(losses[is_pair], _MERGED_SHARE), _LEAST_GAIN * costs)
        is_merged = is_pair & (losses <= least[:, None])
        is_new = np.ones((len(sizes), width), np.int32)
        is_new[:, 1::2] = ~is_merged
        parents = (is_new.cumsum(axis=1) - 1).astype(np.int32)
        layout = replace(self.layout, sizes=(sizes - is_merged.sum(axis=1)).astype(np.int32))
        rules = self.layout.regridded(layout, parents, self.rules, zeros(0))
        cells = parents[treebank.entries.tags] + width * np.arange(len(self.words))[:, None]
        words = np.bincount(cells.ravel(), self.words.ravel(), self.words.size).reshape(-1, width)
        return Counts(layout, rules, words[:, : layout.width].astype(np.float32))

    def margins(self, treebank: Treebank) -> tuple[Floats, Floats]:
        """Of each rule, and the totals of each symbol that is a parent."""
        layout = self.layout
        margins = zeros(len(layout.rules), 3, layout.width)
        tables.add_margins(layout.shapes, layout.offsets, self.rules, margins)
        return margins, one_hot(layout.rules[:, 0], len(layout.sizes)).T @ margins[:, 0]

    def grammar(self, treebank: Treebank, weights: Floats | None = None) -> FullGrammar:
        """`weights` may be an array to reuse."""
        layout, (margins, totals) = self.layout, self.margins(treebank)
        counts, totals = treebank.skeleton.counts[:, None], totals[layout.rules[:, 0]] + 1e-9
        apart_prior, shared_prior = (_APART_PRIOR, _SHARED_PRIOR) if treebank.smooths else (0, 0)
        apart = np.where(layout.is_rank_one[:, None], 1, apart_prior / (apart_prior + counts))
        shared = shared_prior / (shared_prior + totals)
        mixing, overall = zeros(len(counts), 5, layout.width), shared / row_sums(totals)
        mixing[:, 0], mixing[:, 1] = (1 - apart) * (1 - shared) / totals, (1 - apart) * overall
        mixing[:, 2] = apart * ((1 - shared) * margins[:, 0] / totals + overall * counts)
        children, child_prior = layout.rules[:, 1:3], _CHILD_PRIOR * treebank.smooths
        anywhere = one_hot(children.ravel()).T @ margins[:, 1:].reshape(children.size, -1)
        usual = anywhere[children] / (row_sums(anywhere)[children] + 1e-9)
        smoothed = margins[:, 1:] + child_prior * usual
        mixing[:, 3:] = smoothed / (counts[:, None] + child_prior) + 1e-9
        weights = layout.empty() if weights is None else weights
        tables.estimate(layout.shapes, layout.offsets, self.rules, mixing, weights)
        return FullGrammar(layout, weights, self.words)

    def improve(
        self, treebank: Treebank, batches: list[Batch], passes: int
    ) -> Iterator[tuple[Batch, Pass]]:
        """Each batch's counts replace a share of the old ones. With one batch it is plain EM."""
        layout, totals = self.layout, treebank.skeleton.counts
        new, weights = layout.empty(), layout.empty()
        for batch in batches * passes:
            grammar = self.grammar(treebank, weights)
            lexicon = Lexicon(treebank.entries, self.words, layout.sizes, treebank.smooths)
            found = grammar.inside_outside(batch.forest, batch.leaves(treebank, lexicon), new)
            yield batch, found
            kept, added = _shares(batch.rule_counts, totals)
            tables.absorb(layout.shapes, layout.offsets, kept, added, new, weights, self.rules)
            kept, added = _shares(batch.entry_counts, treebank.entry_counts[batch.entries])
            old, fresh = self.words[batch.entries], batch.word_counts(found)
            self.words[batch.entries] = kept[:, None] * old + added[:, None] * fresh


def _shares(seen: Longs, totals: Longs | Floats) -> tuple[Floats, Floats]:
    """What old counts and new ones are multiplied by."""
    replaced = np.minimum(1, _TURNOVER * seen / totals)
    added = replaced * totals / np.maximum(seen, 1)
    return (1 - replaced).astype(np.float32), added.astype(np.float32)


def batches_of(treebank: Treebank, trees: Longs, random: np.random.Generator) -> list[Batch]:
    parts = np.array_split(random.permutation(trees), min(_BATCHES, len(trees)))
    return [Batch(treebank, np.sort(part)) for part in parts]


def cycle(counts: Counts, treebank: Treebank, trees: Longs, random: np.random.Generator) -> Counts:
    """Splits every value in two, and merges back the half of the splits that help least."""
    batches, counts = batches_of(treebank, trees, random), counts.split(treebank, 2, random)
    deque(counts.improve(treebank, batches, _SPLIT_PASSES - 1), 0)
    layout = counts.layout
    totals = (
        counts.margins(treebank)[1]
        + one_hot(treebank.entries.tags, len(layout.sizes)).T @ counts.words
    )
    firsts = totals[:, ::2] / (totals[:, ::2] + totals[:, 1::2] + np.float32(1e-9))
    losses = np.zeros(firsts.shape)
    for batch, found in counts.improve(treebank, batches, 1):
        symbols = np.concatenate(
            [[0], batch.forest.leaf_tags, layout.rules[batch.forest.edges[:, 1], 0]]
        )
        _add_losses(
            symbols.astype(np.int32), layout.sizes, firsts, found.insides, found.outsides, losses
        )
    counts = counts.merged(treebank, losses)
    deque(counts.improve(treebank, batches, _MERGED_PASSES), 0)
    return counts


@kernel
def _add_losses(
    symbols: Ids, sizes: Ids, firsts: Floats, insides: Floats, outsides: Floats, losses: Doubles
) -> None:
    """What a tree's log likelihood would lose if two values were one at a single node."""
    for node in range(len(symbols)):
        for pair in range(sizes[symbols[node]] // 2):
            a, b, share = 2 * pair, 2 * pair + 1, firsts[symbols[node], pair]
            inside = share * insides[node, a] + (1 - share) * insides[node, b]
            change = inside * (outsides[node, a] + outsides[node, b])
            change -= insides[node, a] * outsides[node, a] + insides[node, b] * outsides[node, b]
            # Near 0 the log is close to its argument, which is quicker.
            losses[symbols[node], pair] -= (
                change if abs(change) < 1e-3 else np.log(max(1 + change, 1e-6))
            )
