"""The sections for a parser."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fewform.data.sentence import Sentence
from fewform.formats.trees import Trees
from fewform.parse.grammar import FullGrammar, Grammar, InheritGrammar
from fewform.parse.model import ParseModel
from fewform.parse.parser import Parser
from fewform.parse.treebank import LEFT_HEAD, NOTHING, TOP
from fewform.report.sections import Section, samples
from fewform.runtime.matrices import Sparse, one_hot

# How many of each are shown, commonest first, so that a section can be read in a few minutes.
_TREES = 30
_TAGS = 40
_PHRASES = 10
_VALUES = 8
_WORDS = 7
_RULES = 60
# A word with a smaller expected count is no example of a value.
_LEAST_COUNT = 0.05
# A phrase's first word is sought so many rules down. Few lie deeper.
_DEPTH = 8
# Less likely first children are left out, which keeps their matrix sparse.
_LEAST_CHANCE = 1e-4


def sections(parser: Parser, text: list[Sentence], gold: Trees | None) -> Iterator[Section]:
    model = parser.fitted
    if shown := samples(text, _TREES):
        hint = "Each word stands under its tag, and each phrase above the words that it holds."
        if gold is not None:
            hint += (
                f" Against gold, the phrases score {100 * parser.score(gold):.1f} out of 100 (F1)."
            )
        yield Section("Sample trees", hint, "trees", parser.predict(shown))
    if not model.grammars:
        return
    grammar = model.grammars[model.pruners]
    hint = "The parser splits each tag and phrase into kinds. These words are, or begin, each."
    yield Section(
        "Latent symbols", hint, "rows", list(_kinds(model, grammar)), ["Symbol", "Likeliest words"]
    )
    if isinstance(grammar, InheritGrammar):
        hint = "How often the commonest rules hand their feature down. The head has a star."
        columns = ["Rule", "Seen", "To the head", "To the other child", "To both", "To neither"]
        yield Section(
            "How rules pass their feature", hint, "rows", list(_passing(model, grammar)), columns
        )


def _kinds(model: ParseModel, grammar: Grammar) -> Iterator[tuple[str, list[str]]]:
    skeleton, entries = model.skeleton, model.entries
    words = np.array(["", *model.words.values[0]], object)[entries.keys[:, 0] >> np.uint64(16)]
    counts = grammar.word_counts
    totals = one_hot(entries.tags, len(skeleton.names)).T @ counts
    sizes = totals.sum(axis=1) + np.bincount(skeleton.rules[:, 0], skeleton.counts, len(totals))
    ranked = np.argsort(-sizes, kind="stable").tolist()
    for tag in [s for s in ranked if s >= skeleton.phrases][:_TAGS]:
        own = np.flatnonzero(entries.tags == tag)
        for value in np.argsort(-totals[tag], kind="stable")[: min(grammar.sizes[tag], _VALUES)]:
            best = own[np.argsort(-counts[own, value], kind="stable")[:_WORDS]]
            yield (
                f"{skeleton.names[tag]}-{value}",
                [words[i] for i in best if counts[i, value] > _LEAST_COUNT],
            )
    corners = _first_symbols(model, grammar)
    chances = counts / (totals[entries.tags] + 1e-9)
    phrases = [s for s in ranked if TOP < s < skeleton.phrases and skeleton.labels[s]]
    for symbol in phrases[:_PHRASES]:
        for value in range(min(grammar.sizes[symbol], _VALUES)):
            reached, ended = np.zeros((2, totals.size))
            reached[symbol * totals.shape[1] + value] = 1
            for _ in range(_DEPTH):
                reached = reached @ corners
                ended += reached
            scores = (chances * ended.reshape(totals.shape)[entries.tags]).sum(axis=1)
            best = np.argsort(-scores, kind="stable")[:_WORDS]
            yield (
                f"{skeleton.names[symbol]}-{value}",
                [f"{word} …" for word in dict.fromkeys(words[best])],
            )


def _first_symbols(model: ParseModel, grammar: Grammar) -> Sparse:
    """The chance that each symbol with each value has each as its first child."""
    width, rules = grammar.word_counts.shape[1], model.skeleton.rules
    tables = np.zeros((len(rules), width, width), np.float32)
    firsts = np.where(rules[:, 1] == NOTHING, rules[:, 2], rules[:, 1])
    for rule, is_unary in enumerate((rules[:, 1] == NOTHING).tolist()):
        if isinstance(grammar, FullGrammar):
            own = grammar.layout.table(grammar.weights, rule).sum(axis=1 if is_unary else 2)
        else:
            passed = grammar.patterns[rule, 2] + grammar.patterns[rule, int(is_unary)]
            drawn = grammar.drawn[grammar.draws[rule, int(is_unary)]]
            own = passed * np.eye(len(drawn)) + (1 - passed) * drawn
            own *= grammar.by_value[rule, :, None]
        tables[rule, : own.shape[0], : own.shape[1]] = own
    rule_of, values, children = np.nonzero(tables > _LEAST_CHANCE)
    cells = rules[rule_of, 0] * width + values, firsts[rule_of] * width + children
    return sparse.csr_array(
        (tables[rule_of, values, children], cells), (len(grammar.sizes) * width,) * 2
    )


def _passing(model: ParseModel, grammar: InheritGrammar) -> Iterator[tuple[object, ...]]:
    skeleton = model.skeleton
    for rule in np.argsort(-skeleton.counts, kind="stable")[:_RULES].tolist():
        *symbols, side = skeleton.rules[rule].tolist()
        parent, left, right = (skeleton.names[symbol] for symbol in symbols)
        children = f"{left}* {right}" if side == LEFT_HEAD else f"{left} {right}*".strip()
        to_left, to_right, both, neither = grammar.patterns[rule].tolist()
        ordered = (to_left, to_right) if side == LEFT_HEAD else (to_right, to_left)
        yield f"{parent} → {children}", int(skeleton.counts[rule]), *ordered, both, neither
