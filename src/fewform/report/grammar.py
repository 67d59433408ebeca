"""The sections for a parser."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fewform.data.sentence import Sentence
from fewform.formats.trees import Trees, trees_in
from fewform.parse.grammar import FullGrammar, Grammar, InheritGrammar
from fewform.parse.model import ParseModel
from fewform.parse.parser import Parser
from fewform.parse.treebank import LEFT_HEAD, NOTHING, TOP
from fewform.report import phrases
from fewform.report.sections import Section, Some, samples
from fewform.runtime.matrices import Sparse, one_hot

# How many of each are shown, commonest first, so that a section can be read in a few minutes.
_TREES = 30
_TAGS = 60
_PHRASES = 30
_WORDS = 7
_RULES = 60
# A word with a smaller expected count is no example of a value.
_LEAST_COUNT = 0.05
# A phrase's first word is sought so many rules down. Few lie deeper.
_DEPTH = 8
# Less likely first children are left out, which keeps their matrix sparse.
_LEAST_CHANCE = 1e-4
_NAMES = (
    " A name with @ is a phrase half built: `@NP<JJ` is an NP that has just taken a JJ on its left "
    "(> is the right) and wants more. `NP^S` is an NP inside an S."
)


def sections(parser: Parser, text: list[Sentence], gold: Trees | None) -> Iterator[Section]:
    model, unseen = parser.fitted, text
    if gold is None:
        yield from phrases.doubts(parser)
    else:
        truths = [tree for tree, _, _ in trees_in(gold)]
        yield from phrases.mistakes(parser, truths)
        text = text or [Sentence(list(t.words), " ".join(t.words)) for t in truths if t.words]
    if unseen:
        yield from phrases.worth_a_tree(parser, unseen)
    shown, note = samples(text, _TREES)
    if shown:
        hint = "Each word stands under its tag, and each phrase above the words that it holds."
        yield Section("Sample trees", hint + note, "trees", parser.predict(shown), total=len(text))
    if not model.grammars:
        return
    grammar, skeleton = model.grammars[model.pruners], model.skeleton
    hint = (
        "The parser splits each tag and phrase into numbered kinds, such as `NP-0`. These words "
        "are, or begin, each. The commonest tags come first, and then the commonest phrases."
    )
    if (grammars := len(model.grammars) - model.pruners) > 1:
        hint += f" This is the first of its {grammars} grammars."
    rows = list(_kinds(model, grammar))
    hint += _NAMES * any("^" in name for name, _ in rows)
    total = sum(int(grammar.sizes[s]) for s, label in enumerate(skeleton.labels) if label)
    yield Section("Latent symbols", hint, "rows", rows, ["Symbol", "Likeliest words"], total)
    if isinstance(grammar, InheritGrammar):
        hint = (
            f"How often the commonest rules hand their feature down. The head has a star.{_NAMES}"
        )
        columns = ["Rule", "Seen", "To the head", "To the other child", "To both", "To neither"]
        passing, title = list(_passing(model, grammar)), "How rules pass their feature"
        yield Section(title, hint, "rows", passing, columns, len(skeleton.rules))


def _kinds(model: ParseModel, grammar: Grammar) -> Iterator[tuple[str, Some]]:
    skeleton, entries = model.skeleton, model.entries
    words = np.array(["", *model.words.values[0]], object)[entries.keys[:, 0] >> np.uint64(16)]
    counts = grammar.word_counts
    totals = one_hot(entries.tags, len(skeleton.names)).T @ counts
    sizes = totals.sum(axis=1) + np.bincount(skeleton.rules[:, 0], skeleton.counts, len(totals))
    ranked = np.argsort(-sizes, kind="stable").tolist()
    for tag in [s for s in ranked if s >= skeleton.phrases][:_TAGS]:
        own = np.flatnonzero(entries.tags == tag)
        for value in np.argsort(-totals[tag, : grammar.sizes[tag]], kind="stable"):
            best = own[np.argsort(-counts[own, value], kind="stable")[:_WORDS]]
            yield (
                f"{skeleton.names[tag]}-{value}",
                Some([words[i] for i in best if counts[i, value] > _LEAST_COUNT], 0),
            )
    corners = _first_symbols(model, grammar)
    chances = counts / (totals[entries.tags] + 1e-9)
    whole = [s for s in ranked if TOP < s < skeleton.phrases and skeleton.labels[s]]
    for symbol in whole[:_PHRASES]:
        for value in range(grammar.sizes[symbol]):
            reached, ended = np.zeros((2, totals.size))
            reached[symbol * totals.shape[1] + value] = 1
            for _ in range(_DEPTH):
                reached = reached @ corners
                ended += reached
            scores = (chances * ended.reshape(totals.shape)[entries.tags]).sum(axis=1)
            best = np.argsort(-scores, kind="stable")[:_WORDS]
            yield (
                f"{skeleton.names[symbol]}-{value}",
                Some([f"{word} …" for word in dict.fromkeys(words[best])], 0),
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
