"""A trained parser: the coarse pass, pruning by ever finer grammars, and max-rule-product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.data.sentence import batches
from fewform.data.trees import Constituent, Tree
from fewform.model import store
from fewform.parse.chart import Plain, likely_edges, plain_grammar
from fewform.parse.forest import SAME, Forest, best_edges, in_best_trees
from fewform.parse.grammar import Grammar, grammar_from
from fewform.parse.lexicon import Entries, Lexicon, entry_keys
from fewform.parse.scorer import Scorer, all_spans
from fewform.parse.treebank import NOTHING, TOP, Skeleton
from fewform.parse.words import Words

LONGEST_SENTENCE = 150
"""A longer one is parsed in pieces."""

# Enough to spread the cost of each call, with a forest that still fits in the processor's cache.
_TOKENS_AT_ONCE = 400
# Of one sentence. It bounds the memory, and a sentence with more gets a fallback.
_MOST_EDGES = 400_000

# A saved parser runs with all that follow.
# A word weighs P(tag | words) over P(tag), each to a power. The scorer sees more than the grammar.
_TAG_POWER = 1.2
_TAG_PRIOR_POWER = 0.9
# A constituent weighs its odds to this power. It is low since a tree's spans say much the same.
_SPAN_POWER = 0.22
# A span's log odds are kept within this, so that the scorer alone neither bars nor forces it.
_SPAN_RANGE = -12, 5
# An edge whose mean posterior so far is less is not shown to the further grammars.
_LEAST_POSTERIOR = 3e-05
# Added to each grammar's posterior in the product, so that no one grammar has a veto.
_LEAST_FACTOR = 1e-7


class _Beam(NamedTuple):
    """The least chance that the coarse pass keeps."""

    tag: float
    span: float
    """Of its being any constituent."""
    edge: float


# The narrow one is quick. A sentence that it leaves with no tree is tried again with the wide one.
_BEAMS = _Beam(tag=1e-4, span=3e-4, edge=2e-6), _Beam(tag=1e-6, span=0.0, edge=1e-7)


class Chart(NamedTuple):
    """The forest of some sentences. One that the plain grammar cannot parse has the root 0."""

    forest: Forest
    posteriors: Floats
    spans: Longs
    """Nodes × 2: the first token and the end."""
    groups: Ids
    """Each leaf's groups in the lexicon."""
    likeliest: Longs
    """Each token's tag symbol."""


@dataclass(frozen=True)
class ParseModel(store.Uncached):
    skeleton: Skeleton
    words: Words
    entries: Entries
    scorer: Scorer
    grammars: list[Grammar]
    """The first `pruners` only prune. The posteriors of the rest are multiplied."""
    pruners: int
    smooths: bool
    spans: str
    """What the scorer's spans are used for: "nothing", "pruning" or "scoring"."""

    def parse(
        self, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str] | None] = ()
    ) -> list[Tree]:
        """A sentence's given tags are kept, if they are all the treebank's."""
        pieces, owners = [], []
        for number, words in enumerate(sentences):
            own_tags = (tags[number] if tags else None) or ()
            given = [self._tag_index.get(tag, -2) if tag else -1 for tag in own_tags]
            given = given if given and -2 not in given else [-1] * len(words)
            for first, end in pairwise(_breaks(words)):
                pieces.append(list(zip(words[first:end], given[first:end], strict=True)))
                owners.append(number)
        parts: list[list[Tree]] = [[] for _ in sentences]
        trees = chain.from_iterable(map(self._parse_some, batches(pieces, _TOKENS_AT_ONCE)))
        for number, tree in zip(owners, trees, strict=True):
            parts[number].append(tree)
        return [Tree.side_by_side(own, fallback=len(own) > 1) for own in parts]

    def _parse_some(self, pieces: list[list[tuple[str, int]]]) -> Iterator[Tree]:
        sentences = [[word for word, _ in piece] for piece in pieces]
        given = np.array([tag for piece in pieces for _, tag in piece])
        return self.trees(self.chart(sentences, given), sentences)

    def chart(self, sentences: Sequence[Sequence[str]], given: Longs) -> Chart:
        """`given` has each token's position among the tags, or -1."""
        skeleton, phrases = self.skeleton, self.skeleton.phrases
        bounds = np.fromiter(accumulate(map(len, sentences), initial=0), np.int64)
        features = self.words.features(
            list(chain.from_iterable(self.words.casing.calmed(sentences)))
        )
        tags, spans = self.scorer.scores(features, bounds, self.spans != "nothing")
        tags[given >= 0] = np.where(np.arange(tags.shape[1]) == given[given >= 0, None], 0, -np.inf)
        firsts, ends = all_spans(bounds)
        # The last column is for the symbols that have no label.
        boosts = np.ones((len(firsts), spans.shape[1] + 1), np.float32)
        chances = np.ones(len(firsts), np.float32)
        if self.spans != "nothing":
            chances = np.exp(np.minimum(spans, 0)) @ np.ones(spans.shape[1], np.float32)
        if self.spans == "scoring":
            np.exp(np.float32(_SPAN_POWER) * spans.clip(*_SPAN_RANGE), out=boosts[:, :-1])
        weights = np.zeros((len(tags), len(skeleton.names)))
        weights[:, phrases:] = np.exp(_TAG_POWER * tags - _TAG_PRIOR_POWER * self._tag_priors)
        # A leaf is numbered by its token and symbol, until all the nodes are numbered anew.
        leaves = 1 + np.arange(weights.size, dtype=np.int32).reshape(weights.shape)
        span_bounds, first_node = np.searchsorted(firsts, bounds), weights.size + 1
        found, roots = [], []
        edges, posteriors = np.zeros((_MOST_EDGES, 5), np.int32), np.zeros(_MOST_EDGES, np.float32)
        for own, own_spans in zip(pairwise(bounds), pairwise(span_bounds), strict=True):
            tokens, rows = slice(*own), slice(*own_spans)
            for beam in _BEAMS:
                kept, is_open = weights[tokens].copy(), chances[rows] >= beam.span
                kept[:, phrases:] *= tags[tokens] > np.log(beam.tag)
                is_open[len(kept) - 1] = True
                count, root = likely_edges(
                    self._plain,
                    phrases,
                    leaves[tokens],
                    kept,
                    boosts[rows],
                    skeleton.span_columns,
                    is_open,
                    beam.edge,
                    first_node,
                    edges,
                    posteriors,
                )
                if 0 < count < _MOST_EDGES:
                    edges[:count, 4] += rows.start
                    found.append(
                        (edges[count - 1 :: -1].copy(), posteriors[count - 1 :: -1].copy())
                    )
                    first_node = int(edges[:count, [0, 2, 3]].max()) + 1
                    break
                root = 0
            roots.append(root)
        edges, posteriors = map(
            np.concatenate, zip((edges[:0], posteriors[:0]), *found, strict=True)
        )

        # A span's binary edges now come together, and then its unary ones.
        layers = np.diff(2 * edges[:, 4] + (edges[:, 2] == 0), prepend=-1).astype(np.bool_).cumsum()
        order = np.lexsort((edges[:, 1], layers << 32 | edges[:, 0]))
        edges, posteriors = edges[order], posteriors[order]
        is_first = np.diff(edges[:, 0], prepend=-1) != 0
        used = np.unique(edges[edges[:, 3] <= weights.size, 3])
        old = np.concatenate([[0], used, edges[is_first, 0]])
        # The last node has no edges, and stands for any whose own were all pruned.
        numbers = np.full(first_node, len(old), np.int32)
        numbers[old] = np.arange(len(old))
        leaf_tokens, leaf_tags = np.divmod(used - 1, np.int32(weights.shape[1]))
        rules, places = edges[:, 1], edges[:, 4]
        columns = np.where(rules == SAME, -1, skeleton.span_columns[skeleton.rules[rules, 0]])
        forest = Forest(
            np.stack(
                [numbers[edges[:, 0]], rules, numbers[edges[:, 2]], numbers[edges[:, 3]]], axis=1
            ),
            np.log(boosts[places, columns]),
            np.array([numbers[root] if root else len(old) for root in roots], np.int32),
            len(old) + 1,
            leaf_tokens,
            leaf_tags,
            np.log(weights[leaf_tokens, leaf_tags]).astype(np.float32),
        )
        node_spans = np.zeros((forest.nodes, 2), np.int64)
        node_spans[forest.edges[:, 0]] = np.stack([firsts[places], ends[places]], axis=1)
        groups = self.entries.groups_of(entry_keys(features[leaf_tokens], leaf_tags))
        return Chart(forest, posteriors, node_spans, groups, tags.argmax(axis=1) + phrases)

    def trees(self, chart: Chart, sentences: Sequence[Sequence[str]]) -> Iterator[Tree]:
        forest, scores, means = self._weighed(chart)
        best, skeleton = best_edges(forest, scores), self.skeleton
        is_used, (parents, rules, _, rights) = in_best_trees(forest, best), forest.edges.T
        tags, leaves = (
            chart.likeliest.copy(),
            rights[is_used & (rights <= len(forest.leaf_tags))] - 1,
        )
        tags[forest.leaf_tokens[leaves]] = forest.leaf_tags[leaves]
        symbols, (firsts, ends) = skeleton.rules[rules, 0], chart.spans[parents].T
        columns = np.where(rules == SAME, -1, skeleton.span_columns[symbols]) + 1
        kinds = np.unique(firsts << 40 | ends << 20 | columns, return_inverse=True)[1]
        sure = np.minimum(np.bincount(kinds, means)[kinds], 1)
        # Outer constituents open first, and they are the later edges.
        shown = np.flatnonzero(is_used & (rules != SAME))
        shown = shown[np.lexsort((-shown, firsts[shown]))]
        columns_shown = firsts, ends, symbols, rules, sure.round(4), means.clip(0, 1).round(4)
        rows = list(zip(*(column[shown].tolist() for column in columns_shown), strict=True))
        names, start = [skeleton.labels[tag] for tag in tags.tolist()], 0
        for words, root in zip(sentences, forest.roots.tolist(), strict=True):
            end, found = start + len(words), []
            for first, stop, symbol, rule, confidence, own in rows[
                slice(*np.searchsorted(firsts[shown], (start, end)))
            ]:
                labels = [(skeleton.labels[symbol], confidence)]
                labels += [(label, own) for label in skeleton.skipped[rule]]
                found += [Constituent(k, first - start, stop - start, p) for k, p in labels if k]
            if best[root] < 0:
                found = [Constituent(self._usual_top, 0, len(words), 0.0)]
            yield Tree(words, names[start:end], found, fallback=bool(best[root] < 0))
            start = end

    def _weighed(self, chart: Chart) -> tuple[Forest, Floats, Doubles]:
        """What pruning leaves, with each edge's sum of log posteriors and their mean."""
        forest, posteriors = chart.forest, chart.posteriors
        scores, sums = np.log(posteriors), posteriors.astype(np.float64)
        for number, (grammar, lexicon) in enumerate(
            zip(self.grammars, self._lexicons, strict=True)
        ):
            if number:
                # The best tree so far always stays, so pruning cannot leave a sentence with none.
                kept = in_best_trees(forest, best_edges(forest, scores))
                kept |= sums > _LEAST_POSTERIOR * max(number - self.pruners, 1)
                forest, scores, sums = forest.only(kept), scores[kept], sums[kept]
            if number <= self.pruners:
                scores, sums = np.zeros_like(scores), np.zeros_like(sums)
            leaves = lexicon.lifts(chart.groups, forest.leaf_tags)
            posteriors = grammar.inside_outside(forest, leaves).posteriors
            scores, sums = (
                scores + np.log(posteriors + np.float32(_LEAST_FACTOR)),
                sums + posteriors,
            )
        return forest, scores, sums / max(len(self.grammars) - self.pruners, 1)

    @cached_property
    def _plain(self) -> Plain:
        return plain_grammar(self.skeleton)

    @cached_property
    def _lexicons(self) -> list[Lexicon]:
        return [Lexicon(self.entries, g.word_counts, g.sizes, self.smooths) for g in self.grammars]

    @cached_property
    def _tag_index(self) -> dict[str, int]:
        return {tag: position for position, tag in enumerate(self.skeleton.tags)}

    @cached_property
    def _tag_priors(self) -> Doubles:
        skeleton = self.skeleton
        uses = np.bincount(
            skeleton.rules[:, 1:3].ravel(), skeleton.counts.repeat(2), len(skeleton.names)
        )
        counts = uses[skeleton.phrases :] + 1
        return np.asarray(np.log(counts / counts.sum()))

    @cached_property
    def _usual_top(self) -> str:
        rules = self.skeleton.rules
        is_top = (
            (rules[:, 0] == TOP) & (rules[:, 1] == NOTHING) & (rules[:, 2] < self.skeleton.phrases)
        )
        rule = (self.skeleton.counts * is_top).argmax()
        return self.skeleton.labels[rules[rule, 2]] if is_top.any() else "X"

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = self.skeleton.to_stored() | self.words.to_stored() | {"entries": self.entries.keys}
        arrays |= store.within("scorer", self.scorer.to_stored())
        for number, grammar in enumerate(self.grammars):
            arrays |= store.within(f"grammar{number}", grammar.to_stored())
        values = {name: getattr(self, name) for name in ("pruners", "smooths", "spans")}
        return values | {"grammars": len(self.grammars)}, arrays

    @classmethod
    def from_stored(cls, stored: store.Stored) -> "ParseModel":
        values, arrays = stored.values, stored.arrays
        skeleton, words = Skeleton.from_stored(arrays), Words.from_stored(arrays)
        entries = Entries.from_stored(arrays["entries"], skeleton)
        sizes = words.size, len(skeleton.tags), len(skeleton.span_labels)
        scorer = Scorer.from_stored(store.under("scorer", arrays), *sizes)
        grammars = [
            grammar_from(store.under(f"grammar{number}", arrays), skeleton, len(entries.keys))
            for number in range(values["grammars"])
        ]
        how = int(values["pruners"]), bool(values["smooths"]), str(values["spans"])
        return cls(skeleton, words, entries, scorer, grammars, *how)


def _breaks(words: Sequence[str]) -> list[int]:
    """Where pieces begin and end. One ends after the last punctuation in its second half."""
    breaks = [0]
    while len(words) - breaks[-1] > LONGEST_SENTENCE:
        ends = range(breaks[-1] + LONGEST_SENTENCE, breaks[-1] + LONGEST_SENTENCE // 2, -1)
        breaks.append(next((end for end in ends if words[end - 1] in ".;:!?,。；"), ends[0]))
    return [*breaks, len(words)] if words else []
