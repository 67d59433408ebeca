"""Training INHERIT, the model of Dreyer and Eisner (2006).

It starts from the plain PCFG, and at first passes its feature to heads only. The posteriors are
flattened and then annealed. A symbol's rules are the same for all values until the symbol is split,
and those whose values differ most are split first.
"""

from collections.abc import Iterator

import numpy as np

from fewform.data.arrays import Flags, Floats, Ids
from fewform.errors import InputError
from fewform.parse.grammar import InheritGrammar
from fewform.parse.lexicon import Lexicon
from fewform.parse.settings import PATTERNS, ParserSettings
from fewform.parse.splitting import Batch, Counts, Treebank
from fewform.parse.treebank import NOTHING, RIGHT_HEAD
from fewform.runtime.matrices import one_hot, row_sums

# Deterministic annealing raises the weights to a power, which goes from this to 1.
_FIRST_POWER = 0.9
# The share of the iterations that annealing and splitting take.
_ANNEALING = 0.5
# The share of the iterations in which only heads inherit, the paper's simpler first model.
_HEADS_ONLY = 0.1
# Added to the counts, so that no choice is ruled out for a rare rule.
_PRIOR = 0.3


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


def train(
    treebank: Treebank, batch: Batch, settings: ParserSettings, random: np.random.Generator
) -> Iterator[tuple[InheritGrammar, float]]:
    """Yields each iteration's grammar, with the log likelihood of the trees under it."""
    rules, values, symbols = treebank.skeleton.rules, settings.values, len(treebank.skeleton.names)
    allowed, prior = allowed_patterns(treebank, settings.patterns), _PRIOR * treebank.smooths
    by_parent, by_tag = (one_hot(own, symbols).T for own in (rules[:, 0], treebank.entries.tags))
    counts = treebank.skeleton.counts[:, None].astype(np.float32)
    by_value = counts * np.exp(random.standard_normal((len(rules), values), np.float32))
    words = Counts.plain(treebank).split(treebank, values, random).words
    patterns, drawn = allowed.astype(np.float32), np.ones((symbols, values), np.float32)
    to_heads = allowed & allowed_patterns(treebank, "head")
    simple = to_heads if to_heads.any(axis=1).all() else allowed
    plain = counts / (by_parent @ counts)[rules[:, 0]]
    sizes = (by_parent @ counts)[:, 0] + by_tag @ treebank.entry_counts
    gains, is_split = sizes, np.zeros(symbols, np.bool_)
    for done in range(settings.iterations + 1):
        progress = min(1, done / max(_ANNEALING * settings.iterations, 1))
        wanted = round(settings.split_share * (1 + progress) / 2 * symbols) - is_split.sum()
        ranked = np.argsort(np.where(is_split, np.inf, -gains), kind="stable")
        is_split[ranked[: max(wanted, 0)]] = True
        own = by_value + prior * plain
        own = np.where(is_split[rules[:, :1]], own / (by_parent @ own + 1e-20)[rules[:, 0]], plain)
        evenly = treebank.entry_counts[:, None] / values * (np.arange(words.shape[1]) < values)
        if done == (heads_only := int(_HEADS_ONLY * settings.iterations)):
            patterns = allowed.astype(np.float32)
        passing = (patterns + prior + 1e-9) * (simple if done < heads_only else allowed)
        tables = (
            own,
            passing / row_sums(passing),
            (drawn + prior + 1e-9) / row_sums(drawn + prior + 1e-9),
        )
        tied = np.where(is_split[treebank.entries.tags, None], words, evenly).astype(np.float32)
        power = np.float32(_FIRST_POWER + (1 - _FIRST_POWER) * progress)
        flat = [np.ascontiguousarray(table**power, np.float32) for table in tables]
        grammar = InheritGrammar(rules, flat[0], flat[1], flat[2], tied)
        lexicon = Lexicon(treebank.entries, tied, grammar.sizes, treebank.smooths)
        by_value, patterns, drawn = found_counts = grammar.no_counts()
        leaves = batch.leaves(treebank, lexicon) ** power
        found = grammar.inside_outside(batch.forest, leaves, found_counts)
        yield grammar, float(found.scales[batch.forest.roots].sum())
        words = np.ascontiguousarray(batch.word_counts(found))
        words[:, values:] = 0
        gains = _information(by_value, rules[:, 0], symbols)
        gains += _information(words, treebank.entries.tags, symbols)


def _information(counts: Floats, owners: Ids, symbols: int) -> Floats:
    """For each symbol, what the log likelihood would gain if its rows could depend on the value."""
    members = one_hot(owners, symbols).T
    totals = members @ counts
    expected = row_sums(counts) * (totals / (row_sums(totals) + 1e-9))[owners]
    gains = row_sums(counts * np.log((counts + 1e-9) / (expected + 1e-9)))
    return np.asarray(members @ gains[:, 0])
