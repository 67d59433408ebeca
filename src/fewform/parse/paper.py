"""Training INHERIT, the model of Dreyer and Eisner (2006), by expectation maximisation.

It starts from the plain PCFG. A symbol's rules are the same for all values until the symbol is
split, and those whose values differ most are split first.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Flags, Floats, Ids
from fewform.errors import InputError
from fewform.parse.grammar import InheritGrammar, draw_rows
from fewform.parse.lexicon import Lexicon
from fewform.parse.settings import PATTERNS, ParserSettings
from fewform.parse.splitting import Batch, Counts, Treebank
from fewform.parse.treebank import NOTHING, RIGHT_HEAD
from fewform.runtime.matrices import one_hot, row_sums

# The values by default. On ten thousand trees, half as many and twice as many both parse worse.
_VALUES = 16
# The first odds of a pattern that leaves out the head, in each run. Agreement shows only through
# a chain of heads that all inherit, so it fades under even odds. But those parse better.
STARTS = 1.0, 0.01
# The share of the iterations in which further symbols are split.
_SPLITTING = 0.5
# A rule that is seen less often is the same for all values, and has no rows of P_ann of its own.
_LEAST_USES = 3
# Each of a rule's tables is drawn toward what is usual, as by so many uses.
_PRIOR = 1.0
_TINY = np.float32(1e-20)


def allowed_patterns(treebank: Treebank, names: str) -> Flags:
    """Rules × (left, right, both, neither). A unary rule passes its feature down or does not."""
    chosen = set(names.replace(",", " ").lower().split())
    if not chosen or chosen - set(PATTERNS):
        raise InputError(f"patterns must be some of {', '.join(PATTERNS)}, not {names!r}.")
    head, both, other, neither = (name in chosen for name in PATTERNS)
    rules = treebank.skeleton.rules
    allowed = np.where(
        rules[:, 3:] == RIGHT_HEAD, [other, head, both, neither], [head, other, both, neither]
    )
    allowed[rules[:, 1] == NOTHING] = False, head or both, False, other or neither
    return np.asarray(allowed)


class _Uses(NamedTuple):
    """Expected counts, for each table of an `InheritGrammar`."""

    by_value: Floats
    patterns: Floats
    drawn: Floats
    words: Floats


class Estimator:
    """Makes grammars of counts. `start` is one of `STARTS`."""

    def __init__(self, treebank: Treebank, settings: ParserSettings, start: float) -> None:
        skeleton, self.treebank = treebank.skeleton, treebank
        self.values, self.symbols = settings.values or _VALUES, len(skeleton.names)
        self.parents, children = skeleton.rules[:, 0], skeleton.rules[:, 1:3]
        self._by_parent = one_hot(self.parents, self.symbols).T
        self._counts = skeleton.counts[:, None].astype(np.float32)
        self._is_common = self._counts >= _LEAST_USES
        self._prior = np.float32(_PRIOR if treebank.smooths else 1e-9)

        own_rows = (self._is_common & (children != NOTHING)).sum() * (settings.draws == "rule")
        self._row_symbols = np.arange(self.symbols + own_rows)
        self._row_symbols[draw_rows(skeleton, len(self._row_symbols))] = children

        to_heads = allowed_patterns(treebank, "head,both")
        odds = np.where(allowed_patterns(treebank, settings.patterns), 1.0, 0.0)
        odds[~to_heads] *= start
        self._first_patterns = _shares(odds)

    def first_uses(self, random: np.random.Generator) -> _Uses:
        noise = np.exp(random.standard_normal((len(self._counts), self.values), np.float32))
        return _Uses(
            self._counts * _shares(noise),
            self._counts * self._first_patterns,
            np.ones((len(self._row_symbols), self.values), np.float32),
            Counts.plain(self.treebank).split(self.treebank, self.values, random).words,
        )

    def grammar(self, uses: _Uses, is_split: Flags) -> InheritGrammar:
        patterns = _shares(uses.patterns + self._prior * self._first_patterns)
        evenly = self.treebank.entry_counts[:, None] / np.float32(self.values)
        words = np.where(is_split[self.treebank.entries.tags, None], uses.words, evenly)
        words[:, self.values :] = 0
        by_value, drawn = self._by_value(uses.by_value, is_split), self._drawn(uses.drawn)
        return InheritGrammar(self.treebank.skeleton, by_value, patterns, drawn, words)

    def _by_value(self, uses: Floats, is_split: Flags) -> Floats:
        """The rules that depend on the value share what the others leave."""
        varies = self._is_common & is_split[self.parents, None]
        plain = self._counts / self._of_parent(self._counts)
        usual = _shares(self._of_parent(uses) + self._prior)
        own = varies * self._counts * _shares(uses + self._prior * usual)
        own *= self._of_parent(varies * plain) / (self._of_parent(own) + _TINY)
        return np.where(varies, own, plain)

    def _of_parent(self, by_rule: Floats) -> Floats:
        """For each rule, the sum over all rules of its parent."""
        return np.asarray((self._by_parent @ by_rule)[self.parents])

    def _drawn(self, uses: Floats) -> Floats:
        by_symbol = _shares(one_hot(self._row_symbols).T @ uses + self._prior)
        drawn = _shares(uses + self._prior * by_symbol[self._row_symbols])
        drawn[: self.symbols] = by_symbol
        return drawn


def train(
    treebank: Treebank, batch: Batch, settings: ParserSettings, random: np.random.Generator
) -> InheritGrammar:
    """Of a run from each start, the grammar under which the trees are likeliest."""
    runs = (steps(Estimator(treebank, settings, own), batch, settings, random) for own in STARTS)
    return max((deque(run, 1)[0] for run in runs), key=lambda last: last[1])[0]


def steps(
    estimator: Estimator, batch: Batch, settings: ParserSettings, random: np.random.Generator
) -> Iterator[tuple[InheritGrammar, float]]:
    """Yields each iteration's grammar, with the log likelihood of the trees under it."""
    treebank, symbols = estimator.treebank, estimator.symbols
    uses, is_split = estimator.first_uses(random), np.zeros(symbols, np.bool_)
    # Until the values differ, the commonest symbols stand to gain most.
    gains = np.zeros(symbols, np.float32)
    np.add.at(gains, estimator.parents, treebank.skeleton.counts)
    np.add.at(gains, treebank.entries.tags, treebank.entry_counts)
    for done in range(settings.iterations + 1):
        progress = min(1, done / max(_SPLITTING * settings.iterations, 1))
        wanted = round(settings.split_share * (1 + progress) / 2 * symbols) - is_split.sum()
        ranked = np.argsort(np.where(is_split, np.inf, -gains), kind="stable")
        is_split[ranked[: max(wanted, 0)]] = True

        grammar = estimator.grammar(uses, is_split)
        lexicon = Lexicon(treebank.entries, grammar.word_counts, grammar.sizes, treebank.smooths)
        counts = grammar.no_counts()
        found = grammar.inside_outside(batch.forest, batch.leaves(treebank, lexicon), counts)
        yield grammar, float(found.scales[batch.forest.roots].sum())

        uses = _Uses(*counts, batch.word_counts(found))
        gains = _information(uses.by_value, estimator.parents, symbols)
        gains += _information(uses.words[:, : estimator.values], treebank.entries.tags, symbols)


def _shares(table: Floats) -> Floats:
    """Of each row."""
    return np.ascontiguousarray(table / (row_sums(table) + _TINY), np.float32)


def _information(counts: Floats, owners: Ids, symbols: int) -> Floats:
    """For each symbol, what the log likelihood would gain if its rows could depend on the value."""
    members = one_hot(owners, symbols).T
    totals = members @ counts
    expected = row_sums(counts) * (totals / (row_sums(totals) + 1e-9))[owners]
    gains = row_sums(counts * np.log((counts + 1e-9) / (expected + 1e-9)))
    return np.asarray(members @ gains[:, 0])
